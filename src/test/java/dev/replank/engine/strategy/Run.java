package dev.replank.engine.strategy;

import dev.replank.api.Capabilities;
import dev.replank.api.Capability;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Node;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodStatus;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Selector;
import dev.replank.cluster.Version;
import dev.replank.cluster.cache.Store;
import dev.replank.cluster.cache.View;
import dev.replank.engine.Action;
import dev.replank.engine.Call;
import dev.replank.engine.Calls;
import dev.replank.engine.Engine;
import dev.replank.engine.Outcome;
import dev.replank.engine.RunEvent;
import dev.replank.engine.RunResult;
import dev.replank.engine.Signal;
import dev.replank.engine.loop.Loop;
import dev.replank.engine.loop.World;
import dev.replank.engine.node.RunnerInfo;
import dev.replank.plan.Assumptions;
import dev.replank.plan.Models;
import dev.replank.plan.sim.Behaviour;
import dev.replank.plan.sim.ModelCluster;
import dev.replank.plan.sim.ModelStore;
import dev.replank.plan.sim.ModelWorld;
import dev.replank.rules.FindingCode;
import dev.replank.sandbox.ClusterBuilder;
import dev.replank.text.Words;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;

/** An upgrade on the model in which a test can step in, with the user's own timeouts. */
final class Run {
    final ModelCluster cluster;
    final ModelStore store;
    final List<RunEvent> events = new ArrayList<>();

    final Map<String, Duration> longestUpdates = new HashMap<>();

    private Upgrade upgrade;
    private Function<Action, Outcome> answers = action -> null;
    private final List<Signal> injected = new ArrayList<>();
    private Set<Capability> verbs = Set.of();
    private final Deque<Signal> overdue = new ArrayDeque<>();
    private Ref self;
    private BiFunction<Pod, View, Duration> uptime = (pod, view) -> null;
    private Predicate<Pod> isLockedOut = pod -> false;
    private Duration podLag = Duration.ZERO;
    private Duration clockError = Duration.ZERO;
    private Duration suspension = Duration.ZERO;
    private Consumer<RunEvent> listener = event -> {};

    Run(ClusterBuilder builder, UpgradeSpec spec) {
        this(Models.snapshot(builder), spec, Models.CONTROL_PLANE);
    }

    Run(Store snapshot, UpgradeSpec spec, Version controlPlane) {
        var usual = new Assumptions(snapshot, Models.NOW);
        cluster = new ModelCluster(snapshot, controlPlane, Models.NOW, new Behaviour() {
            @Override
            public Duration boot(Call call) {
                return usual.boot(call);
            }

            @Override
            public Duration start(Pod pod, View view) {
                return isLockedOut.test(pod) ? null : usual.start(pod, view);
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
        store = cluster.store();
        upgrade = (Upgrade) store.put(new Upgrade(store.newMeta("", "test"), spec, UpgradeStatus.NONE));
    }

    /** Answers actions in the cluster's place, where the function does not return null. */
    Run answering(Function<Action, Outcome> function) {
        answers = function;
        return this;
    }

    Run offering(Capability... optional) {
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

    /** A pod of these apps is ready only while it holds the app's lock, which it gets once the holder has gone. */
    Run withLeaderLocks(String... apps) {
        isLockedOut = pod -> List.of(apps).contains(pod.labels().get("app"))
                && podsOf(pod.labels().get("app")).size() > 1;
        store.watch((before, after) -> {
            if (after == null
                    && before instanceof Pod gone
                    && List.of(apps).contains(gone.labels().get("app"))) {
                after(
                        Duration.ofSeconds(15),
                        () -> podsOf(gone.labels().get("app")).stream()
                                .filter(Pod::unready)
                                .limit(1)
                                .forEach(next -> store.put(next.withStatus(new PodStatus(
                                        PodStatus.Phase.RUNNING,
                                        true,
                                        store.clock().now(),
                                        false,
                                        0,
                                        "")))));
            }
        });
        return this;
    }

    Run whereNoPodTurnsReady() {
        isLockedOut = pod -> true;
        return this;
    }

    /** When each of these actions began, since the model did. It fills as the run goes. */
    List<Duration> timesOf(Predicate<Action> which) {
        List<Duration> times = new ArrayList<>();
        listener = listener.andThen(event -> {
            if (event instanceof RunEvent.Began began && which.test(began.action())) {
                times.add(elapsed());
            }
        });
        return times;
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

    Run telling(Consumer<RunEvent> another) {
        listener = another;
        return this;
    }

    /** The process sleeps for so long, as under a closed lid, while the cluster goes on. */
    void suspend(Duration time) {
        suspension = time;
    }

    Upgrade upgrade() {
        return store.current(upgrade);
    }

    void rollBack(String image) {
        Upgrade now = upgrade();
        store.put(new Upgrade(
                now.meta(),
                now.spec().withControls(new UpgradeSpec.Controls(false, true, image, false)),
                now.status()));
    }

    /** From now on the run is of another Upgrade, which is made a day later. */
    void dayLater(String name, UpgradeSpec spec) {
        Upgrade last = upgrade();
        store.put(new Upgrade(
                last.meta(), last.spec(), last.status(), 0, store.clock().now()));
        var model = new ModelWorld(cluster);
        Instant then = model.now().plus(Duration.ofDays(1));
        while (model.now().isBefore(then)) {
            model.await(then);
        }
        events.clear();
        upgrade = (Upgrade) store.put(new Upgrade(store.newMeta("", name), spec, UpgradeStatus.NONE));
    }

    /** The time since the model began. */
    Duration elapsed() {
        return Duration.between(Models.NOW, store.clock().now());
    }

    List<Pod> podsOf(String app) {
        return store.view().podsMatching("default", Selector.of(Map.of("app", app)));
    }

    /** The warnings with this code, each as its message and its fix. */
    List<String> warnings(FindingCode code) {
        return events.stream()
                .filter(RunEvent.Warned.class::isInstance)
                .map(event -> ((RunEvent.Warned) event).finding())
                .filter(finding -> finding.code() == code)
                .map(finding -> finding.message() + " " + finding.fix())
                .toList();
    }

    void after(Duration delay, Runnable event) {
        store.clock().after(delay, event);
    }

    void send(Signal signal) {
        injected.add(signal);
    }

    RunResult go() {
        return go((view, own) -> own);
    }

    /** Drives an engine that wraps or replaces the upgrade's own. */
    RunResult go(BiFunction<View, Engine, Engine> engine) {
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
        var runner =
                new RunnerInfo(cluster.controlPlane(), false, new Capabilities(verbs, Map.of(), longestUpdates), self);
        return new Loop(world, model.store(), listener.andThen(events::add))
                .run(engine.apply(model.store(), new UpgradeEngine(upgrade.name(), runner)));
    }

    <T extends Action> List<T> began(Class<T> type) {
        return events.stream()
                .filter(RunEvent.Began.class::isInstance)
                .map(event -> ((RunEvent.Began) event).action())
                .filter(type::isInstance)
                .map(type::cast)
                .toList();
    }

    /** Each call to the platform, as its verb, node and version. */
    List<String> calls() {
        return began(Call.class).stream()
                .map(call -> Words.of(call.capability()) + " " + Calls.node(call) + " " + Calls.version(call))
                .toList();
    }

    List<String> removed() {
        return began(Call.class).stream()
                .filter(call -> call.capability() == Capability.REMOVE_NODE)
                .map(Calls::node)
                .toList();
    }
}
