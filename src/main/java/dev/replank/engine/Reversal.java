package dev.replank.engine;

import dev.replank.model.Action.Call.Verb;
import dev.replank.model.Annotations;
import dev.replank.model.Code;
import dev.replank.model.Durations;
import dev.replank.model.Finding;
import dev.replank.model.Horizon;
import dev.replank.model.Mark;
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
import java.util.Set;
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
    private final NewNodes newNodes;

    Reversal(Agenda agenda, Course course, Calls calls) {
        this.agenda = agenda;
        this.view = agenda.view();
        this.course = course;
        this.calls = calls;
        this.newNodes = new NewNodes(view, course);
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
                Node candidate =
                        turn.successor().registered() || turn.replacement().isEmpty()
                                ? null
                                : newNodes.candidate(turn, open);
                if (candidate != null) {
                    // The name may have been a stray line of the hook's output, and this node the machine that it made.
                    yield turn.is(Flag.OVERDUE) ? claimInstead(turn, candidate) : turn;
                }
                if (turn.replacement().isEmpty()) {
                    yield turn.is(Flag.OVERDUE) && !mayYetNameANode(open)
                            ? withoutSuccessor(turn, surging, open)
                            : turn;
                }
                if (!turn.successor().registered()) {
                    Leftovers.nameRequest(
                            agenda, course, turn, "The platform is asked to remove a machine of that name.");
                }
                yield takeBack(turn, open, surging ? Route.WITHDRAW : Route.REMOVE_FIRST);
            }
            case DRAINING -> {
                if (turn.route() == Route.WITHDRAW || course.oldNode(view, turn) == null) {
                    yield turn;
                }
                if (turn.is(Flag.ASKED) && node != null) {
                    yield node.ready() && !Arrival.isUntouched(turn, node) ? restore(turn, node) : turn;
                }
                yield surging ? takeBack(turn, open, Route.WITHDRAW) : null;
            }
            case DELETING -> turn.route() == Route.REMOVE_FIRST ? back(turn) : turn;
            case UPGRADING -> node == null ? turn : afterUpgradeCall(turn, node);
            case RETURNING -> {
                if (!turn.is(Flag.OVERDUE)) {
                    yield turn;
                }
                yield node == null ? null : restore(turn, node);
            }
            case REMOVING, SETTLING, SOAKING -> turn;
        };
    }

    /** Takes a node that has joined for the turn's own, since the one that the platform named has not come in its time. */
    Turn claimInstead(Turn turn, Node candidate) {
        Leftovers.nameRequest(
                agenda, course, turn, candidate.name() + " has joined instead, and is taken for that machine.");
        return turn.claiming(candidate);
    }

    /** A machine is removed only if it is known to be the turn's own. Otherwise the turn lets go of it. */
    private @Nullable Turn takeBack(Turn turn, Collection<Turn> open, Route route) {
        Node claimed = course.newNode(view, turn);
        Node rival = newNodes.rival(turn, open);
        if (claimed == null || rival == null) {
            return back(onSuccessor(turn, route));
        }
        agenda.warn(Finding.warning(
                Code.UNKNOWN_MACHINE,
                Ref.node(turn.node()),
                "Either " + claimed.name() + " or " + rival.name()
                        + " was added to replace it. The platform did not say which, so neither is removed.",
                "Drain and remove the machine of request "
                        + course.call(Verb.ADD_NODE, turn).id() + "."));
        Node unmarked = Mark.set(claimed, Set.of());
        return new NodeMarks(agenda, course.timeouts().node())
                        .set(
                                claimed,
                                unmarked.withMeta(unmarked.meta().withAnnotation(Annotations.IMAGE, null)),
                                turn.node())
                ? null
                : turn;
    }

    /**
     * A call that failed may have started its work, and the machine may go down at any moment. So its node stays cordoned
     * until it has come back changed, or the user vouches for it by uncordoning it.
     */
    private @Nullable Turn afterUpgradeCall(Turn turn, Node node) {
        boolean untouched = node.ready() && Arrival.isUntouched(turn, node);
        if (untouched && !node.cordoned() && !calls.isMade(Verb.UPGRADE_NODE, turn)) {
            return null;
        }
        if (!calls.ended(Verb.UPGRADE_NODE, turn, Result.FAILED)) {
            return turn;
        }
        Timer timer = Timer.of(Timer.Purpose.UNKNOWN_OUTCOME, turn);
        Duration limit = course.timeouts().node();
        if (untouched) {
            agenda.await(new Wait(
                    timer,
                    turn.node(),
                    node.ref(),
                    node.ref() + " to show whether the failed call to upgrade it has acted",
                    limit,
                    Finding.warning(
                            Code.UNKNOWN_MACHINE,
                            node.ref(),
                            "The call to upgrade its machine failed, but may have started its work, so the node stays cordoned.",
                            "Once you know that nothing is at work on it, run "
                                    + view.invocation().kubectl("uncordon", node.name())
                                    + ". The rollback then leaves it as it is.")));
            return turn;
        }
        // A second upgrade that overtook the first could be undone by it.
        return node.ready()
                        || agenda.linger(new Wait(
                                timer,
                                turn.node(),
                                node.ref(),
                                node.ref() + " to come back from the failed call to upgrade it",
                                limit))
                ? restore(turn, node)
                : turn;
    }

    /** Whether the turn's last call came to no good, so that it is {@link #of} that takes the turn further. */
    boolean holds(Turn turn, Collection<Turn> open) {
        return course.rollingBack()
                && !turn.is(Flag.BACK)
                && switch (turn.step()) {
                    case ADDING -> cameToNothing(turn, open);
                    case UPGRADING ->
                        view.node(turn.node()) != null && calls.ended(Verb.UPGRADE_NODE, turn, Result.FAILED);
                    case JOINING, DRAINING ->
                        course.newNode(view, turn) != null
                                && (turn.step() == Turn.Step.JOINING || course.oldNode(view, turn) != null)
                                && newNodes.rival(turn, open) != null;
                    default -> false;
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
    private boolean cameToNothing(Turn turn, Collection<Turn> open) {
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
        Node made = newNodes.candidate(turn, open);
        if (made != null) {
            return turn.claiming(made).at(Turn.Step.JOINING);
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
        Leftovers.nameRequest(agenda, course, turn, "So there is none to remove.");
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
