package dev.replank.plan.checks;

import dev.replank.cluster.Node;
import dev.replank.cluster.NodeConstraints;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodSpec;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Requirement;
import dev.replank.cluster.Selector;
import dev.replank.cluster.Workload;
import dev.replank.cluster.cache.View;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.Pools;
import dev.replank.rules.Replicas;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * Finds the node labels that a workload selects and that only some of a pool's nodes have. Such a label was probably set by hand, so new
 * nodes will lack it. The simulation cannot show that, as its new nodes are copies of the old ones.
 */
final class SelectedLabels {
    /** A kubelet or a driver sets these from the machine, and they differ within a pool by design. */
    private static final Pattern AUTOMATIC =
            Pattern.compile("(?!node-role\\.|node-restriction\\.)(.*\\.)?(kubernetes|k8s)\\.io/.*|topology\\..*");

    private static final Set<Requirement.Operator> MET_BY_ABSENCE =
            Set.of(Requirement.Operator.NOT_IN, Requirement.Operator.DOES_NOT_EXIST);

    private final View view;
    private final Pools pools;
    private final Map<List<Object>, Long> counts = new HashMap<>();

    private SelectedLabels(CheckContext context) {
        view = context.view();
        pools = Pools.shown(context.spec().scope());
    }

    static List<Finding> onReplacedMachines(CheckContext context) {
        return on(context, context.replacedNodes());
    }

    static List<Finding> on(CheckContext context, List<Node> replaced) {
        View view = context.view();
        SelectedLabels labels = new SelectedLabels(context);
        Map<Ref, Finding> found = new TreeMap<>();
        for (Node node : replaced) {
            // Most pods of a node select it in one of a few ways.
            Map<NodeConstraints, Optional<Requirement>> needed = new HashMap<>();
            for (Pod pod : view.podsOn(node.name())) {
                if (pod.active() && !pod.isMirror() && !pod.isTask()) {
                    Ref owner = Replicas.ownerOf(view, pod);
                    // A DaemonSet replaces its pods' node affinity with the node's name.
                    PodSpec spec = pod.belongsToNode() && view.get(owner) instanceof Workload set
                            ? set.template().spec()
                            : pod.spec();
                    needed.computeIfAbsent(spec.scheduling().nodes(), constraints -> labels.neededBy(constraints, node))
                            .ifPresent(label ->
                                    found.computeIfAbsent(owner, unused -> labels.warning(owner, label, node)));
                }
            }
        }
        return List.copyOf(found.values());
    }

    /** A partial label without which the constraints would not select this node. */
    private Optional<Requirement> neededBy(NodeConstraints constraints, Node node) {
        return partialIn(constraints.selector(), node).or(() -> {
            List<Optional<Requirement>> ofTerms = constraints.affinity().terms().stream()
                    .filter(term -> term.matches(node.labels()))
                    .map(term -> partialIn(term, node))
                    .toList();
            return !ofTerms.isEmpty() && ofTerms.stream().allMatch(Optional::isPresent)
                    ? ofTerms.get(0)
                    : Optional.empty();
        });
    }

    private Optional<Requirement> partialIn(Selector selector, Node node) {
        return selector.requirements().stream()
                .filter(label -> !MET_BY_ABSENCE.contains(label.operator())
                        && label.matches(node.labels().get(label.key())))
                .filter(label -> nodesWith(label, node) < poolOf(node).size()
                        && !AUTOMATIC.matcher(label.key()).matches())
                .findFirst();
    }

    private long nodesWith(Requirement label, Node node) {
        return counts.computeIfAbsent(
                List.of(pools.groupOf(node), label),
                unused -> poolOf(node).stream()
                        .filter(each -> label.matches(each.labels().get(label.key())))
                        .count());
    }

    private Set<Node> poolOf(Node node) {
        return view.nodesIn(pools, pools.groupOf(node));
    }

    private Finding warning(Ref owner, Requirement label, Node node) {
        return Finding.warning(
                FindingCode.PARTIAL_LABEL,
                owner,
                "It selects " + label + ", which is on only " + nodesWith(label, node) + " of the "
                        + poolOf(node).size() + " nodes of pool " + pools.groupOf(node)
                        + ". If that label was set by hand, new nodes will lack it.",
                "Have the pool give its new nodes that label, or label each one as it joins.");
    }
}
