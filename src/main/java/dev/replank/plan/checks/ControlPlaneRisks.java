package dev.replank.plan.checks;

import dev.replank.api.Capability;
import dev.replank.api.Provisioner;
import dev.replank.cluster.DriftStatus;
import dev.replank.cluster.KnownConventions;
import dev.replank.cluster.Node;
import dev.replank.cluster.Ref;
import dev.replank.rules.ControlPlanes;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.Pools;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Checks of what an upgrade would do to the control plane and etcd. */
final class ControlPlaneRisks {
    private ControlPlaneRisks() {}

    /** The only control plane node, or the only load balancer node, takes its service down while it is upgraded. */
    static List<Finding> singlePointsOfFailure(CheckContext context) {
        List<Finding> found = new ArrayList<>();
        lone(context, Node::isControlPlane)
                .ifPresent(node -> found.add(Finding.blocker(
                        FindingCode.ONLY_CONTROL_PLANE,
                        node.ref(),
                        "It is the only control plane node in service. While it is down there is no API server: pods"
                                + " keep running, but none is scheduled or replaced, and kubectl does not answer.",
                        "Add control plane nodes, or back up etcd and pick a time when the API may be down.")));
        lone(context, node -> KnownConventions.any(platform -> platform.carriesLoadBalancer(node)))
                .ifPresent(node -> found.add(Finding.blocker(
                        FindingCode.ONLY_LOAD_BALANCER,
                        node.ref(),
                        "It is the only load balancer node in service. While it is down, so are the addresses that it"
                                + " announces: those of LoadBalancer Services, the ingress and the control plane.",
                        "Add a second load balancer node, or pick a time when they may be down.")));
        return found;
    }

    private static Optional<Node> lone(CheckContext context, Predicate<Node> carries) {
        // A node that an unfinished upgrade has taken down is back before the next one goes.
        boolean resuming = context.view().unfinishedUpgrade().isPresent();
        List<Node> carriers = context.view().nodes().stream().filter(carries).toList();
        List<Node> serving = carriers.size() == 1 || resuming
                ? carriers
                : carriers.stream().filter(Node::ready).toList();
        return serving.size() == 1
                ? Optional.of(serving.get(0))
                        .filter(node -> context.nodes().contains(node)
                                || (context.upgradesControlPlane() && node.drift() == DriftStatus.WITH_CONTROL_PLANE))
                : Optional.empty();
    }

    /** Replacing a control plane machine changes etcd's membership, which replank leaves to the platform. */
    static List<Finding> etcdMembership(CheckContext context) {
        // A platform that replaces control plane nodes itself hands each one's etcd member to its successor.
        if (context.inPlace() || context.capabilities().has(Capability.REPLACE_CONTROL_PLANE_NODE)) {
            return List.of();
        }
        return context.nodes().stream()
                .filter(Node::isControlPlane)
                .map(new Pools(context.spec().scope().poolLabel())::groupOf)
                .distinct()
                .map(pool -> Finding.blocker(
                        FindingCode.ETCD_MEMBERSHIP,
                        Ref.pool(pool),
                        "Its control plane machines would be replaced, and replank does nothing about etcd's"
                                + " membership. Unless your platform adds and removes members, etcd loses its quorum"
                                + " or its data.",
                        "Use --strategy in-place for this pool, or leave it out with --pool."))
                .toList();
    }

    /** Taking a control plane node down must leave etcd its quorum. */
    static List<Finding> etcdQuorum(CheckContext context) {
        // A node that an unfinished upgrade has taken down is back before the next one goes.
        if (context.view().unfinishedUpgrade().isPresent()) {
            return List.of();
        }
        for (Node node : context.nodes()) {
            String risk = ControlPlanes.quorumAtRisk(context.view(), node, false);
            if (risk != null) {
                return List.of(Finding.blocker(
                        FindingCode.ETCD_QUORUM,
                        node.ref(),
                        "Its upgrade could cost etcd its quorum, as " + risk + ".",
                        "Have at least three healthy control plane nodes, or leave them out with --only nodes."));
            }
        }
        Collection<Node> all = ControlPlanes.nodes(context.view());
        if (all.size() != 2) {
            return List.of();
        }
        String message =
                "It is one of two control plane nodes. If etcd runs on them, it needs both, and the API is down while either is upgraded.";
        String fix = "Add a third, unless etcd runs elsewhere.";
        Stream<Node> first = context.nodes().stream().filter(all::contains).limit(1);
        return first.map(node -> Finding.blocker(FindingCode.ONLY_CONTROL_PLANE, node.ref(), message, fix))
                .toList();
    }

    /** Karpenter picks its images by the control plane's version, and replaces the nodes that no longer match. */
    static List<Finding> karpenterDrift(CheckContext context) {
        Set<Node> held = Set.copyOf(context.nodes());
        if (!context.upgradesControlPlane()
                || context.view().nodes().stream()
                        .noneMatch(node ->
                                Pools.includableManagerOf(node) == Provisioner.KARPENTER && !held.contains(node))) {
            return List.of();
        }
        return List.of(
                Finding.warning(
                        FindingCode.KARPENTER_DRIFT,
                        Ref.CONTROL_PLANE,
                        "Its upgrade can set off Karpenter's own replacement of its nodes, which evicts first. replank plan shows what that would take down.",
                        "Take all its nodes in this run, with --include karpenter. Or pin the images of its node classes, or set its disruption budgets to 0."));
    }
}
