package dev.replank.engine;

import dev.replank.model.Action;
import dev.replank.model.Halt;
import dev.replank.model.Node;
import dev.replank.model.Progress;
import dev.replank.model.Ref;
import dev.replank.model.Timer;
import dev.replank.model.Version;
import dev.replank.model.Wait;
import java.util.Collections;
import java.util.List;

/**
 * The strategy {@code platform}: after the control plane, has the platform update one pool after another, and checks
 * the cluster between them. No node is marked and no pod moved. The recorded pool is the one that may be under way.
 */
final class RollSteps {
    private final Agenda agenda;
    private final Course course;
    private final Progress progress;

    RollSteps(Agenda agenda, Course course) {
        this.agenda = agenda;
        this.course = course;
        this.progress = course.upgrade().progress();
    }

    /** The progress that should be recorded next. */
    Progress advance() {
        Progress lifted = new LiftSteps(agenda, course).advance();
        if (lifted != null) {
            return lifted;
        }
        List<Progress.Pool> pools = course.start().pools();
        Progress.Pool current = course.start().pool(progress.stage().pool());
        if (current != null && !isRolled(current)) {
            return progress;
        }
        int next = current == null ? 0 : pools.indexOf(current) + 1;
        if (course.request().steering().paused() && (next < pools.size() || progress.openLift() != null)) {
            agenda.halt(Halt.pause("paused"));
            return progress;
        }
        if (next == pools.size()) {
            return new HealthGate(agenda, course).passes() ? progress.in(Progress.Phase.FINISHING, "") : progress;
        }
        String name = pools.get(next).name();
        boolean clear = Consent.isInWindow(agenda, course)
                && new Preparation(agenda, course, new Calls(agenda, course)).servesTraffic(Ref.pool(name))
                && new HealthGate(agenda, course).passes();
        return clear ? progress.at(progress.stage().clearedFor(name)) : progress;
    }

    /** The platform's word is not enough: the nodes must show it too. */
    private boolean isRolled(Progress.Pool pool) {
        if (new Calls(agenda, course).make(course.call(Action.Call.Verb.ROLL_POOL, pool, false), "") == null) {
            return false;
        }
        Version to = course.request().target().to();
        for (Node node :
                agenda.view().nodesBy(course.pools()).getOrDefault(pool.name(), Collections.emptyNavigableSet())) {
            if (to != null && !to.isSatisfiedBy(node.kubelet())) {
                agenda.await(new Wait(
                        course.timer(Timer.Purpose.NODE_READY, Ref.pool(pool.name())),
                        "",
                        Ref.pool(pool.name()),
                        node.ref() + ", which runs " + node.kubelet() + ", to go or to reach " + to
                                + ", now that the platform's update has ended",
                        course.timeouts().node()));
                return false;
            }
        }
        return true;
    }
}
