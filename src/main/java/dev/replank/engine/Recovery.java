package dev.replank.engine;

import dev.replank.model.Action;
import dev.replank.model.Kind;
import dev.replank.model.Mark;
import dev.replank.model.Node;
import dev.replank.model.Pod;
import dev.replank.model.PodStatus;
import dev.replank.model.Ref;
import dev.replank.model.Timer;
import dev.replank.model.Turn;
import dev.replank.model.View;
import dev.replank.model.Volume;
import dev.replank.model.Witness;
import dev.replank.rules.Fit;
import dev.replank.rules.Replicas;
import dev.replank.rules.Scene;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Follows the workloads that lost a pod before its replacement started, until they are whole again. */
final class Recovery {
    private static final Duration OVERLOOKED = Duration.ofSeconds(3);

    private final Agenda agenda;
    private final View view;
    private final Census census;
    private final Duration limit;
    private final boolean rollingBack;

    /** In a rollback, a pod that is not ready on an upgraded node is not waited for: that node's turn will move it. */
    Recovery(Agenda agenda, Census census, Duration limit, boolean rollingBack) {
        this.rollingBack = rollingBack;
        this.agenda = agenda;
        this.view = agenda.view();
        this.census = census;
        this.limit = limit;
    }

    /** What was recorded for the node, with the evictions seen since. */
    Map<Ref, Integer> awaitedOn(String node, Map<Ref, Integer> recorded) {
        Map<Ref, Integer> awaited = new TreeMap<>(recorded);
        for (Action.Write departure : agenda.seen().departures(node)) {
            if (departure.target() instanceof Pod pod
                    && (pod.serving() || isStranded(pod))
                    && !pod.released()
                    && !pod.isTask()
                    && pod.meta().controller() != null) {
                Witness witness = departure instanceof Action.Evict evict
                        ? evict.witness()
                        : ((Action.DeletePod) departure).witness();
                int had = (witness == null ? 0 : witness.uids().size()) + (pod.serving() ? 1 : 0);
                awaited.merge(Replicas.ownerOf(view, pod), had, Math::max);
            }
        }
        return awaited;
    }

    /** Whether all are whole; if not, it waits for them. */
    boolean isComplete(Turn turn) {
        return isComplete(turn.node(), Timer.OfTurn.of(turn), turn.awaited(), pod -> hasLostItsVolume(view, pod));
    }

    /** The same, but without waiting for a replacement that can only be placed once this drain's turn has ended. */
    boolean isComplete(Drain drain) {
        return isComplete(drain.node(), drain.holder(), drain.awaited(), pod -> isParked(view, pod, drain));
    }

    private boolean isComplete(String node, Timer.Holder holder, Map<Ref, Integer> awaited, Predicate<Pod> parked) {
        boolean complete = true;
        for (Map.Entry<Ref, Integer> entry : awaited.entrySet()) {
            Replicas replicas = census.of(entry.getKey());
            Timer timer = holder.timer(Timer.Purpose.RECOVERY, replicas.ref());
            boolean deleted =
                    replicas.workload() == null && Kind.titled(replicas.ref().kind()) != null;
            if (deleted
                    || census.available(replicas).size() >= census.needed(replicas, entry.getValue())
                    || replicas.pods().stream().anyMatch(pod -> pod.scheduled() ? isStranded(pod) : parked.test(pod))) {
                agenda.cancel(timer);
                continue;
            }
            replicas.pods().forEach(pod -> retryIfOverlooked(node, pod));
            // Other drains may be moving its pods too, so the timer restarts whenever one is replaced.
            agenda.restartOnProgress(
                    timer,
                    replicas.pods().stream()
                            .filter(pod -> census.stays(pod) && pod.status().phase() == PodStatus.Phase.RUNNING)
                            .map(Pod::uid)
                            .collect(Collectors.toSet()));
            Deadline deadline = new Deadline(node, timer, limit);
            agenda.await(census.waitForPods(deadline, replicas, "to replace one from " + node));
            complete = false;
        }
        return complete;
    }

    /**
     * The scheduler does not look again for minutes at a pod with affinity to its own kind once the last of those has
     * gone. Evicting it, which costs nothing while it is pending, has its controller make one that is tried at once.
     */
    private void retryIfOverlooked(String node, Pod pod) {
        if (pod.status().unschedulable()
                && census.stays(pod)
                && !pod.spec().placement().affinity().isEmpty()
                && new Fit(new Scene(view), pod).best().isPresent()
                && agenda.hasRun(Timer.of(Timer.Purpose.RESCHEDULING, pod), OVERLOOKED)) {
            agenda.act(new Action.Evict(pod, null, null), node, limit);
        }
    }

    /** The user accepted that its local volume would go with the machine, and only they can give it another. */
    static boolean hasLostItsVolume(View view, Pod pending) {
        return Fit.volumesOf(view, pending).stream()
                .anyMatch(volume -> volume.local() && view.nodes().stream().noneMatch(volume.affinity()::matches));
    }

    private boolean isStranded(Pod pod) {
        Node node = rollingBack && pod.active() && !pod.serving() ? view.node(pod.node()) : null;
        return node != null && Mark.DONE.holdsFor(node);
    }

    /** Whether the pod can be placed only once this drain's turn has ended. */
    static boolean isParked(View view, Pod pending, Drain drain) {
        Scene now = new Scene(view);
        return new Fit(now, pending).best().isEmpty()
                && (new Fit(drain.afterwards(view, now), pending).best().isPresent()
                        || Fit.volumesOf(view, pending).stream().anyMatch(Volume::local));
    }
}
