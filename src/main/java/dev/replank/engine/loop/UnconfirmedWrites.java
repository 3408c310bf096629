package dev.replank.engine.loop;

import dev.replank.engine.Action;
import dev.replank.engine.Outcome;
import dev.replank.engine.Outcome.Result;
import dev.replank.engine.Signal;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Writes whose reply was lost. Each counts as under way until its object has been read again, so the engine never
 * decides on a view that may lack the run's own change.
 */
final class UnconfirmedWrites {
    private static final Duration RETRY = Duration.ofSeconds(1);

    private final Map<String, List<Signal.Finished>> held = new LinkedHashMap<>();
    private final Map<Action.Reread, Instant> due = new LinkedHashMap<>();
    /** An engine may ask for reads too, and their outcomes are its own. */
    private final Set<Action.Reread> started = new HashSet<>();

    /** The outcomes that the engine may see, now that this action has ended. */
    List<Signal.Finished> resolve(Signal.Finished finished, Instant now) {
        Outcome outcome = finished.outcome();
        if (finished.action() instanceof Action.Reread reread && started.remove(reread)) {
            if (outcome.is(Result.UNANSWERED)) {
                due.put(reread, now.plus(RETRY));
                return List.of();
            }
            return Objects.requireNonNullElse(held.remove(reread.target().uid()), List.of());
        }
        if (finished.action() instanceof Action.Write write && outcome.is(Result.UNANSWERED)) {
            List<Signal.Finished> unanswered =
                    held.computeIfAbsent(write.target().uid(), unused -> new ArrayList<>());
            if (unanswered.isEmpty()) {
                due.put(new Action.Reread(write.target()), now);
            }
            unanswered.add(finished);
            return List.of();
        }
        return List.of(finished);
    }

    /** Starts the reads that are due, and returns when to wake: at {@code wake}, or earlier for the next read. */
    Instant startDueReads(World world, Instant wake) {
        Instant next = wake;
        Instant now = world.now();
        for (Map.Entry<Action.Reread, Instant> read : List.copyOf(due.entrySet())) {
            Instant at = read.getValue();
            if (!at.isAfter(now)) {
                started.add(read.getKey());
                world.start(read.getKey());
                due.remove(read.getKey());
            } else if (at.isBefore(next)) {
                next = at;
            }
        }
        return next;
    }
}
