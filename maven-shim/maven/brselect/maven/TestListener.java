package brselect.maven;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import javax.inject.Named;
import org.apache.maven.execution.MojoExecutionEvent;
import org.apache.maven.execution.MojoExecutionListener;

/** Puts br-select around each Surefire and Failsafe execution. Whatever goes wrong here, the tests still run. */
@Named
public final class TestListener implements MojoExecutionListener {
    private static final String RUN = "br-select.run";

    /** Maven calls before and after on the thread that runs the mojo. */
    private static final ThreadLocal<Selector> PENDING = new ThreadLocal<>();

    @Override
    public void beforeMojoExecution(MojoExecutionEvent event) {
        try {
            Object mojo = Reflect.call(event, "getMojo");
            String run = TestMojo.is(mojo) ? runFolder(Reflect.call(event, "getSession")) : null;
            TestMojo tests = run == null ? null : new TestMojo(mojo, event);
            if (tests == null || tests.isSkipped()) {
                return;
            }
            List<String> description = tests.describe();
            Selector selector = new Selector(run);
            Map<String, String> answer = selector.ask(description);
            // An audit has the tests run several times before Maven runs them.
            while (answer.containsKey("again")) {
                tests.apply(answer);
                tests.executeQuietly();
                answer = selector.ask(Collections.<String>emptyList());
            }
            PENDING.set(selector);
            tests.apply(answer);
        } catch (Exception | LinkageError error) {
            warn("all tests of this module run, because the Maven extension failed", error);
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
    private static synchronized String runFolder(Object session) throws ReflectiveOperationException {
        Properties user = (Properties) Reflect.call(session, "getUserProperties");
        Properties system = (Properties) Reflect.call(session, "getSystemProperties");
        if (user.containsKey(RUN)) {
            system.put(RUN, user.remove(RUN));
            user.remove("maven.ext.class.path");
        }
        return system.getProperty(RUN);
    }

    static void finish() {
        Selector selector = PENDING.get();
        PENDING.remove();
        try {
            if (selector != null) {
                selector.finish();
            }
        } catch (Exception error) {
            warn("the records of this module were not saved", error);
        }
    }

    private static void warn(String effect, Throwable cause) {
        System.err.println("br-select: warning: " + effect + ": " + (cause.getCause() == null ? cause : cause.getCause()));
    }
}
