package dev.replank.engine;

import dev.replank.loop.Loop;
import dev.replank.loop.World;
import dev.replank.model.Action;
import dev.replank.model.Ending;
import dev.replank.model.Event;
import dev.replank.model.Outcome;
import dev.replank.model.Progress;
import dev.replank.model.Ref;
import dev.replank.model.Request;
import dev.replank.model.Signal;
import dev.replank.model.Store;
import dev.replank.model.Upgrade;
import dev.replank.model.Version;
import dev.replank.model.Words;
import dev.replank.plan.Assumptions;
import dev.replank.plan.Models;
import dev.replank.plan.world.ModelCluster;
import dev.replank.plan.world.ModelWorld;
import dev.replank.plan.world.State;
import dev.replank.sandbox.ClusterBuilder;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/** An upgrade on the model in which a test can step in, with the user's own timeouts. */
final class Run {
    final ModelCluster cluster;
    final State state;
    final List<Event> events = new ArrayList<>();

    private final Upgrade upgrade;
    private Function<Action, Outcome> answers = action -> null;
    private final List<Signal> injected = new ArrayList<>();
    private Set<Action.Call.Verb> verbs = Set.of();
    private Ref self;

    Run(ClusterBuilder builder, Request request) {
        this(Models.snapshot(builder), request, Models.CONTROL_PLANE);
    }

    Run(Store snapshot, Request request, Version controlPlane) {
        cluster = new ModelCluster(snapshot, controlPlane, Models.NOW, new Assumptions(snapshot, Models.NOW));
        state = cluster.state();
        upgrade = (Upgrade) state.put(new Upgrade(state.newMeta("", "test"), request, Progress.NONE));
    }

    /** Answers actions in the cluster's place, where the function does not return null. */
    Run answering(Function<Action, Outcome> function) {
        answers = function;
        return this;
    }

    Run offering(Action.Call.Verb... optional) {
        verbs = Set.of(optional);
        return this;
    }

    Run from(Ref ownPod) {
        self = ownPod;
        return this;
    }

    void after(Duration delay, Runnable event) {
        state.timeline().after(delay, event);
    }

    void send(Signal signal) {
        injected.add(signal);
    }

    Ending go() {
        var model = new ModelWorld(cluster);
        var world = new World() {
            @Override
            public Instant now() {
                return model.now();
            }

            @Override
            public void start(Action action) {
                Outcome outcome = answers.apply(action);
                if (outcome == null) {
                    model.start(action);
                } else {
                    send(new Signal.Finished(action, outcome));
                }
            }

            @Override
            public List<Signal> await(Instant deadline) {
                Instant soon = now().plusSeconds(1);
                var signals = new ArrayList<>(
                        model.await(!injected.isEmpty() ? now() : soon.isBefore(deadline) ? soon : deadline));
                signals.addAll(injected);
                injected.clear();
                return signals;
            }
        };
        var driver = new Driver(cluster.controlPlane(), false, verbs, self);
        return new Loop(world, model.store(), events::add).run(new UpgradeEngine(upgrade.name(), driver));
    }

    <T extends Action> List<T> began(Class<T> type) {
        return events.stream()
                .filter(Event.Began.class::isInstance)
                .map(event -> ((Event.Began) event).action())
                .filter(type::isInstance)
                .map(type::cast)
                .toList();
    }

    /** Each call to the platform, as its verb, node and version. */
    List<String> calls() {
        return began(Action.Call.class).stream()
                .map(call -> Words.of(call.verb()) + " " + call.node() + " " + call.version())
                .toList();
    }

    List<String> removed() {
        return began(Action.Call.class).stream()
                .filter(call -> call.verb() == Action.Call.Verb.REMOVE_NODE)
                .map(Action.Call::node)
                .toList();
    }
}
