package brselect.gradle;

import brselect.shim.Run;
import org.gradle.api.services.BuildService;
import org.gradle.api.services.BuildServiceParameters;

/** Lives as long as one build. */
public abstract class RunService implements BuildService<BuildServiceParameters.None>, AutoCloseable {
    /** Shared with the included builds, each of which has a service of its own. */
    private static final Run RUN = new Run();

    public Run run() {
        return RUN;
    }

    @Override
    public void close() {
        RUN.end();
    }
}
