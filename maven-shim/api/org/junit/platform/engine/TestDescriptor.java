package org.junit.platform.engine;

import java.util.Set;

public interface TestDescriptor {
    Set<? extends TestDescriptor> getChildren();

    void addChild(TestDescriptor child);

    void removeChild(TestDescriptor child);
}
