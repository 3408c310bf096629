package dev.replank.provider.eks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.replank.api.Strategy;
import dev.replank.cluster.Annotations;
import dev.replank.cluster.Labels;
import dev.replank.follow.Measured;
import dev.replank.provider.karpenter.FakeKarpenter;
import dev.replank.provider.karpenter.FakeNodePool;
import dev.replank.sandbox.ClusterBuilder;
import dev.replank.sandbox.Observation;
import dev.replank.sandbox.Sandbox;
import dev.replank.sandbox.Subprocess;
import dev.replank.sandbox.TestSandbox;
import dev.replank.sandbox.User;
import dev.replank.sandbox.WorkloadBuilder;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A managed group, a NodePool, Fargate and three add-ons, against their stand-ins on the sandbox's control plane. */
@Tag("long")
class WholeClusterIT {
    private static final List<String> UPGRADE = List.of(
            "upgrade",
            "--to",
            "1.34",
            "--include",
            "karpenter,fargate",
            "--addons",
            "--yes",
            "--node-timeout",
            "90s",
            "--ready-timeout",
            "90s");

    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    private final User user = new User(sandbox);

    @ParameterizedTest
    @EnumSource(names = {"BLUE_GREEN", "PLATFORM"})
    void oneCommandUpgradesItAllThroughAKillWithNothingDark(Strategy strategy) throws Exception {
        sandbox.controlPlane().switchTo(TestSandbox.programs(Sandbox.OLD_VERSION));
        sandbox.setTimings(TestSandbox.GRACEFUL);
        try (var rig = new EksRig(sandbox, strategy);
                var karpenter = new FakeKarpenter(sandbox);
                var fargate = new FakeFargate(sandbox)) {
            fargate.profile("default", Map.of("app", "mail"));
            ClusterBuilder cluster = rig.start();
            rig.eks.addOns.installThree();
            karpenter
                    .given(FakeNodePool.nodePool("spot").consolidateAfter("5s"), 2)
                    .forEach(cluster::node);
            sandbox.given(cluster.with(
                    onSpot("cart", "spot-1"),
                    onSpot("search", "spot-2"),
                    WorkloadBuilder.deployment("web").on("ip-10-0-0-1"),
                    FakeFargate.admitted(WorkloadBuilder.deployment("mail"))));
            karpenter.awaitInitialized();
            var observer = sandbox.observe();
            List<String> upgrade = Stream.concat(
                            UPGRADE.stream(),
                            (strategy == Strategy.BLUE_GREEN ? List.of("--soak", "1s") : rig.requestFlags()).stream())
                    .toList();

            // The worst moment: every old node has drifted, and a claim of replank's has yet to register.
            try (Subprocess killed = rig.begin(upgrade)) {
                await().atMost(Duration.ofMinutes(3))
                        .ignoreExceptions()
                        .until(() -> !killed.isAlive() || karpenter.claims().size() > 2);
                assertThat(killed.isAlive())
                        .as(killed.stdout() + killed.stderr())
                        .isTrue();
                killed.sigkill().awaitExit();
            }
            user.dropLease();
            var resumed = rig.begin(upgrade).awaitExit();

            Observation seen = observer.finish();
            Measured.print(getClass().getSimpleName() + " " + strategy, seen);
            assertThat(resumed.exitCode())
                    .as(resumed.stdout() + resumed.stderr())
                    .isZero();
            assertThat(seen.unavailableSeconds()).isZero();
            assertThat(seen.requests().sent()).isPositive();
            assertThat(seen.requests().failed()).isZero();
            assertThat(user.versions()).hasSize(5).allMatch(version -> version.startsWith("v1.34"));
            assertThat(rig.eks.addOns.history()).isEqualTo(FakeAddOns.UPDATES_OF_THREE);
            assertThat(rig.eks.addOns.configurations()).isEqualTo(FakeAddOns.CONFIGURATIONS);
            assertThat(karpenter.disruptions()).isEmpty();
            assertThat(karpenter.claims()).hasSize(2);
            assertThat(sandbox.kubectl("get", "nodes,nodeclaims,nodepools", "-o", "json")
                            .stdout())
                    .doesNotContain("do-not-disrupt", Annotations.UNDO);
            assertThat(user.leftovers()).isEmpty();
            assertThat(sandbox.machines().interruptions()).isEmpty();
            rig.assertRestored();
        }
    }

    private static WorkloadBuilder onSpot(String name, String node) {
        return WorkloadBuilder.deployment(name)
                .on(node)
                .editPod(pod -> pod.setNodeSelector(Map.of(Labels.KARPENTER_POOL, "spot")));
    }
}
