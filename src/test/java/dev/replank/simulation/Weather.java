package dev.replank.simulation;

import dev.replank.model.Action;
import dev.replank.model.Node;
import dev.replank.model.Pod;
import dev.replank.model.View;
import dev.replank.plan.Models;
import dev.replank.plan.world.Behaviour;
import dev.replank.plan.world.Timeline;
import java.time.Duration;
import java.time.Instant;
import java.util.Random;
import java.util.function.Supplier;

/** The seed's dice, and whether the storm of faults is still on. It also sets how long things take in the model. */
final class Weather implements Behaviour {
    private final Random random;
    private final Scenario scenario;
    private Supplier<Instant> clock = () -> Models.NOW;

    Weather(Random random, Scenario scenario) {
        this.random = random;
        this.scenario = scenario;
    }

    void follow(Timeline timeline) {
        clock = timeline::now;
    }

    boolean isStormy() {
        return clock.get().isBefore(Models.NOW.plus(scenario.stormLasts()));
    }

    /** Whether a fault strikes, at so many times the scenario's rate. */
    boolean strikes(double weight) {
        return isStormy() && random.nextDouble() < scenario.faultRate() * weight;
    }

    Duration upTo(Duration most) {
        return Duration.ofMillis(random.nextLong(most.toMillis() + 1));
    }

    Duration lag() {
        return upTo(isStormy() ? scenario.watchLag() : Duration.ofMillis(20));
    }

    @Override
    public Duration boot(Action.Call call) {
        return strikes(2) ? Duration.ofMinutes(25) : Duration.ofSeconds(20 + random.nextInt(60));
    }

    @Override
    public Duration start(Pod pod, View view) {
        Node node = view.node(pod.node());
        if (scenario.badImage() && node != null && !node.kubelet().equals(Scenario.OLD) && !pod.belongsToNode()) {
            return null;
        }
        return strikes(0.5) ? Duration.ofMinutes(17) : Duration.ofSeconds(1 + random.nextInt(20));
    }

    @Override
    public Duration stop(Pod pod) {
        return strikes(0.3) ? Duration.ofMinutes(17) : Duration.ofSeconds(random.nextInt(10));
    }

    @Override
    public Duration reaction() {
        return Duration.ofMillis(random.nextInt(4) == 0 ? random.nextInt(500) : 0);
    }
}
