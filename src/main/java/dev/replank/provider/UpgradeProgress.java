package dev.replank.provider;

import dev.replank.api.CreationWatermark;
import dev.replank.api.NodeUpgrade;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a provider may know of the unfinished upgrade. It is no part of a call, as it changes while a call waits.
 *
 * @param watermark tells the nodes that the upgrade found from later ones; null until it has begun
 * @param pools the pools as they were when it began
 * @param nodes the node upgrades that are open
 */
public record UpgradeProgress(
        String name,
        UpgradeSpec spec,
        @Nullable CreationWatermark watermark,
        List<UpgradeStatus.Pool> pools,
        boolean rollingBack,
        List<OpenNode> nodes) {
    /**
     * One node's upgrade, which its number and attempt identify.
     *
     * @param replacement the new node's name; empty until it is known
     * @param back whether a rollback began it
     * @param addsMachine whether it asks for a new machine, or has done
     * @param addsFirst whether the new machine comes before the old one goes
     * @param withdraws whether it only takes away a node whose replacement exists already
     * @param takenDown whether the old machine may have been removed or upgraded by now
     */
    public record OpenNode(
            int number,
            int attempt,
            String node,
            String replacement,
            String pool,
            String zone,
            boolean back,
            boolean addsMachine,
            boolean addsFirst,
            boolean withdraws,
            boolean takenDown) {
        public static OpenNode of(NodeUpgrade open) {
            return new OpenNode(
                    open.number(),
                    open.successor().attempt(),
                    open.node(),
                    open.replacement(),
                    open.old().pool(),
                    open.old().zone(),
                    open.is(NodeUpgrade.Flag.BACK),
                    open.procedure().steps().contains(NodeUpgrade.Step.ADDING) && !open.is(NodeUpgrade.Flag.SKIPPED),
                    open.procedure() == NodeUpgrade.Procedure.ADD_FIRST,
                    open.procedure() == NodeUpgrade.Procedure.WITHDRAW,
                    open.reached(NodeUpgrade.Step.REMOVING) || open.reached(NodeUpgrade.Step.UPGRADING));
        }
    }

    public static UpgradeProgress of(Upgrade upgrade, UpgradeSpec spec) {
        UpgradeStatus status = upgrade.status();
        UpgradeStatus.Start start = status.start();
        List<OpenNode> open = status.turns().stream().map(OpenNode::of).toList();
        return start == null
                ? new UpgradeProgress(upgrade.name(), spec, null, List.of(), status.rollingBack(), open)
                : new UpgradeProgress(
                        upgrade.name(), spec, start.watermark(), start.ownPools(), status.rollingBack(), open);
    }

    public boolean hasBegun() {
        return watermark != null;
    }
}
