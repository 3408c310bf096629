package dev.replank.cli;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.replank.kube.json.UpgradeJson;
import dev.replank.live.Requests;
import dev.replank.model.BadInput;
import dev.replank.model.Durations;
import dev.replank.model.Request;
import dev.replank.model.Share;
import dev.replank.model.Strategy;
import dev.replank.model.Window;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The flags that make up an upgrade's request, laid over a file or the defaults. */
@SuppressWarnings("NullAway.Init") // picocli sets the annotated fields.
final class RequestOptions {
    private static final Request DEFAULTS = UpgradeJson.request(JsonNodeFactory.instance.objectNode());

    /** What depends on the platform, where the flags are silent. */
    record Defaults(Strategy strategy, boolean needsTarget) {}

    @Spec(Spec.Target.MIXEE)
    CommandSpec command;

    @Mixin
    TargetOptions nodes = new TargetOptions();

    @Option(names = "--only", paramLabel = "PART", description = "Half of the job: control-plane or nodes.")
    Request.Part only = Request.Part.BOTH;

    @Option(
            names = "--strategy",
            paramLabel = "NAME",
            description =
                    "surge, in-place, blue-green or platform. Default: surge, or the safest that the platform has.")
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

    @Option(
            names = "--control-plane-timeout",
            paramLabel = "D",
            description = "How long the control plane may take. Default: 1h.")
    Duration controlPlaneTimeout = Request.Timeouts.DEFAULT.controlPlane();

    @Option(
            names = "--on-timeout",
            paramLabel = "WHAT",
            description = "For a drain that will not end: halt (the default), skip the node, or force.")
    Request.OnTimeout onTimeout = Request.Caution.DEFAULT.onTimeout();

    @Option(names = "--job-wait", paramLabel = "D", description = "How long running Jobs may take. Default: 1h.")
    Duration jobWait = Request.Caution.DEFAULT.jobWait();

    @Option(
            names = "--lb-wait",
            paramLabel = "D",
            description = "How long load balancers get to drop a node. Default: 30s.")
    Duration lbWait = Request.Caution.DEFAULT.lbWait();

    @Option(
            names = "--canary",
            paramLabel = "D",
            description = "Each pool's first node goes alone, and must stay healthy this long.")
    Duration canary = Request.Caution.DEFAULT.canary();

    @Option(names = "--probe", paramLabel = "URL", description = "Halt if this fails three times in a row. Repeatable.")
    List<String> probes = new ArrayList<>();

    @Option(
            names = "--max-failed",
            paramLabel = "N",
            description = "Also halt once more than N probe requests have failed.")
    @Nullable
    Integer maxFailed;

    @Option(names = "--no-probes", description = "Drop the probes that were recorded, or that the file has.")
    boolean noProbes;

    @Option(
            names = "--window",
            paramLabel = "SPEC",
            description = "Start node turns only then, as in 'Sat,Sun 02:00-06:00 Asia/Tokyo'; '' for any time.")
    @Nullable
    String window;

    @Mixin
    GreenOptions green = new GreenOptions();

    @Option(
            names = {"-f", "--filename"},
            paramLabel = "FILE",
            description = "The request as an Upgrade manifest. Flags overrule it, and --accept adds to it.")
    @Nullable
    String file;

    /** Kept, as the file may be stdin. */
    private @Nullable Request fromFile;

    Request request(Defaults defaults) {
        if (file != null && fromFile == null) {
            fromFile = RequestFile.read(file);
        }
        Request base = fromFile != null ? fromFile : DEFAULTS.at(Request.Pace.of(defaults.strategy(), null, null));
        if (!base.steering().equals(Request.Steering.NONE)) {
            throw new BadInput(
                    file + ": spec.paused, rollback and complete steer a running upgrade. Use those commands.");
        }
        Request request = over(base);
        if (defaults.needsTarget() && request.target().equals(Request.Target.NONE)) {
            throw new BadInput(
                    file == null
                            ? "nothing to upgrade to. Give --to VERSION, --image ID or --replace-all."
                            : file + ": nothing to upgrade to. Set spec.to, spec.image or spec.replaceAll.");
        }
        return request;
    }

    /** Refuses flags that no platform's defaults would make good. */
    void checkForAnyPlatform() {
        try {
            request(new Defaults(Strategy.BLUE_GREEN, false));
        } catch (BadInput notForWholePools) {
            request(new Defaults(Strategy.SURGE, false));
        }
    }

    /** The request of an upgrade under way, with the flags laid over it. */
    Request amending(Request recorded) {
        Request request = file == null
                ? over(recorded)
                : request(new Defaults(recorded.pace().strategy(), false));
        if (!request.sameJobAs(recorded)) {
            throw new BadInput("the unfinished upgrade is for " + Commands.job(recorded)
                    + ", and that cannot change. Leave those flags out.");
        }
        return request;
    }

    /** To leave out a flag must not lift the probes that have halted an upgrade, nor the window that holds it. */
    Request keepingGates(Request asked, Request recorded) {
        Request.Caution was = recorded.caution();
        Request.Caution now = asked.caution();
        now = noProbes || !now.probes().isEmpty() ? now : now.probing(was.probes(), was.maxFailed());
        return asked.withCaution(window != null || now.window() != null ? now : now.within(was.window()));
    }

    private Request over(Request base) {

        Request.Caution caution = base.caution();
        Request.Pace pace = pace(base.pace());
        return Requests.checked(new Request(
                target(
                        base.target(),
                        pace.strategy() == Strategy.BLUE_GREEN
                                && !scope(base.scope()).pools().isEmpty()),
                scope(base.scope()),
                pace,
                timeouts(base.timeouts()),
                Stream.concat(base.accept().stream(), accept.stream())
                        .distinct()
                        .toList(),
                new Request.Caution(
                        chosen("--on-timeout", onTimeout, caution.onTimeout()),
                        chosen("--job-wait", jobWait, caution.jobWait()),
                        chosen("--lb-wait", lbWait, caution.lbWait()),
                        chosen("--canary", canary, caution.canary()),
                        probes(caution),
                        maxFailed != null || noProbes ? maxFailed : caution.maxFailed(),
                        window == null ? caution.window() : window.isBlank() ? null : Window.parse(window)),
                green.over(base.green()),
                Request.Steering.NONE));
    }

    private List<String> probes(Request.Caution base) {
        if (noProbes && !probes.isEmpty()) {
            throw new BadInput(
                    "--no-probes and --probe contradict each other. --probe alone replaces the earlier probes.");
        }
        return noProbes
                ? List.of()
                : chosen("--probe", probes, base.probes()).stream().distinct().toList();
    }

    private Request.Target target(Request.Target base, boolean namesBlue) {
        Request.Target flags = nodes.target();
        Request.Target target = new Request.Target(
                given("--to") ? flags.to() : base.to(),
                chosen("--image", flags.image(), base.image()),
                chosen("--replace-all", flags.replaceAll(), base.replaceAll()));
        return namesBlue && target.equals(Request.Target.NONE) ? new Request.Target(null, "", true) : target;
    }

    private Request.Scope scope(Request.Scope base) {
        Request.Scope flags = nodes.scope();
        return new Request.Scope(
                chosen("--pool", flags.pools(), List.copyOf(new TreeSet<>(base.pools()))),
                chosen("--selector", flags.selector(), base.selector()),
                chosen("--pool-label", flags.poolLabel(), base.poolLabel()),
                chosen("--only", only, base.only()),
                chosen("--instance-group-roles", flags.roles(), base.roles()));
    }

    /** The file's pace is for the file's strategy, and a default that it merely spells out follows the flags. */
    private Request.Pace pace(Request.Pace base) {
        if (given("--strategy") && strategy != base.strategy()) {
            return Request.Pace.of(strategy, maxSurge, maxUnavailable);
        }
        boolean implied = base.equals(Request.Pace.of(base.strategy(), base.maxSurge(), null));
        return Request.Pace.of(
                base.strategy(),
                maxSurge != null ? maxSurge : base.maxSurge(),
                maxUnavailable != null || implied ? maxUnavailable : base.maxUnavailable());
    }

    private Request.Timeouts timeouts(Request.Timeouts base) {
        Duration drain = given("--ready-timeout") ? Durations.longer(base.drain(), readyTimeout) : base.drain();
        return new Request.Timeouts(
                chosen("--node-timeout", nodeTimeout, base.node()),
                chosen("--ready-timeout", readyTimeout, base.ready()),
                drainTimeout != null ? drainTimeout : drain,
                chosen("--control-plane-timeout", controlPlaneTimeout, base.controlPlane()));
    }

    private <T> T chosen(String flag, T value, T otherwise) {
        return given(flag) ? value : otherwise;
    }

    private boolean given(String flag) {
        return command.commandLine().getParseResult().hasMatchedOption(flag);
    }
}
