package dev.replank.cli;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.replank.cli.notice.Channel;
import dev.replank.prometheus.TestPrometheus;
import dev.replank.sandbox.Subprocess;
import dev.replank.sandbox.TestSandbox;
import dev.replank.sandbox.User;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Gates on metrics, with a real Prometheus. */
@Tag("long")
@SuppressWarnings("NullAway.Init") // Set before each test.
class MetricGatesIT {
    private static final String QUERY = "--gate-query=" + TestPrometheus.ERROR_RATE;
    private static final String SERIES = "returns 1 series: {app=\"cart\"}";

    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    private final User user = new User(sandbox);
    private final Channel channel = new Channel();
    private final StringBuilder printed = new StringBuilder();
    private TestPrometheus prometheus;
    private String url;
    private String ca;

    @BeforeEach
    void start(@TempDir Path folder) throws IOException {
        prometheus = new TestPrometheus(folder);
        url = "--prometheus=" + prometheus.url();
        ca = "--prometheus-ca-file=" + prometheus.caFile();
        sandbox.given(cluster()
                .nodes(2)
                .with(deployment("cart").on("node-1"))
                .with(deployment("pay").on("node-2")));
    }

    @AfterEach
    void stop() {
        prometheus.close();
        channel.close();
    }

    @Test
    void aRisingErrorRateHaltsAnUpgradeBeforeASecondNodeIsDrained() throws IOException {
        String plan = sandbox.home().resolve("plan.yaml").toString();
        expect(0, user.run("plan", "--to", "1.34", "--hooks", sandbox.hooksFolder(), QUERY, url, ca, "--out", plan));
        CompletableFuture<Subprocess> started = new CompletableFuture<>();
        sandbox.hooks().beforeReply(call -> {
            if (call.hook().equals("remove-node")) {
                prometheus.setFailing(true);
                awaitNextAnswer(started.join());
            }
        });
        started.complete(sandbox.startReplank(
                "upgrade",
                "--plan",
                plan,
                "--hooks",
                sandbox.hooksFolder(),
                "--yes",
                url,
                ca,
                "--notify",
                channel.url(),
                "--log-level",
                "debug",
                "-o",
                "json",
                "--report",
                sandbox.home().resolve("report.html").toString()));

        assertThat(expect(1, started.join().awaitExit()))
                .contains(
                        "Halted: the gate " + TestPrometheus.ERROR_RATE + " " + SERIES,
                        "Its gates need REPLANK_PROMETHEUS");
        assertThat(user.nodesOf("cart")).doesNotContain("node-1");
        assertThat(user.nodesOf("pay")).containsExactly("node-2");
        assertThat(user.cordoned()).doesNotContain("node-2");
        assertThat(channel.field("text")).last().asString().contains("shop_errors_total", SERIES, "replank resume");
        assertThat(expect(0, user.run("status"))).contains(SERIES);

        sandbox.hooks().beforeReply(call -> {});
        assertThat(expect(2, user.resume())).contains("URL is never stored", "--no-gates");
        assertThat(expect(2, user.upgrade("--to", "1.34"))).contains("URL is never stored");
        assertThat(expect(1, user.resume(url, ca))).contains(SERIES);
        assertThat(user.nodesOf("pay")).containsExactly("node-2");
        assertNoSecretAnywhere();

        prometheus.setFailing(false);
        expect(0, user.resume(url, ca));
        assertThat(user.versions()).containsExactly("v1.34.3", "v1.34.3");
    }

    @Test
    void aGateBlocksTheStartAndSilenceHaltsARunButNotItsRollback() throws IOException {
        assertThat(expect(0, user.run("plan", "--to", "1.34", QUERY))).contains("were not tried");
        prometheus.setFailing(true);
        assertThat(expect(3, user.upgrade("--to", "1.34", QUERY, "--gate-alerts=severity=critical", url, ca)))
                .contains("gate-fails", SERIES, "ShopErrors");
        assertThat(expect(3, user.run("follow", "--yes", QUERY, url, ca))).contains("gate-fails");
        assertThat(expect(3, user.run("plan", "--to", "1.34", QUERY, url))).contains("TLS failed");
        assertThat(sandbox.hooks().calls()).isEmpty();

        prometheus.setFailing(false);
        sandbox.hooks().beforeReply(call -> prometheus.close());
        assertThat(expect(1, user.upgrade("--to", "1.34", QUERY, url, ca, "--canary=1m", "--ready-timeout=6s")))
                .contains("waited 6s for Prometheus to answer for the gates");
        assertThat(user.nodesOf("pay")).containsExactly("node-2");
        assertNoSecretAnywhere();
        expect(0, user.rollback());
        assertThat(user.versions()).containsExactly("v1.33.4", "v1.33.4");
    }

    @Test
    void followKeepsItsHoldsShutWhileAGateFails() throws IOException {
        Subprocess follow = user.follow(QUERY, url, ca);
        String pod = sandbox.pods("cart").get(0).getMetadata().getName();
        prometheus.setFailing(true);
        follow.awaitLine(SERIES);
        assertThat(sandbox.kubectl("drain", "node-1", "--ignore-daemonsets", "--timeout=7s")
                        .stderr())
                .contains("disruption budget");
        assertThat(sandbox.pods("cart"))
                .map(each -> each.getMetadata().getName())
                .containsExactly(pod);

        prometheus.setFailing(false);
        expect(0, sandbox.kubectl("drain", "node-1", "--ignore-daemonsets", "--timeout=40s"));
        assertThat(expect(1, follow.sigint().awaitExit())).contains(SERIES);
        assertNoSecretAnywhere();
    }

    @Test
    void theOperatorTakesTheUrlFromItsEnvironmentAndFollowsAnEditOfTheGates() throws IOException {
        List<String> command = Subprocess.replank(
                sandbox.home(), "operator", "--port=0", "--bind=127.0.0.1", "--hooks", sandbox.hooksFolder(), ca);
        Subprocess without = sandbox.start(command, Map.of()).awaitLine("Watching Upgrades");
        sandbox.applyYaml("""
                apiVersion: replank.dev/v1alpha1
                kind: Upgrade
                metadata: {name: up}
                spec: {to: v1.34, canary: 1h, gateQuery: [up == 0]}
                """);
        expect(
                0,
                without.awaitLine("the operator has no URL of Prometheus")
                        .sigterm()
                        .awaitExit());

        Subprocess operator =
                sandbox.start(command, Map.of("REPLANK_PROMETHEUS", prometheus.url(), "REPLANK_NOTIFY", channel.url()));
        prometheus.setFailing(true);
        await().atMost(Duration.ofMinutes(1)).until(() -> !user.nodesOf("cart").contains("node-1"));
        expect(
                0,
                sandbox.kubectl(
                        "patch",
                        "upgrade",
                        "up",
                        "--type=merge",
                        "-p",
                        "{\"spec\":{\"gateAlerts\":[\"severity=critical\"]}}"));
        await().atMost(Duration.ofSeconds(30))
                .untilAsserted(() ->
                        assertThat(channel.field("text")).anyMatch(text -> text.contains("firing alert: ShopErrors")));
        expect(0, operator.sigterm().awaitExit());
        assertNoSecretAnywhere();
    }

    /** A sandbox's node is replaced faster than Prometheus is polled. A round logs two queries, and one may be under way. */
    private static void awaitNextAnswer(Subprocess replank) {
        LongSupplier asked = () -> replank.stderr()
                .lines()
                .filter(line -> line.contains("Prometheus query"))
                .count();
        long before = asked.getAsLong();
        await().until(() -> asked.getAsLong() >= before + 4);
    }

    private void assertNoSecretAnywhere() throws IOException {
        String[] secrets = {
            TestPrometheus.PASSWORD,
            Channel.SECRET,
            Base64.getEncoder().encodeToString(("oncall:" + TestPrometheus.PASSWORD).getBytes(StandardCharsets.UTF_8))
        };
        expect(0, sandbox.kubectl("get", "nodes,pods,events,leases,pdb,configmaps", "-A", "-o", "yaml"));
        printed.append(sandbox.kubectl("get", "upgrades", "-o", "yaml").stdout());
        channel.posts.forEach(post -> printed.append(post.body()));
        assertThat(printed).doesNotContain(secrets);
        try (Stream<Path> files = Files.walk(sandbox.home())) {
            assertThat(files.filter(Files::isRegularFile))
                    .allSatisfy(file -> assertThat(Files.readString(file, StandardCharsets.ISO_8859_1))
                            .as(file.toString())
                            .doesNotContain(secrets));
        }
    }

    private String expect(int exitCode, Subprocess.Result result) {
        String all = result.stdout() + result.stderr();
        printed.append(all);
        assertThat(result.exitCode()).as(all).isEqualTo(exitCode);
        return all;
    }
}
