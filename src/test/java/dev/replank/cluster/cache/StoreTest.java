package dev.replank.cluster.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.cluster.Kind;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Samples;
import java.util.List;
import org.junit.jupiter.api.Test;

class StoreTest {
    private final Store store = new Store();
    private final Pod cart = Samples.pod(Samples.meta("shop", "cart").withVersion(5));

    @Test
    void aListDropsWhatItLacksAndALateReplyDoesNotReviveIt() {
        store.put(cart);

        store.replace(Kind.POD, List.of(), 6);
        store.put(cart);

        assertThat(store.get(cart.ref())).isNull();
    }

    @Test
    void aListKeepsWhatCameAfterIt() {
        store.put(cart);

        store.replace(Kind.POD, List.of(), 4);

        assertThat(store.get(cart.ref())).isEqualTo(cart);
    }

    @Test
    void aKindIsKnownOnlyOnceItIsListed() {
        store.put(cart);
        store.replace(Kind.NODE, List.of(), 1);

        assertThat(List.of(store, Store.copyOf(store)))
                .allMatch(view -> view.knows(Kind.NODE) && !view.knows(Kind.POD));
    }

    @Test
    void aCopyAndItsOriginalChangeApart() {
        Pod placed = cart.on("node-1");
        store.put(placed);
        Store copy = Store.copyOf(store);
        Pod search = Samples.pod(Samples.meta("shop", "search")).on("node-1");

        store.put(search);
        copy.remove(placed.ref(), placed.uid());

        assertThat(store.podsOn("node-1")).containsExactly(placed, search);
        assertThat(copy.podsOn("node-1")).isEmpty();
    }
}
