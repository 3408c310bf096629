package dev.replank.prometheus;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.replank.api.MetricGates;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The client, against a real Prometheus. */
@SuppressWarnings("NullAway.Init") // Set before the tests.
class PrometheusTest {
    private static TestPrometheus server;

    @BeforeAll
    static void start(@TempDir Path folder) throws IOException {
        server = new TestPrometheus(folder);
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @Test
    void aRisingErrorRateFailsItsQueryAndItsAlertUntilItFalls() {
        var gates = new MetricGates(List.of(TestPrometheus.ERROR_RATE), List.of("severity=critical"));
        assertThat(ask(server.client(), gates))
                .as("neither a pending alert nor replank's own counts")
                .isEmpty();

        server.setFailing(true);
        await().untilAsserted(() -> assertThat(ask(server.client(), gates))
                .contains("FAILING the gate " + TestPrometheus.ERROR_RATE + " returns 1 series: {app=\"cart\"} = ")
                .contains(
                        "FAILING the gate severity=critical matches 1 firing alert: ShopErrors{app=\"cart\",severity=\"critical\"}")
                .doesNotContain("pay"));

        server.setFailing(false);
        await().until(() -> ask(server.client(), gates).isEmpty());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "severity=none",
                "{severity=\"none\"}",
                "alertname=~'Watch.*', severity!=\"a,b}\",",
                "alertname=~Watch\\w+",
                "{}"
            })
    void matchersAreWrittenAsInPromQlOrAsForAmtool(String matchers) {
        await().untilAsserted(() -> assertThat(ask(server.client(), new MetricGates(List.of(), List.of(matchers))))
                .contains("1 firing alert: Watchdog"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            rate(shop_errors_total) > | is not valid:
            scalar(vector(0))         | returns a scalar
            '"fine"'                  | returns a scalar or a string
            up[1m]                    | returns 1 series: up{
            up < bool 1               | } = 0
            """)
    void aQueryThatCanNeverBeEmptyFails(String query, String cause) {
        assertThat(ask(server.client(), query)).startsWith("FAILING").contains(cause);
    }

    @Test
    void aLabelIsShownAsShortPlainText() {
        String value = "\\x1b[2Jhttp://me:hunter2@host/?key=k3y\\nHalted: no " + "x".repeat(5000);
        String said = server.client()
                .ask(gates("label_replace(vector(1), \"note\", \"" + value + "\", \"\", \"\")"))
                .get(0)
                .cause();
        assertThat(said)
                .contains("{note=\"http://host/ Halted: no xxx")
                .doesNotContain("\n", "\u001b", "hunter2", "k3y")
                .hasSizeLessThan(200);
    }

    @Test
    void aWrongPasswordOrAnUnknownAuthorityIsNoAnswer() {
        var wrong = new Prometheus(server.url().replace("s3cret", "wr0ng"), null, server.caFile());
        assertThat(ask(wrong, "up == 0")).isEqualTo("UNKNOWN it answers HTTP 401, so check the credentials");
        assertThat(ask(new Prometheus(server.url(), null, null), "up == 0")).startsWith("UNKNOWN TLS failed");
        assertThat(ask(new Prometheus(server.url() + "/api/v1", null, server.caFile()), "up == 0"))
                .contains("HTTP 404");
    }

    static String ask(Prometheus client, String query) {
        return ask(client, new MetricGates(List.of(query), List.of()));
    }

    private static List<MetricGate> gates(String query) {
        return MetricGate.of(new MetricGates(List.of(query), List.of()));
    }

    private static String ask(Prometheus client, MetricGates gates) {
        return client.ask(MetricGate.of(gates)).stream()
                .map(each -> each.verdict() + " " + each.sentence())
                .collect(Collectors.joining("\n"));
    }
}
