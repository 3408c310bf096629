package dev.replank.cli;

import dev.replank.model.BadInput;
import dev.replank.model.Progress;
import dev.replank.model.Request;
import dev.replank.model.Shift;
import dev.replank.model.Strategy;
import dev.replank.model.Turn;
import dev.replank.model.Upgrade;
import dev.replank.model.View;
import dev.replank.model.Words;
import dev.replank.rules.Colours;
import dev.replank.rules.Outdated;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Says what a rollback will do, and what it cannot undo. Refuses one whose result could not be shown. */
final class RollbackText {
    private RollbackText() {}

    static void print(PrintWriter out, View view, Upgrade upgrade, Request request) {
        Progress progress = upgrade.progress();
        Shift shift = progress.stage().shift();
        if (shift != null) {
            Colours colours = Colours.of(upgrade);
            out.println(Terminal.plain("The pods go back to pool " + colours.title(Colours.Side.BLUE) + ", and "
                    + colours.title(Colours.Side.GREEN)
                    + (shift.made() ? " is removed." : " stays, as it was there before.")));
            out.println("Pods that were moved stay new pods"
                    + (progress.movesControlPlane() ? ", and the control plane does not go back." : "."));
            return;
        }
        Progress.Start start = progress.start();
        Outdated upgraded = Outdated.back(upgrade);
        Set<String> surplus = new TreeSet<>();
        List<String> lines = new ArrayList<>();
        for (Turn turn : progress.turns()) {
            if (turn.route() == Turn.Route.ADD_FIRST && !turn.is(Turn.Flag.BACK) && !turn.reached(Turn.Step.REMOVING)) {
                surplus.add(turn.replacement());
                lines.add(turn.node() + " stays, and "
                        + (turn.replacement().isEmpty()
                                ? "any machine added for it"
                                : turn.replacement() + ", which was added for it,")
                        + " is removed.");
            }
        }

        for (Progress.Pool pool : start == null ? List.<Progress.Pool>of() : start.pools()) {
            long nodes = view.nodesBy(upgraded).getOrDefault(pool.name(), Collections.emptyNavigableSet()).stream()
                    .filter(node -> !surplus.contains(node.name()))
                    .count();
            long underWay = progress.turns().stream()
                    .filter(turn -> turn.old().pool().equals(pool.name())
                            && turn.step() != Turn.Step.DRAINING
                            && !turn.route().surges())
                    .count();
            String image = request.steering().rollbackImage().isEmpty()
                    ? pool.image()
                    : request.steering().rollbackImage();
            if (nodes + underWay > 0) {
                lines.add("Pool " + pool.name() + " returns to " + pool.version()
                        + (image.isEmpty() ? "" : " on " + image) + ".");
                if (image.isEmpty() && !request.target().image().isEmpty()) {
                    throw new BadInput("the image that pool " + pool.name()
                            + " ran before is not known, so its nodes would be rebuilt on "
                            + request.target().image()
                            + " again. Name the old one with --to-image ID. Nothing was changed.");
                }
            }
        }
        if (lines.isEmpty()) {
            lines.add("No node needs to change, so the upgrade is only closed.");
        }
        lines.add("What cannot be undone:");
        lines.add("  Pods that were moved stay new pods, and their emptyDir data is gone.");
        if (request.pace().strategy() == Strategy.SURGE) {
            lines.add(
                    "  Machines that were removed do not come back, nor does their local data: new ones take their place.");
        }
        if (progress.movesControlPlane()) {
            lines.add("  The control plane does not go back. Its upgrade stays as far as it has come.");
        }
        if (!progress.forced().isEmpty()) {
            lines.add("  " + Words.count(progress.forced().size(), "pod") + " had been deleted by force.");
        }

        lines.forEach(line -> out.println(Terminal.plain(line)));
    }
}
