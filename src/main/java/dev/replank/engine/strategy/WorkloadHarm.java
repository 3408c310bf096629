package dev.replank.engine.strategy;

import dev.replank.api.MovedWorkload;
import dev.replank.api.NodeUpgrade;
import dev.replank.cluster.Node;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Workload;
import dev.replank.cluster.cache.View;
import dev.replank.engine.UnreadyDeadlines;
import dev.replank.engine.UnreadyDeadlines.Unready;
import dev.replank.engine.drain.PodStability;
import dev.replank.engine.drain.ReplacementWait;
import dev.replank.engine.drain.ReplicaCounter;
import dev.replank.engine.node.UpgradeContext;
import dev.replank.rules.Placeholders;
import dev.replank.rules.Replicas;
import dev.replank.rules.disruption.SurgeEligibility;
import dev.replank.rules.scheduling.NodeFit;
import dev.replank.text.Words;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds the moved workloads that have fewer available pods than before their move, or keep restarting.
 *
 * <p>Only the revision that was moved counts, since an owner's bad rollout lands on the new nodes too. A replacement
 * that has never been ready is left to its own move's deadline.
 */
final class WorkloadHarm {
    private final View view;
    private final UpgradeContext context;
    private final ReplicaCounter counter;
    private final PodStability stability;

    WorkloadHarm(UpgradeContext context, ReplicaCounter counter) {
        this.view = context.view();
        this.context = context;
        this.counter = counter;
        this.stability = context.stability();
    }

    /** Null if the workload is as well as it was. */
    @Nullable
    Unready to(MovedWorkload before) {
        Replicas replicas = counter.of(before.workload());
        if (Placeholders.includes(view, replicas)) {
            return null;
        }
        boolean moving = isMoving(replicas);
        List<Pod> unhealthy = replicas.pods().stream()
                .filter(pod -> counter.stays(pod) && !stability.isHealthy(pod, false))
                .filter(pod -> before.covers(pod) && !isAwaited(pod, moving) && !mayWaitForADependency(pod))
                .filter(pod -> before.restarting() == 0 || !isUnmovedAndRestarting(pod))
                .toList();
        // As many pods may go on restarting as did before, so long as they are ready most of the time.
        boolean usual =
                unhealthy.stream().filter(pod -> stability.restartsOf(pod) > 0).count() <= before.restarting();
        List<Pod> failing = unhealthy.stream()
                .filter(pod -> !stability.isHealthy(pod, usual))
                .toList();
        Pod worst = failing.stream()
                .max(Comparator.comparingInt(stability::restartsOf)
                        .thenComparing(pod -> pod.meta().created())
                        .thenComparing(Pod::name))
                .orElse(null);
        int had = Math.min(before.available(), replicas.wanted());
        int has = podsToCountOn(replicas, moving) - failing.size();
        String fewer =
                "It has " + has + " of the " + Words.count(had, "available pod") + " that it had before its move.";
        Duration limit = context.timeouts().ready();
        if (worst == null) {
            return has >= had
                    ? null
                    : new Unready(
                            UnreadyDeadlines.harm(replicas.ref(), fewer),
                            replicas.ref(),
                            replicas.ref() + " to create a pod",
                            limit,
                            false);
        }
        // A scaled-up workload may still have as many pods as before while its new ones crash.
        if (has >= had && failing.stream().filter(stability::hasCrashed).count() <= before.missing()) {
            return null;
        }
        boolean restarting = !usual && stability.keepsRestarting(worst);
        return stability.unreadinessOf(
                worst,
                UnreadyDeadlines.harm(
                        replicas.ref(), has < had ? fewer : "Its pods have been crashing since its move."),
                restarting);
    }

    /** Such a pod may have been between two crashes when its workload's record was taken. */
    private boolean isUnmovedAndRestarting(Pod pod) {
        return pod.status().restarts() > 0 && context.predatesUpgrade(pod);
    }

    /** The pods that it has, and those that its controller is about to make. */
    private int podsToCountOn(Replicas replicas, boolean moving) {
        Workload workload = replicas.workload();
        int staying = replicas.count(counter::stays);
        boolean changing = moving
                || replicas.count(counter::isLeaving) > 0
                || workload == null
                || SurgeEligibility.isRollingOut(view, workload);
        // A StatefulSet makes no further pod behind one that waits for a volume whose loss was accepted.
        boolean stuck = replicas.count(pod -> !pod.scheduled() && ReplacementWait.hasLostItsVolume(view, pod)) > 0;
        return changing || stuck ? Math.max(staying, replicas.wanted()) : staying;
    }

    private boolean isMoving(Replicas replicas) {
        return replicas.count(pod -> pod.released() || counter.isReleasing(pod)) > 0
                || context.open().stream()
                        .anyMatch(each -> each.awaited().containsKey(replicas.ref())
                                || context.observations().departures(each.node()).stream()
                                        .anyMatch(gone -> gone.target() instanceof Pod pod
                                                && !pod.released()
                                                && Replicas.ownerOf(view, pod).equals(replicas.ref())));
    }

    /** A pod that has never been ready may be on its way, or may need the room that the end of a node upgrade brings. */
    private boolean isAwaited(Pod pod, boolean moving) {
        return !context.observations().relapses().containsKey(pod.uid())
                && (moving
                        || (!pod.scheduled()
                                && (ReplacementWait.hasLostItsVolume(view, pod)
                                        || context.open().stream().anyMatch(each -> isParked(pod, each)))));
    }

    /**
     * While a node upgrade keeps a database down until its node is back, a pod that only fails its readiness probe may be a
     * client of that database. To hold the node upgrade for the client would keep both down.
     */
    private boolean mayWaitForADependency(Pod pod) {
        return context.observations().relapses().containsKey(pod.uid())
                && !stability.hasCrashed(pod)
                && context.open().stream().anyMatch(this::keepsAWorkloadDown);
    }

    private boolean keepsAWorkloadDown(NodeUpgrade nodeUpgrade) {
        return nodeUpgrade.awaited().keySet().stream()
                .map(counter::of)
                .anyMatch(replicas -> replicas.serving() == 0
                        && replicas.count(pod -> !pod.scheduled() && isParked(pod, nodeUpgrade)) > 0);
    }

    private boolean isParked(Pod pending, NodeUpgrade nodeUpgrade) {
        Node old = context.of(nodeUpgrade).oldNode();
        return old != null
                && old.cordoned()
                && NodeFit.volumesOf(view, pending).stream()
                        .allMatch(volume -> volume.affinity().matches(old))
                && ReplacementWait.mustWaitFor(
                        view,
                        pending,
                        view.node(nodeUpgrade.node()),
                        context.of(nodeUpgrade).fate());
    }
}
