package org.testng;

import org.testng.internal.ConstructorOrMethod;

public interface ITestNGMethod {
    ITestClass getTestClass();

    ConstructorOrMethod getConstructorOrMethod();

    String getMethodName();

    String[] getGroups();

    String[] getGroupsDependedUpon();

    String[] getMethodsDependedUpon();

    String[] getBeforeGroups();

    String[] getAfterGroups();

    int getPriority();

    boolean isBeforeMethodConfiguration();

    boolean isAfterMethodConfiguration();

    boolean isBeforeClassConfiguration();

    boolean isAfterClassConfiguration();
}
