package dev.replank.upgrade.providers;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.replank.api.CreationWatermark;
import dev.replank.api.Strategy;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Node;
import dev.replank.cluster.ObjectMeta;
import dev.replank.cluster.Selector;
import dev.replank.cluster.cache.Store;
import dev.replank.plan.Models;
import dev.replank.plan.Plan;
import dev.replank.plan.SimulationListener;
import dev.replank.provider.ProviderConfig;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.OutdatedNodes;
import dev.replank.rules.PoolState;
import dev.replank.rules.Pools;
import dev.replank.sandbox.MachineSpec;
import dev.replank.upgrade.Preflight;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the nodes alone decide: pools, default limits, and advice. */
class ProvidersTest {
    private static final ProviderConfig NO_FLAGS = ProviderConfig.of(null, ProviderConfig.Cloud.NONE);

    private final Store view = Models.snapshot(cluster().nodes(3).with(deployment("web")));

    @ParameterizedTest
    @CsvSource({
        "MachineSet, prod-md-0-x7k2p, prod-md-0",
        "MachineSet, prod-md-0-7c9f8d6b54, prod-md-0",
        "MachineSet, by-itself, by-itself",
        "MachinePool, prod-mp-x7k2p, prod-mp-x7k2p"
    })
    void clusterApisPoolIsTheMachineDeploymentOrTheMachinePool(String kind, String owner, String pool) {
        assertThat(Pools.shown(UpgradeSpec.Scope.ALL).groupOf(own("node-1", kind, owner)))
                .isEqualTo(pool);
    }

    @Test
    void theMachineSetsOfALongNameShareAPool() {
        String cut = "prod-" + "b".repeat(53);
        for (String suffix : List.of("x7k2p", "99zzq")) {
            assertThat(Pools.shown(UpgradeSpec.Scope.ALL).groupOf(own("node-1", "MachineSet", cut + suffix)))
                    .isEqualTo(cut);
        }
        String longestWhole = cut.substring(0, 57);
        assertThat(Pools.shown(UpgradeSpec.Scope.ALL).groupOf(own("node-1", "MachineSet", longestWhole + "-x7k2p")))
                .isEqualTo(longestWhole);
    }

    @Test
    void aMachineDeploymentCanBeChosenAndDefaultStillMeansThemAll() {
        joinClusterApi();

        assertThat(plan(Models.surge()).pools()).extracting(PoolState::name).containsExactly("db", "web");
        assertThat(plan(ofPool("web")).pools())
                .extracting(PoolState::name, PoolState::outdated)
                .containsExactly(tuple("web", 2));
        assertThat(plan(ofPool("web")).verdict()).isEqualTo(Plan.Verdict.READY);
        assertThat(plan(ofPool("default")).pools())
                .extracting(PoolState::name, PoolState::outdated)
                .containsExactly(tuple("default", 3));
        assertThat(plan(ofPool("default")).verdict()).isEqualTo(Plan.Verdict.READY);
    }

    @Test
    void anUpgradeThatRecordedThePoolDefaultStillFindsItsNodes() {
        joinClusterApi();
        var recorded = UpgradeStatus.Pool.of("default", 3, view.nodes(), false);
        var start = new UpgradeStatus.Start(
                Models.CONTROL_PLANE, CreationWatermark.NONE, List.of(recorded), Map.of(), Map.of(), List.of());
        var upgrade = new Upgrade(
                ObjectMeta.of("", "old", "uid", Models.NOW),
                Models.surge(),
                UpgradeStatus.NONE.withStart(start).withPhase(UpgradeStatus.Phase.HALTED));
        view.put(upgrade);

        assertThat(view.nodesBy(OutdatedNodes.of(view, upgrade))).containsOnlyKeys("default");
        assertThat(plan(Models.surge()).verdict()).isEqualTo(Plan.Verdict.READY);
    }

    @Test
    void withNoHooksClusterApisPoolsAreToldToFollow() {
        joinClusterApi();

        assertThat(findings(ofPool("web")))
                .singleElement()
                .extracting(Finding::fix)
                .asString()
                .endsWith(
                        "replank follow --to v1.34 --pool web -- kubectl patch machinedeployment web -n fleet --context MANAGEMENT --type merge -p '{\"spec\":{\"template\":{\"spec\":{\"version\":\"v1.34.PATCH\"}}}}'");
    }

    @Test
    void aksIsToldToFollowUnlessHooksMakeItsMachines(@TempDir Path hooks) {
        label(Map.of(
                "kubernetes.azure.com/agentpool",
                "apps",
                "kubernetes.azure.com/cluster",
                "MC_shop-rg_prod_westeurope"));
        String command =
                "replank follow --to v1.34 --pool apps -- az aks nodepool upgrade --resource-group shop-rg --cluster-name prod --name apps --kubernetes-version 1.34";
        var withHooks = new ProviderConfig(null, Map.of(), hooks, NO_FLAGS.cloud(), NO_FLAGS.ssh(), false, List.of());

        assertThat(findings(Models.surge()))
                .singleElement()
                .extracting(Finding::fix)
                .asString()
                .endsWith(command);
        assertThatThrownBy(() -> providers().validate(Models.request(Strategy.PLATFORM, 0, 1)))
                .hasMessageEndingWith(command);
        assertThat(ProviderRegistry.BUILT_IN
                        .resolve(withHooks, view)
                        .consult(Models.surge(), true)
                        .findings())
                .isEmpty();
    }

    @Test
    void ibmsWorkersGetLongerAndAManifestThatLeavesTheLimitOutIsWarned() {
        label(Map.of("ibm-cloud.kubernetes.io/worker-id", "w", "ibm-cloud.kubernetes.io/iaas-provider", "g2"));
        UpgradeSpec.Timeouts usual = providers().defaults().timeouts();

        assertThat(usual.node()).isEqualTo(Duration.ofMinutes(90));
        assertThat(findings(Models.surge()))
                .anyMatch(finding -> finding.object().name().equals("nodeTimeout")
                        && finding.fix().contains("1h30m"));
        assertThat(findings(Models.surge().withTimeouts(usual)))
                .extracting(Finding::code)
                .containsExactly(FindingCode.NOT_CHECKED);
    }

    private void joinClusterApi() {
        own("node-1", "MachineSet", "web-x7k2p");
        own("node-2", "MachineSet", "web-99zzq");
        own("node-3", "MachineSet", "db-bcdfg");
    }

    private Node own(String name, String kind, String owner) {
        Node node = view.node(name);
        view.put(node.withMeta(node.meta()
                .withLabel(MachineSpec.POOL_LABEL, null)
                .withAnnotation("cluster.x-k8s.io/owner-kind", kind)
                .withAnnotation("cluster.x-k8s.io/owner-name", owner)
                .withAnnotation("cluster.x-k8s.io/cluster-namespace", "fleet")));
        return view.node(name);
    }

    private void label(Map<String, String> labels) {
        List.copyOf(view.nodes())
                .forEach(node -> view.put(node.withMeta(node.meta().withLabels(labels))));
    }

    private static UpgradeSpec ofPool(String pool) {
        return Models.surge()
                .withNodes(
                        Models.surge().target(),
                        new UpgradeSpec.Scope(List.of(pool), Selector.EVERYTHING, "", UpgradeSpec.Part.BOTH, Set.of()));
    }

    private Providers providers() {
        return ProviderRegistry.BUILT_IN.resolve(NO_FLAGS, view);
    }

    private List<Finding> findings(UpgradeSpec spec) {
        return providers().consult(spec, true).findings();
    }

    private Plan plan(UpgradeSpec spec) {
        return new Preflight(view, Models.CONTROL_PLANE, Models.NOW, null)
                .forReview(spec, providers().consult(spec, true), SimulationListener.NOBODY);
    }
}
