package dev.replank.api;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.List;

/** What Prometheus must not report while an upgrade runs. Its URL may hold a secret, and so is no part of the spec. */
public record MetricGates(
        @JsonProperty("gateQuery") @JsonPropertyDescription("PromQL queries that must return no series.")
        List<String> queries,

        @JsonProperty("gateAlerts") @JsonPropertyDescription("Label matchers of the alerts that must not fire.")
        List<String> alerts) {
    public static final MetricGates NONE = new MetricGates(List.of(), List.of());

    /** These, with the recorded queries or matchers wherever these have none. */
    public MetricGates orElse(MetricGates recorded) {
        return new MetricGates(
                queries.isEmpty() ? recorded.queries : queries, alerts.isEmpty() ? recorded.alerts : alerts);
    }
}
