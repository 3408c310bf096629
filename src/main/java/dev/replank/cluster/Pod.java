package dev.replank.cluster;

import java.time.Duration;
import java.time.Instant;
import java.util.Set;

/**
 * A pod.
 *
 * @param node empty until it is scheduled
 */
public record Pod(ObjectMeta meta, String node, PodSpec spec, PodStatus status) implements ClusterObject {
    public static final Duration LONGEST_START = Duration.ofMinutes(10);

    /** Longhorn's and KubeVirt's kinds, whose pods have {@code restartPolicy: Never} and never end. */
    private static final Set<String> OWNERS_OF_SERVICES =
            Set.of("InstanceManager", "ShareManager", "BackingImageManager", "VirtualMachineInstance");

    private static final Set<String> ORDINARY_DELAYS = Set.of("", "ContainerCreating", "PodInitializing");

    @Override
    public Kind kind() {
        return Kind.POD;
    }

    public Resources requests() {
        return spec.requests();
    }

    public SchedulingConstraints scheduling() {
        return spec.scheduling();
    }

    public boolean scheduled() {
        return !node.isEmpty();
    }

    /** Whether Fargate schedules the pod, on a node that it makes for this pod alone. */
    public boolean getsOwnNode() {
        return spec.scheduler().equals(PodSpec.FARGATE_SCHEDULER);
    }

    public boolean terminating() {
        return meta.deleted() != null;
    }

    public boolean finished() {
        return status.phase() == PodStatus.Phase.FINISHED;
    }

    /** Whether its controller counts it as a replica. */
    public boolean active() {
        return !terminating() && !finished();
    }

    public boolean serving() {
        return status.ready() && active();
    }

    /** Whether replank has taken the pod out of its Services. The kubelet puts it back unless replank keeps doing so. */
    public boolean withdrawn() {
        return unready() && status.trouble().equals(PodStatus.WITHDRAWN);
    }

    /** Whether it would answer a request, even if it is withdrawn and gets none. */
    public boolean answers() {
        return serving() || withdrawn();
    }

    public boolean unready() {
        return active() && !status.ready();
    }

    /** Whether it has a node and is on its way to running there, with no sign of trouble. */
    public boolean isStarting() {
        return scheduled() && status.phase() == PodStatus.Phase.PENDING && ORDINARY_DELAYS.contains(status.trouble());
    }

    /** The same, unless the pod is so old that it must be stuck, as on a volume that will not mount. */
    public boolean isStartingAt(Instant now) {
        return isStarting() && meta.created().plus(LONGEST_START).isAfter(now);
    }

    public boolean controlledBy(Kind kind) {
        OwnerReference controller = meta.controller();
        return controller != null && controller.is(kind);
    }

    public boolean isMirror() {
        return meta.annotations().containsKey(Annotations.MIRROR);
    }

    /** DaemonSet and mirror pods belong to their node and go down with it. */
    public boolean belongsToNode() {
        return controlledBy(Kind.DAEMON_SET) || isMirror();
    }

    /** Whether the pod must leave before its machine is removed or upgraded. */
    public boolean holdsMachine() {
        return !belongsToNode() && !finished();
    }

    /** Whether the pod runs to completion, as a Job's does, so that no ready copy can take over from it. */
    public boolean isTask() {
        OwnerReference controller = meta.controller();
        return controlledBy(Kind.JOB)
                || (spec.has(PodSpec.Trait.RUNS_TO_COMPLETION)
                        && controller != null
                        && !OWNERS_OF_SERVICES.contains(controller.kind()));
    }

    /** The same pod, known to run until it is stopped although nothing restarts its containers. */
    public Pod asService() {
        return new Pod(meta, node, spec.without(PodSpec.Trait.RUNS_TO_COMPLETION), status);
    }

    /** Putting the hash back does not end a release: no ReplicaSet adopts a pod that its Deployment or Rollout controls. */
    public boolean released() {
        if (meta.annotations().isEmpty() || !meta.annotations().containsKey(Annotations.RELEASE)) {
            return false;
        }
        boolean returned = labels().containsKey(Labels.TEMPLATE_HASH)
                || (labels().containsKey(Labels.ROLLOUT_HASH) && controlledBy(Kind.REPLICA_SET));
        return !returned || controlledBy(Kind.DEPLOYMENT) || controlledBy(Kind.ROLLOUT);
    }

    /** The hash of the template that it was made from; empty if its controller sets none. */
    public String revision() {
        PodRelease release = PodRelease.of(this);
        return release != null
                ? release.hash()
                : labels().getOrDefault(
                                Labels.TEMPLATE_HASH,
                                labels().getOrDefault(
                                                Labels.ROLLOUT_HASH, labels().getOrDefault(Labels.REVISION_HASH, "")));
    }

    public Pod withMeta(ObjectMeta changed) {
        return new Pod(changed, node, spec, status);
    }

    public Pod withStatus(PodStatus changed) {
        return new Pod(meta, node, spec, changed);
    }

    public Pod on(String nodeName) {
        return new Pod(meta, nodeName, spec, status);
    }
}
