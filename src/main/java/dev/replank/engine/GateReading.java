package dev.replank.engine;

import java.time.Instant;

/**
 * What Prometheus last said of the gates on metrics.
 *
 * @param cause why the gates are not clear, or empty. It holds no secret, and so may be stored.
 * @param validUntil when a clear reading becomes too old to move a pod on
 */
public record GateReading(Verdict verdict, String cause, Instant validUntil) {
    /** For a run with no such gates, and for a plan. */
    public static final GateReading UNGATED = new GateReading(Verdict.CLEAR, "", Instant.MAX);

    /** From best to worst. */
    public enum Verdict {
        CLEAR,
        /** There is no answer, or only a partial one. */
        UNKNOWN,
        FAILING
    }

    public static GateReading unknown(String cause) {
        return new GateReading(Verdict.UNKNOWN, cause, Instant.MAX);
    }

    public boolean isClearAt(Instant now) {
        return verdict == Verdict.CLEAR && now.isBefore(validUntil);
    }
}
