package brselect.maven;

import java.io.File;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A configured Surefire or Failsafe mojo: describes it to the selector, and applies the answer. */
final class TestMojo {
    private final Object mojo;
    private final Object event;
    private final List<String> description = new ArrayList<>();

    TestMojo(Object mojo, Object event) {
        this.mojo = mojo;
        this.event = event;
    }

    static boolean is(Object mojo) {
        Class<?> parent = mojo.getClass().getSuperclass();
        return parent.getName().equals("org.apache.maven.plugin.surefire.AbstractSurefireMojo");
    }

    boolean isSkipped() throws ReflectiveOperationException {
        return (Boolean) Reflect.call(mojo, "isSkipExecution");
    }

    List<String> describe() throws ReflectiveOperationException {
        add("tool", "maven");
        add("module", Reflect.call(event, "getProject", "getBasedir"));
        add("plugin", Reflect.call(event, "getExecution", "getArtifactId"));
        add("version", Reflect.call(event, "getExecution", "getVersion"));
        add("execution", Reflect.call(event, "getExecution", "getExecutionId"));
        add("pluginDependency", Reflect.call(event, "getExecution", "getPlugin", "getDependencies"));
        add("repository", Reflect.call(event, "getSession", "getLocalRepository", "getBasedir"));
        add("userProperty", Reflect.call(event, "getSession", "getUserProperties"));
        add("projectProperty", Reflect.call(event, "getProject", "getModel", "getProperties"));
        add("classPath", classPath());
        Object toolchain = toolchain();
        add("java", toolchain == null ? System.getProperty("java.home") : Reflect.callWith(toolchain, "findTool", "java"));
        for (Field field : Reflect.fields(mojo).values()) {
            Object value = field.get(mojo);
            if (!field.getName().equals("pluginContext") && isPlain(value)) {
                add("parameter." + field.getName(), value);
            }
        }
        return description;
    }

    void apply(Map<String, String> answer) throws ReflectiveOperationException {
        if (answer.containsKey("argLine")) {
            Reflect.callWith(mojo, "setArgLine", answer.get("argLine"));
        }
        if (answer.containsKey("excludes")) {
            Reflect.callWith(mojo, "setExcludes", new ArrayList<>(Arrays.asList(answer.get("excludes").split("\n"))));
            // Surefire keeps the patterns that it parsed for an earlier execution.
            Field parsed = Reflect.fields(mojo).get("includedExcludedTests");
            if (parsed != null) {
                parsed.set(mojo, null);
            }
        }
        if (answer.containsKey("variable")) {
            String[] pair = answer.get("variable").split("=", 2);
            Map<Object, Object> variables = new HashMap<>((Map<?, ?>) Reflect.call(mojo, "getEnvironmentVariables"));
            variables.putIfAbsent(pair[0], pair[1]);
            Reflect.callWith(mojo, "setEnvironmentVariables", variables);
        }
        if (answer.containsKey("mayRunNothing")) {
            Reflect.callWith(mojo, "setFailIfNoTests", false);
        }
    }

    void executeQuietly() throws ReflectiveOperationException {
        try {
            Reflect.call(mojo, "execute");
        } catch (InvocationTargetException failedTests) {
            // The selector learns of failures from the agent, and reports them.
            return;
        }
    }

    private Object toolchain() throws ReflectiveOperationException {
        if (Reflect.fields(mojo).containsKey("jdkToolchain")) {
            return Reflect.call(mojo, "getToolchain");
        }
        // Before 3.0.0-M5, Surefire only uses the toolchain that the build has chosen.
        Object manager = Reflect.call(mojo, "getToolchainManager");
        return Reflect.callWith(manager, "getToolchainFromBuildContext", "jdk", Reflect.call(event, "getSession"));
    }

    private Object classPath() throws ReflectiveOperationException {
        Object classPath = Reflect.call(mojo, "generateTestClasspath");
        boolean wrapped = classPath.getClass().getSimpleName().equals("TestClassPath");
        return Reflect.call(wrapped ? Reflect.call(classPath, "toClasspath") : classPath, "getClassPath");
    }

    /** Whether a field holds configuration, as opposed to a component or Maven's own state. */
    private static boolean isPlain(Object value) {
        if (value instanceof Map) {
            return isPlain(((Map<?, ?>) value).values());
        }
        if (value instanceof Collection) {
            return ((Collection<?>) value).stream().allMatch(TestMojo::isPlain);
        }
        return value == null || value instanceof String || value instanceof String[] || value instanceof File
                || value instanceof Number || value instanceof Boolean;
    }

    private void add(String key, Object value) {
        if (value instanceof Map) {
            ((Map<?, ?>) value).forEach((name, item) -> add(key, name + "=" + (item == null ? "" : item)));
        } else if (value instanceof Iterable) {
            ((Iterable<?>) value).forEach(item -> add(key, item));
        } else if (value instanceof Object[]) {
            add(key, Arrays.asList((Object[]) value));
        } else if (value != null) {
            description.add(key);
            description.add(value.toString());
        }
    }
}
