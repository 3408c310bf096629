package dev.replank.engine.strategy;

import dev.replank.api.BlueGreenStatus;
import dev.replank.api.Capabilities;
import dev.replank.api.CreationWatermark;
import dev.replank.api.NodeUpgrade;
import dev.replank.api.NodeUpgrade.Flag;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.api.UpgradeStatus.Phase;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodRelease;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Version;
import dev.replank.cluster.cache.View;
import dev.replank.engine.Action;
import dev.replank.engine.Decision;
import dev.replank.engine.DecisionBuilder;
import dev.replank.engine.Engine;
import dev.replank.engine.Halt;
import dev.replank.engine.Observations;
import dev.replank.engine.RunResult;
import dev.replank.engine.Timer;
import dev.replank.engine.Wait;
import dev.replank.engine.drain.AbortCleanup;
import dev.replank.engine.drain.Drain;
import dev.replank.engine.drain.MovePolicy;
import dev.replank.engine.drain.PodMover;
import dev.replank.engine.drain.ReplicaCounter;
import dev.replank.engine.node.Leftovers;
import dev.replank.engine.node.NodeMarks;
import dev.replank.engine.node.NodeUpgrades;
import dev.replank.engine.node.RunnerInfo;
import dev.replank.engine.node.UpgradeContext;
import dev.replank.rules.Acceptance;
import dev.replank.rules.Finding;
import dev.replank.rules.LateRollback;
import dev.replank.rules.OutdatedNodes;
import dev.replank.rules.VersionSkew;
import dev.replank.rules.pools.GreenPoolChecks;
import dev.replank.rules.pools.NodeOrder;
import dev.replank.text.Redactor;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Carries out an {@code Upgrade}. It reads how far the upgrade has come from the status alone, so any process can
 * carry on where another stopped.
 */
public record UpgradeEngine(String name, RunnerInfo runner) implements Engine {
    public static final Set<Kind> KINDS = Kind.TO_UPGRADE;

    /** Read where the user may. */
    public static final Set<Kind> OPTIONAL_KINDS =
            Collections.unmodifiableSet(EnumSet.complementOf(EnumSet.copyOf(KINDS)));

    /** Whether an upgrade that was deleted half-way left something that the next one would tidy. */
    public static boolean hasLeftovers(View view) {
        return view.nodes().stream().anyMatch(node -> !NodeMark.on(node).isEmpty())
                || view.releasedPods().stream()
                        .map(PodRelease::of)
                        .anyMatch(release -> release != null && release.isByUpgrade());
    }

    /** What would stop the spec before its first step, or null. */
    public static @Nullable Finding blockerOf(
            View view, UpgradeSpec spec, Version controlPlane, Capabilities capabilities) {
        if (spec.target().isLateRollback()) {
            return LateRollback.objection(view, spec, controlPlane);
        }
        Finding skew = VersionSkew.objection(view, spec, controlPlane, capabilities);
        boolean begun = view.unfinishedUpgrade().filter(Upgrade::hasBegun).isPresent();
        return skew != null || begun || !spec.isBlueGreen()
                ? skew
                : new GreenPoolChecks(view, spec, capabilities).objection();
    }

    @Override
    public Decision decide(View view, Observations observations, Instant now) {
        DecisionBuilder decision = new DecisionBuilder(view, observations, now);
        Upgrade firstSeen = observations.upgrade(name);
        Upgrade upgrade = unlessDeleted(view.get(Ref.of(Kind.UPGRADE, "", name), Upgrade.class), firstSeen);
        UpgradeStatus.Start start = upgrade == null ? null : upgrade.status().start();
        ReplicaCounter counter = new ReplicaCounter(
                decision,
                start == null ? Map.of() : start.missing(),
                safetyOf(upgrade).lbWait());
        PodMover mover = new PodMover(decision, counter, policyOf(upgrade));
        NodeMarks marks = new NodeMarks(decision, timeoutsOf(upgrade).node());
        Halt halt = observations.halt();
        if (halt != null) {
            UpgradeContext abandoned =
                    upgrade == null && firstSeen != null ? UpgradeContext.of(decision, firstSeen, runner) : null;
            if (abandoned != null) {
                Leftovers.warnOfAbandoned(abandoned);
            }
            boolean tidy =
                    upgrade == null ? marks.awaitUnmarkedUnlessDrained() : awaitHalted(decision, upgrade, marks, halt);
            Duration ready = timeoutsOf(upgrade).ready();
            return AbortCleanup.decide(decision, mover.releasedPods(), halt, tidy, marks.wronglyMarked(), ready);
        }
        if (upgrade == null) {
            decision.halt(Halt.failure("Upgrade " + name + " was deleted"));
        } else if (upgrade.finished()) {
            return decision.end(RunResult.DONE);
        } else {
            save(decision, upgrade, next(decision, upgrade, counter, mover, marks));
        }
        return decision.build();
    }

    /** Null if the Upgrade has been deleted, even though a finalizer keeps it listed or another has taken its name. */
    private static @Nullable Upgrade unlessDeleted(@Nullable Upgrade listed, @Nullable Upgrade firstSeen) {
        return listed == null
                        || (listed.meta().deleted() != null && !listed.finished())
                        || (firstSeen != null && !firstSeen.uid().equals(listed.uid()))
                ? null
                : listed;
    }

    private UpgradeStatus next(
            DecisionBuilder decision, Upgrade upgrade, ReplicaCounter counter, PodMover mover, NodeMarks marks) {
        UpgradeStatus status = upgrade.status();
        if (status.phase() == Phase.FINISHING) {
            mover.advance(List.of());
            boolean tidy = marks.awaitUnmarked() && mover.releasedPods().own().isEmpty() && decision.isIdle();
            return tidy ? status.withPhase(status.rollingBack() ? Phase.ROLLED_BACK : Phase.COMPLETE) : status;
        }
        UpgradeContext context = UpgradeContext.of(decision, upgrade, runner);
        if (context == null && upgrade.spec().target().isLateRollback()) {
            return beginLateRollback(decision, upgrade, marks);
        }
        if (upgrade.spec().controls().rollback() && !status.rollingBack() && !upgrade.isIrreversible()) {
            return context == null ? status.withRollback().withPhase(Phase.FINISHING) : status.withRollback();
        }
        if (context == null) {
            // The marks of an Upgrade that was deleted half-way would be taken for this one's.
            return marks.awaitUnmarked() ? begin(decision, upgrade) : status;
        }
        if (upgrade.spec().target().patches()
                && !status.rollingBack()
                && context.start().due() == null) {
            // With no record no node is due, and the run would pass for complete.
            decision.halt(
                    Halt.failure(
                            "the cluster's CustomResourceDefinition is too old to keep status.start.due, which says what nodes to patch. Apply the chart's crds/upgrades.yaml, then roll this upgrade back or delete it, and begin again."));
            return status;
        }
        decision.cancelAll(context::hasOutlived);
        if (status.phase() == Phase.RUNNING) {
            return new UpgradeReconciler(context, counter, mover, marks).reconcile();
        }
        if (!marks.awaitUnskipped()) {
            return status;
        }
        return status.withPhase(Phase.RUNNING)
                .withStage(UpgradeStrategy.of(context).resume(new ControlPlaneUpgrade(context).resume(status.stage())))
                .withTurns(new NodeUpgrades(context).resume());
    }

    private boolean haltsIfBlocked(DecisionBuilder decision, UpgradeSpec spec) {
        Finding blocker = blockerOf(decision.view(), spec, runner.controlPlane(), runner.capabilities());
        if (blocker != null) {
            decision.halt(Halt.failure(blocker.object() + ": " + blocker.message()));
        }
        return blocker != null;
    }

    /** The marks come before the start is recorded. Until then a run that follows a crash chooses the nodes again. */
    private UpgradeStatus beginLateRollback(DecisionBuilder decision, Upgrade upgrade, NodeMarks marks) {
        View view = decision.view();
        UpgradeSpec spec = upgrade.spec();
        LateRollback rollback = haltsIfBlocked(decision, spec) ? null : LateRollback.askedBy(view, spec);
        if (rollback == null || !marks.awaitOnlyDone(rollback.nodes(spec))) {
            return upgrade.status();
        }
        var start = new UpgradeStatus.Start(
                null,
                CreationWatermark.NONE,
                rollback.pools(spec),
                Baseline.missingReplicas(view),
                ClusterHealth.faults(view),
                List.of());
        return UpgradeStatus.NONE.withStart(start).withRollback().withPhase(Phase.RUNNING);
    }

    private UpgradeStatus begin(DecisionBuilder decision, Upgrade upgrade) {
        View view = decision.view();
        UpgradeSpec spec = upgrade.spec();
        if (haltsIfBlocked(decision, spec)) {
            return upgrade.status();
        }
        Version to = spec.target().to();
        OutdatedNodes outdated = OutdatedNodes.of(view, upgrade);
        NavigableMap<String, NavigableSet<Node>> byPool = view.nodesBy(outdated);
        List<UpgradeStatus.Pool> pools = new ArrayList<>();
        for (String pool : NodeOrder.ofPools(byPool)) {
            pools.add(outdated.record(view, pool));
        }
        Version version = to == null ? null : VersionSkew.resolve(view, to, runner.controlPlane());
        var start = new UpgradeStatus.Start(
                version,
                outdated.watermark(),
                pools,
                Baseline.missingReplicas(view),
                ClusterHealth.faults(view),
                List.of(),
                spec.target().patches() ? outdated.due() : null);
        UpgradeStatus status = UpgradeStatus.NONE.withStart(start).withPhase(Phase.RUNNING);
        UpgradeContext context =
                new UpgradeContext(decision, new Upgrade(upgrade.meta(), spec, status), start, outdated, runner);
        return status.withStage(UpgradeStrategy.of(context)
                .begin(new UpgradeStatus.Stage(new ControlPlaneUpgrade(context).begin(), "", null)));
    }

    /** Undoes the marks that a halted upgrade does not need, and records the halt. */
    private boolean awaitHalted(DecisionBuilder decision, Upgrade upgrade, NodeMarks marks, Halt halt) {
        UpgradeStatus status = upgrade.status();
        if (status.phase() == Phase.FINISHING || upgrade.finished()) {
            return marks.awaitUnmarked();
        }
        UpgradeContext context = UpgradeContext.of(decision, upgrade, runner);
        boolean unmarked = context == null
                || marks.awaitHalted(context, UpgradeStrategy.of(context).restingMarks(), halt);
        Set<String> overdue = halt.waits().stream().map(Wait::node).collect(Collectors.toSet());
        UpgradeStatus halted = status.withTurns(status.turns().stream()
                        .map(each ->
                                overdue.contains(each.node()) || halt.suspects().contains(each.replacement())
                                        ? each.flagged(Flag.OVERDUE, true)
                                        : each)
                        .toList())
                .withPhase(phaseAfter(halt, status), halt.reason(), Redactor.line(halt.message()));
        if (context != null) {
            Leftovers.warnOfUnanswered(context);
            List<Ref> harmed = halt.waits().stream()
                    .map(Wait::timer)
                    .filter(timer -> timer.purpose() == Timer.Purpose.HARM)
                    .map(Timer::subject)
                    .toList();
            halted = halted.withStart(
                    context.start().withMoved(context.moveRecords().including(harmed)));
        }
        save(decision, upgrade, halted);
        return unmarked && halted.equals(status);
    }

    private static Phase phaseAfter(Halt halt, UpgradeStatus status) {
        BlueGreenStatus blueGreen = status.stage().blueGreen();
        boolean onGreen =
                blueGreen != null && blueGreen.step() == BlueGreenStatus.Step.WAITING && !status.rollingBack();
        return !halt.isPause() ? Phase.HALTED : onGreen ? Phase.WAITING : Phase.PAUSED;
    }

    private static void save(DecisionBuilder decision, Upgrade upgrade, UpgradeStatus next) {
        if (!next.equals(upgrade.status())) {
            decision.request(
                    new Action.SaveProgress(upgrade, next),
                    "",
                    upgrade.spec().timeouts().node());
        }
    }

    private static UpgradeSpec.Timeouts timeoutsOf(@Nullable Upgrade upgrade) {
        return upgrade == null ? UpgradeSpec.Timeouts.DEFAULT : upgrade.spec().timeouts();
    }

    private static UpgradeSpec.SafetyOptions safetyOf(@Nullable Upgrade upgrade) {
        return upgrade == null
                ? UpgradeSpec.SafetyOptions.DEFAULT
                : upgrade.spec().safety();
    }

    private MovePolicy policyOf(@Nullable Upgrade upgrade) {
        UpgradeSpec.Timeouts timeouts = timeoutsOf(upgrade);
        UpgradeSpec.SafetyOptions safety = safetyOf(upgrade);
        Acceptance acceptance = upgrade == null ? Acceptance.NONE : Acceptance.of(upgrade.spec());
        return new MovePolicy(
                PodRelease.UPGRADE_ACTOR + name,
                new MovePolicy.Timeouts(timeouts.ready(), timeouts.drain(), safety.jobWait()),
                runner.lenient() ? acceptance.lenient() : acceptance,
                MovePolicy.Removal.eviction(safety.withdraw()),
                runner.self());
    }

    /** What the engine would do about this pod now, if it were the only one left on a node that is being drained. */
    public Decision decideMove(Pod pod, NodeUpgrade nodeUpgrade, Upgrade upgrade, DecisionBuilder decision) {
        UpgradeContext context = Objects.requireNonNull(UpgradeContext.of(decision, upgrade, runner));
        ReplicaCounter counter = new ReplicaCounter(
                decision, context.start().missing(), safetyOf(upgrade).lbWait());
        Drain drain = new Drain(
                pod.node(),
                Timer.OfStep.of(nodeUpgrade),
                context.of(nodeUpgrade).fate(),
                List.of(pod),
                Map.of());
        new PodMover(decision, counter, policyOf(upgrade)).advance(List.of(drain));
        return decision.build();
    }
}
