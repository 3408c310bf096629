package dev.replank.engine.node;

import dev.replank.cluster.Node;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.Pod;
import dev.replank.cluster.cache.View;
import dev.replank.cluster.storage.VolumeAttachment;
import dev.replank.engine.Action;
import dev.replank.engine.Deadline;
import dev.replank.engine.DecisionBuilder;
import dev.replank.engine.Outcome;
import dev.replank.engine.Timer;
import dev.replank.engine.Timer.Purpose;
import dev.replank.engine.Wait;
import dev.replank.rules.Finding;
import dev.replank.rules.VolumeAttachments;
import dev.replank.rules.scheduling.NodeFit;
import java.time.Duration;

/** Waits for all that must let go of a drained node before its machine goes down, and deletes its Node afterwards. */
public record NodeTermination(NodeContext node) {
    private static final Duration KUBELET_DELETES_WITHIN = Duration.ofSeconds(5);

    /** Deletes the Node of a machine that is gone. */
    public static void delete(DecisionBuilder decision, Node node, Deadline deadline) {
        Action delete = new Action.DeleteNode(node);
        if (node.meta().deleted() == null && decision.outcome(delete.key(), Outcome.Result.DONE) == null) {
            decision.request(delete, deadline);
        } else {
            decision.await(deadline.waitFor(node.ref(), node.ref() + " to be let go by its finalizers"));
        }
    }

    boolean awaitDeleted() {
        Node old = node.oldNode();
        if (old != null) {
            delete(
                    decision(),
                    old,
                    node.deadline(Purpose.DELETE_NODE, node.context().timeouts().node()));
        }
        return old == null;
    }

    /** Fargate deletes the Node by itself, at some time after its pod. */
    boolean awaitRemovedByFargate() {
        Node old = node.oldNode();
        if (old != null) {
            decision()
                    .await(node.deadline(
                                    Purpose.DELETE_NODE,
                                    node.context().timeouts().node())
                            .waitFor(old.ref(), "Fargate to remove " + old.ref() + ", which has no pod left"));
        }
        return old == null;
    }

    /** Gives load balancers {@code --lb-wait} from the moment at which the node was labelled out of them. */
    boolean awaitLoadBalancers(Node old) {
        return !NodeMark.on(old).contains(NodeMark.UNBALANCE)
                || decision()
                        .awaitElapsed(node.deadline(
                                        Purpose.LOAD_BALANCERS,
                                        node.context().spec().safety().lbWait())
                                .waitFor(old.ref(), "load balancers to stop sending to " + old.name()));
    }

    /** A kubelet deletes a pod a moment after it has ended. If the machine goes first, the pod stays listed for a minute. */
    boolean awaitPodsDeleted(Node old) {
        Deadline deadline = node.deadline(Purpose.POD_DELETION, KUBELET_DELETES_WITHIN);
        return decision().view().podsOn(old.name()).stream()
                .filter(pod -> pod.terminating() && !pod.belongsToNode())
                .allMatch(pod ->
                        decision().awaitElapsed(deadline.waitFor(pod.ref(), "the kubelet to delete " + pod.ref())));
    }

    /** Waits for every volume to detach, but for those of the pods that stay with the node. */
    boolean awaitDetached(Node old) {
        UpgradeContext context = node.context();
        View view = context.view();
        Finding unreadable = VolumeAttachments.unseen(view);
        // A plan may be of a dump that has no VolumeAttachments, and it warns of that by itself.
        if (unreadable != null && !context.runner().lenient()) {
            Finding blocker = context.blockOrWarn(unreadable);
            if (blocker != null) {
                decision()
                        .await(node.deadline(Purpose.DETACH, Duration.ZERO)
                                .waitFor(
                                        old.ref(),
                                        "a way to see that no volume is attached to " + old.name(),
                                        blocker));
            }
            return blocker == null;
        }
        boolean detached = true;
        for (VolumeAttachment attachment : view.attachmentsOn(old.name())) {
            boolean stays = view.podsOn(old.name()).stream()
                    .filter(Pod::belongsToNode)
                    .flatMap(pod -> NodeFit.volumesOf(view, pod).stream())
                    .anyMatch(volume -> volume.name().equals(attachment.volume()));
            if (!stays) {
                decision()
                        .await(new Wait(
                                Timer.OfStep.of(node.record()).timer(Purpose.DETACH, attachment.ref()),
                                node.name(),
                                attachment.ref(),
                                attachment.ref() + " to detach volume " + attachment.volume() + " from " + old.name(),
                                context.timeouts().drain()));
                detached = false;
            }
        }
        return detached;
    }

    private DecisionBuilder decision() {
        return node.context().decision();
    }
}
