package dev.replank.cli;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.sandbox.TestSandbox;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class CompleterIT {
    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    @Test
    void offersTheNodesAndPoolsOfTheClusterOnTheLine() {
        sandbox.given(cluster().nodes(2));

        assertThat(complete("drain --ignore-daemonsets ")).isEqualTo("node-1 node-2 :4");
        assertThat(complete("upgrade --pool ")).isEqualTo("workers :4");
        assertThat(complete("upgrade --pool-label kubernetes.io/hostname --pool=node-1,"))
                .isEqualTo("node-1,node-1 node-1,node-2 :4");
        assertThat(complete("drain --context other ")).isEqualTo(":4");
        assertThat(complete("plan --from dump.json --pool ")).isEqualTo(":4");
    }

    private String complete(String line) {
        return CompleterTest.complete("--kubeconfig " + sandbox.kubeconfig() + " " + line, Map.of());
    }
}
