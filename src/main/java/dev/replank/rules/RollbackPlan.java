package dev.replank.rules;

import dev.replank.api.NodeUpgrade;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.cache.View;
import dev.replank.text.BadInput;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * What the rollback of a surge or in-place upgrade will do.
 *
 * @param surplus the open node upgrades whose old node stays, and whose new machine is removed
 * @param pools those with nodes to take back, each with the version and image that it returns to
 */
public record RollbackPlan(List<NodeUpgrade> surplus, List<UpgradeStatus.Pool> pools) {
    /** Throws {@link BadInput} if an image was replaced, and neither the status nor the spec names the old one. */
    public static RollbackPlan of(View view, Upgrade upgrade, UpgradeSpec spec) {
        UpgradeStatus status = upgrade.status();
        List<NodeUpgrade> surplus = status.turns().stream()
                .filter(open -> open.procedure() == NodeUpgrade.Procedure.ADD_FIRST
                        && !open.is(NodeUpgrade.Flag.BACK)
                        && !open.reached(NodeUpgrade.Step.REMOVING))
                .toList();
        Set<String> added = surplus.stream().map(NodeUpgrade::replacement).collect(Collectors.toSet());
        UpgradeStatus.Start start = status.start();
        OutdatedNodes upgraded = OutdatedNodes.back(upgrade);
        List<UpgradeStatus.Pool> pools = new ArrayList<>();
        for (UpgradeStatus.Pool pool : start == null ? List.<UpgradeStatus.Pool>of() : start.ownPools()) {
            boolean hasUpgraded =
                    view.nodesIn(upgraded, pool.name()).stream().anyMatch(node -> !added.contains(node.name()));
            boolean isUpgrading = status.turns().stream()
                    .anyMatch(open -> open.old().pool().equals(pool.name())
                            && open.step() != NodeUpgrade.Step.DRAINING
                            && !open.procedure().surges());
            String image = spec.controls().rollbackImage().isEmpty()
                    ? pool.image()
                    : spec.controls().rollbackImage();
            if (hasUpgraded || isUpgrading) {
                var goal = new UpgradeStatus.Pool(
                        pool.name(), pool.size(), pool.version(), image, pool.controlPlane(), false);
                LateRollback.requireImage(goal, spec);
                pools.add(goal);
            }
        }
        return new RollbackPlan(surplus, pools);
    }
}
