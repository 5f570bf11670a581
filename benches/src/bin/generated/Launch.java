import java.nio.file.Path;
import java.util.Set;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/** Runs the module's tests, and prints how many passed and the seconds from the first to the last. */
final class Launch {
    private Launch() {}

    public static void main(String[] unused) {
        Launcher launcher = LauncherFactory.create();
        TestPlan plan = launcher.discover(LauncherDiscoveryRequestBuilder.request()
                .selectors(DiscoverySelectors.selectClasspathRoots(Set.of(Path.of("target/test-classes"))))
                .build());
        SummaryGeneratingListener listener = new SummaryGeneratingListener();
        long started = System.nanoTime();
        launcher.execute(plan, listener);
        TestExecutionSummary summary = listener.getSummary();
        System.out.println(summary.getTestsSucceededCount() + " " + (System.nanoTime() - started) / 1e9);
        summary.getFailures().forEach(failure -> failure.getException().printStackTrace());
        System.exit(summary.getFailures().size());
    }
}
