package dev.replank.upgrade;

import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.DriftStatus;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.cluster.Selector;
import dev.replank.cluster.Version;
import dev.replank.cluster.cache.Store;
import dev.replank.cluster.cache.View;
import dev.replank.engine.Wait;
import dev.replank.engine.loop.Expectations;
import dev.replank.engine.node.RunnerInfo;
import dev.replank.engine.strategy.UpgradeEngine;
import dev.replank.kube.Lister;
import dev.replank.kube.client.Connection;
import dev.replank.rules.OutdatedNodes;
import dev.replank.rules.PoolState;
import dev.replank.rules.Pools;
import java.time.Instant;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What {@code replank status} shows.
 *
 * @param upgrade the unfinished one
 * @param waits what the engine would wait for in the cluster as it is
 */
public record ClusterStatus(
        View view,
        Version controlPlane,
        List<PoolState> pools,
        @Nullable Upgrade upgrade,
        List<Wait> waits) {
    /** With no target, a node is outdated if it is behind the unfinished upgrade; with no upgrade either, behind the control plane. */
    public static ClusterStatus read(
            Connection connection, ProviderReport providerReport, UpgradeSpec.Target target, UpgradeSpec.Scope asked) {
        Version controlPlane = connection.serverVersion();
        Lister lister = new Lister(connection);
        Store view = lister.read(Set.of(Kind.NODE), Set.of(Kind.UPGRADE, Kind.POD));
        List<Wait> waits = List.of();
        if (view.unfinishedUpgrade().isPresent()) {
            view = lister.read(Set.of(Kind.NODE), EnumSet.allOf(Kind.class));
        }
        view.assessDrift(providerReport.drift());
        Upgrade upgrade = view.unfinishedUpgrade().orElse(null);
        if (upgrade != null && UpgradeEngine.KINDS.stream().allMatch(view::knows)) {
            // A halted upgrade waits for nothing, so the engine is asked what a resumed run would wait for.
            if (upgrade.status().phase() == UpgradeStatus.Phase.HALTED) {
                view.put(new Upgrade(
                        upgrade.meta(), upgrade.spec(), upgrade.status().withPhase(UpgradeStatus.Phase.RUNNING)));
            }
            waits = new UpgradeEngine(upgrade.name(), RunnerInfo.watching(upgrade, controlPlane))
                    .decide(view, new Expectations(), Instant.now())
                    .waits();
        }
        UpgradeSpec.Scope scope = asked;
        if (!scope.equals(UpgradeSpec.Scope.ALL)) {
            Pools.check(view, scope);
        } else if (upgrade != null) {
            scope = new UpgradeSpec.Scope(
                    List.of(),
                    Selector.EVERYTHING,
                    upgrade.spec().scope().poolLabel(),
                    UpgradeSpec.Part.BOTH,
                    Set.of(),
                    upgrade.spec().scope().include());
        }
        Predicate<Node> outdated = node -> controlPlane.isNewerThan(node.kubelet())
                || node.drift() == DriftStatus.DRIFTED
                || node.drift() == DriftStatus.SURPLUS;
        if (!target.equals(UpgradeSpec.Target.NONE)) {
            outdated = OutdatedNodes.now(view, target, scope)::isBehind;
        } else if (upgrade != null) {
            outdated = OutdatedNodes.of(view, upgrade)::includes;
        }
        return new ClusterStatus(
                view, controlPlane, providerReport.describe(PoolState.of(view, scope, outdated)), upgrade, waits);
    }
}
