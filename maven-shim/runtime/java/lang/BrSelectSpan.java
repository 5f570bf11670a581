package java.lang;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.atomic.AtomicLong;

/** One thread's share of the work for one request. */
final class BrSelectSpan {
    // Why a span exists. A request has the number of the agent's hook instead, which is positive.
    static final int TASK = 0;
    static final int INITIALISER = -1;
    static final int START_UP = -2;

    private static final int MAX_CALLS = 4096;
    private static final int MAX_DEPTH = 40;
    /** Starts anywhere, so that the ids of two services do not meet. */
    private static final AtomicLong IDS = new AtomicLong(System.nanoTime() * 0x9E3779B97F4A7C15L);

    final long id = IDS.incrementAndGet();
    final int kind;
    /** Names the case and the request. Null if the request belongs to no case. */
    final String baggage;
    /** The call that handed this work over, if any. */
    final BrSelectCall cause;

    private final long began = System.nanoTime();
    private final List<BrSelectCall> calls = new ArrayList<>();
    /** By method, the calls that are not in the tree. */
    private volatile ConcurrentMap<Integer, BrSelectCall> loose;

    BrSelectSpan outer;
    BrSelectCall current = new BrSelectCall(this, null, 0, 0);
    /** The call whose end is the span's end, unless a hook ends it. */
    BrSelectCall outermost;
    Object request;
    Object response;
    boolean hasHandedOver;

    BrSelectSpan(int kind, String baggage, BrSelectCall cause) {
        this.kind = kind;
        this.baggage = baggage;
        this.cause = cause;
        this.loose = kind == START_UP ? new ConcurrentHashMap<Integer, BrSelectCall>() : null;
    }

    BrSelectCall enter(int method, int blocks) {
        BrSelectCall call = current.firstChild;
        while (call != null && call.method != method) {
            call = call.sibling;
        }
        if (call == null) {
            if (calls.size() >= MAX_CALLS || current.depth >= MAX_DEPTH) {
                return enterLoose(method, blocks);
            }
            call = new BrSelectCall(this, current, method, blocks);
            call.sibling = current.firstChild;
            current.firstChild = call;
            calls.add(call);
            call.number = calls.size();
        }
        return current = call;
    }

    BrSelectCall enterLoose(int method, int blocks) {
        if (loose == null) {
            loose = new ConcurrentHashMap<>();
        }
        BrSelectCall call = loose.get(method);
        if (call == null) {
            loose.putIfAbsent(method, new BrSelectCall(this, null, method, blocks));
            call = loose.get(method);
        }
        return call;
    }

    /** Gives the agent each call as its method, its parent's number and its count of blocks, and all the probes in a row. */
    void finish() {
        if (loose != null) {
            calls.addAll(loose.values());
        }
        if (calls.isEmpty() && (baggage == null || (kind == TASK && !hasHandedOver))) {
            return;
        }
        int[] shape = new int[3 * calls.size()];
        int at = 0;
        int blocks = 0;
        for (BrSelectCall call : calls) {
            shape[at++] = call.method;
            shape[at++] = call.parent == null ? 0 : call.parent.number;
            blocks += shape[at++] = call.hits.length;
        }
        byte[] hits = new byte[blocks];
        at = 0;
        for (BrSelectCall call : calls) {
            System.arraycopy(call.hits, 0, hits, at, call.hits.length);
            at += call.hits.length;
        }
        long causeId = cause == null ? 0 : cause.span.id;
        int causeCall = cause == null ? 0 : cause.number;
        finished(kind, baggage, id, causeId, causeCall, System.nanoTime() - began, request, response, shape, hits);
        request = response = null;
    }

    private static native void finished(
            int kind, String baggage, long id, long cause, int call, long nanos, Object request, Object response, int[] shape, byte[] hits);
}
