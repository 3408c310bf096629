package dev.replank.cli.options;

import dev.replank.api.Provisioner;
import dev.replank.api.ResourceField;
import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
import dev.replank.cli.render.Commands;
import dev.replank.cluster.IntOrPercent;
import dev.replank.kube.codec.SpecJson;
import dev.replank.provider.Provider;
import dev.replank.text.BadInput;
import dev.replank.text.Durations;
import dev.replank.upgrade.SpecValidator;
import dev.replank.upgrade.providers.Providers.Defaults;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/**
 * The flags that make up an upgrade's spec. Those that are given form a patch over the stored spec, a file's, or the
 * defaults. An option needs no code here: it sets the field that {@link ResourceField#setBy} names.
 */
@SuppressWarnings("NullAway.Init") // picocli sets the annotated fields.
public final class SpecOptions {
    private static final Pattern POOL_NAME = Pattern.compile("[A-Za-z0-9]([-\\w.]{0,61}[A-Za-z0-9])?");

    @Spec(Spec.Target.MIXEE)
    CommandSpec command;

    @Spec
    CommandSpec self;

    @Mixin
    TargetOptions nodes = new TargetOptions();

    @Option(
            names = "--older-than",
            paramLabel = "AGE",
            description = "Take the nodes that are older than this at the start, such as 30d.")
    Duration olderThan = Duration.ZERO;

    @Option(
            names = "--if-reboot-required",
            description = "Take the nodes whose machines ask for a reboot at the start.")
    boolean ifRebootRequired;

    @Option(
            names = "--drifted",
            description = "Take the nodes whose Karpenter NodeClaims are Drifted at the start. Cannot be planned from "
                    + "a dump.")
    boolean drifted;

    @Option(
            names = "--include",
            paramLabel = "NAME",
            split = ",",
            description = "Also take the nodes of karpenter or fargate, which are otherwise left alone. Repeatable.")
    List<Provisioner> include = new ArrayList<>();

    @Option(names = "--addons", description = "EKS: update the add-ons, in order, before and after the control plane.")
    boolean addons;

    @Option(
            names = "--only",
            paramLabel = "control-plane|nodes",
            description = "Upgrade only the control plane and its own nodes, or only the workers. Default: both.")
    UpgradeSpec.Part only = UpgradeSpec.Part.BOTH;

    @Option(
            names = "--strategy",
            paramLabel = "NAME",
            description = "surge adds a node before it drains one; in-place upgrades each machine; blue-green moves "
                    + "to a new pool; platform runs the platform's own update. Default: surge, or the safest that "
                    + "the platform has.")
    Strategy strategy = Strategy.SURGE;

    @Option(
            names = "--max-surge",
            paramLabel = "N|N%",
            description = "How many extra machines a pool may have at once. A percentage is rounded up. Default: 1; "
                    + "in place, 0.")
    @Nullable
    IntOrPercent maxSurge;

    @Option(
            names = "--max-unavailable",
            paramLabel = "N|N%",
            description = "How many machines a pool may lack at once. A percentage is rounded down, but with no surge "
                    + "not below 1. Default: 0; with no surge, 1.")
    @Nullable
    IntOrPercent maxUnavailable;

    @Option(
            names = "--accept",
            paramLabel = "CODE[:NS/NAME]",
            description = "Go ahead despite this finding, or only for one object (CODE:NAME for a node or pool). Both "
                    + "parts take * and ?. Repeatable.")
    List<String> accept = new ArrayList<>();

    @Option(
            names = "--node-timeout",
            paramLabel = "DURATION",
            description = "How long a hook or a platform's call may take, and a machine to turn Ready. Default: 15m; "
                    + "on IBM Cloud, 1h30m.")
    Duration nodeTimeout = UpgradeSpec.Timeouts.DEFAULT.node();

    @Option(
            names = "--ready-timeout",
            paramLabel = "DURATION",
            description = "How long a replacement pod may take to be ready, and a moved workload to recover. Default: "
                    + "10m.")
    Duration readyTimeout = UpgradeSpec.Timeouts.DEFAULT.ready();

    @Option(
            names = "--drain-timeout",
            paramLabel = "DURATION",
            description = "How long a drain may make no progress. It never cuts a grace period short. Default: 15m, "
                    + "or --ready-timeout if longer.")
    @Nullable
    Duration drainTimeout;

    @Option(
            names = "--control-plane-timeout",
            paramLabel = "DURATION",
            description = "How long the control plane's upgrade may take, and the API be away meanwhile. Default: 1h; "
                    + "on Anthos, more for each node.")
    Duration controlPlaneTimeout = UpgradeSpec.Timeouts.DEFAULT.controlPlane();

    @Option(
            names = "--on-timeout",
            paramLabel = "halt|skip|force",
            description = "What to do with a drain that will not end: halt the upgrade, skip the node, or force its "
                    + "pods off by deleting them past any PodDisruptionBudget. Default: halt.")
    UpgradeSpec.OnTimeout onTimeout = UpgradeSpec.SafetyOptions.DEFAULT.onTimeout();

    @Option(
            names = "--job-wait",
            paramLabel = "DURATION",
            description = "How long running Job pods may take before --drain-timeout starts to count. They are "
                    + "evicted only with --accept running-job. Default: 1h.")
    Duration jobWait = UpgradeSpec.SafetyOptions.DEFAULT.jobWait();

    @Option(
            names = "--lb-wait",
            paramLabel = "DURATION",
            description = "How long load balancers get to drop a node, or to find a pod on a new one. Default: 30s.")
    Duration lbWait = UpgradeSpec.SafetyOptions.DEFAULT.lbWait();

    @Option(
            names = "--withdraw",
            paramLabel = "DURATION",
            description = "Take a replaced pod that has no preStop hook out of its Services this long before evicting "
                    + "it. Needs patch on pods/status. Default: 0, off.")
    Duration withdraw = Duration.ZERO;

    @Option(
            names = "--canary",
            paramLabel = "DURATION",
            description = "Upgrade each pool's first node alone, and halt unless it and its pods stay ready this long "
                    + "with no new restarts. Default: off; in blue-green, --batch-soak.")
    Duration canary = UpgradeSpec.SafetyOptions.DEFAULT.canary();

    @Option(
            names = "--probe",
            paramLabel = "URL",
            description = "Send requests to this URL during the run, and halt if three in a row fail. Repeatable.")
    List<String> probes = new ArrayList<>();

    @Option(
            names = "--max-failed",
            paramLabel = "N",
            description = "Also halt once more than N probe requests have failed in all. Default: no limit.")
    @Nullable
    Integer maxFailed;

    @Option(
            names = "--no-probes",
            description = "Drop the probes that the unfinished upgrade recorded, or that the -f file has.")
    boolean noProbes;

    @Mixin
    GateOptions gates = new GateOptions();

    @Option(
            names = "--no-gates",
            description = "Drop the gates that the unfinished upgrade recorded, or that the -f file has.")
    boolean noGates;

    @Option(
            names = "--window",
            paramLabel = "SPEC",
            description = "Start work on a node or the control plane only in these hours, as in 'Sat,Sun 02:00-06:00 "
                    + "Asia/Tokyo'. What has begun is finished. '' removes a recorded window.")
    @Nullable
    String window;

    @Option(
            names = "--green",
            paramLabel = "POOL",
            description = "With one --pool: the new (green) pool. One that has nodes already is adopted as it is. "
                    + "Default: workers-green for workers, and next time workers-blue.")
    @Nullable
    String green;

    @Option(
            names = "--green-label",
            paramLabel = "KEY=VALUE",
            description = "A label to set on the new pool's nodes, for good. Repeatable.")
    List<String> greenLabels = new ArrayList<>();

    @Option(
            names = "--green-address",
            paramLabel = "IP",
            split = ",",
            description = "Anthos: the address of a spare machine for the new pool. Repeatable.")
    List<String> greenAddresses = new ArrayList<>();

    @Option(
            names = "--batch",
            paramLabel = "N|N%",
            description = "How many of the old (blue) pool's nodes to drain at a time, up to 100. Default: 25%%.")
    @Nullable
    IntOrPercent batch;

    @Option(names = "--by-zone", description = "Take each batch from one zone, and finish a zone before the next.")
    boolean byZone;

    @Option(
            names = "--batch-soak",
            paramLabel = "DURATION",
            description = "How long the cluster must stay healthy between batches. Default: 0.")
    @Nullable
    Duration batchSoak;

    @Option(
            names = "--soak",
            paramLabel = "DURATION",
            description = "Remove the old pool unasked, once the cluster has stayed healthy this long on the new one. "
                    + "Default: wait for replank complete.")
    @Nullable
    Duration soak;

    @Option(
            names = {"-f", "--filename"},
            paramLabel = "FILE",
            description = "Read the request from an Upgrade manifest, or - for stdin. Flags overrule it, and --accept "
                    + "adds to it.")
    public @Nullable String file;

    /** Kept, as the file may be stdin. */
    private @Nullable UpgradeSpec fromFile;

    public UpgradeSpec spec(Defaults defaults) {
        if (file != null && fromFile == null) {
            fromFile = SpecFile.read(file);
        }
        UpgradeSpec base = fromFile != null
                ? fromFile
                : UpgradeSpec.defaultFor(defaults.strategy()).withTimeouts(defaults.timeouts());
        if (!base.controls().equals(UpgradeSpec.Controls.NONE)) {
            throw new BadInput(
                    file + ": spec.paused, rollback and complete steer a running upgrade. Use those commands.");
        }
        UpgradeSpec spec = including(over(base), defaults.include());
        if (defaults.needsTarget() && spec.target().equals(UpgradeSpec.Target.NONE)) {
            throw new BadInput((file == null ? "" : file + ": ") + Provider.nothingToUpgradeTo(spec));
        }
        return spec;
    }

    /** Refuses flags that no platform's defaults would make good. */
    void checkForAnyPlatform() {
        try {
            spec(new Defaults(Strategy.BLUE_GREEN, false));
        } catch (BadInput notForWholePools) {
            spec(new Defaults(Strategy.SURGE, false));
        }
    }

    /** The spec of an upgrade under way, patched with the flags. */
    public UpgradeSpec amending(UpgradeSpec recorded) {
        UpgradeSpec spec = file == null
                ? over(recorded)
                : spec(new Defaults(recorded.rollingUpdate().strategy(), false));
        if (!spec.sameJobAs(recorded)) {
            throw new BadInput("the upgrade is for " + Commands.title(recorded)
                    + ", and that cannot change. Leave those flags out.");
        }
        UpgradeSpec.SafetyOptions safety = spec.safety();
        return noGates
                ? spec
                : spec.withSafety(
                        safety.gatedBy(safety.gates().orElse(recorded.safety().gates())));
    }

    /** Leaving a flag out must not drop the probes or gates that have halted an upgrade, nor the window that holds it back. */
    public UpgradeSpec keepingGates(UpgradeSpec asked, UpgradeSpec recorded) {
        UpgradeSpec.SafetyOptions was = recorded.safety();
        UpgradeSpec.SafetyOptions now = asked.safety();
        now = noProbes || !now.probes().isEmpty() ? now : now.probing(was.probes(), was.maxFailed());
        now = noGates ? now : now.gatedBy(now.gates().orElse(was.gates()));
        return asked.withSafety(window != null || now.window() != null ? now : now.within(was.window()));
    }

    /** A platform such as Karpenter is named for the sake of its own nodes. */
    private static UpgradeSpec including(UpgradeSpec spec, @Nullable Provisioner manager) {
        return manager == null
                ? spec
                : SpecJson.patch(
                        spec,
                        Map.of(
                                "include",
                                Stream.concat(spec.scope().include().stream(), Stream.of(manager))
                                        .distinct()
                                        .toList()));
    }

    private UpgradeSpec over(UpgradeSpec base) {
        if (nodes.image != null) {
            SpecValidator.checkedImage(nodes.image);
        }
        if (green != null && !POOL_NAME.matcher(green).matches()) {
            throw new BadInput(
                    "--green \"" + green + "\" cannot be a pool's name, which must be valid as a label's value.");
        }
        if (noProbes && !probes.isEmpty()) {
            throw new BadInput(
                    "--no-probes and --probe contradict each other. --probe alone replaces the earlier probes.");
        }
        if (maxFailed != null && maxFailed < 0) {
            throw new BadInput("--max-failed is " + maxFailed + ". Make it 0 or more.");
        }
        Map<String, @Nullable Object> patch = givenFlags();
        if (patch.containsKey("olderThan") && olderThan.toSeconds() == 0) {
            throw new BadInput("--older-than must be 1s or more, such as 30d. For every node, give --replace-all.");
        }
        List<String> pools =
                patch.containsKey("pool") ? nodes.pools : base.scope().pools();
        patch.put("pool", List.copyOf(new TreeSet<>(pools)));
        Stream<String> accepted = Stream.concat(base.accept().stream(), accept.stream());
        patch.put("accept", accepted.distinct().toList());
        List<String> urls =
                noProbes || !probes.isEmpty() ? probes : base.safety().probes();
        patch.put("probe", urls.stream().distinct().toList());
        patch.replace("window", window == null || window.isBlank() ? null : window);
        resetDependentFields(patch, base);
        UpgradeSpec spec = SpecJson.patch(base.withControls(UpgradeSpec.Controls.NONE), patch);
        // Naming blue pools with no target asks for fresh copies of them.
        boolean copiesBlue = spec.isBlueGreen()
                && !spec.scope().pools().isEmpty()
                && spec.target().equals(UpgradeSpec.Target.NONE);
        return SpecValidator.checked(copiesBlue ? SpecJson.patch(spec, Map.of("replaceAll", true)) : spec);
    }

    private Map<String, @Nullable Object> givenFlags() {
        Map<String, @Nullable Object> patch = new HashMap<>();
        for (OptionSpec option : self.options()) {
            if (command.commandLine().getParseResult().hasMatchedOption(option)) {
                Stream.of(option.names())
                        .flatMap(flag -> ResourceField.setBy(flag).stream())
                        .forEach(field -> patch.put(field, option.getValue()));
            }
        }
        return patch;
    }

    /** A flag also outdates the fields of the base that were chosen to suit the value that the flag replaces. */
    private void resetDependentFields(Map<String, @Nullable Object> patch, UpgradeSpec base) {
        UpgradeSpec.RollingUpdate pace = base.rollingUpdate();
        boolean newStrategy = patch.containsKey("strategy") && strategy != pace.strategy();
        if (newStrategy) {
            patch.putIfAbsent("maxSurge", null);
        }
        if (newStrategy || pace.equals(new UpgradeSpec.RollingUpdate(pace.strategy(), pace.maxSurge(), null))) {
            patch.putIfAbsent("maxUnavailable", null);
        }
        if (patch.containsKey("readyTimeout")) {
            patch.putIfAbsent("drainTimeout", Durations.longer(base.timeouts().drain(), readyTimeout));
        }
        if (noProbes) {
            patch.putIfAbsent("maxFailed", null);
        }
        if (noGates) {
            patch.putIfAbsent("gateQuery", List.of());
            patch.putIfAbsent("gateAlerts", List.of());
        }
    }
}
