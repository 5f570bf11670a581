package brselect.maven;

import brselect.shim.Message;
import brselect.shim.Reflect;
import brselect.shim.Run;
import brselect.shim.Selector;
import java.io.File;
import java.io.IOException;
import java.util.Properties;
import javax.inject.Named;
import org.apache.maven.execution.MojoExecutionEvent;
import org.apache.maven.execution.MojoExecutionListener;

/** Puts br-select around each Surefire and Failsafe execution. Whatever goes wrong here, the tests still run. */
@Named
public final class TestListener implements MojoExecutionListener {
    static final Run RUN = new Run();
    private static final String RUN_PROPERTY = "br-select.run";

    /** Maven calls before and after on the thread that runs the mojo. */
    private static final ThreadLocal<Selector> PENDING = new ThreadLocal<>();

    @Override
    public void beforeMojoExecution(MojoExecutionEvent event) {
        Selector selector = null;
        try {
            Object mojo = Reflect.call(event, "getMojo");
            TestMojo.prepareIfVerifying(mojo);
            TestMojo tests = TestMojo.is(mojo) ? new TestMojo(mojo, event) : null;
            selector = tests == null || tests.isSkipped() ? null : selector(Reflect.call(event, "getSession"));
            if (selector == null) {
                return;
            }
            Message answer = selector.ask(tests.describe());
            // An audit has the tests run several times before Maven runs them.
            while (answer.has("again")) {
                tests.apply(answer);
                tests.executeQuietly();
                answer = selector.ask(new Message());
            }
            tests.apply(answer);
            PENDING.set(selector);
        } catch (Exception | LinkageError error) {
            Selector.warn("all tests of this module run, because the Maven extension failed", error);
            Selector.abandon(selector);
        }
    }

    @Override
    public void afterMojoExecutionSuccess(MojoExecutionEvent event) {
        finish();
    }

    @Override
    public void afterExecutionFailure(MojoExecutionEvent event) {
        finish();
    }

    /** Surefire passes user properties on to the tests, which must not see ours, so they are moved. */
    private static synchronized Selector selector(Object session) throws ReflectiveOperationException, IOException {
        Properties user = (Properties) Reflect.call(session, "getUserProperties");
        Properties system = (Properties) Reflect.call(session, "getSystemProperties");
        if (user.containsKey(RUN_PROPERTY)) {
            system.put(RUN_PROPERTY, user.remove(RUN_PROPERTY));
            user.remove("maven.ext.class.path");
        }
        File root = (File) Reflect.call(session, "getRequest", "getMultiModuleProjectDirectory");
        return RUN.selector(system.getProperty(RUN_PROPERTY), new File(root, ".br-select/hook"));
    }

    static void finish() {
        Selector selector = PENDING.get();
        PENDING.remove();
        if (selector != null) {
            selector.finish(new Message());
        }
    }
}
