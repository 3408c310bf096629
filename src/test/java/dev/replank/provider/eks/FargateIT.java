package dev.replank.provider.eks;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.sandbox.TestSandbox;
import dev.replank.sandbox.User;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("long")
class FargateIT {
    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    private final User user = new User(sandbox);
    private volatile String kubelet = "v1.33.4-eks-99d6cc0";

    @Test
    void aSingleReplicaNeverGoesDarkAndKeepsItsOldPodWhileNoProfileMatches() throws Exception {
        sandbox.setTimings(TestSandbox.GRACEFUL);
        try (var fargate = new FakeFargate(sandbox, () -> kubelet).profile("default", Map.of())) {
            sandbox.given(cluster().with(FakeFargate.admitted(deployment("cart").minAvailable(1))));
            List<String> before = user.nodesOf("cart");
            kubelet = "v1.34.1-eks-113cf36";
            var observer = sandbox.observe();

            fargate.matchNothing();
            var halted = user.upgrade(
                    "--to", "1.34", "--strategy", "surge", "--include", "fargate", "--ready-timeout", "3s");
            assertThat(halted.exitCode()).as(halted.stderr()).isEqualTo(1);
            assertThat(halted.stderr()).contains("to be scheduled");
            assertThat(user.nodesOf("cart")).containsAll(before);
            assertThat(user.cordoned()).isEmpty();

            fargate.profile("default", Map.of());
            var resumed = user.resume();

            assertThat(resumed.exitCode()).as(resumed.stderr()).isZero();
            assertThat(observer.finish().unavailableSeconds()).isZero();
            assertThat(user.versions()).containsExactly(kubelet);
            assertThat(user.leftovers()).isEmpty();
            assertThat(sandbox.machines().interruptions()).isEmpty();
        }
    }
}
