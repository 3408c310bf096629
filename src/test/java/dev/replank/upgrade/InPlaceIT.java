package dev.replank.upgrade;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.MachineSpec.machine;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.replank.cluster.Labels;
import dev.replank.sandbox.Hooks;
import dev.replank.sandbox.Observation;
import dev.replank.sandbox.TestSandbox;
import dev.replank.sandbox.User;
import io.fabric8.kubernetes.client.readiness.Readiness;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Upgrades that keep their machines. */
class InPlaceIT {
    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    final User user = new User(sandbox);

    @Test
    void addsNoMachineAndMovesOnlyTheFirstNodesPodsTwice() {
        sandbox.setTimings(TestSandbox.GRACEFUL);
        sandbox.given(cluster()
                .nodes(4)
                .with(
                        deployment("web").replicas(8).on("node-1", "node-2", "node-3", "node-4"),
                        deployment("cart").minAvailable(1).on("node-1"),
                        deployment("search").on("node-3")));

        Observation seen = user.watchUpgrade("--to", "1.34", "--strategy", "in-place");

        String first = sandbox.hooks().calls().get(0).node();
        long onFirst = seen.moves().stream()
                .filter(move -> move.fromNode().equals(first))
                .count();
        assertThat(onFirst).isPositive();
        assertThat(seen.repeatMoves()).hasSize((int) onFirst);
        assertThat(seen.moves()).hasSize(10 + (int) onFirst);
        assertThat(sandbox.machines().made()).isZero();
        assertThat(seen.peakMissingNodes()).isEqualTo(1);
        assertThat(seen.unavailableSeconds()).isZero();
        assertThat(seen.requests().failed()).isZero();
        assertThat(user.versions()).hasSize(4).containsOnly("v1.34.3");
        assertThat(user.cordoned()).isEmpty();
    }

    @Test
    @Tag("long")
    void rebootsEachMachineOnceWhenTheVersionStaysAndKeepsOthersMarks() {
        sandbox.given(cluster().nodes(1).nodes(1, each -> each.taint("team", "data", "NoSchedule")));
        assertThat(sandbox.kubectl("cordon", "node-1").exitCode()).isZero();

        user.watchUpgrade("--image", "image-2", "--strategy", "in-place");
        assertThat(user.upgrade("--image", "image-2", "--strategy", "in-place").stdout())
                .contains("nothing to do");
        user.watchUpgrade("--replace-all", "--strategy", "in-place");

        assertThat(sandbox.hooks().calls())
                .extracting(Hooks.Call::node)
                .containsExactlyInAnyOrder("node-1", "node-2", "node-1", "node-2");
        assertThat(sandbox.nodes())
                .extracting(node -> node.getStatus().getNodeInfo().getOsImage())
                .containsOnly("image-2");
        assertThat(user.versions()).containsOnly("v1.33.4");
        assertThat(user.cordoned()).containsExactly("node-1");
        assertThat(sandbox.node("node-2").getSpec().getTaints())
                .anyMatch(taint -> taint.getKey().equals("team"));
    }

    @Test
    @Tag("long")
    void leavesTheOtherControlPlaneNodesAloneWhileTheNewKubeletRestartsEtcd() {
        var cluster = cluster();
        List<String> names = List.of("cp-1", "cp-2", "cp-3");
        names.forEach(name -> cluster.node(machine(name).label(Labels.CONTROL_PLANE, "")));
        sandbox.given(cluster);
        names.forEach(name -> sandbox.applyYaml("""
        apiVersion: v1
        kind: Pod
        metadata:
          name: etcd-%1$s
          namespace: kube-system
          labels: {component: etcd}
          annotations: {kubernetes.io/config.mirror: x}
        spec:
          nodeName: %1$s
          automountServiceAccountToken: false
          containers: [{name: etcd, image: "etcd:3.6.4"}]
        """.formatted(name)));
        await().until(() -> names.stream()
                .allMatch(name -> Readiness.isPodReady(sandbox.podsOn(name).get(0))));
        var upgrade = user.startUpgrade("--to", "1.34", "--strategy", "in-place", "--no-backup");

        upgrade.awaitLine("the control plane's pods on cp-1 to stay ready");
        String neverReady = "sandbox.replank.dev/never-ready";
        assertThat(sandbox.kubectl("-n", "kube-system", "annotate", "pod", "etcd-cp-1", neverReady + "=true")
                        .exitCode())
                .isZero();
        upgrade.awaitLine("the control plane's pods on cp-1 to be ready");

        assertThat(user.cordoned()).isEmpty();
        assertThat(sandbox.hooks().calls()).extracting(Hooks.Call::node).containsExactly("cp-1");

        assertThat(sandbox.kubectl("-n", "kube-system", "annotate", "pod", "etcd-cp-1", neverReady + "-")
                        .exitCode())
                .isZero();
        await().atMost(Duration.ofMinutes(2))
                .until(() -> sandbox.hooks().calls().size() == 2);
    }
}
