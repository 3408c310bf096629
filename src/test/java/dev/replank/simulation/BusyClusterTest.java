package dev.replank.simulation;

import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static dev.replank.sandbox.WorkloadBuilder.statefulSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.api.Capabilities;
import dev.replank.api.Strategy;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodStatus;
import dev.replank.cluster.cache.View;
import dev.replank.engine.Call;
import dev.replank.engine.RunResult;
import dev.replank.engine.loop.Loop;
import dev.replank.engine.node.RunnerInfo;
import dev.replank.engine.strategy.UpgradeEngine;
import dev.replank.plan.Models;
import dev.replank.plan.sim.Behaviour;
import dev.replank.plan.sim.ModelCluster;
import dev.replank.plan.sim.ModelStore;
import dev.replank.plan.sim.ModelWorld;
import dev.replank.sandbox.ClusterBuilder;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** False halts are faults too: in a large cluster some pod is always unready, and that is not the upgrade's doing. */
@Tag("long")
class BusyClusterTest {
    private static final int NODES = 200;

    /** Pods behave by their workload's name, the same on old nodes and on new ones. */
    private record Flapping(Random random) implements Behaviour {
        @Override
        public Duration boot(Call call) {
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
        ModelStore store = cluster.store();
        failAReadinessProbeEveryFewSeconds(store);
        store.clock().runUntil(() -> false, Models.NOW.plus(Duration.ofHours(1)));
        store.put(new Upgrade(store.newMeta("", "busy"), Models.request(Strategy.SURGE, 10, 0), UpgradeStatus.NONE));
        store.watch((before, after) -> {
            if (before instanceof Pod was
                    && was.serving()
                    && after instanceof Pod is
                    && !is.status().ready()) {
                readinessLost += store.view().node(is.node()).kubelet().equals(Models.CONTROL_PLANE) ? 1 : 0;
            }
        });
        var world = new ModelWorld(cluster);

        RunResult result = new Loop(world, world.store(), event -> {})
                .run(new UpgradeEngine(
                        "busy", new RunnerInfo(Models.CONTROL_PLANE, false, Capabilities.ASSUMED, null)));

        assertThat(result).isEqualTo(RunResult.DONE);
        assertThat(store.view().nodes())
                .hasSize(NODES)
                .allMatch(node -> node.kubelet().equals(Models.CONTROL_PLANE));
        assertThat(readinessLost)
                .as("the times that a pod on a new node lost its readiness")
                .isGreaterThan(200);
    }

    /** Some steady pod is unready for ten seconds, with no restart. */
    private void failAReadinessProbeEveryFewSeconds(ModelStore store) {
        store.clock().after(Duration.ofSeconds(1 + random.nextInt(10)), () -> {
            List<Pod> pods = store.view().all(Kind.POD, Pod.class);
            Pod pod = pods.get(random.nextInt(pods.size()));
            if (pod.serving() && pod.name().startsWith("steady")) {
                setReady(store, pod, false);
                store.clock().after(Duration.ofSeconds(10), () -> setReady(store, pod, true));
            }
            failAReadinessProbeEveryFewSeconds(store);
        });
    }

    private static void setReady(ModelStore store, Pod pod, boolean ready) {
        Pod current = store.current(pod);
        if (current != null) {
            store.put(current.withStatus(
                    new PodStatus(PodStatus.Phase.RUNNING, ready, store.clock().now(), false, 0, "")));
        }
    }
}
