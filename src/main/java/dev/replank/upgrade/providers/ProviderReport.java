package dev.replank.upgrade.providers;

import dev.replank.api.Capabilities;
import dev.replank.api.DueNodes;
import dev.replank.cluster.DriftStatus;
import dev.replank.cluster.Node;
import dev.replank.cluster.cache.Store;
import dev.replank.provider.Inventory;
import dev.replank.rules.Finding;
import dev.replank.rules.PoolState;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * What the providers say of a spec, for its plan and its run.
 *
 * @param where names the platform and the cluster on it; empty if there is none to name
 * @param drift for {@link Store#assessDrift}
 */
public record ProviderReport(
        String where,
        Capabilities capabilities,
        List<Finding> findings,
        List<Inventory.Group> groups,
        Function<Node, DriftStatus> drift,
        DueNodes due) {

    public static ProviderReport of(Capabilities capabilities) {
        return new ProviderReport("", capabilities, List.of(), List.of(), node -> DriftStatus.NONE, DueNodes.NONE);
    }

    /** Tells the store what the providers have said of its nodes. Ages count at {@code now} unless a cluster gave its own time. */
    public void applyTo(Store store, Instant now) {
        store.assessDrift(drift);
        store.setDue(due.asOf().equals(DueNodes.NONE.asOf()) ? new DueNodes(now, due.rebootRequired()) : due);
    }

    /** The pools with their bounds, after the groups whose machines have no Node. */
    public List<PoolState> describe(List<PoolState> pools) {
        Map<String, PoolState.Bounds> bounds = new HashMap<>();
        List<PoolState> all = new ArrayList<>();
        for (Inventory.Group group : groups) {
            PoolState.Bounds known = new PoolState.Bounds(group.min(), group.max());
            bounds.put(group.name(), known);
            if (group.nodeless() > 0) {
                int outdated = group.nodelessOutdated();
                int current = group.nodeless() - outdated;
                all.add(new PoolState(
                        group.name(), group.nodeless(), outdated, current, 0, List.of(), null, false, known));
            }
        }
        for (PoolState pool : pools) {
            PoolState.Bounds known = bounds.get(pool.name());
            all.add(known == null ? pool : pool.within(known));
        }
        return all;
    }
}
