package dev.replank.simulation;

import static dev.replank.simulation.Oracle.require;

import dev.replank.engine.Driver;
import dev.replank.engine.Engine;
import dev.replank.engine.UpgradeEngine;
import dev.replank.model.Ending;
import dev.replank.model.Halt;
import dev.replank.model.Progress;
import dev.replank.model.Request;
import dev.replank.model.Strategy;
import dev.replank.model.Upgrade;
import java.time.Duration;
import java.util.Optional;

/** Runs {@code upgrade} again and again. They may pause it or roll it back, and always roll back a bad image. */
final class UpgradeUser implements User {
    static final String NAME = "simulated";

    private final Stage stage;
    private final Scenario scenario;
    private final Remedies remedies;
    private Probes probes;

    UpgradeUser(Stage stage, Remedies remedies) {
        this.stage = stage;
        this.scenario = stage.scenario;
        this.remedies = remedies;
        stage.state.put(new Upgrade(stage.state.newMeta("", NAME), scenario.request(), Progress.NONE));
        if (scenario.storm().rate() > 0 && stage.random.nextInt(4) == 0) {
            boolean pause = stage.random.nextBoolean();
            stage.timeline.after(stage.weather.upTo(Duration.ofMinutes(5)), () -> steer(pause, !pause));
        }
        if (!scenario.request().caution().probes().isEmpty()) {
            stage.state.watch((before, after) -> Optional.ofNullable(probes).ifPresent(Probes::sample));
        }
    }

    @Override
    public boolean isDone() {
        return stage.truth.upgrade().finished();
    }

    @Override
    public Engine prepare(FaultyWorld world) {
        // The probes of a rollback only measure. The user drops the probe of a workload that must wait for its node.
        boolean measures = stage.truth.upgrade().request().steering().rollback()
                || (stage.weather.hasCleared()
                        && !stage.truth
                                .podsOf(Probes.PROBED, pod -> !pod.scheduled())
                                .isEmpty());
        probes = measures ? null : new Probes(stage, world);
        return new UpgradeEngine(NAME, new Driver(stage.cluster.controlPlane(), false, scenario.verbs(), null));
    }

    @Override
    public void react(Ending ending) {
        Halt halt = ending.halt();
        if (halt == null) {
            require(isDone(), "6", () -> "the run reports success, but the upgrade is unfinished");
            return;
        }
        Upgrade upgrade = stage.truth.upgrade();
        boolean waiting = upgrade.progress().phase() == Progress.Phase.WAITING;
        boolean harmed = scenario.image() != Scenario.Image.GOOD
                && halt.cause() != Halt.Cause.INTERRUPT
                && (halt.cause() != Halt.Cause.PAUSE || stage.random.nextBoolean());
        if (harmed && !mayRollBack()) {
            remedies.mendImage();
        }
        boolean ofTwoMinds = waiting && scenario.storm().rate() > 0 && stage.random.nextInt(3) == 0;
        steer(false, harmed || ofTwoMinds || stage.weather.strikes(2));
    }

    /** What the command {@code rollback} refuses. */
    private boolean mayRollBack() {
        return scenario.request().pace().strategy() != Strategy.PLATFORM
                && !stage.truth.upgrade().isPastReturn();
    }

    private void steer(boolean paused, boolean rollback) {
        Upgrade upgrade = stage.truth.upgrade();
        Request.Steering was = upgrade.request().steering();
        Request.Steering steering = new Request.Steering(
                paused,
                was.rollback() || (rollback && mayRollBack()),
                "",
                was.complete() || upgrade.progress().phase() == Progress.Phase.WAITING);
        if (!steering.equals(was)) {
            stage.state.put(new Upgrade(upgrade.meta(), upgrade.request().steered(steering), upgrade.progress()));
        }
    }
}
