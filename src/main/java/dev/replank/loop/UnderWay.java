package dev.replank.loop;

import dev.replank.engine.Observations;
import dev.replank.model.Action;
import dev.replank.model.Pod;
import dev.replank.model.Ref;
import dev.replank.model.Turn;
import dev.replank.model.View;
import dev.replank.model.Words;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Says what a run is doing at this moment, which is where to look for the cause of an alarm. */
final class UnderWay {
    private UnderWay() {}

    /** A line for each open turn, and one for each pod that is leaving its node or has left it. */
    static String describe(View view, Observations seen) {
        List<String> lines = new ArrayList<>();
        for (Turn turn : view.unfinishedUpgrade()
                .map(upgrade -> upgrade.progress().turns())
                .orElse(List.of())) {
            lines.add("Under way: " + Ref.node(turn.node()) + ", " + Words.of(turn.step()) + ".");
            Map<Ref, String> moves = new TreeMap<>();
            view.podsOn(turn.node()).stream()
                    .filter(Pod::released)
                    .forEach(pod -> moves.put(pod.ref(), "is released, and its replacement is starting"));
            for (Action.Write departure : seen.departures(turn.node())) {
                boolean there = view.get(departure.subject()) instanceof Pod pod
                        && pod.uid().equals(departure.target().uid());
                moves.put(departure.subject(), there ? "is being evicted" : "was evicted");
            }
            moves.forEach((pod, state) -> lines.add("  " + pod + " " + state + "."));
        }
        return lines.isEmpty() ? "No node's turn was under way." : String.join("\n", lines);
    }
}
