package dev.replank.model;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/** A label within a namespace, as the key of an index. */
record LabelKey(String namespace, String key, String value) {
    /** Stands for every object of the namespace. */
    static LabelKey any(String namespace) {
        return new LabelKey(namespace, "", "");
    }

    /** The keys under which an object with these labels is found. */
    static List<LabelKey> of(String namespace, Map<String, String> labels) {
        List<LabelKey> keys = new ArrayList<>(labels.size() + 1);
        keys.add(any(namespace));
        labels.forEach((key, value) -> keys.add(new LabelKey(namespace, key, value)));
        return keys;
    }

    /** For each requirement that lists values, its keys: whatever the selector matches has one of each list. */
    static List<List<LabelKey>> choices(String namespace, Selector selector) {
        List<List<LabelKey>> choices = new ArrayList<>();
        for (Requirement requirement : selector.requirements()) {
            if (requirement.operator() == Requirement.Operator.IN) {
                choices.add(requirement.values().stream()
                        .distinct()
                        .map(value -> new LabelKey(namespace, requirement.key(), value))
                        .toList());
            }
        }
        return choices.isEmpty() ? List.of(List.of(any(namespace))) : choices;
    }

    /** The choice under whose keys the fewest objects are filed. */
    static List<LabelKey> rarest(String namespace, Selector selector, Buckets<LabelKey, ?> buckets) {
        return Collections.min(
                choices(namespace, selector),
                Comparator.comparingInt(keys ->
                        keys.stream().mapToInt(key -> buckets.get(key).size()).sum()));
    }
}
