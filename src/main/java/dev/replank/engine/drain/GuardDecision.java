package dev.replank.engine.drain;

import dev.replank.cluster.Node;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodRelease;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Workload;
import dev.replank.cluster.cache.View;
import dev.replank.engine.Action;
import dev.replank.engine.Deadline;
import dev.replank.engine.Decision;
import dev.replank.engine.DecisionBuilder;
import dev.replank.engine.Halt;
import dev.replank.engine.Observations;
import dev.replank.engine.Outcome;
import dev.replank.engine.Timer;
import dev.replank.engine.Wait;
import dev.replank.rules.Replicas;
import dev.replank.rules.disruption.Balancers;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One decision of the guard: which evictions by other drainers to hold, and how to move those pods start-first. The
 * guard never evicts first, and lets the eviction through for any pod that cannot start first.
 */
public final class GuardDecision {
    /** The actor of the guard's releases. Every replica of the guard answers for all of them. */
    public static final String ACTOR = "guard";

    private static final String STARTING =
            "replank is starting this pod's replacement, and evicts the pod once that is available";

    /**
     * A pod whose eviction has been asked for, or that is released.
     *
     * @param deadline after which the guard lets its eviction through
     * @param missing the replicas that its workload lacked then, which are not waited for
     */
    public record Hold(Ref pod, String uid, Instant deadline, int missing) {
        public static Hold of(View view, Pod pod, Instant deadline) {
            int missing = Replicas.of(view, pod).missing(Instant.MAX);
            return new Hold(pod.ref(), pod.uid(), deadline, missing);
        }

        /** Null once the pod has gone. */
        public @Nullable Pod in(View view) {
            return view.get(pod) instanceof Pod held && held.uid().equals(uid) ? held : null;
        }
    }

    /**
     * The answer to an eviction.
     *
     * @param reason a clause; empty if the eviction passes and there is nothing to tell
     */
    public record Verdict(boolean held, String reason) {
        public static final Verdict PASS = new Verdict(false, "");
    }

    private final DecisionBuilder decision;
    private final View view;
    private final Map<String, Hold> holds;
    private final Duration withdraw;
    private final Map<Ref, Integer> missing = new HashMap<>();
    private final List<Pod> pods = new ArrayList<>();
    private final ReplicaCounter counter;
    private final AssumedPods assumed;
    private final List<Drain> drains = new ArrayList<>();

    /** The holds are keyed by their pods' UIDs. */
    public GuardDecision(View view, Observations seen, Instant now, Map<String, Hold> holds, Duration withdraw) {
        this.withdraw = withdraw;
        this.decision = new DecisionBuilder(view, seen, now);
        this.view = view;
        this.holds = holds;
        for (Hold hold : holds.values()) {
            Pod pod = hold.in(view);
            if (pod != null) {
                pods.add(pod);
                missing.merge(Replicas.ownerOf(view, pod), hold.missing(), Math::min);
            }
        }
        pods.sort(PodMover.ORDER.thenComparing(Pod::name));
        counter = new ReplicaCounter(decision, missing, Balancers.USUAL_WAIT);
        pods.stream()
                .collect(Collectors.groupingBy(Pod::node, TreeMap::new, Collectors.toList()))
                .forEach((node, held) -> drains.add(StartFirstChoice.drainOf(node, held)));
        assumed = new AssumedPods(decision, counter, drains);
    }

    /** Whether someone other than an upgrade has cordoned the pod's node, or tainted it against the pod. */
    public static boolean isDrivenOff(View view, Pod pod) {
        Node node = view.node(pod.node());
        return node != null
                && pod.scheduling().nodes().repelledBy(node) != null
                && !NodeMark.on(node).contains(NodeMark.CORDON);
    }

    /** Whether an eviction of the pod should be turned away for now. */
    public boolean holdsBack(Pod pod) {
        return verdictOn(pod).held();
    }

    public Verdict verdictOn(Pod pod) {
        if (!pod.answers() || decision.observations().halt() != null) {
            return Verdict.PASS;
        }
        if (hasFailed(Action.Evict.class, pod)) {
            return verdict(false, pod, "replank's own eviction of it failed");
        }
        if (pod.released()) {
            return verdictOnReleased(pod);
        }
        if (!isDrivenOff(view, pod)) {
            return Verdict.PASS;
        }
        if (isHoldOver(pod)) {
            return verdict(false, pod, "its hold has timed out");
        }
        MoveMethod method = methodFor(pod);
        if (method instanceof MoveMethod.EvictFirst evict) {
            return verdict(false, pod, "it cannot start first, as " + evict.reason());
        }
        return verdict(
                true,
                pod,
                method instanceof MoveMethod.Later later && !counter.isReleasing(pod)
                        ? "replank is waiting for " + later.reason() + ", and then starts this pod's replacement"
                        : STARTING);
    }

    /** A release shows that a move is under way, whoever began it and whatever the view shows of the node. */
    private Verdict verdictOnReleased(Pod pod) {
        PodRelease release = PodRelease.of(pod);
        if (releasedPodsDueIn(Wait.UNLIMITED).isReplaced(pod)) {
            boolean withdrawing = release != null
                    && !release.isOverdue(decision.now())
                    && (pod.withdrawn()
                            || (release.actor().equals(ACTOR)
                                    && new Withdrawal(decision, counter, withdraw).appliesTo(pod)));
            return withdrawing
                    ? new Verdict(true, "replank is taking this pod out of its Services, and then evicts it")
                    : Verdict.PASS;
        }
        if (!(release == null ? deadlineOf(pod) : release.deadline()).isAfter(decision.now())) {
            return verdict(false, pod, "its replacement was not available in time");
        }
        return verdict(
                true,
                pod,
                release == null || release.actor().equals(ACTOR)
                        ? STARTING
                        : "replank is starting this pod's replacement for " + release.actor()
                                + ", and holds the pod until that is available");
    }

    /** Adds what else may be to blame: an unfinished rollout, and a sibling in trouble. */
    private Verdict verdict(boolean held, Pod pod, String reason) {
        Replicas replicas = counter.of(pod);
        Workload workload = replicas.workload();
        boolean midRollout = workload != null
                && view.replicaSetsOf(workload).stream()
                                .filter(revision -> revision.replicas() > 0)
                                .count()
                        > 1;
        String trouble = replicas.unsettled().stream()
                .filter(other -> other.active()
                        && !other.isStarting()
                        && !other.status().trouble().isEmpty())
                .findFirst()
                .map(other -> " (" + other.name() + ": " + other.status().trouble() + ")")
                .orElse("");
        return new Verdict(
                held, reason + (midRollout ? "; the rollout of " + replicas.ref() + " has not ended" : "") + trouble);
    }

    /** Takes each held pod a step further. */
    public Decision decide() {
        ReleasedPods releasedPods = releasedPodsDueIn(Wait.UNLIMITED);
        Halt halt = decision.observations().halt();
        if (halt != null) {
            return AbortCleanup.decide(decision, releasedPods, halt, /* tidy= */ true, List.of(), Duration.ZERO);
        }
        List<Pod> own = releasedPods.own();
        for (Pod pod : pods) {
            Deadline deadline = new Deadline(pod.node(), Timer.of(Timer.Purpose.DRAIN, pod), Wait.UNLIMITED);
            decision.wakeAt(deadlineOf(pod));
            if (cannotBeSettled(pod)) {
                continue;
            }
            if (own.contains(pod)) {
                if (isHoldOver(pod)) {
                    releasedPods.settle(pod, deadline);
                } else {
                    releasedPods.finish(pod, /* mayEvict= */ true, deadline);
                }
            } else if (!isHoldOver(pod) && counter.stays(pod) && pod.serving()) {
                begin(pod, deadline);
            }
        }
        settleOverdue(releasedPods);
        return decision.build();
    }

    /** Settles the pods that a drain or an upgrade released and then abandoned. */
    private void settleOverdue(ReleasedPods releasedPods) {
        view.releasedPods().stream()
                .flatMap(pod -> Stream.ofNullable(PodRelease.of(pod)))
                .forEach(release -> decision.wakeAt(release.deadline().plusMillis(1)));
        for (Pod pod : releasedPods.overdueOutside(Set.of())) {
            if (!cannotBeSettled(pod)) {
                releasedPods.settle(pod, ReleasedPods.settling(pod, pod.node(), Wait.UNLIMITED));
            }
        }
    }

    private boolean cannotBeSettled(Pod pod) {
        return hasFailed(Action.Evict.class, pod) || hasFailed(Action.HandBack.class, pod);
    }

    private void begin(Pod pod, Deadline deadline) {
        if (methodFor(pod) instanceof MoveMethod.StartFirst start) {
            ReleasedPods releasedPods = releasedPodsDueIn(Duration.between(decision.now(), deadlineOf(pod)));
            if (!assumed.interferesWith(pod)
                    && assumed.admits(pod, start.node())
                    && releasedPods.release(pod, deadline)) {
                assumed.assume(pod, start.node());
            } else {
                assumed.reserve(pod, start.node());
            }
        }
    }

    private MoveMethod methodFor(Pod pod) {
        return new StartFirstChoice(decision, counter, assumed, drains, releasedPodsDueIn(Wait.UNLIMITED))
                .methodFor(pod);
    }

    /** Repeating a failed write would halt the loop, and leave every other pod unguarded. */
    private boolean hasFailed(Class<? extends Action.Write> write, Pod pod) {
        return decision.outcome(Action.keyOf(write, pod), Outcome.Result.FAILED) != null;
    }

    private boolean isHoldOver(Pod pod) {
        return !isDrivenOff(view, pod) || !deadlineOf(pod).isAfter(decision.now());
    }

    private Instant deadlineOf(Pod pod) {
        Hold hold = holds.get(pod.uid());
        return hold == null ? Instant.MAX : hold.deadline();
    }

    private ReleasedPods releasedPodsDueIn(Duration time) {
        return new PodMover(decision, counter, MovePolicy.of(ACTOR, time, withdraw)).releasedPods();
    }
}
