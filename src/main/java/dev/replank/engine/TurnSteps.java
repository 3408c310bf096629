package dev.replank.engine;

import dev.replank.model.Action.Call.Verb;
import dev.replank.model.Halt;
import dev.replank.model.Mark;
import dev.replank.model.Node;
import dev.replank.model.Outcome;
import dev.replank.model.Outcome.Result;
import dev.replank.model.Pod;
import dev.replank.model.Ref;
import dev.replank.model.Ruling;
import dev.replank.model.Timer;
import dev.replank.model.Turn;
import dev.replank.model.Turn.Flag;
import dev.replank.model.Turn.Route;
import dev.replank.model.Turn.Step;
import dev.replank.model.View;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Takes each open turn through its steps. It acts only on the step that is recorded in the cluster, and returns the
 * next one to be recorded, so whoever reads that record after a crash repeats at most a call with the same id.
 */
final class TurnSteps {
    private final Agenda agenda;
    private final View view;
    private final Course course;
    private final TurnMarks marks;
    private final Recovery recovery;
    private final Arrival arrival;
    private final Calls calls;
    private final Reversal reversal;
    private final Preparation preparation;
    private final boolean harmed;
    private final List<Drain> drains = new ArrayList<>();

    /** While the upgrade has done harm, no turn cordons its node, evicts a pod or takes a machine down. */
    TurnSteps(Agenda agenda, Course course, NodeMarks marks, Recovery recovery, boolean harmed) {
        this.harmed = harmed;
        this.agenda = agenda;
        this.view = agenda.view();
        this.course = course;
        this.marks = new TurnMarks(view, course, marks);
        this.recovery = recovery;
        this.arrival = new Arrival(agenda, course);
        this.calls = new Calls(agenda, course);
        this.reversal = new Reversal(agenda, course, calls);
        this.preparation = new Preparation(agenda, course, calls);
    }

    /** The turns that stay open, as they should be recorded next. */
    List<Turn> advance() {
        Map<Integer, Turn> open = new LinkedHashMap<>();
        course.turns().forEach(turn -> open.put(turn.number(), turn));
        for (Turn recorded : course.turns()) {
            Turn turn = Objects.requireNonNull(open.get(recorded.number()));
            Turn next = redirect(turn, open.values());
            if (turn.equals(next) && !turn.is(Flag.SKIPPED) && !reversal.holds(turn, open.values())) {
                next = step(turn, open.values());
            }
            if (next == null) {
                open.remove(turn.number());
            } else {
                boolean overdue = next.is(Flag.OVERDUE) && next.step() == turn.step();
                open.put(
                        turn.number(),
                        next.flagged(Flag.HELD, calls.isHeld(turn)).flagged(Flag.OVERDUE, overdue));
            }
            Node taken = turn.route() == Route.IN_PLACE ? null : course.newNode(view, turn);
            if (taken != null && (next == null || next.replacement().isEmpty())) {
                // No turn names this node any more, and none may claim it as its own new one.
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

    /** The turn itself if it goes on as it was. Here and below, null closes it. */
    private @Nullable Turn redirect(Turn turn, Collection<Turn> open) {
        if (turn.is(Flag.SKIPPED)) {
            if (!marks.onSkipped(turn)) {
                return turn;
            }
            return turn.route() == Route.ADD_FIRST ? reversal.onSuccessor(turn, Route.WITHDRAW) : null;
        }
        return course.rollingBack() && !turn.is(Flag.BACK) ? reversal.of(turn, open) : turn;
    }

    private @Nullable Turn step(Turn turn, Collection<Turn> open) {
        if (lacksImageToGoBackTo(turn)) {
            agenda.halt(
                    Halt.failure(
                            "the image that pool " + turn.old().pool()
                                    + " ran before is not known, so its nodes cannot be taken back to it. Name it with --to-image, or spec.rollbackImage"));
            return turn;
        }
        boolean counted = turn.step() == Step.JOINING || turn.step() == Step.DRAINING;
        if (counted && turn.successor().registered() && course.newNode(view, turn) == null) {
            return calls.make(course.discard(turn), turn) == null
                    ? turn
                    : turn.askingAgain(course.horizonOf(view, turn.old().pool()));
        }
        boolean mayCordon =
                turn.step() != Step.DRAINING || hasBegunDraining(turn) || (!harmed && preparation.isComplete(turn));
        boolean oldMarked = marks.onOld(turn, mayCordon);
        boolean marked = marks.onNew(turn) && oldMarked;
        return switch (turn.step()) {
            case ADDING -> add(turn, open);
            case JOINING -> join(turn, open, marked);
            case DRAINING -> mayCordon ? drain(turn, marked) : turn;
            case REMOVING ->
                takeDown(isReplacedUnasked(turn) ? Verb.REPLACE_CONTROL_PLANE_NODE : Verb.REMOVE_NODE, turn, marked);
            case DELETING -> delete(turn);
            case UPGRADING -> takeDown(Verb.UPGRADE_NODE, turn, marked);
            case RETURNING -> arrival.hasReturned(turn) ? turn.next() : turn;
            case SETTLING -> marked ? settle(turn) : turn;
            case SOAKING ->
                course.rollingBack()
                                || (new Canary(agenda, course).hasPassed(turn, course.newNode(view, turn)) && !harmed)
                        ? null
                        : turn;
        };
    }

    /** With no image, the platform would rebuild the node on the very one that is being rolled back. */
    private boolean lacksImageToGoBackTo(Turn turn) {
        return turn.is(Flag.BACK)
                && !turn.route().onlyRemoves()
                && turn.route() != Route.VACATE
                && !course.request().target().image().isEmpty()
                && course.goalOf(turn).image().isEmpty()
                && !Ruling.areGiven(view);
    }

    private boolean isReplacedUnasked(Turn turn) {
        return turn.route() == Route.REMOVE_FIRST
                && course.isReplacedUnasked(turn.old().pool());
    }

    private boolean hasBegunDraining(Turn turn) {
        Node old = course.oldNode(view, turn);
        if (old != null && turn.route() == Route.VACATE) {
            // A whole colour is cordoned at once, so there the cordon shows nothing.
            return view.podsOn(old.name()).stream().anyMatch(Pod::released);
        }
        return old == null || Mark.on(old).contains(Mark.CORDON);
    }

    private Turn add(Turn turn, Collection<Turn> open) {

        if (isReplacedUnasked(turn)) {
            return turn.next();
        }
        Outcome added = calls.make(course.call(Verb.ADD_NODE, turn), turn);
        if (added == null) {
            return turn;
        }
        if (course.isNotNew(view, added.detail(), turn, open)) {
            agenda.halt(Halt.failure("add-node named " + Ref.node(added.detail())
                    + " as new, but it was there before. Its last line must be the name of the node that it adds"));
            return turn;
        }
        return turn.replacedBy(added.detail(), false).next();
    }

    private Turn join(Turn turn, Collection<Turn> open, boolean marked) {
        boolean namesPending = open.stream()
                .anyMatch(other -> other.step() == Step.ADDING && calls.ended(Verb.ADD_NODE, other, Result.DONE));
        Node claimed =
                turn.replacement().isEmpty() && !namesPending ? new NewNodes(view, course).candidate(turn, open) : null;
        if (claimed != null) {
            return turn.claiming(claimed);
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
        boolean mayEvict =
                (turn.route() != Route.ADD_FIRST || (arrival.hasJoined(turn) && arrival.runsItsDaemons(turn)))
                        && !harmed;
        Drain drain = new Drain(
                turn.node(),
                Timer.OfTurn.of(turn),
                fateOf(turn),
                podsToMove(turn, old),
                mayEvict,
                turn.awaited(),
                course.rollingBack());
        drains.add(drain);
        Farewell farewell = new Farewell(agenda, course);
        boolean unbalanced = old == null || farewell.isOutOfBalancers(turn, old);
        if (!(recovery.isComplete(drain) && drain.pods().isEmpty() && mayEvict && marked)) {
            return turn;
        }
        if (old == null) {
            return turn.route() == Route.IN_PLACE ? null : turn.next();
        }
        if (turn.route() == Route.VACATE) {
            return turn.next();
        }
        if (!(farewell.hasNoEndedPods(turn, old)
                && farewell.isDetached(turn, old)
                && calls.pass(Verb.AFTER_DRAIN, turn)
                && unbalanced)) {
            return turn;
        }
        if (turn.route() == Route.REMOVE_FIRST) {
            // A node that joined during the drain cannot be the one that is asked for afterwards.
            return turn.withHorizon(course.horizonOf(view, turn.old().pool())).next();
        }
        // A reboot during the drain must not be taken for the upgrade that follows.
        return (turn.route() == Route.IN_PLACE
                        ? turn.on(Turn.Machine.of(old, turn.old().pool()))
                        : turn)
                .next();
    }

    private @Nullable Turn takeDown(Verb verb, Turn turn, boolean marked) {
        if (!calls.isMade(verb, turn)) {
            Node old = course.oldNode(view, turn);
            if (!marked
                    || harmed
                    || !preparation.keepsQuorum(turn)
                    || !preparation.servesTraffic(Ref.node(turn.node()))) {
                return turn;
            }
            if (podsToMove(turn, old).stream().anyMatch(Pod::holdsMachine)) {
                return turn.at(Step.DRAINING).flagged(Flag.ASKED, verb == Verb.UPGRADE_NODE);
            }
            if (verb == Verb.UPGRADE_NODE
                    && old != null
                    && !Arrival.isUntouched(turn, old)
                    && !turn.is(Flag.RESTARTED)) {
                return turn.flagged(Flag.RESTARTED, true);
            }
            if (old == null && verb == Verb.UPGRADE_NODE) {
                return turn.next();
            }
        }
        return calls.make(course.call(verb, turn), turn) == null ? turn : turn.next();
    }

    private Turn delete(Turn turn) {
        Node old = course.oldNode(view, turn);
        if (old == null) {
            return turn.next();
        }
        Farewell.delete(
                agenda,
                old,
                new Deadline(
                        turn.node(),
                        Timer.of(Timer.Purpose.DELETE_NODE, turn),
                        course.timeouts().node()));
        return turn;
    }

    /** In a rollback, a node that was just upgraded need not prove itself: its next turn takes it back. */
    private @Nullable Turn settle(Turn turn) {
        if (course.rollingBack() && !turn.is(Flag.BACK)) {
            return null;
        }
        boolean proven = turn.is(Flag.BACK) || turn.route().onlyRemoves();
        if (!(arrival.isSchedulable(turn)
                && arrival.runsItsDaemons(turn)
                && recovery.isComplete(turn)
                && (proven || calls.pass(Verb.CHECK, turn)))) {
            return turn;
        }
        Node node = course.newNode(view, turn);
        return turn.is(Flag.CANARY) && !course.request().caution().canary().isZero() && node != null
                ? new Canary(agenda, course).begin(turn, node)
                : null;
    }

    /** Once a node has vanished, nothing is left to confirm that its terminating pods have stopped. */
    private List<Pod> podsToMove(Turn turn, @Nullable Node old) {
        if (old == null && view.node(turn.node()) != null) {
            return List.of();
        }
        return view.podsOn(turn.node()).stream()
                .filter(pod -> turn.route() == Route.VACATE
                        ? ShiftSteps.moves(view, course, pod, turn.old().pool())
                        : !pod.belongsToNode())
                .filter(pod -> !pod.terminating()
                        || (old != null
                                && (!pod.finished() || !pod.meta().finalizers().isEmpty())))
                .toList();
    }

    static Drain.Fate fateOf(Turn turn) {
        return switch (turn.route()) {
            case ADD_FIRST, WITHDRAW, RETIRE -> Drain.Fate.REMOVED;
            case REMOVE_FIRST -> Drain.Fate.REPLACED;
            case IN_PLACE -> Drain.Fate.RETURNS;
            case COPY, VACATE -> Drain.Fate.STAYS;
        };
    }
}
