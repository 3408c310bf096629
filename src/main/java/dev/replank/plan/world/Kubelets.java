package dev.replank.plan.world;

import dev.replank.model.Durations;
import dev.replank.model.Kind;
import dev.replank.model.Node;
import dev.replank.model.Pod;
import dev.replank.model.PodStatus;
import dev.replank.model.View;
import dev.replank.rules.Replicas;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Starts the pods that are scheduled, restarts those that crash and stops those that are deleted, on nodes that can be
 * reached. As on a real kubelet, the first restart is immediate, and each further one waits twice as long as the last.
 */
final class Kubelets {
    private static final Duration FIRST_BACKOFF = Duration.ofSeconds(10);
    private static final Duration LONGEST_BACKOFF = Duration.ofMinutes(5);
    private static final Duration UPTIME_THAT_RESETS_BACKOFF = Duration.ofMinutes(10);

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
                    state.timeline().after(Duration.ZERO, () -> start(pod, Duration.ZERO));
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
            } else if (pod.isStartingAt(state.timeline().now())
                    || Replicas.isWarmingUp(view, pod, state.timeline().now())) {
                state.timeline().after(Duration.ZERO, () -> start(pod, Duration.ZERO));
            } else if (pod.serving()) {
                run(pod, Duration.ZERO);
            }
        }
    }

    /** The backoff is how long the restart after the next crash will wait. */
    private void start(Pod pod, Duration backoff) {
        Duration time = state.behaviour().start(pod, view);
        if (time == null) {
            report(pod, false, 0, "");
            return;
        }
        state.timeline().after(time, () -> {
            Pod ready = report(pod, true, 0, "");
            if (ready != null) {
                run(ready, backoff);
            }
        });
    }

    private void run(Pod pod, Duration backoff) {
        Duration uptime = state.behaviour().uptime(pod, view);
        if (uptime != null) {
            boolean forgiven = uptime.compareTo(UPTIME_THAT_RESETS_BACKOFF) >= 0;
            state.timeline().after(uptime, () -> crash(pod, forgiven ? Duration.ZERO : backoff));
        }
    }

    private void crash(Pod pod, Duration backoff) {
        report(pod, false, 0, backoff.isZero() ? "Error" : "CrashLoopBackOff");
        state.timeline().after(backoff, () -> {
            Pod restarted = report(pod, false, 1, "");
            if (restarted != null) {
                start(
                        restarted,
                        backoff.isZero() ? FIRST_BACKOFF : Durations.shorter(backoff.multipliedBy(2), LONGEST_BACKOFF));
            }
        });
    }

    /** Returns the pod with its new status, or null if no kubelet runs it any more. */
    private @Nullable Pod report(Pod pod, boolean ready, int moreRestarts, String trouble) {
        Pod current = state.current(pod);
        if (current == null || !current.active() || !isReachable(current)) {
            return null;
        }
        PodStatus was = current.status();
        Instant since = ready == was.ready() ? was.since() : state.timeline().now();
        return (Pod) state.put(current.withStatus(
                new PodStatus(PodStatus.Phase.RUNNING, ready, since, false, was.restarts() + moreRestarts, trouble)));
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
