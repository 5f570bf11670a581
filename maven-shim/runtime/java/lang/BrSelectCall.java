package java.lang;

/** All the calls of one method from one place in a span's call tree. Rewritten code keeps it in a local. */
public final class BrSelectCall {
    /** For code that runs on behalf of no request. Nobody reads its probes. */
    static final BrSelectCall IDLE = new BrSelectCall(null, null, 0, 1 << 16);

    /** One probe for each block of the method. */
    public final byte[] hits;

    final BrSelectSpan span;
    /** Null for the root, and for calls that the tree had no room for. */
    final BrSelectCall parent;
    /** The number of the method's first probe. */
    final int method;
    final int depth;
    int number;
    BrSelectCall firstChild;
    BrSelectCall sibling;

    BrSelectCall(BrSelectSpan span, BrSelectCall parent, int method, int blocks) {
        this.span = span;
        this.parent = parent;
        this.method = method;
        this.hits = new byte[blocks];
        this.depth = parent == null ? 0 : parent.depth + 1;
    }
}
