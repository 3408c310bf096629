package dev.replank.engine;

import dev.replank.model.Action;
import dev.replank.model.Durations;
import dev.replank.model.Ending;
import dev.replank.model.Halt;
import dev.replank.model.Node;
import dev.replank.model.Pod;
import dev.replank.model.Ref;
import dev.replank.model.Timer;
import java.time.Duration;
import java.util.List;
import java.util.Set;

/** Ends a run that stops short: it settles the released pods, and gives the last writes a moment to land. */
final class Retreat {
    private static final Duration MOST_PATIENCE = Duration.ofSeconds(30);
    private static final Duration LEAST_PATIENCE = Duration.ofSeconds(4);

    private Retreat() {}

    /** For a caller with no marks of its own to undo. */
    static Decision decide(Agenda agenda, Releases releases, Halt halt, boolean tidy, Duration readyTimeout) {
        return decide(agenda, releases, halt, tidy, List.of(), readyTimeout);
    }

    /** The caller is tidy once its own marks are all undone, and its record is written. */
    static Decision decide(
            Agenda agenda, Releases releases, Halt halt, boolean tidy, List<Node> marked, Duration readyTimeout) {
        boolean hurried = halt.cause() == Halt.Cause.INTERRUPT;
        Duration patience = Durations.longer(LEAST_PATIENCE, Durations.shorter(MOST_PATIENCE, readyTimeout));
        Timer timer = Timer.ofRun(Timer.Purpose.STOPPING, Ref.CONTROL_PLANE);
        agenda.restartOnProgress(timer, Set.of(hurried));
        Deadline deadline = new Deadline("", timer, hurried ? LEAST_PATIENCE : patience);
        List<Pod> released = releases.own();
        released.forEach(pod -> releases.settle(pod, deadline));
        boolean writing = agenda.seen().underWay().stream().anyMatch(action -> !(action instanceof Action.Call));
        boolean outOfTime = agenda.hasRun(deadline.timer(), deadline.limit());
        // A call to the platform has a deadline of its own, and is better not cut off. Its own update
        // is only watched, and goes on either way.
        boolean calling = !hurried && agenda.seen().underWay().stream().anyMatch(Retreat::changesAMachine);
        if (!calling && (outOfTime || (tidy && released.isEmpty() && !writing))) {
            Leftovers.nameMarked(agenda, marked);
            return agenda.end(new Ending(halt, released));
        }
        return agenda.decision();
    }

    private static boolean changesAMachine(Action action) {
        return action instanceof Action.Call call
                && !call.verb().isGate()
                && !call.verb().isQuestion()
                && call.verb() != Action.Call.Verb.ROLL_POOL;
    }
}
