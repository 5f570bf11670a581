package brselect.gradle;

import brselect.shim.Message;
import brselect.shim.Reflect;
import brselect.shim.Selector;
import java.io.File;
import java.io.IOException;
import org.gradle.api.Action;

/** Runs a task's tests as the selector says. Whatever goes wrong here, the tests still run. */
final class SelectingAction implements Action<Object> {
    /** A variable, because a property that changes with each build would defeat the configuration cache. */
    private static final String RUN_VARIABLE = "BR_SELECT_RUN";

    private final Action<Object> tests;
    private final Message build;
    private final Object service;
    private final File hook;

    SelectingAction(Action<Object> tests, Message build, Object service, File hook) {
        this.tests = tests;
        this.build = build;
        this.service = service;
        this.hook = hook;
    }

    @Override
    public void execute(Object task) {
        Selector selector = null;
        boolean isSkipped = false;
        try {
            selector = ((RunService) Reflect.call(service, "get")).run().selector(System.getenv(RUN_VARIABLE), hook);
            isSkipped = selector != null && prepare(task, selector).has("skip");
        } catch (Exception | LinkageError error) {
            Selector.warn("all tests of this task run, because the Gradle hook failed", error);
            Selector.abandon(selector);
            selector = null;
        }
        Message ending = new Message();
        try {
            if (!isSkipped) {
                tests.execute(task);
            }
        } catch (RuntimeException | Error failure) {
            ending = ending(failure);
            throw failure;
        } finally {
            if (selector != null) {
                selector.finish(ending);
            }
        }
    }

    /** Returns the selector's last answer. */
    private Message prepare(Object task, Selector selector) throws ReflectiveOperationException, IOException {
        TestTask described = new TestTask(task, RUN_VARIABLE);
        Message answer = selector.ask(described.describe(build));
        described.apply(answer);
        // An audit has the tests run several times.
        while (answer.has("again")) {
            Message ending = new Message();
            try {
                tests.execute(task);
            } catch (RuntimeException failure) {
                ending = ending(failure);
            }
            answer = selector.ask(ending);
            described.apply(answer);
        }
        return answer;
    }

    private static Message ending(Throwable failure) {
        return new Message().add("failure", String.valueOf(failure.getMessage()));
    }
}
