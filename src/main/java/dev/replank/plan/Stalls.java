package dev.replank.plan;

import dev.replank.cluster.Pod;
import dev.replank.cluster.PodStatus;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Workload;
import dev.replank.cluster.cache.View;
import dev.replank.engine.Wait;
import dev.replank.plan.sim.ModelCluster;
import dev.replank.plan.sim.ModelStore;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.Replicas;
import dev.replank.rules.scheduling.Quotas;
import dev.replank.rules.scheduling.SchedulingSnapshot;
import dev.replank.rules.scheduling.Unschedulable;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Turns a stalled simulation into findings, and takes the obstacles out of the model so that the rest of the upgrade is
 * simulated too.
 */
final class Stalls {

    private final ModelCluster cluster;
    private final ModelStore store;
    private final View view;
    private final Consumer<Finding> report;
    private final Set<Ref> altered = new HashSet<>();

    Stalls(ModelCluster cluster, Consumer<Finding> report) {
        this.cluster = cluster;
        this.store = cluster.store();
        this.view = store.view();
        this.report = report;
    }

    /** Whether pods of the workload were taken out of the model, so that later findings about it mean nothing. */
    boolean hasAltered(Ref workload) {
        return altered.contains(workload);
    }

    /** Returns whether anything could be cleared. */
    boolean clear(List<Wait> waits) {
        long before = store.version();
        for (Wait wait : waits) {
            Finding finding = wait.finding();
            if (finding != null && view.get(wait.subject()) instanceof Pod pod) {
                report.accept(finding);
                view.budgetsOver(pod).forEach(store::remove);
                if (!finding.code().isAboutBudgets()) {
                    altered.add(finding.object());
                    cluster.retire(pod);
                }
            }
        }
        // A wait with no finding is usually a symptom, so clear one at a time, those for serving pods last.
        List<Wait> unexplained = waits.stream()
                .sorted(Comparator.comparing(wait -> view.get(wait.subject()) instanceof Pod pod && pod.serving()))
                .toList();
        for (Iterator<Wait> rest = unexplained.iterator(); rest.hasNext() && store.version() == before; ) {
            clearUnexplained(rest.next());
        }
        return store.version() != before;
    }

    private void clearUnexplained(Wait wait) {
        Pod pod = view.get(wait.subject()) instanceof Pod subject ? subject : null;
        Replicas replicas = Replicas.of(view, pod == null ? wait.subject() : Replicas.ownerOf(view, pod));
        if (pod == null && replicas.workload() == null) {
            return;
        }
        report.accept(explain(wait, pod, replicas));
        altered.add(replicas.ref());
        for (Pod each : replicas.pods()) {
            view.budgetsOver(each).forEach(store::remove);
            cluster.retire(each);
        }
        Workload workload = replicas.workload();
        if (workload != null) {
            view.replicaSetsOf(workload).forEach(store::remove);
            store.remove(workload);
        }
    }

    private Finding explain(Wait wait, @Nullable Pod pod, Replicas replicas) {
        SchedulingSnapshot snapshot = new SchedulingSnapshot(view);
        if (pod != null && !pod.scheduled()) {
            return Unschedulable.of(snapshot, pod.on(wait.node())).finding(replicas.ref(), false);
        }
        String stall = "The upgrade" + (wait.node().isEmpty() ? "" : " of " + wait.node())
                + " would wait without end for " + wait.reason();
        Workload workload = replicas.workload();
        // A quota may keep a pod from being created, such as a new node's DaemonSet pod. Only its controller shows
        // then.
        if (pod == null && workload != null) {
            Pod next = new Pod(workload.meta(), "", workload.template().spec(), PodStatus.PENDING);
            String quota = Quotas.refusal(snapshot, next, List.of());
            if (quota != null) {
                return Finding.blocker(
                        FindingCode.QUOTA, replicas.ref(), stall + ": " + quota + ".", "Raise the quota.");
            }
        }
        return Finding.blocker(FindingCode.STALLS, replicas.ref(), stall + ".", "Put that right, and plan again.");
    }
}
