package dev.replank.cluster.cache;

import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Selector;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Finds the objects whose selectors match a pod's labels, without trying them all. */
final class SelectorIndex<T extends ClusterObject> {
    private final Function<T, List<Selector>> selectorsOf;
    private final Buckets<LabelKey, T> buckets = new Buckets<>();
    private final Map<String, List<LabelKey>> filedUnder = new HashMap<>();

    SelectorIndex(Function<T, List<Selector>> selectorsOf) {
        this.selectorsOf = selectorsOf;
    }

    void copy(SelectorIndex<T> other) {
        buckets.copy(other.buckets);
        filedUnder.putAll(other.filedUnder);
    }

    void update(String namespace, @Nullable T before, @Nullable T after) {
        if (before != null) {
            List<LabelKey> keys = filedUnder.remove(before.uid());
            if (keys != null) {
                keys.forEach(key -> buckets.remove(key, before));
            }
        }
        if (after != null) {
            List<LabelKey> keys = new ArrayList<>(1);
            selectorsOf.apply(after).forEach(selector -> keys.addAll(LabelKey.rarest(namespace, selector, buckets)));
            if (!keys.isEmpty()) {
                keys.forEach(key -> buckets.put(key, after));
                filedUnder.put(after.uid(), keys);
            }
        }
    }

    /** Sorted by name, as the order of labels is arbitrary. */
    List<T> over(String namespace, Map<String, String> labels) {
        if (filedUnder.isEmpty()) {
            return List.of();
        }
        Map<Ref, T> found = new TreeMap<>();
        for (LabelKey key : LabelKey.of(namespace, labels)) {
            for (T object : buckets.get(key)) {
                if (selectorsOf.apply(object).stream().anyMatch(selector -> selector.matches(labels))) {
                    found.put(object.ref(), object);
                }
            }
        }
        return List.copyOf(found.values());
    }
}
