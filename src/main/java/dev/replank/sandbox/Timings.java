package dev.replank.sandbox;

import java.time.Duration;

/** How long a machine takes to boot, a pod to start and to stop, and a Service to learn of its endpoints. */
public record Timings(Duration boot, Duration podStart, Duration podStop, Duration endpointLag) {
    public static final Timings QUICK =
            new Timings(Duration.ofMillis(300), Duration.ofMillis(300), Duration.ofMillis(300), Duration.ofMillis(50));

    /** Slow enough for a person to follow. */
    public static final Timings WATCHABLE =
            new Timings(Duration.ofSeconds(3), Duration.ofSeconds(2), Duration.ofSeconds(2), Duration.ofMillis(100));

    public Timings withBoot(Duration time) {
        return new Timings(time, podStart, podStop, endpointLag);
    }

    public Timings withPodStart(Duration time) {
        return new Timings(boot, time, podStop, endpointLag);
    }

    public Timings withPodStop(Duration time) {
        return new Timings(boot, podStart, time, endpointLag);
    }
}
