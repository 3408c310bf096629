package dev.replank.operator;

import dev.replank.api.HaltReason;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodRelease;
import dev.replank.cluster.cache.View;
import dev.replank.engine.Halt;
import dev.replank.engine.RunResult;
import dev.replank.kube.Lister;
import dev.replank.kube.UpgradeResource;
import dev.replank.kube.UpgradeResources;
import dev.replank.kube.client.ClusterError;
import dev.replank.kube.client.Connection;
import dev.replank.provider.HeldMachine;
import dev.replank.provider.ProviderError;
import dev.replank.rules.disruption.Expiry;
import dev.replank.text.Durations;
import dev.replank.text.Words;
import dev.replank.upgrade.ActiveRun;
import dev.replank.upgrade.Repair;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Settles the released pods that no driver will: those that are overdue, and those of an Upgrade that is gone,
 * unreadable or refused. It also removes the holds of a {@code follow} that has died, and those of machines that no Upgrade waits for. It has a thread of its own and takes no Lease, as the suspended run of an unreadable Upgrade
 * holds both the driver's thread and the Lease.
 */
final class Repairs implements Runnable {
    private static final Duration SOON = Duration.ofSeconds(10);

    /** After an outage of the API server, a living {@code follow} gets this long to renew its holds. */
    private static final Duration GRACE = Duration.ofMinutes(1);

    private final Connection connection;
    private final Duration period;
    private final Consumer<String> log;
    private final Semaphore wakeUps = new Semaphore(0);
    private final Set<String> refused = ConcurrentHashMap.newKeySet();
    private volatile @Nullable ActiveRun current;
    private volatile boolean stopped;
    private volatile long overdue;

    /** Unless it is woken, it looks for pods once in each period. */
    Repairs(Connection connection, Duration period, Consumer<String> log) {
        this.connection = connection;
        this.period = period;
        this.log = log;
    }

    /** Stops any repair under way and looks again, as an upgrade has lost or regained its driver. */
    void lookAgain() {
        wakeUps.release();
        ActiveRun run = current;
        if (run != null) {
            run.interrupt();
        }
    }

    /** Settles a refused upgrade's pods, for a caller that holds the Lease. It holds for one look, as another driver may resume the upgrade. */
    void giveUp(Upgrade upgrade) {
        refused.add(PodRelease.UPGRADE_ACTOR + upgrade.name());
        lookAgain();
    }

    /** How many released pods were past their deadline at the last look, and have not been settled since. */
    long overdue() {
        return overdue;
    }

    void stop() {
        stopped = true;
        lookAgain();
    }

    @Override
    public void run() {
        try {
            boolean woken = false;
            while (!stopped) {
                Duration delay = look();
                // A pod whose release was still in flight at the wake-up is found by a second look soon after.
                woken = wakeUps.tryAcquire(
                        (woken ? Durations.shorter(delay, SOON) : delay).toMillis(), TimeUnit.MILLISECONDS);
                wakeUps.drainPermits();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Returns the time until the next look. */
    private Duration look() {
        try {
            Set<String> givenUp = Set.copyOf(refused);
            // Pods are read before Upgrades. Otherwise a pod of an upgrade that began in between would look abandoned.
            View view = new Lister(connection).read(Set.of(Kind.POD), Set.of(Kind.NODE, Kind.BUDGET));
            List<Pod> released = view.releasedPods();
            Set<String> active =
                    released.isEmpty() ? Set.of() : UpgradeQueue.of(upgrades()).actorsAtWork();
            Instant now = Instant.now();
            Duration delay = period;
            List<Pod> abandoned = new ArrayList<>();
            for (Pod pod : released) {
                PodRelease release = PodRelease.of(pod);
                if (release == null) {
                    continue;
                }
                boolean hasDriver = active.contains(release.actor()) && !givenUp.contains(release.actor());
                if (release.isOverdue(now) || (release.isByUpgrade() && !hasDriver)) {
                    abandoned.add(pod);
                } else {
                    delay = Durations.shorter(
                            delay, Duration.between(now, release.deadline()).plusSeconds(1));
                }
            }
            countOverdue(released);
            List<ClusterObject> holds = Expiry.bearers(view, expiry -> expiry.isOver(now.minus(GRACE)));
            if (!abandoned.isEmpty()) {
                settle(abandoned);
            }
            if (!holds.isEmpty()) {
                remove(holds);
            }
            settleMachines();
            if (wakeUps.availablePermits() == 0) {
                refused.removeAll(givenUp);
            }
            return delay;
        } catch (RuntimeException e) {
            if (!stopped) {
                log.accept("Warning: the look for released pods will be tried again. "
                        + (e instanceof ClusterError || e instanceof ProviderError ? e.getMessage() : e));
            }
            return SOON;
        }
    }

    private void countOverdue(List<Pod> released) {
        overdue = released.stream()
                .map(PodRelease::of)
                .filter(release -> release != null && release.isOverdue(Instant.now()))
                .count();
    }

    private List<UpgradeResource> upgrades() {
        try {
            return new UpgradeResources(connection).list();
        } catch (ClusterError e) {
            if (e.code() == 404) {
                return List.of();
            }
            throw e;
        }
    }

    private void settle(List<Pod> pods) {
        Consumer<ActiveRun> running = run -> {
            current = run;
            run.onClose(() -> current = null);
            // A wake-up has come since the pods were chosen, so their upgrade may have a driver again.
            if (wakeUps.availablePermits() > 0) {
                run.interrupt();
            } else {
                pods.forEach(pod -> log.accept("Settling " + pod.ref() + ", which was left released."));
            }
        };
        RunResult result =
                new Repair(connection, Set.of(), UpgradeSpec.Timeouts.DEFAULT.ready(), running).settle(pods, List.of());
        countOverdue(result.released());
        Halt halt = result.halt();
        if (halt == null) {
            log.accept("Settled " + Words.count(pods.size(), "released pod") + ".");
        } else if (halt.reason() != HaltReason.INTERRUPT || stopped) {
            result.released()
                    .forEach(pod -> log.accept("Warning: " + pod.ref() + " is still released: " + halt.message()));
        }
    }

    private void settleMachines() {
        Repair repair = new Repair(connection, Set.of(), SOON, run -> {});
        List<HeldMachine> held = repair.heldMachines();
        if (held.isEmpty() || upgrades().stream().anyMatch(each -> each.begun() && !each.finished())) {
            return;
        }
        held.forEach(machine -> log.accept("Settling " + machine.ref() + ", which was left held."));
        Halt halt = repair.settle(held).halt();
        if (halt != null) {
            log.accept("Warning: cannot remove a hold: " + halt.message());
        }
    }

    private void remove(List<ClusterObject> holds) {
        Halt halt = new Repair(connection, Set.of(), SOON, run -> {})
                .settle(List.of(), holds)
                .halt();
        String what = Words.count(holds.size(), "expired hold") + " of replank follow";
        log.accept(halt == null ? "Removed " + what + "." : "Warning: cannot remove " + what + ": " + halt.message());
    }
}
