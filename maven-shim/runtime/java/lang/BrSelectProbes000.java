package java.lang;

/** One chunk of probes. The agent defines copies under other numbers as it needs them. */
public final class BrSelectProbes000 {
    public static final byte[] HITS = new byte[1 << 15];

    private BrSelectProbes000() {}
}
