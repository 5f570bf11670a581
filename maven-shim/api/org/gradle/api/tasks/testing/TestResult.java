package org.gradle.api.tasks.testing;

public interface TestResult {}
