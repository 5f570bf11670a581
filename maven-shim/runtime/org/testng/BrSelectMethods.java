package org.testng;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.PatternSyntaxException;

/** The methods of one TestNG test. All instances of a class share one id for each method. */
final class BrSelectMethods {
    static final String ENGINE = "[engine:org.testng]";

    private final Map<String, ITestNGMethod> byId = new LinkedHashMap<>();
    private final Map<String, Set<String>> byGroup = new HashMap<>();
    private final Map<String, Set<String>> byClass = new HashMap<>();
    private final Map<String, Set<String>> needs = new HashMap<>();
    private final Set<String> withInstances = new HashSet<>();
    private final Set<String> prioritised = new HashSet<>();

    private BrSelectMethods(List<ITestNGMethod> methods) {
        for (ITestNGMethod method : methods) {
            String id = idOf(method);
            if (byId.put(id, method) != null) {
                withInstances.add(classOf(method));
            }
            at(byClass, classOf(method)).add(id);
            for (String group : method.getGroups()) {
                at(byGroup, group).add(id);
            }
            if (method.getPriority() != 0) {
                prioritised.add(classOf(method));
            }
        }
    }

    static String classOf(ITestNGMethod method) {
        return method.getTestClass().getRealClass().getName();
    }

    static String containerOf(ITestNGMethod method) {
        return ENGINE + "/[class:" + classOf(method) + "]";
    }

    static String idOf(ITestNGMethod method) {
        StringJoiner id = new StringJoiner(", ", containerOf(method) + "/[method:" + method.getMethodName() + "(", ")]");
        for (Class<?> type : method.getConstructorOrMethod().getParameterTypes()) {
            id.add(type.getTypeName());
        }
        return id.toString();
    }

    /** Leaves out what the agent drops, unless another method depends on it: TestNG would refuse to run. */
    static List<ITestNGMethod> choose(List<ITestNGMethod> methods, Map<String, Boolean> offered, boolean isHosted) {
        BrSelectMethods all = new BrSelectMethods(methods);
        Set<String> kept = new HashSet<>();
        for (Map.Entry<String, ITestNGMethod> entry : all.byId.entrySet()) {
            if (!offer(entry.getValue(), offered)) {
                // The Platform's engine loses results if the instances of a class take other turns than in discovery.
                String type = classOf(entry.getValue());
                boolean isWhole = isHosted && all.withInstances.contains(type);
                for (String id : isWhole ? all.byClass.get(type) : Collections.singleton(entry.getKey())) {
                    kept.add(id);
                    all.addNeeds(id, kept);
                }
            }
        }
        for (String id : kept) {
            BrSelect.report(BrSelect.KEEP, id);
            Set<String> prerequisites = new LinkedHashSet<>();
            all.addNeeds(id, prerequisites);
            if (!prerequisites.isEmpty() || all.prioritised.contains(classOf(all.byId.get(id)))) {
                BrSelect.report(BrSelect.PLACE, id, null, null, null, String.join("\n", prerequisites));
            }
        }
        List<ITestNGMethod> chosen = new ArrayList<>();
        for (ITestNGMethod method : methods) {
            if (kept.contains(idOf(method))) {
                chosen.add(method);
            }
        }
        return chosen;
    }

    /** TestNG itself upholds priorities and dependencies, but not the order of a suite file or an interceptor. */
    static void reorder(List<ITestNGMethod> methods, TestRunner runner) throws ReflectiveOperationException {
        Field interceptors = TestRunner.class.getDeclaredField("m_methodInterceptors");
        interceptors.setAccessible(true);
        if (runner.getTest().getSuite().getFileName() != null
                || !((List<?>) interceptors.get(runner)).stream().allMatch(each -> each.getClass().getName().startsWith("org.testng."))) {
            return;
        }
        methods.sort((one, other) -> classOf(one).equals(classOf(other))
                ? BrSelect.compare(classOf(one) + "#" + one.getMethodName(), classOf(one) + "#" + other.getMethodName())
                : compareClasses(classOf(one), classOf(other)));
        for (int i = 0; i < methods.size(); i++) {
            if (methods.get(i).getTestClass().getXmlClass() != null) {
                methods.get(i).getTestClass().getXmlClass().setIndex(i);
            }
        }
    }

    /** No two classes are equal, so that the methods of each stay together. */
    private static int compareClasses(String one, String other) {
        int order = BrSelect.compare(one, other);
        return order != 0 ? order : one.compareTo(other);
    }

    /** Returns whether the method is dropped. A suite can hold a class in several of its tests. */
    static boolean offer(ITestNGMethod method, Map<String, Boolean> offered) {
        String container = containerOf(method);
        String id = idOf(method);
        String type = classOf(method);
        synchronized (offered) {
            if (offered.putIfAbsent(container, false) == null) {
                BrSelect.report(BrSelect.OFFER, container, ENGINE, type, null, null);
            }
            if (!offered.containsKey(id)) {
                String groups = String.join("\n", method.getGroups());
                offered.put(id, BrSelect.report(BrSelect.OFFER, id, container, type, method.getMethodName(), groups));
            }
            return offered.get(id);
        }
    }

    private void addNeeds(String first, Set<String> found) {
        List<String> pending = new ArrayList<>(Collections.singleton(first));
        while (!pending.isEmpty()) {
            for (String id : needsOf(pending.remove(pending.size() - 1))) {
                if (found.add(id)) {
                    pending.add(id);
                }
            }
        }
    }

    private Set<String> needsOf(String id) {
        if (!needs.containsKey(id)) {
            Set<String> found = at(needs, id);
            ITestNGMethod method = byId.get(id);
            for (String pattern : method.getGroupsDependedUpon()) {
                for (Map.Entry<String, Set<String>> group : byGroup.entrySet()) {
                    if (matches(group.getKey(), pattern)) {
                        found.addAll(group.getValue());
                    }
                }
            }
            for (String pattern : method.getMethodsDependedUpon()) {
                List<String> own = named(pattern, byClass.get(classOf(method)));
                found.addAll(own.isEmpty() ? named(pattern, byId.keySet()) : own);
            }
            found.remove(id);
        }
        return needs.get(id);
    }

    /** A pattern names a method through its class, a superclass, or the interface that declares it. */
    private List<String> named(String pattern, Set<String> candidates) {
        List<String> found = new ArrayList<>();
        for (String id : candidates) {
            ITestNGMethod method = byId.get(id);
            String name = "." + method.getMethodName();
            boolean isNamed = matches(method.getConstructorOrMethod().getDeclaringClass().getName() + name, pattern);
            for (Class<?> type = method.getTestClass().getRealClass(); type != null; type = type.getSuperclass()) {
                isNamed |= matches(type.getName() + name, pattern);
            }
            if (isNamed) {
                found.add(id);
            }
        }
        return found;
    }

    /** In the name of a nested class, a dollar sign is no anchor. */
    private static boolean matches(String name, String pattern) {
        try {
            return name.equals(pattern) || name.matches(pattern.replaceAll("[$](?=.)", "[\\$]"));
        } catch (PatternSyntaxException notAPattern) {
            return false;
        }
    }

    private static Set<String> at(Map<String, Set<String>> sets, String key) {
        sets.putIfAbsent(key, new LinkedHashSet<String>());
        return sets.get(key);
    }
}
