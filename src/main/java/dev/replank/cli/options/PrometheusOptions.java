package dev.replank.cli.options;

import dev.replank.api.MetricGates;
import dev.replank.api.UpgradeSpec;
import dev.replank.prometheus.MetricGate;
import dev.replank.prometheus.Prometheus;
import dev.replank.text.BadInput;
import dev.replank.upgrade.GateMonitor;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say how to reach Prometheus. */
public final class PrometheusOptions {
    /** Those that a printed command may repeat. */
    public static final List<String> FILE_FLAGS = List.of("--prometheus-token-file", "--prometheus-ca-file");

    private static final String VARIABLE = "REPLANK_PROMETHEUS";

    @Option(
            names = "--prometheus",
            paramLabel = "URL",
            description = "The server that answers the gates, without /api/v1. USER:PASSWORD@ in it is sent as basic "
                    + "credentials. It is never stored. Default: $REPLANK_PROMETHEUS, which ps does not show.")
    @Nullable
    String url;

    @Option(
            names = "--prometheus-token-file",
            paramLabel = "FILE",
            description = "A file with a bearer token for Prometheus. It is read for each request, so it may be "
                    + "rotated.")
    @Nullable
    Path tokenFile;

    @Option(
            names = "--prometheus-ca-file",
            paramLabel = "FILE",
            description = "For Prometheus, trust only the authorities in this PEM file.")
    @Nullable
    Path caFile;

    /** Null if no URL is given. */
    public @Nullable Prometheus server() {
        String address = url != null ? url : System.getenv(VARIABLE);
        return address == null || address.isBlank() ? null : new Prometheus(address, tokenFile, caFile);
    }

    /** For a plan, which can do without. Null too if there is nothing to ask. */
    public @Nullable Prometheus toTry(UpgradeSpec spec) {
        return GateMonitor.gatesOf(spec).equals(MetricGates.NONE) ? null : server();
    }

    /** For a run. Null if it has no gates; throws {@link BadInput} if it has some and there is no URL. */
    public @Nullable Prometheus toRun(UpgradeSpec spec) {
        Prometheus server = toTry(spec);
        if (server == null && !GateMonitor.gatesOf(spec).equals(MetricGates.NONE)) {
            throw new BadInput("this run has the gate "
                    + MetricGate.of(spec.safety().gates()).get(0).title()
                    + ", and Prometheus' URL is never stored. Give --prometheus URL, or set " + VARIABLE
                    + ". To drop an upgrade's gates on purpose, add --no-gates.");
        }
        return server;
    }

    /** Warns a user who may believe that the URL alone gates a run. */
    public Optional<String> unusedBy(UpgradeSpec spec) {
        return url != null && spec.safety().gates().equals(MetricGates.NONE)
                ? Optional.of("Warning: --prometheus has no effect without --gate-query or --gate-alerts.")
                : Optional.empty();
    }
}
