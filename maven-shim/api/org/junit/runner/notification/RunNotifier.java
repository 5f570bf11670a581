package org.junit.runner.notification;

public abstract class RunNotifier {
    public abstract void addListener(RunListener listener);

    public abstract void removeListener(RunListener listener);
}
