package dev.replank.model;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How far an upgrade has come. It grows with the pools, the open turns and the workloads that were already ailing,
 * not with the cluster.
 *
 * @param message why it halted; else empty
 * @param start null until the engine has looked at the cluster
 * @param turns those that are open
 * @param turnsStarted numbers the turns, and through them the requests to the platform
 * @param rollingBack once set, it stays
 * @param forced the first pods that {@code --on-timeout force} deleted
 */
public record Progress(
        Phase phase,
        String message,
        @Nullable Start start,
        List<Turn> turns,
        int turnsStarted,
        boolean rollingBack,
        List<Ref> forced) {
    public static final Progress NONE = new Progress(Phase.PENDING, "", null, List.of(), 0, false, List.of());

    /** Where an upgrade stands. */
    public enum Phase {
        PENDING,
        RUNNING,
        HALTED,
        PAUSED,
        /** Every node is done, and the last marks are being lifted. */
        FINISHING,
        COMPLETE,
        ROLLED_BACK;

        public boolean isFinal() {
            return this == COMPLETE || this == ROLLED_BACK;
        }
    }

    /**
     * What was found and settled before the first change.
     *
     * @param version the full version that new nodes get; null to keep each node's own
     * @param horizon the nodes that {@code --replace-all} means; else {@link Horizon#NONE}
     * @param pools those with outdated nodes, in the order of their turns
     * @param missing the replicas that workloads already lacked, which no move waits for
     */
    public record Start(@Nullable Version version, Horizon horizon, List<Pool> pools, Map<Ref, Integer> missing) {
        public @Nullable Pool pool(String name) {
            return pools.stream()
                    .filter(pool -> pool.name().equals(name))
                    .findFirst()
                    .orElse(null);
        }

        public Start with(Pool pool) {
            return new Start(
                    version,
                    horizon,
                    Stream.concat(pools.stream(), Stream.of(pool)).toList(),
                    missing);
        }
    }

    /** A pool as it was: its size, and the commonest version and image (or empty) of its outdated nodes. */
    public record Pool(String name, int size, Version version, String image, boolean controlPlane) {}

    public Progress in(Phase changed, String why) {
        return new Progress(changed, why, start, turns, turnsStarted, rollingBack, forced);
    }

    public Progress startingFrom(Start changed) {
        return new Progress(phase, message, changed, turns, turnsStarted, rollingBack, forced);
    }

    public Progress withTurns(List<Turn> changed, int started) {
        return new Progress(phase, message, start, List.copyOf(changed), started, rollingBack, forced);
    }

    public Progress reversed() {
        return new Progress(phase, message, start, turns, turnsStarted, true, forced);
    }

    public Progress withForced(List<Ref> changed) {
        return new Progress(phase, message, start, turns, turnsStarted, rollingBack, changed);
    }
}
