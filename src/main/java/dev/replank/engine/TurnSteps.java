package dev.replank.engine;

import dev.replank.model.Action;
import dev.replank.model.Action.Call.Verb;
import dev.replank.model.Annotations;
import dev.replank.model.Halt;
import dev.replank.model.Mark;
import dev.replank.model.Node;
import dev.replank.model.Outcome;
import dev.replank.model.Outcome.Result;
import dev.replank.model.Pod;
import dev.replank.model.Request;
import dev.replank.model.Taint;
import dev.replank.model.Turn;
import dev.replank.model.Turn.Route;
import dev.replank.model.Turn.Step;
import dev.replank.model.View;
import dev.replank.model.Wait;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Takes each open turn through its steps. It acts only on the step that is recorded in the cluster, and returns the
 * next one to be recorded, so whoever reads that record after a crash repeats at most a call with the same id.
 */
final class TurnSteps {
    private final Agenda agenda;
    private final View view;
    private final Course course;
    private final NodeMarks marks;
    private final Recovery recovery;
    private final Arrival arrival;
    private final List<Drain> drains = new ArrayList<>();

    TurnSteps(Agenda agenda, Course course, NodeMarks marks, Recovery recovery) {
        this.agenda = agenda;
        this.view = agenda.view();
        this.course = course;
        this.marks = marks;
        this.recovery = recovery;
        this.arrival = new Arrival(agenda, course);
    }

    /** The turns that stay open, as they should be recorded next. */
    List<Turn> advance() {
        Map<Integer, Turn> open = new LinkedHashMap<>();
        course.turns().forEach(turn -> open.put(turn.number(), turn));
        for (Turn recorded : course.turns()) {
            Turn turn = Objects.requireNonNull(open.get(recorded.number()));
            Turn next = advance(turn, open.values());
            if (next != null) {
                open.put(turn.number(), next);
                continue;
            }
            open.remove(turn.number());
            Node taken = course.newNode(view, turn);
            if (taken != null && turn.route() != Route.IN_PLACE) {
                open.replaceAll((number, other) -> other.replacement().isEmpty()
                        ? other.withHorizon(other.horizon().knowing(taken.uid()))
                        : other);
            }
        }
        return List.copyOf(open.values());
    }

    /** The nodes that {@link #advance} found cordoned and due to be emptied. */
    List<Drain> drains() {
        return drains;
    }

    /** Null closes the turn. */
    private @Nullable Turn advance(Turn turn, Collection<Turn> open) {
        if (turn.successor().registered()
                && course.newNode(view, turn) == null
                && (turn.step() == Step.JOINING || turn.step() == Step.DRAINING)) {
            return call(course.discard(turn), turn) == null
                    ? turn
                    : turn.askingAgain(course.horizonOf(view, turn.old().pool()));
        }
        boolean oldMarked = markOld(turn);
        boolean marked = markNew(turn) && oldMarked;
        return switch (turn.step()) {
            case ADDING -> add(turn);
            case JOINING -> join(turn, open, marked);
            case DRAINING -> drain(turn, marked);
            case REMOVING -> takeDown(Verb.REMOVE_NODE, turn, marked);
            case DELETING -> delete(turn);
            case UPGRADING -> takeDown(Verb.UPGRADE_NODE, turn, marked);
            case RETURNING -> arrival.hasReturned(turn) ? turn.next() : turn;
            case SETTLING -> marked && hasSettled(turn) ? null : turn;
        };
    }

    private Turn add(Turn turn) {
        Outcome added = call(course.call(Verb.ADD_NODE, turn), turn);
        if (added == null) {
            return turn;
        }
        Node named = view.node(added.detail());
        if (named != null && !turn.horizon().isNew(named)) {
            agenda.halt(Halt.failure("add-node named " + named.ref()
                    + " as new, but it was there before. Its last line must be the name of the node that it adds"));
            return turn;
        }
        return turn.replacedBy(added.detail(), false).next();
    }

    private Turn join(Turn turn, Collection<Turn> open, boolean marked) {
        boolean namesPending = open.stream()
                .anyMatch(other -> other.step() == Step.ADDING
                        && agenda.outcome(course.call(Verb.ADD_NODE, other).key(), Result.DONE) != null);
        Node claimed = turn.replacement().isEmpty() && !namesPending ? arrival.unclaimed(turn, open) : null;
        if (claimed != null) {
            return turn.replacedBy(claimed.name(), true);
        }
        Turn seen = course.newNode(view, turn) == null ? turn : turn.replacedBy(turn.replacement(), true);
        return marked && arrival.hasJoined(seen) ? seen.next() : seen;
    }

    private @Nullable Turn drain(Turn recorded, boolean marked) {
        Turn turn = recorded.awaiting(recovery.awaitedOn(recorded.node(), recorded.awaited()));
        Node old = course.oldNode(view, turn);
        if (old != null && !old.cordoned()) {
            return turn;
        }
        boolean mayEvict = turn.route() != Route.ADD_FIRST || (arrival.hasJoined(turn) && arrival.runsItsDaemons(turn));
        Drain drain = new Drain(turn.node(), fateOf(turn), podsToMove(turn, old), mayEvict, turn.awaited());
        drains.add(drain);
        if (!(recovery.isComplete(drain) && drain.pods().isEmpty() && mayEvict && marked)) {
            return turn;
        }
        return old == null && turn.route() == Route.IN_PLACE ? null : turn.next();
    }

    private Turn takeDown(Verb verb, Turn turn, boolean marked) {
        Action.Key key = course.call(verb, turn).key();
        if (agenda.outcome(key, Result.DONE) == null && !agenda.seen().isUnderWay(key)) {
            if (!marked) {
                return turn;
            }
            if (podsToMove(turn, course.oldNode(view, turn)).stream().anyMatch(Pod::holdsMachine)) {
                return turn.at(Step.DRAINING);
            }
        }
        return call(course.call(verb, turn), turn) == null ? turn : turn.next();
    }

    private Turn delete(Turn turn) {
        Node old = course.oldNode(view, turn);
        if (old == null) {
            return turn.next();
        }
        Deadline deadline = new Deadline(
                turn.node(), "delete " + turn.number(), course.timeouts().node());
        Action delete = new Action.DeleteNode(old);
        if (old.meta().deleted() == null && agenda.outcome(delete.key(), Result.DONE) == null) {
            agenda.act(delete, deadline);
        } else {
            agenda.await(deadline.waitFor(old.ref(), old.ref() + " to be let go by its finalizers"));
        }
        return turn;
    }

    private boolean hasSettled(Turn turn) {
        Node node = course.newNode(view, turn);
        // Until the cordon's taint has gone too, the next drain would find no room here.
        if (node != null
                && !node.cordoned()
                && node.taints().stream().anyMatch(taint -> taint.key().equals(Taint.CORDONED.key()))) {
            agenda.await(new Wait(
                    "uncordon " + turn.number(),
                    turn.node(),
                    node.ref(),
                    node.ref() + " to be schedulable",
                    course.timeouts().node()));
            return false;
        }
        return arrival.runsItsDaemons(turn) && recovery.isComplete(turn.node(), turn.awaited());
    }

    /** The outcome once the platform has accepted the call; until then null. */
    private @Nullable Outcome call(Action.Call call, Turn turn) {
        Outcome accepted = agenda.outcome(call.key(), Result.DONE);
        if (accepted == null && agenda.act(call, turn.node(), call.limit())) {
            // The world ends the call at its limit, and that failure says more than a timeout here could.
            agenda.linger(new Wait(
                    "call " + call.id(),
                    turn.node(),
                    call.subject(),
                    "the platform to " + call.describe(),
                    call.limit()));
        }
        return accepted;
    }

    /** Once a node has vanished, nothing is left to confirm that its terminating pods have stopped. */
    private List<Pod> podsToMove(Turn turn, @Nullable Node old) {
        if (old == null && view.node(turn.node()) != null) {
            return List.of();
        }
        return view.podsOn(turn.node()).stream()
                .filter(pod -> !pod.belongsToNode() && !(pod.terminating() && (pod.finished() || old == null)))
                .toList();
    }

    private boolean markOld(Turn turn) {
        Node old = course.oldNode(view, turn);
        if (old == null || turn.reached(Step.DELETING) || turn.reached(Step.SETTLING)) {
            return true;
        }
        Set<Mark> wanted = turn.reached(Step.DRAINING) ? Set.of(Mark.TAINT, Mark.CORDON) : Set.of(Mark.TAINT);
        // An autoscaler would take a machine that is empty for its upgrade as one that is not needed.
        if (turn.route() == Route.IN_PLACE) {
            wanted = Set.of(Mark.TAINT, Mark.CORDON, Mark.HOLD);
        }
        return marks.set(old, Mark.set(old, wanted), turn.node());
    }

    private boolean markNew(Turn turn) {
        Node node = course.newNode(view, turn);
        boolean inPlace = turn.route() == Route.IN_PLACE;
        if (node == null || (inPlace && turn.step() != Step.SETTLING)) {
            return true;
        }
        Request.Target target = course.request().target();
        Set<Mark> wanted = EnumSet.noneOf(Mark.class);
        if (!inPlace) {
            wanted.add(Mark.HOLD);
        }
        if (target.replaceAll() && !course.start().horizon().isNew(node)) {
            wanted.add(Mark.DONE);
        }
        Node marked = Mark.set(node, wanted);
        if (!target.image().isEmpty()) {
            marked = marked.withMeta(marked.meta().withAnnotation(Annotations.IMAGE, target.image()));
        }
        return marks.set(node, marked, turn.node());
    }

    private static Drain.Fate fateOf(Turn turn) {
        return switch (turn.route()) {
            case ADD_FIRST -> Drain.Fate.REMOVED;
            case REMOVE_FIRST -> Drain.Fate.REPLACED;
            case IN_PLACE -> Drain.Fate.RETURNS;
        };
    }
}
