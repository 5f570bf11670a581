package org.junit.runners;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import org.junit.runner.Description;
import org.junit.runner.Runner;
import org.junit.runner.manipulation.Sorter;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;
import org.junit.runner.notification.RunNotifier;

/**
 * Passes JUnit 4's events to the agent. It listens to the build tool's notifier only, so the runs that a test starts
 * for itself are part of that test.
 */
final class BrSelectBridge extends RunListener {
    private static final String ORDERLESS =
            "org\\.(junit|springframework)\\..*\\.(JUnit4|Parameterized|Theories|SpringRunner|\\w+JUnit4ClassRunner)";
    private static final BrSelectBridge LISTENER = new BrSelectBridge();
    private static final Object LOCK = new Object();
    /** The runners that the build tool has asked for, each with its class. */
    private static final Map<Object, String> BUILT = new WeakHashMap<>();
    private static final List<BrSelectUnit> UNITS = new ArrayList<>();
    /** The nodes that each start of a test, and each child that a thread is running, has opened. */
    private static final Map<Object, Deque<List<String>>> OPENED = new HashMap<>();

    /** The notifier that has announced a run of many classes, and the one that the active units share. */
    private static Object announcer;
    private static Object notifier;
    private static int entered;

    static Object built(Object runner, Object type) {
        synchronized (LOCK) {
            BUILT.put(runner, ((Class<?>) type).getName());
        }
        // A suite lists its classes in order, and another runner may have an order of its own.
        if (BrSelect.report(BrSelect.MAY_REORDER, null) && runner.getClass().getName().matches(ORDERLESS)) {
            new Sorter((one, other) -> BrSelect.compare(nameOf(one), nameOf(other))).apply(runner);
        }
        return runner;
    }

    private static String nameOf(Description test) {
        return test.getMethodName() == null ? null : test.getClassName() + "#" + BrSelectUnit.methodOf(test);
    }

    static Object begin(Object caller, Object unused) {
        synchronized (LOCK) {
            if (announcer == null && BrSelect.report(BrSelect.JOIN, null)) {
                announcer = caller;
            }
        }
        return caller;
    }

    static Object end(Object caller, Object unused) {
        synchronized (LOCK) {
            if (announcer == caller && entered == 0) {
                announcer = null;
                BrSelect.report(BrSelect.RUN_FINISHED, null);
            }
        }
        return caller;
    }

    static Object enter(Object runner, Object caller) {
        String type;
        synchronized (LOCK) {
            BrSelectUnit known = unitOf(runner);
            if (known != null) {
                known.depth++;
                return runner;
            }
            type = BUILT.get(runner);
            if (type == null || (entered > 0 ? caller != notifier : !BrSelect.report(BrSelect.JOIN, null))) {
                return runner;
            }
            if (entered++ == 0) {
                notifier = caller;
                ((RunNotifier) caller).addListener(LISTENER);
            }
        }
        BrSelect.report(BrSelect.ENTER, type);
        BrSelectUnit unit = new BrSelectUnit((Runner) runner, type);
        BrSelect.report(BrSelect.LEAVE, type);
        synchronized (LOCK) {
            UNITS.add(unit);
            push(unit, open(Collections.singletonList(unit.id)));
        }
        return runner;
    }

    static Object leave(Object runner, Object unused) {
        synchronized (LOCK) {
            BrSelectUnit unit = unitOf(runner);
            if (unit != null && unit.depth-- == 0) {
                pop(unit);
                UNITS.remove(unit);
                if (--entered == 0) {
                    ((RunNotifier) notifier).removeListener(LISTENER);
                    BrSelect.report(BrSelect.RUN_FINISHED, null);
                }
            }
        }
        return runner;
    }

    /** JUnit 4.12 and Spring build a test's instance before they say that the test has started. */
    @SuppressWarnings("unchecked")
    static Object enterChild(Object runner, Object child) {
        boolean isListening;
        synchronized (LOCK) {
            isListening = entered > 0 && runner instanceof ParentRunner;
        }
        Description description = isListening ? ((ParentRunner<Object>) runner).describeChild(child) : null;
        synchronized (LOCK) {
            push(Thread.currentThread(), open(idsOf(description)));
        }
        return runner;
    }

    static Object leaveChild(Object runner, Object unused) {
        synchronized (LOCK) {
            pop(Thread.currentThread());
        }
        return runner;
    }

    @Override
    public void testStarted(Description test) {
        synchronized (LOCK) {
            List<String> opened = open(idsOf(test));
            if (opened.isEmpty()) {
                report(BrSelect.KEEP, idsOf(test));
                opened = open(idsOf(test));
            }
            push(test, opened);
        }
    }

    @Override
    public void testFinished(Description test) {
        synchronized (LOCK) {
            pop(test);
        }
    }

    @Override
    public void testIgnored(Description test) {
        mark(BrSelect.MARK_SKIPPED, test);
    }

    @Override
    public void testAssumptionFailure(Failure failure) {
        mark(BrSelect.MARK_SKIPPED, failure.getDescription());
    }

    @Override
    public void testFailure(Failure failure) {
        synchronized (LOCK) {
            // A test that its runner never announced fails its whole class.
            if (!mark(BrSelect.MARK_FAILED, failure.getDescription())) {
                for (BrSelectUnit unit : UNITS) {
                    BrSelect.report(BrSelect.MARK_FAILED, unit.id);
                }
            }
        }
    }

    private static boolean mark(int what, Description description) {
        synchronized (LOCK) {
            List<String> opened = open(idsOf(description));
            report(what, opened);
            report(BrSelect.CLOSE, opened);
            return !opened.isEmpty();
        }
    }

    private static BrSelectUnit unitOf(Object runner) {
        for (BrSelectUnit unit : UNITS) {
            if (unit.runner == runner) {
                return unit;
            }
        }
        return null;
    }

    private static List<String> idsOf(Description description) {
        List<String> ids = new ArrayList<>();
        for (BrSelectUnit unit : UNITS) {
            if (unit.ids.containsKey(description)) {
                ids.addAll(unit.ids.get(description));
            }
        }
        return ids;
    }

    private static List<String> open(List<String> ids) {
        return report(BrSelect.OPEN, ids);
    }

    /** Returns the ids that the agent said yes to. */
    private static List<String> report(int what, List<String> ids) {
        List<String> accepted = new ArrayList<>();
        for (String id : ids) {
            if (BrSelect.report(what, id)) {
                accepted.add(id);
            }
        }
        return accepted;
    }

    private static void push(Object key, List<String> ids) {
        OPENED.putIfAbsent(key, new ArrayDeque<List<String>>());
        OPENED.get(key).push(ids);
    }

    private static void pop(Object key) {
        Deque<List<String>> stack = OPENED.get(key);
        if (stack != null) {
            report(BrSelect.CLOSE, stack.pop());
            if (stack.isEmpty()) {
                OPENED.remove(key);
            }
        }
    }
}
