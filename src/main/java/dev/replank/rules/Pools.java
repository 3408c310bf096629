package dev.replank.rules;

import dev.replank.api.InstanceGroupRole;
import dev.replank.api.Provisioner;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.DriftStatus;
import dev.replank.cluster.KnownConventions;
import dev.replank.cluster.Node;
import dev.replank.cluster.cache.NodeGrouping;
import dev.replank.cluster.cache.View;
import dev.replank.text.BadInput;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Sorts nodes into pools.
 *
 * @param label the label that names pools, or empty to use whichever known one a node has
 * @param byOwner whether a node with no such label is in the pool of its machine's owner, as under Cluster API
 */
public record Pools(String label, boolean byOwner) implements NodeGrouping {
    public static final String DEFAULT = "default";
    public static final String CONTROL_PLANE = "control-plane";

    /** As an upgrade records them and tells its hooks. A machine that a hook adds may get its owner late or never, so owners do not count. */
    public Pools(String label) {
        this(label, false);
    }

    /** As the user sees and chooses them, and as their own platform drains them. {@code --pool default} means every node with no pool label. */
    public static Pools shown(UpgradeSpec.Scope scope) {
        return new Pools(scope.poolLabel(), !scope.pools().contains(DEFAULT));
    }

    @Override
    public String groupOf(Node node) {
        String key = keyOf(node);
        if (key != null) {
            return node.labels().getOrDefault(key, "");
        }
        String unlabeled = KnownConventions.first(platform -> platform.unlabeledPoolOf(node));
        if (unlabeled != null) {
            return unlabeled;
        }
        if (node.isControlPlane()) {
            return CONTROL_PLANE;
        }
        return Objects.requireNonNullElse(
                byOwner ? KnownConventions.first(platform -> platform.ownerOf(node)) : null, DEFAULT);
    }

    /** The label that names this node's pool, or null. */
    public @Nullable String keyOf(Node node) {
        for (String key : label.isEmpty() ? KnownConventions.POOL_LABELS : List.of(label)) {
            if (!node.labels().getOrDefault(key, "").isEmpty()) {
                return key;
            }
        }
        return null;
    }

    /** Who makes and removes this node in a way that replank cannot drive, or null. */
    public static @Nullable String managerOf(Node node) {
        String manager = KnownConventions.first(platform -> platform.managerOf(node));
        return manager == null && node.drift() == DriftStatus.UNMANAGED ? "another platform" : manager;
    }

    /** Which of the managers that an upgrade can include has the node; else null. */
    public static @Nullable Provisioner includableManagerOf(Node node) {
        String title = KnownConventions.first(platform -> platform.managerOf(node));
        return title == null
                ? null
                : Stream.of(Provisioner.values())
                        .filter(each -> each.title().equals(title))
                        .findFirst()
                        .orElse(null);
    }

    /** Whether the node is one of Fargate's, which comes and goes with its one pod. */
    public static boolean isFargate(Node node) {
        return includableManagerOf(node) == Provisioner.FARGATE;
    }

    /** Whether the node has a manager of its own, and the scope takes it all the same. */
    public static boolean isIncluded(Node node, UpgradeSpec.Scope scope) {
        Provisioner manager = scope.include().isEmpty() ? null : includableManagerOf(node);
        return manager != null && scope.include().contains(manager);
    }

    /** As {@link #managerOf}, but null for a node that the scope includes. */
    public static @Nullable String leftTo(Node node, UpgradeSpec.Scope scope) {
        return isIncluded(node, scope) ? null : managerOf(node);
    }

    /** Refuses a scope that names what the cluster does not have, which would otherwise pass for nothing to do. */
    public static void check(View view, UpgradeSpec.Scope scope) {
        List<Node> nodes = view.nodes();
        String label = scope.poolLabel();
        String seeLabels = ". See " + view.invocation().kubectl("get", "nodes", "--show-labels") + ".";
        if (!label.isEmpty() && nodes.stream().noneMatch(node -> node.labels().containsKey(label))) {
            throw new BadInput("no node has the label " + label + seeLabels);
        }
        Set<String> pools = view.nodesBy(shown(scope)).keySet();
        for (String pool : scope.pools()) {
            if (!pools.contains(pool)) {
                throw new BadInput("there is no pool \"" + pool + "\". The pools are: " + String.join(", ", pools)
                        + (label.isEmpty() ? ". If a label of yours names them, give it with --pool-label." : "."));
            }
        }
        if (nodes.stream().noneMatch(node -> isNamedBy(node, scope))) {
            throw new BadInput(
                    nodes.isEmpty()
                            ? "the cluster has no nodes. Check the context."
                            : "no node matches -l " + scope.selector() + seeLabels);
        }
    }

    public static boolean inScope(Node node, UpgradeSpec.Scope scope) {
        return scope.covers(InstanceGroupRole.of(node)) && isNamedBy(node, scope);
    }

    private static boolean isNamedBy(Node node, UpgradeSpec.Scope scope) {
        return scope.selector().matches(node.labels())
                && (scope.pools().isEmpty()
                        || scope.pools().contains(shown(scope).groupOf(node)));
    }
}
