package dev.replank.plan;

import dev.replank.model.Ending;
import dev.replank.model.Event;
import dev.replank.model.Upgrade;
import dev.replank.model.View;
import java.time.InstantSource;

/** Someone who watches a rehearsal as they would a run. */
public interface Spectator {
    Spectator NOBODY = new Spectator() {};

    /** The view and the clock are the model's. */
    default void begin(Upgrade upgrade, View view, InstantSource clock) {}

    default void see(Event event) {}

    default void end(Ending ending) {}
}
