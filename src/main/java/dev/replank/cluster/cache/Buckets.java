package dev.replank.cluster.cache;

import dev.replank.cluster.ClusterObject;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Objects filed under keys, in the order in which they were first filed. */
final class Buckets<K, T extends ClusterObject> {
    /** A bucket is shared between copies of an index, until one of them writes to it. */
    private record Bucket<T>(Object owner, Map<String, T> byUid) {}

    private final Map<K, Bucket<T>> buckets = new HashMap<>();
    private Object self = new Object();

    /** Takes all that the other holds, at a cost that grows with the keys and not with the objects. */
    void copy(Buckets<K, T> other) {
        buckets.putAll(other.buckets);
        other.self = new Object();
    }

    /** Replaces an earlier version of the object under the same key. */
    void put(K key, T object) {
        own(key).put(object.uid(), object);
    }

    void remove(K key, T object) {
        Map<String, T> bucket = own(key);
        bucket.remove(object.uid());
        if (bucket.isEmpty()) {
            buckets.remove(key);
        }
    }

    /** Refiles an object that was added (no {@code before}), changed, or removed (no {@code after}). */
    void update(@Nullable T before, @Nullable T after, Function<T, List<K>> keysOf) {
        List<K> keys = after == null ? List.of() : keysOf.apply(after);
        if (before != null) {
            for (K key : keysOf.apply(before)) {
                if (!keys.contains(key)) {
                    remove(key, before);
                }
            }
        }
        if (after != null) {
            keys.forEach(key -> put(key, after));
        }
    }

    Set<K> keys() {
        return buckets.keySet();
    }

    /** Valid until the next change. */
    Collection<T> get(K key) {
        Bucket<T> bucket = buckets.get(key);
        return bucket == null ? List.of() : bucket.byUid().values();
    }

    private Map<String, T> own(K key) {
        Bucket<T> bucket = buckets.get(key);
        if (bucket == null || !bucket.owner().equals(self)) {
            bucket = new Bucket<>(self, bucket == null ? new LinkedHashMap<>(2) : new LinkedHashMap<>(bucket.byUid()));
            buckets.put(key, bucket);
        }
        return bucket.byUid();
    }
}
