package brselect.maven;

import brselect.shim.Reflect;
import javax.inject.Named;
import org.apache.maven.eventspy.AbstractEventSpy;

/** Maven tells a MojoExecutionListener nothing when tests fail or the build ends, but it tells a spy. */
@Named
public final class BuildSpy extends AbstractEventSpy {
    /** Comes on the thread that ran the mojo. */
    @Override
    public void onEvent(Object event) {
        try {
            if (String.valueOf(Reflect.call(event, "getType")).equals("MojoFailed")) {
                TestListener.finish();
            }
        } catch (ReflectiveOperationException otherKindOfEvent) {
            return;
        }
    }

    @Override
    public void close() {
        TestListener.RUN.end();
    }
}
