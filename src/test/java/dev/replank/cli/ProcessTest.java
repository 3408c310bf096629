package dev.replank.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import dev.replank.sandbox.Subprocess;
import dev.replank.sandbox.Subprocess.Result;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Signals and standard streams of a real process. {@code probe} stands for the commands that run until stopped. */
class ProcessTest {
    private final AtomicInteger requests = new AtomicInteger();

    @TempDir
    Path home;

    HttpServer server;

    @BeforeEach
    void serve() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            requests.incrementAndGet();
            exchange.sendResponseHeaders(204, -1);
            exchange.close();
        });
        server.start();
    }

    @AfterEach
    void stop() {
        server.stop(0);
    }

    @Test
    void aHangUpEndsItAsSigtermDoes() {
        try (Subprocess probe = probe("exec \"$@\"")) {
            awaitRequests(3);

            Result result = probe.sighup().awaitExit();

            assertThat(result.exitCode()).as(result.toString()).isZero();
            assertThat(result.stdout()).contains("0 failed");
        }
    }

    @Test
    void underNohupAHangUpIsStillIgnored() {
        try (Subprocess probe = probe("exec nohup \"$@\"")) {
            awaitRequests(3);
            probe.sighup();
            awaitRequests(20);

            assertThat(probe.sigterm().awaitExit().exitCode()).isZero();
        }
    }

    @Test
    void aFullPipeHoldsNeitherTheWorkNorTheExit() {
        try (Subprocess probe = probe(Subprocess.FULL_PIPE + "exec \"$@\" >&3")) {
            awaitRequests(20);

            Result result = probe.sigterm().awaitExit();

            assertThat(result.exitCode()).isEqualTo(1);
            assertThat(result.stderr()).contains("error: stdout is incomplete");
        }
    }

    @Test
    void aReaderThatHasSeenEnoughIsNoFailure() {
        try (Subprocess probe = probe("{ \"$@\"; echo \"exit $?\" >&2; } | head -n 1")) {
            assertThat(probe.awaitExit().stderr()).isEqualTo("exit 0\n");
        }
    }

    @Test
    void aFullDiskIsAFailure() {
        try (Subprocess version = start("exec \"$@\" >/dev/full", "--version")) {
            Result result = version.awaitExit();

            assertThat(result.exitCode()).isEqualTo(1);
            assertThat(result.stderr())
                    .startsWith("error: stdout is incomplete")
                    .hasLineCount(1);
        }
    }

    private void awaitRequests(int more) {
        int wanted = requests.get() + more;
        await().atMost(Duration.ofMinutes(1)).until(() -> requests.get() >= wanted);
    }

    private Subprocess probe(String script) {
        return start(
                script,
                "probe",
                "http://127.0.0.1:" + server.getAddress().getPort(),
                "--interval=20ms",
                "--timeout=20s");
    }

    private Subprocess start(String script, String... arguments) {
        return new Subprocess(Subprocess.inShell(script, Subprocess.replank(home, arguments)), home, Map.of());
    }
}
