package dev.replank.engine;

import dev.replank.model.Action;
import dev.replank.model.Action.Call.Verb;
import dev.replank.model.Halt;
import dev.replank.model.Mark;
import dev.replank.model.Node;
import dev.replank.model.Outcome;
import dev.replank.model.Pod;
import dev.replank.model.Progress;
import dev.replank.model.Ref;
import dev.replank.model.Timer;
import dev.replank.model.Version;
import dev.replank.model.View;
import dev.replank.model.Wait;
import dev.replank.model.Words;
import dev.replank.rules.Colours;
import java.util.List;

/** Blue-green on a platform that makes and removes pools only as a whole. */
final class PoolCalls {
    private final Agenda agenda;
    private final View view;
    private final Course course;
    private final Colours colours;
    private final Calls calls;

    PoolCalls(Agenda agenda, Course course) {
        this.agenda = agenda;
        this.view = agenda.view();
        this.course = course;
        this.colours = Colours.of(course.upgrade());
        this.calls = new Calls(agenda, course);
    }

    boolean areOffered() {
        return course.driver().offers(Verb.ADD_POOL);
    }

    /** Whether each green pool has all the nodes that the platform promised, at the right version. */
    boolean haveMadeGreen() {
        for (Progress.Pool blue : course.start().pools()) {
            // One at a time, as a platform may run only one operation on a cluster.
            Action.Call call = course.call(Verb.ADD_POOL, blue, true);
            Outcome made = calls.make(call, "");
            if (made == null || !hasJoined(call.pool(), Integer.parseInt(made.detail()))) {
                return false;
            }
        }
        return true;
    }

    /** Whether the node has had its last turn, and no pod has come to it since. */
    boolean isRetired(Node node) {
        return Mark.RETIRED.holdsFor(node) && view.podsOn(node.name()).stream().noneMatch(Pod::holdsMachine);
    }

    /** Whether the side's pools are gone, and their Nodes with them. */
    boolean haveRemoved(Colours.Side side) {
        for (Progress.Pool blue : course.start().pools()) {
            Action.Call call = course.call(Verb.REMOVE_POOL, blue, side == Colours.Side.GREEN);
            boolean stillMaking = agenda.seen()
                    .isUnderWay(course.call(Verb.ADD_POOL, blue, true).key());
            boolean asked =
                    agenda.seen().isUnderWay(call.key()) || agenda.seen().lastAttempt(call.key()) != null;
            if (stillMaking
                    || !(asked || new Preparation(agenda, course, calls).servesTraffic(Ref.pool(call.pool())))
                    || calls.make(call, "") == null) {
                return false;
            }
        }
        List<Node> left = colours.nodes(view, side);
        for (Node node : left) {
            Deadline deadline = new Deadline(
                    "",
                    Timer.of(Timer.Purpose.DELETE_NODE, node),
                    course.timeouts().node());
            if (node.ready()) {
                // A platform leaves a pool that the upgrade did not make.
                agenda.await(deadline.waitFor(node.ref(), node.ref() + " to go down with its pool"));
            } else {
                Farewell.delete(agenda, node, deadline);
            }
        }
        return left.isEmpty();
    }

    private boolean hasJoined(String green, int promised) {
        List<Node> nodes = colours.nodes(view, green);
        Version to = course.request().target().to();
        for (Node node : nodes) {
            if (to != null && !to.isSatisfiedBy(node.kubelet())) {
                agenda.halt(Halt.failure("the new " + node.ref() + " runs " + node.kubelet() + ", not " + to));
                return false;
            }
        }
        if (nodes.size() < promised) {
            agenda.await(new Wait(
                    course.timer(Timer.Purpose.NODE_READY, Ref.pool(green)),
                    "",
                    Ref.pool(green),
                    Words.count(promised, "node") + " to register in pool " + green + ", which has " + nodes.size(),
                    course.timeouts().node()));
        }
        return nodes.size() >= promised;
    }
}
