package dev.replank.upgrade;

import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Node;
import dev.replank.cluster.cache.View;
import dev.replank.kube.GuardCheck;
import dev.replank.kube.client.Connection;
import dev.replank.provider.Inventory;
import dev.replank.rules.Pools;
import dev.replank.rules.disruption.Drainer;
import dev.replank.rules.disruption.Protection;
import dev.replank.upgrade.providers.ProviderRegistry;
import dev.replank.upgrade.providers.ProviderReport;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Finds out who would drain each node, and with what replank could hold that drain.
 *
 * @param connection null for a dump, which is taken to allow temporary budgets and to have no guard
 */
record ProtectionCheck(@Nullable Connection connection, View view, UpgradeSpec spec) {
    /** The overruling is not applied to nodes that Karpenter or the like replaces. */
    Protection forFollow(UnaryOperator<Drainer> overrule) {
        return find(List.of(), overrule, true);
    }

    /** Without the right to make budgets, a platform's update is left to itself and the guard. */
    Protection forPlatform(ProviderReport report) {
        return find(report.groups(), UnaryOperator.identity(), false);
    }

    private Protection find(
            List<Inventory.Group> groups, UnaryOperator<Drainer> overrule, boolean followsWithoutBudgets) {
        Map<String, Drainer> byPool = new HashMap<>();
        groups.forEach(
                group -> Optional.ofNullable(group.drainer()).ifPresent(drainer -> byPool.put(group.name(), drainer)));
        Map<String, Drainer> byNode =
                connection == null ? Map.of() : ProviderRegistry.BUILT_IN.drainersByNode(connection, view);
        Function<Node, Drainer> drainers = node -> {
            Drainer usual = byNode.getOrDefault(node.name(), ProviderRegistry.BUILT_IN.drainerOf(node));
            return Pools.managerOf(node) != null
                    ? usual
                    : overrule.apply(
                            byPool.isEmpty() ? usual : byPool.getOrDefault(new Pools("").groupOf(node), usual));
        };
        List<Node> inScope = view.nodes().stream()
                .filter(node -> Pools.inScope(node, spec.scope()))
                .toList();
        boolean budgets = connection == null || new PermissionChecks(connection, view).mayMakeBudgets(inScope);
        return new Protection(
                drainers,
                budgets || followsWithoutBudgets,
                budgets,
                connection != null && new GuardCheck(connection).isReached(view));
    }
}
