package dev.replank.engine;

import dev.replank.loop.Loop;
import dev.replank.loop.World;
import dev.replank.model.Action;
import dev.replank.model.Code;
import dev.replank.model.Ending;
import dev.replank.model.Event;
import dev.replank.model.Node;
import dev.replank.model.Outcome;
import dev.replank.model.Pod;
import dev.replank.model.Progress;
import dev.replank.model.Ref;
import dev.replank.model.Request;
import dev.replank.model.Selector;
import dev.replank.model.Signal;
import dev.replank.model.Store;
import dev.replank.model.Upgrade;
import dev.replank.model.Version;
import dev.replank.model.View;
import dev.replank.model.Words;
import dev.replank.plan.Assumptions;
import dev.replank.plan.Models;
import dev.replank.plan.world.Behaviour;
import dev.replank.plan.world.ModelCluster;
import dev.replank.plan.world.ModelWorld;
import dev.replank.plan.world.State;
import dev.replank.sandbox.ClusterBuilder;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Consumer;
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
    private final Deque<Signal> overdue = new ArrayDeque<>();
    private Ref self;
    private BiFunction<Pod, View, Duration> uptime = (pod, view) -> null;
    private Duration podLag = Duration.ZERO;
    private Duration clockError = Duration.ZERO;
    private Duration suspension = Duration.ZERO;
    private Consumer<Event> listener = event -> {};

    Run(ClusterBuilder builder, Request request) {
        this(Models.snapshot(builder), request, Models.CONTROL_PLANE);
    }

    Run(Store snapshot, Request request, Version controlPlane) {
        var usual = new Assumptions(snapshot, Models.NOW);
        cluster = new ModelCluster(snapshot, controlPlane, Models.NOW, new Behaviour() {
            @Override
            public Duration boot(Action.Call call) {
                return usual.boot(call);
            }

            @Override
            public Duration start(Pod pod, View view) {
                return usual.start(pod, view);
            }

            @Override
            public Duration uptime(Pod pod, View view) {
                return uptime.apply(pod, view);
            }

            @Override
            public Duration stop(Pod pod) {
                return usual.stop(pod);
            }

            @Override
            public Duration reaction() {
                return usual.reaction();
            }
        });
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

    /** Pods that start from now on crash once they have been ready for so long, where the function does not return null. */
    Run crashing(BiFunction<Pod, View, Duration> function) {
        uptime = function;
        return this;
    }

    /** On an upgraded node, each pod crashes 2 s after it turns ready. */
    Run withBadImage() {
        return crashing((pod, view) -> isUpgraded(view.node(pod.node())) ? Duration.ofSeconds(2) : null);
    }

    static boolean isUpgraded(Node node) {
        return node != null && node.kubelet().sameMinor(Models.CONTROL_PLANE);
    }

    /** The watch on pods is this much behind, and shows one change at a time. */
    Run laggingBy(Duration lag) {
        podLag = lag;
        return this;
    }

    /** The process's clock is this much ahead of the cluster's. */
    Run fastBy(Duration error) {
        clockError = error;
        return this;
    }

    Run telling(Consumer<Event> another) {
        listener = another;
        return this;
    }

    /** The process sleeps for so long, as under a closed lid, while the cluster goes on. */
    void suspend(Duration time) {
        suspension = time;
    }

    Upgrade upgrade() {
        return state.current(upgrade);
    }

    void rollBack(String image) {
        Upgrade now = upgrade();
        state.put(new Upgrade(
                now.meta(), now.request().steered(new Request.Steering(false, true, image)), now.progress()));
    }

    /** The time since the model began. */
    Duration elapsed() {
        return Duration.between(Models.NOW, state.timeline().now());
    }

    List<Pod> podsOf(String app) {
        return state.view().podsMatching("default", Selector.of(Map.of("app", app)));
    }

    /** The warnings with this code, each as its message and its fix. */
    List<String> warnings(Code code) {
        return events.stream()
                .filter(Event.Warned.class::isInstance)
                .map(event -> ((Event.Warned) event).finding())
                .filter(finding -> finding.code() == code)
                .map(finding -> finding.message() + " " + finding.fix())
                .toList();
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
                return model.now().plus(clockError);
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
                Instant soon = model.now().plusSeconds(1);
                Instant due = deadline.minus(clockError);
                var signals = new ArrayList<>(
                        model.await(!injected.isEmpty() ? model.now() : soon.isBefore(due) ? soon : due));
                if (!suspension.isZero()) {
                    Instant woken = model.now().plus(suspension);
                    suspension = Duration.ZERO;
                    while (model.now().isBefore(woken)) {
                        signals.addAll(model.await(woken));
                    }
                }
                if (!podLag.isZero()) {
                    signals.removeIf(this::isDelayed);
                }
                if (!overdue.isEmpty()) {
                    signals.add(overdue.remove());
                }
                signals.addAll(injected);
                injected.clear();
                return signals;
            }

            @Override
            public Duration heartbeat() {
                return Duration.ofSeconds(1);
            }

            private boolean isDelayed(Signal signal) {
                boolean ofPod = signal instanceof Signal.Changed changed
                        ? changed.object() instanceof Pod pod && !(pod.released() && pod.active())
                        : signal instanceof Signal.Removed removed
                                && removed.ref().kind().equals("Pod");
                if (ofPod) {
                    after(podLag, () -> overdue.add(signal));
                }
                return ofPod;
            }
        };
        var driver = new Driver(cluster.controlPlane(), false, verbs, self);
        return new Loop(world, model.store(), listener.andThen(events::add))
                .run(new UpgradeEngine(upgrade.name(), driver));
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
