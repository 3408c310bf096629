package dev.replank.kube;

import dev.replank.kube.client.ClusterError;
import dev.replank.kube.client.Connection;
import dev.replank.kube.client.DaemonThreads;
import dev.replank.kube.client.Moment;
import dev.replank.kube.client.Reply;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether the Lease's holder is alive, and writes nothing. The holder's clock and this machine's may both be
 * wrong, so no time that either wrote counts: a holder is alive once it is seen to renew, and silent once it has been
 * watched failing to.
 */
public final class LeaseObserver {
    private static final DriverLease.Timing TIMING = DriverLease.Timing.USUAL;

    private final Connection connection;
    private final Consumer<String> waitingFor;
    private @Nullable LeaseRecord last;
    private Moment unchangedSince = Moment.now();
    private boolean seenAlive;

    /** {@code waitingFor} is given the holder's name if a renewal is late, as the answer then takes some seconds. */
    public LeaseObserver(Connection connection, Consumer<String> waitingFor) {
        this.connection = connection;
        this.waitingFor = waitingFor;
    }

    /** The first call waits for a renewal, or for three to be missed. Later calls answer at once. */
    public Driver driver() {
        try {
            boolean told = false;
            while (true) {
                Driver driver = look();
                if (driver != null) {
                    return driver;
                }
                if (!told && unchangedSince.isOlderThan(TIMING.renewEvery().plus(DriverLease.POLL))) {
                    waitingFor.accept(Objects.requireNonNull(last).holder());
                    told = true;
                }
                DaemonThreads.pause(DriverLease.POLL);
            }
        } catch (ClusterError e) {
            // The holder may have been cut off too, so its silence is counted afresh.
            unchangedSince = Moment.now();
            return new Driver(Driver.State.UNKNOWN, "", null, null, String.valueOf(e.getMessage()));
        }
    }

    /** Null while it is too early to say. */
    private @Nullable Driver look() {
        Map.Entry<LeaseRecord, Reply> found = LeaseRecord.find(connection);
        LeaseRecord lease = found.getKey();
        if (last == null || !last.renewTime().equals(lease.renewTime())) {
            seenAlive = last != null;
            unchangedSince = Moment.now();
        }
        last = lease;
        if (lease.holder().isEmpty()) {
            return Driver.of(Driver.State.NONE, "");
        }
        Instant written = lease.written();
        Instant now = found.getValue().date();
        Duration silence = written == null || now == null ? null : Duration.between(written, now);
        if (unchangedSince.isOlderThan(patience(silence))) {
            return new Driver(Driver.State.SILENT, lease.holder(), written, silence, "");
        }
        return seenAlive ? Driver.of(Driver.State.ALIVE, lease.holder()) : null;
    }

    /** The clocks of two API servers may differ too, so even a Lease that they show as expired gets time for one renewal. */
    private Duration patience(@Nullable Duration silence) {
        if (seenAlive) {
            return TIMING.duration();
        }
        boolean expired = silence != null && silence.compareTo(TIMING.duration()) > 0;
        return TIMING.renewEvery().multipliedBy(expired ? 1 : 3).plusSeconds(1);
    }
}
