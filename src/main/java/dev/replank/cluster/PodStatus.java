package dev.replank.cluster;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What replank uses of a pod's status.
 *
 * @param ready the Ready condition, which includes readiness gates
 * @param since when that condition last changed, if it says
 * @param unschedulable whether the scheduler has tried it and found no node
 * @param trouble why it is not running, such as {@code CrashLoopBackOff} or the scheduler's message; else empty
 * @param started when its kubelet took it on, if it says
 */
public record PodStatus(
        Phase phase,
        boolean ready,
        @Nullable Instant since,
        boolean unschedulable,
        int restarts,
        String trouble,
        @Nullable Instant started) {
    public PodStatus(
            Phase phase, boolean ready, @Nullable Instant since, boolean unschedulable, int restarts, String trouble) {
        this(phase, ready, since, unschedulable, restarts, trouble, null);
    }

    public static final PodStatus PENDING = new PodStatus(Phase.PENDING, false, null, false, 0, "");

    /** The reason of a Ready condition that replank has set to False, and so the trouble of such a pod. */
    public static final String WITHDRAWN = "WithdrawnByReplank";

    /** Succeeded and Failed are both finished; Unknown counts as running. */
    public enum Phase {
        PENDING,
        RUNNING,
        FINISHED
    }
}
