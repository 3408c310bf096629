package dev.replank.engine;

import dev.replank.model.Action;
import dev.replank.model.Halt;
import dev.replank.model.Node;
import dev.replank.model.Outcome.Result;

/** Asks the user before a node's turn, where the driver can. */
final class Consent {
    private Consent() {}

    /** A no pauses the upgrade, once the turns under way have ended. */
    static boolean isGiven(Agenda agenda, Course course, Node node, String pool) {

        Action.Call question = course.confirmation(node, pool);
        if (!course.driver().verbs().contains(question.verb()) || agenda.outcome(question.key(), Result.DONE) != null) {
            return true;
        }
        if (agenda.outcome(question.key(), Result.FAILED) != null) {
            if (course.turns().isEmpty()) {
                agenda.halt(Halt.pause("paused before " + node.name()));
            }
        } else if (agenda.seen().underWay().stream()
                .noneMatch(action -> action instanceof Action.Call call && call.verb() == question.verb())) {
            agenda.act(question, node.name(), question.limit());
        }
        return false;
    }
}
