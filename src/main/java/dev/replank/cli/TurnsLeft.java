package dev.replank.cli;

import dev.replank.model.Mark;
import dev.replank.model.Node;
import dev.replank.model.Progress;
import dev.replank.model.Request;
import dev.replank.model.Shift;
import dev.replank.model.Strategy;
import dev.replank.model.Turn;
import dev.replank.model.Upgrade;
import dev.replank.model.View;
import dev.replank.rules.Colours;
import dev.replank.rules.Outdated;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Counts the turns that a run has yet to begin. */
final class TurnsLeft {
    private TurnsLeft() {}

    static int of(View view, Upgrade upgrade) {
        Progress progress = upgrade.progress();
        Request request = upgrade.request();
        Shift shift = progress.stage().shift();
        if (progress.phase() == Progress.Phase.FINISHING
                || upgrade.finished()
                || request.pace().strategy() == Strategy.PLATFORM) {
            return 0;
        }
        if (!request.isBlueGreen()) {
            Outdated outdated = Outdated.of(view, upgrade);
            return notOpen(
                    view.nodes().stream().filter(node -> outdated.groupOf(node) != null), progress.turns().stream());
        }
        if (shift == null) {
            return 0;
        }
        Colours colours = Colours.of(upgrade);
        boolean back = progress.rollingBack();
        List<Node> nodes = colours.nodes(view, back ? Colours.Side.GREEN : Colours.Side.BLUE);
        boolean copies = !back && shift.made() && shift.step() == Shift.Step.BUILDING && progress.turnsStarted() > 0;
        boolean vacates = back || !shift.isPastReturn();
        boolean removes = back
                ? shift.made()
                : shift.removes()
                        && (shift.isPastReturn()
                                || request.steering().complete()
                                || !request.green().soak().isZero());
        return (copies
                        ? notOpen(
                                nodes.stream().filter(node -> !Mark.COPIED.holdsFor(node)),
                                on(Turn.Route.COPY, progress))
                        : 0)
                + (vacates
                        ? notOpen(
                                nodes.stream().filter(node -> !Mark.VACATED.holdsFor(node)),
                                on(Turn.Route.VACATE, progress))
                        : 0)
                + (removes
                        ? notOpen(
                                nodes.stream().filter(node -> !Mark.RETIRED.holdsFor(node)),
                                progress.turns().stream()
                                        .filter(turn -> turn.route().onlyRemoves()))
                        : 0);
    }

    private static Stream<Turn> on(Turn.Route route, Progress progress) {
        return progress.turns().stream().filter(turn -> turn.route() == route);
    }

    private static int notOpen(Stream<Node> nodes, Stream<Turn> turns) {
        Set<String> open = new HashSet<>();
        turns.forEach(turn -> open.addAll(List.of(turn.node(), turn.replacement())));
        return (int) nodes.filter(node -> !open.contains(node.name())).count();
    }
}
