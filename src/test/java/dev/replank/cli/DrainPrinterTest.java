package dev.replank.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.model.Action;
import dev.replank.model.Event;
import dev.replank.model.Meta;
import dev.replank.model.Outcome;
import dev.replank.model.Pod;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Instant;
import java.util.ArrayList;
import org.junit.jupiter.api.Test;

class DrainPrinterTest {
    private Instant now = Instant.EPOCH;

    @Test
    void aRefusedEvictionIsToldNoMoreThanEveryFiveSeconds() {
        var out = new StringWriter();
        var err = new StringWriter();
        var others = new ArrayList<Event>();
        var printer = new DrainPrinter(new PrintWriter(out), new PrintWriter(err), false, others::add, () -> now);
        var pod = new Pod(Meta.of("shop", "cart-1", "p1", Instant.EPOCH), "node-1", null, null);
        var evict = new Action.Evict(pod, null, null);

        for (int second = 0; second < 10; second++) {
            now = Instant.ofEpochSecond(second);
            printer.accept(new Event.Began(evict));
            printer.accept(new Event.Ended(evict, new Outcome(Outcome.Result.REFUSED, "no at " + second)));
        }
        printer.accept(new Event.Ended(evict, Outcome.DONE));
        printer.accept(new Event.Gone(pod));
        printer.accept(new Event.Resumed());

        assertThat(out.toString().lines()).containsExactly("evicting pod shop/cart-1", "pod/cart-1 evicted");
        assertThat(err.toString().lines())
                .containsExactly(
                        "error when evicting pods/\"cart-1\" -n \"shop\" (will retry after 5s): no at 0",
                        "error when evicting pods/\"cart-1\" -n \"shop\" (will retry after 5s): no at 5");
        assertThat(others).containsExactly(new Event.Resumed());
    }
}
