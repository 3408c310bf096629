package dev.replank.plan;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.barePod;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static dev.replank.sandbox.WorkloadBuilder.statefulSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.replank.api.Capabilities;
import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Annotations;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Labels;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodStatus;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Version;
import dev.replank.cluster.cache.Store;
import dev.replank.kube.codec.SpecJson;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.PoolState;
import dev.replank.rules.disruption.Drainer;
import dev.replank.rules.disruption.Protection;
import dev.replank.sandbox.ClusterBuilder;
import dev.replank.sandbox.MachineSpec;
import dev.replank.sandbox.WorkloadBuilder;
import dev.replank.upgrade.providers.ProviderRegistry;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.TolerationBuilder;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each drainer's update in the model, with replank's holds and without. */
class DrainerPlannerTest {
    private static final Ref CART = Ref.of(Kind.DEPLOYMENT, "default", "cart");
    private static final UpgradeSpec SPEC = Models.request(Strategy.PLATFORM, 0, 1);

    @ParameterizedTest
    @ValueSource(strings = {"kubectl", "eks", "gke", "aks", "cluster-api", "anthos"})
    void aSingleReplicaGoesDownUnlessItIsHeld(String drainer) {
        Plan plan = plan(
                cluster().nodes(3).with(deployment("cart"), deployment("pay").minAvailable(1)), drainer);

        assertThat(plan.verdict()).isEqualTo(Plan.Verdict.READY);
        assertThat(plan.drainer().with().downtime()).isEmpty();
        assertThat(plan.drainer().with().stalls()).isEmpty();
        assertThat(plan.drainer().without().downtime()).containsKey(CART);
        assertThat(plan.drainer().without().stalls()).containsExactly(Ref.of(Kind.DEPLOYMENT, "default", "pay"));
    }

    /** Two surge nodes have room for two old nodes' pods, and EKS has cordoned all eight. */
    @Test
    void aFullGroupKeepsItsRoomForTheNodeThatEksPicks() {
        var cluster = cluster().nodes(8);
        for (int i = 1; i <= 8; i++) {
            cluster.with(
                    deployment("big" + i).cpu("3").on("node-" + i),
                    deployment("small" + i).cpu("100m").on("node-" + i));
        }
        Plan plan = plan(cluster, "eks");

        assertThat(plan.blockers()).isEmpty();
        assertThat(plan.forecast().downtime()).isEmpty();
    }

    @Test
    void theLastPodGoesFirstOnlyIfThatIsAccepted() {
        Plan plan = plan(
                cluster()
                        .nodes(2)
                        .with(deployment("cart").cpu("3"), deployment("pay").cpu("3")),
                "kubectl");

        assertThat(plan.blockers())
                .extracting(Finding::code, Finding::object)
                .contains(tuple(FindingCode.SINGLE_REPLICA, CART));
        assertThat(plan.forecast().downtime()).containsKey(CART);
    }

    @Test
    void aWorkloadWithNoRoomForAnExtraPodLosesOneAtATime() {
        Plan plan = plan(cluster().nodes(3).with(deployment("cart").replicas(3).onePerHost()), "kubectl");

        assertThat(plan.verdict()).isEqualTo(Plan.Verdict.READY);
        assertThat(plan.forecast().downtime()).isEmpty();
        assertThat(notHeld(plan)).singleElement().asString().contains("One pod at a time");
    }

    @Test
    void whatCannotBeHeldIsNamedWithItsReason() {
        Plan plan = plan(
                cluster()
                        .nodes(3)
                        .with(
                                deployment("cart").maxUnavailable(1),
                                statefulSet("db").replicas(3).maxUnavailable(1),
                                deployment("agent")
                                        .replicas(2)
                                        .editPod(pod -> pod.setTolerations(List.of(new TolerationBuilder()
                                                .withOperator("Exists")
                                                .build()))),
                                deployment("web").replicas(2),
                                barePod("debug").podLabel("app", "web")),
                "gke");

        assertThat(notHeld(plan))
                .satisfiesExactly(
                        agent -> assertThat(agent).contains("a cordon does not keep its replacement off"),
                        cart -> assertThat(cart).contains("its own PodDisruptionBudget lets a pod go at once"),
                        db -> assertThat(db).contains("a StatefulSet has no way"),
                        web -> assertThat(web).contains("its selector also matches Pod default/debug"));
        assertThat(plan.blockers())
                .extracting(Finding::code, Finding::object)
                .contains(tuple(FindingCode.SINGLE_REPLICA, CART));
    }

    @Test
    void theGuardHoldsWhatAnOpenBudgetWouldLetGo() {
        Store view = Models.snapshot(cluster().nodes(3).with(deployment("cart").maxUnavailable(1)));
        Plan plan = plan(view, new Protection(node -> named("eks"), true, true, true));

        assertThat(plan.verdict()).isEqualTo(Plan.Verdict.READY);
        assertThat(plan.forecast().downtime()).isEmpty();
    }

    @Test
    void nothingHoldsADrainerThatDoesNotEvict() {
        Store view = Models.snapshot(cluster().nodes(3).with(deployment("cart").minAvailable(1)));
        Drainer old = named("anthos").with(Drainer.Trait.SKIPS_EVICTION);
        Plan plan = plan(view, new Protection(node -> old, true, true, true));

        assertThat(plan.blockers())
                .singleElement()
                .satisfies(blocker -> assertThat(blocker.message()).contains("deletes pods without asking"));
        assertThat(plan.forecast().downtime()).containsKey(CART);
    }

    @Test
    void karpentersOutdatedNodesAreCountedAndSimulatedButBlockNothing() {
        Store view = Models.snapshot(cluster()
                .nodes(2, machine -> machine.label("karpenter.sh/nodepool", "spot"))
                .with(deployment("cart")));
        Plan own = Planner.plan(
                view,
                Models.surge(),
                Models.CONTROL_PLANE,
                Capabilities.ASSUMED,
                Models.NOW,
                List.of(),
                SimulationListener.NOBODY);
        Plan plan = new DrainerPlanner(
                        view, new Protection(ProviderRegistry.BUILT_IN::drainerOf, true, true, false), Models.NOW)
                .withKarpenter(own);

        assertThat(plan.verdict()).isEqualTo(Plan.Verdict.READY);
        assertThat(plan.pools()).singleElement().extracting(PoolState::outdated).isEqualTo(2);
        assertThat(plan.forecast().downtime()).containsKey(CART);
        assertThat(plan.drainer().with().downtime())
                .as("no temporary budget is made on Karpenter's nodes")
                .containsKey(CART);
        assertThat(plan.findings()).extracting(Finding::code).contains(FindingCode.SINGLE_REPLICA);
    }

    @Test
    void aPodBehindALocalServiceIsWarnedOfWhereAnotherToolDrains() {
        var ingress = deployment("ingress").edit(Service.class, service -> {
            service.getSpec().setType("NodePort");
            service.getSpec().setExternalTrafficPolicy("Local");
        });
        assertThat(plan(cluster().nodes(2).with(ingress, deployment("cart")), "eks")
                        .findings())
                .filteredOn(finding -> finding.code() == FindingCode.PLATFORM_RISK)
                .singleElement()
                .matches(finding -> !finding.blocks() && finding.object().name().equals("ingress"));
    }

    private static List<String> notHeld(Plan plan) {
        return plan.findings().stream()
                .filter(finding -> finding.code() == FindingCode.NOT_HELD)
                .map(Finding::message)
                .toList();
    }

    private static Drainer named(String name) {
        return ProviderRegistry.BUILT_IN.drainerNamed(name);
    }

    private static Plan plan(ClusterBuilder cluster, String drainer) {
        return plan(Models.snapshot(cluster), new Protection(node -> named(drainer), true, true, false));
    }

    private static Plan plan(Store view, Protection protection) {
        return new DrainerPlanner(view, protection, Models.NOW)
                .toFollow(SPEC, Models.CONTROL_PLANE, List.of(), SimulationListener.NOBODY);
    }

    @Test
    void withoutTheGuardKarpentersPlanNamesItsProvider() {
        Plan plan = plan(
                cluster()
                        .nodes(2)
                        .with(
                                deployment("cart"),
                                deployment("pay").minAvailable(1),
                                deployment("db").recreate()),
                "karpenter");

        assertThat(plan.blockers())
                .filteredOn(finding -> finding.fix().contains("replank upgrade --platform karpenter"))
                .extracting(finding -> finding.object().name())
                .containsExactlyInAnyOrder("cart", "pay");
    }

    @Test
    void theGuardIsNeverAskedUnderAShutBudgetUnlessTheNodeHasAGracePeriod() {
        WorkloadBuilder pay = deployment("pay").minAvailable(1);

        assertThat(guarded(pay, named("karpenter")).blockers())
                .singleElement()
                .matches(finding -> finding.message().contains("would never replace")
                        && finding.fix().contains("--platform karpenter"));
        Plan withPeriod = guarded(pay, karpenterWithGracePeriod(Duration.ofHours(1)));
        assertThat(withPeriod.blockers()).isEmpty();
        assertThat(withPeriod.forecast().downtime()).isEmpty();
    }

    @Test
    void theGuardCannotHoldAPodWhoseGracePeriodUsesUpItsNodes() {
        WorkloadBuilder cart = deployment("cart").editPod(pod -> pod.setTerminationGracePeriodSeconds(120L));

        Plan plan = guarded(cart, karpenterWithGracePeriod(Duration.ofMinutes(1)));

        assertThat(plan.blockers()).anyMatch(finding -> finding.message().contains("terminationGracePeriod"));
    }

    @Test
    void doNotDisruptBlocksUntilItsDurationHasPassed() {
        Map.of("87600h", true, "true", true, "1ns", false, "0s", false, "soon", false)
                .forEach((value, blocks) -> {
                    Store view = Models.snapshot(cluster()
                            .nodes(2)
                            .with(deployment("cart").podAnnotation(Annotations.DO_NOT_DISRUPT, value)));
                    view.all(Kind.POD, Pod.class).stream()
                            .toList()
                            .forEach(pod -> view.put(pod.withStatus(new PodStatus(
                                    PodStatus.Phase.RUNNING,
                                    true,
                                    pod.status().since(),
                                    false,
                                    0,
                                    "",
                                    Models.NOW.minusSeconds(60)))));

                    Plan plan = plan(view, new Protection(node -> named("gke"), true, true, false));

                    assertThat(plan.blockers().stream()
                                    .anyMatch(finding -> finding.code() == FindingCode.DO_NOT_DISRUPT))
                            .as(value)
                            .isEqualTo(blocks);
                });
    }

    private static Drainer karpenterWithGracePeriod(Duration period) {
        return named("karpenter").with(Drainer.Patience.deletesAfter(period, Duration.ofSeconds(10)));
    }

    private static Plan guarded(WorkloadBuilder workload, Drainer drainer) {
        return plan(
                Models.snapshot(cluster().nodes(2).with(workload)), new Protection(node -> drainer, true, true, true));
    }

    @Test
    void aNewControlPlaneSetsKarpenterOffWhicheverNodesTheRunTakes() {
        Store view = Models.snapshot(cluster()
                .node(MachineSpec.machine("managed-1").pool("managed"))
                .node(MachineSpec.machine("spot-1").label(Labels.KARPENTER_POOL, "spot"))
                .with(deployment("cart").on("spot-1")));
        DrainerPlanner planner = new DrainerPlanner(
                view, new Protection(ProviderRegistry.BUILT_IN::drainerOf, true, true, false), Models.NOW);

        for (Map<String, Object> flags : List.<Map<String, Object>>of(
                Map.of("only", UpgradeSpec.Part.CONTROL_PLANE),
                Map.of("pool", List.of("managed")),
                Map.of("pool", List.of("managed"), "include", List.of("karpenter")))) {
            Function<Version, Plan> from = running -> planner.withKarpenter(Planner.plan(
                    view,
                    SpecJson.patch(Models.surge(), flags),
                    running,
                    Capabilities.ASSUMED,
                    Models.NOW,
                    List.of(),
                    SimulationListener.NOBODY));

            assertThat(from.apply(Version.parse("v1.33.4")).forecast().downtime())
                    .as("%s", flags)
                    .containsKey(CART);
            assertThat(from.apply(Models.CONTROL_PLANE).forecast().downtime())
                    .as("%s, once it has moved", flags)
                    .isEmpty();
        }
    }

    @Test
    void followWarnsOfANodeThatKarpenterMayNotDisrupt() {
        Store view = Models.snapshot(cluster().nodes(3));
        Map.of("node-1", "true", "node-2", "false")
                .forEach((name, value) -> view.put(view.node(name)
                        .withMeta(view.node(name).meta().withAnnotation(Annotations.DO_NOT_DISRUPT, value))));

        Plan underKarpenter = plan(view, new Protection(node -> named("karpenter"), true, true, true));
        Plan underEks = plan(view, new Protection(node -> named("eks"), true, true, true));

        assertThat(Models.named(underKarpenter, FindingCode.DO_NOT_DISRUPT)).containsExactly("node-1");
        assertThat(underKarpenter.blockers()).isEmpty();
        assertThat(Models.named(underEks, FindingCode.DO_NOT_DISRUPT)).isEmpty();
    }
}
