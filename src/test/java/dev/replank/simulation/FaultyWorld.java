package dev.replank.simulation;

import dev.replank.loop.World;
import dev.replank.model.Action;
import dev.replank.model.ClusterObject;
import dev.replank.model.Kind;
import dev.replank.model.Outcome;
import dev.replank.model.Outcome.Result;
import dev.replank.model.Signal;
import dev.replank.model.Upgrade;
import dev.replank.plan.world.ModelCluster;
import dev.replank.plan.world.ModelWorld;
import dev.replank.plan.world.State;
import dev.replank.plan.world.Timeline;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/**
 * One process's connection to the model. Its watches lag, each kind by itself; requests and replies are late or lost;
 * the API server goes away; the platform fails; and the process may be interrupted, or die between any two actions.
 */
final class FaultyWorld implements World {
    /** Ends the process with no chance to tidy up. */
    static final class Crash extends Error {}

    private static final Duration SLOWEST_REQUEST = Duration.ofSeconds(3);
    private static final Outcome NO_ANSWER = new Outcome(Result.UNANSWERED, "no answer");

    private final ModelCluster cluster;
    private final Timeline timeline;
    private final Scenario scenario;
    private final Weather weather;
    private final Invariants invariants;
    private final Map<Kind, Instant> watchedUntil = new EnumMap<>(Kind.class);
    private List<Signal> signals = new ArrayList<>();
    private boolean alive = true;
    private boolean away;
    private int outages;

    FaultyWorld(ModelCluster cluster, Scenario scenario, Weather weather, Invariants invariants) {
        this.cluster = cluster;
        this.timeline = cluster.state().timeline();
        this.scenario = scenario;
        this.weather = weather;
        this.invariants = invariants;
    }

    /** Requests that it had sent may still land. */
    void end() {
        alive = false;
    }

    void changed(ClusterObject before, ClusterObject after) {
        if (!alive || away) {
            return;
        }
        Kind kind = (after != null ? after : before).kind();
        Instant due =
                watchedUntil.merge(kind, now().plus(weather.lag()), (one, other) -> one.isAfter(other) ? one : other);
        int stream = outages;
        timeline.after(Duration.between(now(), due), () -> {
            if (stream == outages) {
                signals.add(ModelWorld.signalOf(before, after));
            }
        });
    }

    @Override
    public Instant now() {
        return timeline.now();
    }

    @Override
    public void start(Action action) {
        if (weather.strikes(0.5)) {
            throw new Crash();
        }
        if (weather.strikes(0.2)) {
            signals.add(new Signal.Interrupted());
        }
        if (!away && weather.strikes(0.2)) {
            beginOutage();
        }
        timeline.after(delay(), () -> {
            List<Signal> reply = answer(action);
            timeline.after(delay(), () -> signals.addAll(reply));
        });
    }

    @Override
    public List<Signal> await(Instant deadline) {
        timeline.runUntil(() -> !signals.isEmpty(), deadline);
        if (weather.strikes(0.1)) {
            throw new Crash();
        }
        invariants.checkThatItEnds();
        List<Signal> arrived = signals;
        signals = new ArrayList<>();
        return arrived;
    }

    private boolean isRollingBack() {
        return cluster.state()
                .view()
                .all(Kind.UPGRADE, Upgrade.class)
                .get(0)
                .request()
                .steering()
                .rollback();
    }

    private Duration delay() {
        return weather.strikes(2) ? weather.upTo(SLOWEST_REQUEST) : Duration.ZERO;
    }

    private List<Signal> answer(Action action) {
        boolean call = action instanceof Action.Call;
        Outcome fault = call && !away ? new Outcome(Result.FAILED, "the platform says no") : NO_ANSWER;
        if (away || weather.strikes(call ? 1.5 : 0.5)) {
            return List.of(new Signal.Finished(action, fault));
        }
        List<Signal> reply = invariants.around(action, () -> cluster.perform(action));
        // A rollback takes a failed call at its word unless the cluster shows otherwise, as the docs warn.
        boolean traceless = action instanceof Action.Call made
                && (made.verb() == Action.Call.Verb.UPGRADE_NODE
                        || (made.verb() == Action.Call.Verb.ADD_NODE && (isRollingBack() || !scenario.namesNodes())));
        if (!traceless && weather.strikes(1)) {
            return List.of(new Signal.Finished(action, fault));
        }
        if (call
                && !scenario.namesNodes()
                && ((Signal.Finished) reply.get(0)).outcome().is(Result.DONE)) {
            return List.of(new Signal.Finished(action, Outcome.DONE));
        }
        return reply;
    }

    /** The watches go silent some time before they are found to be broken, and come back with fresh lists. */
    private void beginOutage() {
        away = true;
        outages++;
        Duration unnoticed = weather.upTo(Duration.ofSeconds(25));
        timeline.after(unnoticed, () -> signals.add(new Signal.Away("watches", "connection refused")));
        timeline.after(unnoticed.plus(weather.upTo(Duration.ofMinutes(20))), () -> {
            away = false;
            State state = cluster.state();
            for (Kind kind : Kind.values()) {
                signals.add(new Signal.Listed(kind, state.view().all(kind, ClusterObject.class), state.version()));
            }
            signals.add(new Signal.Back("watches"));
        });
    }
}
