package dev.replank.engine;

import dev.replank.model.Action;
import dev.replank.model.Node;
import dev.replank.model.Ref;
import dev.replank.model.Timer;
import dev.replank.model.Turn;
import dev.replank.model.Version;
import dev.replank.model.View;
import dev.replank.model.Wait;
import dev.replank.rules.ControlPlanes;

/** What comes before a node's cordon, and what must hold before its machine goes down. */
final class Preparation {
    private final Agenda agenda;
    private final View view;
    private final Course course;
    private final Calls calls;

    Preparation(Agenda agenda, Course course, Calls calls) {
        this.agenda = agenda;
        this.view = agenda.view();
        this.course = course;
        this.calls = calls;
    }

    /** Whether the turn's drain may begin. */
    boolean isComplete(Turn turn) {
        boolean prepares = turn.route() == Turn.Route.IN_PLACE
                && !turn.is(Turn.Flag.BACK)
                && course.driver().offers(Action.Call.Verb.PREPARE_NODE);
        // Preparing restarts the node's own control plane pods, so the quorum is checked before it too.
        return servesTraffic(Ref.node(turn.node()))
                && ((prepares && calls.isMade(verbFor(turn), turn)) || keepsQuorum(turn))
                && calls.pass(Action.Call.Verb.BEFORE_DRAIN, turn)
                && (!prepares || calls.make(course.call(verbFor(turn), turn), turn) != null);
    }

    /** One failed request is no reason to halt, but no drain begins and no machine goes down until the next succeeds. */
    boolean servesTraffic(Ref next) {
        String failure = agenda.seen().probeFailure();
        Timer timer = course.timer(Timer.Purpose.PROBE, course.upgrade().ref());
        if (failure.isEmpty()) {
            agenda.cancel(timer);
        } else {
            agenda.await(new Wait(
                    timer,
                    next.equals(Ref.CONTROL_PLANE) ? "" : next.name(),
                    next,
                    "a probe to recover before " + next + " goes on: " + failure,
                    course.timeouts().ready()));
        }
        return failure.isEmpty();
    }

    /** Whether etcd can do without the turn's node. If not, it waits. */
    boolean keepsQuorum(Turn turn) {
        Node node = course.oldNode(view, turn);
        if (node == null || !node.isControlPlane()) {
            return true;
        }
        String risk = ControlPlanes.quorumAtRisk(view, node, turn.route().surges());
        // A rollback closes a turn whose preparation is still restarting its pods.
        for (Action action : agenda.seen().underWay()) {
            if (action instanceof Action.Call call
                    && !call.node().equals(node.name())
                    && (call.verb() == Action.Call.Verb.PREPARE_NODE
                            || call.verb() == Action.Call.Verb.UPGRADE_CONTROL_PLANE)) {
                risk = call.subject() + " is being upgraded";
            }
        }
        Timer timer = Timer.of(Timer.Purpose.QUORUM, turn);
        if (risk == null) {
            agenda.cancel(timer);
        } else {
            agenda.await(new Wait(
                    timer,
                    turn.node(),
                    Ref.CONTROL_PLANE,
                    "etcd to keep its quorum without " + turn.node() + ", as " + risk,
                    course.timeouts().node()));
        }
        return risk == null;
    }

    /** The control plane is upgraded from the first of its nodes, and the others follow it. */
    private Action.Call.Verb verbFor(Turn turn) {
        Version version = course.goalOf(turn).version();
        return course.upgrade().progress().openLift() != null
                        && course.upgrade().progress().movesControlPlane()
                        && ControlPlanes.nodes(view).stream().noneMatch(node -> version.isSatisfiedBy(node.kubelet()))
                ? Action.Call.Verb.UPGRADE_CONTROL_PLANE
                : Action.Call.Verb.PREPARE_NODE;
    }
}
