package brselect.maven;

import javax.inject.Named;
import org.apache.maven.eventspy.AbstractEventSpy;

/** Maven tells a MojoExecutionListener nothing when tests fail, but it tells a spy, on the same thread. */
@Named
public final class FailureSpy extends AbstractEventSpy {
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
}
