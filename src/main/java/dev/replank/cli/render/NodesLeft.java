package dev.replank.cli.render;

import dev.replank.api.BlueGreenStatus;
import dev.replank.api.NodeUpgrade.Procedure;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.cache.View;
import dev.replank.rules.OutdatedNodes;
import dev.replank.rules.Pools;
import dev.replank.rules.pools.BlueGreenPools;
import dev.replank.rules.pools.BlueGreenPools.Side;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Counts the node upgrades that a run has yet to begin. */
final class NodesLeft {
    private NodesLeft() {}

    static int of(View view, Upgrade upgrade) {
        UpgradeStatus status = upgrade.status();
        if (status.phase() == UpgradeStatus.Phase.FINISHING || upgrade.finished()) {
            return 0;
        }
        BlueGreenStatus blueGreen = status.stage().blueGreen();
        OutdatedNodes outdated = OutdatedNodes.of(view, upgrade);
        int rolled = count(
                view.nodes(),
                node -> outdated.groupOf(node) == null
                        || !(upgrade.spec().isRolling()
                                || Pools.isIncluded(node, upgrade.spec().scope())),
                status,
                procedure -> true);
        return rolled + (blueGreen == null ? 0 : ofBlueGreen(view, upgrade, blueGreen));
    }

    /** A node counts up to three times: to add its replacement to green, to move its pods, and to remove it. */
    private static int ofBlueGreen(View view, Upgrade upgrade, BlueGreenStatus blueGreen) {
        UpgradeStatus status = upgrade.status();
        UpgradeSpec spec = upgrade.spec();
        boolean back = status.rollingBack();
        List<Node> nodes = BlueGreenPools.of(upgrade).nodes(view, back ? Side.GREEN : Side.BLUE);
        int left = 0;
        boolean building = blueGreen.made() && blueGreen.step() == BlueGreenStatus.Step.BUILDING;
        if (!back && building && status.turnsStarted() > 0) {
            left += count(nodes, NodeMark.COPIED::holdsFor, status, Procedure.COPY::equals);
        }
        if (back || !blueGreen.isIrreversible()) {
            left += count(nodes, NodeMark.VACATED::holdsFor, status, Procedure.VACATE::equals);
        }
        boolean completes = blueGreen.isIrreversible()
                || spec.controls().complete()
                || !spec.green().soak().isZero();
        if (back ? blueGreen.made() : blueGreen.removes() && completes) {
            left += count(nodes, NodeMark.RETIRED::holdsFor, status, Procedure::onlyRemoves);
        }
        return left;
    }

    /** The nodes that are neither done nor part of an open node upgrade of these procedures. */
    private static int count(
            List<Node> nodes, Predicate<Node> done, UpgradeStatus status, Predicate<Procedure> procedures) {
        Set<String> open = status.turns().stream()
                .filter(each -> procedures.test(each.procedure()))
                .flatMap(each -> Stream.of(each.node(), each.replacement()))
                .collect(Collectors.toSet());
        return (int) nodes.stream()
                .filter(node -> !done.test(node) && !open.contains(node.name()))
                .count();
    }
}
