package org.testng;

import java.util.Collection;

public abstract class TestRunner {
    public abstract Collection<ITestClass> getTestClasses();

    public abstract IResultMap getSkippedConfigurations();
}
