package dev.replank.cluster;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A node's taint.
 *
 * @param value empty if it has none
 * @param added its {@code timeAdded}, kept because a patch rewrites the whole list
 */
public record Taint(
        String key, String value, String effect, @Nullable Instant added) {
    public static final String NO_SCHEDULE = "NoSchedule";
    private static final String PREFER_NO_SCHEDULE = "PreferNoSchedule";

    /** Steers pods away from a node that has yet to be upgraded. */
    public static final Taint OUTDATED = new Taint("replank.dev/outdated", "", PREFER_NO_SCHEDULE, null);

    /** What a pod must tolerate to be placed on a cordoned node. */
    public static final Taint CORDONED = new Taint("node.kubernetes.io/unschedulable", "", NO_SCHEDULE, null);

    public boolean isHard() {
        return !effect.equals(PREFER_NO_SCHEDULE);
    }

    /** Whether Kubernetes sets it to mirror a temporary condition of the node. */
    public boolean isCondition() {
        return key.startsWith("node.kubernetes.io/") || key.startsWith("node.cloudprovider.kubernetes.io/");
    }

    @Override
    public String toString() {
        return key + (value.isEmpty() ? "" : "=" + value) + ":" + effect;
    }

    /** The key of the taint that Karpenter gives a node that it is taking away. */
    public static final String DISRUPTED = "karpenter.sh/disrupted";
}
