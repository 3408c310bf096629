package dev.replank.cli.render;

import dev.replank.api.Upgrade;
import dev.replank.cluster.cache.View;
import dev.replank.engine.RunEvent;
import dev.replank.plan.SimulationListener;
import dev.replank.rules.OutdatedNodes;
import java.io.PrintWriter;
import java.time.InstantSource;
import java.util.List;
import java.util.Objects;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Says on a terminal how far a plan has come, once it has taken a second. Closing it erases the line. */
public final class PlanProgress implements SimulationListener, AutoCloseable {
    private static final long QUIET_MILLIS = 1_000;
    private static final long REDRAW_MILLIS = 250;

    private final PrintWriter err;
    private final boolean exhaustive;
    private final long began = System.nanoTime();
    private final AtomicInteger nodesBegun = new AtomicInteger();
    private final Timer redraws = new Timer("plan-progress", true);
    private volatile int outdatedNodes = -1;
    private @Nullable Screen screen;
    private boolean closed;

    /** An exhaustive plan plays every event, however large the cluster. */
    public PlanProgress(PrintWriter err, boolean exhaustive) {
        this.err = err;
        this.exhaustive = exhaustive;
        if (Terminal.mayRedraw(err)) {
            redraws.schedule(
                    new TimerTask() {
                        @Override
                        public void run() {
                            redraw();
                        }
                    },
                    QUIET_MILLIS,
                    REDRAW_MILLIS);
        }
    }

    @Override
    public void begin(Upgrade upgrade, View view, InstantSource clock) {
        nodesBegun.set(0);
        outdatedNodes = (int) view.nodes().stream()
                .filter(OutdatedNodes.now(
                        view, upgrade.spec().target(), upgrade.spec().scope())::includes)
                .count();
    }

    @Override
    public void see(RunEvent event) {
        StackTraces.OF_SIMULATION.see(event);
    }

    @Override
    public void nodeBegins() {
        nodesBegun.incrementAndGet();
    }

    @Override
    public boolean needsEveryEvent() {
        return exhaustive;
    }

    @Override
    public synchronized void close() {
        closed = true;
        redraws.cancel();
        if (screen != null) {
            screen.draw(List.of(), List.of());
        }
    }

    private synchronized void redraw() {
        if (closed || (screen == null && Screen.measure() == null)) {
            close();
            return;
        }
        screen = Objects.requireNonNullElseGet(screen, () -> new Screen(err));
        String stage = outdatedNodes < 0
                ? "Reading the cluster"
                : "Simulating node " + Math.min(nodesBegun.get(), outdatedNodes) + " of " + outdatedNodes;
        screen.draw(
                List.of(), List.of(stage + " (" + TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - began) + "s)"));
    }
}
