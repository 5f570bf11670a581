package java.lang;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The way from rewritten code into the agent. It is in java.lang because every class loader can see that package. */
public final class BrSelect {
    // What a bridge can report. The agent's `Report` enum explains them, and `REPORTS` lists them in this order.
    public static final int FOUND = 0;
    public static final int PLANNED = 1;
    public static final int REGISTERED = 2;
    public static final int STARTED = 3;
    public static final int PASSED = 4;
    public static final int SKIPPED = 5;
    public static final int FAILED = 6;
    public static final int RUN_STARTED = 7;
    public static final int RUN_FINISHED = 8;
    public static final int SPOILT = 9;
    public static final int IS_IDLE = 10;
    public static final int JOIN = 11;
    public static final int OFFER = 12;
    public static final int KEEP = 13;
    public static final int OPEN = 14;
    public static final int CLOSE = 15;
    public static final int MARK_PASSED = 16;
    public static final int MARK_SKIPPED = 17;
    public static final int MARK_BLOCKED = 18;
    public static final int MARK_FAILED = 19;
    public static final int PLACE = 20;
    public static final int ENTER = 21;
    public static final int LEAVE = 22;
    public static final int USE = 23;
    public static final int MAY_REORDER = 24;
    public static final int PRECEDES = 25;

    /** Set by the agent. */
    private static Object systemProperties;

    /** The names of some classes that the agent need not hear of again. It drops the array at the end of each slice. */
    private static volatile Object reported;

    private BrSelect() {}

    /** Tells the agent that a hooked method was reached. Returns {@code first}, or what should replace it. */
    public static native Object hook(Object first, Object second, int hook);

    /** A static initialiser begins, or, for the complement of a class's id, ends. */
    public static native void initialiser(int classId);

    /** Tells the agent about a test or container. What the answer means depends on the kind of report. */
    public static native boolean report(int what, String id, String parent, String type, String method, String tags);

    public static boolean report(int what, String id) {
        return report(what, id, null, null, null, null);
    }

    /** Compares two names, each of a class or a {@code Class#method}, by the order that the run was asked for. */
    public static int compare(String one, String other) {
        return report(PRECEDES, one, other, null, null, null) ? -1 : report(PRECEDES, other, one, null, null, null) ? 1 : 0;
    }

    /** Stands in for {@link #hook} where Surefire has the set of classes that it hands to a framework one by one. */
    @SuppressWarnings("unchecked")
    public static Object hookTestClasses(Object classes, Object unused, int hook) {
        if (classes instanceof LinkedHashSet && report(MAY_REORDER, null)) {
            Set<Class<?>> set = (Set<Class<?>>) classes;
            List<Class<?>> sorted = new ArrayList<>(set);
            sorted.sort((one, other) -> compare(one.getName(), other.getName()));
            set.clear();
            set.addAll(sorted);
        }
        return classes;
    }

    /** Like {@link #hook}, but only for the system properties, so that other maps stay fast. */
    public static Object hookProperties(Object map, Object key, int hook) {
        return map == systemProperties ? hook(map, key, hook) : map;
    }

    /** Like {@link #hook}, but not for the JDK's own classes, nor again for one that the agent answered with another. */
    public static Object hookClass(Object type, Object second, int hook) {
        if (type == null || ((Class<?>) type).getClassLoader() == null) {
            return type;
        }
        String[] names = (String[]) reported;
        if (names == null) {
            reported = names = new String[64];
        }
        String name = ((Class<?>) type).getName();
        int slot = name.hashCode() & 63;
        if (names[slot] != name && hook(type, second, hook) != type) {
            names[slot] = name;
        }
        return type;
    }

    /** Like {@link #hook}, but only if the second value is null, as the holder of a static field is. */
    public static Object hookIfNull(Object first, Object second, int hook) {
        return second == null ? hook(first, null, hook) : first;
    }
}
