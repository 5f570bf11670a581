package brselect.gradle;

import brselect.shim.Message;
import brselect.shim.Reflect;
import brselect.shim.Selector;
import java.io.StringWriter;
import java.lang.reflect.Field;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.gradle.api.specs.Spec;
import org.gradle.api.tasks.testing.TestDescriptor;
import org.gradle.api.tasks.testing.TestListener;
import org.gradle.api.tasks.testing.TestResult;

/** A Test task that is about to run its tests: describes it to the selector, and applies the answer. */
final class TestTask implements Spec<Object>, TestListener {
    private static final String NO_TEST = "brselect.NothingToRun";

    private final Object task;
    private final Collection<?> ownArguments;
    private final Set<String> excluded = new HashSet<>();

    TestTask(Object task, String hiddenVariable) throws ReflectiveOperationException {
        this.task = task;
        ownArguments = (Collection<?>) Reflect.call(task, "getJvmArgs");
        ((Map<?, ?>) Reflect.call(task, "getEnvironment")).remove(hiddenVariable);
        Reflect.callWith(task, "exclude", this);
    }

    Message describe(Message description) throws ReflectiveOperationException {
        description.add("name", Reflect.call(task, "getName"));
        Object toolchain = Reflect.call(task, "getJavaLauncher", "getOrNull", "getExecutablePath");
        // The first counts.
        description.add("java", toolchain).add("java", Reflect.call(task, "getExecutable")).add("java", System.getProperty("java.home"));
        description.add("argument", Reflect.call(task, "getAllJvmArgs"));
        description.add("variable", Reflect.call(task, "getEnvironment"));
        description.add("workingFolder", Reflect.call(task, "getWorkingDir"));
        description.add("classPath", Reflect.call(task, "getClasspath"));
        description.add("inferModulePath", Reflect.call(task, "getModularity", "getInferModulePath", "get"));
        description.add("testFolder", Reflect.call(task, "getTestClassesDirs"));
        description.add("candidate", Reflect.call(task, "getCandidateClassFiles"));
        description.add("scans", Reflect.call(task, "isScanForTestClasses"));
        description.add("includeTests", Reflect.call(task, "getFilter", "getIncludePatterns"));
        description.add("excludeTests", Reflect.call(task, "getFilter", "getExcludePatterns"));
        description.add("namedTests", Reflect.call(task, "getFilter", "getCommandLineIncludePatterns"));
        description.add("forkEvery", Reflect.call(task, "getForkEvery"));
        description.add("failFast", Reflect.call(task, "getFailFast"));
        description.add("ignoreFailures", Reflect.call(task, "getIgnoreFailures"));
        description.add("dryRun", dryRun());
        description.add("writesReports", Reflect.call(task, "getReports", "getJunitXml", "getRequired", "get"));
        description.add("reports", Reflect.call(task, "getReports", "getJunitXml", "getOutputLocation", "getOrNull"));
        Object options = Reflect.call(task, "getOptions");
        description.add("framework", options.getClass().getSimpleName());
        for (Field field : Reflect.fields(options).values()) {
            Object value = field.get(options);
            value = field.getType().getName().endsWith("Property") ? Reflect.call(value, "getOrNull") : value;
            if (Message.isPlain(value) || value instanceof StringWriter) {
                description.add("option." + field.getName(), value);
            }
        }
        return description;
    }

    private Object dryRun() throws ReflectiveOperationException {
        try {
            return Reflect.call(task, "getDryRun", "getOrNull");
        } catch (NoSuchMethodException olderThan83) {
            return false;
        }
    }

    void apply(Message answer) throws ReflectiveOperationException {
        ((Set<?>) Reflect.call(task, "getFilter", "getExcludePatterns")).remove(NO_TEST);
        if (answer.has("mayRunNothing")) {
            Reflect.callWith(Reflect.call(task, "getFilter"), "setFailOnNoMatchingTests", false);
            Reflect.callWith(task, "addTestListener", this);
        }
        List<String> arguments = answer.all("argument");
        if (ownArguments != null) {
            ownArguments.forEach(argument -> arguments.add(argument.toString()));
        }
        Reflect.callWith(task, "setJvmArgs", arguments);
        excluded.clear();
        excluded.addAll(answer.all("excluded"));
    }

    /** Whether a file holds an excluded class, or one that is nested in it. */
    @Override
    public boolean isSatisfiedBy(Object file) {
        try {
            String path = (String) Reflect.call(file, "getPath");
            return path.endsWith(".class") && excluded.contains(path.replaceFirst("([$][^/]*)?[.]class$", ""));
        } catch (ReflectiveOperationException unknownKindOfFile) {
            return false;
        }
    }

    /**
     * Gradle objects to a run without tests unless it has a filter. The filter is set only now, because in the test JVM
     * any filter drops the tests that belong to no class.
     */
    @Override
    public void afterSuite(TestDescriptor suite, TestResult result) {
        try {
            if (suite.getParent() == null) {
                Reflect.callWith(Reflect.call(task, "getFilter"), "excludeTestsMatching", NO_TEST);
            }
        } catch (ReflectiveOperationException error) {
            Selector.warn("Gradle may object that no test ran", error);
        }
    }

    @Override
    public void beforeSuite(TestDescriptor suite) {}

    @Override
    public void beforeTest(TestDescriptor test) {}

    @Override
    public void afterTest(TestDescriptor test, TestResult result) {}
}
