package dev.replank.rules;

import dev.replank.cluster.Annotations;
import dev.replank.cluster.Pod;
import dev.replank.text.BadInput;
import dev.replank.text.Durations;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Karpenter's annotation on a pod: {@code true}, or a duration that counts from the pod's start. Any other value means nothing. */
public final class DoNotDisrupt {
    private DoNotDisrupt() {}

    /** When the pod's protection ends: {@link Instant#MAX} for never, and null if it has had none. */
    public static @Nullable Instant until(Pod pod) {
        String value = pod.meta().annotations().get(Annotations.DO_NOT_DISRUPT);
        if (value == null) {
            return null;
        }
        if (value.equals("true")) {
            return Instant.MAX;
        }
        try {
            Duration time = Durations.parse(value);
            // Karpenter reads it with Go, which knows no days.
            return time.isZero() || value.contains("d")
                    ? null
                    : Objects.requireNonNullElse(
                                    pod.status().started(), pod.meta().created())
                            .plus(time);
        } catch (BadInput noDuration) {
            return null;
        }
    }
}
