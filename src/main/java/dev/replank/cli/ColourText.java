package dev.replank.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.model.Finding;
import dev.replank.model.Shift;
import dev.replank.model.Upgrade;
import dev.replank.model.View;
import dev.replank.model.Words;
import dev.replank.rules.Colours;
import dev.replank.rules.Colours.Side;
import java.io.PrintWriter;
import java.util.List;

/** Where the pods of a blue-green upgrade stand. */
final class ColourText {
    private ColourText() {}

    /** The workloads that cannot leave the colour that pods are leaving. */
    static List<Finding> pins(View view, Upgrade upgrade) {
        return Colours.of(upgrade).pinned(view, upgrade.progress().rollingBack() ? Side.GREEN : Side.BLUE);
    }

    static void print(PrintWriter out, View view, Upgrade upgrade) {
        Colours colours = Colours.of(upgrade);
        out.println(Terminal.plain(
                "Blue " + count(view, colours, Side.BLUE) + " Green " + count(view, colours, Side.GREEN)));
        pins(view, upgrade).forEach(pin -> HaltReport.lines(pin).forEach(out::println));
    }

    static void fill(ObjectNode json, View view, Upgrade upgrade, Shift shift) {
        Colours colours = Colours.of(upgrade);
        json.put("step", Words.of(shift.step())).put("made", shift.made());
        for (Side side : Side.values()) {
            ArrayNode pools = json.putObject(Words.of(side))
                    .put("pool", colours.title(side))
                    .put("nodes", colours.nodes(view, side).size())
                    .put("pods", colours.pods(view, side).size())
                    .putArray("pools");
            colours.names(side).forEach(pools::add);
        }
        ArrayNode pinned = json.putArray("pinned");
        pins(view, upgrade)
                .forEach(pin -> pinned.addObject()
                        .put("object", pin.object().toString())
                        .put("fix", pin.fix()));
    }

    private static String count(View view, Colours colours, Side side) {
        return "(" + colours.title(side) + "): "
                + Words.count(colours.pods(view, side).size(), "pod") + " on "
                + Words.count(colours.nodes(view, side).size(), "node") + ".";
    }
}
