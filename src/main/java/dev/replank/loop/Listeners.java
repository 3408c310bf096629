package dev.replank.loop;

import dev.replank.model.Code;
import dev.replank.model.Event;
import dev.replank.model.Finding;
import dev.replank.model.Ref;
import java.util.List;
import java.util.function.Consumer;

/** Tells each listener of each event. A listener that throws must not end the run, which may have pods released. */
final class Listeners implements Consumer<Event> {
    private final List<Consumer<Event>> listeners;
    private boolean warned;

    Listeners(List<Consumer<Event>> listeners) {
        this.listeners = listeners;
    }

    @Override
    public void accept(Event event) {
        for (Consumer<Event> listener : listeners) {
            try {
                listener.accept(event);
            } catch (RuntimeException defect) {
                warnOnce(defect);
            }
        }
    }

    private void warnOnce(RuntimeException defect) {
        if (!warned) {
            warned = true;
            accept(new Event.Defect(defect));
            accept(new Event.Warned(Finding.warning(
                    Code.DEFECT,
                    new Ref("Program", "", "replank"),
                    "Some progress will go untold, through a defect: " + defect + ".",
                    "The run itself is not affected. --verbose shows the stack trace to report.")));
        }
    }
}
