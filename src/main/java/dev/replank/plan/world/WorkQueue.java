package dev.replank.plan.world;

import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;

/** The objects that a controller has yet to look at. Each is looked at once, however often it was added. */
final class WorkQueue<T> {
    private final State state;
    private final Consumer<T> work;
    private final Set<T> queued = new HashSet<>();

    WorkQueue(State state, Consumer<T> work) {
        this.state = state;
        this.work = work;
    }

    void add(T item) {
        if (queued.add(item)) {
            state.timeline().after(state.behaviour().reaction(), () -> {
                queued.remove(item);
                work.accept(item);
            });
        }
    }
}
