package dev.replank.provider.karpenter;

import static dev.replank.provider.karpenter.FakeNodePool.nodePool;
import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.replank.provider.contract.SandboxFleet;
import dev.replank.sandbox.ClusterBuilder;
import dev.replank.sandbox.TestSandbox;
import dev.replank.sandbox.WorkloadBuilder;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The stand-in does what Karpenter does, with no replank about. */
@Tag("long")
class FakeKarpenterIT {
    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    private FakeKarpenter karpenter;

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
    void driftPassesOverBlockedNodesAndExpiryDoesNot() {
        given(
                nodePool("apps").budget("100%"),
                4,
                deployment("cart").replicas(1).minAvailable(1).on("apps-1"),
                deployment("batch")
                        .replicas(1)
                        .podAnnotation(FakeApi.DO_NOT_DISRUPT, "1h")
                        .on("apps-2"),
                deployment("search").replicas(1).on("apps-4"));
        new SandboxFleet(sandbox)
                .patch("apps-3", Map.of("metadata", Map.of("annotations", Map.of(FakeApi.DO_NOT_DISRUPT, "true"))));

        karpenter.followControlPlane();
        awaitGone("apps-4");
        karpenter.expire("apps-3");
        awaitGone("apps-3");

        assertThat(karpenter.disruptions()).containsExactly("Drifted apps-4");
        assertThat(karpenter.claimOf("apps-1").is("Drifted")).isTrue();
        assertThat(sandbox.machines().interruptions()).isEmpty();
    }

    @Test
    void aGracePeriodOverrulesAShutBudget() {
        given(
                nodePool("apps").terminationGracePeriod("1s"),
                1,
                deployment("cart").replicas(1).minAvailable(1));

        karpenter.setImage("image-2");
        awaitGone("apps-1");

        assertThat(sandbox.node("apps-2").getStatus().getNodeInfo().getOsImage())
                .isEqualTo("image-2");
    }

    @Test
    void pendingPodsGetNodesWithinTheLimitsAndEmptyNodesGo() {
        karpenter.given(nodePool("apps").limit("cpu", "8").consolidateAfter("1s"), 0);
        sandbox.create(cluster().with(deployment("large").replicas(3).cpu("3")));
        await().atMost(Duration.ofMinutes(1))
                .until(() -> sandbox.podsOn("apps-1").size()
                                + sandbox.podsOn("apps-2").size()
                        == 2);
        assertThat(FakeApi.at(karpenter.pool("apps"), "/status/resources/cpu").asText())
                .isEqualTo("8");

        sandbox.client().apps().deployments().inAnyNamespace().delete();
        await().atMost(Duration.ofMinutes(1)).until(() -> karpenter.claims().isEmpty());

        assertThat(karpenter.disruptions()).containsExactlyInAnyOrder("Empty apps-1", "Empty apps-2");
        assertThat(sandbox.machines().made()).isEqualTo(2);
    }

    private void given(FakeNodePool pool, int nodes, WorkloadBuilder... workloads) {
        ClusterBuilder cluster = cluster().with(workloads);
        karpenter.given(pool, nodes).forEach(cluster::node);
        sandbox.given(cluster);
        karpenter.awaitInitialized();
    }

    private void awaitGone(String node) {
        await().atMost(Duration.ofMinutes(1))
                .untilAsserted(() -> assertThat(karpenter.claims())
                        .as("after %s", karpenter.disruptions())
                        .extracting(FakeClaim::nodeName)
                        .doesNotContain(node));
    }
}
