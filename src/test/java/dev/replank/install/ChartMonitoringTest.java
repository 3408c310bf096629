package dev.replank.install;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.replank.sandbox.Subprocess;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the chart renders for Prometheus and for notices. */
@SuppressWarnings("NullAway.Init") // Set before each test.
class ChartMonitoringTest {
    @TempDir
    Path folder;

    @Test
    void promtoolAcceptsTheAlertsAndSeesThemFire() throws IOException {
        assumeTrue(run(List.of("sh", "-c", "command -v promtool")).exitCode() == 0, "promtool is not on the PATH");
        JsonNode rule = render("monitoring.rules=true").get("PrometheusRule/replank");
        Path rules = Files.writeString(
                folder.resolve("rules.yaml"), rule.path("spec").toString());
        Path cases = folder.resolve("alerts-test.yaml");
        try (InputStream in = getClass().getResourceAsStream("alerts-test.yaml")) {
            Files.copy(in, cases);
        }
        assertThat(output(List.of("promtool", "check", "rules", rules.toString())))
                .contains("2 rules found");
        assertThat(output(List.of("promtool", "test", "rules", cases.toString())))
                .contains("SUCCESS");
    }

    @Test
    void theServiceMonitorSelectsOnlyTheMetricsService() throws IOException {
        assertThat(render("guard.enabled=true").keySet())
                .noneMatch(name -> name.matches("(ServiceMonitor|PrometheusRule)/.*|.*-metrics"));
        Map<String, JsonNode> objects =
                render("guard.enabled=true,monitoring.serviceMonitor=true,monitoring.labels.release=stack");
        JsonNode monitor = objects.get("ServiceMonitor/replank");
        var selector = monitor.at("/spec/selector/matchLabels").properties();
        assertThat(objects.keySet())
                .filteredOn(name -> name.startsWith("Service/")
                        && objects.get(name).at("/metadata/labels").properties().containsAll(selector))
                .containsExactly("Service/replank-metrics");
        assertThat(objects.get("Service/replank-metrics").at("/spec/ports/0/name"))
                .isEqualTo(monitor.at("/spec/endpoints/0/port"));
        assertThat(monitor.at("/metadata/labels/release").asText()).isEqualTo("stack");
    }

    @Test
    void bothUrlsComeFromSecrets() throws IOException {
        JsonNode pod = render(
                        "prometheus.existingSecret=prom,prometheus.tokenKey=bearer,prometheus.caKey=ca.pem,notify.existingSecret=chat,notify.urlKey=slack")
                .get("Deployment/replank")
                .at("/spec/template/spec");
        assertThat(pod.toString().replace('"', '\''))
                .contains(
                        "{'name':'REPLANK_PROMETHEUS','valueFrom':{'secretKeyRef':{'name':'prom','key':'url'}}}",
                        "{'name':'REPLANK_NOTIFY','valueFrom':{'secretKeyRef':{'name':'chat','key':'slack'}}}",
                        "'--prometheus-token-file=/etc/replank/prometheus/token','--prometheus-ca-file=/etc/replank/prometheus/ca.crt'",
                        "{'name':'prometheus','mountPath':'/etc/replank/prometheus','readOnly':true}",
                        "{'secretName':'prom','items':[{'key':'bearer','path':'token'},{'key':'ca.pem','path':'ca.crt'}]}");
        assertThat(new Chart(folder).refusal("--set=prometheus.tokenKey=bearer"))
                .contains("Set prometheus.existingSecret too");
        assertThat(render("prometheus=null,notify=null,monitoring=null"))
                .as("values that an older release lacked")
                .containsKey("Deployment/replank");
    }

    private Map<String, JsonNode> render(String values) throws IOException {
        return new Chart(folder).render("--set=" + values);
    }

    private String output(List<String> command) {
        Subprocess.Result result = run(command);
        assertThat(result.exitCode()).as(result.toString()).isZero();
        return result.stdout();
    }

    private Subprocess.Result run(List<String> command) {
        try (Subprocess process = new Subprocess(command, folder, Map.of())) {
            return process.awaitExit();
        }
    }
}
