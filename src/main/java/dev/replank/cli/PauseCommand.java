package dev.replank.cli;

import dev.replank.api.NodeUpgrade;
import dev.replank.api.Upgrade;
import dev.replank.cli.render.ExitCode;
import dev.replank.cli.render.HandoverText;
import dev.replank.kube.client.Connection;
import dev.replank.upgrade.Handover;
import dev.replank.upgrade.Refused;
import dev.replank.upgrade.Transitions;
import dev.replank.upgrade.UpgradeRunner;
import java.util.List;
import java.util.Objects;
import picocli.CommandLine.Command;

@Command(
        name = "pause",
        description = {
            "Let the node upgrades under way end, and start no more.",
            "It does not wait for them. The run that drives the upgrade then exits 4."
        },
        footer = {"  replank pause", "  replank resume --hooks ./hooks"})
final class PauseCommand extends ClusterCommand {

    @Override
    public Integer call() {
        try (Connection connection = connect()) {
            Transitions.Verdict verdict = UpgradeRunner.pause(connection);
            if (verdict instanceof Refused refused) {
                return refuse(refused);
            }
            Upgrade upgrade = Objects.requireNonNull(verdict.upgrade());
            List<String> open =
                    upgrade.status().turns().stream().map(NodeUpgrade::node).toList();
            Handover handover = Handover.read(connection, upgrade, this::tell);
            HandoverText text = new HandoverText(upgrade, handover, invocation());
            String state = handover.driver().isAbsent() ? " Left half done: " : " Still under way: ";
            print(upgrade.ref() + " is paused: it starts on no further node."
                    + (open.isEmpty() ? "" : state + String.join(", ", open) + "."));
            text.driver().forEach(this::print);
            text.advice().forEach(this::print);
        }
        return ExitCode.DONE;
    }
}
