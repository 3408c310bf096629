package dev.replank.guard;

import dev.replank.engine.Engine;
import dev.replank.model.Ref;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;

/** Gives the fault simulation the guard's own engine, with no webhook around it. */
public final class SimulatedDesk {
    private final Desk desk;

    public SimulatedDesk(Duration holdTimeout) {
        desk = new Desk(holdTimeout, null);
    }

    public Engine engine() {
        return desk;
    }

    /** The reason to turn the eviction away, or the empty string. */
    public CompletableFuture<String> ask(Ref pod, Instant now) {
        return desk.ask(pod, now);
    }
}
