package dev.replank.rules.scheduling;

import java.util.function.Supplier;

/**
 * Why a pod cannot go to a node.
 *
 * @param words the constraint; for {@code RESOURCES}, the name of the resource; for {@code VOLUME_SLOTS}, that of the CSI driver
 */
public record FilterFailure(Cause cause, Supplier<String> words) {
    /** Most failures are never told, so their words are made only here. */
    public String detail() {
        return words.get();
    }

    /** In the order in which they are tried, so a later one means a nearer miss. */
    public enum Cause {
        SELECTOR,
        TAINT,
        VOLUME,
        AFFINITY,
        ANTI_AFFINITY,
        SPREAD,
        HOST_PORT,
        RESOURCES,
        VOLUME_SLOTS;

        /** Whether the node would do if it were emptier. */
        public boolean isCapacity() {
            return this == HOST_PORT || this == RESOURCES || this == VOLUME_SLOTS;
        }
    }
}
