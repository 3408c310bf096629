package dev.replank.guard;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static dev.replank.sandbox.WorkloadBuilder.statefulSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.replank.cluster.Kind;
import dev.replank.cluster.cache.Store;
import dev.replank.kube.GuardCheck;
import dev.replank.kube.client.Connection;
import dev.replank.kube.client.Reply;
import dev.replank.released.ReleasedMetrics;
import dev.replank.sandbox.Observation;
import dev.replank.sandbox.Subprocess;
import dev.replank.sandbox.TestSandbox;
import dev.replank.sandbox.Timings;
import dev.replank.sandbox.User;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Real {@code kubectl drain}, with and without the guard. */
class GuardIT {
    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    final User user = new User(sandbox);

    @Test
    void aDrainIsStartFirstWithTheGuardAndAsEverOnceItIsKilled() throws IOException {
        sandbox.setTimings(TestSandbox.GRACEFUL);
        sandbox.given(cluster()
                .nodes(2)
                .with(
                        deployment("cart").minAvailable(1).on("node-1"),
                        deployment("search").on("node-1"),
                        statefulSet("db").withoutService().on("node-1")));
        Subprocess guard = startGuard();
        var observer = sandbox.observe();

        Subprocess.Result guarded = drain("node-1");

        Observation seen = observer.finish();
        assertThat(guarded.exitCode()).as(guarded.stderr() + guard.stderr()).isZero();
        assertThat(guarded.stderr())
                .contains("replank is starting this pod's replacement")
                .doesNotContain("db-0");
        assertThat(seen.unavailableSeconds("cart") + seen.unavailableSeconds("search"))
                .isZero();
        assertThat(seen.requests().failed()).isZero();
        assertThat(user.leftovers()).isEmpty();

        guard.sigkill();
        sandbox.kubectl("uncordon", "node-1");
        observer = sandbox.observe();
        assertThat(drain("node-2", "--pod-selector=app=search").exitCode()).isZero();
        sandbox.awaitReady();
        assertThat(observer.finish().unavailableSeconds("search")).isPositive();
        assertThat(drain("node-2", "--pod-selector=app=cart", "--timeout=1s").stderr())
                .contains("disruption budget");
    }

    @Test
    void itPassesWhatIsNoDrainAndStandsAsideAfterItsTimeout() throws IOException {
        sandbox.given(cluster()
                .nodes(2)
                .with(deployment("cart").on("node-1"), deployment("web").on("node-2")));
        Subprocess guard = startGuard("--hold-timeout", "3s");
        sandbox.setTimings(Timings.QUICK.withPodStart(Duration.ofHours(1)));
        var cart = sandbox.client().resource(sandbox.pods("cart").get(0));

        // On a busy machine, the first decision of a new JVM can be late.
        await().atMost(Duration.ofSeconds(20)).until(() -> evict("web"));
        assertThat(guard.stderr()).as("from an open node").doesNotContain("starting this pod", "passes");

        sandbox.kubectl("cordon", "node-1");
        assertThat(drain("node-1", "--dry-run=server", "--pod-selector=app=cart", "--timeout=3s")
                        .stderr())
                .doesNotContain("replank");
        assertThat(evict("cart")).isFalse();
        guard.awaitLine("handed back");
        await().untilAsserted(() -> assertThat(user.nodesOf("cart")).containsExactly("node-1"));
        assertThat(cart.get().isMarkedForDeletion()).isFalse();
        // By name, as the replacement may still be terminating.
        assertThat(sandbox.client()
                        .pods()
                        .withName(cart.get().getMetadata().getName())
                        .evict())
                .isTrue();

        assertThat(guard.sigterm().awaitExit().exitCode()).isZero();
        assertThat(sandbox.kubectl("get", "validatingwebhookconfigurations", "-o", "name")
                        .stdout())
                .isEmpty();
    }

    @Test
    @Tag("long")
    void aDrainThatTimedOutIsRunAgainWithoutForce() throws IOException {
        sandbox.given(
                cluster().nodes(2).with(deployment("cart").maxUnavailable(1).on("node-1")));
        startGuard();
        sandbox.setTimings(Timings.QUICK.withPodStart(Duration.ofHours(1)));
        var observer = sandbox.observeWithoutTraffic();
        assertThat(drain("node-1", "--timeout=1s").stderr()).contains("replank is starting this pod's replacement");

        sandbox.setTimings(Timings.QUICK);
        Subprocess again =
                sandbox.startKubectl("drain", "node-1", "--timeout=60s").awaitLine("evicting pod");
        sandbox.client().resource(sandbox.podsOn("node-2").get(0)).delete();

        assertThat(again.awaitExit().exitCode()).as(again.stderr()).isZero();
        assertThat(observer.finish().unavailableSeconds()).isZero();
        assertThat(sandbox.kubectl("get", "events", "--field-selector=reason=UnmanagedPods")
                        .stdout())
                .isEmpty();
    }

    @Test
    void onlyAGuardThatAnswersCountsAsReachedAndAskingChangesNothing() throws IOException {
        sandbox.given(cluster()
                .nodes(2)
                .with(
                        deployment("cart").replicas(2).minAvailable(1),
                        deployment("search").minAvailable(1)));
        sandbox.applyYaml("""
        apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingWebhookConfiguration
        metadata: {name: replank-guard}
        """);
        try (var admin = Connection.open(sandbox.kubeconfig(), null);
                var stranger = Connection.open(sandbox.kubeconfigAllowing(), null)) {
            var check = new GuardCheck(admin);
            Store spare = viewOf(admin, "cart");
            Store refused = viewOf(admin, "search");
            assertThat(check.isReached(spare))
                    .as("the chart's empty configuration")
                    .isFalse();

            Subprocess guard = startGuard();
            await().until(() -> sandbox.client()
                            .policy()
                            .v1()
                            .podDisruptionBudget()
                            .withName("cart")
                            .require()
                            .getStatus()
                            .getDisruptionsAllowed()
                    == 1);
            String before = sandbox.kubectl("get", "pods,pdb", "-o", "yaml").stdout();
            assertThat(check.isReached(spare))
                    .as("a budget with a pod to spare")
                    .isTrue();
            assertThat(check.isReached(refused)).as("a budget that refuses").isTrue();
            assertThat(sandbox.kubectl("get", "pods,pdb", "-o", "yaml").stdout())
                    .contains("disruptionsAllowed: 1")
                    .isEqualTo(before);
            assertThat(new GuardCheck(stranger).isReached(spare))
                    .as("no permission")
                    .isFalse();
            refused.replace(Kind.VALIDATING_WEBHOOKS, List.of(), 0);
            assertThat(check.isReached(refused))
                    .as("not asked, as the view has no registration")
                    .isFalse();

            guard.sigkill();
            assertThat(check.isReached(spare)).as("registered, but dead").isFalse();
        }
    }

    @Test
    @Tag("long")
    void aDrainInARolloutThatIsStuckStartsFirstFromTheRevisionThatServes() throws IOException {
        sandbox.given(cluster().nodes(2).with(deployment("cart").on("node-1")));
        startGuard();
        sandbox.kubectl("cordon", "node-1");
        sandbox.kubectl("patch", "deployment", "cart", "-p", """
        {"spec": {"template": {"metadata": {"annotations": {"sandbox.replank.dev/never-ready": "true"}}}}}""");
        await().untilAsserted(() -> assertThat(sandbox.podsOn("node-2")).hasSize(1));
        var observer = sandbox.observeWithoutTraffic();

        Subprocess.Result drained = drain("node-1", "--timeout=20s");

        assertThat(drained.exitCode()).as(drained.stderr()).isZero();
        assertThat(drained.stderr()).contains("rollout of Deployment default/cart");
        assertThat(observer.finish().unavailableSeconds("cart")).isZero();
        assertThat(user.leftovers()).isEmpty();
    }

    @Test
    @Tag("long")
    void theFirstGuardCarriesAMoveOnWhenASecondStops() throws IOException {
        sandbox.given(cluster().nodes(2).with(deployment("cart").on("node-1")));
        startGuard();
        Subprocess second = startGuard();
        sandbox.setTimings(Timings.QUICK.withPodStart(Duration.ofHours(1)));
        var old = sandbox.client().resource(sandbox.pods("cart").get(0));
        sandbox.kubectl("cordon", "node-1");
        assertThat(evict("cart")).isFalse();
        await().untilAsserted(() -> assertThat(sandbox.podsOn("node-2")).hasSize(1));

        assertThat(second.sigterm().awaitExit().exitCode()).isZero();

        assertThat(second.stdout() + second.stderr()).doesNotContain("handed back");
        assertThat(sandbox.client()
                        .pods()
                        .withName(old.get().getMetadata().getName())
                        .evict())
                .isFalse();
        sandbox.setTimings(Timings.QUICK);
        sandbox.client().resource(sandbox.podsOn("node-2").get(0)).delete();
        await().untilAsserted(() -> assertThat(user.nodesOf("cart")).containsExactly("node-2"));
    }

    /** A view with only this app's pods. */
    private Store viewOf(Connection connection, String app) {
        var view = new Store();
        sandbox.pods(app).forEach(pod -> view.put(connection.read(Kind.POD, Reply.JSON.valueToTree(pod))));
        return view;
    }

    /** Returns once the API server asks it. */
    private Subprocess startGuard(String... flags) throws IOException {
        return startGuard(sandbox, flags);
    }

    static Subprocess startGuard(TestSandbox sandbox, String... flags) throws IOException {
        int[] ports = new int[2];
        try (var one = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                var other = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            ports[0] = one.getLocalPort();
            ports[1] = other.getLocalPort();
        }
        Subprocess guard = sandbox.startReplank(Stream.concat(
                                Stream.of(
                                        "operator",
                                        "--guard",
                                        "--guard-url",
                                        "https://127.0.0.1:" + ports[0],
                                        "--port",
                                        "" + ports[1]),
                                Stream.of(flags))
                        .toArray(String[]::new))
                .awaitLine("The guard is registered");
        await().ignoreExceptions().atMost(Duration.ofSeconds(30)).until(() -> {
            try {
                sandbox.client().pods().withName("absent").evict();
            } catch (KubernetesClientException absent) { // Admission comes before the look for the pod.
            }
            try (var metrics = URI.create("http://127.0.0.1:" + ports[1] + "/metrics")
                    .toURL()
                    .openStream()) {
                String scrape = new String(metrics.readAllBytes(), StandardCharsets.UTF_8);
                if (scrape.contains("replank_guard_")) {
                    ReleasedMetrics.assertGuardServes(scrape);
                }
                return scrape.matches("(?s).*\\nreplank_guard_passed_total [1-9].*");
            }
        });
        return guard;
    }

    private boolean evict(String app) {
        return sandbox.client()
                .pods()
                .withName(sandbox.pods(app).get(0).getMetadata().getName())
                .evict();
    }

    private Subprocess.Result drain(String node, String... flags) {
        return sandbox.kubectl(Stream.concat(Stream.of("drain", node, "--timeout=60s"), Stream.of(flags))
                .toArray(String[]::new));
    }
}
