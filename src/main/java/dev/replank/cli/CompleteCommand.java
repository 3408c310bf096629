package dev.replank.cli;

import dev.replank.engine.UpgradeEngine;
import dev.replank.kube.Connection;
import dev.replank.kube.Lister;
import dev.replank.model.Finding;
import dev.replank.model.Mark;
import dev.replank.model.Request;
import dev.replank.model.Shift;
import dev.replank.model.Upgrade;
import dev.replank.model.View;
import dev.replank.rules.Colours;
import java.io.PrintWriter;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** {@code replank complete}. */
@Command(
        name = "complete",
        description = {
            "End a blue-green upgrade whose pods are on green, by removing blue.",
            "It refuses while a workload is pinned to blue. Afterwards there is no rollback."
        },
        footerHeading = "%nExample:%n",
        footer = "  replank complete --hooks ./hooks")
@SuppressWarnings("NullAway.Init") // picocli sets the annotated fields.
final class CompleteCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Mixin
    RunOptions run;

    @Mixin
    RequestOptions options;

    @Mixin
    ClusterOptions cluster;

    @Override
    public Integer call() {
        PrintWriter out = spec.commandLine().getOut();
        PrintWriter err = spec.commandLine().getErr();
        try (Connection connection = cluster.connect()) {
            View view = new Lister(connection).read(UpgradeEngine.KINDS, Set.of());
            Upgrade upgrade = view.unfinishedUpgrade().orElse(null);
            if (upgrade == null) {
                return WaysOn.nothingToSteer(out);
            }
            Request request = options.amending(upgrade.request()).steered(new Request.Steering(false, false, "", true));

            String obstacle = obstacle(view, upgrade);
            if (request.isBlueGreen()) {
                ColourText.print(out, view, upgrade);
            }
            if (obstacle != null) {
                err.println(Terminal.plain("Blocked: " + upgrade.ref() + " cannot be completed, as " + obstacle
                        + " Nothing was changed."));
                return ExitCode.BLOCKED;
            }
            String question = "Complete " + upgrade.ref() + " in context " + connection.contextName() + "? Pool "
                    + Colours.of(upgrade).title(Colours.Side.BLUE) + " is given up, which cannot be undone.";
            return run.run(connection, cluster, request, question, ExitCode.USAGE);
        }
    }

    private static @Nullable String obstacle(View view, Upgrade upgrade) {
        if (!upgrade.request().isBlueGreen()) {
            return "it is not blue-green. Carry it on with " + view.invocation().steer("resume") + ".";
        }
        if (upgrade.request().steering().rollback() && !upgrade.progress().isPastReturn()) {
            return "it is being rolled back. Finish that with "
                    + view.invocation().steer("rollback") + ".";
        }
        Colours colours = Colours.of(upgrade);
        Shift shift = upgrade.progress().stage().shift();
        if (shift == null
                || (shift.step() != Shift.Step.WAITING
                        && !shift.isPastReturn()
                        && !colours.nodes(view, Colours.Side.BLUE).stream().allMatch(Mark.VACATED::holdsFor))) {
            return "its pods have not all been moved to green. Carry it on with "
                    + view.invocation().steer("resume") + ".";
        }
        List<Finding> pins = ColourText.pins(view, upgrade);
        return pins.isEmpty()
                ? null
                : pins.get(0).object() + (pins.size() == 1 ? " is" : " and " + (pins.size() - 1) + " more are")
                        + " pinned to " + colours.title(Colours.Side.BLUE) + ".";
    }
}
