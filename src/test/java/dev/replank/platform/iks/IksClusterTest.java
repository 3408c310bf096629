package dev.replank.platform.iks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.replank.kube.Machine;
import dev.replank.kube.Whereabouts;
import dev.replank.model.Action.Call.Verb;
import dev.replank.model.BadInput;
import dev.replank.model.Finding;
import dev.replank.model.Request;
import dev.replank.model.Ruling;
import dev.replank.model.Strategy;
import dev.replank.model.Turn;
import dev.replank.model.Version;
import dev.replank.plan.Models;
import dev.replank.sandbox.MachineSpec;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class IksClusterTest {
    @Test
    void theLabelsSayWhichStrategyIsSupported() throws Exception {
        try (Stage vpc = new Stage(false, "a");
                Stage classic = new Stage(true, "a")) {
            assertThat(new Iks().strategies(vpc.machines())).containsExactly(Strategy.SURGE);
            assertThat(new Iks().strategies(classic.machines())).containsExactly(Strategy.IN_PLACE);
            var node = vpc.machines().get(0).node();
            assertThat(new Iks().rulingOf(node)).isEqualTo(Ruling.NONE);
            assertThat(new Iks().rulingOf(node.withMeta(node.meta().withLabel(Iks.INFRASTRUCTURE, "upi"))))
                    .isEqualTo(Ruling.FOREIGN);
        }
    }

    @Test
    void theIdComesFromTheFlagThenTheNodesThenTheKubeconfig() throws Exception {
        String other = "b".repeat(20);
        var kubeconfig = new Whereabouts(
                "prod/" + other + "/admin", "mine", URI.create("https://127.0.0.1"), List.of(), Map.of());
        try (Stage stage = new Stage(false, "a")) {
            var provided = new Machine(
                    stage.machines().get(0).node(), "ibm://account///" + "d".repeat(20) + "/worker", "", Map.of());

            assertThat(ClusterId.of("prod", List.of(provided), kubeconfig)).isEqualTo("prod");
            assertThat(ClusterId.of("", List.of(provided), kubeconfig)).isEqualTo("d".repeat(20));
            assertThat(ClusterId.of("", stage.machines(), kubeconfig)).isEqualTo(FakeIbm.CLUSTER);
            assertThat(ClusterId.of("", List.of(), kubeconfig)).isEqualTo(other);
            assertThatThrownBy(() -> ClusterId.of("my cluster", List.of(), kubeconfig))
                    .isInstanceOf(BadInput.class);
        }
    }

    @Test
    void aClusterThatHasNoneOfTheNodesIsRefused() throws Exception {
        try (Stage stage = new Stage(false, "a")) {
            stage.boot(MachineSpec.machine("elsewhere")
                    .label(Iks.WORKER_ID, "kube-" + "b".repeat(20) + "-test-default-00000101"));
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

            assertThat(stage.asking(to("1.33")).cloud().inventory().rulings()).isEmpty();
            assertThat(stage.asking(aimedAt(Request.Target.NONE))
                            .cloud()
                            .inventory()
                            .rulings())
                    .containsValue(Ruling.DUE);
            assertThat(stage.cloud().offer().controlPlane()).containsExactly("1.34.3");
            assertThat(stage.cloud().offer().nodes()).containsExactly("1.33.4_1552");
        }
    }

    @Test
    void anImageOrAFixPackCannotBeAskedFor() {
        assertThatThrownBy(() -> new Iks().check(aimedAt(new Request.Target(null, "latest", false))))
                .hasMessageContaining("--image");
        assertThatThrownBy(() -> new Iks().check(to("1.34.3-1520"))).hasMessageContaining("--to 1.34.");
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
            assertThatThrownBy(() -> stage.call(Verb.UPGRADE_CONTROL_PLANE))
                    .hasMessageContaining("A webhook is broken.");
            stage.ibm.masterFailure = "";
            stage.call(Verb.UPGRADE_CONTROL_PLANE);
            stage.call(Verb.UPGRADE_CONTROL_PLANE);

            assertThat(stage.ibm.master).isEqualTo(FakeIbm.NEW);
            assertThat(stage.changes()).containsExactly("updateMaster", "updateMaster");
        }
    }

    @Test
    void aMasterThatIsAtTheTargetIsDoneAtOnce() throws Exception {
        try (Stage stage = Stage.underWay("a")) {
            stage.limit = Duration.ZERO;
            stage.call(Verb.UPGRADE_CONTROL_PLANE);

            assertThat(stage.changes()).isEmpty();
        }
    }

    @Test
    void aClassicWorkerIsUpdatedOnceAndReloadedOnceByAnotherTurn() throws Exception {
        try (Stage stage = new Stage(true, "a").lifted()) {
            for (int turns = 1; turns <= 2; turns++) {
                Turn turn = stage.open(1, Turn.Route.IN_PLACE);
                stage.call(Verb.UPGRADE_NODE, turn);
                stage.call(Verb.UPGRADE_NODE, turn);

                assertThat(stage.changes()).hasSize(turns);
            }
        }
    }

    private static List<String> blockers(Stage stage) throws InterruptedException {
        return stage.cloud().inventory().findings().stream()
                .filter(Finding::blocks)
                .map(Finding::message)
                .toList();
    }

    private static Request to(String version) {
        return aimedAt(new Request.Target(Version.parse(version), "", false));
    }

    private static Request aimedAt(Request.Target target) {
        return new Request(target, Request.Scope.ALL, Models.surge().pace(), Request.Timeouts.DEFAULT, List.of());
    }
}
