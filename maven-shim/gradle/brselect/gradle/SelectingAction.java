package brselect.gradle;

import brselect.shim.Message;
import brselect.shim.Reflect;
import brselect.shim.Selector;
import java.io.File;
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
        Selector selector = select(task);
        Message ending = new Message();
        try {
            tests.execute(task);
        } catch (RuntimeException | Error failure) {
            ending = ending(failure);
            throw failure;
        } finally {
            if (selector != null) {
                selector.finish(ending);
            }
        }
    }

    private Selector select(Object task) {
        try {
            Selector selector = ((RunService) Reflect.call(service, "get")).run().selector(System.getenv(RUN_VARIABLE), hook);
            if (selector == null) {
                return null;
            }
            TestTask described = new TestTask(task, RUN_VARIABLE);
            Message answer = selector.ask(described.describe(build));
            // An audit has the tests run several times before Gradle runs them.
            while (answer.has("again")) {
                described.apply(answer);
                answer = selector.ask(executeQuietly(task));
            }
            described.apply(answer);
            return selector;
        } catch (Exception | LinkageError error) {
            Selector.warn("all tests of this task run, because the Gradle hook failed", error);
            return null;
        }
    }

    private Message executeQuietly(Object task) {
        try {
            tests.execute(task);
            return new Message();
        } catch (RuntimeException failure) {
            return ending(failure);
        }
    }

    private static Message ending(Throwable failure) {
        return new Message().add("failure", String.valueOf(failure.getMessage()));
    }
}
