package dev.replank.engine.node;

import dev.replank.api.Capability;
import dev.replank.api.NodeUpgrade;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Service;
import dev.replank.cluster.cache.View;
import dev.replank.engine.drain.ReplicaCounter;
import dev.replank.rules.Replicas;
import dev.replank.rules.disruption.Balancers;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The pods on a drained node that a load balancer reaches by that node. Once each has a sibling that the balancer has found,
 * the node is labelled out of load balancers, and they serve on until the balancer has had time to drop it.
 */
record BalancedPods(NodeContext node, ReplicaCounter counter) {
    boolean allowLabel() {
        return allAre(this::isCovered);
    }

    /** Whether the label is worth waiting for, as each pod has such a sibling or is getting one. */
    boolean needLabel() {
        return allAre(pod -> pod.released() || isCovered(pod));
    }

    /** The same wait for the balancers that a platform attaches to the whole pool. No Service shows those, so a host port counts too. */
    boolean awaitDeregistered() {
        View view = node.context().view();
        if (node.is(NodeUpgrade.Procedure.RENEW)
                || !node.context().runner().offers(node.pool(), Capability.DEREGISTER_NODE)) {
            return true;
        }
        List<Pod> pods = view.podsOn(node.name()).stream()
                .filter(pod -> pod.holdsMachine() && pod.answers() && Balancers.reachByNode(view, pod))
                .toList();
        if (pods.stream().noneMatch(this::hasSibling)
                || !pods.stream().allMatch(pod -> hasSibling(pod) || isBeingReplaced(pod))) {
            return true;
        }
        return pods.stream().allMatch(this::hasSibling)
                && node.context().calls().awaitDone(node.deregisterNode(), node.name());
    }

    private boolean allAre(Predicate<Pod> such) {
        View view = node.context().view();
        // Blue stays in its load balancers, for a rollback. On Fargate, a load balancer sends to the pod itself.
        if (!view.hasLoadBalancers()
                || node.is(NodeUpgrade.Procedure.VACATE)
                || node.is(NodeUpgrade.Procedure.RENEW)
                || node.record().step() != NodeUpgrade.Step.DRAINING) {
            return false;
        }
        List<Pod> pods = view.podsOn(node.name()).stream()
                .filter(pod -> pod.answers()
                        && view.servicesOver(pod.namespace(), pod.labels()).stream()
                                .anyMatch(Service::local))
                .toList();
        return pods.stream().anyMatch(Pod::holdsMachine) && pods.stream().allMatch(such);
    }

    private boolean isBeingReplaced(Pod pod) {
        Replicas replicas = counter.of(pod);
        return pod.released()
                && counter.available(replicas).stream().filter(counter::stays).count() < counter.needed(replicas, 0);
    }

    private boolean hasSibling(Pod pod) {
        return nodesOfSiblings(pod).findAny().isPresent();
    }

    private boolean isCovered(Pod pod) {
        return nodesOfSiblings(pod).anyMatch(other -> !NodeMark.UNBALANCE.holdsFor(other));
    }

    private Stream<Node> nodesOfSiblings(Pod pod) {
        View view = node.context().view();
        return counter.available(counter.of(pod)).stream()
                .flatMap(other -> Stream.ofNullable(view.node(other.node())))
                .filter(other -> !other.cordoned());
    }
}
