package dev.replank.install;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ChartNetworkPolicyTest {
    private static final String POLICY = "NetworkPolicy/replank";

    private final Chart chart;

    ChartNetworkPolicyTest(@TempDir Path home) {
        chart = new Chart(home);
    }

    @Test
    void aReleaseThatDoesNotAskForOneGetsNone() throws IOException {
        assertThat(chart.render("--set=guard.enabled=true")).doesNotContainKey(POLICY);
        assertThat(chart.render("--set=networkPolicy=null"))
                .as("the values of an older release")
                .doesNotContainKey(POLICY);
    }

    @Test
    void itOpensThePodsPortsToEveryoneAndLetsThemCallAnyone() throws IOException {
        var objects = chart.render("--set=networkPolicy.enabled=true,guard.enabled=true,guard.port=10250");
        JsonNode deployment = objects.get("Deployment/replank").path("spec");
        JsonNode policy = objects.get(POLICY).path("spec");
        assertThat(policy.path("podSelector")).isEqualTo(deployment.path("selector"));
        assertThat(policy.path("ingress").findValuesAsText("port"))
                .isEqualTo(deployment.findValuesAsText("containerPort"))
                .containsExactly("8080", "10250");
        assertThat(policy.findValues("from")).isEmpty();
        assertThat(policy.path("egress")).hasToString("[{}]");
    }

    @Test
    void theGuardsPortStaysClosedWithoutTheGuard() throws IOException {
        assertThat(chart.render("--set=networkPolicy.enabled=true").get(POLICY).findValuesAsText("port"))
                .containsExactly("8080");
    }

    @Test
    void eachListNarrowsOnlyItsOwnRule() throws IOException {
        JsonNode policy = chart.render(
                        "--set=networkPolicy.enabled=true,guard.enabled=true,guard.port=null",
                        "--set=networkPolicy.metricsFrom[0].namespaceSelector.matchLabels.team=monitoring",
                        "--set=networkPolicy.guardFrom[0].ipBlock.cidr=192.0.2.0/28",
                        "--set=networkPolicy.egress[0].ports[0].port=443")
                .get(POLICY)
                .path("spec");
        assertThat(policy.at("/ingress/0/from/0/namespaceSelector/matchLabels/team")
                        .asText())
                .isEqualTo("monitoring");
        assertThat(policy.at("/ingress/1/from/0/ipBlock/cidr").asText()).isEqualTo("192.0.2.0/28");
        assertThat(policy.at("/ingress/1/ports/0/port").asInt()).isEqualTo(8443);
        assertThat(policy.path("egress")).hasToString("[{\"ports\":[{\"port\":443}]}]");
    }

    /** The API server drops a field that it does not know, and a rule with no fields allows everything. */
    @Test
    void aMisspeltFieldIsRefused() throws IOException {
        assertThat(chart.refusal("--set=networkPolicy.egress[0].port=443")).contains("schema", "port");
        assertThat(chart.refusal("--set=networkPolicy.guardFrom[0].cidr=192.0.2.0/28"))
                .contains("schema", "cidr");
    }
}
