package org.gradle.api.tasks.testing;

public interface TestDescriptor {
    TestDescriptor getParent();
}
