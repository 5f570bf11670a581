package org.junit.platform.launcher;

import org.junit.platform.engine.TestExecutionResult;

public interface TestExecutionListener {
    void testPlanExecutionStarted(TestPlan plan);

    void testPlanExecutionFinished(TestPlan plan);

    void dynamicTestRegistered(TestIdentifier test);

    void executionSkipped(TestIdentifier test, String reason);

    void executionStarted(TestIdentifier test);

    void executionFinished(TestIdentifier test, TestExecutionResult result);
}
