package dev.replank.evidence.journal;

import dev.replank.model.Budget;
import dev.replank.model.ClusterObject;
import dev.replank.model.Pod;
import dev.replank.model.Ref;
import dev.replank.model.View;
import dev.replank.model.Workload;
import dev.replank.rules.Allowance;
import dev.replank.rules.Replicas;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Follows the workloads that an upgrade touches, and tells when their ready pods or their budgets' demands change. */
final class ReadyCounts {
    private final View view;
    private final Consumer<Entry> out;
    private final Map<Ref, Entry.Ready> last = new LinkedHashMap<>();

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

    void changed(@Nullable ClusterObject object, long now) {
        Ref ref = object instanceof Pod pod ? Replicas.ownerOf(view, pod) : object == null ? null : object.ref();
        if (ref != null && last.containsKey(ref)) {
            count(ref, now);
        }
    }

    void recount(long now) {
        List.copyOf(last.keySet()).forEach(ref -> count(ref, now));
    }

    private void count(Ref ref, long now) {
        Replicas replicas = Replicas.of(view, ref);
        Workload workload = replicas.workload();
        int ready = replicas.count(Pod::serving);
        Map<String, String> labels = !replicas.pods().isEmpty()
                ? replicas.pods().get(0).labels()
                : workload != null ? workload.template().labels() : Map.of();
        int required = 0;
        String terms = "";
        for (Budget budget : view.budgetsOver(ref.namespace(), labels)) {
            Allowance allowance = Allowance.of(view, budget, pod -> false);
            // Other workloads under the same budget meet a part of it.
            int share = allowance.required() - Math.max(0, allowance.healthy().size() - ready);
            if (terms.isEmpty() || share > required) {
                required = Math.max(0, share);
                terms = budget.terms();
            }
        }
        Entry.Ready before = last.get(ref);
        Entry.Ready entry = new Entry.Ready(now, ref.toString(), ready, replicas.wanted(), required, terms);
        if (before == null
                || before.ready() != ready
                || before.wanted() != entry.wanted()
                || before.required() != required) {
            last.put(ref, entry);
            out.accept(entry);
        }
    }
}
