package dev.replank.engine.node;

import dev.replank.api.HaltReason;
import dev.replank.api.NodeUpgrade;
import dev.replank.api.NodeUpgrade.Step;
import dev.replank.api.Provisioner;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Labels;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.ObjectMeta;
import dev.replank.cluster.Pod;
import dev.replank.cluster.cache.NodeGrouping;
import dev.replank.cluster.cache.View;
import dev.replank.engine.Action;
import dev.replank.engine.DecisionBuilder;
import dev.replank.engine.Halt;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Patches nodes until their taints, cordons and other marks are what the recorded status calls for. */
public final class NodeMarks {
    /** Keeps the tainting of a large cluster from crowding out other requests. */
    private static final int PATCHES_AT_ONCE = 16;

    /** Well above the patches that one node's upgrade and its rollback take. */
    private static final int MOST_PATCHES = 20;

    private static final String TO_PATCH = "to patch";

    /**
     * A strategy's marks for the nodes that are in no open node upgrade. An implementation is a record and reads only
     * the node, so that the view can keep an index of the nodes whose marks are wrong.
     */
    public interface Resting extends NodeGrouping {
        Node whileRunning(Node node);

        /** A halted upgrade gives the cluster its capacity back. */
        default Set<NodeMark> whileHalted(Node node) {
            return historyAnd(node);
        }

        @Override
        default @Nullable String groupOf(Node node) {
            return whileRunning(node).equals(node) ? null : TO_PATCH;
        }
    }

    private record Marked() implements NodeGrouping {
        @Override
        public @Nullable String groupOf(Node node) {
            return NodeMark.on(node).isEmpty() ? null : TO_PATCH;
        }
    }

    private record MarkedOrNamed(Set<String> names) implements NodeGrouping {
        @Override
        public @Nullable String groupOf(Node node) {
            return names.contains(node.name()) ? TO_PATCH : new Marked().groupOf(node);
        }
    }

    private final DecisionBuilder decision;
    private final View view;
    private final Duration limit;
    private final List<Node> wronglyMarked = new ArrayList<>();

    public NodeMarks(DecisionBuilder decision, Duration limit) {
        this.decision = decision;
        this.view = decision.view();
        this.limit = limit;
    }

    /** These marks, and those on the node that record what the upgrade has done with it. */
    public static Set<NodeMark> historyAnd(Node node, NodeMark... marks) {
        Set<NodeMark> wanted = NodeMark.on(node);
        wanted.retainAll(Set.of(NodeMark.DONE, NodeMark.SKIPPED, NodeMark.COPIED, NodeMark.VACATED, NodeMark.RETIRED));
        Collections.addAll(wanted, marks);
        return wanted;
    }

    /** A node that stays cordoned through a halt also stays out of load balancers, and safe from the autoscaler. */
    public static Set<NodeMark> keptCordoned(Node node) {
        Set<NodeMark> wanted = NodeMark.on(node);
        wanted.remove(NodeMark.TAINT);
        wanted.add(NodeMark.CORDON);
        return wanted;
    }

    /** Whether Karpenter would replace the node by itself, evicting first, while the upgrade means to. */
    public static boolean needsDriftHold(Node node, UpgradeSpec.Scope scope) {
        return scope.include().contains(Provisioner.KARPENTER) && node.labels().containsKey(Labels.KARPENTER_POOL);
    }

    public static Node withLabels(Node node, Map<String, String> labels) {
        ObjectMeta meta = node.meta();
        for (Map.Entry<String, String> label : labels.entrySet()) {
            meta = meta.withLabel(label.getKey(), label.getValue());
        }
        return node.withMeta(meta);
    }

    public boolean awaitResting(UpgradeContext context, Resting resting) {
        return awaitAll(resting, node -> context.isInOpenUpgrade(node) ? node : resting.whileRunning(node));
    }

    public boolean awaitUnmarked() {
        return awaitMarked(node -> Set.of());
    }

    /** Marks these nodes as upgraded, and takes every other mark off the cluster. */
    public boolean awaitOnlyDone(List<Node> upgraded) {
        Set<String> names = upgraded.stream().map(Node::name).collect(Collectors.toSet());
        return awaitAll(
                new MarkedOrNamed(names),
                node -> NodeMark.set(node, names.contains(node.name()) ? Set.of(NodeMark.DONE) : Set.of()));
    }

    /** Gives the nodes that the last run skipped another chance. */
    public boolean awaitUnskipped() {
        return awaitAll(new Marked(), node -> {
            Set<NodeMark> marks = NodeMark.on(node);
            return marks.remove(NodeMark.SKIPPED) ? NodeMark.set(node, marks) : node;
        });
    }

    /** For a deleted Upgrade. With no record to go by, the machine of any drained node may be going down, so its cordon stays. */
    public boolean awaitUnmarkedUnlessDrained() {
        return awaitMarked(
                node -> node.cordoned() && view.podsOn(node.name()).stream().noneMatch(Pod::holdsMachine)
                        ? Set.of(NodeMark.CORDON)
                        : Set.of());
    }

    /** Two kinds of node stay or become cordoned: one whose machine may be going down, and an upgraded one that the halt suspects. */
    public boolean awaitHalted(UpgradeContext context, Resting resting, Halt halt) {
        Set<String> cordoned = new TreeSet<>();
        for (NodeUpgrade each : context.open()) {
            boolean goingDown = each.reached(Step.REMOVING)
                    || each.procedure().onlyRemoves()
                    || (each.reached(Step.UPGRADING) && !each.reached(Step.SETTLING));
            if (goingDown && context.of(each).oldNode() != null) {
                cordoned.add(each.node());
            }
        }
        boolean done = true;
        for (String name : halt.suspects()) {
            Node node = view.node(name);
            if (node != null
                    && (NodeMark.DONE.holdsFor(node)
                            || context.open().stream()
                                    .anyMatch(each -> each.replacement().equals(name)))) {
                cordoned.add(name);
                done &= await(node, NodeMark.set(node, keptCordoned(node)), "");
            }
        }
        boolean carriesOn = halt.isPause() || halt.reason() == HaltReason.HANDED_OVER;
        if (!carriesOn) {
            Leftovers.warnOfLiftedHolds(context);
        }
        return awaitMarked(node -> {
                    Set<NodeMark> wanted = new HashSet<>(
                            cordoned.contains(node.name()) ? keptCordoned(node) : resting.whileHalted(node));
                    // Nothing has gone wrong, so Karpenter must not start its own roll in the gap.
                    if (carriesOn
                            && needsDriftHold(node, context.spec().scope())
                            && (context.outdated().includes(node) || context.isInOpenUpgrade(node))) {
                        wanted.add(NodeMark.HOLD);
                    }
                    return wanted;
                })
                && done;
    }

    /** The nodes that this decision has found with the wrong marks. */
    public List<Node> wronglyMarked() {
        return List.copyOf(wronglyMarked);
    }

    /**
     * Patches one node until it is as wanted.
     *
     * @param waiting the node whose upgrade waits for the patch; else empty
     */
    boolean await(Node node, Node wanted, String waiting) {
        if (wanted.cordoned()
                && !node.cordoned()
                && NodeMark.on(node).contains(NodeMark.CORDON)
                && decision.timesDone(Action.EditNode.class, node) >= MOST_PATCHES) {
            decision.halt(Halt.failure("something keeps uncordoning " + node.ref() + ". Stop that, and carry on"));
        }
        if (!wanted.equals(node)) {
            decision.request(new Action.EditNode(node, wanted), waiting, limit);
            return false;
        }
        return !decision.observations().isUnderWay(Action.keyOf(Action.EditNode.class, node));
    }

    private boolean awaitMarked(Function<Node, Set<NodeMark>> wanted) {
        return awaitAll(new Marked(), node -> NodeMark.set(node, wanted.apply(node)));
    }

    private boolean awaitAll(NodeGrouping index, UnaryOperator<Node> wanted) {
        int pending = 0;
        for (Node node : view.nodesBy(index).getOrDefault(TO_PATCH, Collections.emptyNavigableSet())) {
            Node changed = wanted.apply(node);
            if (!changed.equals(node)) {
                wronglyMarked.add(node);
                if (pending < PATCHES_AT_ONCE && !await(node, changed, "")) {
                    pending++;
                }
                // Only a run that is stopping has to name every node that it leaves marked.
                if (pending == PATCHES_AT_ONCE && decision.observations().halt() == null) {
                    break;
                }
            }
        }
        return pending == 0;
    }
}
