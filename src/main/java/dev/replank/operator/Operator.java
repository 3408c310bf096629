package dev.replank.operator;

import dev.replank.api.Upgrade;
import dev.replank.kube.DriverLease;
import dev.replank.kube.LeaseHeld;
import dev.replank.kube.UpgradeResource;
import dev.replank.kube.UpgradeResources;
import dev.replank.kube.Upgrades;
import dev.replank.kube.client.ClusterError;
import dev.replank.kube.client.Connection;
import dev.replank.kube.client.DaemonThreads;
import dev.replank.kube.codec.UpgradeJson;
import dev.replank.plan.Plan;
import dev.replank.plan.SimulationListener;
import dev.replank.prometheus.Prometheus;
import dev.replank.provider.ProviderConfig;
import dev.replank.upgrade.BackupPolicy;
import dev.replank.upgrade.RunListener;
import dev.replank.upgrade.RunOutcome;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Carries out the cluster's Upgrades, one at a time.
 *
 * <p>One thread watches them and marks those that must wait. Another, whenever the first of them wants a driver,
 * competes for the driver's Lease and keeps it for one run. That is the whole election: an idle operator holds nothing,
 * so the command line can drive. A third thread makes the {@link Repairs}.
 */
public final class Operator implements Component {
    private static final String QUEUED = "Queued";
    private static final Duration WHILE_LEASE_HELD = Duration.ofSeconds(3);
    private static final Duration RETRY = Duration.ofSeconds(10);

    /**
     * How the operator carries out Upgrades.
     *
     * @param platform resolved anew for each run, as the cluster's nodes and the hooks may have changed
     * @param replanEvery how long a refused Upgrade waits for its next try, and the period of the {@link Repairs}
     */
    public record Config(
            ProviderConfig platform,
            BackupPolicy backup,
            @Nullable Prometheus prometheus,
            Duration replanEvery) {}

    /** The operator's log. */
    public interface Listener extends RunListener, SimulationListener {
        /** The plan has no blocker, and its upgrade is about to start. */
        void planned(Plan plan);

        void ended(RunOutcome.Ended run);

        /** The Upgrade's condition {@code Blocked} has changed, and time alone will not lift it. */
        default void needsUser(Upgrade upgrade, String reason, String message) {}
    }

    /** An Upgrade in this state is not tried again before that reading of {@link System#nanoTime}. */
    private record Requeue(String state, long until) {
        static Requeue of(UpgradeResource resource, Duration time) {
            return new Requeue(stateOf(resource), System.nanoTime() + time.toNanos());
        }

        long nanosLeft(UpgradeResource resource) {
            return state.equals(stateOf(resource)) ? until - System.nanoTime() : 0;
        }

        private static String stateOf(UpgradeResource resource) {
            return resource.uid() + " " + resource.generation() + " " + resource.phase();
        }
    }

    private final Connection connection;
    private final UpgradeResources resources;
    private final Reconciler reconciler;
    private final Duration replan;
    private final Listener listener;
    private final Consumer<String> log;
    private final OperatorMetrics metrics = new OperatorMetrics();
    private final Semaphore wakeUps = new Semaphore(0);
    private final Thread watcher = new DaemonThreads("upgrades").newThread(this::watch);
    private final Thread driver = new DaemonThreads("operator").newThread(this::drive);
    private final Deletions deletions;
    private final Repairs repairs;
    private final Thread repairer;
    private volatile UpgradeQueue queue = new UpgradeQueue(List.of());
    private volatile boolean watching;
    private volatile boolean closed;
    private volatile @Nullable DriverLease held;
    private String lastHolder = "";

    private Operator(Connection connection, Config config, Listener listener) {
        this.connection = connection;
        replan = config.replanEvery();
        this.listener = listener;
        log = listener::notice;
        reconciler = new Reconciler(connection, config, metrics, listener);
        resources = new UpgradeResources(connection);
        deletions = new Deletions(log);
        repairs = new Repairs(connection, replan, log);
        repairer = new DaemonThreads("repairs").newThread(repairs);
    }

    /** Installs the CRD if it may, and returns at once. */
    public static Operator start(Connection connection, Config config, Listener listener) {
        new Upgrades(connection).install();
        Operator operator = new Operator(connection, config, listener);
        operator.watcher.start();
        operator.driver.start();
        operator.repairer.start();
        return operator;
    }

    private void watch() {
        resources.watch(new UpgradeResources.Listener() {
            private boolean outage;

            @Override
            public void changed(List<UpgradeResource> all) {
                markWaiting(all);
                // A role that may list Upgrades but not watch them gets here on each attempt.
                if (!outage) {
                    reconnected();
                }
            }

            @Override
            public void crdMissing() {
                updateQueue(List.of());
                if (watching) {
                    log.accept(
                            "Warning: CustomResourceDefinition upgrades.replank.dev has been deleted, and every Upgrade with it."
                                    + " The operator installs it again if it may. Otherwise apply the chart's crds/upgrades.yaml.");
                }
                watching = false;
                new Upgrades(connection).install();
            }

            @Override
            public void disconnected(String reason) {
                outage = true;
                watching = false;
                log.accept("Warning: " + reason);
            }

            @Override
            public void reconnected() {
                if (!watching) {
                    log.accept("Watching Upgrades in context " + connection.contextName() + ".");
                }
                outage = false;
                watching = true;
            }
        });
    }

    private UpgradeQueue updateQueue(List<UpgradeResource> all) {
        UpgradeQueue now = UpgradeQueue.of(all);
        deletions.see(all);
        if (!now.actorsAtWork().equals(queue.actorsAtWork())) {
            repairs.lookAgain();
        }
        queue = now;
        return now;
    }

    private void markWaiting(List<UpgradeResource> all) {
        UpgradeQueue now = updateQueue(all);
        UpgradeResource first = now.first();
        try {
            for (UpgradeResource resource : now.unfinished()) {
                if (resource.upgrade() == null) {
                    block(resource, UpgradeJson.UNREADABLE, resource.flaw());
                } else if (first != null && !first.uid().equals(resource.uid())) {
                    block(resource, QUEUED, "It waits for " + first.ref() + " to finish or be deleted.");
                } else if (Set.of(QUEUED, UpgradeJson.UNREADABLE).contains(UpgradeJson.blockedFor(resource.json()))) {
                    resources.unblock(resource);
                }
            }
        } finally {
            wakeUps.release();
        }
    }

    private void drive() {
        Requeue requeue = new Requeue("", 0);
        try {
            while (!closed) {
                UpgradeResource next = queue.runnable();
                long left = next == null ? Long.MAX_VALUE : requeue.nanosLeft(next);
                if (next != null && left <= 0) {
                    requeue = attempt(next);
                } else if (wakeUps.tryAcquire(left, TimeUnit.NANOSECONDS)) {
                    wakeUps.drainPermits();
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private Requeue attempt(UpgradeResource seen) {
        try (DriverLease lease = DriverLease.acquireAsOperator(connection)) {
            held = lease;
            lastHolder = "";
            // Read again, as another driver may have come and gone.
            UpgradeResource resource = UpgradeQueue.of(resources.list()).runnable();
            Upgrade upgrade = resource == null ? null : resource.upgrade();
            return resource == null || upgrade == null
                    ? Requeue.of(seen, WHILE_LEASE_HELD)
                    : run(resource, upgrade, lease);
        } catch (LeaseHeld taken) {
            if (!lastHolder.equals(taken.holder())) {
                log.accept("Standing by: " + taken.holder() + " holds the Lease.");
            }
            lastHolder = taken.holder();
            return Requeue.of(seen, WHILE_LEASE_HELD);
        } catch (RuntimeException e) {
            if (!closed) {
                log.accept("Warning: " + seen.ref() + " will be tried again. "
                        + (e instanceof ClusterError ? e.getMessage() : e));
            }
            return Requeue.of(seen, RETRY);
        } finally {
            held = null;
        }
    }

    private Requeue run(UpgradeResource resource, Upgrade upgrade, DriverLease lease) {
        Reconciler.Blocked blocked = reconciler.reconcile(upgrade, lease);
        if (blocked != null) {
            return refuse(resource, upgrade, blocked);
        }
        UpgradeResource after = closed ? null : readAgain(resource);
        if (after == null) {
            return Requeue.of(resource, RETRY);
        }
        // A run that halts just as the last one did writes no status, so its generation is recorded here.
        if (after.changed() && lease.held()) {
            resources.observe(after);
        }
        return Requeue.of(after, RETRY);
    }

    private Requeue refuse(UpgradeResource tried, Upgrade upgrade, Reconciler.Blocked why) {
        if (upgrade.hasBegun()) {
            repairs.giveUp(upgrade);
        }
        // Read again, as its status may have been written while it was being planned.
        UpgradeResource now = readAgain(tried);
        if (now != null
                && block(now, why.reason(), why.message())
                && !why.reason().equals(Reconciler.OUTSIDE_WINDOW)) {
            listener.needsUser(upgrade, why.reason(), why.message());
        }
        return Requeue.of(tried, replan);
    }

    /** The Upgrade as it is stored now; null if it is no longer the first, or if its spec has changed. */
    private @Nullable UpgradeResource readAgain(UpgradeResource tried) {
        UpgradeResource now = UpgradeQueue.of(resources.list()).first();
        return now != null && now.uid().equals(tried.uid()) && now.generation() == tried.generation() ? now : null;
    }

    /** Returns whether the condition has changed. */
    private boolean block(UpgradeResource resource, String reason, String message) {
        boolean changed = !closed && resources.block(resource, reason, message);
        if (changed) {
            log.accept(resource.ref() + " is blocked (" + reason + "): " + message);
        }
        return changed;
    }

    @Override
    public boolean alive() {
        return closed || (watcher.isAlive() && driver.isAlive() && repairer.isAlive());
    }

    /** A replica that stands by is ready too, or no rollout of two could end. */
    @Override
    public boolean ready() {
        return watching && !closed;
    }

    @Override
    public List<Metric> metrics() {
        DriverLease lease = held;
        return metrics.collect(queue, lease != null && lease.held(), repairs.overdue());
    }

    @Override
    public void close() {
        closed = true;
        watcher.interrupt();
        repairs.stop();
        repairer.interrupt();
        if (!reconciler.stop()) {
            driver.interrupt();
        }
        wakeUps.release();
        try {
            driver.join();
            repairer.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
