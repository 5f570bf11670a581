package java.lang;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentMap;

/** The calls that handed a task or a thread over. The task is neither wrapped nor kept alive. */
final class BrSelectHandover extends WeakReference<Object> {
    private static final ReferenceQueue<Object> GONE = new ReferenceQueue<>();
    /** One task can be submitted many times, and its runs cannot be told apart, so they are served in turn. */
    private static final ConcurrentMap<Object, Queue<BrSelectCall>> CAUSES = new ConcurrentHashMap<>();

    private final int hash;

    private BrSelectHandover(Object task, ReferenceQueue<Object> queue) {
        super(task, queue);
        hash = System.identityHashCode(task);
    }

    static void add(Object task, BrSelectCall cause) {
        for (Reference<?> gone = GONE.poll(); gone != null; gone = GONE.poll()) {
            CAUSES.remove(gone);
        }
        Queue<BrSelectCall> fresh = new ConcurrentLinkedQueue<>();
        Queue<BrSelectCall> known = CAUSES.putIfAbsent(new BrSelectHandover(task, GONE), fresh);
        (known == null ? fresh : known).add(cause);
    }

    static BrSelectCall find(Object task, boolean take) {
        Queue<BrSelectCall> causes = task == null || CAUSES.isEmpty() ? null : CAUSES.get(new BrSelectHandover(task, null));
        return causes == null ? null : take ? causes.poll() : causes.peek();
    }

    @Override
    public int hashCode() {
        return hash;
    }

    @Override
    public boolean equals(Object other) {
        Object task = get();
        return other == this || (task != null && other instanceof BrSelectHandover && task == ((BrSelectHandover) other).get());
    }
}
