package dev.replank.upgrade.providers;

import dev.replank.cluster.cache.Store;
import dev.replank.engine.Call;
import dev.replank.engine.Outcome;
import dev.replank.engine.Signal;

/** Answers the calls of a live world. */
public interface CallHandler {
    /** Blocks until the call is accepted or refused, for at most its timeout. Calls come from several threads at once. */
    Outcome call(Call call) throws InterruptedException;

    /** Takes the store that the run has listed, before the loop does. */
    default void follow(Store listed) {}

    /** Takes each signal before the loop does. */
    default void hear(Signal signal) {}
}
