package org.junit.platform.launcher.core;

import java.util.ArrayList;
import java.util.List;
import org.junit.platform.engine.EngineDiscoveryRequest;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.TestTag;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;

/** Passes the JUnit Platform's events to the agent, which defines this class beside the launcher. */
final class BrSelectBridge implements TestExecutionListener, PostDiscoveryFilter {
    /** False for a launcher that a test started for itself. */
    private volatile boolean outermost;
    /** Set when this is a filter and an order was asked for. */
    private EngineDiscoveryRequest toReorder;

    static Object attach(Object launcher, Object unused) {
        ((Launcher) launcher).registerTestExecutionListeners(new BrSelectBridge());
        return launcher;
    }

    /** Ours goes first, so that it sees the tests that other filters drop. */
    static Object addFilter(Object filters, Object request) {
        List<Object> all = new ArrayList<>();
        BrSelectBridge filter = new BrSelectBridge();
        filter.toReorder = BrSelect.report(BrSelect.MAY_REORDER, null) ? (EngineDiscoveryRequest) request : null;
        all.add(filter);
        all.addAll((List<?>) filters);
        return all;
    }

    @Override
    public FilterResult apply(TestDescriptor descriptor) {
        TestIdentifier node = TestIdentifier.from(descriptor);
        if (toReorder != null && descriptor.getChildren().size() > 1 && mayReorder(node)) {
            List<TestDescriptor> children = new ArrayList<>(descriptor.getChildren());
            children.sort((one, other) -> BrSelect.compare(nameOf(TestIdentifier.from(one)), nameOf(TestIdentifier.from(other))));
            for (TestDescriptor child : children) {
                descriptor.removeChild(child);
                descriptor.addChild(child);
            }
        }
        return FilterResult.includedIf(!describe(BrSelect.FOUND, node));
    }

    /** Other engines do not run their tests in the order of their descriptors, and a suite lists its classes in order. */
    private boolean mayReorder(TestIdentifier node) {
        String id = node.getUniqueId();
        if (!id.contains("[engine:junit-jupiter]")) {
            return id.equals("[engine:junit-vintage]") || id.equals("[engine:spock]");
        }
        String type = nameOf(node);
        if (toReorder.getConfigurationParameters().get("junit.jupiter.testclass.order.default").isPresent()) {
            return false;
        }
        return type == null
                ? id.equals("[engine:junit-jupiter]")
                : !toReorder.getConfigurationParameters().get("junit.jupiter.testmethod.order.default").isPresent()
                        && BrSelect.report(BrSelect.MAY_REORDER, type);
    }

    private static String nameOf(TestIdentifier node) {
        TestSource source = node.getSource().orElse(null);
        if (source instanceof MethodSource) {
            return ((MethodSource) source).getClassName() + "#" + ((MethodSource) source).getMethodName();
        }
        return source instanceof ClassSource ? ((ClassSource) source).getClassName() : null;
    }

    @Override
    public void testPlanExecutionStarted(TestPlan plan) {
        outermost = BrSelect.report(BrSelect.RUN_STARTED, null);
        if (outermost) {
            describeAll(plan, plan.getRoots());
        }
    }

    @Override
    public void testPlanExecutionFinished(TestPlan plan) {
        BrSelect.report(BrSelect.RUN_FINISHED, null);
    }

    @Override
    public void dynamicTestRegistered(TestIdentifier test) {
        if (outermost) {
            describe(BrSelect.REGISTERED, test);
        }
    }

    @Override
    public void executionSkipped(TestIdentifier test, String reason) {
        report(BrSelect.SKIPPED, test);
    }

    @Override
    public void executionStarted(TestIdentifier test) {
        report(BrSelect.STARTED, test);
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        TestExecutionResult.Status status = result.getStatus();
        boolean passed = status == TestExecutionResult.Status.SUCCESSFUL;
        report(passed ? BrSelect.PASSED : status == TestExecutionResult.Status.ABORTED ? BrSelect.SKIPPED : BrSelect.FAILED, test);
    }

    private void report(int what, TestIdentifier test) {
        if (outermost) {
            BrSelect.report(what, test.getUniqueId(), null, null, test.isTest() ? "" : null, null);
        }
    }

    private static void describeAll(TestPlan plan, Iterable<TestIdentifier> nodes) {
        for (TestIdentifier node : nodes) {
            describe(BrSelect.PLANNED, node);
            describeAll(plan, plan.getChildren(node));
        }
    }

    private static boolean describe(int what, TestIdentifier node) {
        try {
            TestSource source = node.getSource().orElse(null);
            String type = source instanceof ClassSource ? ((ClassSource) source).getClassName() : null;
            String method = node.isTest() && type == null ? node.getDisplayName() : null;
            if (source instanceof MethodSource) {
                type = ((MethodSource) source).getClassName();
                method = ((MethodSource) source).getMethodName();
            }
            StringBuilder tags = new StringBuilder();
            for (TestTag tag : node.getTags()) {
                tags.append(tag.getName()).append('\n');
            }
            return BrSelect.report(what, node.getUniqueId(), node.getParentId().orElse(null), type, method, tags.toString());
        } catch (RuntimeException | LinkageError error) {
            // The platform would only log this, and the recording would look whole.
            return BrSelect.report(BrSelect.SPOILT, error.toString());
        }
    }
}
