package dev.replank.simulation;

import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static dev.replank.sandbox.WorkloadBuilder.statefulSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.engine.Driver;
import dev.replank.engine.UpgradeEngine;
import dev.replank.loop.Loop;
import dev.replank.model.Action;
import dev.replank.model.Ending;
import dev.replank.model.Kind;
import dev.replank.model.Pod;
import dev.replank.model.PodStatus;
import dev.replank.model.Progress;
import dev.replank.model.Strategy;
import dev.replank.model.Upgrade;
import dev.replank.model.View;
import dev.replank.plan.Models;
import dev.replank.plan.world.Behaviour;
import dev.replank.plan.world.ModelCluster;
import dev.replank.plan.world.ModelWorld;
import dev.replank.plan.world.State;
import dev.replank.sandbox.ClusterBuilder;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** False halts are faults too: in a large cluster some pod is always unready, and that is not the upgrade's doing. */
class BusyClusterTest {
    private static final int NODES = 200;

    /** Pods behave by their workload's name, the same on old nodes and on new ones. */
    private record Flapping(Random random) implements Behaviour {
        @Override
        public Duration boot(Action.Call call) {
            return Duration.ofSeconds(60 + random.nextInt(60));
        }

        @Override
        public Duration start(Pod pod, View view) {
            return Duration.ofSeconds(1 + random.nextInt(15));
        }

        @Override
        public Duration uptime(Pod pod, View view) {
            if (pod.name().startsWith("crashing")) {
                return Duration.ofSeconds(5);
            }
            return pod.name().startsWith("flaky") ? Duration.ofSeconds(600 + random.nextInt(1_200)) : null;
        }

        @Override
        public Duration stop(Pod pod) {
            return Duration.ofSeconds(5);
        }

        @Override
        public Duration reaction() {
            return Duration.ZERO;
        }
    }

    private final Random random = new Random(1);
    private int readinessLost;

    @Test
    void twoHundredNodesWhosePodsFlapAsTheyDidBeforeTheRunAreUpgradedWithNoHalt() {
        var builder = ClusterBuilder.cluster().nodes(NODES);
        IntStream.range(0, 240)
                .forEach(i -> builder.with(deployment("steady-" + i).replicas(3)));
        IntStream.range(0, 60)
                .forEach(i -> builder.with(deployment("flaky-" + i).replicas(3).maxUnavailable(1)));
        IntStream.range(0, 10)
                .forEach(i ->
                        builder.with(statefulSet("flaky-db-" + i).replicas(3).maxUnavailable(1)));
        IntStream.range(0, 4)
                .forEach(i -> builder.with(deployment("crashing-" + i).replicas(1 + i % 2)));
        var cluster =
                new ModelCluster(Models.snapshot(builder), Models.CONTROL_PLANE, Models.NOW, new Flapping(random));
        State state = cluster.state();
        failAReadinessProbeEveryFewSeconds(state);
        state.timeline().runUntil(() -> false, Models.NOW.plus(Duration.ofHours(1)));
        state.put(new Upgrade(state.newMeta("", "busy"), Models.request(Strategy.SURGE, 10, 0), Progress.NONE));
        state.watch((before, after) -> {
            if (before instanceof Pod was
                    && was.serving()
                    && after instanceof Pod is
                    && !is.status().ready()) {
                readinessLost += state.view().node(is.node()).kubelet().equals(Models.CONTROL_PLANE) ? 1 : 0;
            }
        });
        var world = new ModelWorld(cluster);

        Ending ending = new Loop(world, world.store(), event -> {})
                .run(new UpgradeEngine("busy", new Driver(Models.CONTROL_PLANE, false, Driver.ASSUMED, null)));

        assertThat(ending).isEqualTo(Ending.DONE);
        assertThat(state.view().nodes())
                .hasSize(NODES)
                .allMatch(node -> node.kubelet().equals(Models.CONTROL_PLANE));
        assertThat(readinessLost)
                .as("the times that a pod on a new node lost its readiness")
                .isGreaterThan(200);
    }

    /** Some steady pod is unready for ten seconds, with no restart. */
    private void failAReadinessProbeEveryFewSeconds(State state) {
        state.timeline().after(Duration.ofSeconds(1 + random.nextInt(10)), () -> {
            List<Pod> pods = state.view().all(Kind.POD, Pod.class);
            Pod pod = pods.get(random.nextInt(pods.size()));
            if (pod.serving() && pod.name().startsWith("steady")) {
                setReady(state, pod, false);
                state.timeline().after(Duration.ofSeconds(10), () -> setReady(state, pod, true));
            }
            failAReadinessProbeEveryFewSeconds(state);
        });
    }

    private static void setReady(State state, Pod pod, boolean ready) {
        Pod current = state.current(pod);
        if (current != null) {
            state.put(current.withStatus(new PodStatus(
                    PodStatus.Phase.RUNNING, ready, state.timeline().now(), false, 0, "")));
        }
    }
}
