package dev.replank.engine.drain;

import dev.replank.cluster.Node;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Taint;
import dev.replank.cluster.Workload;
import dev.replank.cluster.cache.View;
import dev.replank.engine.Deadline;
import dev.replank.engine.DecisionBuilder;
import dev.replank.engine.Timer;
import dev.replank.engine.Wait;
import dev.replank.rules.DoNotDisrupt;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.Replicas;
import dev.replank.rules.disruption.DrainFilters;
import dev.replank.rules.disruption.SurgeEligibility;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Begins the moves that one decision allows, in {@link PodMover#ORDER}. */
final class MoveStarter {
    /** A pod that has yet to begin its move. */
    record Candidate(Pod pod, Drain drain, Deadline deadline) {
        /** Hashing the whole drain for each of its pods would be quadratic. */
        @Override
        public int hashCode() {
            return pod.uid().hashCode();
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Candidate that && pod.equals(that.pod);
        }
    }

    /** For a watch to catch up. A controller that is still unseen after this has been deleted. */
    private static final Duration WATCH_LAG = Duration.ofMinutes(1);

    /** How often a workload's pods may come back to a drained node before the drain stops chasing them. */
    private static final int MOST_RETURNS = 3;

    private final DecisionBuilder decision;
    private final ReplicaCounter counter;
    private final Evictions evictions;
    private final ReleasedPods releasedPods;
    private final MovePlanner planner;
    private final AssumedPods assumed;
    private final Map<Candidate, String> unableToStartFirst = new LinkedHashMap<>();

    MoveStarter(Evictions evictions, ReleasedPods releasedPods, MovePlanner planner) {
        this.decision = planner.decision();
        this.counter = planner.counter();
        this.evictions = evictions;
        this.releasedPods = releasedPods;
        this.planner = planner;
        this.assumed = planner.assumed();
    }

    /** Larger pods among the upcoming ones, whose drain has not begun, keep their room. */
    void start(List<Candidate> candidates, List<AssumedPods.Claim> upcoming) {
        // Any other pod may land on the one node that a pod with affinity has, and fill it.
        Set<String> cornered = candidates.stream()
                .map(Candidate::pod)
                .filter(pod -> assumed.onlyNodeFor(pod) != null)
                .map(Pod::uid)
                .collect(Collectors.toSet());
        Comparator<Pod> corneredFirst = Comparator.comparing(pod -> !cornered.contains(pod.uid()));
        candidates.sort(Comparator.comparing(
                Candidate::pod, corneredFirst.thenComparing(PodMover.ORDER).thenComparing(Pod::name)));
        Deque<AssumedPods.Claim> ahead = upcoming.stream()
                .sorted(Comparator.comparing(AssumedPods.Claim::pod, PodMover.ORDER))
                .collect(Collectors.toCollection(ArrayDeque::new));
        List<Runnable> last = new ArrayList<>();
        Set<String> busyNodes = new HashSet<>();
        for (Candidate candidate : candidates) {
            while (!ahead.isEmpty() && PodMover.ORDER.compare(ahead.getFirst().pod(), candidate.pod()) < 0) {
                assumed.reserve(ahead.removeFirst());
            }
            MoveMethod.EvictFirst deferred = start(candidate);
            if (deferred == null) {
                busyNodes.add(candidate.drain().node());
            } else {
                last.add(() -> evictLast(candidate, deferred, busyNodes));
            }
        }
        last.forEach(Runnable::run);
    }

    /** The candidates that {@link #start} found no way to start first, each with the reason as a clause. */
    Map<Candidate, String> unableToStartFirst() {
        return unableToStartFirst;
    }

    /** Returns null, unless the pod's replacement will have to wait for this node, so that the pod must go last. */
    private MoveMethod.@Nullable EvictFirst start(Candidate candidate) {
        Pod pod = candidate.pod();
        Deadline deadline = candidate.deadline();
        Replicas replicas = counter.of(pod);
        if (!pod.finished() && !awaitClearance(pod, replicas, candidate.drain(), deadline)) {
            return null;
        }
        if (pod.finished() || pod.isTask() || replicas.isBarePod()) {
            if (candidate.drain().mayEvict()) {
                evictions.evict(pod, null, deadline);
            }
            return null;
        }
        // These two waits are the commonest, and need no search for a node.
        boolean surged = releasedPods.isAtItsSurge(replicas, pod);
        if (surged || assumed.interferesWith(pod)) {
            String reason = surged
                    ? "other pods of " + replicas.ref() + " to move first, within its maxSurge"
                    : "other pods to be placed before " + pod.ref();
            decision.await(deadline.waitFor(surged ? replicas.ref() : pod.ref(), reason));
            assumed.reserve(pod);
            return null;
        }
        MoveMethod method = planner.find(pod, replicas, candidate.drain());
        if (method instanceof MoveMethod.Stuck stuck) {
            unableToStartFirst.put(candidate, "no other node can take its replacement");
            decision.await(deadline.blockedBy(stuck.finding(), pod));
        } else if (method instanceof MoveMethod.Later later) {
            decision.await(deadline.waitFor(pod.ref(), later.reason()));
        } else if (method instanceof MoveMethod.StartFirst start) {
            moveTo(start.node(), candidate, () -> releasedPods.release(pod, deadline));
        } else if (method instanceof MoveMethod.EvictFirst evict) {
            unableToStartFirst.put(candidate, evict.reason());
            Node node = evict.node();
            if (node == null) {
                return evict;
            }
            moveTo(node, candidate, () -> evictFirst(candidate, evict));
        }
        return null;
    }

    private void moveTo(Node node, Candidate candidate, BooleanSupplier move) {
        Pod pod = candidate.pod();
        if (!assumed.admits(pod, node)) {
            decision.await(candidate.deadline().waitFor(pod.ref(), "larger pods to be placed before " + pod.ref()));
        } else if (move.getAsBoolean()) {
            assumed.assume(pod, node);
            return;
        }
        assumed.reserve(pod, node);
    }

    /** The pod will be down until its node is back or replaced, so it waits for the node's other pods to leave. */
    private void evictLast(Candidate candidate, MoveMethod.EvictFirst method, Set<String> busyNodes) {
        Drain drain = candidate.drain();
        if (busyNodes.contains(drain.node())
                || drain.pods().stream().anyMatch(counter::isReleased)
                || assumed.interferesWith(candidate.pod())) {
            Ref pod = candidate.pod().ref();
            decision.await(candidate.deadline().waitFor(pod, "the node's other pods to leave before " + pod));
        } else {
            evictFirst(candidate, method);
        }
    }

    private boolean evictFirst(Candidate candidate, MoveMethod.EvictFirst method) {
        Ref owner = counter.of(candidate.pod()).ref();
        int had = planner.drains().stream()
                .mapToInt(drain -> drain.awaited().getOrDefault(owner, 0))
                .max()
                .orElse(0);
        return candidate.drain().mayEvict()
                && evictions.evictFirst(candidate.pod(), method, candidate.drain(), had, candidate.deadline());
    }

    /** Waits for whatever speaks against moving the pod by any method: a running Job, a blocker, or a rollout. */
    private boolean awaitClearance(Pod pod, Replicas replicas, Drain drain, Deadline deadline) {
        View view = decision.view();
        MovePolicy policy = evictions.policy();
        Ref unseen = pod.serving() ? Replicas.unseenControllerOf(view, pod) : null;
        if (unseen != null) {
            Timer timer = Timer.of(Timer.Purpose.CONTROLLER, pod);
            String reason = "the watch to show " + unseen + ", which controls " + pod.name();
            if (!decision.awaitElapsed(new Wait(timer, drain.node(), pod.ref(), reason, WATCH_LAG))) {
                return false;
            }
        }
        List<Finding> objections = DrainFilters.findings(view, pod, replicas, drain.losesMachine(), decision.now());
        Optional.ofNullable(DoNotDisrupt.until(pod))
                .filter(decision.now()::isBefore)
                .ifPresent(decision::wakeAt);
        if (pod.isTask()) {
            Deadline jobs = new Deadline(
                    drain.node(),
                    drain.timer(Timer.Purpose.JOBS),
                    policy.timeouts().job());
            if (!decision.awaitElapsed(jobs.waitFor(pod.ref(), pod.ref() + " to finish its work"))) {
                return false;
            }
            objections.add(Finding.blocker(
                    FindingCode.RUNNING_JOB,
                    replicas.ref(),
                    "It is still running on " + drain.node() + ", and an eviction would lose its work.",
                    "Let it finish first."));
        }
        String returning = whyPodsReturn(pod, replicas);
        if (returning != null) {
            objections.add(Finding.blocker(
                    FindingCode.RETURNS_TO_NODE,
                    replicas.ref(),
                    "Its pods come back to the cordoned node " + pod.node() + ", because " + returning + ".",
                    "Change that, or scale it down for the upgrade."));
        }
        boolean cleared = true;
        for (Finding objection : objections) {
            if (!(policy.removal().deletes() && objection.code() == FindingCode.TWO_BUDGETS)) {
                cleared &= evictions.awaitAcceptance(objection, pod, deadline);
            }
        }
        Workload workload = replicas.workload();
        if (workload != null && workload.kind().ownsReplicaSets() && workload.replicas() == 0) {
            decision.await(deadline.waitFor(
                    pod.ref(),
                    pod.ref() + " to be removed, as its " + workload.kind().title() + " is scaled to 0"));
            return false;
        }
        if (cleared && workload != null && SurgeEligibility.isRollingOut(view, workload)) {
            decision.await(deadline.waitFor(workload.ref(), "the rollout of " + workload.ref() + " to end"));
            return false;
        }
        return cleared;
    }

    /** Why the workload's pods keep landing on the cordoned node, as a clause; null if they do not. */
    private @Nullable String whyPodsReturn(Pod pod, Replicas replicas) {
        Workload workload = replicas.workload();
        if (workload != null && !workload.template().node().isEmpty()) {
            return "its pod template names that node";
        }
        boolean tolerant = pod.scheduling().nodes().tolerates(Taint.CORDONED);
        // A workload that was just scaled down has had more evictions than it wants pods, though none came back.
        if (!tolerant && workload != null && !decision.observations().isNewcomer(pod)) {
            return null;
        }
        long evicted = decision.observations().departures(pod.node()).stream()
                .filter(departure -> departure.target() instanceof Pod gone
                        && !gone.uid().equals(pod.uid())
                        && Replicas.ownerOf(decision.view(), gone).equals(replicas.ref()))
                .count();
        if (evicted < replicas.wanted() - 1L + MOST_RETURNS || (workload == null && pod.isTask())) {
            return null;
        }
        String placer = workload == null ? "their owner puts them there" : "something binds them to it or uncordons it";
        return tolerant ? "they tolerate the cordon" : placer;
    }
}
