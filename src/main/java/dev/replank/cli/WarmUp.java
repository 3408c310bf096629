package dev.replank.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.replank.cluster.Kind;
import dev.replank.guard.webhook.ServingCertificate;
import dev.replank.kube.client.ApiPaths;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Instant;
import java.util.Base64;
import java.util.Objects;

/**
 * Loads the classes that the usual commands need, for the launcher to archive. It runs {@code status} and {@code plan} against
 * a server of its own on loopback, which answers from the example cluster.
 */
public final class WarmUp {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final String HOST = "127.0.0.1";

    private WarmUp() {}

    public static void main(String[] args) throws IOException, GeneralSecurityException {
        System.exit(run());
    }

    /** Zero if every command succeeded. */
    static int run() throws IOException, GeneralSecurityException {
        JsonNode objects = JSON.readTree(Objects.requireNonNull(WarmUp.class.getResourceAsStream("shop.json")))
                .path("items");
        ServingCertificate identity = new ServingCertificate(HOST, Instant.now());
        InetAddress loopback = InetAddress.getByAddress(new byte[] {127, 0, 0, 1});
        HttpsServer server = HttpsServer.create(new InetSocketAddress(loopback, 0), 0);
        server.setHttpsConfigurator(new HttpsConfigurator(identity.context()));
        server.createContext("/", exchange -> answer(exchange, objects));
        server.start();
        Path kubeconfig = Files.createTempFile("replank-warm-up", ".yaml");
        Path dump = Files.createTempFile("replank-warm-up", ".json");
        try {
            Files.writeString(kubeconfig, kubeconfig(server.getAddress().getPort(), identity));
            PrintWriter nowhere = new PrintWriter(Writer.nullWriter());
            String flag = "--kubeconfig=" + kubeconfig;
            Files.writeString(dump, objects.toString());
            return Main.run(nowhere, nowhere, "plan", "--to=1.34", "--from", dump.toString(), "-o", "json")
                    | Main.run(nowhere, nowhere, "status", flag)
                    | Main.run(nowhere, nowhere, "plan", "--to=1.34", flag);
        } finally {
            Files.delete(kubeconfig);
            Files.delete(dump);
            server.stop(0);
        }
    }

    private static void answer(HttpExchange exchange, JsonNode objects) throws IOException {
        ObjectNode answer = JSON.createObjectNode().put("gitVersion", "v1.34.3");
        answer.putObject("status").put("allowed", true);
        answer.putObject("metadata").put("resourceVersion", "1");
        ArrayNode items = answer.putArray("items");
        for (JsonNode object : objects) {
            Kind kind = Kind.titled(object.path("kind").asText());
            if (kind != null && exchange.getRequestURI().getPath().endsWith("/" + ApiPaths.resource(kind))) {
                items.add(object);
            }
        }
        byte[] body = JSON.writeValueAsBytes(answer);
        try (exchange) {
            exchange.getRequestBody().readAllBytes();
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
        }
    }

    private static String kubeconfig(int port, ServingCertificate identity) throws GeneralSecurityException {
        byte[] certificate = identity.certificates(Instant.now()).get(0).getEncoded();
        String pem = "-----BEGIN CERTIFICATE-----\n" + Base64.getMimeEncoder().encodeToString(certificate)
                + "\n-----END CERTIFICATE-----\n";
        return """
            current-context: example
            contexts: [{name: example, context: {cluster: example, user: example}}]
            clusters: [{name: example, cluster: {server: "https://%s:%s", certificate-authority-data: %s}}]
            users: [{name: example, user: {token: none}}]
            """.formatted(HOST, port, Base64.getEncoder().encodeToString(pem.getBytes(StandardCharsets.US_ASCII)));
    }
}
