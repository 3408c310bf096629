package dev.replank.provider.karpenter;

import static dev.replank.provider.karpenter.FakeNodePool.nodePool;
import static dev.replank.sandbox.ClusterBuilder.cluster;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.replank.provider.contract.Mishaps;
import dev.replank.provider.contract.Rig;
import dev.replank.sandbox.ClusterBuilder;
import dev.replank.sandbox.Subprocess;
import dev.replank.sandbox.TestSandbox;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * A NodePool of two nodes, under a control plane that somebody else has upgraded. Karpenter's API is the cluster's own, so the
 * mishaps come from a front to the real API server, which {@code kubectl proxy} signs in to.
 */
final class KarpenterRig extends Rig {
    private static final Map<String, String> VERBS = Map.of("POST", "create", "PATCH", "patch", "DELETE", "delete");

    private final FakeKarpenter karpenter;
    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final HttpServer front = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    private final Subprocess proxy;
    private final String upstream;
    private final Path kubeconfig;

    KarpenterRig(TestSandbox sandbox) throws IOException {
        super(sandbox);
        upgradeControlPlane();
        karpenter = new FakeKarpenter(sandbox);
        proxy = sandbox.startKubectl("proxy", "--port", "0");
        await().until(() -> proxy.stdout().endsWith("\n"));
        upstream = "http://" + proxy.stdout().strip().replace("Starting to serve on ", "");
        front.setExecutor(this::later);
        front.createContext("/", this::serve);
        front.start();
        kubeconfig = Files.writeString(sandbox.home().resolve("front.kubeconfig"), """
            current-context: front
            contexts: [{name: front, context: {cluster: front, user: front}}]
            clusters: [{name: front, cluster: {server: "http://127.0.0.1:%d"}}]
            users: [{name: front, user: {}}]
            """.formatted(
                        front.getAddress().getPort()));
    }

    /** Its budget keeps Karpenter from replacing the drifted nodes before replank starts, or while none runs. */
    @Override
    public ClusterBuilder start() {
        ClusterBuilder cluster = cluster();
        karpenter.given(nodePool("apps").budget("0").limit("cpu", "12"), 2).forEach(cluster::node);
        return cluster;
    }

    @Override
    public Map<String, String> environment() {
        return Map.of("KUBECONFIG", kubeconfig.toString());
    }

    @Override
    public Subprocess begin(List<String> words) {
        karpenter.awaitInitialized();
        return super.begin(words);
    }

    @Override
    public List<String> platformFlags() {
        return List.of("--platform", "karpenter");
    }

    @Override
    public String keyOperation() {
        return "create";
    }

    @Override
    public String permission() {
        return "create nodeclaims.karpenter.sh";
    }

    @Override
    public void assertRestored() {
        assertThat(karpenter.disruptions()).isEmpty();
        assertThat(karpenter.claims()).hasSize(2).noneMatch(claim -> claim.is("Drifted"));
        assertThat(sandbox.kubectl("get", "nodes,nodeclaims", "-o", "json").stdout())
                .doesNotContain(FakeApi.DO_NOT_DISRUPT, "replank.dev/undo");
    }

    @Override
    public void close() throws IOException {
        mishaps.release();
        front.stop(0);
        proxy.close();
        karpenter.close();
        super.close();
    }

    private void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            byte[] body = exchange.getRequestBody().readAllBytes();
            String verb = exchange.getRequestURI().getPath().contains("/nodeclaims")
                    ? VERBS.get(exchange.getRequestMethod())
                    : null;
            switch (verb == null ? Mishaps.Fate.PASS : mishaps.before(verb)) {
                case DENY ->
                    refuse(
                            exchange,
                            403,
                            "nodeclaims.karpenter.sh is forbidden: User \"oncall\" cannot " + verb
                                    + " resource \"nodeclaims\"");
                case THROTTLE -> refuse(exchange, 429, "Too many requests, please try again later.");
                case PASS -> pass(exchange, body, verb);
            }
        } catch (InterruptedException closing) {
            Thread.currentThread().interrupt();
        }
    }

    private void pass(HttpExchange exchange, byte[] body, String verb) throws IOException, InterruptedException {
        var request = HttpRequest.newBuilder(URI.create(upstream + exchange.getRequestURI()))
                .method(exchange.getRequestMethod(), HttpRequest.BodyPublishers.ofByteArray(body));
        for (String header : List.of("Content-Type", "Accept")) {
            exchange.getRequestHeaders()
                    .getOrDefault(header, List.of())
                    .forEach(value -> request.header(header, value));
        }
        var response = http.send(request.build(), HttpResponse.BodyHandlers.ofInputStream());
        try (InputStream answer = response.body()) {
            if (verb != null) {
                mishaps.after(verb);
            }
            exchange.sendResponseHeaders(response.statusCode(), 0);
            byte[] buffer = new byte[1 << 16];
            for (int count; (count = answer.read(buffer)) >= 0; ) {
                exchange.getResponseBody().write(buffer, 0, count);
                exchange.getResponseBody().flush();
            }
        }
    }

    private static void refuse(HttpExchange exchange, int code, String message) throws IOException {
        exchange.sendResponseHeaders(code, 0);
        exchange.getResponseBody()
                .write(FakeApi.JSON.writeValueAsBytes(Map.of("kind", "Status", "code", code, "message", message)));
    }
}
