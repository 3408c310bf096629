package dev.replank.model;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How far an upgrade has come. It grows with the pools, the open turns and a bounded number of workloads, not with the
 * cluster.
 *
 * @param message why it halted; else empty
 * @param start null until the engine has looked at the cluster
 * @param stage which part of the cluster it has come to
 * @param turns those that are open
 * @param turnsStarted numbers the turns, and through them the requests to the platform
 * @param rollingBack once set, it stays
 * @param forced the first pods that {@code --on-timeout force} deleted
 */
public record Progress(
        Phase phase,
        String message,
        @Nullable Start start,
        Stage stage,
        List<Turn> turns,
        int turnsStarted,
        boolean rollingBack,
        List<Ref> forced) {
    public static final Progress NONE =
            new Progress(Phase.PENDING, "", null, Stage.NONE, List.of(), 0, false, List.of());

    /** Where an upgrade stands. */
    public enum Phase {
        PENDING,
        RUNNING,
        HALTED,
        PAUSED,
        /** The pods are on green, and blue waits for the user. */
        WAITING,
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
     * @param version the version that new nodes get, with its patch once the control plane has one; null to keep each
     *     node's own
     * @param horizon the nodes that {@code --replace-all} means; else {@link Horizon#NONE}
     * @param pools those with outdated nodes, in the order of their turns
     * @param missing the replicas that workloads already lacked, which no move waits for
     * @param faults what was unhealthy already and still is, with the size of each fault
     * @param moved the workloads that were moved last, oldest first
     */
    public record Start(
            @Nullable Version version,
            Horizon horizon,
            List<Pool> pools,
            Map<Ref, Integer> missing,
            Map<Ref, Integer> faults,
            List<Moved> moved) {
        public Start(
                @Nullable Version version,
                Horizon horizon,
                List<Pool> pools,
                Map<Ref, Integer> missing,
                Map<Ref, Integer> faults) {
            this(version, horizon, pools, missing, faults, List.of());
        }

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
                    missing,
                    faults,
                    moved);
        }

        public Start lacking(Map<Ref, Integer> changed) {
            return new Start(version, horizon, pools, changed, faults, moved);
        }

        public Start withFaults(Map<Ref, Integer> changed) {
            return new Start(version, horizon, pools, missing, changed, moved);
        }

        public Start withMoved(List<Moved> changed) {
            return new Start(version, horizon, pools, missing, faults, changed);
        }

        public Start aimedAt(Version changed) {
            return new Start(changed, horizon, pools, missing, faults, moved);
        }
    }

    /**
     * The part of the cluster that is being worked on.
     *
     * @param lift null if neither the control plane nor its add-ons need anything
     * @param pool the one whose turns may start, as the cluster was found healthy before it; else empty
     * @param shift null unless the strategy is blue-green
     */
    public record Stage(
            @Nullable Lift lift, String pool, @Nullable Shift shift) {
        public static final Stage NONE = new Stage(null, "", null);

        public Stage clearedFor(String name) {
            return new Stage(lift, name, shift);
        }
    }

    /** A pool as it was: its size, and the commonest version and image (or empty) of its outdated nodes. */
    public record Pool(String name, int size, Version version, String image, boolean controlPlane) {}

    public Progress in(Phase changed, String why) {
        return new Progress(changed, why, start, stage, turns, turnsStarted, rollingBack, forced);
    }

    public Progress startingFrom(Start changed) {
        return new Progress(phase, message, changed, stage, turns, turnsStarted, rollingBack, forced);
    }

    public Progress withTurns(List<Turn> changed, int started) {
        return new Progress(phase, message, start, stage, List.copyOf(changed), started, rollingBack, forced);
    }

    public Progress reversed() {
        return new Progress(phase, message, start, stage, turns, turnsStarted, true, forced);
    }

    public Progress withForced(List<Ref> changed) {
        return new Progress(phase, message, start, stage, turns, turnsStarted, rollingBack, changed);
    }

    public Progress at(Stage changed) {
        return new Progress(phase, message, start, changed, turns, turnsStarted, rollingBack, forced);
    }

    public Progress lifted(Lift changed) {
        return at(new Stage(changed, stage.pool(), stage.shift()));
    }

    public Progress shifted(Shift changed) {
        return at(new Stage(stage.lift(), stage.pool(), changed));
    }

    public boolean isPastReturn() {
        Shift shift = stage.shift();
        return shift != null && shift.isPastReturn();
    }

    /** The control plane's upgrade, unless there is none or it is over. A rollback leaves it where it is. */
    public @Nullable Lift openLift() {
        Lift lift = stage.lift();
        return lift == null || lift.step() == Lift.Step.DONE || rollingBack ? null : lift;
    }

    public boolean movesControlPlane() {
        Lift lift = stage.lift();
        Version version = start == null ? null : start.version();
        return lift != null && version != null && version.isNewerThan(lift.from());
    }
}
