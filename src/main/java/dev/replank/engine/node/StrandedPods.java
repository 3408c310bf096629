package dev.replank.engine.node;

import dev.replank.cluster.Node;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.Pod;
import dev.replank.cluster.cache.View;
import dev.replank.engine.drain.Drain;
import dev.replank.engine.drain.ReplicaCounter;
import dev.replank.rules.disruption.DisruptionsAllowed;
import dev.replank.rules.disruption.SurgeEligibility;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * After a finished upgrade every node is new, so a bad image breaks a workload on all of them at once. Its budget then lets no pod go
 * from the node that a rollback drains until enough of its pods on the other nodes are ready. So those start first too, ahead of
 * their nodes' turns.
 */
public record StrandedPods(UpgradeContext context, ReplicaCounter counter) {

    /** These drains, and one of only the stranded pods for each other node that has some. */
    public List<Drain> addTo(List<Drain> drains) {
        if (drains.isEmpty() || !context.spec().target().isLateRollback()) {
            return drains;
        }
        Set<String> draining = drains.stream().map(Drain::node).collect(Collectors.toSet());
        Map<String, List<Pod>> byNode = drains.stream()
                .flatMap(drain -> drain.pods().stream())
                .map(pod -> counter.of(pod).ref())
                .distinct()
                .flatMap(workload -> counter.of(workload).pods().stream())
                .filter(pod -> !draining.contains(pod.node()) && isStranded(pod))
                .collect(Collectors.groupingBy(Pod::node, TreeMap::new, Collectors.toList()));
        Drain first = drains.get(0);
        List<Drain> all = new ArrayList<>(drains);
        byNode.forEach((node, pods) ->
                all.add(new Drain(node, first.holder(), Drain.Fate.STAYS, pods, Map.of(), first.mayEvict(), true)));
        return all;
    }

    /** A replacement that fails in its turn is left alone, or there would be no end of them. */
    private boolean isStranded(Pod pod) {
        View view = context.view();
        Node node = pod.active() && !pod.serving() && context.predatesUpgrade(pod) ? view.node(pod.node()) : null;
        if (node == null || !NodeMark.DONE.holdsFor(node)) {
            return false;
        }
        return pod.released()
                || (DisruptionsAllowed.anyHolds(view, pod, counter::isLeaving)
                        && SurgeEligibility.ruledOut(view, pod, counter.of(pod)) == null);
    }
}
