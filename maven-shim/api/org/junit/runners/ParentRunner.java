package org.junit.runners;

import org.junit.runner.Description;

public abstract class ParentRunner<T> {
    protected abstract Description describeChild(T child);
}
