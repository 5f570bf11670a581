package brselect.maven;

import brselect.shim.Message;
import brselect.shim.Reflect;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.util.HashMap;
import java.util.Map;

/** A configured Surefire or Failsafe mojo: describes it to the selector, and applies the answer. */
final class TestMojo {
    private static final String MAY_RUN_NOTHING = "br-select.mayRunNothing";

    private final Object mojo;
    private final Object event;

    TestMojo(Object mojo, Object event) {
        this.mojo = mojo;
        this.event = event;
    }

    static boolean is(Object mojo) {
        Class<?> parent = mojo.getClass().getSuperclass();
        return parent.getName().equals("org.apache.maven.plugin.surefire.AbstractSurefireMojo");
    }

    /** Failsafe judges its tests in a later goal, which has its own failIfNoTests. */
    static void prepareIfVerifying(Object mojo) throws ReflectiveOperationException {
        if (mojo.getClass().getName().equals("org.apache.maven.plugin.failsafe.VerifyMojo")
                && ((Map<?, ?>) Reflect.call(mojo, "getPluginContext")).containsKey(MAY_RUN_NOTHING)) {
            Reflect.callWith(mojo, "setFailIfNoTests", false);
        }
    }

    boolean isSkipped() throws ReflectiveOperationException {
        return (Boolean) Reflect.call(mojo, "isSkipExecution");
    }

    Message describe() throws ReflectiveOperationException {
        Message task = new Message().add("tool", "maven");
        task.add("module", Reflect.call(event, "getProject", "getBasedir"));
        task.add("plugin", Reflect.call(event, "getExecution", "getArtifactId"));
        task.add("version", Reflect.call(event, "getExecution", "getVersion"));
        task.add("execution", Reflect.call(event, "getExecution", "getExecutionId"));
        task.add("pluginDependency", Reflect.call(event, "getExecution", "getPlugin", "getDependencies"));
        task.add("repository", Reflect.call(event, "getSession", "getLocalRepository", "getBasedir"));
        task.add("userProperty", Reflect.call(event, "getSession", "getUserProperties"));
        task.add("projectProperty", Reflect.call(event, "getProject", "getModel", "getProperties"));
        task.add("classPath", classPath());
        Object toolchain = toolchain();
        task.add("java", toolchain == null ? System.getProperty("java.home") : Reflect.callWith(toolchain, "findTool", "java"));
        for (Field field : Reflect.fields(mojo).values()) {
            Object value = field.get(mojo);
            if (!field.getName().equals("pluginContext") && Message.isPlain(value)) {
                task.add("parameter." + field.getName(), value);
            }
        }
        return task;
    }

    void apply(Message answer) throws ReflectiveOperationException {
        if (answer.has("argLine")) {
            Reflect.callWith(mojo, "setArgLine", answer.one("argLine"));
        }
        if (answer.has("excludes")) {
            Reflect.callWith(mojo, "setExcludes", answer.all("excludes"));
            // Surefire keeps the patterns that it parsed for an earlier execution.
            Field parsed = Reflect.fields(mojo).get("includedExcludedTests");
            if (parsed != null) {
                parsed.set(mojo, null);
            }
        }
        if (answer.has("variable")) {
            String[] pair = answer.one("variable").split("=", 2);
            Map<Object, Object> variables = new HashMap<>((Map<?, ?>) Reflect.call(mojo, "getEnvironmentVariables"));
            variables.putIfAbsent(pair[0], pair[1]);
            Reflect.callWith(mojo, "setEnvironmentVariables", variables);
        }
        if (answer.has("mayRunNothing")) {
            Reflect.callWith(mojo, "setFailIfNoTests", false);
            switchOn(Reflect.call(mojo, "getPluginContext"), MAY_RUN_NOTHING);
            // The build cache extension would keep a narrowed run as a full pass.
            switchOn(Reflect.call(event, "getSession", "getSystemProperties"), "maven.build.cache.skipSave");
        }
        if (answer.has("skip")) {
            Reflect.callWith(mojo, "setSkipTests", true);
        }
    }

    @SuppressWarnings("unchecked")
    private static void switchOn(Object settings, String key) {
        ((Map<Object, Object>) settings).put(key, "true");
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
}
