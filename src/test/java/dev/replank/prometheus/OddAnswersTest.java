package dev.replank.prometheus;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import dev.replank.api.MetricGates;
import dev.replank.text.BadInput;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a single healthy Prometheus does not send: the answers of Thanos, VictoriaMetrics and gateways, from a stand-in. */
@SuppressWarnings("NullAway.Init") // Set before each test.
class OddAnswersTest {
    private static final String START = "{\"status\":\"success\",\"data\":{\"resultType\":\"vector\",\"result\":[";
    private static final String SERIES = "{\"metric\":{\"app\":\"cart\"},\"value\":[1,\"2\"]}";

    private final List<String> requests = new CopyOnWriteArrayList<>();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private volatile HttpHandler gate = reply(200, START + "]}}");
    private volatile String samples = SERIES;
    private HttpServer server;
    private String url;

    @BeforeEach
    void serve() throws IOException {
        server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        server.setExecutor(threads);
        server.createContext("/", exchange -> {
            if (exchange.getRequestURI().getQuery().contains("timestamp(up)")) {
                reply(200, START + samples + "]}}").handle(exchange);
            } else {
                requests.add(exchange.getRequestHeaders().getFirst("Authorization") + " " + exchange.getRequestURI());
                gate.handle(exchange);
            }
        });
        server.start();
        url = "http://127.0.0.1:" + server.getAddress().getPort();
    }

    @AfterEach
    void stop() {
        server.stop(0);
        threads.shutdownNow();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ]},"warnings":["store eu is down"]}     | UNKNOWN its answer is partial: store eu is down
            ]},"isPartial":true}                    | UNKNOWN its answer is partial: isPartial is set
            ]}                                      | UNKNOWN its answer is cut short, or is not that of Prometheus' query API
            ''                                      | UNKNOWN its answer is cut short, or is not that of Prometheus' query API
            ]},"warnings":["PromQL info: a remark"]} | ''
            ]},"infos":["a remark"]}                | ''
            {"metric":{}}]},"warnings":["partial"]} | FAILING the gate errors returns 1 series: {}
            """)
    void onlyAWholeAnswerIsHealth(String end, String verdict) {
        gate = reply(200, START + end);
        assertThat(ask(url)).isEqualTo(verdict);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "<html>Sign in</html>",
                "{}",
                "[]",
                "{\"status\":\"success\"}",
                "{\"status\":\"success\",\"data\":null}"
            })
    void anotherServersPageIsNotHealth(String page) {
        gate = reply(200, page);
        assertThat(ask(url)).startsWith("UNKNOWN").doesNotContain("Sign in");
    }

    @Test
    void aServerWithNoRecentSampleIsNotHealth() {
        samples = "";
        assertThat(ask(url)).startsWith("UNKNOWN it has no sample");
    }

    @Test
    void anEndlessAnswerIsCutOffAndStillNamesItsFirstSeries() {
        CountDownLatch hungUp = new CountDownLatch(1);
        gate = exchange -> {
            exchange.sendResponseHeaders(200, 0);
            try (Writer body = new OutputStreamWriter(exchange.getResponseBody(), StandardCharsets.UTF_8)) {
                body.write(START);
                while (!threads.isShutdown()) {
                    body.write(SERIES + ",");
                }
            } finally {
                hungUp.countDown();
            }
        };
        assertThat(ask(url))
                .matches("FAILING the gate errors returns at least \\d+ series: \\{app=\"cart\"} = 2, .*")
                .hasSizeLessThan(200);
        await().until(() -> hungUp.getCount() == 0);
    }

    @Test
    void aBodyThatNeverEndsIsNoAnswer() {
        gate = exchange -> exchange.sendResponseHeaders(200, 0);
        assertThat(PrometheusTest.ask(new Prometheus(url, null, null, Duration.ofMillis(300)), "errors"))
                .isEqualTo("UNKNOWN it gave no answer in 300ms");
    }

    @Test
    void aRedirectIsNotFollowed() {
        gate = exchange -> {
            exchange.getResponseHeaders().add("Location", url + "/elsewhere?query=errors");
            reply(302, "").handle(exchange);
        };
        assertThat(ask(url)).startsWith("UNKNOWN it answers HTTP 302");
        assertThat(requests).hasSize(1);
    }

    @Test
    void anErrorThatRepeatsTheRequestLosesItsSecrets() {
        gate = exchange -> reply(
                        503,
                        "{\"status\":\"error\",\"errorType\":\"unavailable\",\"error\":\"no p@ssw0rd for "
                                + requests.get(0) + "\"}")
                .handle(exchange);
        String said = ask(url.replace("//", "//me:p%40ssw0rd@") + "/t3nant/?key=k3y-k3y");
        assertThat(requests)
                .containsExactly(
                        "Basic bWU6cEBzc3cwcmQ= /t3nant/api/v1/query?key=k3y-k3y&partial_response=false&query=errors");
        assertThat(said)
                .startsWith("UNKNOWN it answers HTTP 503: no ***")
                .doesNotContain("ssw0rd", "bWU6", "t3nant", "k3y");
    }

    @Test
    void aTokenIsReadAgainForEachQuestion(@TempDir Path folder) throws IOException {
        Path file = Files.writeString(folder.resolve("token"), "first\n");
        var client = new Prometheus(url, file, null);
        PrometheusTest.ask(client, "errors");
        Files.writeString(file, "second");
        PrometheusTest.ask(client, "errors");
        assertThat(requests).map(request -> request.split(" /", 2)[0]).containsExactly("Bearer first", "Bearer second");
        Files.delete(file);
        assertThat(PrometheusTest.ask(client, "errors")).startsWith("UNKNOWN --prometheus-token-file names no file");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "me:s3cret@localhost:9090",
                "http://me:s3cret word@localhost",
                "ftp://me:s3cret@localhost",
                "http://me:s3cret#1@localhost",
                "http://localhost:99999/s3cret"
            })
    void aMalformedUrlIsRefusedUnquoted(String text) {
        assertThatThrownBy(() -> new Prometheus(text, null, null))
                .isInstanceOf(BadInput.class)
                .hasNoCause()
                .hasMessageNotContaining("s3cret");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "ShopErrors", "a=", "a=\"b", "a=b c=d", "a=\"b\"} or up{"})
    void malformedMatchersAreRefused(String text) {
        assertThatThrownBy(() -> MetricGate.of(new MetricGates(List.of(), List.of(text))))
                .hasMessageContaining("not a list of label matchers");
    }

    private static String ask(String address) {
        return PrometheusTest.ask(new Prometheus(address, null, null), "errors");
    }

    private static HttpHandler reply(int status, String body) {
        return exchange -> {
            try (exchange) {
                exchange.sendResponseHeaders(status, 0);
                exchange.getResponseBody().write(body.getBytes(StandardCharsets.UTF_8));
            }
        };
    }
}
