package org.junit.platform.launcher;

import java.util.Set;

public abstract class TestPlan {
    public abstract Set<TestIdentifier> getRoots();

    public abstract Set<TestIdentifier> getChildren(TestIdentifier parent);
}
