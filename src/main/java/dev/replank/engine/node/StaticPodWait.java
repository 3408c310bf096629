package dev.replank.engine.node;

import dev.replank.api.NodeUpgrade.Procedure;
import dev.replank.cluster.Node;
import dev.replank.cluster.Pod;
import dev.replank.cluster.cache.View;
import dev.replank.engine.Deadline;
import dev.replank.engine.DecisionBuilder;
import dev.replank.engine.Timer;
import dev.replank.engine.Timer.Purpose;
import dev.replank.engine.Wait;
import dev.replank.rules.ControlPlanes;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;

/**
 * Keeps a control plane node's upgrade open until its static pods have stopped restarting. A new kubelet reports its
 * Node as Ready first, and may replace etcd and the API server seconds later.
 */
record StaticPodWait(NodeContext node) {
    /**
     * A kubelet that has stopped its own API server cannot report that, so its pods look ready until Kubernetes marks
     * the Node as not Ready. That takes up to 55 s by default.
     */
    private static final Duration STEADY = Duration.ofSeconds(75);

    private record Run(String uid, int restarts) {}

    boolean awaitSteady() {
        View view = node.context().view();
        Node upgraded = node.newNode();
        if (!node.is(Procedure.IN_PLACE)
                || upgraded == null
                || !upgraded.isControlPlane()
                || !ControlPlanes.hasStaticPods(view)) {
            return true;
        }
        DecisionBuilder decision = node.context().decision();
        Timer steady = node.timer(Purpose.STEADY_STATIC_PODS);
        // A pod that was broken before the upgrade has been accepted as such.
        List<Pod> watched = ControlPlanes.componentsOn(view, upgraded)
                .filter(pod -> !node.context().start().faults().containsKey(pod.ref()))
                .toList();
        decision.restartOnProgress(
                steady,
                watched.stream()
                        .map(pod -> new Run(pod.uid(), pod.status().restarts()))
                        .collect(Collectors.toSet()));
        String pods = "the control plane's pods on " + upgraded.name();
        boolean healthy = upgraded.ready() && watched.stream().allMatch(Pod::serving);
        if (!healthy) {
            decision.cancel(steady);
        } else if (decision.awaitElapsed(new Wait(
                steady,
                node.name(),
                upgraded.ref(),
                pods + " to stay ready, as a new kubelet may restart them",
                STEADY))) {
            return true;
        }
        Deadline deadline = node.deadline(
                Purpose.STATIC_PODS, node.context().timeouts().node().plus(STEADY));
        if (!healthy || decision.runTimer(deadline.timer(), deadline.limit())) {
            decision.await(deadline.waitFor(upgraded.ref(), pods + " to be ready and stop restarting"));
        }
        return false;
    }
}
