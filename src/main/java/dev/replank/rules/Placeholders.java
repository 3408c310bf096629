package dev.replank.rules;

import dev.replank.cluster.Annotations;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodSpec;
import dev.replank.cluster.cache.View;

/**
 * Placeholders hold spare room until a real pod needs it, and may then stay Pending. A negative priority alone does not make one, as
 * real work runs at it too.
 */
public final class Placeholders {
    private Placeholders() {}

    /** Whether the pod is a ReplicaSet's, has a negative priority, and has no Service, budget, data or plea to be left running. */
    public static boolean includes(View view, Pod pod) {
        return pod.spec().priority() < 0
                && pod.controlledBy(Kind.REPLICA_SET)
                && pod.spec().volumes().isEmpty()
                && !pod.spec().has(PodSpec.Trait.EMPTY_DIR)
                && DoNotDisrupt.until(pod) == null
                && !"false".equals(pod.meta().annotations().get(Annotations.SAFE_TO_EVICT))
                && view.budgetsOver(pod).isEmpty()
                && view.servicesOver(pod.namespace(), pod.labels()).isEmpty();
    }

    /** A pod template does not show its priority, so a workload is known by its pods. */
    public static boolean includes(View view, Replicas replicas) {
        return !replicas.pods().isEmpty() && replicas.pods().stream().allMatch(pod -> includes(view, pod));
    }
}
