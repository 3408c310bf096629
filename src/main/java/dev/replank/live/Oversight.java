package dev.replank.live;

import dev.replank.model.Ending;
import dev.replank.model.Event;
import java.util.function.Supplier;

/** Whoever may stop a run from outside, and follows what it does. */
public interface Oversight {
    /** Calls the loop, and for that long passes on to the world any wish to stop. */
    Ending during(LiveWorld world, Supplier<Ending> loop);

    default void saw(Event event) {}
}
