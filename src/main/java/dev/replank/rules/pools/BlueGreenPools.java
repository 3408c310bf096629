package dev.replank.rules.pools;

import dev.replank.api.BlueGreenSpec;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Ref;
import dev.replank.cluster.cache.View;
import dev.replank.rules.Finding;
import dev.replank.rules.OutdatedNodes;
import dev.replank.rules.Pools;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The pools of a blue-green upgrade: the blue ones, and a green one beside each. */
public record BlueGreenPools(Pools pools, List<String> blues, BlueGreenSpec asked) {

    /** One of the two sets of pools. */
    public enum Side {
        BLUE,
        GREEN;

        public Side other() {
            return this == BLUE ? GREEN : BLUE;
        }
    }

    public static BlueGreenPools of(UpgradeSpec spec, List<String> blues) {
        return new BlueGreenPools(new Pools(spec.scope().poolLabel()), blues, spec.green());
    }

    /** For an upgrade that has not begun: each pool with an outdated node is blue. */
    public static BlueGreenPools of(View view, UpgradeSpec spec) {
        return of(
                spec,
                view.nodesBy(OutdatedNodes.now(view, spec.target(), spec.scope())).entrySet().stream()
                        .filter(pool -> !Pools.isIncluded(pool.getValue().first(), spec.scope()))
                        .map(Map.Entry::getKey)
                        .toList());
    }

    public static BlueGreenPools of(Upgrade upgrade) {
        UpgradeStatus.Start start = upgrade.status().start();
        return of(
                upgrade.spec(),
                start == null
                        ? upgrade.spec().scope().pools()
                        : start.ownPools().stream()
                                .map(UpgradeStatus.Pool::name)
                                .toList());
    }

    public String greenOf(String blue) {
        return asked.nameBeside(blue);
    }

    public List<String> names(Side side) {
        return side == Side.BLUE ? blues : blues.stream().map(this::greenOf).toList();
    }

    /** The side's pools, as a list in a sentence. */
    public String title(Side side) {
        return String.join(", ", names(side));
    }

    /** The side's nodes, by pool and oldest first. */
    public List<Node> nodes(View view, Side side) {
        return names(side).stream().flatMap(pool -> nodes(view, pool).stream()).toList();
    }

    /** A node that was made for green is never blue, whatever its labels say. */
    public List<Node> nodes(View view, String pool) {
        return view.nodesIn(pools, pool).stream()
                .filter(node -> !blues.contains(pool) || !NodeMark.DONE.holdsFor(node))
                .toList();
    }

    /** The pods that keep the side's machines in use. */
    public List<Pod> pods(View view, Side side) {
        return nodes(view, side).stream()
                .flatMap(node -> view.podsOn(node.name()).stream())
                .filter(Pod::holdsMachine)
                .toList();
    }

    /** The workloads that cannot leave the pool. */
    public PinnedWorkloads pins(View view, String pool) {
        Side side = blues.contains(pool) ? Side.BLUE : Side.GREEN;
        return new PinnedWorkloads(
                view, pools, pool, names(side.other()).get(names(side).indexOf(pool)), names(side));
    }

    /** One warning for each workload or claim that cannot leave the side. */
    public List<Finding> pinned(View view, Side side) {
        Map<Ref, Finding> found = new TreeMap<>();
        names(side).forEach(pool -> pins(view, pool).findings().forEach(pin -> found.putIfAbsent(pin.object(), pin)));
        return List.copyOf(found.values());
    }
}
