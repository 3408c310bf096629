package dev.replank.engine.strategy;

import static dev.replank.plan.Models.surge;
import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.daemonSet;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static dev.replank.sandbox.WorkloadBuilder.job;
import static dev.replank.sandbox.WorkloadBuilder.statefulSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.api.Capability;
import dev.replank.api.MetricGates;
import dev.replank.api.Strategy;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Labels;
import dev.replank.cluster.Node;
import dev.replank.cluster.Pdb;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodStatus;
import dev.replank.cluster.Ref;
import dev.replank.cluster.cache.Store;
import dev.replank.cluster.cache.View;
import dev.replank.engine.Action;
import dev.replank.engine.Call;
import dev.replank.engine.Halt;
import dev.replank.engine.Outcome;
import dev.replank.engine.Outcome.Result;
import dev.replank.engine.RunEvent;
import dev.replank.engine.RunResult;
import dev.replank.engine.Signal;
import dev.replank.engine.Wait;
import dev.replank.engine.loop.Expectations;
import dev.replank.engine.node.RunnerInfo;
import dev.replank.plan.Models;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import io.fabric8.kubernetes.api.model.TolerationBuilder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What a run meets on its way, on the model. */
class MishapsTest {
    @Test
    void aStatefulPodThatComesBackUnderItsNameIsNotEvictedAgain() {
        var run = new Run(cluster().nodes(1).with(statefulSet("db").replicas(2)), surge());

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(run.began(Action.Evict.class))
                .extracting(evict -> evict.target().name())
                .containsExactlyInAnyOrder("db-0", "db-1");
    }

    @Test
    void aPodThatKeepsReturningToTheCordonedNodeIsNamedAfterAFewTries() {
        var sticky = deployment("sticky").editPod(pod -> {
            pod.setTolerations(
                    List.of(new TolerationBuilder().withOperator("Exists").build()));
            pod.setNodeSelector(Map.of(Labels.HOSTNAME, "node-1"));
        });
        var run = new Run(cluster().nodes(1).with(sticky), surge());

        assertThat(run.go().halt().waits())
                .extracting(wait -> wait.finding().code())
                .containsExactly(FindingCode.RETURNS_TO_NODE);
        assertThat(run.began(Action.Evict.class))
                .filteredOn(evict -> !evict.target().released())
                .hasSize(3);
        assertThat(run.removed()).isEmpty();
    }

    @Test
    void aPodOnAnUnreachableNodeHoldsTheMachineUntilItIsKnownToBeOff() {
        var forcing = new UpgradeSpec.SafetyOptions(
                UpgradeSpec.OnTimeout.FORCE,
                Duration.ZERO,
                Duration.ZERO,
                Duration.ZERO,
                List.of(),
                null,
                null,
                Duration.ZERO,
                MetricGates.NONE);
        var run = new Run(cluster().nodes(1).with(deployment("cart")), surge().withSafety(forcing));
        run.store.put(run.store.view().node("node-1").withReadiness(Node.Readiness.UNREACHABLE));

        assertThat(run.go().halt().message()).contains("unreachable node", "kubectl delete node node-1");
        assertThat(run.removed()).isEmpty();
        assertThat(run.began(Action.DeletePod.class)).isEmpty();

        run.store.remove(run.store.view().node("node-1"));

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(run.removed()).containsExactly("node-1");
    }

    @Test
    void itsOwnNodeGoesLastAndItsOwnPodIsNotWaitedFor() {
        var cluster = cluster()
                .nodes(3)
                .with(job("replank").on("node-1"), deployment("cart").on("node-1"));
        var run = new Run(cluster, Models.request(Strategy.SURGE, 3, 0)).from(Ref.of(Kind.POD, "default", "replank-0"));

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(run.removed()).containsExactly("node-2", "node-3", "node-1");
        assertThat(run.began(Action.Evict.class))
                .extracting(evict -> evict.target().name())
                .endsWith("replank-0");
        assertThat(run.store.clock().now()).isBefore(Models.NOW.plus(Duration.ofMinutes(10)));
    }

    @Test
    void anOutageLongerThanEveryTimeoutIsWaitedOutWithNothingDone() {
        var run = new Run(cluster().nodes(1).with(deployment("cart")), surge());
        List<Integer> actions = new ArrayList<>();
        run.after(
                Duration.ofMinutes(3).plusSeconds(2),
                () -> run.send(new Signal.Disconnected("pods", "connection refused")));
        run.after(
                Duration.ofMinutes(3).plusSeconds(4),
                () -> actions.add(run.began(Action.class).size()));
        run.after(Duration.ofMinutes(40), () -> {
            actions.add(run.began(Action.class).size());
            run.send(new Signal.Reconnected("pods"));
        });

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(actions).hasSize(2).containsOnly(actions.get(0));
        assertThat(run.events).contains(new RunEvent.Suspended("connection refused"));
    }

    @Test
    void aRunThatHasLostItsLeaseWritesNothingMoreAndNamesWhatItLeaves() {
        var run = new Run(cluster().nodes(1).with(deployment("cart")), surge());
        run.after(Duration.ofMinutes(3).plusSeconds(2), () -> run.send(new Signal.LeaseLost("another")));

        RunResult result = run.go();

        assertThat(result.halt().message()).contains("another has taken over");
        assertThat(result.released()).hasSize(1);
        assertThat(run.began(Action.HandBack.class)).isEmpty();
    }

    @Test
    void anOperatorThatDeniesTheEvictionAndRestartsThePodItselfIsWaitedFor() {
        var run = new Run(cluster().nodes(1).with(statefulSet("kafka")), surge("single-replica"));
        run.answering(action ->
                action instanceof Action.Evict ? new Outcome(Result.REFUSED, "the operator will roll it") : null);
        run.after(
                Duration.ofMinutes(8),
                () -> run.store.terminate(run.store.view().podsOn("node-1").get(0)));

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(run.began(Action.Evict.class))
                .hasSizeGreaterThan(1)
                .allMatch(evict -> evict.target().node().equals("node-1"));
    }

    @Test
    void aBudgetThatItsOperatorOpensAfterTheCordonIsWaitedFor() {
        var run = new Run(cluster().nodes(1).with(statefulSet("db").replicas(2).maxUnavailable(0)), surge());
        run.after(Duration.ofMinutes(8), () -> {
            assertThat(run.began(Action.Evict.class)).isEmpty();
            run.store.view().all(Kind.BUDGET, Pdb.class).forEach(run.store::remove);
        });

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(run.began(Action.Evict.class)).hasSize(2);
    }

    @Test
    void aWorkloadThatBreaksOnAnOldNodeInMidRunIsNotWaitedFor() {
        var run = new Run(cluster().nodes(2).with(deployment("web").replicas(3).on("node-2")), surge());
        run.after(
                Duration.ofMinutes(1),
                () -> run.store.put(run.store
                        .view()
                        .podsOn("node-2")
                        .get(0)
                        .withStatus(
                                new PodStatus(PodStatus.Phase.RUNNING, false, null, false, 5, "CrashLoopBackOff"))));

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(run.began(Action.SaveProgress.class))
                .anyMatch(
                        save -> save.status().start().missing().equals(Map.of(Ref.parse("Deployment default/web"), 1)));
    }

    @Test
    void aCanaryIsNotBlamedForADaemonThatWasBrokenAlready() {
        var canary = new UpgradeSpec.SafetyOptions(
                UpgradeSpec.OnTimeout.HALT,
                Duration.ZERO,
                Duration.ZERO,
                Duration.ofMinutes(5),
                List.of(),
                null,
                null,
                Duration.ZERO,
                MetricGates.NONE);
        var run = new Run(cluster().nodes(1).with(daemonSet("logs").neverReady()), surge().withSafety(canary));
        run.store.watch((before, after) -> {
            if (after instanceof Pod pod && pod.serving()) {
                run.after(
                        Duration.ZERO,
                        () -> run.store.put(
                                pod.withStatus(new PodStatus(PodStatus.Phase.RUNNING, false, null, false, 1, ""))));
            }
        });

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(run.store.clock().now()).isAfter(Models.NOW.plus(Duration.ofMinutes(5)));
    }

    @Test
    void anotherProcessCanTellThatAHookHoldsATurn() {
        var run = new Run(cluster().nodes(1), surge()).offering(Capability.CHECK);
        run.answering(action -> action instanceof Call call && call.capability().isHookGate()
                ? new Outcome(Result.FAILED, "no")
                : null);
        List<Wait> shown = new ArrayList<>();
        run.after(Duration.ofMinutes(8), () -> {
            View view = run.store.view();
            Upgrade upgrade = view.unfinishedUpgrade().orElseThrow();
            var engine = new UpgradeEngine(upgrade.name(), RunnerInfo.watching(upgrade, Models.CONTROL_PLANE));
            shown.addAll(engine.decide(view, new Expectations(), Models.NOW).waits());
        });

        assertThat(run.go().halt().message()).contains("the hook check");
        assertThat(shown).singleElement().extracting(Wait::reason).asString().contains("the hook check");
    }

    @Test
    void anUpgradeThatHaltedWithItsOldMachineGoneCanStillBePlanned() {
        UpgradeSpec spec = Models.request(Strategy.SURGE, 0, 1);
        var run = new Run(cluster().nodes(3).with(deployment("web").replicas(3)), spec);
        run.answering(action -> action instanceof Call call && call.capability() == Capability.ADD_NODE
                ? new Outcome(Result.FAILED, "no capacity")
                : null);

        assertThat(run.go().halt().message()).contains("no capacity");
        assertThat(Models.simulate(run.store.view(), spec).findings()).isEmpty();
    }

    @Test
    void aPodStuckStartingForDaysIsForeseenToHoldItsBudget() {
        Store snapshot = Models.snapshot(
                cluster().nodes(3).with(statefulSet("db").replicas(3).maxUnavailable(1)));
        snapshot.put(snapshot.podsOn("node-3")
                .get(0)
                .withStatus(new PodStatus(PodStatus.Phase.PENDING, false, null, false, 0, "ContainerCreating")));

        assertThat(Models.simulate(snapshot, surge()).findings())
                .extracting(Finding::code)
                .contains(FindingCode.BUDGET_USED_UP);
    }

    @Test
    void aPatchThatAdmissionUndoesHaltsTheRunInsteadOfSpinning() {
        var run = new Run(cluster().nodes(2), surge());
        run.answering(action -> action instanceof Action.EditNode ? Outcome.DONE : null);

        assertThat(run.go().halt().message()).contains("admission undid it");
        assertThat(run.removed()).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(names = {"ADD_NODE", "CHECK"})
    void whatAHookPrintedReachesOnlyTheHaltsOutput(Capability hook) {
        var run = new Run(cluster().nodes(1), surge()).offering(Capability.CHECK);
        run.answering(action -> action instanceof Call call && call.capability() == hook
                ? new Outcome(Result.FAILED, "it exited with code 7", "s3cret", null)
                : null);

        Halt halt = run.go().halt();

        assertThat(halt.messageWithOutput()).endsWith("it exited with code 7: s3cret");
        assertThat(halt.message() + halt.waits() + run.upgrade().status())
                .contains("code 7")
                .doesNotContain("s3cret");
    }
}
