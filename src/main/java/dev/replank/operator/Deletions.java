package dev.replank.operator;

import com.fasterxml.jackson.databind.JsonNode;
import dev.replank.kube.Ticket;
import dev.replank.model.Turn;
import dev.replank.model.Upgrade;
import dev.replank.model.Words;
import dev.replank.rules.Colours;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Logs what an Upgrade that is deleted half-way may leave behind, whether or not a run drives it, as its record goes with it. */
final class Deletions {
    private final Consumer<String> log;

    /** By UID, the last record of each upgrade that is under way; a readable one, if there has been any. */
    private final Map<String, Ticket> records = new HashMap<>();

    private final Set<String> logged = new HashSet<>();

    Deletions(Consumer<String> log) {
        this.log = log;
    }

    void see(List<Ticket> all) {
        for (Ticket ticket : all) {
            if (ticket.finished()) {
                records.remove(ticket.uid());
            } else if (ticket.begun()) {
                records.merge(ticket.uid(), ticket, (last, now) -> now.upgrade() == null ? last : now);
            }
        }
        Map<String, Boolean> deleting = all.stream().collect(Collectors.toMap(Ticket::uid, Ticket::deleting));
        records.forEach((uid, record) -> {
            if (deleting.getOrDefault(uid, true) && logged.add(uid)) {
                report(record);
            }
        });
        records.keySet().retainAll(deleting.keySet());
        logged.retainAll(deleting.keySet());
    }

    private void report(Ticket record) {
        log.accept(
                "Warning: " + record.ref()
                        + " was deleted before it finished. No later upgrade removes what it added, or restores what it changed.");
        Upgrade upgrade = record.upgrade();
        if (upgrade == null) {
            log.accept("  Its last status was " + record.json().path("status"));
            return;
        }
        upgrade.progress().turns().forEach(turn -> log.accept("  " + describe(turn)));
        if (upgrade.request().isBlueGreen() && upgrade.progress().stage().shift() != null) {
            log.accept("  Both colours may be left: " + Colours.of(upgrade).title(Colours.Side.BLUE) + " and "
                    + Colours.of(upgrade).title(Colours.Side.GREEN) + ".");
        }
        JsonNode notes = record.json().at("/status/notes");
        if (!notes.isEmpty()) {
            log.accept("  Its platform's notes were " + notes);
        }
    }

    private static String describe(Turn turn) {
        String where = "Node " + turn.node() + " was at the step " + Words.of(turn.step()) + ".";
        if (turn.route().surges() && !turn.reached(Turn.Step.DELETING)) {
            return where + " Pool " + turn.old().pool() + " may have an extra machine"
                    + (turn.replacement().isEmpty() ? "." : ": " + turn.replacement() + " was added for that node.");
        }
        return turn.route() == Turn.Route.REMOVE_FIRST
                        && turn.reached(Turn.Step.REMOVING)
                        && !turn.successor().registered()
                ? where + " Pool " + turn.old().pool() + " may lack a machine."
                : where;
    }
}
