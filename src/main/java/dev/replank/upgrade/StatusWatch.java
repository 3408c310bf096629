package dev.replank.upgrade;

import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Kind;
import dev.replank.cluster.cache.Store;
import dev.replank.engine.Signal;
import dev.replank.kube.Driver;
import dev.replank.kube.LeaseObserver;
import dev.replank.kube.Lister;
import dev.replank.kube.Watches;
import dev.replank.kube.client.ClusterError;
import dev.replank.kube.client.Connection;
import dev.replank.kube.client.DaemonThreads;
import dev.replank.upgrade.providers.ProviderReport;
import java.time.Duration;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Follows an upgrade that another process drives. It lists the cluster once, watches from there, and writes nothing. */
public record StatusWatch(
        Connection connection, ProviderReport providerReport, UpgradeSpec.Target target, UpgradeSpec.Scope scope) {
    private static final Duration PERIOD = Duration.ofSeconds(1);

    /**
     * The status once nothing more will happen unasked.
     *
     * @param finished the upgrade that was followed, if it has finished; else null
     * @param deleted whether it was deleted before that
     */
    public record End(ClusterStatus status, @Nullable Upgrade finished, boolean deleted) {}

    /** Shows the status every second. It waits out an outage, as the upgrade of a control plane brings one. */
    public End follow(Consumer<ClusterStatus> show, Consumer<String> notices) {
        Queue<Signal> signals = new ConcurrentLinkedQueue<>();
        LeaseObserver lease = ClusterStatus.observer(connection, notices);
        try (Watches watches = Watches.open(
                connection,
                Set.of(Kind.NODE, Kind.UPGRADE),
                EnumSet.allOf(Kind.class),
                Lister.DEFAULT_CHUNK_SIZE,
                signals::add)) {
            Store view = watches.store();
            Upgrade followed = view.unfinishedUpgrade().orElse(null);
            Set<String> broken = new HashSet<>();
            for (boolean away = false; ; DaemonThreads.pause(PERIOD)) {
                Driver driver = followed == null ? Driver.of(Driver.State.NONE, "") : lease.driver();
                for (Signal signal = signals.poll(); signal != null; signal = signals.poll()) {
                    signal.applyTo(view);
                    if (signal instanceof Signal.Disconnected outage) {
                        broken.add(outage.source());
                    } else if (signal instanceof Signal.Reconnected back) {
                        broken.remove(back.source());
                    }
                }
                try {
                    if (!broken.isEmpty()) {
                        throw new ClusterError(
                                "The watch of " + broken.iterator().next() + " is broken.");
                    }
                    ClusterStatus status = ClusterStatus.of(connection, view, driver, providerReport, target, scope);
                    if (away) {
                        notices.accept("The cluster answers again.");
                    }
                    away = false;
                    End end = hasEnded(status, followed) ? confirm(followed, notices) : null;
                    if (end != null) {
                        return end;
                    }
                    show.accept(status);
                } catch (ClusterError e) {
                    if (!away) {
                        notices.accept(
                                "Warning: what is shown may be out of date. " + e.getMessage() + " Trying again.");
                    }
                    away = true;
                }
            }
        }
    }

    /** A watch may lag behind the Lease, so the end is read afresh. Null if the run goes on after all. */
    private @Nullable End confirm(@Nullable Upgrade followed, Consumer<String> notices) {
        ClusterStatus status = ClusterStatus.read(connection, providerReport, target, scope, notices);
        if (!hasEnded(status, followed)) {
            return null;
        }
        Upgrade latest = followed == null ? null : status.view().get(followed.ref(), Upgrade.class);
        boolean finished = latest != null && latest.finished();
        return new End(
                status, finished ? latest : null, followed != null && !finished && !isUnfinished(status, followed));
    }

    private static boolean hasEnded(ClusterStatus status, @Nullable Upgrade followed) {
        return followed == null
                || !isUnfinished(status, followed)
                || Objects.requireNonNull(status.handover()).needsPerson(Objects.requireNonNull(status.upgrade()));
    }

    private static boolean isUnfinished(ClusterStatus status, Upgrade followed) {
        return status.upgrade() != null && status.upgrade().uid().equals(followed.uid());
    }
}
