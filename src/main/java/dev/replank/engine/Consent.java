package dev.replank.engine;

import dev.replank.model.Action;
import dev.replank.model.Halt;
import dev.replank.model.Node;
import dev.replank.model.Outcome.Result;
import dev.replank.model.Timer;
import dev.replank.model.Wait;
import dev.replank.model.Window;
import java.time.Duration;
import java.time.Instant;

/** Whether the user lets a turn begin: by the window, and by their word where the driver can ask. */
final class Consent {
    private Consent() {}

    /** A rollback is asked for when it is needed, so no window holds it. */
    static boolean isInWindow(Agenda agenda, Course course) {
        Window window = course.request().caution().window();
        Instant opens = window == null || course.rollingBack() ? agenda.now() : window.opens(agenda.now());
        Timer timer = course.timer(Timer.Purpose.WINDOW, course.upgrade().ref());
        if (window == null || !opens.isAfter(agenda.now())) {
            agenda.cancel(timer);
            return true;
        }
        agenda.await(new Wait(
                timer,
                "",
                course.upgrade().ref(),
                "the window " + window + " to open, at "
                        + opens.atZone(window.zone()).toOffsetDateTime(),
                Duration.ofDays(15)));
        agenda.wakeAt(opens);

        return false;
    }

    /** A no pauses the upgrade, once the turns under way have ended. */
    static boolean isGiven(Agenda agenda, Course course, Node node, String pool) {

        Action.Call question = course.confirmation(node, pool);
        if (!course.driver().offers(question.verb()) || agenda.outcome(question.key(), Result.DONE) != null) {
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
