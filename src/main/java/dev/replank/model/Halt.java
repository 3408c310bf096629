package dev.replank.model;

import java.util.List;

/**
 * Why a run stops short.
 *
 * @param waits those that ran out of time, if that is the cause
 */
public record Halt(Cause cause, String reason, List<Wait> waits) {
    /** Who or what stopped it. */
    public enum Cause {
        TIMEOUT,
        FAILURE,
        INTERRUPT,
        /** The run may not, or cannot, write to the cluster any more. */
        CUT_OFF
    }

    public static Halt failure(String reason) {
        return new Halt(Cause.FAILURE, reason, List.of());
    }
}
