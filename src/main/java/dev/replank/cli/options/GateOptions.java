package dev.replank.cli.options;

import dev.replank.api.MetricGates;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** The flags that name the gates on metrics. They are part of the request, as Prometheus' URL is not. */
public final class GateOptions {
    @Option(
            names = "--gate-query",
            paramLabel = "PROMQL",
            description = "Halt while this Prometheus query returns any series. Repeatable.")
    List<String> queries = new ArrayList<>();

    @Option(
            names = "--gate-alerts",
            paramLabel = "MATCHERS",
            description = "Halt while an alert with all these labels fires, as in severity=critical,team=shop; {} "
                    + "matches any alert. Repeatable.")
    List<String> alerts = new ArrayList<>();

    public MetricGates given() {
        return new MetricGates(List.copyOf(queries), List.copyOf(alerts));
    }
}
