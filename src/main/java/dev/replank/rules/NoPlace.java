package dev.replank.rules;

import dev.replank.model.Code;
import dev.replank.model.Finding;
import dev.replank.model.Node;
import dev.replank.model.Pod;
import dev.replank.model.Ref;
import dev.replank.model.Resources;
import dev.replank.rules.Misfit.Cause;
import org.jspecify.annotations.Nullable;

/**
 * Why a pod fits on no other node: the nearest miss.
 *
 * @param misfit null if there is no other node in service
 * @param mostFree of the lacking resource, on any node that fails for nothing else
 */
public record NoPlace(Pod pod, @Nullable Misfit misfit, long mostFree) {
    public static NoPlace of(Scene scene, Pod pod) {
        Fit fit = new Fit(scene, pod);
        Misfit nearest = null;
        long mostFree = 0;
        for (Node node : scene.view().nodes()) {
            Misfit misfit = node.ready() && !node.cordoned() ? fit.misfit(node) : null;
            if (misfit == null) {
                continue;
            }
            if (nearest == null || misfit.cause().compareTo(nearest.cause()) > 0) {
                nearest = misfit;
            }
            if (misfit.cause() == Cause.RESOURCES && misfit.equals(nearest)) {
                mostFree = Math.max(mostFree, scene.freeOn(node).of(misfit.detail()));
            }
        }
        return new NoPlace(pod, nearest, mostFree);
    }

    /** Whether more room elsewhere would cure it. */
    public boolean isForLackOfRoom() {
        return misfit != null && misfit.cause().isCapacity();
    }

    /** Whether there are other nodes, and it is by its own choice that none of them can ever do. */
    public boolean isTiedToNode() {
        return misfit != null && !isForLackOfRoom() && misfit.cause() != Cause.SPREAD;
    }

    /** As a clause. */
    public String reason() {
        if (misfit == null) {
            return "no other node is in service";
        }
        String detail = misfit.detail();
        return switch (misfit.cause()) {
            case RESOURCES ->
                "it requests "
                        + Resources.describe(detail, pod.spec().requests().of(detail))
                        + ", and the most that is free on another node is " + Resources.describe(detail, mostFree);
            case HOST_PORT -> detail + " is taken on every other node that would do";
            default -> "it is kept off the other nodes by " + detail;
        };
    }

    /** When surging, a node like its own has been added already, so the fix differs. */
    public Finding finding(Ref workload, boolean surging) {
        String message = "It has nowhere to go while " + pod.node() + " is drained: " + reason() + ".";
        if (misfit == null || isForLackOfRoom()) {
            return Finding.blocker(
                    Code.NO_ROOM,
                    workload,
                    message,
                    surging
                            ? "Add a node that it fits, or lower its requests."
                            : "Add a node first, as replank upgrade --strategy surge --max-surge 1 does.");
        }
        return misfit.cause() == Cause.SPREAD
                ? Finding.blocker(
                        Code.SPREAD,
                        workload,
                        message,
                        "Set nodeTaintsPolicy: Honor in the constraint, so that a cordoned node does not count.")
                : Finding.blocker(
                        Code.NOWHERE_TO_GO, workload, message, "Relax that constraint, or add a node that meets it.");
    }
}
