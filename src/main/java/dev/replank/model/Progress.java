package dev.replank.model;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How far an upgrade has come. It grows with the pools, the open turns and the workloads that were already ailing,
 * not with the cluster.
 *
 * @param message why it halted; else empty
 * @param start null until the engine has looked at the cluster
 * @param turns those that are open
 * @param turnsStarted numbers the turns, and through them the requests to the platform
 */
public record Progress(
        Phase phase, String message, @Nullable Start start, List<Turn> turns, int turnsStarted) {
    public static final Progress NONE = new Progress(Phase.PENDING, "", null, List.of(), 0);

    /** Only {@code COMPLETE} is finished. */
    public enum Phase {
        PENDING,
        RUNNING,
        HALTED,
        /** Every node is done, and the last marks are being lifted. */
        FINISHING,
        COMPLETE
    }

    /**
     * What was found and settled before the first change.
     *
     * @param version the full version that new nodes get; null to keep each node's own
     * @param horizon the nodes that {@code --replace-all} means; else {@link Horizon#NONE}
     * @param pools those with outdated nodes, in the order of their turns
     * @param missing the replicas that workloads already lacked, which no move waits for
     */
    public record Start(@Nullable Version version, Horizon horizon, List<Pool> pools, Map<Ref, Integer> missing) {}

    /** A pool as it was: its size, and the commonest version and image (or empty) of its outdated nodes. */
    public record Pool(String name, int size, Version version, String image, boolean controlPlane) {}

    public Progress in(Phase changed, String why) {
        return new Progress(changed, why, start, turns, turnsStarted);
    }

    public Progress withTurns(List<Turn> changed, int started) {
        return new Progress(phase, message, start, List.copyOf(changed), started);
    }
}
