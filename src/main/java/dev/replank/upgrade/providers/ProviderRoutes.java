package dev.replank.upgrade.providers;

import dev.replank.api.UpgradeSpec;
import dev.replank.kube.Machine;
import dev.replank.provider.CloudProvider;
import dev.replank.provider.Provider;
import dev.replank.rules.Pools;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which provider drives which pool, by the flags and the nodes' labels alone.
 *
 * @param main drives the control plane, and each pool that has no provider of its own
 * @param known all that replank has, of which a spec may include more
 */
record ProviderRoutes(Provider main, Map<String, Provider> byPool, List<Provider> known, List<Machine> machines) {
    /** Those that the flags name, or that were detected. */
    List<Provider> named() {
        return Stream.concat(Stream.of(main), byPool.values().stream())
                .distinct()
                .toList();
    }

    /** By pool, the providers of the nodes that the spec includes. */
    Map<String, Provider> included(UpgradeSpec spec) {
        Pools pools = new Pools(spec.scope().poolLabel());
        Map<String, Provider> included = new TreeMap<>();
        for (Provider provider : known) {
            if (isIncluded(provider, spec)) {
                machinesOf(provider).forEach(machine -> included.put(pools.groupOf(machine.node()), provider));
            }
        }
        return included;
    }

    /** A green pool has the provider of its blue pool. */
    Map<String, Provider> ofPools(UpgradeSpec spec) {
        Map<String, Provider> routes = new HashMap<>(byPool);
        if (spec.isBlueGreen()) {
            byPool.forEach((pool, provider) -> routes.putIfAbsent(spec.green().nameBeside(pool), provider));
        }
        included(spec).forEach(routes::putIfAbsent);
        return routes;
    }

    /** Where the main provider drives the control plane alone, the other machines tell it where the cluster is. */
    List<Machine> machinesOf(Provider provider) {
        if (!(provider instanceof CloudProvider cloud)) {
            return List.of();
        }
        List<Machine> own = machines.stream().filter(cloud::recognizes).toList();
        return own.isEmpty() && provider.equals(main)
                ? machines.stream().filter(cloud::mayHostControlPlaneOf).toList()
                : own;
    }

    /** The included provider that has made all these machines; else null. */
    @Nullable
    Provider includedFor(List<Machine> members, UpgradeSpec spec) {
        return known.stream()
                .filter(provider -> provider instanceof CloudProvider cloud
                        && isIncluded(provider, spec)
                        && !members.isEmpty()
                        && members.stream().allMatch(cloud::recognizes))
                .findFirst()
                .orElse(null);
    }

    private static boolean isIncluded(Provider provider, UpgradeSpec spec) {
        return provider.manager() != null && spec.scope().include().contains(provider.manager());
    }
}
