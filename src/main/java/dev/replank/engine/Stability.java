package dev.replank.engine;

import dev.replank.engine.Observations.Relapse;
import dev.replank.model.Durations;
import dev.replank.model.Pod;
import java.time.Duration;

/** Tells a pod that has recovered from one that is only ready between two failures. */
final class Stability {
    private static final Duration STEADY = Duration.ofMinutes(1);

    private static final Duration AFTER_A_RESTART = Duration.ofSeconds(30);
    private static final Duration AFTER_A_USUAL_RESTART = Duration.ofSeconds(10);

    private final Agenda agenda;
    private final Duration longest;

    /** A pod must be able to fail once, and prove itself, within the ready timeout. */
    Stability(Agenda agenda, Duration readyTimeout) {
        this.agenda = agenda;
        this.longest = readyTimeout.dividedBy(2);
    }

    /**
     * Whether the pod is ready and, if it has relapsed, has been ready again for as long as it was down, up to a
     * minute, and for a while after any restart.
     *
     * @param restartsAreUsual whether its workload's pods were restarting before their move
     */
    boolean isWell(Pod pod, boolean restartsAreUsual) {
        Relapse relapse = agenda.seen().relapses().get(pod.uid());
        if (relapse == null || !pod.serving()) {
            return pod.serving();
        }
        Duration afterRestart = restartsAreUsual
                ? AFTER_A_USUAL_RESTART
                : relapse.keepsRestarting() ? Relapse.FORGOTTEN : AFTER_A_RESTART;
        return hasBeenReadyFor(
                pod,
                Durations.longer(
                        Durations.shorter(STEADY, relapse.outage()),
                        relapse.restarts() > 0 ? afterRestart : Duration.ZERO));
    }

    /** Whether the pod has been ready for so long that it ends its workload's excuse. A crash loop's pods are not. */
    boolean isSteady(Pod pod) {
        return pod.serving() && hasBeenReadyFor(pod, STEADY);
    }

    private boolean hasBeenReadyFor(Pod pod, Duration time) {
        Duration watched = agenda.seen().readyFor(pod);
        Duration left = watched == null
                ? Duration.ZERO
                : Durations.shorter(time, longest).minus(watched);
        agenda.wakeAt(agenda.now().plus(left));
        return left.compareTo(Duration.ZERO) <= 0;
    }
}
