package dev.replank.plan;

import dev.replank.api.Upgrade;
import dev.replank.cluster.cache.View;
import dev.replank.engine.RunEvent;
import dev.replank.engine.RunResult;
import java.time.InstantSource;

/** Follows a simulated upgrade, through the same events as a real run. */
public interface SimulationListener {
    SimulationListener NOBODY = new SimulationListener() {};

    /** The view and the clock are the model's. */
    default void begin(Upgrade upgrade, View view, InstantSource clock) {}

    default void see(RunEvent event) {}

    /** Called as each node's upgrade begins, whether or not it is played. */
    default void nodeBegins() {}

    default void end(RunResult result) {}

    /** Whether every node's upgrade must be played, even in a large cluster. */
    default boolean needsEveryEvent() {
        return false;
    }
}
