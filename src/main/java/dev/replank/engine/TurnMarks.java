package dev.replank.engine;

import dev.replank.model.Annotations;
import dev.replank.model.Mark;
import dev.replank.model.Node;
import dev.replank.model.Ruling;
import dev.replank.model.Turn;
import dev.replank.model.Turn.Route;
import dev.replank.model.Turn.Step;
import dev.replank.model.View;
import java.util.EnumSet;
import java.util.Set;

/** The marks that a turn's old and new node should have at each step. Each method says whether the node has them. */
final class TurnMarks {
    private final View view;
    private final Course course;
    private final NodeMarks marks;

    TurnMarks(View view, Course course, NodeMarks marks) {
        this.view = view;
        this.course = course;
        this.marks = marks;
    }

    boolean onOld(Turn turn, boolean mayCordon) {
        Node old = course.oldNode(view, turn);
        if (old != null && (turn.route() == Route.COPY || turn.route() == Route.VACATE)) {
            return marks.set(old, Mark.set(old, inShift(turn, old)), turn.node());
        }
        if (old != null && turn.route() == Route.RETIRE && turn.reached(Step.SETTLING)) {
            return marks.set(old, Mark.RETIRED.addTo(old), turn.node());
        }
        if (old == null || turn.reached(Step.DELETING) || turn.reached(Step.SETTLING)) {
            return true;
        }
        Set<Mark> wanted = NodeMarks.lasting(old, Mark.TAINT);
        // A new node may be turned round before it was marked, and must stay due if this turn is cut short.
        if (turn.is(Turn.Flag.BACK)) {
            wanted.add(Mark.DONE);
        }
        if (mayCordon && turn.reached(Step.DRAINING)) {
            wanted.add(Mark.CORDON);
            if (view.hasLoadBalancers() && (Mark.on(old).contains(Mark.UNBALANCE) || onlyLeavingPodsOn(old))) {
                wanted.add(Mark.UNBALANCE);
            }
        }
        // An autoscaler would take a machine that is empty for its upgrade as one that is not needed.
        if (turn.route() == Route.IN_PLACE || turn.route() == Route.RETIRE) {
            wanted.add(Mark.HOLD);
        }
        return marks.set(old, Mark.set(old, wanted), turn.node());
    }

    boolean onNew(Turn turn) {
        Node node = course.newNode(view, turn);
        boolean inPlace = turn.route() == Route.IN_PLACE;
        if (node == null || (inPlace && !turn.reached(Step.SETTLING))) {
            return true;
        }
        Set<Mark> wanted = EnumSet.noneOf(Mark.class);
        if (!inPlace) {
            wanted.add(Mark.HOLD);
        }
        if (!turn.is(Turn.Flag.BACK)) {
            wanted.add(Mark.DONE);
        }
        Node marked = Posture.labelled(
                Mark.set(node, wanted), course.request().green().labels());
        String image = course.goalOf(turn).image();
        if (Ruling.on(node) == Ruling.NONE
                && (!image.isEmpty() || !course.request().target().image().isEmpty())) {
            marked = marked.withMeta(marked.meta().withAnnotation(Annotations.IMAGE, image.isEmpty() ? null : image));
        }
        return marks.set(node, marked, turn.node());
    }

    boolean onSkipped(Turn turn) {
        Node old = course.oldNode(view, turn);
        return old == null
                || marks.set(old, Mark.set(old, NodeMarks.lasting(old, Mark.TAINT, Mark.SKIPPED)), turn.node());
    }

    private static Set<Mark> inShift(Turn turn, Node old) {
        boolean copying = turn.route() == Route.COPY;
        Set<Mark> wanted = copying ? NodeMarks.lasting(old, Mark.HOLD) : NodeMarks.lasting(old, Mark.CORDON, Mark.HOLD);
        if (turn.reached(Step.SETTLING)) {
            wanted.add(copying ? Mark.COPIED : Mark.VACATED);
        }
        return wanted;
    }

    private boolean onlyLeavingPodsOn(Node node) {
        return node.cordoned()
                && view.podsOn(node.name()).stream().noneMatch(pod -> pod.holdsMachine() && pod.active());
    }
}
