package dev.replank.engine;

import dev.replank.model.Action;
import dev.replank.model.Attachment;
import dev.replank.model.Finding;
import dev.replank.model.Mark;
import dev.replank.model.Node;
import dev.replank.model.Outcome;
import dev.replank.model.Pod;
import dev.replank.model.Timer;
import dev.replank.model.Turn;
import dev.replank.model.View;
import dev.replank.model.Wait;
import dev.replank.rules.Acceptance;
import dev.replank.rules.Attachments;
import dev.replank.rules.Fit;
import java.time.Duration;

/** What must let go of a drained node, besides its pods, before its machine goes down. */
final class Farewell {
    private static final Duration KUBELET_DELETES_WITHIN = Duration.ofSeconds(5);

    private final Agenda agenda;
    private final View view;
    private final Course course;

    Farewell(Agenda agenda, Course course) {
        this.agenda = agenda;
        this.view = agenda.view();
        this.course = course;
    }

    /** Deletes the Node of a machine that is gone. */
    static void delete(Agenda agenda, Node node, Deadline deadline) {
        Action delete = new Action.DeleteNode(node);
        if (node.meta().deleted() == null && agenda.outcome(delete.key(), Outcome.Result.DONE) == null) {
            agenda.act(delete, deadline);
        } else {
            agenda.await(deadline.waitFor(node.ref(), node.ref() + " to be let go by its finalizers"));
        }
    }

    /** Whether load balancers have had their time since the node was taken out of them. */
    boolean isOutOfBalancers(Turn turn, Node old) {
        return !Mark.on(old).contains(Mark.UNBALANCE)
                || agenda.linger(new Wait(
                        Timer.of(Timer.Purpose.LOAD_BALANCERS, turn),
                        turn.node(),
                        old.ref(),
                        "load balancers to stop sending to " + old.name(),
                        course.request().caution().lbWait()));
    }

    /** A kubelet deletes a pod a moment after it has ended. If its machine goes first, the pod stays listed for a minute. */
    boolean hasNoEndedPods(Turn turn, Node old) {
        return view.podsOn(old.name()).stream()
                .filter(pod -> pod.terminating() && !pod.belongsToNode())
                .allMatch(pod -> agenda.linger(new Wait(
                        Timer.of(Timer.Purpose.POD_DELETION, turn),
                        turn.node(),
                        pod.ref(),
                        "the kubelet to delete " + pod.ref(),
                        KUBELET_DELETES_WITHIN)));
    }

    /** Whether every volume is detached, but for those of the pods that stay with the node. */
    boolean isDetached(Turn turn, Node old) {
        Finding unseen = Attachments.unseen(view);
        // A rehearsal may be of a dump, and then the plan only warns.
        if (unseen != null && !course.driver().lenient()) {
            return isAccepted(unseen, turn, old);
        }
        boolean detached = true;
        for (Attachment attachment : view.attachmentsOn(old.name())) {
            boolean inUse = view.podsOn(old.name()).stream()
                    .filter(Pod::belongsToNode)
                    .flatMap(pod -> Fit.volumesOf(view, pod).stream())
                    .anyMatch(volume -> volume.name().equals(attachment.volume()));
            if (!inUse) {
                agenda.await(new Wait(
                        Timer.OfTurn.of(turn).timer(Timer.Purpose.DETACH, attachment.ref()),
                        turn.node(),
                        attachment.ref(),
                        attachment.ref() + " to detach volume " + attachment.volume() + " from " + old.name(),
                        course.timeouts().drain()));
                detached = false;
            }
        }
        return detached;
    }

    private boolean isAccepted(Finding finding, Turn turn, Node old) {
        Finding unseen = Acceptance.of(course.request()).apply(view, finding, null);
        if (unseen.blocks()) {
            agenda.await(new Wait(
                    Timer.of(Timer.Purpose.DETACH, turn),
                    turn.node(),
                    old.ref(),
                    "a way to see that no volume is attached to " + old.name(),
                    Duration.ZERO,
                    unseen));
        } else {
            agenda.warn(unseen);
        }
        return !unseen.blocks();
    }
}
