package org.junit.platform.launcher;

public interface Launcher {
    void registerTestExecutionListeners(TestExecutionListener... listeners);
}
