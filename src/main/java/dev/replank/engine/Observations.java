package dev.replank.engine;

import dev.replank.api.MovedWorkload;
import dev.replank.api.Upgrade;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Ref;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the cluster does not hold: actions under way, their outcomes, and how long each wait has lasted. Losing these
 * only repeats a call that is safe to repeat, or restarts a timer.
 */
public interface Observations {
    /**
     * The latest outcome of an action.
     *
     * @param setbacks how many tries in a row have not been done
     * @param done how many tries have been done in all
     */
    record Attempt(Outcome outcome, Instant at, int setbacks, int done) {}

    /**
     * A pod that was ready, and has lately lost its readiness or restarted.
     *
     * @param restarts how many were seen since the pod was last steady
     * @param outage how long it was last not ready; zero while that lasts
     * @param trouble the latest that its status gave, which is gone from there once it starts again
     */
    record Relapse(Ref pod, int restarts, Duration outage, String trouble) {
        /** A pod that has been ready for this long starts afresh. */
        public static final Duration FORGOTTEN = Duration.ofMinutes(3);

        public boolean keepsRestarting() {
            return restarts >= 2;
        }
    }

    Collection<Action> underWay();

    boolean isUnderWay(Action.Key key);

    @Nullable
    Attempt lastAttempt(Action.Key key);

    /** The UIDs of pods that are being evicted or deleted, or have been, whether or not the view shows it yet. */
    Set<String> leaving();

    /** The evictions and deletions tried on a node in its current drain, one for each pod. */
    Collection<Action.Write> departures(String node);

    /** Whether the pod came to its node after the first departure of that node's current drain. */
    boolean isNewcomer(Pod pod);

    /** Whether a starting pod may be evicted for a better place. Each of its released siblings earns a few such tries. */
    boolean hasSecondChance(Pod starting);

    /** How long a timer has run; zero if it has not been started. */
    Duration elapsed(Timer timer);

    /** Those that have been started and not cancelled. */
    Set<Timer> timers();

    /** The progress at which the timer was last restarted; null if it never was. */
    @Nullable
    Set<?> progressAt(Timer timer);

    /** For how long a ready pod has been watched being so; null if it was ready before the run. */
    @Nullable
    Duration readyFor(Pod pod);

    /** By the pods' UIDs. */
    Map<String, Relapse> relapses();

    /** The workload as it was before its move, if any record that this run has seen held it. */
    @Nullable
    MovedWorkload moved(Ref workload);

    /** The first upgrade that the run saw under this name, as it was last seen. It may have been deleted since. */
    @Nullable
    Upgrade upgrade(String name);

    /** How a probe's latest request failed; empty while all succeed. */
    String probeFailure();

    GateReading gates();

    /** Why the run is stopping, or null while it goes on. */
    @Nullable
    Halt halt();
}
