package org.junit.platform.engine;

public abstract class TestTag {
    public abstract String getName();
}
