package dev.replank.engine.drain;

import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodStatus;
import dev.replank.cluster.Ref;
import dev.replank.cluster.cache.View;
import dev.replank.engine.Action;
import dev.replank.engine.Deadline;
import dev.replank.engine.DecisionBuilder;
import dev.replank.engine.EvictionPrecondition;
import dev.replank.engine.Timer;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.Placeholders;
import dev.replank.rules.Replicas;
import dev.replank.rules.scheduling.NodeFit;
import dev.replank.rules.scheduling.SchedulingSnapshot;
import dev.replank.text.Durations;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Waits for the replacements of pods that were evicted first. In a rollback, an unready pod on an upgraded node is not
 * waited for, because that node's own rollback will move it.
 */
public record ReplacementWait(DecisionBuilder decision, ReplicaCounter counter, Duration limit, boolean rollingBack) {
    private static final Duration RECREATION = Duration.ofSeconds(30);
    private static final Duration OVERLOOKED = Duration.ofSeconds(3);

    /** The workloads that lost a pod on the node, with the ready pods that each had: those recorded, and those since. */
    public Map<Ref, Integer> awaitedOn(String node, Map<Ref, Integer> recorded) {
        Map<Ref, Integer> awaited = new TreeMap<>(recorded);
        for (Action.Write departure : decision.observations().departures(node)) {
            EvictionPrecondition precondition = departure instanceof Action.Evict evict
                    ? evict.precondition()
                    : ((Action.DeletePod) departure).precondition();
            if (departure.target() instanceof Pod pod
                    && wentFirst(pod, precondition)
                    && !pod.isTask()
                    && pod.meta().controller() != null
                    && !Placeholders.includes(decision.view(), pod)) {
                int had = (precondition == null ? 0 : precondition.uids().size()) + (pod.serving() ? 1 : 0);
                awaited.merge(Replicas.ownerOf(decision.view(), pod), had, Math::max);
            }
        }
        return awaited;
    }

    /** A released pod's eviction counts on its replacement, unless that replacement was waiting for the pod to go. */
    private boolean wentFirst(Pod pod, @Nullable EvictionPrecondition precondition) {
        return pod.released() ? pod.serving() && precondition == null : pod.serving() || isStranded(pod);
    }

    /** Waits until each of these workloads, which lost a pod on the node, has as many available pods as it had. */
    public boolean awaitReplacements(String node, Timer.Holder holder, Map<Ref, Integer> awaited) {
        return awaitReplacements(node, holder, awaited, pod -> hasLostItsVolume(decision.view(), pod));
    }

    /** The same during a drain, but not for a replacement that has to wait for the drained node. */
    public boolean awaitReplacements(Drain drain) {
        View view = decision.view();
        Predicate<Pod> tied = pod -> mustWaitFor(view, pod, view.node(drain.node()), drain.fate());
        return awaitReplacements(drain.node(), drain.holder(), drain.awaited(), tied);
    }

    private boolean awaitReplacements(
            String node, Timer.Holder holder, Map<Ref, Integer> awaited, Predicate<Pod> cannotBeScheduled) {
        boolean complete = true;
        for (Map.Entry<Ref, Integer> entry : awaited.entrySet()) {
            Replicas replicas = counter.of(entry.getKey());
            Timer timer = holder.timer(Timer.Purpose.RECOVERY, replicas.ref());
            boolean deleted =
                    replicas.workload() == null && Kind.titled(replicas.ref().kind()) != null;
            if (deleted
                    || isNotMadeAgain(replicas, entry.getValue(), holder)
                    || counter.available(replicas).size() >= counter.needed(replicas, entry.getValue())
                    || replicas.pods().stream()
                            .anyMatch(pod -> pod.scheduled() ? isStranded(pod) : cannotBeScheduled.test(pod))) {
                decision.cancel(timer);
                continue;
            }
            replicas.pods().forEach(pod -> retryIfOverlooked(node, pod));
            // Other drains may be moving this workload too, so the timer restarts whenever its running pods change.
            List<Pod> running = replicas.pods().stream()
                    .filter(pod -> counter.stays(pod) && pod.status().phase() == PodStatus.Phase.RUNNING)
                    .toList();
            decision.restartOnProgress(timer, Evictions.uids(running));
            Deadline deadline = new Deadline(node, timer, limit);
            decision.await(counter.waitForPods(deadline, replicas, "to replace one from " + node));
            complete = false;
        }
        return complete;
    }

    /** A storage engine's controller keeps one pod for each node, and makes none for a node that is cordoned or gone. */
    private boolean isNotMadeAgain(Replicas replicas, int had, Timer.Holder holder) {
        boolean gaveUp = replicas.workload() == null
                && had == 1
                && replicas.count(pod -> !pod.finished()) == 0
                && decision.runTimer(
                        holder.timer(Timer.Purpose.RECREATION, replicas.ref()),
                        Durations.shorter(RECREATION, limit.dividedBy(4)));
        if (gaveUp) {
            decision.warn(Finding.warning(
                    FindingCode.CUSTOM_CONTROLLER,
                    replicas.ref(),
                    "It has made no pod in place of its only one, so none is waited for.",
                    "Check that it needs none while the node is drained."));
        }
        return gaveUp;
    }

    /**
     * A pending pod with affinity to its own kind fits once the last of those has gone, but the scheduler does not
     * retry it for minutes. Evicting the pending pod costs nothing, and its successor is scheduled at once.
     */
    private void retryIfOverlooked(String node, Pod pod) {
        if (pod.status().unschedulable()
                && counter.stays(pod)
                && !pod.getsOwnNode()
                && !pod.scheduling().affinity().isEmpty()
                && new SchedulingSnapshot(decision.view()).fits(pod)
                && decision.runTimer(Timer.of(Timer.Purpose.RESCHEDULING, pod), OVERLOOKED)) {
            decision.request(new Action.Evict(pod, null, null), node, limit);
        }
    }

    /** Whether the pod's local volume went with its machine. The user accepted that, and must give it another. */
    public static boolean hasLostItsVolume(View view, Pod pending) {
        return NodeFit.localVolumesOf(view, pending).stream()
                .anyMatch(volume -> view.nodes().stream().noneMatch(volume.affinity()::matches));
    }

    private boolean isStranded(Pod pod) {
        Node node = rollingBack && pod.unready() ? decision.view().node(pod.node()) : null;
        return node != null && NodeMark.DONE.holdsFor(node);
    }

    /** Whether the pending pod can be scheduled only once the drained node is back or replaced. */
    public static boolean mustWaitFor(View view, Pod pending, @Nullable Node drained, Drain.Fate fate) {
        SchedulingSnapshot now = new SchedulingSnapshot(view);
        return !now.fits(pending)
                && (fate.applyTo(now, drained).fits(pending)
                        || !NodeFit.localVolumesOf(view, pending).isEmpty());
    }
}
