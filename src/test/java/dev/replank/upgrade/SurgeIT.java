package dev.replank.upgrade;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.MachineSpec.machine;
import static dev.replank.sandbox.WorkloadBuilder.daemonSet;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static dev.replank.sandbox.WorkloadBuilder.statefulSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.replank.sandbox.Hooks;
import dev.replank.sandbox.MachineSpec;
import dev.replank.sandbox.Observation;
import dev.replank.sandbox.Subprocess.Result;
import dev.replank.sandbox.TestSandbox;
import dev.replank.sandbox.Timings;
import dev.replank.sandbox.User;
import io.fabric8.kubernetes.api.model.Node;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Upgrades that replace machines. */
class SurgeIT {
    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    final User user = new User(sandbox);

    @Test
    void movesEachPodOnceWithOneExtraNodeAndLeavesNothingBehind() {
        sandbox.setTimings(TestSandbox.GRACEFUL);
        sandbox.given(cluster().nodes(2).with(deployment("web").replicas(10), deployment("cart")));

        Observation seen = user.watchUpgrade("--to", "1.34", "--max-surge", "1");

        assertThat(seen.peakExtraNodes()).isEqualTo(1);
        assertThat(sandbox.machines().peak()).isEqualTo(3);
        assertThat(seen.moves()).hasSize(11);
        assertThat(seen.repeatMoves()).isEmpty();
        assertThat(seen.workload("web").lowestReady()).isEqualTo(10);
        assertThat(seen.workload("web").peakPods())
                .as("10, and a maxSurge of 3")
                .isBetween(11, 13);
        assertThat(seen.unavailableSeconds()).isZero();
        assertThat(seen.requests().sent()).isPositive();
        assertThat(seen.requests().failed()).isZero();
        assertThat(user.versions()).containsExactly("v1.34.3", "v1.34.3");
        assertThat(user.cordoned()).isEmpty();
        assertThat(sandbox.nodes())
                .allSatisfy(node -> assertThat(node.getSpec().getTaints()).isEmpty());
        assertThat(sandbox.pods("web"))
                .hasSize(10)
                .allSatisfy(pod -> assertThat(pod.getMetadata().getLabels()).containsKey("pod-template-hash"));

        var calls = sandbox.hooks().calls();
        Result again = user.upgrade("--to", "1.34", "--max-surge", "1");
        assertThat(again.exitCode()).isZero();
        assertThat(again.stdout()).contains("nothing to do");
        assertThat(sandbox.hooks().calls()).isEqualTo(calls);
    }

    @Test
    @Tag("long")
    void keepsTwelveSingleReplicaServicesServing() {
        sandbox.setTimings(TestSandbox.GRACEFUL);
        Path manifests = Path.of("../shared/manifests/microservices-demo");
        assumeTrue(Files.isDirectory(manifests), manifests + " is absent");
        sandbox.given(cluster().nodes(2));
        sandbox.apply(manifests);
        sandbox.awaitReady();

        Observation seen = user.watchUpgrade("--to", "1.34");

        assertThat(seen.workloads()).hasSize(12).allSatisfy(each -> {
            assertThat(each.lowestReady()).as(each.name()).isEqualTo(1);
            assertThat(each.moves()).as(each.name()).isNotEmpty();
        });
        assertThat(seen.unavailableSeconds()).isZero();
        assertThat(seen.requests().failed()).isZero();
    }

    @Test
    void neverHasTwoOfAQuorumDownEvenWhenNodeUpgradesOverlap() {
        sandbox.setTimings(TestSandbox.GRACEFUL);
        sandbox.given(cluster()
                .nodes(3)
                .with(statefulSet("db").replicas(3).maxUnavailable(1).on("node-1", "node-2", "node-3")));

        Observation seen = user.watchUpgrade("--to", "1.34", "--max-surge", "3");

        assertThat(seen.workload("db").lowestReady()).isEqualTo(2);
        assertThat(seen.moves()).hasSize(3);
        assertThat(seen.requests().failed()).isZero();
    }

    @Test
    void claimsUnnamedMachinesZoneByZone() {
        sandbox.given(cluster()
                .nodes(2, each -> each.zone("a"))
                .nodes(1, each -> each.zone("b"))
                .nodes(1, MachineSpec::bare)
                .with(deployment("web").replicas(4).on("node-1", "node-2", "node-3", "node-4")));
        sandbox.hooks().printNodeName(false);

        Observation seen = user.watchUpgrade("--to", "v1.34.3", "--max-surge", "2");

        assertThat(sandbox.machines().made()).isEqualTo(4);
        assertThat(sandbox.machines().peak()).isEqualTo(6);
        assertThat(seen.workload("web").lowestReady()).isEqualTo(4);
        assertThat(user.versions()).hasSize(4).containsOnly("v1.34.3");
        assertThat(sandbox.nodes())
                .extracting(node -> node.getMetadata().getLabels().get(MachineSpec.ZONE_LABEL))
                .containsExactlyInAnyOrder("a", "a", "b", null);
    }

    @Test
    void removesBeforeItAddsWithNoSurgeOnBareMachines() {
        sandbox.given(cluster()
                .nodes(2, MachineSpec::bare)
                .with(deployment("cart").minAvailable(1).on("node-1")));

        Observation seen = user.watchUpgrade("--to", "1.34", "--max-surge", "0");

        assertThat(sandbox.hooks().calls())
                .extracting(Hooks.Call::hook)
                .containsExactly("remove-node", "add-node", "remove-node", "add-node");
        assertThat(seen.peakExtraNodes()).isZero();
        assertThat(seen.peakMissingNodes()).isEqualTo(1);
        assertThat(seen.unavailableSeconds()).isZero();
        assertThat(user.versions()).containsExactly("v1.34.3", "v1.34.3");
    }

    @Test
    @Tag("long")
    void changesTheImageOnceButReplacesAllEachTime() {
        sandbox.given(cluster().nodes(1).with(deployment("cart")));

        assertThat(user.watchUpgrade("--image", "image-2").unavailableSeconds()).isZero();
        assertThat(user.upgrade("--image", "image-2").stdout()).contains("nothing to do");
        assertThat(sandbox.machines().names()).containsExactly("node-2");

        assertThat(user.watchUpgrade("--replace-all").unavailableSeconds()).isZero();
        assertThat(sandbox.machines().names()).containsExactly("node-3");
        assertThat(sandbox.machines().spec("node-3").image()).isEqualTo("image-2");
        assertThat(user.versions()).containsExactly("v1.33.4");
        assertThat(sandbox.hooks().calls()).extracting(Hooks.Call::requestId).doesNotHaveDuplicates();
    }

    @Test
    void leavesNodesOutsideThePoolOrSelectorUntouched() {
        sandbox.given(cluster()
                .node(machine("node-1").pool("web").label("tier", "edge"))
                .node(machine("node-2").pool("web"))
                .node(machine("node-3").pool("batch").label("tier", "edge")));
        List<Node> others = List.of(sandbox.node("node-2"), sandbox.node("node-3"));

        user.watchUpgrade("--to", "1.34", "--pool", "web", "-l", "tier=edge");

        assertThat(sandbox.machines().names()).containsExactly("node-2", "node-3", "node-4");
        assertThat(sandbox.nodes()).containsAll(others);
    }

    @Test
    void evictsNothingUntilTheNewNodesDaemonsAreReady() {
        sandbox.given(
                cluster().nodes(1).with(daemonSet("agent"), deployment("cart").startsIn(Duration.ofMillis(100))));
        String original = sandbox.pods("cart").get(0).getMetadata().getName();
        sandbox.setTimings(Timings.QUICK.withPodStart(Duration.ofHours(1)));

        Result result = user.upgrade("--to", "1.34", "--ready-timeout", "4s");

        assertThat(result.exitCode()).as(result.stderr()).isEqualTo(1);
        assertThat(result.stderr()).contains(original + ": released").containsPattern("waited 4s for .*agent");
        assertThat(result.stderr().substring(0, result.stderr().indexOf("Stopping")))
                .doesNotContain("evicted");
        assertThat(sandbox.hooks().calls("remove-node"))
                .extracting(Hooks.Call::node)
                .doesNotContain("node-1");
    }

    @Test
    void haltsOnAFailingHookAndCarriesOnWithTheSameRequestId() throws IOException {
        sandbox.given(cluster().nodes(1).with(deployment("cart")));
        sandbox.hooks().refuse("add-node", "No capacity in this zone.");

        Result halted = user.upgrade("--to", "1.34", "--node-timeout", "3s");

        assertThat(halted.exitCode()).as(halted.stderr()).isEqualTo(1);
        assertThat(halted.stderr()).contains("Halted", "No capacity in this zone.", "To carry on: ");
        assertThat(user.cordoned()).isEmpty();
        assertThat(user.nodesOf("cart")).containsExactly("node-1");
        JsonNode upgrade = new ObjectMapper()
                .readTree(user.run("status", "-o", "json").stdout())
                .path("upgrade");
        assertThat(upgrade.path("phase").asText()).isEqualTo("halted");
        assertThat(user.run("status").stdout()).contains(upgrade.path("name").asText(), "is halted");
        assertThat(user.upgrade("--image", "image-2").exitCode())
                .as("another job meanwhile")
                .isEqualTo(3);

        sandbox.hooks().allow("add-node");
        assertThat(user.watchUpgrade("--to", "1.34").unavailableSeconds()).isZero();

        var calls = sandbox.hooks().calls("add-node");
        assertThat(calls)
                .hasSizeGreaterThan(1)
                .extracting(Hooks.Call::requestId)
                .containsOnly(calls.get(0).requestId());
        assertThat(sandbox.machines().made()).isEqualTo(1);
    }
}
