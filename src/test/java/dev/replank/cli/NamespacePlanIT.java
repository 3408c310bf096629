package dev.replank.cli;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.replank.sandbox.Subprocess.Result;
import dev.replank.sandbox.TestControlPlane;
import dev.replank.sandbox.TestSandbox;
import io.fabric8.kubernetes.api.model.rbac.PolicyRuleBuilder;
import io.fabric8.kubernetes.api.model.rbac.RoleBindingBuilder;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A team plans with the rights that it has. */
class NamespacePlanIT {
    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    @AfterEach
    void takeTheRoleBack() {
        sandbox.client()
                .rbac()
                .roleBindings()
                .inNamespace("shop")
                .withName("team")
                .delete();
    }

    @Test
    void theViewRoleInOneNamespaceIsEnough() {
        sandbox.given(cluster()
                .nodes(2)
                .with(
                        deployment("cart")
                                .in("shop")
                                .replicas(2)
                                .onePerHost()
                                .editPod(pod -> pod.setNodeSelector(Map.of("kubernetes.io/os", "linux"))),
                        deployment("db").in("shop").recreate(),
                        deployment("ledger").in("bank").recreate()));
        sandbox.apply(new RoleBindingBuilder()
                .withNewMetadata()
                .withName("team")
                .withNamespace("shop")
                .endMetadata()
                .withNewRoleRef("rbac.authorization.k8s.io", "ClusterRole", "view")
                .addNewSubject()
                .withKind("User")
                .withName(TestControlPlane.RESTRICTED_USER)
                .endSubject()
                .build());

        Path team = sandbox.kubeconfigAllowing();
        await().untilAsserted(() -> assertPlan(team, "The nodes could not be read"));
        assertThat(plan(team, "shop", "--accept", "single-replica:shop/db", "--pool", "workers")
                        .exitCode())
                .isZero();
        Result foreign = plan(team, "bank");
        assertThat(foreign.exitCode()).isEqualTo(1);
        assertThat(foreign.stderr()).hasLineCount(1).contains("in namespace bank");

        sandbox.kubeconfigAllowing(new PolicyRuleBuilder()
                .withApiGroups("")
                .withResources("nodes")
                .withVerbs("list")
                .build());
        await().untilAsserted(() -> assertPlan(team, "Not checked: room for its pods, and their affinity"));

        assertPlan(sandbox.kubeconfig(), "Down");
        assertThat(plan(sandbox.kubeconfig(), "shop").stdout()).doesNotContain("not-checked");
    }

    private static void assertPlan(Path kubeconfig, String caveat) {
        Result result = plan(kubeconfig, "shop");
        assertThat(result.exitCode()).as(result.stderr()).isEqualTo(3);
        assertThat(result.stdout())
                .contains(
                        "Blocked: Deployment shop/db (single-replica)",
                        "once unblocked: Deployment shop/db for",
                        "1 blocker for namespace shop",
                        caveat)
                .doesNotContain("bank", "missing-permissions");
    }

    private static Result plan(Path kubeconfig, String namespace, String... flags) {
        Stream<String> words =
                Stream.of("plan", "--to", "1.34", "-n", namespace, "--kubeconfig", kubeconfig.toString());
        return InProcess.replank(Stream.concat(words, Stream.of(flags)).toArray(String[]::new));
    }
}
