package dev.replank.kube.snapshot;

import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Workload;
import dev.replank.cluster.cache.View;
import dev.replank.cluster.storage.Pvc;
import dev.replank.text.BadInput;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Tells a kind that the cluster has none of from one that was left out, which kubectl's output does not say.
 *
 * @param shown the kinds with an object, a typed List, or an entry in a snapshot's header
 */
record KindCoverage(View view, Set<Kind> shown, String name) {
    private static final String COMMAND = "kubectl get nodes,pods,deploy,rs,sts,ds,jobs,pdb,pvc,pv,svc -A -o yaml";

    /**
     * The kinds of that command whose omission would show in other objects. Nothing points at a PodDisruptionBudget or a Service,
     * and a real cluster has at least the API server's own Service.
     */
    private static final Set<Kind> PRESUMED = Set.of(
            Kind.POD, Kind.DEPLOYMENT, Kind.REPLICA_SET, Kind.STATEFUL_SET, Kind.DAEMON_SET, Kind.JOB, Kind.CLAIM);

    static final List<Kind> REPLICATED =
            List.of(Kind.DEPLOYMENT, Kind.STATEFUL_SET, Kind.REPLICA_SET, Kind.REPLICATION_CONTROLLER);

    /** Throws {@link BadInput} if there are no nodes, or no pods for the workloads, as nothing is then left to plan. */
    Set<Kind> known() {
        if (view.all(Kind.NODE, ClusterObject.class).isEmpty()) {
            throw new BadInput(name + ": there are no nodes in it. Take the dump with: " + COMMAND);
        }

        for (Kind kind : REPLICATED) {
            for (Workload workload : view.all(kind, Workload.class)) {
                if (workload.replicas() > 0 && !shown.contains(Kind.POD)) {
                    throw new BadInput(name + ": " + workload.ref()
                            + " wants pods, but the dump has none. Add what this prints: kubectl get pods -A -o yaml");
                }
            }
        }
        Set<Kind> known = EnumSet.copyOf(PRESUMED);
        if (anyPod(pod -> !pod.spec().claims().isEmpty())) {
            known.remove(Kind.CLAIM);
        }
        known.addAll(shown);
        if (known.contains(Kind.CLAIM)
                && view.all(Kind.CLAIM, Pvc.class).stream()
                        .allMatch(claim -> claim.volume().isEmpty())) {
            known.add(Kind.VOLUME);
        }
        // One that a pod names is inferred, if it is missing.
        known.add(Kind.REPLICATION_CONTROLLER);
        for (Kind kind : List.of(Kind.DAEMON_SET, Kind.JOB)) {
            if (!shown.contains(kind) && anyPod(pod -> pod.controlledBy(kind))) {
                known.remove(kind);
            }
        }
        return known;
    }

    private boolean anyPod(Predicate<Pod> such) {
        return view.all(Kind.POD, Pod.class).stream().anyMatch(such);
    }
}
