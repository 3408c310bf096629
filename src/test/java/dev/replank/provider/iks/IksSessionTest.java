package dev.replank.provider.iks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.replank.api.Capability;
import dev.replank.api.NodeUpgrade;
import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.DriftStatus;
import dev.replank.cluster.Version;
import dev.replank.kube.Machine;
import dev.replank.kube.client.KubeconfigContext;
import dev.replank.plan.Models;
import dev.replank.rules.Finding;
import dev.replank.sandbox.MachineSpec;
import dev.replank.text.BadInput;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class IksSessionTest {
    @Test
    void theLabelsSayWhichStrategyIsSupported() throws Exception {
        try (Stage vpc = new Stage(false, "a");
                Stage classic = new Stage(true, "a")) {
            assertThat(new IksProvider().strategies(vpc.machines())).containsExactly(Strategy.SURGE);
            assertThat(new IksProvider().strategies(classic.machines())).containsExactly(Strategy.IN_PLACE);
            var node = vpc.machines().get(0).node();
            assertThat(new IksProvider().driftOf(node)).isEqualTo(DriftStatus.NONE);
            assertThat(new IksProvider()
                            .driftOf(node.withMeta(node.meta().withLabel(IksProvider.INFRASTRUCTURE, "upi"))))
                    .isEqualTo(DriftStatus.UNMANAGED);
        }
    }

    @Test
    void theIdComesFromTheFlagThenTheNodesThenTheKubeconfig() throws Exception {
        String other = "b".repeat(20);
        var kubeconfig = new KubeconfigContext(
                "prod/" + other + "/admin", "mine", URI.create("https://127.0.0.1"), List.of(), Map.of());
        try (Stage stage = new Stage(false, "a")) {
            var provided = new Machine(
                    stage.machines().get(0).node(), "ibm://account///" + "d".repeat(20) + "/worker", "", Map.of());

            assertThat(IksDiscovery.of("prod", List.of(provided), kubeconfig)).isEqualTo("prod");
            assertThat(IksDiscovery.of("", List.of(provided), kubeconfig)).isEqualTo("d".repeat(20));
            assertThat(IksDiscovery.of("", stage.machines(), kubeconfig)).isEqualTo(FakeIbm.CLUSTER);
            assertThat(IksDiscovery.of("", List.of(), kubeconfig)).isEqualTo(other);
            assertThatThrownBy(() -> IksDiscovery.of("my cluster", List.of(), kubeconfig))
                    .isInstanceOf(BadInput.class);
        }
    }

    @Test
    void aClusterThatHasNoneOfTheNodesIsRefused() throws Exception {
        try (Stage stage = new Stage(false, "a")) {
            stage.boot(MachineSpec.machine("elsewhere")
                    .label(IksProvider.WORKER_ID, "kube-" + "b".repeat(20) + "-test-default-00000101"));
            stage.forget("10.240.0.1");

            assertThatThrownBy(() -> stage.cloud().inventory())
                    .isInstanceOf(BadInput.class)
                    .hasMessageContaining("--cluster-name");
        }
    }

    @Test
    void aNewFixPackMakesAWorkerDueOnlyWithNoTarget() throws Exception {
        try (Stage stage = new Stage(false, "a")) {
            stage.ibm.fixPack = "1.33.4_1552";

            assertThat(stage.asking(to("1.33")).cloud().inventory().drift()).isEmpty();
            assertThat(stage.asking(aimedAt(UpgradeSpec.Target.NONE))
                            .cloud()
                            .inventory()
                            .drift())
                    .containsValue(DriftStatus.DRIFTED);
            assertThat(stage.cloud().available().controlPlane()).containsExactly("1.34.3");
            assertThat(stage.cloud().available().nodes()).containsExactly("1.33.4_1552");
        }
    }

    @Test
    void anImageOrAFixPackCannotBeAskedFor() {
        assertThatThrownBy(() -> new IksProvider().validate(aimedAt(new UpgradeSpec.Target(null, "latest", false))))
                .hasMessageContaining("--image");
        assertThatThrownBy(() -> new IksProvider().validate(to("1.34.3-1520"))).hasMessageContaining("--to 1.34.");
    }

    @Test
    void aVersionThatWorkersCannotGetIsBlocked() throws Exception {
        try (Stage stage = new Stage(false, "a")) {
            assertThat(blockers(stage.asking(to("1.34")))).isEmpty();
            assertThat(blockers(stage.asking(to("1.34.1"))))
                    .singleElement()
                    .asString()
                    .contains("does not offer v1.34.1");
            assertThat(blockers(stage.asking(to("1.32"))))
                    .singleElement()
                    .asString()
                    .contains("The master runs v1.33.4");
        }
    }

    @Test
    void theAutoscalerAnUnevenPoolAndAnOldAddonAreBlockedBeforeTheMasterMoves() throws Exception {
        try (Stage stage = new Stage(false, "a")) {
            stage.ibm.size = 2;
            assertThat(blockers(stage)).singleElement().asString().contains("Not every zone");
            stage.ibm.autoscaled = true;
            stage.ibm.addonRange = ">=1.30.0 <1.34.0";
            assertThat(blockers(stage))
                    .hasSize(2)
                    .anyMatch(text -> text.contains("autoscaler"))
                    .anyMatch(text -> text.contains("not v1.34.3"));
        }
    }

    @Test
    void thePlanSaysWhenZonesExceedTheSurge() throws Exception {
        try (Stage stage = new Stage(false, "a", "b", "c")) {
            assertThat(stage.cloud().inventory().findings())
                    .singleElement()
                    .extracting(Finding::message)
                    .asString()
                    .contains("up to 3 extra machines, where --max-surge allows 1");
            assertThat(stage.asking(Models.request(Strategy.SURGE, 3, 0))
                            .cloud()
                            .inventory()
                            .findings())
                    .isEmpty();
        }
    }

    @Test
    void aMastersFailureIsShownAndAResumeAsksAfreshOnce() throws Exception {
        try (Stage stage = new Stage(false, "a")) {
            stage.ibm.masterFailure = "A webhook is broken.";
            assertThatThrownBy(() -> stage.call(Capability.UPGRADE_CONTROL_PLANE))
                    .hasMessageContaining("A webhook is broken.");
            stage.ibm.masterFailure = "";
            stage.call(Capability.UPGRADE_CONTROL_PLANE);
            stage.call(Capability.UPGRADE_CONTROL_PLANE);

            assertThat(stage.ibm.master).isEqualTo(FakeIbm.NEW);
            assertThat(stage.changes()).containsExactly("updateMaster", "updateMaster");
        }
    }

    @Test
    void aMasterThatIsAtTheTargetIsDoneAtOnce() throws Exception {
        try (Stage stage = Stage.underWay("a")) {
            stage.limit = Duration.ZERO;
            stage.call(Capability.UPGRADE_CONTROL_PLANE);

            assertThat(stage.changes()).isEmpty();
        }
    }

    @Test
    void aClassicWorkerIsUpdatedOnceAndReloadedOnceByAnotherTurn() throws Exception {
        try (Stage stage = new Stage(true, "a").lifted()) {
            for (int turns = 1; turns <= 2; turns++) {
                NodeUpgrade nodeUpgrade = stage.open(1, NodeUpgrade.Procedure.IN_PLACE);
                stage.call(Capability.UPGRADE_NODE, nodeUpgrade);
                stage.call(Capability.UPGRADE_NODE, nodeUpgrade);

                assertThat(stage.changes()).hasSize(turns);
            }
        }
    }

    @Test
    void theMasterMayNotLeaveAWorkerThreeMinorsBehind() throws Exception {
        try (Stage stage = new Stage(false, "a")) {
            stage.ibm.addonRange = "";
            stage.ibm.master = FakeIbm.NEW;
            assertThat(blockers(stage.asking(to("1.35")))).isEmpty();

            assertThat(blockers(stage.asking(to("1.36"))))
                    .as("a longer jump is checked step by step")
                    .isEmpty();
            stage.ibm.master = "1.35.1_1510";
            assertThat(blockers(stage.asking(to("1.36"))))
                    .singleElement()
                    .asString()
                    .contains("two minor versions", "default");
        }
    }

    @Test
    void aWorkerWithoutItsPoolsOperatingSystemIsUpdatedOnce() throws Exception {
        try (Stage stage = new Stage(true, "a").asking(aimedAt(UpgradeSpec.Target.NONE))) {
            assertThat(stage.cloud().inventory().drift()).isEmpty();
            stage.ibm.poolSystem = "UBUNTU_26_64";
            assertThat(stage.cloud().inventory().drift()).containsValue(DriftStatus.DRIFTED);

            NodeUpgrade nodeUpgrade = stage.open(1, NodeUpgrade.Procedure.IN_PLACE);
            stage.call(Capability.UPGRADE_NODE, nodeUpgrade);
            stage.call(Capability.UPGRADE_NODE, nodeUpgrade);

            assertThat(stage.changes()).containsExactly("updateWorker");
            assertThat(stage.cloud().inventory().drift()).isEmpty();
        }
    }

    @Test
    void aWorkerThatIbmIsAtWorkOnIsNotAskedAgain() throws Exception {
        try (Stage stage = new Stage(true, "a").lifted()) {
            NodeUpgrade nodeUpgrade = stage.open(1, NodeUpgrade.Procedure.IN_PLACE);
            for (String state : List.of("reload_pending", "reloading", "undeploying", "undeployed", "deploying")) {
                stage.ibm.shownState = state;
                stage.call(Capability.UPGRADE_NODE, nodeUpgrade);
            }
            stage.ibm.shownState = "";
            stage.ibm.pendingOperation = "os_reload";
            stage.call(Capability.UPGRADE_NODE, nodeUpgrade);

            assertThat(stage.changes()).isEmpty();
        }
    }

    private static List<String> blockers(Stage stage) throws InterruptedException {
        return stage.cloud().inventory().findings().stream()
                .filter(Finding::blocks)
                .map(Finding::message)
                .toList();
    }

    private static UpgradeSpec to(String version) {
        return aimedAt(new UpgradeSpec.Target(Version.parse(version), "", false));
    }

    private static UpgradeSpec aimedAt(UpgradeSpec.Target target) {
        return Models.specOf(
                target, UpgradeSpec.Scope.ALL, Models.surge().rollingUpdate(), UpgradeSpec.Timeouts.DEFAULT, List.of());
    }
}
