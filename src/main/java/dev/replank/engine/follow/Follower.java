package dev.replank.engine.follow;

import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodRelease;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Workload;
import dev.replank.cluster.cache.View;
import dev.replank.engine.Action;
import dev.replank.engine.Deadline;
import dev.replank.engine.DecisionBuilder;
import dev.replank.engine.GateWatch;
import dev.replank.engine.Timer;
import dev.replank.engine.Wait;
import dev.replank.engine.drain.Drain;
import dev.replank.engine.drain.FollowMoves;
import dev.replank.engine.drain.MovePolicy;
import dev.replank.engine.drain.ReplicaCounter;
import dev.replank.rules.Finding;
import dev.replank.rules.Replicas;
import dev.replank.rules.disruption.Drainer;
import dev.replank.rules.disruption.Expiry;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One decision after another: finds the nodes that are being drained, moves their pods, and keeps the holds in step. */
final class Follower {
    /** A look at every Deployment and node costs much in a large cluster, so it is made only this often in an expiry's life. */
    private static final int SWEEPS_IN_A_LIFE = 120;

    /**
     * @param held whether every hold is in place
     * @param busy whether a drain or some harm would be left unwatched if the run ended now
     */
    record State(boolean held, boolean busy) {}

    private final FollowRequest request;
    private final DrainMarks marks;
    private final Picks picks;
    private final OutdatedTaints taints;
    private final Set<Expiry> expiriesAtStart;
    private final Baselines baselines = new Baselines();
    private Set<Ref> movedLast = Set.of();
    private Instant nextSweep = Instant.MIN;
    /** The last workload whose only ready pod was let go for a replacement that seemed to wait for it. */
    private @Nullable Ref guessed;

    private boolean held;
    private boolean harmed;

    Follower(FollowRequest request, View atStart) {
        this.request = request;
        this.marks = DrainMarks.of(atStart, request);
        this.picks = new Picks(request, marks, atStart);
        this.taints = new OutdatedTaints(request, marks);
        this.expiriesAtStart = Expiry.bearers(atStart, any -> true).stream()
                .flatMap(hold -> Stream.ofNullable(Expiry.of(hold)))
                .collect(Collectors.toSet());
    }

    /** @param starting whether the update is about to be started, or tried again, so that every hold must be checked */
    State advance(DecisionBuilder decision, boolean starting) {
        held &= !starting;
        View view = decision.view();
        ReplicaCounter counter = new ReplicaCounter(
                decision, baselines.missing(), request.spec().safety().lbWait());
        Picks.Drains drains = picks.update(decision);
        Set<Ref> moving = new TreeSet<>();
        Stream.concat(drains.picked().stream().flatMap(drain -> drain.pods().stream()), view.releasedPods().stream())
                .forEach(pod -> moving.add(Replicas.ownerOf(view, pod)));
        moving.forEach(ref -> baselines.touch(counter.of(ref), decision.observations()));

        boolean wasHarmed = harmed;
        harmed = !awaitProbes(decision);
        harmed |= !GateWatch.awaitClear(decision, request.spec().timeouts().ready());
        harmed |= !baselines.awaitNoHarm(decision, request);
        FollowMoves moves = movesOf(decision, counter);
        List<Finding> guesses = moves.finish(drains.picked(), drains.unpicked(), !harmed);
        Set<Ref> yielding = new HashSet<>();
        if (!harmed) {
            yielding.addAll(moves.begin(
                    drains.picked(), drains.unpicked(), request.life(), mayAddNodes(decision, drains.picked())));
            guess(decision, counter, guesses).ifPresent(yielding::add);
        }
        renewReleases(decision, counter);
        picks.remember(drains.unpicked(), counter);

        // A sentinel's workload is noted now, as by the next decision its replacement would pass for an old pod.
        drains.unpicked().stream()
                .flatMap(drain -> drain.pods().stream())
                .filter(counter::isReleasing)
                .forEach(pod -> moving.add(Replicas.ownerOf(view, pod)));
        moving.addAll(yielding);
        moving.forEach(ref -> baselines.touch(counter.of(ref), decision.observations()));
        Set<Ref> changed = new TreeSet<>(movedLast);
        changed.addAll(moving);
        movedLast = moving;
        keepHolds(
                decision,
                counter,
                changed,
                yielding,
                !held || harmed != wasHarmed || !decision.now().isBefore(nextSweep));
        return new State(held, harmed || drains.underWay());
    }

    /** Settles the released pods and removes the holds. Returns what is still there. */
    List<ClusterObject> withdraw(DecisionBuilder decision) {
        held = false;
        List<ClusterObject> left = new ArrayList<>(
                Expiry.bearers(decision.view(), expiry -> expiry.actor().equals(request.actor())));
        left.forEach(object -> Holds.remove(decision, object, Wait.UNLIMITED));
        ReplicaCounter counter = new ReplicaCounter(
                decision, baselines.missing(), request.spec().safety().lbWait());
        left.addAll(movesOf(decision, counter).settle());
        renewReleases(decision, counter);
        return left;
    }

    /** Between sweeps, only the workloads that are moving and the nodes that are marked are looked at. */
    private void keepHolds(
            DecisionBuilder decision, ReplicaCounter counter, Set<Ref> moving, Set<Ref> yielding, boolean sweeps) {
        View view = decision.view();
        TemporaryBudgets budgets = new TemporaryBudgets(request, decision, counter, expiriesAtStart);
        Stream<Ref> refs = sweeps
                ? Stream.of(Kind.DEPLOYMENT, Kind.ROLLOUT)
                        .flatMap(kind -> view.all(kind, Workload.class).stream())
                        .map(Workload::ref)
                : moving.stream();
        List<Workload> deployments = refs.flatMap(
                        ref -> Stream.ofNullable(counter.of(ref).workload()))
                .filter(workload -> workload.kind().ownsReplicaSets())
                .toList();
        boolean inPlace = true;
        for (Workload deployment : deployments) {
            baselines.revise(counter.of(deployment.ref()));
            inPlace &= budgets.await(
                    deployment,
                    harmed
                            ? TemporaryBudgets.Setting.SHUT
                            : yielding.contains(deployment.ref())
                                    ? TemporaryBudgets.Setting.YIELDING
                                    : TemporaryBudgets.Setting.USUAL);
        }
        for (Node node : sweeps
                ? view.nodes()
                : view.nodesBy(marks).values().stream().flatMap(Set::stream).toList()) {
            inPlace &= taints.await(decision, node);
        }

        if (sweeps) {
            budgets.removeAllBut(deployments);
            held |= inPlace;
            nextSweep = decision.now().plus(request.life().dividedBy(SWEEPS_IN_A_LIFE));
        } else {
            decision.wakeAt(nextSweep);
        }
    }

    /** The guess may be wrong, so no second one is made until the first one's replacement is ready. */
    private Optional<Ref> guess(DecisionBuilder decision, ReplicaCounter counter, List<Finding> guesses) {
        Replicas last = guessed == null ? null : counter.of(guessed);
        boolean open = last != null && last.wanted() > 0 && last.count(pod -> pod.serving() && !pod.released()) == 0;
        Optional<Finding> next = guesses.stream()
                .filter(cost -> !open || cost.object().equals(guessed))
                .findFirst();
        next.ifPresent(cost -> {
            guessed = cost.object();
            decision.warn(cost);
        });
        return next.map(Finding::object);
    }

    private void renewReleases(DecisionBuilder decision, ReplicaCounter counter) {
        for (Pod pod : decision.view().releasedPods()) {
            PodRelease release = PodRelease.of(pod);
            if (release != null && release.actor().equals(request.actor()) && !counter.isLeaving(pod)) {
                Instant deadline = request.expiryFor(pod, decision).deadline();
                if (!deadline.equals(release.deadline())) {
                    decision.keepRequesting(new Action.RenewRelease(pod, release.renew(pod.meta(), deadline)));
                }
            }
        }
    }

    private boolean mayAddNodes(DecisionBuilder decision, List<Drain> picked) {
        boolean waits = false;
        for (Drain drain : picked) {
            Node node = Objects.requireNonNull(decision.view().node(drain.node()));
            Drainer drainer = request.protection().drainerOf(node);
            waits |= drainer.pace().surge().value() > 0
                    && !decision.runTimer(Timer.of(Timer.Purpose.ROOM, node), Drainer.FOR_A_NEW_NODE);
        }
        return waits;
    }

    private static boolean awaitProbes(DecisionBuilder decision) {
        String failure = decision.observations().probeFailure();
        Deadline deadline = new Deadline("", Timer.ofRun(Timer.Purpose.PROBE, Ref.PLATFORM), Wait.UNLIMITED);
        return decision.awaitNo(
                failure.isEmpty() ? null : "a probe to succeed, with every hold shut (" + failure + ")",
                Ref.PLATFORM,
                deadline);
    }

    private FollowMoves movesOf(DecisionBuilder decision, ReplicaCounter counter) {
        MovePolicy.Timeouts timeouts =
                new MovePolicy.Timeouts(request.spec().timeouts().ready(), Wait.UNLIMITED, Duration.ZERO);
        return new FollowMoves(
                decision,
                counter,
                new MovePolicy(
                        request.actor(),
                        timeouts,
                        request.acceptance(),
                        MovePolicy.Removal.eviction(request.spec().safety().withdraw()),
                        null));
    }
}
