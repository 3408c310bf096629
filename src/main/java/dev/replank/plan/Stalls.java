package dev.replank.plan;

import dev.replank.model.Code;
import dev.replank.model.Finding;
import dev.replank.model.Pod;
import dev.replank.model.PodStatus;
import dev.replank.model.Ref;
import dev.replank.model.View;
import dev.replank.model.Wait;
import dev.replank.model.Workload;
import dev.replank.plan.world.ModelCluster;
import dev.replank.plan.world.State;
import dev.replank.rules.NoPlace;
import dev.replank.rules.Quotas;
import dev.replank.rules.Replicas;
import dev.replank.rules.Scene;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Turns a rehearsal that has come to a stand into findings, and takes the obstacles out of the model so that the rest
 * of the upgrade is rehearsed too.
 */
final class Stalls {

    private final ModelCluster cluster;
    private final State state;
    private final View view;
    private final Consumer<Finding> report;
    private final Set<Ref> altered = new HashSet<>();

    Stalls(ModelCluster cluster, Consumer<Finding> report) {
        this.cluster = cluster;
        this.state = cluster.state();
        this.view = state.view();
        this.report = report;
    }

    /** Whether the workload has lost pods here, so that what happens to it afterwards means nothing. */
    boolean hasAltered(Ref workload) {
        return altered.contains(workload);
    }

    /** Returns whether anything could be cleared. */
    boolean clear(List<Wait> waits) {
        long before = state.version();
        for (Wait wait : waits) {
            Finding finding = wait.finding();
            if (finding != null && view.get(wait.subject()) instanceof Pod pod) {
                report.accept(finding);
                view.budgetsOver(pod).forEach(state::remove);
                if (!finding.code().isAboutBudgets()) {
                    altered.add(finding.object());
                    cluster.retire(pod);
                }
            }
        }
        // What is waited for without a finding is mostly held up by something else, so the likeliest cause goes first.
        List<Wait> unexplained = waits.stream()
                .sorted(Comparator.comparing(wait -> view.get(wait.subject()) instanceof Pod pod && pod.serving()))
                .toList();
        for (Iterator<Wait> rest = unexplained.iterator(); rest.hasNext() && state.version() == before; ) {
            clearUnexplained(rest.next());
        }
        return state.version() != before;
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
            view.budgetsOver(each).forEach(state::remove);
            cluster.retire(each);
        }
        Workload workload = replicas.workload();
        if (workload != null) {
            view.replicaSetsOf(workload).forEach(state::remove);
            state.remove(workload);
        }
    }

    private Finding explain(Wait wait, @Nullable Pod pod, Replicas replicas) {
        Scene scene = new Scene(view);
        if (pod != null && !pod.scheduled()) {
            return NoPlace.of(scene, pod.on(wait.node())).finding(replicas.ref(), false);
        }
        String stall = "The turn of " + wait.node() + " would wait without end for " + wait.reason();
        Workload workload = replicas.workload();
        // A pod that a quota keeps from being made, such as a new node's daemon, leaves only its controller to see.
        if (pod == null && workload != null) {
            Pod next = new Pod(workload.meta(), "", workload.template().spec(), PodStatus.PENDING);
            String quota = Quotas.refusal(scene, next, List.of());
            if (quota != null) {
                return Finding.blocker(Code.QUOTA, replicas.ref(), stall + ": " + quota + ".", "Raise the quota.");
            }
        }
        return Finding.blocker(Code.STALLS, replicas.ref(), stall + ".", "Put that right, and plan again.");
    }
}
