package dev.replank.provider.gke;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.replank.api.Capability;
import dev.replank.api.DueNodes;
import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
import dev.replank.plan.Models;
import dev.replank.provider.AvailableVersions;
import dev.replank.provider.Inventory;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.disruption.Drainer;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class GkeInventoryTest {
    private static final List<String> ZONE = List.of("europe-west1-b");
    private final Bench bench;

    GkeInventoryTest() throws IOException {
        bench = new Bench("europe-west1");
    }

    @AfterEach
    void close() {
        bench.close();
    }

    @Test
    void theOfferFollowsTheChannelAndOrdersSuffixesAsNumbers() throws Exception {
        AvailableVersions available = bench.open().available();
        assertThat(available.controlPlane()).containsExactly(FakeGke.NEW, "1.34.3-gke.900");
        assertThat(available.nodes()).containsExactly(FakeGke.OLD, "1.33.2-gke.100");
        assertThat(available.remark()).contains("REGULAR");
        bench.gke.cluster.remove("releaseChannel");
        assertThat(bench.open().available().controlPlane()).containsExactly("1.34.4-gke.7", FakeGke.NEW);
        assertThat(bench.open().available().nodes()).containsExactly(FakeGke.OLD, "1.32.9-gke.3");
    }

    @Test
    void boundsAreOverAllZones() throws Exception {
        assertThat(workers())
                .extracting(Inventory.Group::min, Inventory.Group::max)
                .containsExactly(2, 6);
        bench.pool("workers").putObject("autoscaling").put("enabled", true).put("totalMaxNodeCount", 5);
        assertThat(workers())
                .extracting(Inventory.Group::min, Inventory.Group::max)
                .containsExactly(0, 5);
        bench.pool("workers").putObject("autoscaling");
        assertThat(workers())
                .extracting(Inventory.Group::min, Inventory.Group::max)
                .containsExactly(2, 2);
    }

    @Test
    void aNamedPatchMayComeFromANewerChannelIfTheClustersOwnHasItsMinor() throws Exception {
        assertThat(blockers("1.34")).isEmpty();
        assertThat(blockers("1.33.6")).isEmpty();
        assertThat(blockers("1.34.4")).isEmpty();
        assertThat(blockers("1.35.0"))
                .singleElement()
                .asString()
                .contains("does not offer it for the control plane", "REGULAR");

        bench.gke.cluster.putObject("releaseChannel").put("channel", "RAPID");
        assertThat(blockers("1.34.3"))
                .singleElement()
                .asString()
                .contains("does not offer it for the control plane", "RAPID");
    }

    @Test
    void anEmulatedVersionHoldsBackTheNodesAndTheNextMinor() throws Exception {
        bench.masterRuns(FakeGke.NEW);
        bench.gke.cluster.put("currentEmulatedVersion", "1.33");

        assertThat(blockers("1.34"))
                .singleElement()
                .asString()
                .contains("emulates v1.33", "complete-control-plane-upgrade prod");
        assertThat(blockers("1.35")).anyMatch(blocker -> blocker.contains("emulates v1.33"));
        assertThat(blockers("1.33.2")).isEmpty();

        bench.gke.cluster.put("currentEmulatedVersion", "");
        assertThat(blockers("1.34")).isEmpty();
    }

    @Test
    void aSpecificReservationIsWarnedOfUnlessNoMachineIsAdded() throws Exception {
        bench.pool("workers")
                .withObject("/config/reservationAffinity")
                .put("consumeReservationType", "SPECIFIC_RESERVATION");
        assertThat(bench.open().inventory().findings())
                .anyMatch(finding -> finding.message().contains("reservation"));

        bench.upgradeSpec = Bench.spec("1.34", Strategy.PLATFORM);
        assertThat(bench.open().inventory().findings())
                .anyMatch(finding -> finding.message().contains("reservation"));

        bench.pool("workers").putObject("upgradeSettings").put("maxUnavailable", 1);
        assertThat(bench.open().inventory().findings())
                .noneMatch(finding -> finding.message().contains("reservation"));
    }

    @Test
    void nodesMayNotPassTheMasterEvenByTheirSuffix() throws Exception {
        assertThat(blockers("1.33.4-gke.1400000"))
                .singleElement()
                .asString()
                .contains("newer than the control plane", "--master");
        assertThat(blockers("1.33.3")).singleElement().asString().contains("does not offer it for nodes");
        bench.masterRuns(FakeGke.NEW);
        assertThat(blockers("1.34.3-gke.900")).isEmpty();
    }

    @Test
    void aGreenNameThatIsTooLongOrTakenBlocks() throws Exception {
        var pools = bench.gke.pools;
        pools.fill(pools.add(FakePools.request("a".repeat(34), FakeGke.OLD, ZONE), "RUNNING"));
        assertThat(blockers("1.34")).isEmpty();
        pools.fill(pools.add(FakePools.request("b".repeat(35), FakeGke.OLD, ZONE), "RUNNING"));
        pools.add(FakePools.request("workers-green", FakeGke.NEW, ZONE), "RUNNING");
        assertThat(blockers("1.34"))
                .satisfiesExactly(
                        name -> assertThat(name).contains("bbb-green", "at most 40"),
                        taken -> assertThat(taken).contains("workers-green", "exists already"));
    }

    @Test
    void aPoolsStateBlocksOnlyAnUpgradeThatHasNotBegun() throws Exception {
        bench.pool("workers").putArray("conditions").addObject().put("message", "out of addresses");
        for (String status : List.of("ERROR", "RUNNING_WITH_ERROR", "STOPPING")) {
            bench.pool("workers").put("status", status);
            assertThat(blockers("1.34"))
                    .singleElement()
                    .asString()
                    .contains("NodePool workers", status + " (out of addresses)");
        }
        bench.begun = true;
        assertThat(blockers("1.34")).isEmpty();
    }

    @Test
    void itsOwnGreenBlocksNoResume() throws Exception {
        bench.masterRuns(FakeGke.NEW);
        bench.gke.failure = "stockout";
        assertThatThrownBy(() -> bench.call(Capability.ADD_POOL, "workers-green", "workers"))
                .hasMessageContaining("stockout");
        assertThat(blockers("1.34")).isEmpty();
    }

    @Test
    void poolsThatCannotBeCopiedOrWouldFallTooFarBehindBlock() throws Exception {
        bench.pool("workers").putObject("queuedProvisioning").put("enabled", true);
        bench.gke.pools.add(FakePools.request("forgotten", "1.31.1-gke.1", ZONE), "RUNNING");
        assertThat(blockers("1.34"))
                .satisfiesExactly(
                        skew -> assertThat(skew).contains("two minor versions", "forgotten"),
                        queued -> assertThat(queued).contains("Only the autoscaler"));
    }

    @Test
    void emptyPoolsUnevenZonesAndBluesFixedSizeAreWarnedOf() throws Exception {
        bench.gke.pools.add(FakePools.request("batch", FakeGke.OLD, ZONE), "RUNNING");
        bench.gke.pools.instance(bench.pool("workers"), "europe-west1-b");
        assertThat(bench.open().inventory().findings())
                .noneMatch(Finding::blocks)
                .map(Finding::toString)
                .satisfiesExactly(
                        uneven -> assertThat(uneven).contains("gets 4 nodes, not 3"),
                        fixed -> assertThat(fixed).contains("stops autoscaling"),
                        empty -> assertThat(empty).contains("Pool batch", "has no nodes"));
    }

    @Test
    void aZonalMasterAndGkesOwnDrainAreWarnedOf() throws Exception {
        try (Bench zonal = new Bench("europe-west1-b")) {
            zonal.upgradeSpec = Bench.spec("1.34", Strategy.PLATFORM);
            assertThat(zonal.open().inventory().findings())
                    .noneMatch(Finding::blocks)
                    .map(Finding::message)
                    .satisfiesExactly(
                            master -> assertThat(master).contains("API is away"),
                            drain -> assertThat(drain).contains("PodDisruptionBudgets"));
        }
    }

    @Test
    void aFullPodRangeIsWarnedOfAndAPoolsOwnBlocks() throws Exception {
        var network = bench.pool("workers").withObjectProperty("networkConfig").put("podIpv4RangeUtilization", 0.75);
        assertThat(bench.open().inventory().findings())
                .noneMatch(Finding::blocks)
                .anyMatch(finding -> finding.message().contains("75% used"));
        network.put("podRange", "workers-only");
        assertThat(blockers("1.34")).singleElement().asString().contains("PodRange workers-only");
    }

    @Test
    void aPoolIsCheckedOnceANodeOfItIsOldEnough() throws Exception {
        bench.pool("workers").withObjectProperty("networkConfig").put("podIpv4RangeUtilization", 0.75);
        var byAge = new UpgradeSpec.Target(null, "", false, false, false, Duration.ofDays(30), false);
        bench.upgradeSpec = bench.upgradeSpec.withNodes(byAge, UpgradeSpec.Scope.ALL);
        Instant created = bench.listMachines().get(0).node().meta().created();

        bench.due = new DueNodes(created.plus(Duration.ofDays(29)), Set.of());
        assertThat(bench.open().inventory().findings()).isEmpty();
        bench.due = new DueNodes(created.plus(Duration.ofDays(31)), Set.of());
        assertThat(bench.open().inventory().findings())
                .anyMatch(finding -> finding.message().contains("75% used"));
    }

    @Test
    void anImageIsRefused() {
        UpgradeSpec usual = bench.upgradeSpec;
        UpgradeSpec image = Models.specOf(
                new UpgradeSpec.Target(null, "latest", false),
                usual.scope(),
                usual.rollingUpdate(),
                usual.timeouts(),
                List.of());
        assertThatThrownBy(() -> new GkeProvider().validate(image)).hasMessageContaining("Leave out --image");
    }

    @Test
    void aSurgeGoesByThePoolsSettingsButSpotMachinesAreNotWaitedFor() throws Exception {
        assertThat(workers().drainer()).isEqualTo(GkeProvider.DRAINER);
        assertThat(workers().longestUpdate()).isEqualTo(Duration.ofMinutes(60 + 2 * 75));
        bench.pool("workers")
                .putObject("upgradeSettings")
                .put("strategy", "SURGE")
                .put("maxUnavailable", 2);
        assertThat(workers().drainer().pace()).isEqualTo(new Drainer.Pace(0, 2));
        bench.pool("workers").withObjectProperty("upgradeSettings").put("maxSurge", 3);
        assertThat(workers().drainer().pace()).isEqualTo(new Drainer.Pace(3, 2));
        bench.pool("workers").withObjectProperty("config").put("spot", true);
        assertThat(workers().drainer().pace()).isEqualTo(new Drainer.Pace(0, 5));
    }

    @Test
    void gkesOwnBlueGreenCordonsAllAndDeletesWhatIsLeftAfterItsSoak() throws Exception {
        var settings = bench.pool("workers")
                .putObject("upgradeSettings")
                .put("strategy", "BLUE_GREEN")
                .putObject("blueGreenSettings")
                .put("nodePoolSoakDuration", "7200s");
        settings.putObject("standardRolloutPolicy").put("batchPercentage", 0.3).put("batchSoakDuration", "600s");
        Drainer drainer = workers().drainer();
        assertThat(drainer.traits()).contains(Drainer.Trait.CORDONS_ALL).doesNotContain(Drainer.Trait.SKIPS_EVICTION);
        assertThat(drainer.atOnce(2)).isOne();
        assertThat(drainer.patience().limit()).isEqualTo(Duration.ofHours(2));
        assertThat(workers().longestUpdate()).isEqualTo(Duration.ofMinutes(60 + 2 * 85 + 120));
        settings.putObject("standardRolloutPolicy").put("batchNodeCount", 0);
        assertThat(workers().drainer().traits()).contains(Drainer.Trait.SKIPS_EVICTION);
    }

    @Test
    void blueGreenOnTerraformsClusterIsToldToFollow() throws Exception {
        bench.gke.cluster.putObject("resourceLabels").put("goog-terraform-provisioned", "true");
        assertThat(bench.open().inventory().findings())
                .filteredOn(finding -> finding.code() == FindingCode.MANAGED_ELSEWHERE)
                .singleElement()
                .extracting(Finding::fix)
                .asString()
                .contains("replank follow -- terraform apply", "replank upgrade --to v1.34 --strategy platform");
    }

    @Test
    void aLongerJumpLeavesTheLagOfPoolsToEachOfItsSteps() throws Exception {
        assertThat(blockers("1.36")).noneMatch(blocker -> blocker.contains("two minor versions"));
    }

    private Inventory.Group workers() throws InterruptedException {
        return bench.open().inventory().groups().get(0);
    }

    private List<String> blockers(String to) throws InterruptedException {
        bench.upgradeSpec = Bench.spec(to, Strategy.BLUE_GREEN);
        return bench.open().inventory().findings().stream()
                .filter(Finding::blocks)
                .map(Finding::toString)
                .toList();
    }
}
