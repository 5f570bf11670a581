package org.gradle.api.tasks.testing;

public interface TestListener {
    void beforeSuite(TestDescriptor suite);

    void afterSuite(TestDescriptor suite, TestResult result);

    void beforeTest(TestDescriptor test);

    void afterTest(TestDescriptor test, TestResult result);
}
