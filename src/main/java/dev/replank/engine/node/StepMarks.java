package dev.replank.engine.node;

import dev.replank.api.DueNodes;
import dev.replank.api.NodeUpgrade;
import dev.replank.api.NodeUpgrade.Flag;
import dev.replank.api.NodeUpgrade.Procedure;
import dev.replank.api.NodeUpgrade.Step;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Annotations;
import dev.replank.cluster.DriftStatus;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.cache.View;
import dev.replank.rules.Pools;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The marks that a node upgrade's old and new node have at each step. */
record StepMarks(NodeContext node, NodeMarks marks, BalancedPods balanced) {
    boolean awaitOldNode(boolean mayCordon) {
        Node old = node.oldNode();
        Set<NodeMark> wanted = old == null ? null : onOld(old, mayCordon);
        return old == null || wanted == null || marks.await(old, NodeMark.set(old, wanted), node.name());
    }

    boolean awaitNewNode() {
        NodeUpgrade record = node.record();
        Node upgraded = node.newNode();
        boolean inPlace = node.is(Procedure.IN_PLACE);
        if (upgraded == null || (inPlace && !record.reached(Step.SETTLING))) {
            return true;
        }
        Set<NodeMark> wanted = EnumSet.noneOf(NodeMark.class);
        if (!inPlace) {
            wanted.add(NodeMark.HOLD);
        }
        if (!record.is(Flag.BACK)) {
            wanted.add(NodeMark.DONE);
        }
        UpgradeSpec spec = node.context().spec();
        Node marked = NodeMarks.withLabels(
                NodeMark.set(upgraded, wanted),
                Pools.isIncluded(upgraded, spec.scope())
                        ? Map.of()
                        : spec.green().labels());
        String image = node.goal().image();
        // Where no provider knows a node's image, only this annotation tells the next upgrade what the node runs.
        if (upgraded.drift() == DriftStatus.NONE
                && (!image.isEmpty() || !spec.target().image().isEmpty())) {
            marked = marked.withMeta(marked.meta().withAnnotation(Annotations.IMAGE, image.isEmpty() ? null : image));
        }
        // A Node keeps its creation time, so without this the next run would find it as old as ever.
        DueNodes due = node.context().start().dueOrNone();
        if (inPlace && !record.is(Flag.BACK) && due.includes(upgraded, spec.target())) {
            marked = marked.withMeta(
                    marked.meta().withAnnotation(Annotations.PATCHED, due.asOf().toString()));
        }
        return marks.await(upgraded, marked, node.name());
    }

    boolean awaitSkipped() {
        Node old = node.oldNode();
        return old == null
                || marks.await(
                        old,
                        NodeMark.set(old, NodeMarks.historyAnd(old, NodeMark.TAINT, NodeMark.SKIPPED)),
                        node.name());
    }

    /** Null once the marks no longer matter, as the node is being deleted or has become the new node. */
    private @Nullable Set<NodeMark> onOld(Node old, boolean mayCordon) {
        boolean settling = node.record().reached(Step.SETTLING);
        return switch (node.record().procedure()) {
            case COPY ->
                settling
                        ? NodeMarks.historyAnd(old, NodeMark.HOLD, NodeMark.COPIED)
                        : NodeMarks.historyAnd(old, NodeMark.HOLD);
            case VACATE ->
                settling
                        ? NodeMarks.historyAnd(old, NodeMark.HOLD, NodeMark.CORDON, NodeMark.VACATED)
                        : NodeMarks.historyAnd(old, NodeMark.HOLD, NodeMark.CORDON);
            case RENEW -> mayCordon ? NodeMarks.historyAnd(old, NodeMark.CORDON) : NodeMarks.historyAnd(old);
            case RETIRE -> settling ? NodeMark.on(NodeMark.RETIRED.addTo(old)) : untilDown(old, mayCordon);
            case ADD_FIRST, REMOVE_FIRST, IN_PLACE, WITHDRAW ->
                settling || node.record().reached(Step.DELETING) ? null : untilDown(old, mayCordon);
        };
    }

    private Set<NodeMark> untilDown(Node old, boolean mayCordon) {
        View view = node.context().view();
        Set<NodeMark> wanted = NodeMarks.historyAnd(old, NodeMark.TAINT);
        // A rollback may reach a new node before it was marked as upgraded. If that rollback is cut short, only the
        // mark tells the next run to take the node back.
        if (node.record().is(Flag.BACK)) {
            wanted.add(NodeMark.DONE);
        }
        if (mayCordon && node.record().reached(Step.DRAINING)) {
            wanted.add(NodeMark.CORDON);
            if (view.hasLoadBalancers()
                    && (NodeMark.on(old).contains(NodeMark.UNBALANCE)
                            || (old.cordoned()
                                    && view.podsOn(old.name()).stream()
                                            .noneMatch(pod -> pod.holdsMachine() && pod.active()))
                            || (old.cordoned() && balanced.allowLabel()))) {
                wanted.add(NodeMark.UNBALANCE);
            }
        }
        // The cluster autoscaler would remove a machine that is empty for its upgrade as one that is not needed.
        if (node.is(Procedure.IN_PLACE)
                || node.is(Procedure.RETIRE)
                || NodeMarks.needsDriftHold(old, node.context().spec().scope())) {
            wanted.add(NodeMark.HOLD);
        }
        return wanted;
    }
}
