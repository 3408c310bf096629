package dev.replank.cli;

import dev.replank.cli.options.ConfirmOptions;
import dev.replank.cli.options.OutputOptions;
import dev.replank.cli.render.ExitCode;
import dev.replank.cli.render.HistoryPrinter;
import dev.replank.kube.UpgradeResource;
import dev.replank.kube.client.Connection;
import dev.replank.text.BadInput;
import dev.replank.text.Words;
import dev.replank.upgrade.History;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "history",
        description = {"List the cluster's upgrades and rollbacks, oldest first.", "It changes nothing without --prune."
        },
        footer = {"  replank history", "  replank history -o json", "  replank history --prune 10"})
final class HistoryCommand extends ClusterCommand {
    @Option(
            names = "--prune",
            paramLabel = "N",
            description = "Keep the last N finished upgrades, and delete the older ones that the command line made.")
    @Nullable
    Integer keep;

    @Mixin
    OutputOptions output = new OutputOptions();

    @Mixin
    ConfirmOptions confirm = new ConfirmOptions();

    @Override
    public Integer call() {
        boolean json = output.isJson();
        if (keep != null && keep < 0) {
            throw new BadInput(
                    "--prune is " + keep + ". Give the number of finished upgrades to keep, which is 0 or more.");
        }
        try (Connection connection = connect()) {
            History history = History.read(connection);
            List<UpgradeResource> shown = keep == null ? history.all() : history.beyond(keep);
            HistoryPrinter printer = new HistoryPrinter(history);
            if (json) {
                OutputOptions.print(out(), printer.json(connection.contextName(), shown));
            } else if (!shown.isEmpty()) {
                printer.print(out(), shown);
            }
            if (shown.isEmpty()) {
                tell(
                        keep == null
                                ? "Context " + connection.contextName() + " has no record of an upgrade."
                                : "Nothing to prune.");
                return ExitCode.DONE;
            }
            return keep == null ? ExitCode.DONE : prune(connection, shown);
        }
    }

    private int prune(Connection connection, List<UpgradeResource> going) {
        out().flush();
        int answer = confirm.ask(
                err(),
                "Delete " + Words.count(going.size(), "record") + " from context " + connection.contextName()
                        + "? An upgrade whose record is gone cannot be rolled back.");
        if (answer != ExitCode.DONE) {
            return answer;
        }
        for (UpgradeResource resource : going) {
            // The later records stay with it, or it could pass for the latest.
            if (!History.delete(connection, resource)) {
                tell(
                        resource.ref()
                                + " has changed since it was shown, so it and the later ones stay. Run the same command again.");
                return ExitCode.FAILED;
            }
            tell("Deleted " + resource.ref() + ".");
        }
        return ExitCode.DONE;
    }
}
