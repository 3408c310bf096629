package dev.replank.engine;

import dev.replank.model.Action;
import dev.replank.model.Action.Call.Verb;
import dev.replank.model.Outcome;
import dev.replank.model.Outcome.Result;
import dev.replank.model.Timer;
import dev.replank.model.Turn;
import dev.replank.model.Wait;
import dev.replank.model.Words;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Requests to the platform. */
final class Calls {
    private final Agenda agenda;
    private final Course course;
    private final Set<Integer> held = new HashSet<>();

    Calls(Agenda agenda, Course course) {
        this.agenda = agenda;
        this.course = course;
    }

    /** The outcome once the platform has accepted the call; until then null. A failure halts the run. */
    @Nullable
    Outcome make(Action.Call call, Turn turn) {
        return make(call, turn.node());
    }

    /** The same, on behalf of a node or of none. */
    @Nullable
    Outcome make(Action.Call call, String node) {
        Outcome accepted = agenda.outcome(call.key(), Result.DONE);
        if (accepted == null && agenda.act(call, node, call.limit())) {
            // The world ends the call at its limit, and that failure says more than a timeout here could.
            agenda.linger(new Wait(
                    Timer.of(Timer.Purpose.CALL, call),
                    node,
                    call.subject(),
                    "the platform to " + call.describe(),
                    call.limit()));
        }
        return accepted;
    }

    /** Whether a call about the cluster as a whole is done, or is not one that this platform has. */
    boolean doIfOffered(Verb verb) {
        return !course.driver().offers(verb) || make(course.call(verb), "") != null;
    }

    /** Whether an optional hook lets the turn go on. One that says no is asked again until its deadline. */
    boolean pass(Verb gate, Turn turn) {
        Action.Call call = course.call(gate, turn);
        if (pass(call, turn.node())) {
            return true;
        }
        if (agenda.seen().lastAttempt(call.key()) != null || turn.is(Turn.Flag.HELD)) {
            held.add(turn.number());
        }
        return false;
    }

    /** The same, on behalf of a node or of none. */
    boolean pass(Action.Call gate, String node) {
        if (!course.driver().offers(gate.verb()) || agenda.outcome(gate.key(), Result.DONE) != null) {
            return true;
        }
        Observations.Attempt last = agenda.seen().lastAttempt(gate.key());
        agenda.insist(gate);
        agenda.await(new Wait(
                Timer.of(Timer.Purpose.HOOK, gate),
                node,
                gate.subject(),
                "the hook " + Words.of(gate.verb()) + " to pass" + (gate.node().isEmpty() ? "" : " for " + gate.node())
                        + (last == null ? "" : ": " + last.outcome().detail()),
                gate.limit()));
        return false;
    }

    /** Whether a hook has held the turn in this decision. */
    boolean isHeld(Turn turn) {
        return held.contains(turn.number());
    }

    boolean ended(Verb verb, Turn turn, Result result) {
        return agenda.outcome(course.call(verb, turn).key(), result) != null;
    }

    /** Whether the call is under way, or has been accepted. */
    boolean isMade(Verb verb, Turn turn) {
        return ended(verb, turn, Result.DONE)
                || agenda.seen().isUnderWay(course.call(verb, turn).key());
    }
}
