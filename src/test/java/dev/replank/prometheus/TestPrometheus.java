package dev.replank.prometheus;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import dev.replank.api.MetricGates;
import dev.replank.engine.GateReading;
import dev.replank.guard.webhook.ServingCertificate;
import dev.replank.sandbox.CondaPackage;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.bouncycastle.crypto.generators.OpenBSDBCrypt;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;
import org.bouncycastle.util.io.pem.PemObjectGenerator;

/** A real Prometheus on loopback, with TLS and a password. It scrapes a shop whose error rate the test sets. */
public final class TestPrometheus implements AutoCloseable {
    public static final String PASSWORD = "pr0m-s3cret";
    public static final String ERROR_RATE = "sum by (app) (rate(shop_errors_total[2s])) > 0.5";

    private final HttpServer shop = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    private final AtomicLong errors = new AtomicLong();
    private final Path folder;
    private final int port;
    private final Process process;
    private volatile boolean failing;

    public TestPrometheus(Path folder) throws IOException {
        this.folder = folder;
        shop.createContext("/metrics", exchange -> {
            byte[] body = metrics().getBytes(StandardCharsets.UTF_8);
            try (exchange) {
                exchange.getResponseHeaders().add("Content-Type", "text/plain; version=0.0.4");
                exchange.sendResponseHeaders(200, body.length);
                exchange.getResponseBody().write(body);
            }
        });
        shop.start();
        configure();
        try (var free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        process = new ProcessBuilder(
                        CondaPackage.program("prometheus", "prometheus").toString(),
                        "--config.file=prometheus.yml",
                        "--web.config.file=web.yml",
                        "--storage.tsdb.path=data",
                        "--web.listen-address=127.0.0.1:" + port)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("log").toFile())
                .start();
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
        Prometheus client = client();
        await().atMost(Duration.ofSeconds(60))
                .untilAsserted(() -> assertThat(client.ask(List.of()))
                        .as(Files.readString(folder.resolve("log")))
                        .isEmpty());
    }

    private String metrics() {
        return "shop_errors_total{app=\"cart\"} " + errors.addAndGet(failing ? 10 : 0)
                + "\nshop_errors_total{app=\"pay\"} 0\n";
    }

    private void configure() throws IOException {
        var certificate = new ServingCertificate("127.0.0.1", Instant.now());
        String alias = certificate.chooseServerAlias("EC", null, null);
        pem("ca.pem", certificate.certificates(Instant.now()).toArray());
        pem("cert.pem", certificate.getCertificateChain(alias));
        pem("key.pem", new Object[] {new JcaPKCS8Generator(certificate.getPrivateKey(alias), null)});
        Files.writeString(folder.resolve("web.yml"), """
                tls_server_config: {cert_file: cert.pem, key_file: key.pem}
                basic_auth_users: {oncall: '%s'}
                """.formatted(
                        OpenBSDBCrypt.generate(PASSWORD.toCharArray(), new byte[16], 4)));
        Files.writeString(folder.resolve("prometheus.yml"), """
                global: {scrape_interval: 200ms, evaluation_interval: 200ms}
                rule_files: [rules.yml]
                scrape_configs:
                  - {job_name: shop, static_configs: [{targets: ['127.0.0.1:%d']}]}
                """.formatted(
                        shop.getAddress().getPort()));
        Files.writeString(folder.resolve("rules.yml"), """
                groups:
                  - name: shop
                    rules:
                      - {alert: ShopErrors, expr: '%s', labels: {severity: critical}}
                      - {alert: StillPending, expr: 'vector(1)', for: 1h, labels: {severity: critical}}
                      - {alert: ReplankUpgradeHalted, expr: 'vector(1)', labels: {severity: critical}}
                      - {alert: Watchdog, expr: 'vector(1)', labels: {severity: none}}
                """.formatted(ERROR_RATE));
    }

    private void pem(String name, Object[] objects) throws IOException {
        try (var writer = new JcaPEMWriter(Files.newBufferedWriter(folder.resolve(name)))) {
            for (Object object : objects) {
                writer.writeObject(object instanceof PemObjectGenerator generator ? generator.generate() : object);
            }
        }
    }

    public String url() {
        return "https://oncall:" + PASSWORD + "@127.0.0.1:" + port;
    }

    public Path caFile() {
        return folder.resolve("ca.pem");
    }

    public Prometheus client() {
        return new Prometheus(url(), null, caFile());
    }

    /** Makes the cart's requests fail or succeed, and returns once {@link #ERROR_RATE} shows it. */
    public void setFailing(boolean now) {
        failing = now;
        Prometheus client = client();
        List<MetricGate> gates = MetricGate.of(new MetricGates(List.of(ERROR_RATE), List.of()));
        await().atMost(Duration.ofSeconds(30))
                .until(() -> client.ask(gates).stream()
                        .map(Prometheus.Objection::verdict)
                        .toList()
                        .equals(now ? List.of(GateReading.Verdict.FAILING) : List.of()));
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
        shop.stop(0);
    }
}
