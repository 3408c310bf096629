package dev.replank.engine;

import dev.replank.model.Action.Call.Verb;
import dev.replank.model.Code;
import dev.replank.model.Durations;
import dev.replank.model.Finding;
import dev.replank.model.Horizon;
import dev.replank.model.Node;
import dev.replank.model.Outcome;
import dev.replank.model.Outcome.Result;
import dev.replank.model.Ref;
import dev.replank.model.Timer;
import dev.replank.model.Turn;
import dev.replank.model.Turn.Flag;
import dev.replank.model.Turn.Route;
import dev.replank.model.View;
import dev.replank.model.Wait;
import java.time.Duration;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/**
 * Turns an open turn round, for a rollback or a skipped node. A call that may have been made is seen through first,
 * since only its answer tells which machine there is to remove or restore.
 */
final class Reversal {
    private static final Duration STRAGGLER = Duration.ofSeconds(30);

    private final Agenda agenda;
    private final View view;
    private final Course course;
    private final Calls calls;

    Reversal(Agenda agenda, Course course, Calls calls) {
        this.agenda = agenda;
        this.view = agenda.view();
        this.course = course;
        this.calls = calls;
    }

    /** What a forward turn becomes in a rollback: itself while it must go on, another, or null if it just ends. */
    @Nullable
    Turn of(Turn turn, Collection<Turn> open) {
        if (turn.route() == Route.VACATE) {
            return null;
        }
        if (turn.reached(Turn.Step.REMOVING)
                && course.isReplacedUnasked(turn.old().pool())
                && course.upgrade().progress().movesControlPlane()) {
            // Its successor comes at the new version whatever is asked, and a control plane does not go back.
            return turn;
        }
        boolean surging =
                turn.route() == Route.COPY || (turn.route() == Route.ADD_FIRST && course.oldNode(view, turn) != null);
        Node node = view.node(turn.node());
        return switch (turn.step()) {
            case ADDING ->
                cameToNothing(turn, open) && !mayYetNameANode(open) ? withoutSuccessor(turn, surging, open) : turn;
            case JOINING -> {
                if (turn.replacement().isEmpty()) {
                    yield turn.is(Flag.OVERDUE) && !mayYetNameANode(open)
                            ? withoutSuccessor(turn, surging, open)
                            : turn;
                }
                yield back(onSuccessor(turn, surging ? Route.WITHDRAW : Route.REMOVE_FIRST));
            }
            case DRAINING -> {
                if (turn.route() == Route.WITHDRAW || course.oldNode(view, turn) == null) {
                    yield turn;
                }
                yield surging ? back(onSuccessor(turn, Route.WITHDRAW)) : null;
            }
            case DELETING -> turn.route() == Route.REMOVE_FIRST ? back(turn) : turn;
            case UPGRADING -> {
                if (node == null || !calls.ended(Verb.UPGRADE_NODE, turn, Result.FAILED)) {
                    yield turn;
                }
                yield node.ready() && Arrival.isUntouched(turn, node) ? null : restore(turn, node);
            }
            case RETURNING -> {
                if (!turn.is(Flag.OVERDUE)) {
                    yield turn;
                }
                yield node == null ? null : restore(turn, node);
            }
            case REMOVING, SETTLING, SOAKING -> turn;
        };
    }

    /** The turn, restarted on the machine that it added. */
    Turn onSuccessor(Turn turn, Route route) {
        Turn.Machine old = turn.old();
        Node node = course.newNode(view, turn);
        Turn.Machine machine = node != null
                ? Turn.Machine.of(node, old.pool())
                : new Turn.Machine(
                        turn.replacement(),
                        "",
                        old.pool(),
                        old.zone(),
                        course.goalOf(turn).version(),
                        "");
        return turn.restartedOn(machine, route, course.horizonOf(view, old.pool()));
    }

    /** Whether the turn's request failed, or named a node that is not its to remove. */
    boolean cameToNothing(Turn turn, Collection<Turn> open) {
        Outcome added = agenda.outcome(course.call(Verb.ADD_NODE, turn).key(), Result.DONE);
        return added == null
                ? calls.ended(Verb.ADD_NODE, turn, Result.FAILED)
                : course.isNotNew(view, added.detail(), turn, open);
    }

    private boolean mayYetNameANode(Collection<Turn> open) {
        return open.stream().anyMatch(other -> other.step() == Turn.Step.ADDING && !cameToNothing(other, open));
    }

    /** The request named no machine. Unless one shows all the same, another is only needed if the old one has gone. */
    private @Nullable Turn withoutSuccessor(Turn turn, boolean surging, Collection<Turn> open) {
        Node made = new Arrival(agenda, course).unclaimed(turn, open);
        if (made != null) {
            return turn.replacedBy(made.name(), true).at(Turn.Step.JOINING);
        }
        // Another turn may have claimed this one's node, and its own may be only a moment behind.
        Duration grace = Durations.shorter(STRAGGLER, course.timeouts().node());
        if (open.stream().anyMatch(other -> other.number() != turn.number() && mayHaveClaimed(other))
                && !agenda.linger(new Wait(
                        Timer.of(Timer.Purpose.LATE_NODE, turn),
                        turn.node(),
                        Ref.node(turn.node()),
                        "any node that the failed request made",
                        grace))) {
            return turn;
        }
        agenda.warn(Finding.warning(
                Code.UNKNOWN_MACHINE,
                Ref.node(turn.node()),
                "No node came of the request to replace it, so there is none to remove.",
                "Check that request " + course.call(Verb.ADD_NODE, turn).id() + " left no machine behind."));
        return surging
                ? null
                : back(turn.askingAgain(course.horizonOf(view, turn.old().pool())));
    }

    private static boolean mayHaveClaimed(Turn turn) {
        return turn.is(Flag.BACK) || turn.step() != Turn.Step.ADDING;
    }

    private Turn restore(Turn turn, Node node) {
        return back(turn.restartedOn(Turn.Machine.of(node, turn.old().pool()), Route.IN_PLACE, Horizon.NONE));
    }

    private static Turn back(Turn turn) {
        return turn.flagged(Flag.BACK, true).flagged(Flag.OVERDUE, false).flagged(Flag.CANARY, false);
    }
}
