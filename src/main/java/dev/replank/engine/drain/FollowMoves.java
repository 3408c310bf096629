package dev.replank.engine.drain;

import dev.replank.cluster.Pod;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Workload;
import dev.replank.cluster.cache.View;
import dev.replank.engine.Deadline;
import dev.replank.engine.DecisionBuilder;
import dev.replank.engine.Timer;
import dev.replank.engine.Wait;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.Replicas;
import dev.replank.rules.disruption.Downtime;
import dev.replank.rules.disruption.Expiry;
import dev.replank.rules.disruption.SurgeEligibility;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Moves pods start-first off the nodes that another tool has marked for its drain. It evicts only released pods, and
 * leaves every other eviction to that tool.
 *
 * <p>EKS cordons all its old nodes at once, and a refused eviction leaves no trace. To empty every cordoned node would
 * use up the room that the picked one needs. So on a node that is not known to be picked, only the smallest pod gets a
 * replacement, and then stays as a <em>sentinel</em>: its eviction shows that the tool has come to the node.
 */
public final class FollowMoves {
    private final DecisionBuilder decision;
    private final View view;
    private final ReplicaCounter counter;
    private final Evictions evictions;
    private final ReleasedPods releasedPods;
    private final MovePolicy policy;

    public FollowMoves(DecisionBuilder decision, ReplicaCounter counter, MovePolicy policy) {
        this.decision = decision;
        this.view = decision.view();
        this.counter = counter;
        this.policy = policy;
        this.evictions = new Evictions(decision, counter, policy);
        this.releasedPods = new ReleasedPods(decision, counter, evictions, policy);
    }

    /**
     * Takes each released pod a step further. One whose node is no longer marked is handed back.
     *
     * @return for each workload whose replacement seems to wait for the old pod to go, what it costs to let that pod go
     */
    public List<Finding> finish(List<Drain> picked, List<Drain> unpicked, boolean mayEvict) {
        List<Finding> guesses = new ArrayList<>();
        Set<String> pickedNodes = nodesOf(picked);
        Set<String> unpickedNodes = nodesOf(unpicked);
        Set<Ref> moving = picked.stream()
                .flatMap(drain -> drain.pods().stream())
                .filter(counter::stays)
                .map(pod -> Replicas.ownerOf(view, pod))
                .collect(Collectors.toSet());
        for (Pod pod : releasedPods.own()) {
            Deadline deadline = ReleasedPods.settling(pod, pod.node(), Wait.UNLIMITED);
            if (unpickedNodes.contains(pod.node()) && staysAsSentinel(pod, moving)) {
                decision.cancel(Timer.of(Timer.Purpose.REPLACEMENT, pod));
            } else if (pickedNodes.contains(pod.node()) || unpickedNodes.contains(pod.node())) {
                Optional.ofNullable(releasedPods.finish(pod, mayEvict, deadline))
                        .ifPresent(guesses::add);
            } else {
                releasedPods.settle(pod, mayEvict, deadline);
            }
        }
        releasedPods
                .overdueOutside(Set.of())
                .forEach(pod ->
                        releasedPods.settle(pod, mayEvict, ReleasedPods.settling(pod, pod.node(), Wait.UNLIMITED)));
        return guesses;
    }

    /** Ends every move by the quickest safe way, and returns the pods that are still released. */
    public List<Pod> settle() {
        List<Pod> own = releasedPods.own();
        own.forEach(pod -> releasedPods.settle(pod, ReleasedPods.settling(pod, pod.node(), Wait.UNLIMITED)));
        return own;
    }

    /**
     * Releases what can start first.
     *
     * @param life how long a release lasts unless it is renewed
     * @param nodesJoining whether a pod with no room should wait for a node that the tool may be adding
     * @return the workloads whose temporary budget should let one pod go ahead of its replacement
     */
    public Set<Ref> begin(List<Drain> picked, List<Drain> unpicked, Duration life, boolean nodesJoining) {
        List<MoveStarter.Candidate> candidates = new ArrayList<>();
        picked.forEach(drain -> drain.pods().stream()
                .filter(this::mayStartFirst)
                .forEach(pod -> candidates.add(candidate(pod, drain))));
        for (Drain drain : unpicked) {
            if (drain.pods().stream().noneMatch(this::willBeEvictable)) {
                drain.pods().stream()
                        .filter(this::mayStartFirst)
                        .max(PodMover.ORDER)
                        .ifPresent(pod -> candidates.add(candidate(pod, drain)));
            }
        }
        if (candidates.isEmpty()) {
            return Set.of();
        }

        List<Drain> drains = Stream.concat(picked.stream(), unpicked.stream()).toList();
        MovePolicy renewed = new MovePolicy(
                policy.actor(),
                new MovePolicy.Timeouts(life, life, Duration.ZERO),
                policy.acceptance(),
                policy.removal(),
                null);
        MovePlanner planner = new MovePlanner(
                decision, counter, new AssumedPods(decision, counter, drains), drains, nodesJoining ? 1 : 0);
        MoveStarter starter =
                new MoveStarter(evictions, new ReleasedPods(decision, counter, evictions, renewed), planner);
        starter.start(candidates, List.of());

        Set<Ref> yielding = new HashSet<>();
        starter.unableToStartFirst().forEach((candidate, reason) -> {
            if (awaitSpared(candidate.pod(), reason, candidate.deadline())) {
                yielding.add(Replicas.ownerOf(view, candidate.pod()));
            }
        });
        return yielding;
    }

    /** A sentinel goes once a picked node's pod needs its place within maxSurge, or its revision is being replaced. */
    private boolean staysAsSentinel(Pod pod, Set<Ref> moving) {
        Replicas replicas = counter.of(pod);
        Workload deployment = replicas.workload();
        Workload revision = Replicas.adopterOf(view, pod);
        return deployment != null
                && revision != null
                && revision.replicas() > 0
                && pod.serving()
                && !moving.contains(replicas.ref())
                && !SurgeEligibility.isRollingOut(view, deployment)
                && counter.available(replicas).stream().filter(counter::stays).count() >= counter.needed(replicas, 0);
    }

    private boolean mayStartFirst(Pod pod) {
        return pod.serving() && counter.stays(pod) && SurgeEligibility.ruledOut(view, pod, counter.of(pod)) == null;
    }

    /**
     * A released sibling's replacement opens the budget for any one pod of the workload. A temporary budget that is open
     * now does not count: it yields only for as long as its pod is a candidate, and would open and shut for ever.
     */
    private boolean willBeEvictable(Pod pod) {
        return counter.of(pod).unsettled().stream().anyMatch(counter::isReleased)
                || counter.isReleasing(pod)
                || (evictions.isAllowed(pod) && !(pod.serving() && Expiry.isHeld(view, pod)));
    }

    /** As in any evict-first move, one pod goes at a time, and the last ready pod only if that downtime is accepted. */
    private boolean awaitSpared(Pod pod, String reason, Deadline deadline) {
        if (!Expiry.isHeld(view, pod)) {
            return false;
        }
        Replicas replicas = counter.of(pod);
        int available = counter.available(replicas).size();
        int withoutRoom =
                replicas.count(other -> counter.stays(other) && other.status().unschedulable());
        if (replicas.count(counter::isReleased) > 0 || available + withoutRoom < counter.needed(replicas, 0)) {
            decision.await(counter.waitForPods(deadline, replicas, "before " + pod.name() + " may be evicted"));
            return false;
        }
        Finding cost = available > 1
                ? Finding.warning(
                        FindingCode.NOT_HELD,
                        replicas.ref(),
                        "One pod at a time is evicted before its replacement starts, because " + reason + ".",
                        "Make room for an extra pod, if it cannot spare one.")
                : Downtime.of(view, pod, replicas, reason);
        return evictions.awaitAcceptance(cost, pod, deadline);
    }

    private static MoveStarter.Candidate candidate(Pod pod, Drain drain) {
        return new MoveStarter.Candidate(
                pod,
                drain.evictingIf(false),
                new Deadline(drain.node(), drain.timer(Timer.Purpose.DRAIN), Wait.UNLIMITED));
    }

    private static Set<String> nodesOf(List<Drain> drains) {
        return drains.stream().map(Drain::node).collect(Collectors.toSet());
    }
}
