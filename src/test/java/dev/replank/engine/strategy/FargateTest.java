package dev.replank.engine.strategy;

import static dev.replank.plan.Models.surge;
import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static dev.replank.sandbox.WorkloadBuilder.job;
import static dev.replank.sandbox.WorkloadBuilder.statefulSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.api.Capability;
import dev.replank.api.Provisioner;
import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodSpec;
import dev.replank.cluster.PodStatus;
import dev.replank.cluster.Selector;
import dev.replank.cluster.Version;
import dev.replank.engine.Action;
import dev.replank.engine.Call;
import dev.replank.engine.Outcome;
import dev.replank.engine.RunEvent;
import dev.replank.engine.RunResult;
import dev.replank.plan.Models;
import dev.replank.provider.eks.FakeFargate;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.Pools;
import dev.replank.sandbox.ClusterBuilder;
import dev.replank.sandbox.WorkloadBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceQuotaBuilder;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The renewal of Fargate's pods, on the model. */
class FargateTest {
    private static final Version OLD = Version.parse("v1.33.4");

    @Test
    void aPodStartsFirstOnANewNodeOnceTheControlPlaneHasMoved() {
        var run = new Run(Models.snapshot(onFargate(deployment("cart").minAvailable(1))), including(surge()), OLD)
                .offering(Capability.UPGRADE_CONTROL_PLANE, Capability.DEREGISTER_NODE, Capability.CHECK);

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(run.calls()).containsExactly("upgrade-control-plane  v1.34");
        assertThat(run.began(Action.ReleasePod.class)).hasSize(1);
        assertThat(run.store.view().nodes())
                .singleElement()
                .matches(Run::isUpgraded)
                .matches(Pools::isFargate);
        assertThat(run.began(Action.EditNode.class))
                .extracting(edit -> NodeMark.on(edit.changed()))
                .containsExactly(Set.of(NodeMark.CORDON));
        assertThat(run.began(Action.DeleteNode.class)).isEmpty();
    }

    @Test
    void withoutTheFlagNoPodMoves() {
        var run = new Run(onFargate(deployment("cart")).nodes(1), surge());

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(run.podsOf("cart")).extracting(Pod::node).containsExactly("fargate-cart-0");
    }

    @Test
    void aPlanNeedsNoRoomAndKnowsTheScheduler() {
        var plan = Models.plan(onFargate(deployment("cart").replicas(2).cpu("3").onePerHost()), including(surge()));

        assertThat(plan.findings())
                .noneMatch(Finding::blocks)
                .extracting(Finding::code)
                .doesNotContain(FindingCode.OTHER_SCHEDULER);
    }

    @Test
    void aPlanKnowsTheSchedulerFromThePodsAloneAndTakesOtherPoolsToo() {
        var snapshot = Models.snapshot(cluster()
                .nodes(1)
                .node(FakeFargate.node("fargate-1", "v1.33.4"))
                .with(
                        deployment("cart").cpu("8").on("fargate-1"),
                        deployment("web").on("node-1")));
        Pod pod = snapshot.podsOn("fargate-1").get(0);
        PodSpec admitted = Models.snapshot(onFargate(deployment("cart").cpu("8")))
                .all(Kind.POD, Pod.class)
                .get(0)
                .spec();
        snapshot.put(new Pod(pod.meta(), pod.node(), admitted, pod.status()));

        var forecast = Models.simulate(snapshot, including(surge()));

        assertThat(forecast.findings()).isEmpty();
        assertThat(forecast.downtime()).isEmpty();
        assertThat(forecast.order()).containsOnlyKeys("fargate", "workers");
    }

    @ParameterizedTest
    @CsvSource({"BLUE_GREEN", "PLATFORM"})
    void thePodsAreRenewedBeforeAStrategyOfWholePoolsBegins(Strategy strategy) {
        var run = new Run(onFargate(apps(2)).nodes(1), including(Models.request(strategy, 1, 0)))
                .offering(Capability.ADD_POOL)
                .answering(action ->
                        action instanceof Call ? new Outcome(Outcome.Result.FAILED, "the test ends here") : null);

        assertThat(run.go().halt().message()).contains("the test ends here");
        assertThat(run.began(Action.ReleasePod.class)).hasSize(2);
        assertThat(run.store.view().nodes())
                .filteredOn(Pools::isFargate)
                .hasSize(2)
                .allMatch(Run::isUpgraded);
    }

    @Test
    void aPodThatCannotStartFirstStillBlocks() {
        var plan = Models.plan(
                onFargate(
                        statefulSet("db"),
                        deployment("web").replicas(2).recreate().minAvailable(2)),
                including(surge()));

        assertThat(plan.findings())
                .filteredOn(Finding::blocks)
                .extracting(finding -> finding.object().name())
                .contains("db", "web");
    }

    @Test
    void aFullQuotaRulesOutASecondCopy() {
        var quota = new ResourceQuotaBuilder()
                .withNewMetadata()
                .withName("pods")
                .withNamespace("default")
                .endMetadata()
                .withNewSpec()
                .addToHard("pods", new Quantity("2"))
                .endSpec()
                .build();
        var run = new Run(onFargate(deployment("cart").replicas(2)).with(quota), including(surge()));

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(run.began(Action.ReleasePod.class)).isEmpty();
        assertThat(run.began(Action.Evict.class)).hasSize(2);
    }

    @ParameterizedTest
    @CsvSource({"SURGE, 2, 3, 2", "SURGE, 0, 3, 1", "IN_PLACE, 0, 2, 1"})
    void aRenewalTakesASlotOfTheSurge(Strategy strategy, int surge, int unavailable, int atOnce) {
        var run = new Run(onFargate(apps(6)), including(Models.request(strategy, surge, unavailable)));

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(run.began(Action.SaveProgress.class).stream()
                        .mapToInt(save -> save.status().turns().size())
                        .max())
                .hasValue(atOnce);
        assertThat(run.store.view().nodes()).hasSize(6).allMatch(Run::isUpgraded);
    }

    @Test
    void aLargeClusterIsPlayedNodeByNode() {
        var forecast = Models.simulate(onFargate(apps(60)), including(Models.request(Strategy.SURGE, 10, 0)));

        assertThat(forecast.findings()).isEmpty();
        assertThat(forecast.downtime()).isEmpty();
        assertThat(forecast.order().get("fargate")).hasSize(60);
    }

    @Test
    void aJobIsWaitedForAndItsFinishedPodIsRemovedToFreeTheNode() {
        var run = new Run(onFargate(job("report")), including(surge()));
        var evictions = run.timesOf(Action.Evict.class::isInstance);
        run.after(
                Duration.ofMinutes(2),
                () -> run.store.put(run.podsOf("report")
                        .get(0)
                        .withStatus(new PodStatus(PodStatus.Phase.FINISHED, false, null, false, 0, ""))));

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(evictions).singleElement().matches(time -> time.toMinutes() >= 2);
        assertThat(run.store.view().nodes()).isEmpty();
    }

    @Test
    void aReplacementThatNeverServesHaltsWithTheOldPodServing() {
        var run = new Run(onFargate(deployment("cart")), including(surge())).whereNoPodTurnsReady();

        assertThat(run.go().halt()).isNotNull();
        assertThat(run.podsOf("cart"))
                .filteredOn(Pod::serving)
                .singleElement()
                .matches(pod -> pod.node().equals("fargate-cart-0") && !pod.released());
    }

    @Test
    void aNewNodeAtTheOldVersionHaltsAndAResumeTriesOnceMore() {
        var run = new Run(onFargate(deployment("cart")), including(surge()));
        var lagging = new AtomicBoolean(true);
        run.store.watch((before, after) -> {
            if (lagging.get() && before == null && after instanceof Node node) {
                run.after(Duration.ZERO, () -> run.store.put(node.running(OLD, "", Node.Readiness.READY)));
            }
        });

        assertThat(run.go().halt().message()).contains("Fargate made the new", "v1.33.4");
        assertThat(run.began(Action.Evict.class)).hasSize(1);

        lagging.set(false);
        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(run.store.view().nodes()).singleElement().matches(Run::isUpgraded);
    }

    @Test
    void anImageIsNotForFargateAndReplaceAllRenewsEachPodOnce() {
        var spec = including(surge());
        var target = new UpgradeSpec.Target(null, "image-2", true);
        var run = new Run(
                onFargate(apps(2)),
                Models.specOf(target, spec.scope(), spec.rollingUpdate(), spec.timeouts(), List.of()));

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(run.began(Action.Evict.class)).hasSize(2);
    }

    @Test
    void aRollbackKeepsWhatWasRenewedAndHandsBackWhatWasNot() {
        var run = new Run(onFargate(apps(3)), including(surge()));
        run.telling(event -> {
            if (event instanceof RunEvent.Began began
                    && began.action() instanceof Action.ReleasePod
                    && run.began(Action.ReleasePod.class).size() == 1) {
                run.after(Duration.ofSeconds(1), () -> run.rollBack(""));
            }
        });

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(run.calls()).isEmpty();
        assertThat(run.store.view().releasedPods()).isEmpty();
        assertThat(run.store.view().nodes()).noneMatch(Node::cordoned);
        assertThat(run.store.view().all(Kind.POD, Pod.class))
                .filteredOn(Pod::serving)
                .extracting(pod -> Run.isUpgraded(run.store.view().node(pod.node())))
                .containsExactlyInAnyOrder(true, false, false);
    }

    private static WorkloadBuilder[] apps(int count) {
        return IntStream.range(0, count).mapToObj(i -> deployment("app" + i)).toArray(WorkloadBuilder[]::new);
    }

    private static ClusterBuilder onFargate(WorkloadBuilder... workloads) {
        var cluster = cluster();
        for (WorkloadBuilder workload : workloads) {
            String[] nodes = IntStream.range(0, workload.replicas())
                    .mapToObj(i -> "fargate-" + workload.name() + "-" + i)
                    .toArray(String[]::new);
            Stream.of(nodes).forEach(name -> cluster.node(FakeFargate.node(name, "v1.33.4")));
            cluster.with(FakeFargate.admitted(workload).on(nodes));
        }
        return cluster;
    }

    private static UpgradeSpec including(UpgradeSpec spec) {
        var scope = new UpgradeSpec.Scope(
                List.of(), Selector.EVERYTHING, "", UpgradeSpec.Part.BOTH, Set.of(), Set.of(Provisioner.FARGATE));
        return Models.specOf(spec.target(), scope, spec.rollingUpdate(), spec.timeouts(), spec.accept());
    }
}
