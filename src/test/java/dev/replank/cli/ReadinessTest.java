package dev.replank.cli;

import static dev.replank.cli.InProcess.replank;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.sandbox.Subprocess.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Plans from a dump with no platform, credentials or hooks. It has two nodes at 1.34, and a pod that nothing would replace. */
class ReadinessTest {
    private static final String NODE = """
        ---
        apiVersion: v1
        kind: Node
        metadata: {name: %s, labels: {%s}}
        status:
          allocatable: {cpu: "4", memory: 8Gi, pods: "110"}
          conditions: [{type: Ready, status: "True"}]
          nodeInfo: {kubeletVersion: %s}
        """;
    private static final String POD = """
        ---
        apiVersion: v1
        kind: Pod
        metadata: {name: debug, namespace: shop}
        spec: {nodeName: node-2, containers: [{name: main}]}
        status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
        """;
    private static final String EKS = "eks.amazonaws.com/nodegroup: web";

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"", EKS, "cloud.google.com/gke-nodepool: web"})
    void aClusterThatIsUpToDateLearnsWhatWouldBlockItsNextUpgrade(String label) throws IOException {
        String nodes = NODE.formatted("node-1", label, "v1.34.3") + NODE.formatted("node-2", label, "v1.34.3");
        assertThat(List.of(plan(nodes, "--to=1.35"), plan(nodes, "--replace-all")))
                .allSatisfy(result -> {
                    assertThat(result.exitCode()).as(result.stderr()).isEqualTo(3);
                    assertThat(result.stdout()).contains("Blocked: Pod shop/debug", "Not ready: 1 blocker.");
                });
    }

    @Test
    void aTargetFarAheadOfEveryNodeIsRefusedThoughTheControlPlaneIsUnknown() throws IOException {
        assertThat(plan(NODE.formatted("node-2", "", "v1.34.3"), "--to=1.43").stdout())
                .contains("Blocked: Version v1.43", "The next is --to 1.35.");
    }

    @Test
    void karpentersPoolBesideAManagedGroupIsOutdatedAndLeftToKarpenter() throws IOException {
        String nodes = NODE.formatted("node-1", EKS, "v1.34.3")
                + NODE.formatted("node-2", "karpenter.sh/nodepool: spot", "v1.33.4");
        Result result = plan(nodes, "--to=1.34");
        assertThat(result.exitCode()).as(result.stderr()).isZero();
        assertThat(result.stdout())
                .contains("Karpenter would drain 1 node", "Give --include karpenter")
                .doesNotContain("spot-green", "up to date");
    }

    private Result plan(String nodes, String flag) throws IOException {
        return replank(
                "plan",
                "--from",
                Files.writeString(folder.resolve("dump.yaml"), nodes + POD).toString(),
                flag);
    }
}
