package dev.replank.kube;

import dev.replank.engine.Signal;
import dev.replank.kube.client.ClusterError;
import dev.replank.kube.client.Connection;
import dev.replank.kube.client.DaemonThreads;
import dev.replank.kube.client.Moment;
import dev.replank.text.BadInput;
import dev.replank.text.Durations;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The Lease {@code kube-system/replank}, or {@code default/replank} on GKE Autopilot, which admits one upgrade driver.
 *
 * <p>It lasts 15 s and is renewed every 2 s. Its holder acts only within 10 s of sending a renewal that succeeded. A
 * newcomer gives up as soon as it sees a renewal, and takes over only after watching at least three fail to come.
 */
public final class DriverLease implements AutoCloseable {
    private static final String SOURCE = "lease";
    static final Duration POLL = Duration.ofMillis(250);
    private static final Duration RELEASE_WITHIN = Duration.ofSeconds(2);

    /** All the times follow from the duration. */
    record Timing(Duration duration) {
        static final Timing USUAL = new Timing(Duration.ofSeconds(15));

        Duration renewEvery() {
            return duration.multipliedBy(2).dividedBy(15);
        }

        Duration trustedFor() {
            return duration.multipliedBy(2).dividedBy(3);
        }

        /** The holder's clock may be wrong, so renewTime can shorten the wait only so far, and never lengthen it. */
        Duration waitAfterSeeing(Duration apparentAge) {
            Duration shortest = renewEvery().multipliedBy(3).plus(POLL);
            return apparentAge.isNegative() ? duration : Durations.longer(duration.minus(apparentAge), shortest);
        }
    }

    private final Connection connection;
    private final Timing timing;
    private final String identity;
    private final List<Thread> threads;
    private volatile LeaseRecord record;
    private volatile boolean closed;
    private volatile String lastError = "";
    private Moment renewed;
    private Consumer<Signal> signals = ignored -> {};
    private boolean inDoubt;
    private @Nullable String successor;

    private DriverLease(Connection connection, Timing timing, LeaseRecord record, Moment renewed) {
        this.connection = connection;
        this.timing = timing;
        this.record = record;
        this.renewed = renewed;
        identity = record.holder();
        // A renewal may hang, so a second thread checks for expiry.
        DaemonThreads daemonThreads = new DaemonThreads(SOURCE);
        threads = List.of(
                daemonThreads.newThread(() -> repeat(timing.renewEvery(), this::renew)),
                daemonThreads.newThread(() -> repeat(POLL, this::held)));
    }

    /**
     * Takes the Lease, waiting for it to expire if its holder has stopped renewing it.
     *
     * @param waitingFor is given the holder's name, once, if there is a wait
     * @throws LeaseHeld if its holder is alive
     */
    public static DriverLease acquire(Connection connection, Consumer<String> waitingFor) {
        return acquire(connection, waitingFor, Timing.USUAL);
    }

    /** The same under a name that tells {@code status} that an operator drives. */
    public static DriverLease acquireAsOperator(Connection connection) {
        return acquire(connection, holder -> {}, Timing.USUAL, Driver.OPERATOR + newIdentity());
    }

    static DriverLease acquire(Connection connection, Consumer<String> waitingFor, Timing timing) {
        return acquire(connection, waitingFor, timing, newIdentity());
    }

    private static DriverLease acquire(
            Connection connection, Consumer<String> waitingFor, Timing timing, String identity) {
        String namespace = LeaseRecord.namespaceIn(connection);
        LeaseRecord first = LeaseRecord.read(connection, namespace);
        long expiresAt =
                System.nanoTime() + timing.waitAfterSeeing(first.apparentAge()).toNanos();
        if (!first.holder().isEmpty()) {
            waitingFor.accept(first.holder());
        }
        for (LeaseRecord seen = first; ; seen = LeaseRecord.read(connection, namespace)) {
            boolean free = seen.holder().isEmpty();
            if (!free
                    && !(seen.holder().equals(first.holder())
                            && seen.renewTime().equals(first.renewTime()))) {
                throw new LeaseHeld(seen);
            }
            if (free || System.nanoTime() - expiresAt >= 0) {
                Moment sent = Moment.now();
                Optional<LeaseRecord> taken = seen.claim(connection, identity, timing.duration());
                if (taken.isPresent()) {
                    DriverLease lease = new DriverLease(connection, timing, taken.get(), sent);
                    lease.threads.forEach(Thread::start);
                    return lease;
                }
            }
            DaemonThreads.pause(POLL);
        }
    }

    /** This driver's name in the Lease. */
    public String holder() {
        return identity;
    }

    /** Sends {@code Disconnected}, {@code Reconnected} and {@code LeaseLost} from now on, first any that is due. */
    public synchronized void reportTo(Consumer<Signal> listener) {
        signals = listener;
        inDoubt = false;
        if (successor != null) {
            signals.accept(new Signal.LeaseLost(successor));
        }
        held();
    }

    /** Whether the Lease is certainly still ours. A change in the answer is signalled before this returns. */
    public synchronized boolean held() {
        if (closed || successor != null) {
            return false;
        }
        boolean expired = renewed.isOlderThan(timing.trustedFor());
        if (expired != inDoubt) {
            inDoubt = expired;
            String reason = (record.title() + " has not been renewed. " + lastError).strip();
            signals.accept(expired ? new Signal.Disconnected(SOURCE, reason) : new Signal.Reconnected(SOURCE));
        }
        return !expired;
    }

    /** Releases the Lease if it is still ours. If the server does not answer at once, the Lease is left to expire. */
    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        threads.forEach(Thread::interrupt);
        boolean interrupted = Thread.interrupted();
        try {
            new DaemonThreads(SOURCE).start(this::release).join(RELEASE_WITHIN.toMillis());
        } catch (InterruptedException e) {
            interrupted = true;
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void renew() {
        try {
            if (claim(record)) {
                return;
            }
            LeaseRecord seen = LeaseRecord.read(connection, record.namespace());
            if (!seen.holder().isEmpty() && !seen.holder().equals(identity)) {
                loseTo(seen.holder());
            } else if (seen.holder().isEmpty() && seen.transitions() > record.transitions()) {
                loseTo("another driver, which has since ended");
            } else if (!closed) {
                claim(seen);
            }
        } catch (ClusterError | BadInput e) {
            lastError = String.valueOf(e.getMessage());
        }
    }

    private boolean claim(LeaseRecord seen) {
        Moment sent = Moment.now();
        Optional<LeaseRecord> claimed = seen.claim(connection, identity, timing.duration());
        claimed.ifPresent(next -> confirm(next, sent));
        return claimed.isPresent();
    }

    private synchronized void confirm(LeaseRecord next, Moment sent) {
        record = next;
        renewed = sent;
        lastError = "";
        held();
    }

    private synchronized void loseTo(String holder) {
        successor = holder;
        signals.accept(new Signal.LeaseLost(holder));
        threads.forEach(Thread::interrupt);
    }

    private void release() {
        try {
            LeaseRecord seen = record;
            while (seen.holder().equals(identity) && !seen.release(connection)) {
                LeaseRecord newer = LeaseRecord.read(connection, seen.namespace());
                if (newer.equals(seen)) {
                    return;
                }
                seen = newer;
            }
        } catch (ClusterError e) {
            // The Lease expires by itself.
        }
    }

    private static void repeat(Duration period, Runnable work) {
        try {
            while (true) {
                Thread.sleep(period.toMillis());
                work.run();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private static String newIdentity() {
        String user = System.getProperty("user.name") + "@" + hostName();
        String unique = UUID.randomUUID().toString().substring(0, 8);
        return user + " (pid " + ProcessHandle.current().pid() + ") " + unique;
    }

    private static String hostName() {
        try {
            // The file spares a look-up, which takes seconds where the name does not resolve.
            Path file = Path.of("/proc/sys/kernel/hostname");
            return Files.isReadable(file)
                    ? Files.readAllLines(file).get(0)
                    : InetAddress.getLocalHost().getHostName();
        } catch (IOException e) {
            return "unknown";
        }
    }
}
