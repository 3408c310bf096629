package dev.replank.upgrade;

import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.cache.View;
import dev.replank.engine.Engine;
import dev.replank.engine.RunEvent;
import dev.replank.engine.RunResult;
import dev.replank.engine.Signal;
import dev.replank.engine.follow.DrainTracker;
import dev.replank.engine.follow.FollowEngine;
import dev.replank.engine.follow.FollowRequest;
import dev.replank.engine.loop.Loop;
import dev.replank.probe.Sample;
import dev.replank.prometheus.Prometheus;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One run of the loop on a live cluster. A front end subscribes to it before it starts, and may stop it from any thread. */
public final class ActiveRun implements AutoCloseable {
    private final LiveWorld world;
    private final List<Consumer<RunEvent>> eventListeners = new ArrayList<>();
    private final List<Consumer<Sample>> sampleListeners = new ArrayList<>();
    private final List<Runnable> closers = new ArrayList<>();

    ActiveRun(LiveWorld world) {
        this.world = world;
    }

    /** Only the loop's thread may read it. */
    public View view() {
        return world.store();
    }

    public void onEvent(Consumer<RunEvent> listener) {
        eventListeners.add(listener);
    }

    /** The listener is called on the probes' threads. */
    public void onSample(Consumer<Sample> listener) {
        sampleListeners.add(listener);
    }

    public void onClose(Runnable closer) {
        closers.add(closer);
    }

    /** Halts the run, as Ctrl-C does. */
    public void interrupt() {
        world.interrupt();
    }

    /** Halts the run for the next operator replica to carry on. The interrupt cuts short a halt that is under way already. */
    public void handOver() {
        world.tell(new Signal.HandOver());
        world.interrupt();
    }

    ProbeMonitor startProbes(UpgradeSpec spec) {
        return ProbeMonitor.start(
                spec, world::tell, sample -> sampleListeners.forEach(listener -> listener.accept(sample)));
    }

    /** Holds the run to the Upgrade's gates on metrics, also as they are edited, until the run is closed. */
    void watchGates(Upgrade upgrade, @Nullable Prometheus prometheus) {
        GateMonitor monitor = new GateMonitor(prometheus, world::tell);
        onClose(monitor::stop);
        Runnable update = () -> monitor.watch(
                Objects.requireNonNullElse(view().current(upgrade), upgrade).spec());
        update.run();
        onEvent(event -> {
            if (event instanceof RunEvent.Relisted
                    || (event instanceof RunEvent.Changed changed && changed.after() instanceof Upgrade)) {
                update.run();
            }
        });
    }

    /** Drives the task with its drains followed, and has the listeners told of those drains. */
    RunResult follow(FollowRequest request, Engine task) {
        List<Consumer<RunEvent>> others = List.copyOf(eventListeners);
        eventListeners.add(
                0, new DrainTracker(request, view(), event -> others.forEach(listener -> listener.accept(event))));
        return drive(request.protection().follows() ? new FollowEngine(request, task, view()) : task);
    }

    RunResult drive(Engine engine) {
        return new Loop(world, world.store(), eventListeners).run(engine);
    }

    /** The world closes first: a hook that is still running must have ended before the user is told how things stand. */
    @Override
    public void close() {
        world.close();
        closers.forEach(Runnable::run);
    }
}
