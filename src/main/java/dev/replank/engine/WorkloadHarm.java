package dev.replank.engine;

import dev.replank.engine.Ailments.Ailment;
import dev.replank.model.Moved;
import dev.replank.model.Node;
import dev.replank.model.Pod;
import dev.replank.model.Timer;
import dev.replank.model.Turn;
import dev.replank.model.View;
import dev.replank.model.Words;
import dev.replank.model.Workload;
import dev.replank.rules.Fit;
import dev.replank.rules.Replicas;
import dev.replank.rules.SecondCopy;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Finds the moved workloads that have fewer available pods than before their move, or keep restarting.
 *
 * <p>Only the revision that was moved counts, since an owner's bad rollout lands on the new nodes too. A replacement
 * that has never been ready is left to its own move's deadline.
 */
final class WorkloadHarm {
    private final Agenda agenda;
    private final View view;
    private final Course course;
    private final Census census;
    private final Stability stability;

    WorkloadHarm(Agenda agenda, Course course, Census census) {
        this.agenda = agenda;
        this.view = agenda.view();
        this.course = course;
        this.census = census;
        this.stability = new Stability(agenda, course.timeouts().ready());
    }

    /** Null if the workload is as well as it was. */
    @Nullable
    Ailment to(Moved before) {
        Replicas replicas = census.of(before.workload());
        boolean moving = isMoving(replicas);
        List<Pod> unwell = replicas.pods().stream()
                .filter(pod -> census.stays(pod) && !stability.isWell(pod, false))
                .filter(pod -> before.covers(pod) && !isAwaited(pod, moving) && !mayWaitForADependency(pod))
                .filter(pod -> before.restarting() == 0 || !isUnmovedAndRestarting(pod))
                .toList();
        // As many pods may go on restarting as did before, so long as they are ready most of the time.
        boolean usual =
                unwell.stream().filter(pod -> stability.restartsOf(pod) > 0).count() <= before.restarting();
        List<Pod> failing =
                unwell.stream().filter(pod -> !stability.isWell(pod, usual)).toList();
        Pod worst = failing.stream()
                .max(Comparator.comparingInt(stability::restartsOf)
                        .thenComparing(pod -> pod.meta().created())
                        .thenComparing(Pod::name))
                .orElse(null);
        int had = Math.min(before.available(), replicas.wanted());
        int has = podsToCountOn(replicas, moving) - failing.size();
        String fewer =
                "It has " + has + " of the " + Words.count(had, "available pod") + " that it had before its move.";
        Duration limit = course.timeouts().ready();
        if (worst == null) {
            return has >= had
                    ? null
                    : new Ailment(
                            Ailments.harm(replicas.ref(), fewer),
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
        return stability.ailmentOf(
                worst,
                Ailments.harm(replicas.ref(), has < had ? fewer : "Its pods have been crashing since its move."),
                restarting);
    }

    /** Such a pod may have been between two crashes when its workload's record was taken. */
    private boolean isUnmovedAndRestarting(Pod pod) {
        return pod.status().restarts() > 0
                && pod.meta().created().isBefore(course.upgrade().meta().created());
    }

    /** The pods that it has, and those that its controller is about to make. */
    private int podsToCountOn(Replicas replicas, boolean moving) {
        Workload workload = replicas.workload();
        int staying = replicas.count(census::stays);
        boolean changing = moving
                || replicas.count(census::isLeaving) > 0
                || workload == null
                || SecondCopy.isRollingOut(view, workload);
        // A StatefulSet makes no further pod behind one that waits for a volume whose loss was accepted.
        boolean stuck = replicas.count(pod -> !pod.scheduled() && Recovery.hasLostItsVolume(view, pod)) > 0;
        return changing || stuck ? Math.max(staying, replicas.wanted()) : staying;
    }

    private boolean isMoving(Replicas replicas) {
        return replicas.count(pod -> pod.released() || census.isReleasing(pod)) > 0
                || course.turns().stream()
                        .anyMatch(turn -> turn.awaited().containsKey(replicas.ref())
                                || agenda.seen().departures(turn.node()).stream()
                                        .anyMatch(gone -> gone.target() instanceof Pod pod
                                                && !pod.released()
                                                && Replicas.ownerOf(view, pod).equals(replicas.ref())));
    }

    /** A pod that has never been ready may be on its way, or may need the room that the end of a turn brings. */
    private boolean isAwaited(Pod pod, boolean moving) {
        return !agenda.seen().relapses().containsKey(pod.uid())
                && (moving
                        || (!pod.scheduled()
                                && (Recovery.hasLostItsVolume(view, pod)
                                        || course.turns().stream().anyMatch(turn -> isParked(pod, turn)))));
    }

    /**
     * While a turn keeps a workload down until its node is back, a pod that only fails its readiness probe may be a client
     * of that workload. To hold the turn for the client would keep both down.
     */
    private boolean mayWaitForADependency(Pod pod) {
        return agenda.seen().relapses().containsKey(pod.uid())
                && !stability.hasCrashed(pod)
                && course.turns().stream().anyMatch(this::keepsAWorkloadDown);
    }

    private boolean keepsAWorkloadDown(Turn turn) {
        return turn.awaited().keySet().stream()
                .map(census::of)
                .anyMatch(replicas -> replicas.count(Pod::serving) == 0
                        && replicas.count(pod -> !pod.scheduled() && isParked(pod, turn)) > 0);
    }

    private boolean isParked(Pod pending, Turn turn) {
        Node old = course.oldNode(view, turn);
        return old != null
                && old.cordoned()
                && Fit.volumesOf(view, pending).stream()
                        .allMatch(volume -> volume.affinity().matches(old))
                && Recovery.isParked(
                        view,
                        pending,
                        new Drain(
                                turn.node(),
                                Timer.OfTurn.of(turn),
                                TurnSteps.fateOf(turn),
                                List.of(),
                                false,
                                Map.of()));
    }
}
