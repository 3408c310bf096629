package dev.replank.plan;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static dev.replank.sandbox.WorkloadBuilder.statefulSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.replank.cli.Main;
import dev.replank.sandbox.Observation;
import dev.replank.sandbox.Subprocess.Result;
import dev.replank.sandbox.TestSandbox;
import dev.replank.sandbox.User;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ServiceAccountBuilder;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import io.fabric8.kubernetes.api.model.rbac.PolicyRule;
import io.fabric8.kubernetes.api.model.rbac.PolicyRuleBuilder;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Plans of a real control plane, and what the run then does. */
class PlanIT {
    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    final User user = new User(sandbox);

    @Test
    void fullNodesAreBlockedInPlaceWithNothingTouchedAndSurgeWorksAsForeseen() throws IOException {
        sandbox.given(cluster().nodes(3).with(deployment("web").replicas(3).cpu("3")));
        Map<String, String> before = versions();

        Result refused = user.upgrade("--to", "1.34", "--strategy", "in-place", "--accept", "*");
        assertThat(refused.exitCode()).as(refused.stderr()).isEqualTo(3);
        assertThat(refused.stdout()).contains("Deployment default/web (no-room)", "3 CPU", "--strategy surge");
        assertThat(versions()).isEqualTo(before);
        assertThat(sandbox.hooks().calls()).isEmpty();

        JsonNode plan = json(user.run("plan", "--to", "1.34", "-o", "json"), 0);
        Observation seen = user.watchUpgrade("--to", "1.34");
        assertThat(plan.path("down")).isEmpty();
        assertThat(seen.workload("web").lowestReady()).isEqualTo(3);
        assertThat(seen.moves()).hasSize(3).hasSize(plan.path("moves").asInt());
        assertThat(seen.peakExtraNodes()).isEqualTo(plan.path("peakExtraNodes").asInt());
        assertThat(json(user.run("plan", "--to", "1.34", "-o", "json"), 0)
                        .path("verdict")
                        .asText())
                .isEqualTo("up-to-date");
    }

    @Test
    void aFixThatIsPastedMendsThatBudgetInThatCluster(@TempDir Path folder) throws IOException {
        sandbox.given(cluster()
                .nodes(2)
                .with(statefulSet("db")
                        .replicas(2)
                        .minAvailable(2)
                        .edit(
                                PodDisruptionBudget.class,
                                budget -> budget.getMetadata().setName("db$(true)"))));
        String fix = json(user.run("plan", "--to", "1.34", "-o", "json"), 3)
                .at("/findings/0/fix")
                .asText();
        String kubectl =
                sandbox.controlPlane().programs().path("kubectl").getParent().toString();

        // Without its --kubeconfig, the command finds only a context that does not exist.
        Path elsewhere = Files.writeString(folder.resolve("config"), "current-context: none");
        Result pasted = sandbox.start(
                        List.of("/bin/sh", "-c", fix.substring(fix.indexOf("kubectl"))),
                        Map.of("KUBECONFIG", elsewhere.toString(), "PATH", kubectl + ":" + System.getenv("PATH")))
                .awaitExit();

        assertThat(pasted.stdout()).as(pasted.stderr()).contains("db$(true) patched");
    }

    @Test
    void stockApplicationsRaiseOnlyCockroachDbsTrueBlocker() throws IOException {
        Path manifests = Path.of("../shared/manifests");
        assumeTrue(Files.isDirectory(manifests), manifests + " is absent");
        sandbox.given(cluster().nodes(4));
        for (String name : List.of(
                "blackbox-exporter",
                "grafana",
                "kube-state-metrics",
                "node-exporter",
                "prometheus-adapter",
                "prometheus-operator")) {
            sandbox.apply(new ServiceAccountBuilder()
                    .withNewMetadata()
                    .withNamespace("monitoring")
                    .withName(name)
                    .endMetadata()
                    .build());
        }
        Stream.of("microservices-demo", "kube-prometheus", "ingress-nginx")
                .map(manifests::resolve)
                .forEach(sandbox::apply);
        sandbox.awaitReady();

        for (String strategy : List.of("surge", "in-place")) {
            JsonNode plan = json(user.run("plan", "--to", "1.34", "--strategy", strategy, "-o", "json"), 0);
            assertThat(plan.path("moves").asInt()).isGreaterThanOrEqualTo(19);
            assertThat(plan.path("findings"))
                    .filteredOn(each -> each.path("code").asText().equals("empty-dir-state"))
                    .singleElement()
                    .asString()
                    .contains("redis-cart");
        }

        for (int i = 0; i < 3; i++) {
            sandbox.applyYaml("""
                    apiVersion: v1
                    kind: PersistentVolume
                    metadata: {name: disk-%1$d}
                    spec:
                      capacity: {storage: 1Gi}
                      accessModes: [ReadWriteOnce]
                      claimRef: {namespace: default, name: datadir-cockroachdb-%1$d}
                      csi: {driver: disk.example.invalid, volumeHandle: disk-%1$d}
                    """.formatted(i));
        }
        sandbox.applyYaml(Files.readString(manifests.resolve("cockroachdb/cockroachdb-statefulset.yaml"))
                .replace("policy/v1beta1", "policy/v1"));
        sandbox.awaitReady();

        assertThat(blockers(json(user.run("plan", "--to", "1.34", "-o", "json"), 3)))
                .singleElement()
                .asString()
                .contains("budget-blocks", "StatefulSet default/cockroachdb", "67%");
    }

    @Test
    void aReaderCanPlanButNotUpgradeAndChangesNothing() throws IOException {
        sandbox.given(cluster().nodes(2).with(deployment("cart").minAvailable(1)));
        Map<String, String> before = versions();

        Path reader = role(
                "list",
                "jobs",
                rule(
                        "list",
                        "nodes,pods,services,replicationcontrollers,deployments,replicasets,statefulsets,daemonsets,jobs,poddisruptionbudgets"));
        assertThat(blockers(json(as(reader, "plan", "-o", "json"), 3)))
                .singleElement()
                .asString()
                .contains("missing-permissions", "create pods/eviction", "get, patch, delete, watch nodes", "leases");
        Result accepted = as(reader, "plan", "--accept", "missing-permissions");
        assertThat(accepted.exitCode()).as(accepted.stdout()).isZero();
        assertThat(accepted.stdout()).contains("(not-checked)", "quotas", "webhooks", "Pod moves: 1.");

        Result refused = as(reader, "upgrade", "--yes", "--hooks", sandbox.hooksFolder(), "--accept", "*");
        assertThat(refused.exitCode()).as(refused.stderr()).isEqualTo(3);
        assertThat(refused.stdout()).contains("create pods/eviction").doesNotContain("--accept");

        Result blind = as(
                role(
                        "watch",
                        "jobs",
                        rule(
                                "list,watch",
                                "nodes,pods,services,replicationcontrollers,deployments,replicasets,statefulsets,daemonsets,jobs")),
                "plan");
        assertThat(blind.exitCode()).isEqualTo(1);
        assertThat(blind.stderr()).hasLineCount(1).contains("Cannot list poddisruptionbudgets");
        assertThat(blind.stdout()).isEmpty();

        assertThat(versions()).isEqualTo(before);
        assertThat(sandbox.hooks().calls()).isEmpty();
    }

    @Test
    void theVerbsThatThePlanAsksForAreEnoughForTheRun() {
        sandbox.given(cluster().nodes(1).with(deployment("cart")));
        Path operator = role(
                "delete",
                "nodes",
                rule(
                        "list,watch",
                        "nodes,pods,services,replicationcontrollers,deployments,replicasets,statefulsets,daemonsets,jobs,poddisruptionbudgets,networkpolicies,persistentvolumeclaims,persistentvolumes,resourcequotas,namespaces,upgrades"),
                rule("get,patch", "pods,nodes,upgrades"),
                rule("create", "pods/eviction,upgrades,leases,customresourcedefinitions"),
                rule("patch", "upgrades/status,customresourcedefinitions"),
                rule("get,update", "leases"),
                rule("delete", "nodes"));

        Result result = as(operator, "upgrade", "--yes", "--hooks", sandbox.hooksFolder(), "--node-timeout", "20s");

        assertThat(result.exitCode()).as(result.stdout() + result.stderr()).isZero();
        assertThat(user.versions()).containsExactly("v1.34.3");
    }

    /** Of all that an upgrade writes. */
    private Map<String, String> versions() {
        var objects = new ArrayList<HasMetadata>(sandbox.nodes());
        objects.addAll(sandbox.client().pods().inAnyNamespace().list().getItems());
        objects.addAll(sandbox.client()
                .apiextensions()
                .v1()
                .customResourceDefinitions()
                .list()
                .getItems());
        objects.addAll(sandbox.client()
                .leases()
                .inNamespace("kube-system")
                .withField("metadata.name", "replank")
                .list()
                .getItems());
        assertThat(Objects.toString(sandbox.client().raw("/apis/replank.dev/v1alpha1/upgrades")))
                .doesNotContain("\"uid\"");
        return objects.stream()
                .collect(Collectors.toMap(
                        each -> each.getKind() + " " + each.getMetadata().getName(),
                        each -> each.getMetadata().getResourceVersion()));
    }

    /** The verb and resource are ones that only this role allows, by which to tell that it is in force. */
    private Path role(String verb, String resource, PolicyRule... rules) {
        Path kubeconfig = sandbox.kubeconfigAllowing(rules);
        await().atMost(Duration.ofSeconds(30))
                .until(() -> sandbox.kubectl("auth", "can-i", verb, resource, "--kubeconfig", kubeconfig.toString())
                                .exitCode()
                        == 0);
        return kubeconfig;
    }

    private static PolicyRule rule(String verbs, String resources) {
        return new PolicyRuleBuilder()
                .withApiGroups("*")
                .withVerbs(verbs.split(","))
                .withResources(resources.split(","))
                .build();
    }

    private static Result as(Path kubeconfig, String... words) {
        var out = new StringWriter();
        var err = new StringWriter();
        String[] line = Stream.concat(
                        Stream.of(words), Stream.of("--to", "1.34", "--kubeconfig", kubeconfig.toString()))
                .toArray(String[]::new);
        int exitCode = Main.run(new PrintWriter(out), new PrintWriter(err), line);
        return new Result(exitCode, out.toString(), err.toString());
    }

    private static JsonNode json(Result result, int exitCode) throws IOException {
        assertThat(result.exitCode()).as(result.stdout() + result.stderr()).isEqualTo(exitCode);
        return new ObjectMapper().readTree(result.stdout());
    }

    private static List<JsonNode> blockers(JsonNode plan) {
        return plan.path("findings")
                .valueStream()
                .filter(each -> each.path("severity").asText().equals("blocker"))
                .toList();
    }
}
