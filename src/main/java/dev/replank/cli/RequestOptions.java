package dev.replank.cli;

import dev.replank.model.BadInput;
import dev.replank.model.Durations;
import dev.replank.model.Request;
import dev.replank.model.Share;
import dev.replank.model.Strategy;
import dev.replank.rules.Acceptance;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags that make up an upgrade's request. */
final class RequestOptions {
    @Mixin
    TargetOptions nodes = new TargetOptions();

    @Option(names = "--strategy", paramLabel = "NAME", description = "surge (the default) or in-place.")
    Strategy strategy = Strategy.SURGE;

    @Option(
            names = "--max-surge",
            paramLabel = "N|N%",
            description = "Extra machines in a pool at once. Default: 1; in place, 0.")
    @Nullable
    Share maxSurge;

    @Option(
            names = "--max-unavailable",
            paramLabel = "N|N%",
            description = "Machines that a pool may lack at once. Default: 0; with no surge, 1.")
    @Nullable
    Share maxUnavailable;

    @Option(
            names = "--accept",
            paramLabel = "CODE[:NS/NAME]",
            description = "Go ahead despite this finding. Repeatable, with globs.")
    List<String> accept = new ArrayList<>();

    @Option(names = "--node-timeout", paramLabel = "D", description = "How long a machine may take. Default: 15m.")
    Duration nodeTimeout = Request.Timeouts.DEFAULT.node();

    @Option(
            names = "--ready-timeout",
            paramLabel = "D",
            description = "How long a replacement pod may take. Default: 10m.")
    Duration readyTimeout = Request.Timeouts.DEFAULT.ready();

    @Option(
            names = "--drain-timeout",
            paramLabel = "D",
            description = "How long a drain may make no progress. Default: 15m, or --ready-timeout if longer.")
    @Nullable
    Duration drainTimeout;

    Request request() {
        if (!nodes.hasTarget()) {
            throw new BadInput("nothing to upgrade to. Give --to VERSION, --image ID or --replace-all.");
        }
        Duration drain =
                drainTimeout != null ? drainTimeout : Durations.longer(Request.Timeouts.DEFAULT.drain(), readyTimeout);
        Acceptance.check(accept);
        return new Request(
                nodes.target(),
                nodes.scope(),
                Request.Pace.of(strategy, maxSurge, maxUnavailable),
                new Request.Timeouts(
                        positive("--node-timeout", nodeTimeout),
                        positive("--ready-timeout", readyTimeout),
                        positive("--drain-timeout", drain)),
                List.copyOf(accept));
    }

    private static Duration positive(String flag, Duration duration) {
        if (duration.toMillis() == 0) {
            throw new BadInput(flag + " must be more than 0, as every wait has a deadline. For long waits, try 24h.");
        }
        return duration;
    }
}
