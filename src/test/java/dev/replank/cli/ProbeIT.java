package dev.replank.cli;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.replank.sandbox.Subprocess.Result;
import dev.replank.sandbox.TestSandbox;
import dev.replank.sandbox.User;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Probes as the gate of an upgrade. */
@SuppressWarnings("NullAway.Init") // Set before each test.
class ProbeIT {
    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    private final User user = new User(sandbox);
    private final AtomicInteger requests = new AtomicInteger();
    private volatile BooleanSupplier healthy = () -> true;
    private HttpServer server;
    private String url;

    @BeforeEach
    void serve() throws IOException {
        server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        server.createContext("/", exchange -> {
            try (exchange) {
                requests.incrementAndGet();
                exchange.sendResponseHeaders(healthy.getAsBoolean() ? 200 : 503, -1);
            }
        });
        server.start();
        url = "http://127.0.0.1:" + server.getAddress().getPort() + "/healthz";
    }

    @AfterEach
    void stop() {
        server.stop(0);
    }

    @Test
    void aFailingProbeBlocksTheStartAndHaltsARunBeforeASecondNodeIsDrained() {
        sandbox.given(cluster()
                .nodes(2)
                .with(deployment("cart").on("node-1"))
                .with(deployment("pay").on("node-2")));
        List<String> before = pods();
        healthy = () -> false;

        String dump = sandbox.home().resolve("dump.json").toString();
        expect(0, user.run("snapshot", dump));
        expect(0, InProcess.replank("plan", "--from", dump, "--to", "1.34", "--probe", url));
        assertThat(requests).hasValue(0);
        assertThat(expect(3, user.run("plan", "--to", "1.34", "--probe", url))).contains("probe-fails", url);
        assertThat(expect(3, user.upgrade("--to", "1.34", "--probe", url + "?key=secret")))
                .contains("probe-fails", "status 503")
                .doesNotContain("secret");
        assertThat(sandbox.hooks().calls()).isEmpty();
        assertThat(user.cordoned()).isEmpty();
        assertThat(user.leftovers()).isEmpty();

        healthy = () -> pods().equals(before);
        Path report = sandbox.home().resolve("report.html");
        String halt = expect(1, user.upgrade("--to", "1.34", "--probe", url, "--report", report.toString()));
        assertThat(report).content().contains("Halted", "failed 3 times in a row");
        assertThat(halt)
                .contains(url + " failed 3 times in a row: status 503", "Under way: Node node-1")
                .containsPattern("Pod \\S+/" + before.get(0) + " (is released|is being evicted|was evicted)");
        assertThat(pods()).contains(before.get(1));
        assertThat(user.cordoned()).doesNotContain("node-2");

        healthy = () -> false;
        assertThat(expect(1, user.upgrade("--to", "1.34")))
                .as("the recorded probe still holds")
                .contains("failed 3 times");
        healthy = () -> requests.get() % 2 == 0;
        requests.set(0);
        assertThat(expect(1, user.resume("--max-failed", "0"))).contains("--max-failed is 0");

        requests.set(0);
        expect(0, user.resume("--no-probes"));
        assertThat(requests).hasValue(0);
        assertThat(user.versions()).containsExactly("v1.34.3", "v1.34.3");
    }

    @Test
    void ctrlCEndsAProbeWithItsSummary() {
        Result result = sandbox.startReplank("probe", url, "--interval", "100ms")
                .awaitLine(url)
                .sigint()
                .awaitExit();
        assertThat(expect(0, result)).containsPattern(": \\d+ sent, 0 failed");
    }

    private List<String> pods() {
        return Stream.of("cart", "pay")
                .flatMap(app -> sandbox.pods(app).stream())
                .map(pod -> pod.getMetadata().getName())
                .toList();
    }

    private static String expect(int exitCode, Result result) {
        String all = result.stdout() + result.stderr();
        assertThat(result.exitCode()).as(all).isEqualTo(exitCode);
        return all;
    }
}
