package dev.replank.upgrade;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.replank.sandbox.Subprocess.Result;
import dev.replank.sandbox.TestSandbox;
import dev.replank.sandbox.User;
import io.fabric8.kubernetes.api.model.Node;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Commands that must change nothing: status, a plan, and every refusal. */
class LookingIT {
    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    final User user = new User(sandbox);

    @Test
    void showsPoolsAndPlansWithoutWriting() throws IOException {
        sandbox.given(cluster().nodes(2).nodes(1, each -> each.pool("batch").version("v1.34.3")));
        List<Node> before = sandbox.nodes();

        Result text = user.run("status");
        assertThat(text.exitCode()).isZero();
        assertThat(text.stdout())
                .containsPattern("NAME +STATUS +NEEDUPDATE +READY +NODES +VERSIONS")
                .containsPattern("workers +\\S+ +2 +0 +2 +v1.33.4")
                .containsPattern("batch +\\S+ +0 +1 +1 +v1.34.3");
        JsonNode json =
                new ObjectMapper().readTree(user.run("status", "-o", "json").stdout());
        assertThat(json.path("controlPlane").asText()).startsWith("v1.34.3");
        assertThat(json.path("upgrade").isNull()).isTrue();
        assertThat(json.path("pools"))
                .extracting(pool -> pool.path("name").asText() + " " + pool.path("outdated"))
                .containsExactlyInAnyOrder("workers 2", "batch 0");

        Result plan = sandbox.replank("upgrade", "--to", "1.34", "--hooks", sandbox.hooksFolder());
        assertThat(plan.exitCode()).as(plan.stderr()).isZero();
        assertThat(plan.stdout()).contains("node-1", "node-2");
        assertThat(plan.stderr()).contains("--yes");
        assertUnchanged(before);
    }

    @Test
    void refusesBadInputInOneLine() throws IOException {
        sandbox.given(cluster().nodes(2));
        List<Node> before = sandbox.nodes();

        assertRefused(user.upgrade("--to", "1.34", "--pool", "wokers"), 2, "wokers", "workers");
        assertRefused(user.upgrade("--to", "1.34", "-l", "tier=none"), 2, "tier=none");
        assertRefused(user.upgrade("--to", "newest"), 2, "newest");
        assertRefused(user.upgrade("--to", "1.32"), 2, "1.32", "patch");
        Result skewed = user.upgrade("--to", "1.35");
        assertThat(skewed.exitCode()).isEqualTo(3);
        assertThat(skewed.stderr()).hasLineCount(1).contains("1.35", "control plane");
        Files.delete(sandbox.hooks().folder().resolve("remove-node"));
        assertRefused(user.upgrade("--to", "1.34"), 2, "remove-node");

        assertUnchanged(before);
    }

    private static void assertRefused(Result result, int exitCode, String... words) {
        assertThat(result.exitCode()).as(result.stderr()).isEqualTo(exitCode);
        assertThat(result.stderr()).hasLineCount(1).contains(words);
        assertThat(result.stdout()).isEmpty();
    }

    private void assertUnchanged(List<Node> before) {
        assertThat(sandbox.nodes()).isEqualTo(before);
        assertThat(sandbox.hooks().calls()).isEmpty();
        String upgrades = sandbox.client().raw("/apis/replank.dev/v1alpha1/upgrades");
        assertThat(Objects.toString(upgrades)).doesNotContain("\"uid\"");
    }
}
