package org.junit.platform.engine;

public abstract class FilterResult {
    public static native FilterResult includedIf(boolean included);
}
