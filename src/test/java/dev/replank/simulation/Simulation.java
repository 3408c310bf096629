package dev.replank.simulation;

import dev.replank.engine.Driver;
import dev.replank.engine.UpgradeEngine;
import dev.replank.loop.Loop;
import dev.replank.model.Budget;
import dev.replank.model.Durations;
import dev.replank.model.Ending;
import dev.replank.model.Event;
import dev.replank.model.Halt;
import dev.replank.model.Kind;
import dev.replank.model.Progress;
import dev.replank.model.Request;
import dev.replank.model.Store;
import dev.replank.model.Upgrade;
import dev.replank.plan.Models;
import dev.replank.plan.world.ModelCluster;
import dev.replank.plan.world.State;
import dev.replank.plan.world.Timeline;
import java.time.Duration;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * One seed's upgrade, by the real loop and engine. During the storm processes crash and halt, and the user runs the
 * command again, pauses or rolls back. After it, the upgrade must end within a few more runs.
 */
final class Simulation {
    private static final int RUNS_AFTER_THE_STORM = 6;
    private static final Duration LEASE = Duration.ofSeconds(15);

    private final Random random;
    private final Scenario scenario;
    private final Weather weather;
    private final ModelCluster cluster;
    private final State state;
    private final Timeline timeline;
    private final Invariants invariants;
    private final Consumer<Supplier<String>> trace;
    private final Upgrade created;
    private FaultyWorld world;
    private String lastHalt = "";

    /** What a seed went through, so that a test can tell that the faults did strike. */
    record Result(int crashes, int halts, boolean rolledBack, long version) {}

    private Simulation(long seed, Consumer<Supplier<String>> trace) {
        this.random = new Random(new SplittableRandom(seed).nextLong());
        this.scenario = Scenario.of(random);
        this.weather = new Weather(random, scenario);
        this.cluster = new ModelCluster(scenario.cluster(), scenario.controlPlane(), Models.NOW, weather);
        this.state = cluster.state();
        this.timeline = state.timeline();
        this.invariants = new Invariants(cluster, scenario);
        this.trace = line -> trace.accept(() -> Duration.between(Models.NOW, timeline.now()) + " " + line.get());
        weather.follow(timeline);
        created = (Upgrade) state.put(new Upgrade(state.newMeta("", "simulated"), scenario.request(), Progress.NONE));
        state.watch((before, after) -> {
            this.trace.accept(() -> "  = " + Trace.of(before, after));
            if (world != null) {
                world.changed(before, after);
            }
        });
    }

    static Result run(long seed, Consumer<Supplier<String>> trace) {
        return new Simulation(seed, trace).run();
    }

    private Result run() {
        trace.accept(scenario::toString);
        planMischief();
        int crashes = 0;
        int halts = 0;
        for (int calm = 0; !upgrade().finished(); calm += weather.isStormy() ? 0 : 1) {
            if (calm > RUNS_AFTER_THE_STORM) {
                throw new AssertionError("it does not end once the faults stop: " + lastHalt);
            }
            try {
                halts += runOnce() ? 0 : 1;
            } catch (FaultyWorld.Crash crash) {
                trace.accept(() -> "CRASH");
                crashes++;
            }
            world.end();
            pass(LEASE.plus(weather.upTo(Duration.ofMinutes(2))));
        }
        pass(Duration.ofHours(3));
        boolean rolledBack = upgrade().progress().phase() == Progress.Phase.ROLLED_BACK;
        // On a bad image pods may stay unready, unless the upgrade was taken back.
        if (rolledBack || !scenario.badImage()) {
            invariants.checkResult(scenario.request(), rolledBack);
        }
        return new Result(crashes, halts, rolledBack, state.version());
    }

    /** Returns whether it ended without a halt. */
    private boolean runOnce() {
        world = new FaultyWorld(cluster, scenario, weather, invariants);
        Driver driver = new Driver(cluster.controlPlane(), false, scenario.verbs(), null);
        Ending ending =
                new Loop(world, Store.copyOf(state.view()), this::hear).run(new UpgradeEngine(created.name(), driver));
        invariants.checkEnding(ending);
        Halt halt = ending.halt();
        if (halt != null) {
            lastHalt = halt.reason();
            if (lastHalt.contains("defect")) {
                throw new AssertionError(lastHalt);
            }
            if (upgrade().progress().rollingBack() && scenario.badImage()) {
                letUnhealthyPodsGo();
            }
            boolean goesBack = scenario.badImage() && halt.cause() != Halt.Cause.INTERRUPT;
            boolean waiting = upgrade().progress().phase() == Progress.Phase.WAITING;
            steer(false, goesBack || weather.strikes(2) || (waiting && random.nextInt(3) == 0));
        }
        return halt == null;
    }

    /** The fix that the halt suggests: Kubernetes does not evict an unready pod that has used up its budget. */
    private void letUnhealthyPodsGo() {
        for (Budget was : state.view().all(Kind.BUDGET, Budget.class)) {
            state.put(new Budget(was.meta(), was.selector(), was.minAvailable(), was.maxUnavailable(), true, false));
        }
    }

    private void hear(Event event) {
        trace.accept(() -> Trace.of(event));
        invariants.heard(event);
    }

    private void planMischief() {
        if (scenario.faultRate() == 0) {
            return;
        }
        Meddling meddling = new Meddling(cluster, random, invariants, scenario.namesNodes());
        Duration span = Durations.shorter(scenario.stormLasts(), Duration.ofMinutes(10));
        for (int i = random.nextInt(5); i > 0; i--) {
            timeline.after(weather.upTo(span), () -> {
                if (!upgrade().finished()) {
                    meddling.once();
                }
            });
        }
        if (random.nextInt(4) == 0) {
            boolean pause = random.nextBoolean();
            timeline.after(weather.upTo(span), () -> steer(pause, !pause));
        }
    }

    private void steer(boolean paused, boolean rollback) {
        Upgrade upgrade = upgrade();
        Request.Steering steering = new Request.Steering(
                paused,
                rollback || upgrade.request().steering().rollback(),
                "",
                upgrade.request().steering().complete() || upgrade.progress().phase() == Progress.Phase.WAITING);
        if (!steering.equals(upgrade.request().steering())) {
            state.put(new Upgrade(upgrade.meta(), upgrade.request().steered(steering), upgrade.progress()));
        }
    }

    private Upgrade upgrade() {
        return state.current(created);
    }

    private void pass(Duration time) {
        timeline.runUntil(() -> false, timeline.now().plus(time));
    }
}
