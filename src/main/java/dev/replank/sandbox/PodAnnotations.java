package dev.replank.sandbox;

import io.fabric8.kubernetes.api.model.Pod;
import java.time.Duration;
import java.util.Optional;

/** The annotations by which a pod tells its simulated kubelet how to behave. Times are whole milliseconds. */
public final class PodAnnotations {
    /** With the value {@code true}, the pod runs but is not ready. */
    public static final String NEVER_READY = "sandbox.replank.dev/never-ready";

    public static final String START_MILLIS = "sandbox.replank.dev/start-millis";
    public static final String STOP_MILLIS = "sandbox.replank.dev/stop-millis";

    /** The pod succeeds after running this long. Without it, even a Job's pod runs on. */
    public static final String RUN_MILLIS = "sandbox.replank.dev/run-millis";

    private PodAnnotations() {}

    static Optional<Duration> time(Pod pod, String annotation) {
        return Optional.ofNullable(pod.getMetadata().getAnnotations().get(annotation))
                .filter(value -> value.matches("\\d{1,12}"))
                .map(value -> Duration.ofMillis(Long.parseLong(value)));
    }

    static boolean isNeverReady(Pod pod) {
        return "true".equals(pod.getMetadata().getAnnotations().get(NEVER_READY));
    }
}
