package dev.replank.journal;

import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Pdb;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Workload;
import dev.replank.cluster.cache.View;
import dev.replank.rules.Replicas;
import dev.replank.rules.disruption.DisruptionsAllowed;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Follows the workloads that an upgrade touches, and records changes in their ready pods or PodDisruptionBudgets. */
final class ReadyCounts {
    private final View view;
    private final Consumer<Entry> out;
    private final Map<Ref, Entry.Ready> last = new LinkedHashMap<>();

    /** For each budget, the followed workloads that have been seen under it. */
    private final Map<Ref, Set<Ref>> workloadsByPdb = new HashMap<>();

    ReadyCounts(View view, Consumer<Entry> out) {
        this.view = view;
        this.out = out;
    }

    void followPodsOn(String node, long now) {
        for (Pod pod : view.podsOn(node)) {
            if (pod.holdsMachine() && !pod.isTask()) {
                Ref owner = Replicas.ownerOf(view, pod);
                if (!last.containsKey(owner) && !owner.equals(pod.ref())) {
                    count(owner, now);
                }
            }
        }
    }

    void changed(@Nullable ClusterObject before, @Nullable ClusterObject after, long now) {
        Set<Ref> touched = new LinkedHashSet<>();
        Stream.of(before, after).filter(Objects::nonNull).forEach(object -> touched.addAll(touchedBy(object)));
        touched.stream().filter(last::containsKey).forEach(ref -> count(ref, now));
    }

    /** A workload's share of a budget depends on every pod under it, even one that is not followed. */
    private List<Ref> touchedBy(ClusterObject object) {
        if (object instanceof Pdb) {
            return last.keySet().stream()
                    .filter(ref -> ref.namespace().equals(object.namespace()))
                    .toList();
        }
        List<Ref> touched = new ArrayList<>();
        List<Pdb> budgets = List.of();
        if (object instanceof Pod pod) {
            touched.add(Replicas.ownerOf(view, pod));
            budgets = view.budgetsOver(pod);
        } else {
            touched.add(object.ref());
            if (object instanceof Workload workload) {
                budgets = view.budgetsOver(
                        workload.namespace(), workload.template().labels());
            }
        }
        budgets.forEach(pdb -> touched.addAll(workloadsByPdb.getOrDefault(pdb.ref(), Set.of())));
        return touched;
    }

    void recount(long now) {
        List.copyOf(last.keySet()).forEach(ref -> count(ref, now));
    }

    private void count(Ref ref, long now) {
        Replicas replicas = Replicas.of(view, ref);
        Workload workload = replicas.workload();
        int ready = replicas.serving();
        Map<String, String> labels = !replicas.pods().isEmpty()
                ? replicas.pods().get(0).labels()
                : workload != null ? workload.template().labels() : Map.of();
        int required = 0;
        String terms = "";
        for (Pdb pdb : view.budgetsOver(ref.namespace(), labels)) {
            workloadsByPdb
                    .computeIfAbsent(pdb.ref(), unused -> new LinkedHashSet<>())
                    .add(ref);
            DisruptionsAllowed disruptions = DisruptionsAllowed.of(view, pdb, pod -> false);
            // Other workloads under the same budget meet a part of it.
            int share =
                    disruptions.required() - Math.max(0, disruptions.healthy().size() - ready);
            if (terms.isEmpty() || share > required) {
                required = Math.max(0, share);
                terms = pdb.terms();
            }
        }
        // With no time in it, a count equals the last unless something has changed.
        Entry.Ready count = new Entry.Ready(0, ref.toString(), ready, replicas.wanted(), required, terms);
        if (!count.equals(last.put(ref, count))) {
            out.accept(new Entry.Ready(now, ref.toString(), ready, replicas.wanted(), required, terms));
        }
    }
}
