package dev.replank.operator;

import dev.replank.kube.ClusterError;
import dev.replank.kube.Connection;
import dev.replank.kube.Daemons;
import dev.replank.kube.DriverLease;
import dev.replank.kube.LeaseHeld;
import dev.replank.kube.Ticket;
import dev.replank.kube.Tickets;
import dev.replank.kube.Upgrades;
import dev.replank.kube.json.UpgradeJson;
import dev.replank.live.Requests;
import dev.replank.model.BadInput;
import dev.replank.model.Upgrade;
import dev.replank.model.Words;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Carries out the cluster's Upgrades, one at a time.
 *
 * <p>One thread follows them and marks those that must wait. Another, whenever the first of them wants a driver,
 * competes for the driver's Lease and keeps it for one run. That is the whole election: an idle operator holds nothing,
 * so the command line can drive. A third thread makes the {@link Repairs}.
 */
public final class Operator implements Part {
    private static final String QUEUED = "Queued";
    private static final Duration AFTER_RIVAL = Duration.ofSeconds(3);
    private static final Duration AFTER_TROUBLE = Duration.ofSeconds(10);
    private static final Duration AFTER_LOST_WATCH = Duration.ofSeconds(1);

    /** An Upgrade in this state is not tried again before that reading of {@link System#nanoTime}. */
    private record Rest(String state, long until) {
        static Rest of(Ticket ticket, Duration time) {
            return new Rest(stateOf(ticket), System.nanoTime() + time.toNanos());
        }

        long nanosLeft(Ticket ticket) {
            return state.equals(stateOf(ticket)) ? until - System.nanoTime() : 0;
        }

        private static String stateOf(Ticket ticket) {
            return ticket.uid() + " " + ticket.generation() + " " + ticket.phase();
        }
    }

    private final Connection connection;
    private final Tickets tickets;
    private final Crew crew;
    private final Duration replan;
    private final Consumer<String> log;
    private final Runs runs = new Runs();
    private final Semaphore news = new Semaphore(0);
    private final Thread follower = new Daemons("upgrades").newThread(this::follow);
    private final Thread driver = new Daemons("operator").newThread(this::drive);
    private final Deletions deletions;
    private final Repairs repairs;
    private final Thread repairer;
    private volatile Docket docket = new Docket(List.of());
    private volatile boolean watching;
    private volatile boolean closed;
    private volatile @Nullable DriverLease held;
    private String rival = "";

    private Operator(Connection connection, Crew crew, Duration replan, Consumer<String> log) {
        this.connection = connection;
        this.crew = crew;
        this.replan = replan;
        this.log = log;
        tickets = new Tickets(connection);
        deletions = new Deletions(log);
        repairs = new Repairs(connection, replan, log);
        repairer = new Daemons("repairs").newThread(repairs);
    }

    /** Installs the definition if it may, and returns at once. An upgrade that is refused is tried again after {@code replan}. */
    public static Operator start(Connection connection, Crew crew, Duration replan, Consumer<String> log) {
        new Upgrades(connection).install();
        Operator operator = new Operator(connection, crew, replan, log);
        operator.follower.start();
        operator.driver.start();
        operator.repairer.start();
        return operator;
    }

    private void follow() {
        String trouble = "";
        while (!closed) {
            try {
                followOrReinstall();
            } catch (RuntimeException e) {
                // A watch that is too old to resume is no trouble.
                if (!closed && !(e instanceof ClusterError error && error.code() == 410)) {
                    if (watching || !trouble.equals(e.getMessage())) {
                        log.accept("Warning: " + e.getMessage());
                    }
                    trouble = String.valueOf(e.getMessage());
                    watching = false;
                }
            }
            try {
                Thread.sleep(AFTER_LOST_WATCH.toMillis());
            } catch (InterruptedException e) {
                return;
            }
        }
    }

    private void followOrReinstall() {
        try {
            tickets.follow(this::take);
        } catch (ClusterError e) {
            if (e.code() != 404) {
                throw e;
            }
            file(List.of());
            if (watching) {
                log.accept(
                        "Warning: CustomResourceDefinition upgrades.replank.dev has been deleted, and every Upgrade with it."
                                + " The operator installs it again if it may. Otherwise apply the chart's crds/upgrades.yaml.");
            }
            watching = false;
            new Upgrades(connection).install();
        }
    }

    private Docket file(List<Ticket> all) {
        Docket now = Docket.of(all);
        deletions.see(all);
        if (!now.actorsAtWork().equals(docket.actorsAtWork())) {
            repairs.lookAgain();
        }
        docket = now;
        return now;
    }

    private void take(List<Ticket> all) {
        Docket now = file(all);
        Ticket first = now.first();
        try {
            for (Ticket ticket : now.unfinished()) {
                if (ticket.upgrade() == null) {
                    block(ticket, UpgradeJson.UNREADABLE, ticket.flaw());
                } else if (first != null && !first.uid().equals(ticket.uid())) {
                    block(ticket, QUEUED, "It waits for " + first.ref() + " to finish or be deleted.");
                } else if (Set.of(QUEUED, UpgradeJson.UNREADABLE).contains(UpgradeJson.blockedFor(ticket.json()))) {
                    tickets.unblock(ticket);
                }
            }
        } finally {
            news.release();
        }
        if (!watching) {
            log.accept("Watching Upgrades in context " + connection.contextName() + ".");
        }
        watching = true;
    }

    private void drive() {
        Rest rest = new Rest("", 0);
        try {
            while (!closed) {
                Ticket due = docket.due();
                long left = due == null ? Long.MAX_VALUE : rest.nanosLeft(due);
                if (due != null && left <= 0) {
                    rest = attempt(due);
                } else if (news.tryAcquire(left, TimeUnit.NANOSECONDS)) {
                    news.drainPermits();
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private Rest attempt(Ticket seen) {
        try (DriverLease lease = DriverLease.acquire(connection, holder -> {})) {
            held = lease;
            rival = "";
            // Read again, as another driver may have come and gone.
            Ticket ticket = Docket.of(tickets.list()).due();
            Upgrade upgrade = ticket == null ? null : ticket.upgrade();
            return ticket == null || upgrade == null ? Rest.of(seen, AFTER_RIVAL) : run(ticket, upgrade, lease);
        } catch (LeaseHeld taken) {
            if (!rival.equals(taken.holder())) {
                log.accept("Standing by: " + taken.holder() + " holds the Lease.");
            }
            rival = taken.holder();
            return Rest.of(seen, AFTER_RIVAL);
        } catch (RuntimeException e) {
            if (!closed) {
                log.accept("Warning: " + seen.ref() + " will be tried again. "
                        + (e instanceof ClusterError ? e.getMessage() : e));
            }
            return Rest.of(seen, AFTER_TROUBLE);
        } finally {
            held = null;
        }
    }

    private Rest run(Ticket ticket, Upgrade upgrade, DriverLease lease) {
        try {
            Requests.checked(upgrade.request());
            crew.carryOut(upgrade, lease, runs);
        } catch (BadInput bad) {
            return refuse(ticket, upgrade, "Invalid", bad);
        } catch (Crew.Refusal refusal) {
            return refuse(ticket, upgrade, refusal.reason(), refusal);
        }
        Ticket after = closed ? null : Docket.of(tickets.list()).first();
        if (after == null || !after.uid().equals(ticket.uid()) || after.generation() != ticket.generation()) {
            return Rest.of(ticket, AFTER_TROUBLE);
        }
        // A run that halts just as the last one did has no progress to write.
        if (after.changed() && lease.held()) {
            tickets.observe(after);
        }
        return Rest.of(after, AFTER_TROUBLE);
    }

    private Rest refuse(Ticket tried, Upgrade upgrade, String reason, RuntimeException why) {
        if (upgrade.hasBegun()) {
            repairs.giveUp(upgrade);
        }
        // Read again, as its status may have been written while it was being planned.
        Ticket now = Docket.of(tickets.list()).first();
        if (now != null && now.uid().equals(tried.uid()) && now.generation() == tried.generation()) {
            block(now, reason, String.valueOf(why.getMessage()));
        }
        return Rest.of(tried, replan);
    }

    private void block(Ticket ticket, String reason, String message) {
        if (!closed && tickets.block(ticket, reason, message)) {
            log.accept(ticket.ref() + " is blocked (" + reason + "): " + message);
        }
    }

    @Override
    public boolean alive() {
        return closed || (follower.isAlive() && driver.isAlive() && repairer.isAlive());
    }

    /** A replica that stands by is ready too, or no rollout of two could end. */
    @Override
    public boolean ready() {
        return watching && !closed;
    }

    @Override
    public List<Metric> metrics() {
        DriverLease lease = held;
        Map<String, Long> phases = new HashMap<>();
        Map<String, Long> blocked = new HashMap<>();
        Map<String, Long> started = new HashMap<>();
        Map<String, Long> open = new HashMap<>();
        for (Ticket ticket : docket.unfinished()) {
            String label = "upgrade=\"" + ticket.ref().name() + "\"";
            blocked.put(label, UpgradeJson.blockedFor(ticket.json()).isEmpty() ? 0L : 1L);
            Upgrade upgrade = ticket.upgrade();
            if (upgrade != null) {
                phases.put(label + ",phase=\"" + Words.of(upgrade.progress().phase()) + "\"", 1L);
                started.put(label, (long) upgrade.progress().turnsStarted());
                open.put(label, (long) upgrade.progress().turns().size());
            }
        }
        return Stream.concat(
                        Stream.of(
                                Metric.of(
                                        "replank_leader",
                                        "1 while this replica holds the Lease.",
                                        lease != null && lease.held() ? 1 : 0),
                                new Metric(
                                        "replank_upgrade_phase", "1 for the phase of each unfinished Upgrade.", phases),
                                new Metric("replank_upgrade_blocked", "1 while it has the condition Blocked.", blocked),
                                new Metric("replank_upgrade_turns_started", "Nodes whose turn has begun.", started),
                                new Metric("replank_upgrade_turns_open", "Nodes whose turn is under way.", open)),
                        runs.metrics().stream())
                .toList();
    }

    @Override
    public void close() {
        closed = true;
        follower.interrupt();
        repairs.stop();
        repairer.interrupt();
        if (!runs.stop()) {
            driver.interrupt();
        }
        news.release();
        try {
            driver.join();
            repairer.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
