package dev.replank.kube.codec;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;

/**
 * Hands out one copy of each immutable value. When full it starts afresh, which loses only some sharing, so that a
 * watch that runs for months does not keep all it ever saw. Thread-safe.
 */
final class Interner {
    private final Map<Object, Object> seen = new ConcurrentHashMap<>();
    private final int capacity;

    Interner(int capacity) {
        this.capacity = capacity;
    }

    @SuppressWarnings("unchecked") // An equal value of the same class is as good as the one given.
    <T> T of(T value) {
        Object known = seen.get(value);
        if (known != null) {
            return known.getClass() == value.getClass() ? (T) known : value;
        }
        if (seen.size() >= capacity) {
            seen.clear();
        }
        seen.put(value, value);
        return value;
    }

    /** Looks for the value's parts only if the whole is new, since hashing them is most of the cost. */
    @SuppressWarnings("unchecked")
    <T extends Record> T of(T value, UnaryOperator<T> withSharedParts) {
        Object known = seen.get(value);
        return known != null ? (T) known : of(withSharedParts.apply(value));
    }

    String text(JsonField field) {
        return of(field.text());
    }
}
