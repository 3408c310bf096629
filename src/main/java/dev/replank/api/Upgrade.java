package dev.replank.api;

import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Kind;
import dev.replank.cluster.ObjectMeta;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The {@code Upgrade} resource.
 *
 * @param generation {@code metadata.generation}; 0 if no API server has stored the object
 * @param lastTransitionTime of the condition {@code Complete}; null until a status has been stored
 */
public record Upgrade(
        ObjectMeta meta,
        UpgradeSpec spec,
        UpgradeStatus status,
        int generation,
        @Nullable Instant lastTransitionTime) implements ClusterObject {
    public Upgrade(ObjectMeta meta, UpgradeSpec spec, UpgradeStatus status) {
        this(meta, spec, status, 0, null);
    }

    @Override
    public Kind kind() {
        return Kind.UPGRADE;
    }

    /** Whether a run with the other spec continues this upgrade. A rollback cannot be cancelled, unless it came too late to start. */
    public boolean isCarriedOnBy(UpgradeSpec other) {
        return spec.sameJobAs(other)
                && (other.controls().rollback() || !spec.controls().rollback() || isIrreversible());
    }

    /** Whether it is too late for a rollback. */
    public boolean isIrreversible() {
        return status.isIrreversible() || (spec.rollingUpdate().strategy() == Strategy.PLATFORM && hasBegun());
    }

    /** Whether a driver has looked at the cluster and recorded its start. */
    public boolean hasBegun() {
        return status.start() != null;
    }

    public boolean finished() {
        return status.phase().isFinal();
    }

    /** When a finished upgrade ended. One whose status does not say counts from its creation. */
    public Instant endedAt() {
        return Objects.requireNonNullElse(lastTransitionTime, meta.created());
    }
}
