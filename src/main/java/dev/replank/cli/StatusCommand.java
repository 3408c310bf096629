package dev.replank.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.api.Capabilities;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.cli.options.CloudOptions;
import dev.replank.cli.options.FleetOptions;
import dev.replank.cli.options.OutputOptions;
import dev.replank.cli.options.StatusOutput;
import dev.replank.cli.options.TargetOptions;
import dev.replank.cli.render.ExitCode;
import dev.replank.cli.render.FleetRow;
import dev.replank.cli.render.NodeTable;
import dev.replank.cli.render.StatusDisplay;
import dev.replank.cli.render.StatusJson;
import dev.replank.cli.render.StatusText;
import dev.replank.kube.client.Connection;
import dev.replank.provider.AvailableVersions;
import dev.replank.provider.CloudProvider;
import dev.replank.provider.Provider;
import dev.replank.provider.ProviderConfig;
import dev.replank.text.BadInput;
import dev.replank.upgrade.ClusterStatus;
import dev.replank.upgrade.StatusWatch;
import dev.replank.upgrade.providers.ProviderRegistry;
import dev.replank.upgrade.providers.ProviderReport;
import dev.replank.upgrade.providers.Providers;
import java.util.Iterator;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "status",
        description = {
            "Show the pools and their versions, and where an unfinished upgrade stands.",
            "For that upgrade it says who drives it, why it stopped and what to type next. Nodes are compared with the target in the flags,"
                    + " else with the unfinished upgrade's, else with the control plane's version."
        },
        footer = {
            "  replank status",
            "  replank status --watch",
            "  replank status -o wide",
            "  replank status --available",
            "  replank status --to 1.34 --pool-label team/pool -o json"
        })
final class StatusCommand extends ClusterCommand {

    @Mixin
    TargetOptions nodes = new TargetOptions();

    @Option(
            names = "--available",
            description = "Also ask the platform for its versions, its pools' sizes and what it counts as outdated.")
    boolean asksPlatform;

    @Option(
            names = "--platform",
            paramLabel = "NAME",
            description = "The cloud that --available asks: ${COMPLETION-CANDIDATES}. Default: detected.",
            completionCandidates = CloudNames.class)
    @Nullable
    String platform;

    @Option(
            names = {"-w", "--watch"},
            description =
                    "Follow the upgrade until it ends or needs a person, and exit as the upgrade does: 0, 1 or 4.")
    boolean watch;

    @Mixin
    CloudOptions cloud = new CloudOptions();

    @Mixin
    StatusOutput output = new StatusOutput();

    @Mixin
    FleetOptions fleet = new FleetOptions();

    @Override
    public Integer call() {
        boolean json = output.isJson();
        if (isFleet(fleet)) {
            if (watch) {
                throw new BadInput("--watch follows one cluster. Give --context in place of --contexts.");
            }
            return new FleetSurvey(members(fleet), out(), err())
                    .run(FleetSurvey.READS_AT_ONCE, json ? "json" : output.isWide() ? "wide" : "text");
        }
        try (Connection connection = connect()) {
            ProviderReport report = ProviderReport.of(Capabilities.ASSUMED);
            AvailableVersions available = null;
            if (asksPlatform) {
                var config = ProviderConfig.of(platform, cloud.config());
                try (Providers providers = ProviderRegistry.BUILT_IN.resolve(config, connection)) {
                    if (!(providers.main() instanceof CloudProvider)) {
                        throw new BadInput(
                                "--available asks a cloud (" + String.join(", ", new CloudNames()) + "), and context "
                                        + connection.contextName() + " looks like none of them. Leave it out.");
                    }
                    var spec = UpgradeSpec.defaultFor(providers.defaults().strategy())
                            .withNodes(nodes.target(), nodes.scope());
                    report = providers.consult(spec, false);
                    available = providers.available(spec);
                }
            }
            StatusWatch.End end = watch ? follow(connection, report, json) : null;
            ClusterStatus status = end != null
                    ? end.status()
                    : ClusterStatus.read(connection, report, nodes.target(), nodes.scope(), this::tell);
            summarize(() -> FleetRow.of(status));
            Supplier<NodeTable> table = () -> new NodeTable(status.view(), nodes.scope(), connection.serverTime());
            if (json) {
                ObjectNode pools = StatusJson.of(connection.contextName(), status);
                OutputOptions.print(out(), table.get().addTo(StatusJson.withAvailable(pools, report, available)));
            } else {
                StatusText text = new StatusText(out());
                text.print(connection.contextName(), status);
                text.printAvailable(report, available);
                if (output.isWide()) {
                    table.get().print(out());
                }
            }
            return end == null ? ExitCode.DONE : verdict(end, json ? this::tell : this::print);
        }
    }

    private StatusWatch.End follow(Connection connection, ProviderReport report, boolean json) {
        StatusWatch following = new StatusWatch(connection, report, nodes.target(), nodes.scope());
        if (json) {
            AtomicReference<@Nullable ObjectNode> last = new AtomicReference<>();
            return following.follow(
                    status -> {
                        ObjectNode now = StatusJson.of(connection.contextName(), status);
                        if (!now.equals(last.getAndSet(now))) {
                            OutputOptions.print(out(), now);
                            out().flush();
                        }
                    },
                    this::tell);
        }
        StatusDisplay display = new StatusDisplay(err());
        try {
            return following.follow(display::show, display::notice);
        } finally {
            display.erase();
        }
    }

    private static int verdict(StatusWatch.End end, Consumer<String> say) {
        Upgrade finished = end.finished();
        Upgrade unfinished = end.status().upgrade();
        if (finished != null) {
            say.accept(finished.ref() + (finished.status().rollingBack() ? " is rolled back." : " is complete."));
            return ExitCode.DONE;
        }
        if (end.deleted()) {
            say.accept("The upgrade was deleted before it finished.");
            return ExitCode.FAILED;
        }
        if (unfinished == null) {
            say.accept("No upgrade is unfinished: nothing to watch.");
            return ExitCode.DONE;
        }
        return switch (unfinished.status().phase()) {
            case PENDING, PAUSED, WAITING -> ExitCode.PAUSED;
            default -> ExitCode.FAILED;
        };
    }

    /** For the help. */
    static final class CloudNames implements Iterable<String> {
        @Override
        public Iterator<String> iterator() {
            return ProviderRegistry.BUILT_IN.clouds().stream()
                    .map(Provider::name)
                    .iterator();
        }
    }
}
