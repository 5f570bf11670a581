package java.lang;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;

/** The way from a traced service's code into the agent, and what one thread is working for. */
public final class BrSelectTrace {
    private static final ThreadLocal<BrSelectTrace> THREADS = new ThreadLocal<>();
    /** Takes all that runs before the first request. */
    private static final AtomicReference<BrSelectSpan> START_UP =
            new AtomicReference<>(new BrSelectSpan(BrSelectSpan.START_UP, null, null));

    private BrSelectSpan span;
    /** The call that started this thread, or gave its pool the task at hand. */
    private BrSelectCall inherited;
    /** A thread that is no pool's may outlive the request, so only its first call into the application counts. */
    private boolean isPooled;

    private BrSelectTrace() {}

    private static BrSelectTrace current() {
        BrSelectTrace thread = THREADS.get();
        if (thread == null) {
            THREADS.set(thread = new BrSelectTrace());
            thread.inherited = BrSelectHandover.find(Thread.currentThread(), true);
        }
        return thread;
    }

    public static BrSelectCall enter(int method, int blocks) {
        BrSelectTrace thread = current();
        if (thread.span != null) {
            return thread.span.enter(method, blocks);
        }
        BrSelectCall cause = thread.inherited;
        if (cause == null) {
            BrSelectSpan startUp = START_UP.get();
            return startUp == null ? BrSelectCall.IDLE : startUp.enterLoose(method, blocks);
        }
        thread.inherited = thread.isPooled ? cause : null;
        BrSelectSpan span = thread.begin(BrSelectSpan.TASK, cause.span.baggage, cause);
        return span.outermost = span.enter(method, blocks);
    }

    public static BrSelectCall initialise(int method, int blocks) {
        BrSelectSpan span = current().begin(BrSelectSpan.INITIALISER, null, null);
        return span.outermost = span.enter(method, blocks);
    }

    public static void leave(BrSelectCall call) {
        if (call.parent != null) {
            call.span.current = call.parent;
            if (call == call.span.outermost) {
                end(call.span);
            }
        }
    }

    /** A server begins a request. Returns what {@link #end} must be given. */
    public static Object receive(Object request, Object response, int hook) {
        BrSelectTrace thread = current();
        if (thread.span != null && thread.span.kind > 0) {
            return null;
        }
        BrSelectSpan startUp = START_UP.get() == null ? null : START_UP.getAndSet(null);
        if (startUp != null) {
            startUp.finish();
        }
        BrSelectSpan span = thread.begin(hook, baggageOf(request, hook), null);
        span.request = request;
        span.response = response;
        return span;
    }

    /** A task begins that knows its own cause. Returns what {@link #end} must be given. */
    public static Object resume(Object task, Object unused, int hook) {
        BrSelectCall cause = BrSelectHandover.find(task, false);
        BrSelectTrace thread = cause == null ? null : current();
        boolean isNews = thread != null && (thread.span == null || (thread.span != cause.span && thread.span.cause != cause));
        return isNews ? thread.begin(BrSelectSpan.TASK, cause.span.baggage, cause) : null;
    }

    /** Ends a span, and those inside it that an exception in a constructor has left open. */
    public static void end(Object span) {
        BrSelectTrace thread = span == null ? null : current();
        for (BrSelectSpan ended = null; ended != span && thread.span != null; ended.finish()) {
            ended = thread.span;
            thread.span = ended.outer;
        }
    }

    /** A task or a thread is made or started, to do some work. */
    public static void handOver(Object task, Object work, int hook) {
        // The scheduler of virtual threads must not meet a lock here.
        BrSelectCall cause = work != null && work.getClass().getName().startsWith("java.lang.VirtualThread$") ? null : cause();
        if (cause != null) {
            BrSelectHandover.add(task, cause);
        }
    }

    /** A pool is given a task. A future has been handed over already. */
    public static void submit(Object task, Object unused, int hook) {
        if (task != null && !(task instanceof Future)) {
            handOver(task, task, hook);
        }
    }

    /** A pool's thread turns to a task, or to none. */
    public static void adopt(Object task, Object unused, int hook) {
        BrSelectTrace thread = current();
        if (thread.span != null && thread.span.outermost != null) {
            end(thread.span);
        }
        thread.inherited = task instanceof Future ? null : BrSelectHandover.find(task, true);
        thread.isPooled = true;
    }

    /** A client is about to send a request. */
    public static void send(Object request, Object unused, int hook) {
        BrSelectCall cause = cause();
        if (cause != null && cause.span.baggage != null) {
            tag(request, hook, cause.span.baggage, cause.span.id, cause.number);
        }
    }

    private static BrSelectCall cause() {
        BrSelectTrace thread = current();
        if (thread.span == null || thread.span.kind == BrSelectSpan.INITIALISER) {
            return thread.span == null && thread.isPooled ? thread.inherited : null;
        }
        thread.span.hasHandedOver = true;
        return thread.span.current;
    }

    private BrSelectSpan begin(int kind, String baggage, BrSelectCall cause) {
        BrSelectSpan inner = new BrSelectSpan(kind, baggage, cause);
        inner.outer = span;
        return span = inner;
    }

    /** A class file as it is stored, or null if it is in no file. */
    static byte[] read(ClassLoader loader, String resource) throws IOException {
        try (InputStream in = loader.getResourceAsStream(resource)) {
            ByteArrayOutputStream out = new ByteArrayOutputStream();
            byte[] buffer = new byte[8192];
            for (int count = 0; in != null && count >= 0; count = in.read(buffer)) {
                out.write(buffer, 0, count);
            }
            return in == null ? null : out.toByteArray();
        }
    }

    /** The service connects to a server, or starts a program. */
    public static native void met(Object peer, Object unused, int hook);

    private static native String baggageOf(Object request, int hook);

    private static native void tag(Object request, int hook, String baggage, long span, int call);
}
