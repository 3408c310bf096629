package dev.replank.provider;

import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Invocation;
import dev.replank.cluster.Node;
import dev.replank.kube.Machine;
import dev.replank.kube.client.Connection;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * All that a provider is given to work with.
 *
 * @param machines those that it recognized when the command began; {@code cluster} has the present ones
 * @param drivesPool whether a pool is this provider's in this run
 * @param tell takes a line for the user to read when the run has ended
 */
public record ProviderContext(
        Connection connection,
        Invocation invocation,
        UpgradeSpec spec,
        ProviderConfig config,
        Map<String, String> environment,
        List<Machine> machines,
        Predicate<String> drivesPool,
        ClusterAccess cluster,
        Consumer<String> tell) {
    /** Whether this provider is to upgrade the pool's workers. */
    public boolean coversWorkers(String pool) {
        UpgradeSpec.Scope scope = spec.scope();
        return scope.only() != UpgradeSpec.Part.CONTROL_PLANE
                && (scope.pools().isEmpty() || scope.pools().contains(pool))
                && drivesPool.test(pool);
    }

    /** Whether the spec takes the node whatever its version and image. */
    public boolean takesAnyway(Node node) {
        return spec.target().takesCurrentNodes() && cluster.due().takes(node, spec.target());
    }

    /** The machines that have this label, {@linkplain ClusterAccess#listMachines listed now}. */
    public List<Machine> listMachines(String label, String value) {
        return cluster.listMachines().stream()
                .filter(machine -> machine.label(label).equals(value))
                .toList();
    }

    /** It leaves out the environment, which holds credentials. */
    @Override
    public String toString() {
        return connection.contextName();
    }
}
