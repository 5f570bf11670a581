package org.junit.runner.notification;

import org.junit.runner.Description;

public abstract class RunListener {
    public abstract void testStarted(Description test);

    public abstract void testFinished(Description test);

    public abstract void testIgnored(Description test);

    public abstract void testFailure(Failure failure);

    public abstract void testAssumptionFailure(Failure failure);
}
