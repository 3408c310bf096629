package dev.replank.engine.node;

import dev.replank.api.Capability;
import dev.replank.api.NodeUpgrade;
import dev.replank.api.NodeUpgrade.Flag;
import dev.replank.api.NodeUpgrade.Procedure;
import dev.replank.api.NodeUpgrade.Step;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Ref;
import dev.replank.engine.Call;
import dev.replank.engine.Halt;
import dev.replank.engine.Timer;
import dev.replank.engine.drain.Drain;
import dev.replank.engine.drain.ReplacementWait;
import dev.replank.engine.node.NodeTransition.Event;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Does one node upgrade's present step, and reports what came of it as a {@link NodeTransition}. It acts only on the
 * step that is recorded in the cluster, so a run that reads that record after a crash repeats at most one call, with
 * the same id.
 */
final class NodeStateMachine {
    private final NodeContext node;
    private final NodeUpgrade record;
    private final UpgradeContext context;
    private final ProviderCalls calls;
    private final Collection<NodeUpgrade> open;
    private final StepMarks marks;
    private final NodeReadiness readiness;
    private final ReplacementWait replacements;
    private final boolean harmed;
    private final Consumer<Drain> drains;
    private boolean heldByHook;

    NodeStateMachine(
            NodeContext node,
            Collection<NodeUpgrade> open,
            NodeMarks marks,
            ReplacementWait replacements,
            boolean harmed,
            Consumer<Drain> drains) {
        this.node = node;
        this.record = node.record();
        this.context = node.context();
        this.calls = context.calls();
        this.open = open;
        this.marks = new StepMarks(node, marks, new BalancedPods(node, replacements.counter()));
        this.readiness = new NodeReadiness(node);
        this.replacements = replacements;
        this.harmed = harmed;
        this.drains = drains;
    }

    /** The node upgrade as it is to be recorded next; empty if it is over. */
    Optional<NodeUpgrade> advance() {
        NodeRollback rollback = new NodeRollback(node, open);
        NodeTransition transition;
        if (record.is(Flag.SKIPPED)) {
            transition = marks.awaitSkipped() ? Event.SKIPPED.of(rollback.onNewMachine()) : waiting();
        } else if (context.rollingBack() && !record.is(Flag.BACK)) {
            transition = rollback.reverse().orElseGet(this::step);
        } else {
            transition = step();
        }
        return transition
                .apply()
                .map(next -> next.flagged(Flag.HELD, heldByHook)
                        .flagged(Flag.OVERDUE, next.is(Flag.OVERDUE) && next.step() == record.step()));
    }

    private NodeTransition step() {
        if (lacksImageToRollBackTo()) {
            context.decision()
                    .halt(
                            Halt.failure(
                                    "the image that pool " + node.pool()
                                            + " ran before is not known, so its nodes cannot be taken back to it. Name it with --to-image, or spec.rollbackImage"));
            return waiting();
        }
        boolean needsNewNode = record.step() == Step.JOINING || record.step() == Step.DRAINING;
        if (needsNewNode && record.successor().registered() && node.newNode() == null) {
            return calls.awaitDone(node.discardNewNode(), node.name())
                    ? Event.NO_NEW_NODE.of(node.withNewRequest())
                    : waiting();
        }
        boolean mayCordon = record.step() != Step.DRAINING || hasBegunDraining() || (!harmed && awaitReadyToDrain());
        boolean oldMarked = marks.awaitOldNode(mayCordon);
        boolean marked = marks.awaitNewNode() && oldMarked;
        return switch (record.step()) {
            case ADDING -> add();
            case JOINING -> join(marked);
            case DRAINING -> mayCordon ? drain(marked) : waiting();
            case REMOVING -> takeDown(node.removeNode(), marked);
            case DELETING ->
                node.is(Procedure.RENEW) ? awaitFargate() : doneIf(new NodeTermination(node).awaitDeleted(), record);
            case UPGRADING -> takeDown(node.upgradeNode(), marked);
            case RETURNING -> doneIf(readiness.awaitReturned(), record);
            case SETTLING -> marked ? settle() : waiting();
            case SOAKING ->
                context.rollingBack()
                                || (Soak.ofCanary(node)
                                                .awaitEnd(
                                                        record.restarts(),
                                                        context.spec().safety().canary())
                                        && !harmed)
                        ? Event.VERIFIED.of(record)
                        : waiting();
        };
    }

    /** Asked for no image, the provider would rebuild the node on the very image that is being rolled back. */
    private boolean lacksImageToRollBackTo() {
        return record.is(Flag.BACK)
                && !record.procedure().onlyRemoves()
                && !node.is(Procedure.VACATE)
                && !context.spec().target().image().isEmpty()
                && node.goal().image().isEmpty()
                && !context.view().hasDriftStatus();
    }

    private NodeTransition add() {
        if (node.isSelfReplacing()) {
            return Event.STEP_DONE.of(record);
        }
        if (!calls.awaitDone(node.addNode(), node.name())) {
            return waiting();
        }
        String added = Objects.requireNonNull(calls.result(node.addNode())).addedNode();
        if (new NewNodes(node, open).isNotNew(added)) {
            context.decision()
                    .halt(
                            Halt.failure(
                                    "add-node named " + Ref.node(added)
                                            + " as new, but it was there before. Its last line must be the name of the node that it adds"));
            return waiting();
        }
        return Event.STEP_DONE.of(record.replacedBy(added, false));
    }

    private NodeTransition join(boolean marked) {
        // Another node upgrade that is about to record its new node's name may be naming this very candidate.
        boolean namesPending = open.stream()
                .anyMatch(other -> other.step() == Step.ADDING
                        && calls.result(context.of(other).addNode()) != null);
        Node candidate = record.replacement().isEmpty() && !namesPending ? new NewNodes(node, open).candidate() : null;
        if (candidate != null) {
            return Event.NEW_NODE_FOUND.of(record.claiming(candidate));
        }
        return doneIf(
                marked && readiness.awaitJoined(),
                node.newNode() == null ? record : record.replacedBy(record.replacement(), true));
    }

    private boolean hasBegunDraining() {
        Node old = node.oldNode();
        if (old != null && node.is(Procedure.VACATE)) {
            // Blue-green cordons a whole pool at once, so there the cordon does not show that this drain has begun.
            return context.view().podsOn(old.name()).stream().anyMatch(Pod::released);
        }
        return old == null || NodeMark.on(old).contains(NodeMark.CORDON);
    }

    private boolean awaitReadyToDrain() {
        Call prepare = node.is(Procedure.IN_PLACE)
                        && !record.is(Flag.BACK)
                        && context.runner().offers(node.pool(), Capability.PREPARE_NODE)
                ? node.prepareNode()
                : null;
        // Preparing a control plane node restarts its own etcd member, so the quorum is checked before and not during
        // it.
        return DisruptionChecks.awaitProbes(context, Ref.node(node.name()))
                && ((prepare != null && calls.isUnderWayOrDone(prepare)) || DisruptionChecks.awaitQuorum(node))
                && awaitHook(Capability.BEFORE_DRAIN)
                && (prepare == null || calls.awaitDone(prepare, node.name()));
    }

    private NodeTransition drain(boolean marked) {
        NodeUpgrade draining = record.awaiting(replacements.awaitedOn(node.name(), record.awaited()));
        Node old = node.oldNode();
        if (old != null && !old.cordoned()) {
            return Event.WAITING.of(draining);
        }
        boolean mayEvict =
                (!node.is(Procedure.ADD_FIRST) || (readiness.awaitJoined() && readiness.awaitDaemonSets())) && !harmed;
        NodeTermination termination = new NodeTermination(node);
        boolean outOfLoadBalancers = old == null || termination.awaitLoadBalancers(old);
        mayEvict &= old == null
                || !marks.balanced().needLabel()
                || (NodeMark.UNBALANCE.holdsFor(old) && outOfLoadBalancers);
        mayEvict &= old == null || marks.balanced().awaitDeregistered();
        Drain drain = new Drain(node.name(), Timer.OfStep.of(record), node.fate(), podsToMove(), draining.awaited())
                .evictingIf(mayEvict)
                .rescuingIf(context.rollingBack());
        drains.accept(drain);

        if (!(replacements.awaitReplacements(drain) && drain.pods().isEmpty() && mayEvict && marked)) {
            return Event.WAITING.of(draining);
        }
        if (old == null || node.is(Procedure.VACATE) || node.is(Procedure.RENEW)) {
            return (node.is(Procedure.IN_PLACE) ? Event.CANCELLED : Event.STEP_DONE).of(draining);
        }
        if (!(termination.awaitPodsDeleted(old)
                && termination.awaitDetached(old)
                && awaitHook(Capability.AFTER_DRAIN)
                && outOfLoadBalancers)) {
            return Event.WAITING.of(draining);
        }
        return Event.STEP_DONE.of(
                switch (record.procedure()) {
                    // A node that joined during the drain must not be taken for the one that is asked for afterwards.
                    case REMOVE_FIRST -> draining.withWatermark(context.watermarkOf(node.pool()));
                    // A reboot during the drain must not be taken for the upgrade that follows.
                    case IN_PLACE -> draining.on(NodeUpgrade.Machine.of(old, node.pool()));
                    default -> draining;
                });
    }

    private NodeTransition takeDown(Call call, boolean marked) {
        if (!calls.isUnderWayOrDone(call)) {
            boolean inPlace = node.is(Procedure.IN_PLACE);
            Node old = node.oldNode();
            if (!marked
                    || harmed
                    || !DisruptionChecks.awaitQuorum(node)
                    || !DisruptionChecks.awaitProbes(context, call.subject())) {
                return waiting();
            }
            if (podsToMove().stream().anyMatch(Pod::holdsMachine)) {
                return Event.POD_ARRIVED.of(record.flagged(Flag.ASKED, inPlace));
            }
            if (inPlace && old == null) {
                return Event.STEP_DONE.of(record);
            }
            if (inPlace && old != null && !node.isUntouched(old) && !record.is(Flag.RESTARTED)) {
                return Event.WAITING.of(record.flagged(Flag.RESTARTED, true));
            }
        }
        return doneIf(calls.awaitDone(call, node.name()), record);
    }

    /** Fargate registers a node before it binds the pod, so a node that was found empty may yet get one. */
    private NodeTransition awaitFargate() {
        return podsToMove().stream().anyMatch(Pod::active)
                ? Event.POD_ARRIVED.of(record)
                : doneIf(new NodeTermination(node).awaitRemovedByFargate(), record);
    }

    /**
     * Halts if Fargate still makes outdated nodes, as the same pod would then be renewed without end. Only the run that
     * moved the pod halts, so a resumed run tries again.
     */
    private boolean haltsOverOutdatedRenewal() {
        if (!node.is(Procedure.RENEW)
                || context.observations().departures(node.name()).isEmpty()) {
            return false;
        }
        Node outdated = context.view().nodesIn(context.outdated(), node.pool()).descendingSet().stream()
                .findFirst()
                .filter(record.watermark()::isNew)
                .orElse(null);
        if (outdated != null) {
            context.decision()
                    .halt(
                            Halt.failure(
                                    "Fargate made the new " + outdated.ref() + " at " + outdated.kubelet() + ", not "
                                            + node.goal().required()
                                            + ". It follows the control plane's version. Check that, give Fargate a few minutes, and carry on"));
        }
        return outdated != null;
    }

    private NodeTransition settle() {
        if (context.rollingBack() && !record.is(Flag.BACK)) {
            // The node is about to be taken back, so it need not prove itself.
            return Event.CANCELLED.of(record);
        }
        if (haltsOverOutdatedRenewal()) {
            return waiting();
        }
        boolean needsCheck = !record.is(Flag.BACK) && !record.procedure().onlyRemoves() && !node.is(Procedure.RENEW);
        if (!(readiness.awaitSchedulable()
                && readiness.awaitDaemonSets()
                && new StaticPodWait(node).awaitSteady()
                && replacements.awaitReplacements(node.name(), Timer.OfStep.of(record), record.awaited())
                && (!needsCheck || awaitHook(Capability.CHECK)))) {
            return waiting();
        }
        if (!record.is(Flag.CANARY) || context.spec().safety().canary().isZero() || node.newNode() == null) {
            return Event.VERIFIED.of(record);
        }
        Soak soak = Soak.ofCanary(node);
        return soak.awaitPodsReady() ? Event.CANARY_READY.of(record.withRestarts(soak.restarts())) : waiting();
    }

    private boolean awaitHook(Capability name) {
        Call hook = node.hook(name);
        boolean passed = calls.awaitHook(hook, node.name());
        heldByHook |= !passed && (context.observations().lastAttempt(hook.key()) != null || record.is(Flag.HELD));
        return passed;
    }

    private List<Pod> podsToMove() {
        boolean vanished = node.oldNode() == null;
        if (vanished && context.view().node(node.name()) != null) {
            // Another machine has taken the name, and these are its pods.
            return List.of();
        }
        // A node that has vanished has no kubelet to confirm that its terminating pods have stopped.
        return context.view().podsOn(node.name()).stream()
                .filter(node::moves)
                .filter(pod -> !pod.terminating()
                        || (!vanished
                                && (!pod.finished() || !pod.meta().finalizers().isEmpty())))
                .toList();
    }

    private NodeTransition waiting() {
        return Event.WAITING.of(record);
    }

    private static NodeTransition doneIf(boolean done, NodeUpgrade updated) {
        return (done ? Event.STEP_DONE : Event.WAITING).of(updated);
    }
}
