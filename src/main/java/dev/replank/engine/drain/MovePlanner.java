package dev.replank.engine.drain;

import dev.replank.cluster.Node;
import dev.replank.cluster.Pod;
import dev.replank.cluster.TopologySpread;
import dev.replank.engine.Action;
import dev.replank.engine.DecisionBuilder;
import dev.replank.engine.Outcome;
import dev.replank.engine.Outcome.Result;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.Placeholders;
import dev.replank.rules.Replicas;
import dev.replank.rules.disruption.DisruptionsAllowed;
import dev.replank.rules.disruption.SurgeEligibility;
import dev.replank.rules.scheduling.InterPodAffinity;
import dev.replank.rules.scheduling.NodeFit;
import dev.replank.rules.scheduling.Quotas;
import dev.replank.rules.scheduling.SchedulingSnapshot;
import dev.replank.rules.scheduling.Unschedulable;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Finds the gentlest way to move a pod. It asks where the replacement would fit:
 *
 * <ol>
 *   <li>now, beside the old pod: start first, if a second copy is safe;
 *   <li>once the pods and nodes that are in motion have arrived: wait;
 *   <li>once the old pod has gone: evict first;
 *   <li>once its siblings on the node have gone too, or the node is back or replaced: evict first, and last of all.
 * </ol>
 */
record MovePlanner(
        DecisionBuilder decision, ReplicaCounter counter, AssumedPods assumed, List<Drain> drains, long nodesJoining) {

    MoveMethod find(Pod pod, Replicas replicas, Drain drain) {
        if (Placeholders.includes(decision.view(), pod)) {
            // It needs no room, and goes last so that its replacement takes none from the node's other pods.
            return new MoveMethod.EvictFirst("it is a placeholder", null);
        }
        if (dependsOnPendingEviction(pod)) {
            return new MoveMethod.Later("an eviction that bears on the place of " + pod.ref());
        }
        String reason = whyNotStartFirst(pod, replicas, drain);
        SchedulingSnapshot now = new SchedulingSnapshot(decision.view());
        if (reason == null) {
            // A rival would win or lose the same place, and the move would wait for the loser for ever.
            Pod rival = replicas.unsettled().stream()
                    .filter(other -> other.status().unschedulable()
                            && other.active()
                            && InterPodAffinity.interfere(decision.view(), pod, other)
                            && now.fits(other))
                    .findFirst()
                    .orElse(null);
            if (rival != null) {
                return new MoveMethod.Later(rival.ref() + " to be scheduled");
            }
            SchedulingSnapshot beside = now.showing(SurgeEligibility.withoutHash(pod));
            Node node = place(beside, pod, assumed.uncreated());
            if (node != null) {
                TopologySpread spread = pod.scheduling().spreads().isEmpty() || pod.getsOwnNode()
                        ? null
                        : new NodeFit(beside, pod).unbalancedBy(now.without(outgoing(pod, replicas)));
                if (spread == null) {
                    return new MoveMethod.StartFirst(node);
                }
                reason = "a second copy could unbalance its spread over " + spread.topologyKey();
            } else if (nodesJoining > 0) {
                return new MoveMethod.Later("a node with room for " + pod.ref());
            } else if (fitsOnceSettled(beside, pod)) {
                return new MoveMethod.Later("other pods to make room for " + pod.ref());
            }
        }
        return evictFirst(pod, replicas, drain, reason);
    }

    private MoveMethod evictFirst(Pod pod, Replicas replicas, Drain drain, @Nullable String known) {
        SchedulingSnapshot now = new SchedulingSnapshot(decision.view());
        Supplier<String> reason = () -> known != null ? known : noRoomBeside(now, pod);
        SchedulingSnapshot instead = now.without(List.of(pod));
        Node node = place(instead, pod, assumed.uncreated());
        if (node != null) {
            return new MoveMethod.EvictFirst(reason.get(), holdsUpASibling(replicas, now, instead) ? null : node);
        }
        if (nodesJoining > 0 || fitsOnceSettled(instead, pod)) {
            return new MoveMethod.Later("room for " + pod.ref());
        }
        String quota = Quotas.refusal(instead, pod, List.of());
        if (quota != null) {
            return new MoveMethod.Stuck(Finding.blocker(
                    FindingCode.QUOTA,
                    replicas.ref(),
                    "Its pod could not be replaced, even once the old one has gone: " + quota + ".",
                    "Raise the quota."));
        }
        Unschedulable unschedulable = Unschedulable.of(instead, pod);
        SchedulingSnapshot together = instead.without(replicas.pods().stream()
                .filter(sibling -> sibling.node().equals(drain.node()))
                .toList());
        boolean mayWait = switch (drain.fate()) {
            case REMOVED -> true;
            case REPLACED, RETURNS -> !unschedulable.isForLackOfRoom();
            case STAYS -> false;
            case UNKNOWN ->
                unschedulable.isTiedToNode()
                        || (unschedulable.isForLackOfRoom() && drain.mayEvict() && canBeSpared(pod, replicas));
        };
        Node drained = decision.view().node(drain.node());
        boolean fitsLater = together.fits(pod)
                || (mayWait && drain.fate().applyTo(together, drained).fits(pod));
        if (fitsLater || isLostWithItsVolume(pod, drain)) {
            return new MoveMethod.EvictFirst(unschedulable.reason(), null);
        }
        return new MoveMethod.Stuck(unschedulable.finding(
                replicas.ref(), drain.fate() == Drain.Fate.REMOVED || drain.fate() == Drain.Fate.STAYS));
    }

    /** Whether its budgets let the pod go now, and its workload goes on serving from a node that is not being drained. */
    private boolean canBeSpared(Pod pod, Replicas replicas) {
        return !isHeldByItsBudget(pod)
                && counter.available(replicas).stream()
                        .filter(counter::stays)
                        .map(other -> decision.view().node(other.node()))
                        .anyMatch(node -> node != null && !node.cordoned());
    }

    /** A pod that is being evicted still counts in affinity and topology spread until the view shows it terminating. */
    private boolean dependsOnPendingEviction(Pod pod) {
        return decision.observations().underWay().stream()
                .anyMatch(action -> action instanceof Action.Evict evict
                        && evict.target().active()
                        && InterPodAffinity.interfere(decision.view(), pod, evict.target()));
    }

    /** Whether a pending sibling, which has affinity to its own kind, can be scheduled only once this pod has left. */
    private static boolean holdsUpASibling(Replicas replicas, SchedulingSnapshot now, SchedulingSnapshot instead) {
        return replicas.pods().stream()
                .anyMatch(sibling -> sibling.status().unschedulable()
                        && sibling.active()
                        && !sibling.scheduling().affinity().isEmpty()
                        && !now.fits(sibling)
                        && instead.fits(sibling));
    }

    private @Nullable String whyNotStartFirst(Pod pod, Replicas replicas, Drain drain) {
        if (!pod.serving() && !(drain.rescue() && isHeldByItsBudget(pod))) {
            return "it is not ready";
        }
        Outcome refusal = decision.outcome(Action.keyOf(Action.ReleasePod.class, pod), Result.REFUSED);
        return refusal != null
                ? "admission refused its release (" + refusal.detail() + ")"
                : SurgeEligibility.ruledOut(decision.view(), pod, replicas);
    }

    /** Kubernetes evicts an unready pod only while its budget is met, which takes a ready replacement. */
    private boolean isHeldByItsBudget(Pod pod) {
        return DisruptionsAllowed.anyHolds(decision.view(), pod, counter::isLeaving);
    }

    /** The finding local-volume, that the data goes with the machine, has been accepted by now. */
    private boolean isLostWithItsVolume(Pod pod, Drain drain) {
        return drain.losesMachine()
                && !NodeFit.localVolumesOf(decision.view(), pod).isEmpty();
    }

    private List<Pod> outgoing(Pod pod, Replicas replicas) {
        return replicas.pods().stream()
                .filter(other -> other.uid().equals(pod.uid()) || counter.isReleased(other))
                .toList();
    }

    /** Whether the pod fits once departing pods have gone. One that is long past its grace period is not counted on. */
    private boolean fitsOnceSettled(SchedulingSnapshot snapshot, Pod pod) {
        Instant stuckSince = decision.now().minus(Duration.ofMinutes(1));
        List<Pod> going = new ArrayList<>(decision.view().releasedPods());
        decision.view().terminatingPods().stream()
                .filter(other -> Objects.requireNonNull(other.meta().deleted()).isAfter(stuckSince))
                .forEach(going::add);
        drains.forEach(drain ->
                drain.pods().stream().filter(other -> !counter.stays(other)).forEach(going::add));
        return (!going.isEmpty() || !assumed.uncreated().isEmpty())
                && place(snapshot.without(going), pod, List.of()) != null;
    }

    static String noRoomBeside(SchedulingSnapshot now, Pod pod) {
        String quota = Quotas.refusal(now, pod, List.of());
        return quota != null
                ? quota
                : "while the old pod runs, " + Unschedulable.of(now, pod).reason();
    }

    private static @Nullable Node place(SchedulingSnapshot snapshot, Pod pod, List<Pod> alongside) {
        return Quotas.refusal(snapshot, pod, alongside) != null ? null : snapshot.bestNodeFor(pod);
    }
}
