package org.testng;

import java.util.Collection;
import org.testng.xml.XmlTest;

public abstract class TestRunner {
    public abstract Collection<ITestClass> getTestClasses();

    public abstract XmlTest getTest();

    public abstract IResultMap getSkippedConfigurations();
}
