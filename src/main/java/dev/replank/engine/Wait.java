package dev.replank.engine;

import dev.replank.cluster.Ref;
import dev.replank.rules.Finding;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Something that the engine waits for.
 *
 * @param timer several waits may share one
 * @param node the node whose upgrade or drain waits, or empty
 * @param subject the object to look at for the cause
 * @param reason as it reads after "waiting for"
 * @param limit how long the timer may run
 * @param finding what stands in the way, if waiting is unlikely to help
 */
public record Wait(
        Timer timer,
        String node,
        Ref subject,
        String reason,
        Duration limit,
        @Nullable Finding finding) {
    /** A limit that never comes, for kubectl's {@code --timeout=0}. */
    public static final Duration UNLIMITED = Duration.ofDays(36_500);

    public Wait because(@Nullable Finding cause) {
        return new Wait(timer, node, subject, reason, limit, cause);
    }

    public Wait(Timer timer, String node, Ref subject, String reason, Duration limit) {
        this(timer, node, subject, reason, limit, null);
    }

    /** Whether it ends by the calendar, so that its limit and any estimate of the run mean nothing to a reader. */
    public boolean isForWindow() {
        return timer.purpose() == Timer.Purpose.WINDOW;
    }
}
