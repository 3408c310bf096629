package dev.replank.engine.strategy;

import static dev.replank.plan.Models.surge;
import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static dev.replank.sandbox.WorkloadBuilder.statefulSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.api.MetricGates;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.cluster.Pdb;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodStatus;
import dev.replank.engine.Action;
import dev.replank.engine.Call;
import dev.replank.engine.Calls;
import dev.replank.engine.RunResult;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A deadline counts the time that the run watched, all of it and no other. */
class DeadlinesTest {
    private static Run withAShutBudget(UpgradeSpec spec) {
        return new Run(cluster().nodes(1).with(statefulSet("db").replicas(2).maxUnavailable(0)), spec);
    }

    /** Every four minutes an autoscaler adds a node from the old template. */
    private static void scaleUp(Run run) {
        Node like = run.store.view().node("node-1");
        IntStream.rangeClosed(1, 30)
                .forEach(i -> run.after(
                        Duration.ofMinutes(4L * i),
                        () -> run.store.put(like.twin(
                                "scaled-" + i, "scaled-" + i, run.store.clock().now()))));
    }

    @Test
    void aSuspendedProcessDeletesNoPodByForceOnWaking() {
        var run = withAShutBudget(surge().withSafety(new UpgradeSpec.SafetyOptions(
                UpgradeSpec.OnTimeout.FORCE,
                Duration.ZERO,
                Duration.ZERO,
                Duration.ZERO,
                List.of(),
                null,
                null,
                Duration.ZERO,
                MetricGates.NONE)));
        run.after(Duration.ofMinutes(5), () -> run.suspend(Duration.ofMinutes(20)));
        run.after(
                Duration.ofMinutes(30),
                () -> run.store.view().all(Kind.BUDGET, Pdb.class).forEach(run.store::remove));

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(run.began(Action.DeletePod.class)).isEmpty();
    }

    @Test
    void aCanaryDoesNotPassUnwatched() {
        var run = new Run(
                cluster().nodes(1).with(deployment("cart")),
                surge().withSafety(new UpgradeSpec.SafetyOptions(
                        UpgradeSpec.OnTimeout.HALT,
                        Duration.ZERO,
                        Duration.ZERO,
                        Duration.ofMinutes(30),
                        List.of(),
                        null,
                        null,
                        Duration.ZERO,
                        MetricGates.NONE)));
        run.after(Duration.ofMinutes(5), () -> run.suspend(Duration.ofHours(1)));

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(run.elapsed()).isGreaterThan(Duration.ofMinutes(90));
    }

    @Test
    void nodesThatJoinDoNotPutOffAStuckDrainsDeadline() {
        var run = withAShutBudget(surge());
        scaleUp(run);

        assertThat(run.go().halt().message()).contains("waited 15m");
        assertThat(run.elapsed()).isLessThan(Duration.ofMinutes(20));
    }

    @Test
    void aReplacementsTimerRunsOnWhileOtherNodesComeAndGo() {
        var run = new Run(cluster().nodes(1).with(deployment("cart")), surge());
        run.store.watch((before, after) -> {
            if (after instanceof Pod pod && pod.isStarting()) {
                run.after(
                        Duration.ZERO,
                        () -> run.store.put(
                                run.store.view().node(pod.node()).withReadiness(Node.Readiness.UNREACHABLE)));
                run.after(
                        Duration.ofMinutes(1),
                        () -> run.store.put(run.store.view().node(pod.node()).withReadiness(Node.Readiness.READY)));
            }
        });
        scaleUp(run);

        assertThat(run.go().halt().message()).contains("waited 10m", "to replace cart-");
        assertThat(run.elapsed()).isLessThan(Duration.ofMinutes(14));
    }

    @Test
    void aFastClockDoesNotCutMinReadySecondsShort() {
        var cart = deployment("cart")
                .edit(Deployment.class, deployment -> deployment.getSpec().setMinReadySeconds(60));
        var run = new Run(cluster().nodes(1).with(cart), surge()).fastBy(Duration.ofMinutes(5));
        List<Duration> readyForAtEviction = new ArrayList<>();
        run.answering(action -> {
            if (action instanceof Action.Evict) {
                run.podsOf("cart").stream()
                        .filter(pod -> !pod.released())
                        .forEach(pod -> readyForAtEviction.add(Duration.between(
                                pod.status().since(), run.store.clock().now())));
            }
            return null;
        });

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(readyForAtEviction).containsExactly(Duration.ofSeconds(60));
    }

    @Test
    void aKubeletIsGivenAMomentToDeleteAPodThatHasEnded() {
        var run = new Run(cluster().nodes(1).with(deployment("cart")), surge());
        run.store.watch((before, after) -> {
            if (after instanceof Pod pod && pod.terminating() && !pod.finished()) {
                run.after(
                        Duration.ofMillis(100),
                        () -> run.store.put(
                                pod.withStatus(new PodStatus(PodStatus.Phase.FINISHED, false, null, false, 0, ""))));
                run.after(Duration.ofSeconds(2), () -> run.store.remove(pod));
            }
        });
        List<Pod> listedAtRemoval = new ArrayList<>();
        run.answering(action -> {
            if (action instanceof Call.TakesNodeDown call) {
                listedAtRemoval.addAll(run.store.view().podsOn(Calls.node(call)));
            }
            return null;
        });

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(listedAtRemoval).isEmpty();
    }
}
