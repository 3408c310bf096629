package dev.replank.rules.pools;

import dev.replank.api.InstanceGroupRole;
import dev.replank.cluster.Node;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Workload;
import dev.replank.cluster.cache.View;
import dev.replank.rules.Replicas;
import dev.replank.rules.disruption.SurgeEligibility;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The order in which pools, and a pool's nodes, are upgraded. */
public final class NodeOrder {
    /** Bounds the search where every node has pods of one workload. */
    private static final int LOOK_AHEAD = 10;

    private NodeOrder() {}

    /** Pools with control plane nodes come first, and those with only API servers second, so that no worker gets ahead of them. */
    public static List<String> ofPools(NavigableMap<String, NavigableSet<Node>> outdated) {
        return outdated.entrySet().stream()
                .sorted(Comparator.comparing(pool -> pool.getValue().stream()
                        .map(InstanceGroupRole::of)
                        .min(Comparator.naturalOrder())
                        .orElse(InstanceGroupRole.NODE)))
                .map(Map.Entry::getKey)
                .toList();
    }

    /**
     * The next eligible nodes, oldest first. Nodes with running Jobs go last, to give the Jobs time. A workload moves
     * only so many pods at once, so a node whose pods would queue behind moves under way lets the next few nodes go
     * first.
     */
    public static List<Node> first(
            View view, Iterable<Node> oldestFirst, Predicate<Node> eligible, int count, List<String> underWay) {
        if (count == 0) {
            return List.of();
        }
        Map<Ref, Long> moving = new HashMap<>();
        underWay.forEach(node ->
                podsByWorkload(view, node).forEach((workload, pods) -> moving.merge(workload, pods, Long::sum)));
        List<Node> idle = new ArrayList<>();
        List<Node> sharing = new ArrayList<>();
        List<Node> busy = new ArrayList<>();
        for (Node node : oldestFirst) {
            if (idle.size() >= count || sharing.size() >= count + LOOK_AHEAD) {
                break;
            }
            if (view.runsTasks(node.name())) {
                if (busy.size() < count && eligible.test(node)) {
                    busy.add(node);
                }
            } else if (eligible.test(node)) {
                Map<Ref, Long> own = count == 1 && moving.isEmpty() ? Map.of() : podsByWorkload(view, node.name());
                if (own.entrySet().stream()
                        .noneMatch(each -> wouldQueue(view, each.getKey(), each.getValue(), moving))) {
                    idle.add(node);
                    own.forEach((workload, pods) -> moving.merge(workload, pods, Long::sum));
                } else {
                    sharing.add(node);
                }
            }
        }
        return Stream.of(idle, sharing, busy).flatMap(List::stream).limit(count).toList();
    }

    private static boolean wouldQueue(View view, Ref ref, long pods, Map<Ref, Long> moving) {
        long ahead = moving.getOrDefault(ref, 0L);
        return ahead > 0
                && view.get(ref) instanceof Workload workload
                && ahead + pods > (workload.kind().ownsReplicaSets() ? SurgeEligibility.surgeOf(workload) : 1);
    }

    private static Map<Ref, Long> podsByWorkload(View view, String node) {
        return view.podsOn(node).stream()
                .filter(pod -> pod.holdsMachine() && pod.active())
                .collect(Collectors.groupingBy(pod -> Replicas.ownerOf(view, pod), Collectors.counting()));
    }
}
