package org.junit.runners;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.runner.Description;
import org.junit.runner.Runner;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.manipulation.Filterable;
import org.junit.runner.manipulation.NoTestsRemainException;

/** The tests of one class that the build tool runs, less those that the agent drops. */
final class BrSelectUnit extends Filter {
    private static final String ENGINE = "[engine:junit4]";

    final String id;
    final Runner runner;
    /** A suite can hold a class twice, and its events do not say which is meant. */
    final Map<Description, Set<String>> ids = new HashMap<>();
    /** How many overrides of the runner's {@code run} are under way. */
    int depth;

    private final Set<Description> dropped = new HashSet<>();
    private final Set<Description> kept = new HashSet<>();
    private final Set<Description> narrowed = new HashSet<>();

    BrSelectUnit(Runner runner, String type) {
        this.runner = runner;
        Description whole = runner.getDescription();
        boolean isLeaf = whole.getChildren().isEmpty();
        id = ENGINE + (isLeaf ? "/[test:" : "/[class:") + type + "]";
        BrSelect.report(BrSelect.OFFER, ENGINE);
        offer(whole, id, ENGINE, type, null);
        List<Description> left = new ArrayList<>();
        try {
            apply(runner);
            // A runner may ignore the filter, wholly or in part.
            left.add(runner.getDescription());
        } catch (NoTestsRemainException none) {
            left.addAll(runner.getDescription().getChildren());
        }
        for (Description description : left) {
            keep(description, isLeaf);
        }
    }

    private void offer(Description node, String nodeId, String parent, String type, String method) {
        ids.putIfAbsent(node, new HashSet<String>());
        ids.get(node).add(nodeId);
        boolean isDropped = BrSelect.report(BrSelect.OFFER, nodeId, parent, type, method, null);
        if (node.getChildren().isEmpty()) {
            (isDropped ? dropped : kept).add(node);
        }
        for (Description child : node.getChildren()) {
            String name = child.getDisplayName();
            String test = child.getMethodName();
            if (!child.getChildren().isEmpty() || test == null) {
                String kind = child.getChildren().isEmpty() ? "/[test:" : "/[group:";
                offer(child, nodeId + kind + name + "]", nodeId, isClassName(name) ? name : null, null);
            } else {
                String segment = child.getClassName().equals(type) ? test : name;
                offer(child, nodeId + "/[test:" + segment + "]", nodeId, child.getClassName(), methodOf(child));
            }
            if (kept.contains(child)) {
                kept.add(node);
            }
            if (!kept.contains(child) || narrowed.contains(child)) {
                narrowed.add(node);
            }
        }
    }

    /** Without the name of its row. */
    static String methodOf(Description test) {
        int row = test.getMethodName().indexOf('[');
        return row > 0 ? test.getMethodName().substring(0, row) : test.getMethodName();
    }

    /** Asking the description for its class would initialise it. */
    private static boolean isClassName(String name) {
        for (char letter : name.toCharArray()) {
            if (letter != '.' && !Character.isJavaIdentifierPart(letter)) {
                return false;
            }
        }
        return true;
    }

    private void keep(Description node, boolean isLeaf) {
        for (Description child : node.getChildren()) {
            keep(child, true);
        }
        if (isLeaf && node.getChildren().isEmpty() && (kept.contains(node) || dropped.contains(node))) {
            for (String each : ids.get(node)) {
                BrSelect.report(BrSelect.KEEP, each);
            }
        }
    }

    /** Only where there is something to drop: Mockito's runner checks less once it has seen any filter. */
    @Override
    public void apply(Object child) throws NoTestsRemainException {
        if (child instanceof Filterable && (!(child instanceof Runner) || narrowed.contains(((Runner) child).getDescription()))) {
            super.apply(child);
        }
    }

    @Override
    public boolean shouldRun(Description description) {
        return kept.contains(description) || !ids.containsKey(description);
    }

    @Override
    public String describe() {
        return "the tests that br-select has selected";
    }
}
