package org.junit.platform.launcher;

import java.util.Optional;
import java.util.Set;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.TestTag;

public abstract class TestIdentifier {
    public static native TestIdentifier from(TestDescriptor descriptor);

    public abstract String getUniqueId();

    public abstract Optional<String> getParentId();

    public abstract String getDisplayName();

    public abstract Optional<TestSource> getSource();

    public abstract Set<TestTag> getTags();

    public abstract boolean isTest();
}
