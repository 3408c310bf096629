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
import dev.replank.engine.Timer;
import dev.replank.engine.Wait;
import dev.replank.engine.loop.Expectations;
import dev.replank.engine.node.RunnerInfo;
import dev.replank.engine.strategy.UpgradeEngine;
import dev.replank.kube.Driver;
import dev.replank.kube.LeaseObserver;
import dev.replank.kube.Lister;
import dev.replank.kube.client.Connection;
import dev.replank.rules.OutdatedNodes;
import dev.replank.rules.PoolState;
import dev.replank.rules.Pools;
import dev.replank.upgrade.providers.ProviderReport;
import java.time.Instant;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What {@code replank status} shows.
 *
 * @param upgrade the unfinished one
 * @param waits what the engine would wait for in the cluster as it is
 * @param handover null if no upgrade is unfinished
 */
public record ClusterStatus(
        View view,
        Version controlPlane,
        List<PoolState> pools,
        @Nullable Upgrade upgrade,
        List<Wait> waits,
        @Nullable Handover handover) {
    /** With no target, a node is outdated if it is behind the unfinished upgrade; with no upgrade either, behind the control plane. */
    public static ClusterStatus read(
            Connection connection, ProviderReport providerReport, UpgradeSpec.Target target, UpgradeSpec.Scope asked) {
        return read(connection, providerReport, target, asked, notice -> {});
    }

    /** The same, with a notice if it takes some seconds to tell whether the driver is alive. */
    public static ClusterStatus read(
            Connection connection,
            ProviderReport providerReport,
            UpgradeSpec.Target target,
            UpgradeSpec.Scope asked,
            Consumer<String> notices) {
        Lister lister = new Lister(connection);
        Store view = lister.read(Set.of(Kind.NODE), Set.of(Kind.UPGRADE, Kind.POD));
        Driver driver = Driver.of(Driver.State.NONE, "");
        if (view.unfinishedUpgrade().isPresent()) {
            // The Lease comes first, so that a driver which has just ended is seen with its last status.
            driver = observer(connection, notices).driver();
            view = lister.read(Set.of(Kind.NODE), EnumSet.allOf(Kind.class));
        }
        return of(connection, view, driver, providerReport, target, asked);
    }

    static LeaseObserver observer(Connection connection, Consumer<String> notices) {
        return new LeaseObserver(connection, holder -> notices.accept(UpgradeRunner.checkingOn(holder)));
    }

    static ClusterStatus of(
            Connection connection,
            Store view,
            Driver driver,
            ProviderReport providerReport,
            UpgradeSpec.Target target,
            UpgradeSpec.Scope asked) {
        Version controlPlane = connection.serverVersion();
        view.assessDrift(providerReport.drift());
        Upgrade upgrade = view.unfinishedUpgrade().orElse(null);
        List<Wait> waits = upgrade == null ? List.of() : waits(view, upgrade, controlPlane, driver);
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
                view,
                controlPlane,
                providerReport.describe(PoolState.of(view, scope, outdated)),
                upgrade,
                waits,
                upgrade == null ? null : Handover.read(connection, upgrade, driver));
    }

    /** Whoever cordoned them. */
    public List<Node> cordoned() {
        return view.nodes().stream().filter(Node::cordoned).toList();
    }

    private static List<Wait> waits(Store view, Upgrade upgrade, Version controlPlane, Driver driver) {
        UpgradeStatus.Phase phase = upgrade.status().phase();
        if (phase == UpgradeStatus.Phase.PAUSED
                || phase == UpgradeStatus.Phase.WAITING
                || !UpgradeEngine.KINDS.stream().allMatch(view::knows)) {
            return List.of();
        }
        // A halted upgrade waits for nothing, so the engine is asked what a resumed run would wait for.
        if (phase == UpgradeStatus.Phase.HALTED) {
            view.put(new Upgrade(
                    upgrade.meta(), upgrade.spec(), upgrade.status().withPhase(UpgradeStatus.Phase.RUNNING)));
        }
        List<Wait> waits = new UpgradeEngine(upgrade.name(), RunnerInfo.watching(upgrade, controlPlane))
                .decide(view, new Expectations(), Instant.now())
                .waits();
        view.put(upgrade);
        // With no driver, no request is on its way.
        return waits.stream()
                .filter(wait -> !driver.isAbsent()
                        || wait.finding() != null
                        || !(wait.timer().holder() instanceof Timer.OfAction))
                .toList();
    }
}
