package dev.replank.guard.webhook;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Ref;
import dev.replank.kube.client.ClusterError;
import dev.replank.kube.client.Connection;
import dev.replank.kube.client.Reply;
import dev.replank.sandbox.TestSandbox;
import io.fabric8.kubernetes.api.model.rbac.PolicyRule;
import io.fabric8.kubernetes.api.model.rbac.PolicyRuleBuilder;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManagerFactory;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Admission comes before the API server looks for the pod, so an eviction that passes is answered with 404. */
class WebhookIT {
    private static final String PATH =
            "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/replank-guard";
    private static final ObjectMapper JSON = new ObjectMapper();

    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    private final List<String> log = new CopyOnWriteArrayList<>();
    private final AtomicReference<EvictionRequest> asked = new AtomicReference<>();
    private Connection admin;

    @BeforeEach
    void connect() {
        admin = Connection.open(sandbox.kubeconfig(), null);
    }

    @AfterEach
    void disconnect() {
        admin.close();
    }

    @Test
    void theApiServerAsksItThroughARenewalAndASiblingAndDoesWithoutItAfterwards() throws Exception {
        sandbox.applyYaml("""
                apiVersion: admissionregistration.k8s.io/v1
                kind: ValidatingWebhookConfiguration
                metadata: {name: replank-guard, labels: {from: chart}}
                """);
        WebhookEndpoint endpoint = loopback("kube-system");
        var now = new AtomicReference<>(Instant.now().minus(Duration.ofDays(21)));
        try (var limited = Connection.open(sandbox.kubeconfigAllowing(may("get")), null)) {
            eventually(() -> assertThatThrownBy(() -> Webhook.open(limited, endpoint, this::judge, log::add))
                    .isInstanceOf(ClusterError.class)
                    .hasMessageContaining("permission to update validatingwebhookconfigurations"));
            sandbox.kubeconfigAllowing(may("get", "update"));
            Webhook first = await().ignoreException(ClusterError.class)
                    .until(
                            () -> Webhook.open(
                                    limited, endpoint, this::judge, log::add, now::get, Duration.ofMillis(100)),
                            Webhook::isRegistered);
            try (first;
                    var stalled = new Socket(
                            endpoint.bind().getAddress(), endpoint.bind().getPort())) {
                stalled.getOutputStream().write(22); // The first byte of a TLS handshake.
                stalled.setSoTimeout(10_000);
                eventually(() -> assertThat(evict("cart").code()).isEqualTo(429));
                assertThat(evict("cart").message()).endsWith("wait for cart");
                assertThat(evict("cart").json().path("reason").asText()).isEqualTo("TooManyRequests");
                assertThat(asked).hasValue(new EvictionRequest(Ref.of(Kind.POD, "default", "cart"), false, false));
                assertThat(admin.get(PATH).json().at("/metadata/labels/from").asText())
                        .isEqualTo("chart");
                assertThat(evict("kube-system", "cart", "", body("cart")).code())
                        .isEqualTo(404);

                evict("default", "cart", "?dryRun=All", body("cart"));
                assertThat(asked.getAndSet(null).dryRun()).isTrue();
                ObjectNode marked = body("cart");
                marked.putObject("deleteOptions").putArray("dryRun").add("All");
                marked.withObject("/metadata/annotations").put("replank.dev/by", "drain");
                evict("default", "cart", "", marked);
                assertThat(asked).hasValue(new EvictionRequest(Ref.of(Kind.POD, "default", "cart"), true, true));

                assertThat(evict("slow").code()).as("late for the first time").isEqualTo(429);
                now.updateAndGet(then -> then.plusSeconds(30));
                for (String pod : List.of("slow", "free", "broken")) {
                    assertThat(evict(pod).code()).as(pod).isEqualTo(404);
                }
                assertThat(log)
                        .satisfiesExactly(
                                line -> assertThat(line).contains("default/slow", "is held", "in time"),
                                line -> assertThat(line).contains("default/slow", "passes", "in time"),
                                line -> assertThat(line).contains("default/broken", "failed"));
                assertThat(evict("slow").code())
                        .as("late again, after a timely answer")
                        .isEqualTo(429);

                X509Certificate old = trusted().get(0);
                now.set(Instant.now());
                eventually(() -> assertThat(log).contains("The guard renewed its certificate."));
                // Once the old one has expired and left the bundle, only the new one can be believed.
                now.set(Instant.now().plus(Duration.ofDays(10)));
                eventually(() -> assertThat(trusted()).hasSize(1).doesNotContain(old));
                assertThat(served(endpoint)).isEqualTo(trusted().get(0));
                eventually(() -> assertThat(evict("cart").code()).isEqualTo(429));

                var sameUrl = new WebhookEndpoint(
                        endpoint.url(), "kube-system", "", loopback("").bind());
                try (var sibling = Webhook.open(limited, sameUrl, each -> completedFuture("the sibling"), log::add)) {
                    assertThat(sibling.isRegistered()).isTrue();
                    assertThat(trusted()).hasSize(2);
                    assertThat(evict("cart").message()).endsWith("wait for cart");
                }
                assertThat(stalled.getInputStream().read())
                        .as("a stalled client is hung up on")
                        .isEqualTo(-1);
            }
            assertThat(first.isRegistered()).isFalse();
            assertThat(log).last().asString().contains("permission to delete");
            assertThat(evict("cart").code()).isEqualTo(404);
        }

        try (var restarted = Webhook.open(admin, endpoint, each -> completedFuture("restarted"), log::add)) {
            assertThat(trusted()).hasSize(3);
            eventually(() -> assertThat(evict("cart").message()).endsWith("restarted"));
        }
        assertThat(admin.get(PATH).code()).isEqualTo(404);

        Webhook.open(admin, new WebhookEndpoint(null, "replank", "guard", endpoint.bind()), this::judge, log::add)
                .close();
        assertThat(admin.get(PATH)
                        .json()
                        .at("/webhooks/0/clientConfig/service/name")
                        .asText())
                .isEqualTo("guard");
    }

    @Test
    void eachEndpointHasItsOwnEntryWhichOutlivesOthersButNotItsGuard() throws IOException {
        sandbox.applyYaml("""
        apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingWebhookConfiguration
        metadata: {name: replank-guard, labels: {app.kubernetes.io/managed-by: Helm}}
        """);
        Instant now = Instant.now();
        List<X509Certificate> own = new ServingCertificate("127.0.0.1", now).certificates(now);
        var first = new Registration(admin, loopback(""));
        var second = new Registration(admin, loopback(""));
        first.ensure(own, now);
        second.ensure(own, now);
        assertThat(urls()).containsExactly(urlOf(first), urlOf(second));
        assertThat(first.ensure(own, now)).as("the two do not fight").isFalse();
        second.unregister(now);
        assertThat(urls()).containsExactly(urlOf(first));

        second.ensure(own, now);
        first.ensure(own, now.plus(Duration.ofMinutes(9)));
        first.ensure(own, now.plus(Duration.ofMinutes(11)));
        assertThat(urls()).as("the second was killed").containsExactly(urlOf(first));
        assertThat(admin.get(PATH).json().at("/metadata/annotations")).hasSize(1);

        // As an earlier version registers: under the Service's name, and with no expiry.
        ObjectNode earlier = admin.get(PATH).json().deepCopy();
        earlier.withObject("/webhooks/0").put("name", "guard.replank.dev");
        earlier.withObject("/metadata").remove("annotations");
        admin.put(PATH, earlier).require("rename the entry");
        second.ensure(own, now.plus(Duration.ofDays(1)));
        assertThat(urls()).containsExactly(urlOf(first), urlOf(second));
        first.ensure(own, now);
        assertThat(urls()).as("taken over, not doubled").containsExactly(urlOf(first), urlOf(second));
        first.unregister(now);
        second.unregister(now);
        assertThat(admin.get(PATH).code())
                .as("the chart's guard could not create it again")
                .isEqualTo(200);
        assertThat(urls()).isEmpty();

        first.ensure(own, now);
        new Registration(
                        admin,
                        new WebhookEndpoint(
                                null, "replank", "guard", first.endpoint().bind()))
                .ensure(own, now);
        first.unregister(now.plus(Duration.ofDays(1)));
        assertThat(admin.get(PATH).json().path("webhooks"))
                .singleElement()
                .satisfies(entry -> assertThat(entry.path("name").asText()).isEqualTo("guard.replank.dev"));
        first.unregister(now.plus(Duration.ofDays(31)));
        assertThat(admin.get(PATH).json().path("webhooks"))
                .as("its certificate has expired")
                .isEmpty();
    }

    private List<String> urls() {
        return admin.get(PATH).json().findValuesAsText("url");
    }

    private static String urlOf(Registration registration) {
        return String.valueOf(registration.endpoint().url());
    }

    private CompletableFuture<String> judge(EvictionRequest eviction) {
        asked.set(eviction);
        return switch (eviction.pod().name()) {
            case "free" -> completedFuture("");
            case "broken" -> CompletableFuture.failedFuture(new IllegalStateException("no view"));
            case "slow" -> new CompletableFuture<>();
            default -> completedFuture("wait for " + eviction.pod().name());
        };
    }

    private Reply evict(String pod) {
        return evict("default", pod, "", body(pod));
    }

    private Reply evict(String namespace, String pod, String query, ObjectNode body) {
        return admin.post("/api/v1/namespaces/" + namespace + "/pods/" + pod + "/eviction" + query, body);
    }

    private static ObjectNode body(String pod) {
        ObjectNode eviction =
                JSON.createObjectNode().put("apiVersion", "policy/v1").put("kind", "Eviction");
        eviction.putObject("metadata").put("name", pod);
        return eviction;
    }

    private List<X509Certificate> trusted() {
        return CaBundle.decode(admin.get(PATH)
                        .json()
                        .at("/webhooks/0/clientConfig/caBundle")
                        .asText())
                .certificates();
    }

    private Certificate served(WebhookEndpoint endpoint) throws Exception {
        var store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        store.setCertificateEntry("guard", trusted().get(0));
        var trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(store);
        var tls = SSLContext.getInstance("TLS");
        tls.init(null, trust.getTrustManagers(), null);
        try (var socket = (SSLSocket) tls.getSocketFactory()
                .createSocket(endpoint.bind().getAddress(), endpoint.bind().getPort())) {
            return socket.getSession().getPeerCertificates()[0];
        }
    }

    private static PolicyRule may(String... verbs) {
        return new PolicyRuleBuilder()
                .withApiGroups("admissionregistration.k8s.io")
                .withResources("validatingwebhookconfigurations")
                .withResourceNames("replank-guard")
                .withVerbs(verbs)
                .build();
    }

    private static WebhookEndpoint loopback(String namespace) throws IOException {
        try (var free = new ServerSocket(0, 0, InetAddress.getByName("127.0.0.1"))) {
            return new WebhookEndpoint(
                    URI.create("https://127.0.0.1:" + free.getLocalPort()),
                    namespace,
                    "",
                    new InetSocketAddress(free.getInetAddress(), free.getLocalPort()));
        }
    }

    private static void eventually(ThrowingRunnable assertion) {
        await().pollDelay(Duration.ZERO).untilAsserted(assertion);
    }
}
