package dev.replank.upgrade;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.sandbox.ManagedControlPlane;
import dev.replank.sandbox.Observation;
import dev.replank.sandbox.Sandbox;
import dev.replank.sandbox.TestSandbox;
import dev.replank.sandbox.User;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** One command takes the whole cluster from one minor version to the next. */
class ControlPlaneFirstIT {
    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    final User user = new User(sandbox);

    @Test
    void theApiServerGoesFirstAndIsAwayForAWhileAndTheNodesFollowWithNothingDown() throws IOException {
        sandbox.controlPlane().switchTo(TestSandbox.programs(Sandbox.OLD_VERSION));
        sandbox.setTimings(TestSandbox.GRACEFUL);
        sandbox.given(cluster()
                .nodes(2)
                .with(deployment("cart").minAvailable(1), deployment("web").replicas(2)));

        var refused = user.upgrade("--to", "1.34");
        assertThat(refused.exitCode()).isEqualTo(3);
        assertThat(refused.stdout()).contains("v1.33.4", "upgrade-control-plane");

        ManagedControlPlane.offer(
                sandbox.controlPlane(), sandbox.hooks(), TestSandbox.programs(Sandbox.VERSION), Duration.ofSeconds(2));
        Path seenByAddOns = sandbox.home().resolve("add-ons");
        Path hook = sandbox.hooks().folder().resolve("after-control-plane");
        Files.writeString(hook, "#!/bin/sh\necho \"$REPLANK_VERSION\" > '" + seenByAddOns + "'\n");
        assertThat(hook.toFile().setExecutable(true)).isTrue();
        var observer = sandbox.observe();

        var result = user.upgrade("--to", "1.34");

        Observation seen = observer.finish();
        assertThat(result.exitCode()).as(result.stderr()).isZero();
        assertThat(result.stdout()).contains("First the control plane, from v1.33.4 to v1.34.");
        assertThat(result.stderr())
                .containsSubsequence(
                        "upgrading to v1.34",
                        "Suspended, changing nothing: the API server does not answer, which is usual",
                        "Resumed",
                        "ready at v1.34.3",
                        "after-control-plane passed",
                        "node upgrade 1 began",
                        "node upgrade 2 ended",
                        "ready at v1.34.3");
        assertThat(seenByAddOns).hasContent("v1.34.3");
        assertThat(sandbox.client().getKubernetesVersion().getGitVersion()).isEqualTo("v1.34.3");
        assertThat(user.versions()).hasSize(2).containsOnly("v1.34.3");
        assertThat(seen.unavailableSeconds()).isZero();
        assertThat(seen.requests().sent()).isPositive();
        assertThat(seen.requests().failed()).isZero();
        assertThat(user.leftovers()).isEmpty();
    }
}
