package dev.replank.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.model.Finding;
import dev.replank.model.Request;
import dev.replank.model.Shift;
import dev.replank.model.Upgrade;
import dev.replank.model.View;
import dev.replank.model.Words;
import dev.replank.rules.Colours;
import java.io.PrintWriter;
import java.util.List;

/** Where the pods of a blue-green upgrade stand. */
final class ColourText {
    private ColourText() {}

    static String count(View view, Request request) {
        Colours colours = Colours.of(request);
        return Terminal.plain("Blue (" + colours.blue() + "): " + count(view, colours, colours.blue()) + ". Green ("
                + colours.green() + "): " + count(view, colours, colours.green()) + ".");
    }

    /** The workloads that cannot leave the colour that pods are leaving. */
    static List<Finding> pins(View view, Upgrade upgrade) {
        Colours colours = Colours.of(upgrade.request());
        return colours.pins(view, upgrade.progress().rollingBack() ? colours.green() : colours.blue())
                .findings();
    }

    static void print(PrintWriter out, View view, Upgrade upgrade) {
        out.println(count(view, upgrade.request()));
        pins(view, upgrade).forEach(pin -> HaltReport.lines(pin).forEach(out::println));
    }

    static void fill(ObjectNode json, View view, Upgrade upgrade, Shift shift) {
        Colours colours = Colours.of(upgrade.request());
        json.put("step", Words.of(shift.step())).put("made", shift.made());
        fill(json.putObject("blue"), view, colours, colours.blue());
        fill(json.putObject("green"), view, colours, colours.green());
        ArrayNode pinned = json.putArray("pinned");
        pins(view, upgrade)
                .forEach(pin -> pinned.addObject()
                        .put("object", pin.object().toString())
                        .put("fix", pin.fix()));
    }

    private static void fill(ObjectNode json, View view, Colours colours, String pool) {
        json.put("pool", pool)
                .put("nodes", colours.nodes(view, pool).size())
                .put("pods", colours.pods(view, pool).size());
    }

    private static String count(View view, Colours colours, String pool) {
        return Words.count(colours.pods(view, pool).size(), "pod") + " on "
                + Words.count(colours.nodes(view, pool).size(), "node");
    }
}
