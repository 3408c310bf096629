package dev.replank.engine.strategy;

import dev.replank.api.Capability;
import dev.replank.api.ControlPlaneStatus;
import dev.replank.api.NodeUpgrade;
import dev.replank.api.NodeUpgrade.Flag;
import dev.replank.api.Provisioner;
import dev.replank.api.UpgradeStatus;
import dev.replank.api.UpgradeStatus.Phase;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.Ref;
import dev.replank.engine.Action;
import dev.replank.engine.Call;
import dev.replank.engine.GateWatch;
import dev.replank.engine.Timer;
import dev.replank.engine.drain.AssumedPods;
import dev.replank.engine.drain.Drain;
import dev.replank.engine.drain.DrainTimeoutPolicy;
import dev.replank.engine.drain.PodMover;
import dev.replank.engine.drain.ReplacementWait;
import dev.replank.engine.drain.ReplicaCounter;
import dev.replank.engine.node.NodeMarks;
import dev.replank.engine.node.NodeUpgrades;
import dev.replank.engine.node.StrandedPods;
import dev.replank.engine.node.UpgradeContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One pass over a running upgrade. It marks the nodes, advances the open node upgrades and moves their pods. Once
 * those have nothing to record, it asks the control plane's upgrade or the strategy for a step, and takes that step if
 * the gates are open.
 */
record UpgradeReconciler(UpgradeContext context, ReplicaCounter counter, PodMover mover, NodeMarks marks) {
    /** Keeps the status small. The run's own output names every pod. */
    private static final int MOST_FORCED = 200;

    /** The status to record next. */
    UpgradeStatus reconcile() {
        UpgradeStatus status = context.status();
        UpgradeStrategy strategy = UpgradeStrategy.of(context);
        boolean marked = isEarly() || marks.awaitResting(context, strategy.restingMarks());
        boolean gated = !context.rollingBack()
                && !GateWatch.awaitClear(context.decision(), context.timeouts().ready());
        boolean harmed = !new HarmWatch(context, counter).awaitRecovery() || gated;
        NodeUpgrades nodes = new NodeUpgrades(context);
        List<NodeUpgrade> open = nodes.advance(
                marks,
                new ReplacementWait(
                        context.decision(), counter, context.timeouts().ready(), context.rollingBack()),
                harmed);
        Baseline baseline = new Baseline(context, counter, open);
        UpgradeStatus next = status.withStart(baseline.revisedFor(nodes.drains()));
        // A pod that moved before the taints are on could land on the node that is drained next.
        Set<String> skipped = movePods(
                new StrandedPods(context, counter).addTo(nodes.drains()),
                open,
                marked && !harmed && next.equals(status));
        next = next.withTurns(open.stream()
                        .map(each -> skipped.contains(each.node()) ? each.flagged(Flag.SKIPPED, true) : each)
                        .toList())
                .withForced(forced());
        if (!next.equals(status)) {
            return next;
        }
        next = take(propose(strategy, marked, harmed), new Gates(context, harmed));
        UpgradeStatus.Start start = next.start();
        if (start == null || context.rollingBack() || Timer.OfStage.of(next).equals(Timer.OfStage.of(status))) {
            return next;
        }
        return next.withStart(baseline.withoutPastFaults(baseline.withMovesAhead(start, next.turns())));
    }

    /** Whether the window is closed and no node is marked yet. No mark is then due, as the gates let nothing start. */
    private boolean isEarly() {
        return context.open().isEmpty()
                && Gates.isWindowClosed(context)
                && !hasSetKarpenterOff()
                && context.view().nodes().stream()
                        .allMatch(node -> NodeMark.on(node).equals(NodeMarks.historyAnd(node)));
    }

    /** A halt lifts the holds, and a resumed run must not leave Karpenter to its own roll until the next window. */
    private boolean hasSetKarpenterOff() {
        ControlPlaneStatus controlPlane = context.status().stage().controlPlane();
        boolean moved = controlPlane != null
                && (controlPlane.step() != ControlPlaneStatus.Step.UPGRADING
                        || !controlPlane.from().equals(context.runner().controlPlane()));
        return context.spec().scope().include().contains(Provisioner.KARPENTER)
                && (moved || context.status().turnsStarted() > 0);
    }

    private StrategyStep propose(UpgradeStrategy strategy, boolean marked, boolean harmed) {
        boolean back = context.rollingBack() || context.spec().controls().rollback();
        Call bastions = new Call.ReplaceBastions(
                context.callId(Capability.REPLACE_BASTIONS), context.timeouts().controlPlane());
        if (!back && context.calls().isPending(bastions)) {
            return new StrategyStep.Request(bastions);
        }
        ControlPlaneStatus controlPlane = context.status().openControlPlaneUpgrade();
        if (!back && controlPlane != null) {
            // The new version sets Karpenter off, so its nodes are held first.
            boolean unheld = !marked && context.spec().scope().include().contains(Provisioner.KARPENTER);
            return harmed || unheld ? new StrategyStep.Idle() : new ControlPlaneUpgrade(context).next(controlPlane);
        }
        // A strategy is asked even after harm, so that its soak goes on watching.
        return !marked && strategy.needsMarksFirst()
                ? new StrategyStep.Idle()
                : back ? strategy.rollback() : strategy.next();
    }

    private UpgradeStatus take(StrategyStep step, Gates gates) {
        UpgradeStatus status = context.status();
        if (!gates.awaitOpen(step)) {
            return status;
        }
        if (step instanceof StrategyStep.Continue followed) {
            return followed.status();
        } else if (step instanceof StrategyStep.Verify verify) {
            return status.withStage(verify.stage());
        } else if (step instanceof StrategyStep.Start start) {
            return status.withStage(start.stage()).opening(gates.awaitConfirmed(start));
        } else if (step instanceof StrategyStep.Request request) {
            context.calls().awaitDone(request.call(), "");
        } else if (step instanceof StrategyStep.Stop stop) {
            context.decision().halt(stop.halt());
        } else if (step instanceof StrategyStep.Done) {
            Call restore = new Call.Restore(
                    context.callId(Capability.RESTORE), context.timeouts().controlPlane());
            return context.calls().awaitIfOffered(restore) ? status.withPhase(Phase.FINISHING) : status;
        }
        return status;
    }

    /** Returns the nodes that {@code --on-timeout skip} gives up on. */
    private Set<String> movePods(List<Drain> drains, List<NodeUpgrade> open, boolean mayBegin) {
        DrainTimeoutPolicy onTimeout = switch (context.spec().safety().onTimeout()) {
            case HALT -> DrainTimeoutPolicy.HALT;
            case SKIP ->
                DrainTimeoutPolicy.skipExcept(open.stream()
                        .filter(each -> each.procedure().onlyRemoves())
                        .map(NodeUpgrade::node)
                        .collect(Collectors.toSet()));
            case FORCE -> DrainTimeoutPolicy.FORCE;
        };
        long joining =
                context.open().stream().filter(UpgradeReconciler::bringsNode).count();
        PodMover.Mode mode = mayBegin ? PodMover.Mode.BEGIN_MOVES : PodMover.Mode.ONLY_FINISH_MOVES;
        return mover.advance(drains, mode, new PodMover.Incoming(joining, this::claims), onTimeout);
    }

    /** Whether the node upgrade will bring a node into service without having to move a pod first. */
    private static boolean bringsNode(NodeUpgrade nodeUpgrade) {
        return switch (nodeUpgrade.step()) {
            case ADDING, JOINING, UPGRADING, RETURNING -> true;
            case REMOVING, DELETING -> nodeUpgrade.procedure() == NodeUpgrade.Procedure.REMOVE_FIRST;
            case DRAINING, SETTLING, SOAKING -> false;
        };
    }

    /** The pods of nodes that are not yet cordoned. Other drains' pods must leave them room on the nodes that were added for them. */
    private List<AssumedPods.Claim> claims() {
        List<AssumedPods.Claim> claims = new ArrayList<>();
        for (NodeUpgrade each : context.open()) {
            Node old = context.of(each).oldNode();
            Node added = context.of(each).newNode();
            if (each.procedure() == NodeUpgrade.Procedure.ADD_FIRST
                    && !each.reached(NodeUpgrade.Step.REMOVING)
                    && old != null
                    && !old.cordoned()
                    && added != null) {
                context.view().podsOn(old.name()).stream()
                        .filter(pod -> pod.holdsMachine() && !pod.isTask())
                        .forEach(pod -> claims.add(new AssumedPods.Claim(pod, old, added)));
            }
        }
        return claims;
    }

    private List<Ref> forced() {
        Stream<Ref> deleted = context.open().stream()
                .flatMap(each -> context.observations().departures(each.node()).stream())
                .filter(Action.DeletePod.class::isInstance)
                .map(Action::subject);
        return Stream.concat(context.status().forced().stream(), deleted)
                .distinct()
                .limit(MOST_FORCED)
                .toList();
    }
}
