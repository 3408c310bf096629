package dev.replank.plan.world;

import dev.replank.model.Kind;
import dev.replank.model.Node;
import dev.replank.model.Pod;
import dev.replank.model.PodStatus;
import dev.replank.model.View;
import java.time.Duration;
import java.time.Instant;

/** Starts the pods that are scheduled and stops those that are deleted, on nodes that can be reached. */
final class Kubelets {
    private static final PodStatus AILING = new PodStatus(PodStatus.Phase.RUNNING, false, null, false, 0, "");

    private final State state;
    private final View view;

    Kubelets(State state) {
        this.state = state;
        this.view = state.view();
        state.watch((before, after) -> {
            if (after instanceof Pod pod) {
                if (pod.terminating() && !(before instanceof Pod was && was.terminating())) {
                    stop(pod);
                } else if (pod.scheduled() && !(before instanceof Pod was && was.scheduled())) {
                    state.timeline().after(Duration.ZERO, () -> start(pod));
                }
            }
        });
        for (Pod pod : view.all(Kind.POD, Pod.class)) {
            Instant deleted = pod.meta().deleted();
            if (deleted != null) {
                // One that a finalizer has held past its grace period is not about to go.
                if (pod.meta().finalizers().isEmpty()
                        || deleted.isAfter(state.timeline().now())) {
                    stop(pod);
                }
            } else if (pod.isStartingAt(state.timeline().now())) {
                state.timeline().after(Duration.ZERO, () -> start(pod));
            }
        }
    }

    private void start(Pod pod) {
        Duration time = state.behaviour().start(pod, view);
        if (time == null) {
            report(pod, AILING);
            return;
        }
        state.timeline().after(time, () -> {
            Instant now = state.timeline().now();
            report(pod, new PodStatus(PodStatus.Phase.RUNNING, true, now, false, 0, ""));
        });
    }

    private void report(Pod pod, PodStatus status) {
        Pod current = state.current(pod);
        if (current != null && current.active() && isReachable(current)) {
            state.put(current.withStatus(status));
        }
    }

    private void stop(Pod pod) {
        state.timeline().after(state.behaviour().stop(pod), () -> {
            if (view.node(pod.node()) == null || isReachable(pod)) {
                state.remove(pod);
            }
        });
    }

    private boolean isReachable(Pod pod) {
        Node node = view.node(pod.node());
        return node != null && node.readiness() != Node.Readiness.UNREACHABLE;
    }
}
