package dev.replank.rules;

import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Node;
import dev.replank.cluster.Version;
import dev.replank.cluster.cache.View;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One pool at a glance.
 *
 * @param ready the nodes that are up to date and Ready
 * @param cordoned the nodes that take no pod, Ready or not
 * @param versions the kubelets' versions, oldest first
 * @param manager who runs it in a way that replank cannot drive, or null
 * @param included whether it is a pool of Karpenter or Fargate that the scope takes
 * @param bounds null unless the platform was asked
 */
public record PoolState(
        String name,
        int nodes,
        int outdated,
        int ready,
        int cordoned,
        List<Version> versions,
        @Nullable String manager,
        boolean included,
        @Nullable Bounds bounds) {

    /** The sizes between which the platform keeps a pool. */
    public record Bounds(int min, int max) {}

    public PoolState within(Bounds known) {
        return new PoolState(name, nodes, outdated, ready, cordoned, versions, manager, included, known);
    }

    /** The pools with nodes in scope, by name. */
    public static List<PoolState> of(View view, UpgradeSpec.Scope scope, Predicate<Node> outdated) {
        List<PoolState> pools = new ArrayList<>();
        view.nodesBy(Pools.shown(scope)).forEach((name, all) -> {
            List<Node> nodes =
                    all.stream().filter(node -> Pools.inScope(node, scope)).toList();
            if (!nodes.isEmpty()) {
                pools.add(of(name, nodes, scope, outdated));
            }
        });
        return pools;
    }

    private static PoolState of(String name, List<Node> nodes, UpgradeSpec.Scope scope, Predicate<Node> outdated) {
        long behind = nodes.stream().filter(outdated).count();
        long ready = nodes.stream().filter(outdated.negate().and(Node::ready)).count();
        Stream<Version> versions = nodes.stream().map(Node::kubelet).distinct().sorted(Version.OLDEST_FIRST);
        boolean managed = nodes.stream().allMatch(node -> Pools.leftTo(node, scope) != null);
        String manager = managed ? Pools.managerOf(nodes.get(0)) : null;
        return new PoolState(
                name,
                nodes.size(),
                (int) behind,
                (int) ready,
                (int) nodes.stream().filter(Node::cordoned).count(),
                versions.toList(),
                manager,
                Pools.isIncluded(nodes.get(0), scope),
                null);
    }

    /** As {@code kops rolling-update} prints it, where kops has a word for the state. */
    public String status() {
        if (manager != null) {
            return "LeftAlone";
        }
        if (outdated > 0) {
            return "NeedsUpdate";
        }
        return ready == nodes ? "Ready" : "NotReady";
    }
}
