package dev.replank.plan;

import static dev.replank.plan.Models.inPlace;
import static dev.replank.plan.Models.stacked;
import static dev.replank.plan.Models.surge;
import static dev.replank.plan.Models.to;
import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.MachineSpec.machine;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.api.Capabilities;
import dev.replank.api.Capability;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeSpec.Part;
import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Labels;
import dev.replank.cluster.Node;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Version;
import dev.replank.cluster.cache.Store;
import dev.replank.cluster.cache.View;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import java.util.List;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a plan says of the control plane. */
class VersionRulesTest {
    @Test
    void theControlPlaneIsSimulatedFirstUnlessThePlatformOrTheSpecRulesItOut() {
        View view = nodesAt("v1.33.4");
        Plan both = plan(view, "v1.33.4", surge(), Capabilities.ASSUMED.ofCluster());

        assertThat(both.verdict()).isEqualTo(Plan.Verdict.READY);
        assertThat(both.forecast().time()).isGreaterThan(Assumptions.CONTROL_PLANE);
        assertThat(blocker(plan(view, "v1.33.4", surge(), Set.of())).message())
                .contains("cannot upgrade the control plane");
        assertThat(blocker(plan(view, "v1.33.4", to("1.34", Part.NODES, surge()), Capabilities.ASSUMED.ofCluster()))
                        .fix())
                .contains("--only nodes");
        assertThat(plan(view, "v1.34.1", to("1.34", Part.CONTROL_PLANE, surge()), Capabilities.ASSUMED.ofCluster())
                        .verdict())
                .isEqualTo(Plan.Verdict.UP_TO_DATE);
    }

    @Test
    void aLongJumpPrintsItsRunsAndMovesNodesAsSeldomAsTheSkewPermits() {
        assertThat(runs("v1.32.1", "v1.32.1", "1.34")).containsExactly("1.33 --only control-plane", "1.34");
        assertThat(runs("v1.29.0", "v1.29.0", "1.34.3"))
                .containsExactly(
                        "1.30 --only control-plane",
                        "1.31 --only control-plane",
                        "1.32",
                        "1.33 --only control-plane",
                        "1.34.3");
        assertThat(runs("v1.30.2", "v1.33.4", "1.34")).containsExactly("1.33", "1.34");
    }

    @Test
    void etcdsQuorumIsNeverGivenUpButForALoneMemberWithConsent() {
        Set<Capability> onNodes = Set.of(Capability.UPGRADE_CONTROL_PLANE, Capability.PREPARE_NODE);

        assertThat(plan(stacked(3, 2), "v1.33.4", inPlace(), onNodes).blockers())
                .isEmpty();
        assertThat(blocker(plan(stacked(2, 2), "v1.33.4", inPlace("*"), onNodes))
                        .code())
                .isEqualTo(FindingCode.ETCD_QUORUM);
        assertThat(blocker(plan(stacked(1, 2), "v1.33.4", inPlace(), onNodes)).code())
                .isEqualTo(FindingCode.ONLY_CONTROL_PLANE);
        assertThat(blocker(plan(stacked(0, 2), "v1.33.4", inPlace(), onNodes)).message())
                .contains("no node is labelled");
    }

    @Test
    void anUnhealthyControlPlaneBlocksEvenAnUpgradeOfTheWorkers() {
        Store view = stacked(3, 2);
        view.put(view.node("cp-2").withReadiness(Node.Readiness.NOT_READY));

        assertThat(blocker(plan(view, "v1.34.3", to("1.34", Part.NODES, surge()), Set.of()))
                        .code())
                .isEqualTo(FindingCode.CONTROL_PLANE_UNWELL);
    }

    @Test
    void noWorkerGetsAheadOfAControlPlaneThatIsHalfUpgraded() {
        View view = Models.snapshot(cluster()
                .nodes(1)
                .node(machine("cp-1").label(Labels.CONTROL_PLANE, "").version("v1.34.3"))
                .node(machine("cp-2").label(Labels.CONTROL_PLANE, ""))
                .node(machine("cp-3").label(Labels.CONTROL_PLANE, "")));

        assertThat(blocker(plan(view, "v1.34.3", to("1.34", Part.NODES, inPlace()), Capabilities.ASSUMED.ofCluster()))
                        .message())
                .contains("half upgraded");
        assertThat(blocker(plan(view, "v1.34.3", to("1.35", Part.BOTH, inPlace()), Capabilities.ASSUMED.ofCluster()))
                        .message())
                .contains("half upgraded");
        assertThat(plan(view, "v1.34.3", inPlace(), Capabilities.ASSUMED.ofCluster())
                        .blockers())
                .isEmpty();
    }

    @Test
    void karpentersNodesMayFollowTheControlPlaneByThemselves() {
        View view = Models.snapshot(cluster().nodes(1, node -> node.label("karpenter.sh/nodepool", "spot")));

        assertThat(plan(view, "v1.33.4", surge(), Capabilities.ASSUMED.ofCluster())
                        .findings())
                .extracting(Finding::code)
                .contains(FindingCode.KARPENTER_DRIFT);
    }

    @Test
    void aTargetFarAheadGetsAShortRefusal() {
        Plan plan =
                plan(nodesAt("v1.34.3"), "v1.34.3", to("1.43", Part.BOTH, surge()), Capabilities.ASSUMED.ofCluster());
        assertThat(blocker(plan).fix()).isEqualTo("Check --to. The next is --to 1.35.");
        assertThat(plan.forecast().order()).isEmpty();
    }

    /** The lags are those that each platform's preflight holds a step to. */
    @ParameterizedTest
    @CsvSource({
        "eks.amazonaws.com/nodegroup,1",
        "cloud.google.com/gke-nodepool,2",
        "ibm-cloud.kubernetes.io/worker-id,2",
        "baremetal.cluster.gke.io/node-pool,2",
        "kops.k8s.io/instancegroup,1",
        "team,3"
    })
    void eachPrintedRunPassesWhereTheOneBeforeLeftTheCluster(String label, int lag) {
        IntFunction<View> at = minor -> Models.snapshot(cluster()
                .nodes(
                        2,
                        node -> node.version("v1." + minor + ".1")
                                .label(label, "web")
                                .label("ibm-cloud.kubernetes.io/iaas-provider", "g2")));
        for (int behind = 0; behind <= lag; behind++) {
            int controlPlane = 30;
            int nodes = controlPlane - behind;
            Plan jump =
                    plan(at.apply(nodes), "v1.30.1", to("1.35", Part.BOTH, surge()), Capabilities.ASSUMED.ofCluster());
            for (String run : runsOf(jump).toList()) {
                Version version = Version.parse(run.split(" ", -1)[0]);
                Part part = run.endsWith("--only control-plane") ? Part.CONTROL_PLANE : Part.BOTH;
                Plan step = plan(
                        at.apply(nodes),
                        "v1." + controlPlane + ".1",
                        to(version.majorMinor(), part, surge()),
                        Capabilities.ASSUMED.ofCluster());
                assertThat(step.verdict()).as(run).isEqualTo(Plan.Verdict.READY);
                assertThat(version.minor() - nodes).as(run).isLessThanOrEqualTo(lag);
                controlPlane = version.minor();
                nodes = part == Part.BOTH ? controlPlane : nodes;
            }
            assertThat(List.of(controlPlane, nodes)).containsOnly(35);
        }
    }

    @Test
    void kubeadmTakesEveryNodeThroughEachMinorVersion() {
        Set<Capability> onNodes = Set.of(Capability.UPGRADE_CONTROL_PLANE, Capability.PREPARE_NODE);
        assertThat(runsOf(plan(stacked(3, 2), "v1.33.4", to("1.36", Part.BOTH, inPlace()), onNodes)))
                .containsExactly("1.34", "1.35", "1.36");
    }

    @Test
    void nodesThatAreLeftAloneCatchUpBetweenTheRuns() {
        View view = Models.snapshot(cluster()
                .node(machine("own").version("v1.30.1"))
                .node(machine("spot").version("v1.31.1").label("karpenter.sh/nodepool", "spot")));
        assertThat(runsOf(plan(view, "v1.32.1", to("1.35", Part.BOTH, surge()), Capabilities.ASSUMED.ofCluster())))
                .containsExactly(
                        "1.33",
                        "1.34 --only control-plane",
                        "# Have Karpenter bring the nodes that replank leaves alone, such as spot, to 1.34.",
                        "1.35");
    }

    @Test
    void aBlockerOfTheControlPlaneHidesNothingAboutTheWorkloads() {
        var cart = deployment("cart").replicas(1).recreate().on("node-1");
        View view = Models.snapshot(
                cluster().nodes(2, node -> node.version("v1.34.3")).with(cart));
        Store twoMembers = stacked(2, 2);
        Store workload = Models.snapshot(cluster()
                .node(machine(twoMembers.nodes().stream()
                        .filter(node -> !node.isControlPlane())
                        .findFirst()
                        .orElseThrow()
                        .name()))
                .with(deployment("cart").replicas(1).recreate()));
        Stream.of(Kind.DEPLOYMENT, Kind.REPLICA_SET, Kind.POD, Kind.SERVICE)
                .forEach(kind -> workload.all(kind, ClusterObject.class).forEach(twoMembers::put));
        Set<Capability> nodesOnly = Set.of(Capability.ADD_NODE, Capability.REMOVE_NODE);

        assertThat(List.of(
                        plan(view, "v1.34.3", to("1.35", Part.BOTH, surge()), nodesOnly),
                        plan(view, "v1.34.3", to("1.35", Part.NODES, surge()), nodesOnly),
                        plan(view, "v1.34.3", to("1.36", Part.BOTH, surge()), Capabilities.ASSUMED.ofCluster()),
                        plan(
                                twoMembers,
                                "v1.33.4",
                                inPlace(),
                                Set.of(Capability.UPGRADE_CONTROL_PLANE, Capability.PREPARE_NODE))))
                .allSatisfy(plan -> {
                    assertThat(plan.blockers())
                            .extracting(Finding::code)
                            .hasSize(2)
                            .contains(FindingCode.SINGLE_REPLICA)
                            .containsAnyOf(FindingCode.VERSION_SKEW, FindingCode.ETCD_QUORUM);
                    assertThat(plan.forecast().downtime().keySet())
                            .extracting(Ref::name)
                            .containsExactly("cart");
                });
    }

    private static Stream<String> runsOf(Plan plan) {
        return blocker(plan).fix().lines().skip(1).map(line -> line.replace("replank upgrade --to ", ""));
    }

    private static Stream<String> runs(String nodes, String controlPlane, String target) {
        return runsOf(
                plan(nodesAt(nodes), controlPlane, to(target, Part.BOTH, surge()), Capabilities.ASSUMED.ofCluster()));
    }

    private static View nodesAt(String version) {
        return Models.snapshot(cluster().nodes(2, node -> node.version(version)));
    }

    private static Plan plan(View view, String controlPlane, UpgradeSpec spec, Set<Capability> verbs) {
        return Planner.plan(
                view,
                spec,
                Version.parse(controlPlane),
                Capabilities.of(verbs),
                Models.NOW,
                List.of(),
                SimulationListener.NOBODY);
    }

    private static Finding blocker(Plan plan) {
        assertThat(plan.blockers()).hasSize(1);
        return plan.blockers().get(0);
    }
}
