package brselect.gradle;

import brselect.shim.Message;
import brselect.shim.Reflect;
import brselect.shim.Selector;
import java.io.File;
import java.util.List;
import org.gradle.api.Action;
import org.gradle.api.specs.Spec;

/** Configures a Test task: the action that runs its tests is wrapped, so that all of the build's own come outside. */
public final class Hook implements Action<Object> {
    private final File folder;

    public Hook(File folder) {
        this.folder = folder;
    }

    @Override
    @SuppressWarnings("unchecked")
    public void execute(Object task) {
        try {
            List<Action<Object>> actions = (List<Action<Object>>) Reflect.call(task, "getActions");
            for (int i = 0; i < actions.size(); i++) {
                if (Reflect.call(actions.get(i), "getDisplayName").equals("Execute executeTests")) {
                    Action<Object> wrapped = wrap(task, actions.get(i));
                    actions.remove(i);
                    actions.add(i, wrapped);
                }
            }
        } catch (ReflectiveOperationException | LinkageError error) {
            Selector.warn("all tests run, because the Gradle hook failed", error);
        }
    }

    private Action<Object> wrap(Object task, Action<Object> tests) throws ReflectiveOperationException {
        // Gradle cannot see what was left out, and would take a narrowed run for a full pass.
        Object outputs = Reflect.call(task, "getOutputs");
        Reflect.callWith(outputs, "upToDateWhen", new Constant(false));
        Reflect.callWith(outputs, "doNotCacheIf", "br-select chooses the tests", new Constant(true));

        // Under the configuration cache, an action cannot ask the project.
        Object project = Reflect.call(task, "getProject");
        Object gradle = Reflect.call(project, "getGradle");
        Message build = new Message().add("tool", "gradle").add("version", Reflect.call(gradle, "getGradleVersion"));
        build.add("module", Reflect.call(project, "getProjectDir"));
        build.add("repository", Reflect.call(gradle, "getGradleUserHomeDir"));

        Object services = Reflect.call(gradle, "getSharedServices");
        Object service = Reflect.callWith(services, "registerIfAbsent", "br-select", RunService.class, new Constant(true));
        Reflect.callWith(task, "usesService", service);
        return new SelectingAction(tests, build, service, folder);
    }

    /** A condition with one answer, or an action that does nothing. The configuration cache cannot store a lambda. */
    private static final class Constant implements Spec<Object>, Action<Object> {
        private final boolean answer;

        Constant(boolean answer) {
            this.answer = answer;
        }

        @Override
        public boolean isSatisfiedBy(Object task) {
            return answer;
        }

        @Override
        public void execute(Object subject) {}
    }
}
