package dev.replank.cli;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.replank.cluster.Annotations;
import dev.replank.sandbox.Hooks;
import dev.replank.sandbox.Subprocess.Result;
import dev.replank.sandbox.TestSandbox;
import dev.replank.sandbox.User;
import io.fabric8.kubernetes.api.model.NodeBuilder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Patching through hooks, on the sandbox. */
class PatchingIT {

    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    final User user = new User(sandbox);

    @Test
    void aResumeTakesOnlyTheNodesThatWereOldAtTheStart() {
        sandbox.given(cluster().nodes(2).with(deployment("cart").minAvailable(1)));
        awaitAllOlderThanASecond();
        sandbox.hooks().beforeReply(call -> {
            if (call.hook().equals("remove-node")) {
                sandbox.hooks().refuse("add-node", "out of stock");
            }
        });

        Result halted = user.upgrade("--older-than", "1s");
        assertThat(halted.exitCode()).as(halted.stderr()).isEqualTo(1);
        assertThat(user.upgrade("--older-than", "30d").stderr()).contains("--older-than 1s");

        sandbox.hooks().beforeReply(call -> {});
        sandbox.hooks().allow("add-node");
        awaitAllOlderThanASecond();
        user.watchUpgrade("--older-than", "1s");

        assertThat(sandbox.hooks().calls("remove-node"))
                .extracting(Hooks.Call::node)
                .containsExactlyInAnyOrder("node-1", "node-2");
        assertThat(sandbox.nodes()).hasSize(2);
    }

    @Test
    @Tag("long")
    void aMachineThatGivesNoAnswerBlocksAndOnceAcceptedIsTaken() throws IOException {
        sandbox.given(cluster().nodes(3));
        Path hook = Files.writeString(
                Path.of(sandbox.hooksFolder(), "reboot-required"),
                "#!/bin/sh\ncase $REPLANK_NODE in node-1) echo yes ;; node-2) echo no ;; esac\n");
        assertThat(hook.toFile().setExecutable(true)).isTrue();

        Result plan = user.run("plan", "--if-reboot-required", "--hooks", sandbox.hooksFolder());
        assertThat(plan.stdout()).contains("reboot-unknown", "node-3", "neither yes nor no");
        Result blocked = user.upgrade("--if-reboot-required", "--strategy", "in-place");
        assertThat(blocked.exitCode()).as(blocked.stderr()).isEqualTo(3);
        assertThat(sandbox.hooks().calls()).isEmpty();

        Result done =
                user.upgrade("--if-reboot-required", "--strategy", "in-place", "--accept", "reboot-unknown:node-3");
        assertThat(done.exitCode()).as(done.stderr()).isZero();
        assertThat(sandbox.hooks().calls("upgrade-node"))
                .extracting(Hooks.Call::node)
                .containsExactlyInAnyOrder("node-1", "node-3");
        assertThat(user.leftovers())
                .containsExactlyInAnyOrder("node-1 " + Annotations.PATCHED, "node-3 " + Annotations.PATCHED);
    }

    @Test
    void statusShowsEachNodesImageKernelAndAge() throws IOException {
        sandbox.given(cluster().nodes(1));
        sandbox.client()
                .resource(new NodeBuilder()
                        .withNewMetadata()
                        .withName("metal")
                        .addToAnnotations(Annotations.IMAGE, "img-7")
                        .endMetadata()
                        .withNewStatus()
                        .withNewNodeInfo()
                        .withKubeletVersion("v1.33.4")
                        .withKernelVersion("6.8.0-52")
                        .withOsImage("Ubuntu 24.04")
                        .endNodeInfo()
                        .endStatus()
                        .build())
                .create();

        assertThat(user.run("status", "-o", "wide").stdout())
                .contains("node-1")
                .containsPattern("metal +\\S+ +v1.33.4 +\\d+s +img-7 +6.8.0-52 +Ubuntu 24.04");
        assertThat(user.run("status").stdout()).doesNotContain("KERNEL");
        assertThat(new ObjectMapper()
                        .readTree(user.run("status", "-o", "json").stdout())
                        .path("nodes")
                        .findValuesAsText("kernelVersion"))
                .containsExactlyInAnyOrder("", "6.8.0-52");
    }

    private void awaitAllOlderThanASecond() {
        await().until(() -> sandbox.nodes().stream()
                .allMatch(node -> Instant.parse(node.getMetadata().getCreationTimestamp())
                        .plusSeconds(2)
                        .isBefore(Instant.now())));
    }
}
