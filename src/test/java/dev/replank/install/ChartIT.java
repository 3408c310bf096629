package dev.replank.install;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.replank.cluster.Kind;
import dev.replank.engine.strategy.UpgradeEngine;
import dev.replank.sandbox.CondaPackage;
import dev.replank.sandbox.Observation;
import dev.replank.sandbox.Subprocess;
import dev.replank.sandbox.Subprocess.Result;
import dev.replank.sandbox.TestSandbox;
import dev.replank.sandbox.User;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.NamespaceBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.PodSpec;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The chart, installed by Helm itself. Its pods are simulated, so processes on this machine stand in for them. */
class ChartIT {
    private static final String CHART =
            Path.of("charts/replank").toAbsolutePath().toString();
    private static final String NAMESPACE = "replank";
    private static final String ADMISSION = "admissionregistration.k8s.io";
    private static final String WEBHOOKS = "validatingwebhookconfigurations";

    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    final User user = new User(sandbox);
    final ServiceAccount account = new ServiceAccount(sandbox, NAMESPACE, "replank");

    @BeforeEach
    void restrictTheNamespace() {
        sandbox.client()
                .resource(new NamespaceBuilder()
                        .withNewMetadata()
                        .withName(NAMESPACE)
                        .addToLabels("pod-security.kubernetes.io/enforce", "restricted")
                        .endMetadata()
                        .build())
                .serverSideApply();
    }

    @Test
    @Tag("long")
    void itsAccountCompletesAnUpgradeAlthoughTheLeaderIsKilled() throws Exception {
        sandbox.given(cluster().nodes(2).with(deployment("cart").minAvailable(1)));
        install(
                "--set-file=hooks.scripts.add-node=" + sandbox.hooksFolder() + "/add-node",
                "--set-file=hooks.scripts.remove-node=" + sandbox.hooksFolder() + "/remove-node");
        sandbox.awaitReady();
        List<Pod> pods = sandbox.client().pods().inNamespace(NAMESPACE).list().getItems();
        assertThat(pods).map(pod -> pod.getSpec().getNodeName()).containsExactlyInAnyOrder("node-1", "node-2");
        assertThat(sandbox.client()
                        .configMaps()
                        .inNamespace(NAMESPACE)
                        .withName("replank-hooks")
                        .require()
                        .getData())
                .containsEntry(
                        "add-node", Files.readString(sandbox.hooks().folder().resolve("add-node")));
        assertThat(Kind.values()).allMatch(kind -> account.may("list", kind) && account.may("watch", kind));
        assertThat(account.may("delete", Kind.POD)).isFalse();
        assertThat(List.of("create", "patch", "delete")).noneMatch(verb -> account.may(verb, Kind.BUDGET));
        assertThat(account.may("get", "", "secrets", "")).isFalse();
        assertThat(account.may("update", ADMISSION, WEBHOOKS, "replank-guard")).isFalse();

        var halfWay = new CompletableFuture<Void>();
        var killed = new CompletableFuture<Void>();
        sandbox.hooks().beforeReply(call -> {
            if (call.hook().equals("remove-node")) {
                halfWay.complete(null);
                killed.join();
            }
        });
        var observer = sandbox.observeWithoutTraffic();
        Path kubeconfig = account.kubeconfig();
        Path request = Files.writeString(sandbox.home().resolve("upgrade.yaml"), """
                apiVersion: replank.dev/v1alpha1
                kind: Upgrade
                metadata: {name: to-v1-34}
                spec: {to: "v1.34"}
                """);
        List<Replica> replicas = List.of(run(pods.get(0), kubeconfig), run(pods.get(1), kubeconfig));
        Subprocess standby;
        try {
            succeeds(sandbox.kubectl("apply", "-f", request.toString()));
            await().atMost(Duration.ofMinutes(1))
                    .untilAsserted(
                            () -> assertThat(halfWay).as(replicas.toString()).isDone());
            Container container = pods.get(0).getSpec().getContainers().get(0);
            for (var probe :
                    List.of(container.getStartupProbe(), container.getLivenessProbe(), container.getReadinessProbe())) {
                assertThat(replicas)
                        .allMatch(replica ->
                                replica.get(probe.getHttpGet().getPath()).statusCode() == 200);
            }
            int leader = replicas.get(0).get("/metrics").body().contains("\nreplank_leader 1") ? 0 : 1;
            standby = replicas.get(1 - leader).process().awaitLine("Standing by");
            assertThat(user.versions()).contains("v1.33.4", "v1.34.3");
            replicas.get(leader).process().sigkill();
        } finally {
            killed.complete(null);
        }

        Result waited = sandbox.kubectl("wait", "--for=condition=Complete", "upgrade/to-v1-34", "--timeout=90s");
        assertThat(waited.exitCode()).as(waited.stderr() + standby.stderr()).isZero();
        Observation seen = observer.finish();
        assertThat(user.versions()).containsExactly("v1.34.3", "v1.34.3");
        assertThat(seen.unavailableSeconds()).isZero();
        assertThat(seen.workload("replank").lowestReady()).isEqualTo(2);
        assertThat(sandbox.machines().made()).isEqualTo(2);
        assertThat(sandbox.machines().interruptions()).isEmpty();
        assertThat(user.leftovers()).isEmpty();
        assertThat(standby.stderr()).contains("Resuming").doesNotContainIgnoringCase("forbidden");
        assertThat(sandbox.client().v1().events().inNamespace("default").list().getItems())
                .anyMatch(event -> "TurnEnded".equals(event.getReason()));
    }

    @Test
    void theGuardAloneGetsARestrictedPodAndOnlyItsOwnRights() throws Exception {
        install("--set=guard.enabled=true");

        var registration = sandbox.client()
                .admissionRegistration()
                .v1()
                .validatingWebhookConfigurations()
                .withName("replank-guard");
        assertThat(registration.require().getWebhooks()).isEmpty();
        PodSpec spec = sandbox.client()
                .apps()
                .deployments()
                .inNamespace(NAMESPACE)
                .withName("replank")
                .require()
                .getSpec()
                .getTemplate()
                .getSpec();
        assertThat(spec.getContainers().get(0).getArgs())
                .contains("--guard", "--guard-port=8443")
                .noneMatch(word -> word.startsWith("--hooks"));
        admit(spec);
        spec.getSecurityContext().setSeccompProfile(null);
        assertThatThrownBy(() -> admit(spec)).hasMessageContaining("violates PodSecurity");

        assertThat(Stream.concat(Kind.TO_MOVE_PODS.stream(), Kind.TO_PLACE_PODS.stream()))
                .allMatch(kind -> account.may("list", kind) && account.may("watch", kind));
        assertThat(account.may("patch", Kind.POD)).isTrue();
        assertThat(account.may("create", "", "pods/eviction", "")).isTrue();
        assertThat(account.may("update", ADMISSION, WEBHOOKS, "replank-guard")).isTrue();
        assertThat(account.may("update", ADMISSION, WEBHOOKS, "another")).isFalse();
        assertThat(UpgradeEngine.KINDS).noneMatch(kind -> account.may("delete", kind) || account.may("create", kind));
        assertThat(account.may("create", Kind.VALIDATING_WEBHOOKS)).isFalse();
        assertThat(account.may("patch", Kind.NODE)).isFalse();

        succeeds(helm("uninstall", "replank"));
        assertThat(registration.get()).isNull();

        assertThat(helm("template", CHART, "--set=guard.enabled=true,logLevel=debug")
                        .stdout())
                .contains("- --log-level=debug");
        assertThat(helm("template", CHART, "--set=guard.enable=true").stderr()).contains("schema", "enable");
        assertThat(helm("template", CHART, "--set=hooks.existingConfigMap=mine,hooks.scripts.check=true ")
                        .stderr())
                .contains("Keep one");
    }

    @Test
    void onlyOnAutopilotDoesTheLeasesRoleLeaveKubeSystem() throws IOException {
        String role = "name: replank-lease\n  namespace: ";

        assertThat(helm("template", CHART).stdout())
                .contains(role + "kube-system")
                .doesNotContain(role + "default");
        assertThat(helm("template", CHART, "--set=rbac.autopilot=true").stdout())
                .contains(role + "default")
                .doesNotContain("kube-system");
    }

    @Test
    void theGuardsPortAndTheRightToTemporaryBudgetsAreValues() throws IOException {
        install(
                "--set=platform=gke,replicas=0,guard.enabled=true,guard.port=10250,rbac.temporaryBudgets=true,rbac.karpenter=true");

        Container container = sandbox.client()
                .apps()
                .deployments()
                .inNamespace(NAMESPACE)
                .withName("replank")
                .require()
                .getSpec()
                .getTemplate()
                .getSpec()
                .getContainers()
                .get(0);
        assertThat(container.getArgs()).contains("--guard-port=10250");
        assertThat(container.getPorts())
                .anyMatch(port -> port.getName().equals("guard") && port.getContainerPort() == 10250);
        await().until(() -> Stream.of("create", "patch", "delete").allMatch(verb -> account.may(verb, Kind.BUDGET)));
        assertThat(List.of("get", "list", "create", "patch", "delete"))
                .allMatch(verb -> account.may(verb, "karpenter.sh", "nodeclaims", ""));
        succeeds(helm("upgrade", "replank", CHART, "--reuse-values", "--set=networkPolicy.enabled=true"));
        assertThat(sandbox.client()
                        .network()
                        .v1()
                        .networkPolicies()
                        .inNamespace(NAMESPACE)
                        .withName("replank")
                        .require()
                        .getSpec()
                        .getIngress())
                .map(rule -> rule.getPorts().get(0).getPort().getIntVal())
                .containsExactly(8080, 10250);
        assertThat(helm("template", CHART, "--set=guard.port=8080").stderr()).contains("schema", "port");
        succeeds(helm("uninstall", "replank"));
    }

    /** Starts what the pod would run. */
    private Replica run(Pod pod, Path kubeconfig) throws IOException {
        int port;
        try (var free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        var local = Map.of("--hooks", sandbox.hooksFolder(), "--port", Integer.toString(port), "--bind", "127.0.0.1");
        Container container = pod.getSpec().getContainers().get(0);
        String[] words = container.getArgs().stream()
                .map(word -> {
                    String flag = word.split("=", 2)[0];
                    return local.containsKey(flag) ? flag + "=" + local.get(flag) : word;
                })
                .toArray(String[]::new);
        assertThat(words).contains("--bind=127.0.0.1");

        var fields = Map.of("metadata.name", pod.getMetadata().getName(), "metadata.namespace", NAMESPACE);
        var environment = new HashMap<>(Map.of("KUBECONFIG", kubeconfig.toString()));
        container.getEnv().stream()
                .filter(variable -> variable.getValueFrom() != null)
                .forEach(variable -> environment.put(
                        variable.getName(),
                        fields.get(variable.getValueFrom().getFieldRef().getFieldPath())));
        return new Replica(sandbox.start(Subprocess.replank(sandbox.home(), words), environment), port);
    }

    private record Replica(Subprocess process, int port) {
        HttpResponse<String> get(String path) {
            var request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                    .timeout(Duration.ofSeconds(30))
                    .build();
            return HttpClient.newHttpClient()
                    .sendAsync(request, HttpResponse.BodyHandlers.ofString())
                    .join();
        }

        @Override
        public String toString() {
            return process.stderr();
        }
    }

    private void admit(PodSpec spec) {
        var pod = new PodBuilder()
                .withNewMetadata()
                .withName("trial")
                .endMetadata()
                .withSpec(spec)
                .build();
        sandbox.client().pods().inNamespace(NAMESPACE).resource(pod).dryRun().create();
    }

    private void install(String... values) throws IOException {
        succeeds(helm(Stream.concat(Stream.of("install", "replank", CHART), Stream.of(values))
                .toArray(String[]::new)));
    }

    private Result helm(String... words) throws IOException {
        var command = new ArrayList<>(
                List.of(CondaPackage.program("helm", "kubernetes-helm").toString(), "--namespace", NAMESPACE));
        command.addAll(List.of(words));
        return sandbox.start(
                        command,
                        Map.of("HELM_CACHE_HOME", sandbox.home().resolve("helm").toString()))
                .awaitExit();
    }

    private static void succeeds(Result result) {
        assertThat(result.exitCode()).as(result.stderr()).isZero();
    }
}
