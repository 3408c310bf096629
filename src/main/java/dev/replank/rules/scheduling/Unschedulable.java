package dev.replank.rules.scheduling;

import dev.replank.cluster.Node;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Resources;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.Placeholders;
import dev.replank.rules.scheduling.FilterFailure.Cause;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Why a pod fits on no other node: the nearest miss.
 *
 * @param failure null if there is no other node in service
 * @param mostFree of the lacking resource, on any node that fails for nothing else
 */
public record Unschedulable(Pod pod, @Nullable FilterFailure failure, long mostFree) {
    /** Placeholders are not given as the cause where the pod would not fit without them either. */
    public static Unschedulable of(SchedulingSnapshot snapshot, Pod pod) {
        List<Pod> placeholders = snapshot.view().podsOfNegativePriority().stream()
                .filter(other -> other.spec().priority() < pod.spec().priority()
                        && Placeholders.includes(snapshot.view(), other))
                .toList();
        SchedulingSnapshot cleared = snapshot.without(placeholders);
        return nearestMiss(placeholders.isEmpty() || cleared.fits(pod) ? snapshot : cleared, pod);
    }

    private static Unschedulable nearestMiss(SchedulingSnapshot snapshot, Pod pod) {
        NodeFit fit = new NodeFit(snapshot, pod);
        FilterFailure nearest = null;
        long mostFree = 0;
        for (Node node : snapshot.view().nodes()) {
            FilterFailure failure = node.ready() && !node.cordoned() ? fit.filter(node) : null;
            if (failure == null) {
                continue;
            }
            if (nearest == null || failure.cause().compareTo(nearest.cause()) > 0) {
                nearest = failure;
            }
            if (failure.cause() == Cause.RESOURCES
                    && nearest.cause() == Cause.RESOURCES
                    && failure.detail().equals(nearest.detail())) {
                mostFree = Math.max(mostFree, snapshot.freeOn(node).of(failure.detail()));
            }
        }
        return new Unschedulable(pod, nearest, mostFree);
    }

    /** Whether more room on another node would let the pod fit. */
    public boolean isForLackOfRoom() {
        return failure != null && failure.cause().isCapacity();
    }

    /** Whether there are other nodes, and the pod's own constraints or volumes rule out every one. */
    public boolean isTiedToNode() {
        return failure != null && !isForLackOfRoom() && failure.cause() != Cause.SPREAD;
    }

    /** As a clause. */
    public String reason() {
        if (failure == null) {
            return "no other node is in service";
        }
        String detail = failure.detail();
        return switch (failure.cause()) {
            case RESOURCES ->
                "it requests "
                        + Resources.describe(detail, pod.requests().of(detail))
                        + ", and the most that is free on another node is " + Resources.describe(detail, mostFree);
            case VOLUME_SLOTS -> "every other node that would do has too few free volume slots for " + detail;
            case HOST_PORT -> detail + " is taken on every other node that would do";
            default -> "it is kept off the other nodes by " + detail;
        };
    }

    /** The blocker for the user. In a surge a node has been added already, so the suggested fix differs. */
    public Finding finding(Ref workload, boolean surging) {
        String message = "It has nowhere to go while " + pod.node() + " is drained: " + reason() + ".";
        if (failure == null || isForLackOfRoom()) {
            return Finding.blocker(
                    FindingCode.NO_ROOM,
                    workload,
                    message,
                    surging
                            ? "Add a node that it fits, or lower its requests."
                            : "Add a node first, as replank upgrade --strategy surge --max-surge 1 does.");
        }
        if (failure.cause() == Cause.SPREAD) {
            String fix = "Set nodeTaintsPolicy: Honor in the constraint, so that a cordoned node does not count.";
            return Finding.blocker(FindingCode.SPREAD, workload, message, fix);
        }
        String fix = "Relax that constraint, or add a node that meets it.";
        return Finding.blocker(FindingCode.NOWHERE_TO_GO, workload, message, fix);
    }
}
