package dev.replank.kube;

import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The process that drives an upgrade, as an onlooker finds it.
 *
 * @param name as in the Lease; empty if none is known
 * @param lastAlive its last renewal, by the API server's clock; null unless it is {@code SILENT}
 * @param silence the time since then, by the same clock
 * @param trouble why the state is {@code UNKNOWN}; else empty
 */
public record Driver(
        State state,
        String name,
        @Nullable Instant lastAlive,
        @Nullable Duration silence,
        String trouble) {
    /** The key of the Upgrade's note that names its latest driver, as a Lease that was given up names nobody. */
    public static final String NOTE = "driver";

    static final String OPERATOR = "operator ";

    /** What the Lease shows. */
    public enum State {
        /** It was seen to renew the Lease. */
        ALIVE,
        /** It holds the Lease and has stopped renewing it: it was killed, or is suspended or cut off. */
        SILENT,
        /** Nobody holds the Lease. */
        NONE,
        /** The Lease cannot be read. */
        UNKNOWN
    }

    public static Driver of(State state, String name) {
        return new Driver(state, name, null, null, "");
    }

    public Driver orNamed(String latest) {
        return name.isEmpty() ? new Driver(state, latest, lastAlive, silence, trouble) : this;
    }

    public boolean isOperator() {
        return name.startsWith(OPERATOR);
    }

    /** Whether it is certain that nobody drives. */
    public boolean isAbsent() {
        return state == State.SILENT || state == State.NONE;
    }
}
