package dev.replank.engine;

import dev.replank.loop.Loop;
import dev.replank.model.Action;
import dev.replank.model.Ending;
import dev.replank.model.Event;
import dev.replank.model.Kind;
import dev.replank.model.Pod;
import dev.replank.model.Ref;
import dev.replank.model.Release;
import dev.replank.model.Selector;
import dev.replank.model.Store;
import dev.replank.model.Wait;
import dev.replank.model.Workload;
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

/** A cluster on the model, for the engines that move pods with no upgrade. */
public final class Moving {
    public static final Duration LIMIT = Duration.ofMinutes(10);

    private static final int MOST_ACTIONS = 500;

    public final State state;
    private final ModelCluster cluster;
    private final List<Action> actions = new ArrayList<>();

    public Moving(ClusterBuilder builder) {
        Store snapshot = Models.snapshot(builder);
        cluster = new ModelCluster(snapshot, Models.CONTROL_PLANE, Models.NOW, new Assumptions(snapshot, Models.NOW));
        state = cluster.state();
    }

    public Ending run(Engine engine) {
        var world = new ModelWorld(cluster);
        return new Loop(world, world.store(), event -> {
                    if (event instanceof Event.Began began
                            && actions.add(began.action())
                            && actions.size() > MOST_ACTIONS) {
                        throw new AssertionError(
                                "It does not end: " + began.action().describe());
                    }
                })
                .run(engine);
    }

    Ending drain(String node, Selector pods) {
        cordon(node, true);
        var request = new DrainRequest(node, pods, false, false, null, null, Wait.UNLIMITED, LIMIT, LIMIT);
        return run(new DrainEngine(request, state.view()));
    }

    Ending repair() {
        return run(RepairEngine.of(state.view().releasedPods(), List.of(), LIMIT));
    }

    public void cordon(String node, boolean cordoned) {
        state.put(state.view().node(node).withCordon(cordoned));
    }

    /** Releases the Deployment's first pod, as a process that is then killed. */
    public Pod release(String app, String actor, Instant deadline) {
        Pod pod = pods(app).get(0);
        return (Pod) state.put(pod.withMeta(new Release("h1", actor, deadline).applyTo(pod.meta(), deployment(app))));
    }

    public void pass(Duration time) {
        state.timeline().runUntil(() -> false, state.timeline().now().plus(time));
    }

    Workload deployment(String app) {
        return state.view().get(Ref.of(Kind.DEPLOYMENT, "default", app), Workload.class);
    }

    public List<Pod> pods(String app) {
        return state.view().all(Kind.POD, Pod.class).stream()
                .filter(pod -> pod.name().startsWith(app + "-") && pod.active())
                .toList();
    }

    public <T extends Action> List<T> began(Class<T> type) {
        return actions.stream().filter(type::isInstance).map(type::cast).toList();
    }
}
