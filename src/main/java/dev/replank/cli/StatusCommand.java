package dev.replank.cli;

import dev.replank.api.Capabilities;
import dev.replank.api.UpgradeSpec;
import dev.replank.cli.options.CloudOptions;
import dev.replank.cli.options.OutputOptions;
import dev.replank.cli.options.TargetOptions;
import dev.replank.cli.render.ExitCode;
import dev.replank.cli.render.StatusJson;
import dev.replank.cli.render.StatusText;
import dev.replank.kube.client.Connection;
import dev.replank.provider.AvailableVersions;
import dev.replank.provider.CloudProvider;
import dev.replank.provider.Provider;
import dev.replank.provider.ProviderConfig;
import dev.replank.text.BadInput;
import dev.replank.upgrade.ClusterStatus;
import dev.replank.upgrade.ProviderRegistry;
import dev.replank.upgrade.ProviderReport;
import dev.replank.upgrade.Providers;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "status",
        description = {
            "Show the pools, and any upgrade under way.",
            "A node needs an update if it is behind the flags' target; with none, behind the unfinished upgrade's;"
                    + " with none, behind the control plane."
        },
        footer = {
            "  replank status",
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
            description = "One of ${COMPLETION-CANDIDATES}. Default: detected.",
            completionCandidates = CloudNames.class)
    @Nullable
    String platform;

    @Mixin
    CloudOptions cloud = new CloudOptions();

    @Mixin
    OutputOptions output = new OutputOptions();

    @Override
    public Integer call() {
        boolean json = output.isJson();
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
            ClusterStatus status = ClusterStatus.read(connection, report, nodes.target(), nodes.scope());
            if (json) {
                OutputOptions.print(
                        out(),
                        StatusJson.withAvailable(StatusJson.of(connection.contextName(), status), report, available));
            } else {
                StatusText text = new StatusText(out());
                text.print(connection.contextName(), status);
                text.printAvailable(report, available);
            }
        }
        return ExitCode.DONE;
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
