package dev.replank.cluster.cache;

import dev.replank.cluster.OwnerReference;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodAffinityTerm;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Resources;
import dev.replank.cluster.Selector;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The view's look-ups for pods, and the sums of what they request. */
final class PodIndex {
    /** Labels are also filed under this namespace, for terms that span namespaces. */
    static final String EVERYWHERE = "";

    enum State {
        RELEASED,
        TERMINATING,
        UNREADY,
        NEGATIVE_PRIORITY
    }

    final Buckets<String, Pod> byNode = new Buckets<>();
    final Buckets<Ref, Pod> byController = new Buckets<>();
    final Buckets<String, Pod> tasksByNode = new Buckets<>();
    private final Buckets<LabelKey, Pod> byLabel = new Buckets<>();
    final Buckets<State, Pod> byState = new Buckets<>();
    final SelectorIndex<Pod> repelling = new SelectorIndex<>(pod -> pod.scheduling().antiAffinity().stream()
            .map(PodAffinityTerm::selector)
            .toList());
    final Map<String, Resources> requestedOn = new HashMap<>();
    final Map<String, Resources> requestedIn = new HashMap<>();
    final Map<String, Resources> limitedIn = new HashMap<>();

    /** Few clusters have terms that span namespaces, so this is filled on first use. */
    private @Nullable Buckets<LabelKey, Pod> byLabelEverywhere;

    void copy(PodIndex other) {
        byNode.copy(other.byNode);
        byController.copy(other.byController);
        tasksByNode.copy(other.tasksByNode);
        byLabel.copy(other.byLabel);
        byState.copy(other.byState);
        repelling.copy(other.repelling);
        requestedOn.putAll(other.requestedOn);
        requestedIn.putAll(other.requestedIn);
        limitedIn.putAll(other.limitedIn);
    }

    void update(@Nullable Pod before, @Nullable Pod after) {
        byNode.update(before, after, pod -> List.of(pod.node()));
        byController.update(before, after, PodIndex::controllerOf);
        byLabel.update(before, after, pod -> LabelKey.of(pod.namespace(), pod.labels()));
        tasksByNode.update(before, after, pod -> pod.isTask() && pod.active() ? List.of(pod.node()) : List.of());
        byState.update(before, after, PodIndex::statesOf);
        repelling.update(EVERYWHERE, before, after);
        if (byLabelEverywhere != null) {
            byLabelEverywhere.update(before, after, pod -> LabelKey.of(EVERYWHERE, pod.labels()));
        }
        if (before != null && after != null && countsTheSame(before, after)) {
            return;
        }
        if (before != null && !before.finished()) {
            count(before, Resources::minus);
        }
        if (after != null && !after.finished()) {
            count(after, Resources::plus);
        }
    }

    List<Pod> matching(String namespace, Selector selector) {
        return matching(byLabel, namespace, selector);
    }

    List<Pod> matchingEverywhere(Selector selector, Supplier<List<Pod>> all) {
        if (byLabelEverywhere == null) {
            Buckets<LabelKey, Pod> filled = new Buckets<>();
            all.get().forEach(each -> filled.update(null, each, pod -> LabelKey.of(EVERYWHERE, pod.labels())));
            byLabelEverywhere = filled;
        }
        return matching(byLabelEverywhere, EVERYWHERE, selector);
    }

    private static boolean countsTheSame(Pod before, Pod after) {
        return before.finished() == after.finished()
                && before.node().equals(after.node())
                && before.spec().equals(after.spec());
    }

    private void count(Pod pod, BinaryOperator<Resources> change) {
        count(requestedOn, pod.node(), pod.requests(), change);
        count(requestedIn, pod.namespace(), pod.requests(), change);
        count(limitedIn, pod.namespace(), pod.spec().limits(), change);
    }

    private static void count(
            Map<String, Resources> sums, String key, Resources amount, BinaryOperator<Resources> change) {
        sums.put(key, change.apply(sums.getOrDefault(key, Resources.NONE), amount));
    }

    private static List<Pod> matching(Buckets<LabelKey, Pod> buckets, String namespace, Selector selector) {
        List<Pod> found = new ArrayList<>();
        // Siblings share one map of labels, so most pods need no test of their own.
        Map<String, String> tested = null;
        boolean matches = false;
        for (LabelKey key : LabelKey.rarest(namespace, selector, buckets)) {
            for (Pod pod : buckets.get(key)) {
                if (!pod.labels().equals(tested)) {
                    tested = pod.labels();
                    matches = selector.matches(tested);
                }
                if (matches) {
                    found.add(pod);
                }
            }
        }
        return found;
    }

    private static List<Ref> controllerOf(Pod pod) {
        OwnerReference controller = pod.meta().controller();
        return controller == null ? List.of() : List.of(controller.ref(pod.namespace()));
    }

    private static List<State> statesOf(Pod pod) {
        List<State> states = conditionOf(pod);
        return pod.spec().priority() < 0
                ? Stream.concat(states.stream(), Stream.of(State.NEGATIVE_PRIORITY))
                        .toList()
                : states;
    }

    private static List<State> conditionOf(Pod pod) {
        if (pod.terminating()) {
            return List.of(State.TERMINATING);
        }
        if (pod.released()) {
            return List.of(State.RELEASED);
        }
        return pod.unready() ? List.of(State.UNREADY) : List.of();
    }
}
