package dev.replank.operator;

import dev.replank.live.LiveWorld;
import dev.replank.live.Oversight;
import dev.replank.model.Action;
import dev.replank.model.Ending;
import dev.replank.model.Event;
import dev.replank.model.Halt;
import dev.replank.model.Outcome;
import dev.replank.model.Signal;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Counts what this replica's runs do, and stops the one under way when the replica must go. */
final class Runs implements Oversight {
    private final AtomicLong runs = new AtomicLong();
    private final AtomicLong halts = new AtomicLong();
    private final AtomicLong releases = new AtomicLong();
    private final AtomicLong evictions = new AtomicLong();
    private @Nullable LiveWorld current;
    private boolean stopping;

    @Override
    public Ending during(LiveWorld world, Supplier<Ending> loop) {
        runs.incrementAndGet();
        attach(world);
        try {
            Ending ending = loop.get();
            Halt halt = ending.halt();
            if (halt != null
                    && halt.cause() != Halt.Cause.PAUSE
                    && !halt.reason().startsWith(Docket.HANDED_OVER)) {
                halts.incrementAndGet();
            }
            return ending;
        } finally {
            attach(null);
        }
    }

    private synchronized void attach(@Nullable LiveWorld world) {
        current = world;
        if (stopping) {
            stop();
        }
    }

    /** Returns whether a run was under way. Any later one stops before its first step. */
    synchronized boolean stop() {
        stopping = true;
        if (current != null) {
            // The alarm words the halt, unless the run is halting already, and the interrupt hurries it.
            current.tell(new Signal.Alarm(Docket.HANDED_OVER));
            current.interrupt();
        }
        return current != null;
    }

    @Override
    public void saw(Event event) {
        if (event instanceof Event.Ended ended && ended.outcome().is(Outcome.Result.DONE)) {
            if (ended.action() instanceof Action.ReleasePod) {
                releases.incrementAndGet();
            } else if (ended.action() instanceof Action.Evict) {
                evictions.incrementAndGet();
            }
        }
    }

    List<Metric> metrics() {
        return List.of(
                Metric.of("replank_runs_total", "Times that this replica began or resumed an upgrade.", runs.get()),
                Metric.of("replank_halts_total", "Runs of this replica that halted.", halts.get()),
                Metric.of(
                        "replank_pods_released_total",
                        "Pods whose replacement this replica started first.",
                        releases.get()),
                Metric.of("replank_pods_evicted_total", "Pods that this replica evicted.", evictions.get()));
    }
}
