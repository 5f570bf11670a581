package org.testng;

import java.lang.annotation.Annotation;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/**
 * Passes TestNG's events to the agent. Only tests are opened as nodes. Set-up that serves several of them runs in a
 * scope, because TestNG mixes the tests of different classes.
 */
final class BrSelectBridge {
    private static final String SUITE = "suite set-up";
    private static final String GROUP = "set-up of group ";
    private static final String DRY_RUN = "dry run of ";

    /** The classes of the outermost run. Any other belongs to a run that a test has started for itself. */
    private static final Map<Object, TestRunner> RUNNERS = Collections.synchronizedMap(new IdentityHashMap<>());
    private static final Map<String, Boolean> OFFERED = new HashMap<>();
    private static final ThreadLocal<String> TEST = new ThreadLocal<>();

    private static volatile Object outermost;
    private static volatile boolean isBuilding;
    /** The JUnit Platform discovers by a dry run, which calls data providers and reports passes that never happened. */
    private static volatile boolean isDry;

    static Object begin(Object testng, Object unused) {
        boolean dry = Boolean.getBoolean("testng.mode.dryrun");
        if (outermost == null && BrSelect.report(dry ? BrSelect.IS_IDLE : BrSelect.JOIN, null)) {
            outermost = testng;
            isDry = dry;
            isBuilding = true;
            BrSelect.report(BrSelect.OFFER, BrSelectMethods.ENGINE);
            BrSelect.report(BrSelect.USE, SUITE);
        }
        return testng;
    }

    static Object end(Object testng, Object unused) {
        if (testng == outermost) {
            outermost = null;
            isBuilding = false;
            RUNNERS.clear();
            OFFERED.clear();
            if (!isDry) {
                BrSelect.report(BrSelect.RUN_FINISHED, null);
            }
        }
        return testng;
    }

    static Object constructing(Object type, Object unused) {
        return isBuilding ? BrSelect.report(BrSelect.ENTER, ((IClass) type).getRealClass().getName()) : type;
    }

    static Object constructed(Object type, Object unused) {
        return isBuilding ? BrSelect.report(BrSelect.LEAVE, ((IClass) type).getRealClass().getName()) : type;
    }

    static Object built(Object runner, Object unused) {
        if (isBuilding) {
            for (ITestClass type : ((TestRunner) runner).getTestClasses()) {
                RUNNERS.put(type, (TestRunner) runner);
                // A factory's instance is made for others, and so is the injector of the first class to use Guice.
                if (type.getTestMethods().length == 0 || usesGuice(type.getRealClass())) {
                    BrSelect.report(BrSelect.USE, type.getRealClass().getName());
                }
            }
        }
        return runner;
    }

    static Object running(Object suite, Object unused) {
        isBuilding = false;
        return suite;
    }

    @SuppressWarnings("unchecked")
    static Object choose(Object list, Object unused) throws ReflectiveOperationException {
        List<ITestNGMethod> methods = (List<ITestNGMethod>) list;
        if (isDry || methods.isEmpty() || !isOurs(methods.get(0))) {
            return methods;
        }
        boolean isHosted = outermost.getClass().getName().startsWith("org.junit.");
        List<ITestNGMethod> chosen = BrSelectMethods.choose(methods, OFFERED, isHosted);
        if (BrSelect.report(BrSelect.MAY_REORDER, null)) {
            BrSelectMethods.reorder(chosen, RUNNERS.get(methods.get(0).getTestClass()));
        }
        return chosen;
    }

    static Object enter(Object test, Object unused) {
        ITestNGMethod method = (ITestNGMethod) test;
        if (!isOurs(method)) {
            return test;
        }
        String id = BrSelectMethods.idOf(method);
        if (isDry) {
            return BrSelect.report(BrSelect.ENTER, DRY_RUN + id);
        }
        BrSelectMethods.offer(method, OFFERED);
        BrSelect.report(BrSelect.KEEP, id);
        BrSelect.report(BrSelect.OPEN, id);
        TEST.set(id);
        for (String group : method.getGroups()) {
            BrSelect.report(BrSelect.USE, GROUP + group);
        }
        return test;
    }

    static Object leave(Object list, Object test) {
        ITestNGMethod method = (ITestNGMethod) test;
        if (!isOurs(method)) {
            return test;
        }
        String id = BrSelectMethods.idOf(method);
        List<?> results = (List<?>) list;
        if (isDry) {
            BrSelect.report(BrSelect.LEAVE, DRY_RUN + id);
            // Without rows it is not discovered, so no test of its own would notice when it gains some.
            return results.isEmpty() && BrSelect.report(BrSelect.USE, DRY_RUN + id);
        }
        for (Object result : results) {
            BrSelect.report(markOf((ITestResult) result, RUNNERS.get(method.getTestClass())), id);
        }
        TEST.remove();
        return BrSelect.report(BrSelect.CLOSE, id);
    }

    /** Before and after any method, as the name of {@code moment} says. */
    static Object invoking(Object invoked, Object moment) {
        ITestNGMethod method = ((IInvokedMethod) invoked).getTestMethod();
        if (((IInvokedMethod) invoked).isTestMethod() || isDry || !isOurs(method) || isOfMethod(method)) {
            return invoked;
        }
        List<String> scopes = new ArrayList<>();
        for (String[] groups : new String[][] {method.getBeforeGroups(), method.getAfterGroups()}) {
            for (String group : groups) {
                scopes.add(GROUP + group);
            }
        }
        if (scopes.isEmpty()) {
            scopes.add(isOfClass(method) ? BrSelectMethods.classOf(method) : SUITE);
        }
        boolean isBefore = moment.toString().startsWith("BEFORE");
        // Should the JVM end here, the class is cut short.
        if (isOfClass(method)) {
            BrSelect.report(isBefore ? BrSelect.OPEN : BrSelect.CLOSE, BrSelectMethods.containerOf(method));
        }
        for (String scope : scopes) {
            BrSelect.report(isBefore ? BrSelect.ENTER : BrSelect.LEAVE, scope);
        }
        return isBefore && BrSelect.report(BrSelect.USE, BrSelectMethods.classOf(method));
    }

    static Object setUpFailed(Object result, Object unused) {
        ITestNGMethod method = ((ITestResult) result).getMethod();
        if (isDry || !isOurs(method)) {
            return result;
        }
        String owner = isOfMethod(method) || isOfClass(method) ? BrSelectMethods.containerOf(method) : BrSelectMethods.ENGINE;
        return BrSelect.report(BrSelect.MARK_FAILED, TEST.get() == null ? owner : TEST.get());
    }

    private static int markOf(ITestResult result, TestRunner runner) {
        switch (result.getStatus()) {
            case ITestResult.SUCCESS:
            case ITestResult.SUCCESS_PERCENTAGE_FAILURE:
                return BrSelect.MARK_PASSED;
            case ITestResult.SKIP:
                boolean gaveUp = result.getThrowable() instanceof SkipException && !hasSkippingSetUp(runner);
                return gaveUp ? BrSelect.MARK_SKIPPED : wasRetried(result) ? BrSelect.MARK_FAILED : BrSelect.MARK_BLOCKED;
            default:
                return BrSelect.MARK_FAILED;
        }
    }

    /** When one test's set-up gives up, TestNG also skips later tests, which never see why. */
    private static boolean hasSkippingSetUp(TestRunner runner) {
        for (ITestResult skipped : runner.getSkippedConfigurations().getAllResults()) {
            if (isOfMethod(skipped.getMethod()) && skipped.getThrowable() != null) {
                return true;
            }
        }
        return false;
    }

    private static boolean wasRetried(ITestResult result) {
        try {
            return result.wasRetried();
        } catch (NoSuchMethodError beforeVersion7) {
            return false;
        }
    }

    private static boolean usesGuice(Class<?> type) {
        for (Annotation annotation : type.getDeclaredAnnotations()) {
            if (annotation.annotationType().getName().equals("org.testng.annotations.Guice")) {
                return true;
            }
        }
        return type.getSuperclass() != null && usesGuice(type.getSuperclass());
    }

    private static boolean isOurs(ITestNGMethod method) {
        return RUNNERS.containsKey(method.getTestClass());
    }

    private static boolean isOfMethod(ITestNGMethod setUp) {
        return setUp.isBeforeMethodConfiguration() || setUp.isAfterMethodConfiguration();
    }

    private static boolean isOfClass(ITestNGMethod setUp) {
        return setUp.isBeforeClassConfiguration() || setUp.isAfterClassConfiguration();
    }
}
