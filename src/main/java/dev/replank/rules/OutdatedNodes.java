package dev.replank.rules;

import dev.replank.api.ControlPlaneStatus;
import dev.replank.api.CreationWatermark;
import dev.replank.api.DueNodes;
import dev.replank.api.Strategy;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.DriftStatus;
import dev.replank.cluster.KnownConventions;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.Version;
import dev.replank.cluster.cache.NodeGrouping;
import dev.replank.cluster.cache.View;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableSet;
import org.jspecify.annotations.Nullable;

/**
 * The nodes that a spec has yet to bring up to date, by pool.
 *
 * @param watermark the nodes that {@code --replace-all} means, and the only ones that can be due
 * @param back whether the upgrade is being rolled back, so that it is the upgraded nodes that are outdated
 */
public record OutdatedNodes(
        UpgradeSpec.Target target, UpgradeSpec.Scope scope, CreationWatermark watermark, DueNodes due, boolean back)
        implements NodeGrouping {

    /** For an upgrade that has not begun. */
    public static OutdatedNodes now(View view, UpgradeSpec.Target target, UpgradeSpec.Scope scope) {
        if (target.isLateRollback()) {
            return new OutdatedNodes(
                    target, scope.withOnly(UpgradeSpec.Part.BOTH), CreationWatermark.NONE, DueNodes.NONE, true);
        }
        return new OutdatedNodes(
                target,
                scope,
                target.takesCurrentNodes() ? watermarkOf(view) : CreationWatermark.NONE,
                view.due(),
                false);
    }

    /** Tells the nodes that the cluster has now from those to come. */
    public static CreationWatermark watermarkOf(View view) {
        Comparator<Node> oldestFirst = Comparator.comparing(node -> node.meta().created());
        return CreationWatermark.after(
                view.nodes().stream().sorted(oldestFirst.reversed()).toList());
    }

    public static OutdatedNodes of(View view, Upgrade upgrade) {
        if (upgrade.status().rollingBack()) {
            return back(upgrade);
        }
        UpgradeSpec spec = upgrade.spec();
        UpgradeStatus.Start start = upgrade.status().start();
        return start == null
                ? now(view, spec.target(), spec.scope())
                : new OutdatedNodes(spec.target(), spec.scope(), start.watermark(), start.dueOrNone(), false);
    }

    /**
     * What a rollback takes back. The nodes of a control plane that has moved stay with it, unless the platform is one that
     * changes a kubelet apart from the control plane's own pods.
     */
    public static OutdatedNodes back(Upgrade upgrade) {
        UpgradeSpec.Scope scope = upgrade.spec().scope();
        ControlPlaneStatus controlPlane = upgrade.status().stage().controlPlane();
        UpgradeSpec.Part part = !(controlPlane != null
                                && controlPlane.onNodes()
                                && upgrade.spec().rollingUpdate().strategy() == Strategy.IN_PLACE)
                        && upgrade.status().movesControlPlane()
                ? UpgradeSpec.Part.NODES
                : UpgradeSpec.Part.BOTH;
        return new OutdatedNodes(
                upgrade.spec().target(), scope.withOnly(part), CreationWatermark.NONE, DueNodes.NONE, true);
    }

    @Override
    public @Nullable String groupOf(Node node) {
        return includes(node) && !NodeMark.SKIPPED.holdsFor(node) ? new Pools(scope.poolLabel()).groupOf(node) : null;
    }

    public boolean includes(Node node) {
        if (back) {
            // A node that was replaced with no change of version or image has nothing to go back to.
            // Karpenter and Fargate make only what is current.
            return scope.only().covers(node)
                    && !Pools.isIncluded(node, scope)
                    && (NodeMark.DONE.holdsFor(node)
                            ? target.to() != null || !target.image().isEmpty() || hasRevertedTemplate(node)
                            : node.drift() == DriftStatus.SURPLUS && Pools.inScope(node, scope));
        }
        return isBehind(node) && Pools.leftTo(node, scope) == null;
    }

    /** Whether the node is short of the target, even if replank cannot replace it. */
    public boolean isBehind(Node node) {
        Version to = target.to();
        if (Pools.isIncluded(node, scope) && Pools.isFargate(node)) {
            // Fargate chooses the patch and the image, so a node that was held to either would be renewed without end.
            boolean older = to != null && !to.sameMinor(node.kubelet()) && to.isNewerThan(node.kubelet());
            return (older || isTakenAnyway(node)) && scope.only().covers(node) && Pools.inScope(node, scope);
        }
        DriftStatus drift = node.drift();
        boolean behind = (to != null && !to.isSatisfiedBy(node.kubelet()))
                || (isTakenAnyway(node) && !NodeMark.DONE.holdsFor(node))
                || switch (drift) {
                    case DRIFTED, SURPLUS -> !NodeMark.DONE.holdsFor(node);
                    case NONE -> differsFromImage(node);
                    case CURRENT, WITH_CONTROL_PLANE, UNMANAGED -> false;
                };
        return behind
                && drift != DriftStatus.WITH_CONTROL_PLANE
                && scope.only().covers(node)
                && Pools.inScope(node, scope);
    }

    /** Whether the target takes the node whatever it runs. A node that is made after the start is never taken so. */
    private boolean isTakenAnyway(Node node) {
        return due.takes(node, target) && !watermark.isNew(node);
    }

    /**
     * Whether a node that the upgrade made differs from its template by now. A control plane node stays, as its template may have moved its version.
     */
    private static boolean hasRevertedTemplate(Node node) {
        return node.drift() == DriftStatus.DRIFTED
                && !node.isControlPlane()
                && !KnownConventions.any(platform -> platform.onlyMovesForward(node));
    }

    /** Where no provider was asked, as in replank status, the taint shows which nodes the running upgrade found outdated. */
    private boolean differsFromImage(Node node) {
        return target.equals(UpgradeSpec.Target.NONE)
                ? NodeMark.TAINT.holdsFor(node)
                : !target.image().isEmpty() && !target.image().equals(node.image());
    }

    /** The pool as it is now, for the status. It must have an outdated node. */
    public UpgradeStatus.Pool record(View view, String pool) {
        NavigableSet<Node> outdated = view.nodesIn(this, pool);
        NavigableSet<Node> all = view.nodesIn(new Pools(scope.poolLabel()), pool);
        List<String> current = all.stream()
                .filter(node -> Pools.inScope(node, scope) && !includes(node))
                .map(Node::name)
                .toList();
        return UpgradeStatus.Pool.of(pool, all.size(), outdated, Pools.isIncluded(outdated.first(), scope))
                .withCurrent(current);
    }
}
