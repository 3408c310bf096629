package dev.replank.kube;

import java.time.Duration;

/** A point in time by two clocks: the monotonic one stops while a laptop sleeps, and the wall clock can be set back. */
record Moment(long nanos, long millis) {
    static Moment now() {
        return new Moment(System.nanoTime(), System.currentTimeMillis());
    }

    /** Whether either clock says that so much time has passed. */
    boolean isOlderThan(Duration age) {
        return System.nanoTime() - nanos > age.toNanos() || System.currentTimeMillis() - millis > age.toMillis();
    }
}
