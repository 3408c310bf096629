package dev.replank.engine.strategy;

import static dev.replank.plan.Models.inPlace;
import static dev.replank.plan.Models.surge;
import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.daemonSet;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static dev.replank.sandbox.WorkloadBuilder.statefulSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.api.MetricGates;
import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Labels;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodStatus;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Workload;
import dev.replank.cluster.cache.Store;
import dev.replank.engine.RunResult;
import dev.replank.plan.Models;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Harm that a simple watch on the moved pods would miss, or would make worse. */
class HiddenHarmTest {

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void oneRestartYesterdayDoesNotBlindTheCanary(boolean restarted) {
        Store snapshot =
                Models.snapshot(cluster().nodes(4).with(deployment("web").replicas(4)));
        if (restarted) {
            snapshot.put(snapshot.podsOn("node-4")
                    .get(0)
                    .withStatus(new PodStatus(
                            PodStatus.Phase.RUNNING, true, Models.NOW.minus(Duration.ofHours(20)), false, 1, "")));
        }
        UpgradeSpec spec = surge().withSafety(new UpgradeSpec.SafetyOptions(
                UpgradeSpec.OnTimeout.HALT,
                Duration.ZERO,
                Duration.ZERO,
                Duration.ofMinutes(30),
                List.of(),
                null,
                null,
                Duration.ZERO,
                MetricGates.NONE));
        var run = new Run(snapshot, spec, Models.CONTROL_PLANE)
                .crashing((pod, view) -> Run.isUpgraded(view.node(pod.node())) ? Duration.ofMinutes(8) : null);
        run.go();
        assertThat(run.removed()).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aStatefulSetWhosePodsComeBackAtANewerRevisionIsWatched(boolean onDelete) {
        Store snapshot = Models.snapshot(
                cluster().nodes(4).with(statefulSet("db").replicas(4).podLabel(Labels.REVISION_HASH, "new")));
        if (onDelete) {
            snapshot.all(Kind.POD, Pod.class).stream()
                    .toList()
                    .forEach(pod -> snapshot.put(pod.withMeta(pod.meta().withLabel(Labels.REVISION_HASH, "old"))));
        }
        var run = new Run(snapshot, surge(), Models.CONTROL_PLANE)
                .crashing((pod, view) -> Run.isUpgraded(view.node(pod.node())) ? Duration.ofSeconds(20) : null);
        // The controller makes each pod again at the update revision.
        run.store.watch((before, after) -> {
            if (before == null && after instanceof Pod pod) {
                run.after(
                        Duration.ofSeconds(1),
                        () -> run.store.put(run.store
                                .current(pod)
                                .withMeta(run.store.current(pod).meta().withLabel(Labels.REVISION_HASH, "new"))));
            }
        });
        run.go();
        assertThat(run.removed()).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void harmDoesNotKeepDownThePodThatWouldEndIt(boolean dependent) {
        var db = statefulSet("db")
                .on("node-2")
                .stopsIn(Duration.ofSeconds(10))
                .editPod(spec -> spec.setNodeSelector(Map.of(Labels.HOSTNAME, "node-2")));
        var run = new Run(
                cluster().nodes(2).with(deployment("web").on("node-1"), db), inPlace("single-replica", "downtime"));
        Set<String> failing = new HashSet<>();
        // The readiness probe of web asks db.
        IntStream.range(1, 2000)
                .forEach(i -> run.after(Duration.ofSeconds(i), () -> {
                    boolean up = !dependent || run.podsOf("db").stream().anyMatch(Pod::serving);
                    run.podsOf("web").stream()
                            .filter(pod -> pod.active()
                                    && (up ? failing.remove(pod.uid()) : pod.serving() && failing.add(pod.uid())))
                            .forEach(pod -> run.store.put(pod.withStatus(new PodStatus(
                                    PodStatus.Phase.RUNNING,
                                    up,
                                    run.store.clock().now(),
                                    false,
                                    0,
                                    ""))));
                }));
        assertThat(run.go()).isEqualTo(RunResult.DONE);
    }

    @Test
    void aWorkloadThatBreaksDuringTheRunBeforeItsMoveIsNotCalledHealthy() {
        var run = new Run(
                cluster().nodes(3).with(deployment("cart").on("node-3").stopsIn(Duration.ofSeconds(10))), surge());
        run.after(Duration.ofMinutes(4), () -> {
            run.store.put(run.podsOf("cart")
                    .get(0)
                    .withStatus(new PodStatus(
                            PodStatus.Phase.RUNNING, false, run.store.clock().now(), false, 3, "CrashLoopBackOff")));
        });
        // Its replacement is ready once, and then stays down.
        run.store.watch((before, after) -> {
            if (after instanceof Pod pod && pod.name().contains("new") && pod.serving()) {

                run.after(
                        Duration.ofSeconds(2),
                        () -> run.store.put(run.store
                                .current(pod)
                                .withStatus(new PodStatus(
                                        PodStatus.Phase.RUNNING,
                                        false,
                                        run.store.clock().now(),
                                        false,
                                        5,
                                        "CrashLoopBackOff"))));
            }
        });
        assertThat(run.go()).isNotEqualTo(RunResult.DONE);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void aMovedWorkloadWhosePodIsLostAndCannotBeScheduledHoldsTheRun(int surge) {
        var run = new Run(
                cluster()
                        .nodes(8)
                        .with(
                                deployment("cart").on("node-1").stopsIn(Duration.ofSeconds(60)),
                                deployment("huge").replicas(0).cpu("900")),
                Models.request(Strategy.SURGE, surge, 0));
        run.store.watch((before, after) -> {
            if (after == null && before.ref().equals(Ref.node("node-1"))) {
                run.after(Duration.ofSeconds(10), () -> {
                    Workload huge = run.store.view().all(Kind.REPLICA_SET, Workload.class).stream()
                            .filter(w -> w.name().startsWith("huge"))
                            .findFirst()
                            .orElseThrow();
                    Pod lost = run.podsOf("cart").get(0);
                    run.store.put(new Pod(
                            run.store
                                    .newMeta("default", "cart-pending")
                                    .withLabels(lost.labels())
                                    .withOwners(lost.meta().owners()),
                            "",
                            huge.template().spec(),
                            PodStatus.PENDING));
                    run.store.remove(lost);
                });
            }
        });
        run.go();
        assertThat(run.removed()).hasSizeLessThanOrEqualTo(surge + 1);
    }

    @Test
    void aScaleUpDoesNotHideThePodsThatCrash() {
        var run = new Run(cluster().nodes(3).with(deployment("cart").on("node-1")), surge());
        run.after(Duration.ofMinutes(6).plusSeconds(5), () -> {
            run.withBadImage();
            run.store.put(
                    run.store.view().all(Kind.DEPLOYMENT, Workload.class).get(0).withReplicas(2));
        });

        assertThat(run.go().halt().waits())
                .extracting(wait -> wait.finding().message())
                .containsExactly("Its pods have been crashing since its move.");
        assertThat(run.removed()).containsExactly("node-1");
    }

    @Test
    void aDaemonSetThatCrashesOnTheNewNodesHoldsTheRun() {
        var run = new Run(cluster().nodes(4).with(daemonSet("cni")), surge()).withBadImage();
        run.go();
        assertThat(run.removed()).hasSizeLessThan(3);
    }

    @Test
    void aMovedWorkloadWhosePodCannotBeCreatedAgainHoldsTheRun() {
        var run = new Run(cluster().nodes(3).with(deployment("cart").on("node-1")), surge());
        run.store.watch((before, after) -> {
            if (after == null && before.ref().equals(Ref.node("node-1"))) {
                run.after(Duration.ofSeconds(10), () -> {
                    run.store.view().all(Kind.REPLICA_SET, Workload.class).forEach(run.store::remove);
                    run.podsOf("cart").forEach(run.store::remove);
                });
            }
        });

        assertThat(run.go().halt().message()).contains("default/cart to create a pod");
        assertThat(run.removed()).containsExactly("node-1");
    }
}
