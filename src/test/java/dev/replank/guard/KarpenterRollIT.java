package dev.replank.guard;

import static dev.replank.provider.karpenter.FakeNodePool.nodePool;
import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.replank.follow.Measured;
import dev.replank.provider.karpenter.FakeClaim;
import dev.replank.provider.karpenter.FakeKarpenter;
import dev.replank.provider.karpenter.FakeNodePool;
import dev.replank.sandbox.ClusterBuilder;
import dev.replank.sandbox.Observation;
import dev.replank.sandbox.Subprocess;
import dev.replank.sandbox.Subprocess.Result;
import dev.replank.sandbox.TestSandbox;
import dev.replank.sandbox.User;
import dev.replank.sandbox.WorkloadBuilder;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Karpenter's own roll of nodes that are too full to take each other's pods. */
@Tag("long")
class KarpenterRollIT {
    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    private final User user = new User(sandbox);
    private FakeKarpenter karpenter;
    private List<String> old;

    @BeforeEach
    void start() {
        karpenter = new FakeKarpenter(sandbox);
        karpenter.pinVersion("v1.33.4");
    }

    @AfterEach
    void stop() {
        karpenter.close();
    }

    @Test
    void aloneItDarkensASingleReplicaAndFollowWithoutTheGuardRefuses() {
        given(nodePool("apps"), deployment("cart"));
        Result refused = user.run("follow", "--yes", "--to", "1.34");
        assertThat(refused.exitCode()).isEqualTo(3);
        assertThat(refused.stdout() + refused.stderr())
                .containsIgnoringWhitespaces("replank upgrade --platform karpenter");
        var observer = sandbox.observe();

        karpenter.followControlPlane();
        awaitReplaced();

        Observation seen = observer.finish();
        Measured.print("alone", seen);
        assertThat(seen.unavailableSeconds("cart")).isPositive();
        assertThat(seen.requests().failed()).isPositive();
    }

    @Test
    void followWithTheGuardDarkensNone() throws IOException {
        given(nodePool("apps"), deployment("cart"), deployment("search"));
        assertFollowedUnharmed();
    }

    @Test
    void aGracePeriodLetsKarpenterPickANodeUnderAShutBudget() throws IOException {
        given(
                nodePool("apps").terminationGracePeriod("1h"),
                deployment("cart"),
                deployment("pay").minAvailable(1));
        assertFollowedUnharmed();
    }

    @Test
    void theGuardHoldsAnExpiredNodesPodUntilTheNewMachineIsUp() throws IOException {
        given(nodePool("apps"), deployment("cart"));
        GuardIT.startGuard(sandbox);
        var observer = sandbox.observe();

        karpenter.expire("apps-1");
        awaitReplaced();

        Observation seen = observer.finish();
        Measured.print("expired", seen);
        assertThat(seen.unavailableSeconds("cart")).isZero();
        assertThat(seen.requests().failed()).isZero();
        assertThat(user.nodesOf("cart")).doesNotContain("apps-1");
        assertThat(user.leftovers()).isEmpty();
    }

    /** Each workload fills a node. A pod that stops still answers, so requests fail only if its successor is slower to start. */
    private void given(FakeNodePool pool, WorkloadBuilder... workloads) {
        ClusterBuilder cluster = cluster();
        karpenter.given(pool, workloads.length).forEach(cluster::node);
        Stream.of(workloads).forEach(workload -> cluster.with(workload.cpu("3")));
        sandbox.given(cluster);
        karpenter.awaitInitialized();
        old = sandbox.machines().names();
        sandbox.setTimings(TestSandbox.GRACEFUL.withPodStart(Duration.ofSeconds(2)));
    }

    private void awaitReplaced() {
        await().atMost(Duration.ofMinutes(1))
                .untilAsserted(() -> assertThat(karpenter.claims())
                        .extracting(FakeClaim::nodeName)
                        .doesNotContainAnyElementsOf(old));
        sandbox.awaitReady();
    }

    private void assertFollowedUnharmed() throws IOException {
        GuardIT.startGuard(sandbox);
        var observer = sandbox.observe();
        Subprocess follow = user.follow("--to", "1.34");

        karpenter.followControlPlane();
        Result run = follow.awaitExit();
        awaitReplaced();

        Measured.assertUnharmed(user, run, observer.finish());
        assertThat(karpenter.disruptions()).containsExactlyInAnyOrder("Drifted apps-1", "Drifted apps-2");
        assertThat(user.versions()).containsOnly("v1.34.3");
    }
}
