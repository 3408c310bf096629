package dev.replank.kube;

import dev.replank.cluster.ClusterObject;
import dev.replank.engine.Outcome;
import dev.replank.engine.Signal;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/** Lets an eviction or a deletion learn from the watch that its object is going, which saves reading the object again. */
public final class DeletionWaiter {
    private static final Duration TIMEOUT = Duration.ofSeconds(2);

    private final Map<String, CountDownLatch> awaited = new ConcurrentHashMap<>();

    /** Call it once the signal is on its way to the view. */
    public void accept(Signal signal) {
        if (signal instanceof Signal.Removed removed) {
            deleted(removed.uid());
        } else if (signal instanceof Signal.Changed changed
                && changed.object().meta().deleted() != null) {
            deleted(changed.object().uid());
        }
    }

    private void deleted(String uid) {
        Optional.ofNullable(awaited.get(uid)).ifPresent(CountDownLatch::countDown);
    }

    /** Runs a write. The supplier waits for the watch to show the deletion, and returns whether it did in time. */
    Outcome during(ClusterObject object, Function<BooleanSupplier, Outcome> write) {
        CountDownLatch seen = new CountDownLatch(1);
        awaited.put(object.uid(), seen);
        try {
            return write.apply(() -> await(seen));
        } finally {
            awaited.remove(object.uid(), seen);
        }
    }

    private static boolean await(CountDownLatch seen) {
        try {
            return seen.await(TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }
}
