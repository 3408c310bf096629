package dev.replank.engine;

import dev.replank.model.Action;
import dev.replank.model.Code;
import dev.replank.model.Finding;
import dev.replank.model.Node;
import dev.replank.model.Ref;
import dev.replank.model.Turn;
import dev.replank.model.Words;
import java.util.List;

/** Names what a run may leave behind, since nobody else will look for it. */
final class Leftovers {
    private static final int MOST_NAMED = 5;

    private Leftovers() {}

    /** For a run that stops short: each request for a machine of which no node is known to have come. */
    static void nameUnanswered(Agenda agenda, Course course) {
        for (Turn turn : course.turns()) {
            Action.Key request = course.call(Action.Call.Verb.ADD_NODE, turn).key();
            boolean asked = turn.step() == Turn.Step.JOINING
                    || (turn.step() == Turn.Step.ADDING
                            && (agenda.seen().isUnderWay(request)
                                    || agenda.seen().lastAttempt(request) != null));
            if (asked && course.newNode(agenda.view(), turn) == null) {
                nameRequest(agenda, course, turn, "It may have made a machine all the same.");
            }
        }
    }

    static void nameRequest(Agenda agenda, Course course, Turn turn, String consequence) {
        String named = turn.replacement().isEmpty()
                ? "No node is known to have come of the request to replace it. "
                : "The request to replace it named " + turn.replacement() + ", which has not registered. ";
        agenda.warn(Finding.warning(
                Code.UNKNOWN_MACHINE,
                Ref.node(turn.node()),
                named + consequence,
                "Check that request "
                        + course.call(Action.Call.Verb.ADD_NODE, turn).id() + " leaves no machine behind."));
    }

    /** For an upgrade that was deleted, and whose record no later run can go by. */
    static void nameAbandoned(Agenda agenda, Course course) {
        nameUnanswered(agenda, course);
        for (Turn turn : course.turns()) {
            Node successor = course.newNode(agenda.view(), turn);
            if (turn.route().surges()
                    && course.oldNode(agenda.view(), turn) != null
                    && (successor != null || turn.route().onlyRemoves())) {
                agenda.warn(Finding.warning(
                        Code.UNKNOWN_MACHINE,
                        Ref.node(turn.node()),
                        (successor == null
                                        ? "Its machine was about to be removed"
                                        : successor.name() + " was added to replace it, and both are still there")
                                + ", so pool " + turn.old().pool() + " has an extra machine.",
                        "Drain and remove the one that you do not want. No later upgrade will."));
            }
        }
    }

    /** For a run that had no time to lift all its marks. */
    static void nameMarked(Agenda agenda, List<Node> nodes) {
        if (!nodes.isEmpty()) {
            agenda.warn(Finding.warning(
                    Code.LEFT_MARKED,
                    nodes.get(0).ref(),
                    "There was no time to lift replank's taints and cordons from " + Words.count(nodes.size(), "node")
                            + ": " + Words.some(nodes.stream().map(Node::name).toList(), MOST_NAMED) + ".",
                    "They go when the upgrade is resumed or rolled back."));
        }
    }
}
