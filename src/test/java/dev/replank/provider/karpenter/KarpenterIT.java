package dev.replank.provider.karpenter;

import static dev.replank.provider.karpenter.FakeNodePool.nodePool;
import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Version;
import dev.replank.engine.Call;
import dev.replank.engine.Outcome;
import dev.replank.follow.Measured;
import dev.replank.kube.client.Connection;
import dev.replank.kube.codec.SpecJson;
import dev.replank.provider.ProviderConfig;
import dev.replank.sandbox.ClusterBuilder;
import dev.replank.sandbox.Observation;
import dev.replank.sandbox.Subprocess;
import dev.replank.sandbox.Subprocess.Result;
import dev.replank.sandbox.TestSandbox;
import dev.replank.sandbox.User;
import dev.replank.sandbox.WorkloadBuilder;
import dev.replank.upgrade.providers.CallRouter;
import dev.replank.upgrade.providers.ProviderRegistry;
import dev.replank.upgrade.providers.Providers;
import io.fabric8.kubernetes.api.model.rbac.PolicyRuleBuilder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("long")
class KarpenterIT {
    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    private final User user = new User(sandbox);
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
    void driftedNodesAreReplacedWithNothingDarkThoughOneExpires() {
        sandbox.setTimings(TestSandbox.GRACEFUL);
        given(
                nodePool("apps").budget("0").limit("cpu", "20"),
                3,
                deployment("cart").minAvailable(1).on("apps-1"),
                deployment("search").on("apps-2"),
                deployment("web").replicas(2).maxUnavailable(1).on("apps-2", "apps-3"));
        drift();
        var observer = sandbox.observe();

        Result result;
        try (Subprocess run = sandbox.startReplank(line("upgrade", "--drifted"))) {
            await().atMost(Duration.ofMinutes(1)).until(() -> karpenter.claims().size() > 3 || !run.isAlive());
            assertThat(run.isAlive()).as(run.stderr()).isTrue();
            await().until(() -> Stream.of("apps-1", "apps-2", "apps-3")
                    .allMatch(node ->
                            sandbox.node(node).getMetadata().getAnnotations().containsKey(FakeApi.DO_NOT_DISRUPT)));
            // From here on only replank's holds keep Karpenter from its own roll.
            karpenter.patchPool("apps", Map.of("disruption", Map.of("budgets", List.of(Map.of("nodes", "100%")))));
            karpenter.expire("apps-3");
            result = run.awaitExit();
        }

        Observation seen = observer.finish();
        Measured.print("upgrade --platform karpenter --drifted", seen);
        assertThat(result.exitCode()).as(result.stderr()).isZero();
        assertThat(seen.unavailableSeconds())
                .as("%s %s %s", karpenter.disruptions(), seen.workloads(), result.stderr())
                .isZero();
        assertThat(seen.requests().sent()).isPositive();
        assertThat(seen.requests().failed()).isZero();
        assertThat(karpenter.disruptions()).isEmpty();
        assertThat(sandbox.nodes())
                .allMatch(node -> node.getStatus().getNodeInfo().getOsImage().equals("image-2"));
        assertThat(sandbox.machines().interruptions()).isEmpty();
        assertNothingHeld();

        karpenter.pause();
        karpenter.patchPool(
                "apps",
                Map.of(
                        "disruption",
                        Map.of("budgets", List.of(Map.of("nodes", "0"))),
                        "template",
                        Map.of("metadata", Map.of("labels", Map.of("team", "web")))));
        karpenter.resume();
        await("replank's NodeClaims to drift from a new template")
                .until(() -> karpenter.claims().stream().allMatch(claim -> claim.is("Drifted")));
    }

    @Test
    void thePlanNamesWhatWouldStopANodePool() {
        ClusterBuilder cluster = cluster();
        karpenter.given(nodePool("full").budget("0").limit("cpu", "12"), 2).forEach(cluster::node);
        karpenter.given(nodePool("fixed").budget("0").set("", "replicas", 1), 1).forEach(cluster::node);
        karpenter
                .given(nodePool("auto").budget("0").nodeClass("eks.amazonaws.com", "NodeClass"), 1)
                .forEach(cluster::node);
        sandbox.given(cluster);
        karpenter.awaitInitialized();
        karpenter.selectAmi("id", "ami-0123");
        karpenter.pause();
        sandbox.kubectl(
                "patch",
                "nodepool",
                "auto",
                "--subresource=status",
                "--type=merge",
                "-p",
                "{\"status\":{\"conditions\":[{\"type\":\"Ready\",\"status\":\"False\",\"message\":\"no subnet\"}]}}");

        Result plan = user.run("plan", "--platform", "karpenter", "--to", "1.34", "--max-surge", "2");

        assertThat(plan.exitCode()).as(plan.stderr()).isEqualTo(3);
        assertThat(words(plan))
                .contains(
                        "limits.cpu is 12, and it would need 16",
                        "--max-surge 1",
                        "is static",
                        "not Ready (no subnet)",
                        "node class was not read",
                        "pinned to AMIs of 1.33",
                        "cannot be taken back");
        assertThat(words(user.run("plan", "--platform", "karpenter", "--image", "ami-1")))
                .contains("give --drifted in place of --image");
        assertThat(words(user.run("plan", "--platform", "karpenter", "--drifted", "--max-unavailable", "1")))
                .contains("Leave out --max-unavailable");
        assertThat(words(user.run("plan", "--drifted"))).contains("--platform karpenter", "--include karpenter");
    }

    @Test
    void driftCountsOnlyWhenAskedForAndNeedsRightsOnNodeClaims() {
        given(nodePool("apps").budget("0"), 1);
        drift();
        String reader = sandbox.kubeconfigAllowing(new PolicyRuleBuilder()
                        .withApiGroups("*")
                        .withResources("*")
                        .withVerbs("get", "list", "watch")
                        .build())
                .toString();

        assertThat(words(user.run(line("upgrade", "--to", "1.33")))).contains("nothing to do");

        Result run =
                sandbox.replank("upgrade", "--yes", "--platform", "karpenter", "--drifted", "--kubeconfig", reader);

        assertThat(run.exitCode()).isEqualTo(3);
        assertThat(words(run)).contains("create, patch, delete nodeclaims.karpenter.sh");
        assertThat(sandbox.machines().made()).isZero();
    }

    @Test
    void aNodeClaimThatDoesNotLaunchIsNotLeftBehind() {
        given(nodePool("apps").budget("0"), 1, deployment("cart"));
        drift();

        karpenter.setCapacity(false);
        Result refused = user.run(line("upgrade", "--drifted"));
        assertThat(refused.exitCode()).as(refused.stderr()).isEqualTo(1);
        assertThat(words(refused)).contains("twice before its node was ready");

        karpenter.setCapacity(true);
        await().until(() -> karpenter.claims().size() == 1);
        karpenter.pause();
        Result silent = user.run("resume", "--yes", "--platform", "karpenter", "--node-timeout", "4s");
        assertThat(words(silent)).contains("it is not Launched", "has been deleted");
        assertThat(karpenter.claims()).hasSize(1);

        karpenter.resume();
        Result last = user.run(line("resume"));
        assertThat(last.exitCode()).as(last.stderr()).isZero();
        assertThat(sandbox.machines().made()).isOne();
        assertNothingHeld();
    }

    @Test
    void noNodeIsAskedForUntilTheNodeClassGivesTheVersionAndThereIsNoWayBack() {
        given(nodePool("apps").budget("0"), 2, deployment("cart"));

        Result early = user.run("upgrade", "--yes", "--platform", "karpenter", "--to", "1.34", "--node-timeout", "2s");
        assertThat(words(early)).contains("EC2NodeClass default still gives 1.33, not 1.34");
        assertThat(sandbox.machines().made()).isZero();

        karpenter.followControlPlane();
        karpenter.patchPool("apps", Map.of("limits", Map.of("nodes", 3)));
        try (Subprocess run = sandbox.startReplank(line("resume"))) {
            await().atMost(Duration.ofMinutes(1)).until(() -> sandbox.machines().made() == 1);
            karpenter.setCapacity(false);
            assertThat(run.awaitExit().exitCode()).isEqualTo(1);
        }
        Result back = user.run(line("rollback"));

        assertThat(back.exitCode()).as(back.stderr()).isZero();
        assertThat(words(back)).contains("The rollback leaves 1 replaced node");
        assertThat(user.versions()).containsExactlyInAnyOrder("v1.33.4", "v1.34.3");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void repairSettlesTheNodeClaimOfADeadReplank(boolean registers) {
        killWhileItsNodeClaimIsPending();
        assertThat(words(user.run("repair", "--yes"))).contains("Leave the holds on 1 new machine");
        sandbox.kubectl("delete", "upgrades", "--all");
        if (registers) {
            karpenter.resume();
            karpenter.awaitInitialized();
        }

        Result repair = user.run("repair", "--yes");

        assertThat(repair.exitCode()).as(repair.stderr()).isZero();
        assertThat(karpenter.claims()).hasSize(registers ? 2 : 1);
        assertNothingHeld();
    }

    @Test
    void theOperatorSettlesItToo() {
        killWhileItsNodeClaimIsPending();
        sandbox.kubectl("delete", "upgrades", "--all");
        karpenter.resume();
        karpenter.awaitInitialized();
        user.dropLease();

        try (Subprocess operator = sandbox.startReplank("operator", "--platform", "karpenter", "--port", "0")) {
            operator.awaitLine("which was left held");
            await().until(() ->
                    !sandbox.node("apps-2").getMetadata().getAnnotations().containsKey(FakeApi.DO_NOT_DISRUPT));
        }

        assertThat(karpenter.claimOf("apps-2").annotations())
                .doesNotContainKeys(FakeApi.DO_NOT_DISRUPT, "replank.dev/undo");
    }

    private void killWhileItsNodeClaimIsPending() {
        given(nodePool("apps").budget("0"), 1);
        karpenter.pause();
        try (Subprocess run = sandbox.startReplank(line("upgrade", "--replace-all"))) {
            await().atMost(Duration.ofMinutes(1)).until(() -> karpenter.claims().size() == 2 || !run.isAlive());
            assertThat(run.isAlive()).as(run.stderr()).isTrue();
            run.sigkill().awaitExit();
        }
    }

    private void given(FakeNodePool pool, int nodes, WorkloadBuilder... workloads) {
        ClusterBuilder cluster = cluster().with(workloads);
        karpenter.given(pool, nodes).forEach(cluster::node);
        sandbox.given(cluster);
        karpenter.awaitInitialized();
    }

    private void drift() {
        karpenter.setImage("image-2");
        await().until(() -> karpenter.claims().stream().allMatch(claim -> claim.is("Drifted")));
    }

    private void assertNothingHeld() {
        assertThat(user.leftovers()).isEmpty();
        assertThat(sandbox.kubectl("get", "nodes,nodeclaims", "-o", "json").stdout())
                .contains("NodeClaim")
                .doesNotContain(FakeApi.DO_NOT_DISRUPT, "replank.dev/undo");
    }

    private static String[] line(String... words) {
        return Stream.concat(
                        Stream.of(words),
                        Stream.of(
                                "--yes", "--platform", "karpenter", "--node-timeout", "30s", "--ready-timeout", "30s"))
                .toArray(String[]::new);
    }

    private static String words(Result result) {
        return (result.stdout() + result.stderr()).replaceAll("\\s+", " ");
    }

    @Test
    void aNodePoolThatHadNoNodeAtTheStartIsKarpentersAndNotTheHooks() throws InterruptedException {
        given(nodePool("late").budget("0"), 1);
        karpenter.pause();
        sandbox.kubectl("label", "node", "late-1", "karpenter.sh/nodepool-");
        var hooks = new ProviderConfig(
                null,
                Map.of(),
                Path.of(sandbox.hooksFolder()),
                ProviderConfig.Cloud.NONE,
                ProviderConfig.Login.NONE,
                false,
                List.of());
        UpgradeSpec spec =
                SpecJson.patch(UpgradeSpec.DEFAULT, Map.of("replaceAll", true, "include", List.of("karpenter")));

        try (Connection connection = Connection.open(sandbox.kubeconfig(), null);
                Providers providers = ProviderRegistry.BUILT_IN.resolve(hooks, connection)) {
            CallRouter router = providers.open(spec);
            sandbox.kubectl("label", "--overwrite", "node", "late-1", "karpenter.sh/nodepool=late");
            karpenter.resume();
            var target = new Call.NodeTarget("late-1", "late", "", Version.parse("v1.33.4"), "");

            Outcome added = router.call(new Call.AddNode("add", Duration.ofSeconds(40), target, true));

            assertThat(sandbox.hooks().calls()).isEmpty();
            assertThat(added.result()).as("%s", added).isEqualTo(Outcome.DONE.result());
            assertThat(karpenter.claims()).hasSize(2);
        }
    }
}
