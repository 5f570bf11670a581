package brselect.maven;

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
            Properties session = (Properties) Reflect.call(event, "getSession", "getSystemProperties");
            if (!TestMojo.is(mojo) || session.getProperty(RUN) == null) {
                return;
            }
            Selector selector = new Selector(session.getProperty(RUN));
            TestMojo tests = new TestMojo(mojo, event);
            if (!tests.isSkipped()) {
                Map<String, String> answer = selector.begin(tests.describe());
                PENDING.set(selector);
                tests.apply(answer);
            }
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

    private static void finish() {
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
