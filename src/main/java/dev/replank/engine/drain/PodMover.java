package dev.replank.engine.drain;

import dev.replank.cluster.Node;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodRelease;
import dev.replank.cluster.Ref;
import dev.replank.engine.Action;
import dev.replank.engine.Deadline;
import dev.replank.engine.DecisionBuilder;
import dev.replank.engine.Timer;
import dev.replank.engine.Wait;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.Replicas;
import dev.replank.text.Durations;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * Empties cordoned nodes. Each pod starts first where it can, and is evicted first where it cannot: {@link MovePlanner}
 * chooses, {@link MoveStarter} begins the move, and {@link ReleasedPods} finishes it. A workload that can start first
 * never falls below the available pods that it had. Any other stays within its PodDisruptionBudget, and keeps a ready
 * pod unless its downtime was accepted.
 */
public final class PodMover {
    /** Pods move by priority and then by size, so that small pods strand no large one. */
    public static final Comparator<Pod> ORDER = Comparator.comparingInt(
                    (Pod pod) -> pod.spec().priority())
            .thenComparingLong(pod -> pod.requests().cpu())
            .thenComparingLong(pod -> pod.requests().memory())
            .reversed();

    /** Whether new moves may begin. Those under way go on, and are held to their deadlines, either way. */
    public enum Mode {
        BEGIN_MOVES,
        ONLY_FINISH_MOVES
    }

    /**
     * What an upgrade is about to add.
     *
     * @param nodes how many nodes are about to join. A pod waits for them rather than be evicted first for lack of room
     * @param pods those whose drain is about to begin, and whose room smaller pods must not take meanwhile
     */
    public record Incoming(long nodes, Supplier<List<AssumedPods.Claim>> pods) {}

    /** A released pod whose replacement seems to wait for it to go. */
    private record Guess(Pod pod, Finding cost, Deadline deadline) {}

    private record PodState(String uid, boolean released, boolean terminating) {}

    /** For the kubelet to report a pod gone once its grace period is over. */
    private static final Duration SLACK = Duration.ofSeconds(5);

    private final DecisionBuilder decision;

    private final ReplicaCounter counter;
    private final MovePolicy policy;
    private final Evictions evictions;
    private final ReleasedPods releasedPods;
    private final List<Guess> guesses = new ArrayList<>();

    public PodMover(DecisionBuilder decision, ReplicaCounter counter, MovePolicy policy) {
        this.decision = decision;

        this.counter = counter;
        this.policy = policy;
        this.evictions = new Evictions(decision, counter, policy);
        this.releasedPods = new ReleasedPods(decision, counter, evictions, policy);
    }

    public ReleasedPods releasedPods() {
        return releasedPods;
    }

    /** Takes each pod a step further, with no node about to join. */
    public void advance(List<Drain> drains) {
        advance(drains, Mode.BEGIN_MOVES, new Incoming(0, List::of), DrainTimeoutPolicy.HALT);
    }

    /** Takes each pod a step further, and returns the nodes whose drain has timed out and is skipped. */
    public Set<String> advance(List<Drain> drains, Mode mode, Incoming incoming, DrainTimeoutPolicy onTimeout) {
        boolean mayBegin = mode == Mode.BEGIN_MOVES;
        Set<String> skipped = new HashSet<>();
        List<MoveStarter.Candidate> candidates = new ArrayList<>();
        for (Drain drain : drains) {
            Deadline deadline = deadlineOf(drain);
            DrainTimeoutPolicy.Choice choice = onTimeout.choice();
            boolean overdue = choice != DrainTimeoutPolicy.Choice.HALT && awaitTimeout(drain, deadline);
            if (overdue
                    && choice == DrainTimeoutPolicy.Choice.SKIP
                    && !onTimeout.unskippable().contains(drain.node())) {
                skipped.add(drain.node());
                String message = stalled(deadline) + ", so it stays as it is, with "
                        + drain.pods().get(0).ref() + " on it.";
                decision.warn(Finding.warning(
                        FindingCode.SKIPPED, Ref.node(drain.node()), message, "Run the same command to try it again."));
            } else if (overdue
                    && choice == DrainTimeoutPolicy.Choice.FORCE
                    && !drain.pods().stream().allMatch(Pod::terminating)) {
                drain.pods().forEach(pod -> force(pod, deadline));
            } else {
                for (Pod pod : drain.pods()) {
                    if (!continueMove(pod, drain, deadline) && mayBegin) {
                        candidates.add(new MoveStarter.Candidate(pod, drain, deadline));
                    }
                }
            }
        }
        if (!candidates.isEmpty()) {
            AssumedPods assumed = new AssumedPods(decision, counter, drains);
            MovePlanner planner = new MovePlanner(decision, counter, assumed, drains, incoming.nodes());
            new MoveStarter(evictions, releasedPods, planner)
                    .start(candidates, incoming.pods().get());
        }
        if (mayBegin) {
            guesses.stream().findFirst().ifPresent(guess -> evictOn(guess, drains));
            new Misplacements(decision, counter, evictions).correct();
        }
        settleStrays(drains.stream().map(Drain::node).collect(Collectors.toSet()), mayBegin);
        return skipped;
    }

    /** Takes a move that has begun a step further. Returns false for a pod that is {@link MoveStarter}'s to begin with. */
    private boolean continueMove(Pod pod, Drain drain, Deadline deadline) {
        if (counter.isLeaving(pod)) {
            decision.await(deadline.waitFor(pod.ref(), termination(pod)));
        } else if (pod.ref().equals(policy.self())) {
            // A second replank could not take the Lease, so this one is evicted first, once the node is otherwise
            // empty.
            if (drain.pods().size() == 1 && drain.mayEvict()) {
                evictions.evict(pod, null, deadline);
            }
        } else if (drain.rescue()
                && drain.mayEvict()
                && pod.released()
                && !pod.answers()
                && !counter.isReturning(pod)
                && evictions.isAllowed(pod)) {
            // The pod serves nobody, and if every node is bad its replacement would never be ready.
            evictions.evict(pod, null, deadline);
        } else if (counter.isReleased(pod) && !isBeyondSettling(pod)) {
            Finding cost = releasedPods.finish(pod, drain.mayEvict(), deadline);
            if (cost != null && drain.mayEvict()) {
                guesses.add(new Guess(pod, cost, deadline));
            }
        } else {
            return false;
        }
        return true;
    }

    /** The guess may be wrong, so no second one is made while a workload that lost a pod in these drains is down. */
    private void evictOn(Guess guess, List<Drain> drains) {
        boolean othersAreUp = drains.stream()
                .flatMap(drain -> drain.awaited().keySet().stream())
                .map(counter::of)
                .noneMatch(replicas ->
                        replicas.wanted() > 0 && counter.available(replicas).isEmpty());
        if (othersAreUp && evictions.evict(guess.pod(), null, guess.deadline())) {
            decision.warn(guess.cost());
        }
    }

    /** A released pod with no owner left and an unreadable annotation can only be treated as a pod with no controller. */
    private boolean isBeyondSettling(Pod pod) {
        return pod.released() && PodRelease.of(pod) == null && counter.of(pod).isBarePod();
    }

    /** Whether the drain has run out of time. A wait for a new node or for a replacement is never overridden. */
    private boolean awaitTimeout(Drain drain, Deadline deadline) {
        return !drain.pods().isEmpty()
                && drain.mayEvict()
                && decision.runTimer(deadline.timer(), deadline.limit())
                && drain.pods().stream().noneMatch(this::lacksReplacement);
    }

    private void force(Pod pod, Deadline deadline) {
        Action delete = new Action.DeletePod(pod, null, null);
        Deadline retries = new Deadline(deadline.node(), Timer.of(Timer.Purpose.RETRY, delete), deadline.limit());
        if (!counter.isLeaving(pod) && counter.request(delete, retries)) {
            String message = stalled(deadline) + ", so it is deleted, past any PodDisruptionBudget.";
            decision.warn(Finding.warning(FindingCode.FORCED, pod.ref(), message, "Check its workload."));
        }
    }

    private static String stalled(Deadline deadline) {
        return "The drain of " + deadline.node() + " made no progress for " + Durations.format(deadline.limit());
    }

    private boolean lacksReplacement(Pod pod) {
        Replicas replicas = counter.of(pod);
        return counter.isReleased(pod)
                && counter.available(replicas).stream().filter(counter::stays).count() < counter.needed(replicas, 0);
    }

    /** The drain's timer restarts at any progress, waits for Jobs, and outlasts every grace period. */
    private Deadline deadlineOf(Drain drain) {
        Set<PodState> state = new HashSet<>();
        Instant graceEnds = decision.now();
        boolean working = false;
        for (Pod pod : drain.pods()) {
            state.add(new PodState(pod.uid(), pod.released(), pod.terminating()));
            Instant deleted = pod.meta().deleted();
            if (deleted != null && deleted.plus(SLACK).isAfter(graceEnds)) {
                graceEnds = deleted.plus(SLACK);
            }
            working |= pod.isTask() && pod.active() && !pod.ref().equals(policy.self());
        }
        Duration limit = policy.timeouts().drain();
        Timer jobs = drain.timer(Timer.Purpose.JOBS);
        if (working && !decision.runTimer(jobs, policy.timeouts().job())) {
            return new Deadline(drain.node(), jobs, policy.timeouts().job().plus(limit));
        }
        Timer timer = drain.timer(Timer.Purpose.DRAIN);
        decision.restartOnProgress(timer, state);
        if (graceEnds.isAfter(decision.now())) {
            limit = Durations.longer(limit, decision.elapsed(timer).plus(Duration.between(decision.now(), graceEnds)));
        }
        return new Deadline(drain.node(), timer, limit);
    }

    private String termination(Pod pod) {
        Node node = decision.view().node(pod.node());
        if (node != null && node.readiness() == Node.Readiness.UNREACHABLE) {
            return pod.ref()
                    + " to stop, which its unreachable node cannot confirm. Once that machine is known to be off,"
                    + " run " + decision.view().invocation().kubectlOn("delete", "node", node.ref());
        }
        List<String> finalizers = pod.meta().finalizers();
        return pod.ref() + " to stop"
                + (finalizers.isEmpty() ? "" : " and to be let go by the finalizer " + String.join(", ", finalizers));
    }

    /**
     * Settles released pods on nodes that are not being drained. Another actor's pod gets a few seconds and no
     * deadline, so that it can never halt this run.
     */
    private void settleStrays(Set<String> draining, boolean mayEvict) {
        for (Pod pod : releasedPods.ownOutside(draining)) {
            releasedPods.settle(
                    pod,
                    mayEvict,
                    ReleasedPods.settling(pod, "", policy.timeouts().ready()));
        }
        for (Pod pod : releasedPods.overdueOutside(draining)) {
            Deadline deadline = ReleasedPods.settling(pod, "", Wait.UNLIMITED);
            if (!decision.runTimer(deadline.timer(), SLACK)) {
                releasedPods.settle(pod, mayEvict, deadline);
            }
        }
    }
}
