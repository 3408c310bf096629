package dev.replank.plan.world;

import dev.replank.model.Kind;
import dev.replank.model.Meta;
import dev.replank.model.Owner;
import dev.replank.model.Pod;
import dev.replank.model.PodStatus;
import dev.replank.model.Ref;
import dev.replank.model.View;
import dev.replank.model.Workload;
import dev.replank.rules.Quotas;
import dev.replank.rules.Scene;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;

/**
 * StatefulSets, which make a pod again under the same name once it has gone. Controllers that replank does not know
 * are assumed to do the same.
 */
final class NamedPods {
    private static final Comparator<String> BY_ORDINAL =
            Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder());

    private final State state;
    private final View view;
    private final WorkQueue<Ref> queue;
    private final Map<Ref, NavigableMap<String, Pod>> owed = new LinkedHashMap<>();
    private final Set<String> retired = new HashSet<>();

    NamedPods(State state) {
        this.state = state;
        this.view = state.view();
        this.queue = new WorkQueue<>(state, this::reconcile);
        state.watch((before, after) -> {
            if (before instanceof Pod pod) {
                Owner owner = pod.meta().controller();
                if (after == null && owner != null && isMadeAgain(pod, owner)) {
                    owed.computeIfAbsent(owner.ref(pod.namespace()), unused -> new TreeMap<>(BY_ORDINAL))
                            .put(pod.name(), pod);
                }
                owed.keySet().stream()
                        .filter(ref -> ref.namespace().equals(pod.namespace()))
                        .forEach(queue::add);
            }
        });
    }

    /** Lets the pod go for good when it is removed. */
    void retire(Pod pod) {
        retired.add(pod.uid());
    }

    private boolean isMadeAgain(Pod pod, Owner owner) {
        return !retired.remove(pod.uid())
                && !pod.isTask()
                && !pod.belongsToNode()
                && (owner.is(Kind.STATEFUL_SET) || !owner.isBuiltIn());
    }

    private void reconcile(Ref ref) {
        NavigableMap<String, Pod> gone = owed.get(ref);
        boolean ordered = view.get(ref) instanceof Workload set && set.rollout().ordered();
        while (gone != null && !gone.isEmpty()) {
            Pod old = Objects.requireNonNull(gone.firstEntry()).getValue();
            if ((ordered && isBehindAnUnreadyPod(ref, old))
                    || Quotas.refusal(new Scene(view), old, List.of()) != null) {
                return;
            }
            gone.remove(old.name());
            Meta meta = state.newMeta(old.namespace(), old.name())
                    .withLabels(old.labels())
                    .withAnnotations(old.meta().annotations())
                    .withOwners(old.meta().owners());
            state.put(new Pod(meta, "", old.spec(), PodStatus.PENDING));
        }
        owed.remove(ref);
    }

    private boolean isBehindAnUnreadyPod(Ref set, Pod pod) {
        return view.podsControlledBy(set).stream()
                .anyMatch(other -> BY_ORDINAL.compare(other.name(), pod.name()) < 0 && !other.serving());
    }
}
