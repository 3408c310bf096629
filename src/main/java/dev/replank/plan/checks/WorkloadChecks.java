package dev.replank.plan.checks;

import dev.replank.api.Strategy;
import dev.replank.cluster.Annotations;
import dev.replank.cluster.Hpa;
import dev.replank.cluster.Kind;
import dev.replank.cluster.OwnerReference;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodSpec;
import dev.replank.cluster.PodVolume;
import dev.replank.cluster.Ref;
import dev.replank.cluster.cache.View;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.Replicas;
import dev.replank.rules.disruption.Downtime;
import dev.replank.rules.disruption.SurgeEligibility;
import dev.replank.rules.disruption.VolumeSharing;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Warnings about the workloads whose pods would move. */
final class WorkloadChecks {

    private WorkloadChecks() {}

    /** Nothing says how long a Job will run, so the estimate leaves it out. */
    static List<Finding> runningJobs(CheckContext context) {
        if (context.spec().rollingUpdate().strategy() == Strategy.PLATFORM) {
            return context.warnOfEach(
                    Pod::isTask,
                    FindingCode.RUNNING_JOB,
                    "It is running on an outdated node. The tool that drains the node evicts it, and its work is lost.",
                    "Let it finish first.");
        }
        return context.warnOfEach(
                Pod::isTask,
                FindingCode.RUNNING_JOB,
                "It is running on an outdated node, which goes last and waits for it. The estimate leaves"
                        + " that wait out, and the run halts if the work outlasts it.",
                "Let it finish first, or allow its eviction after the wait with --accept running-job.");
    }

    /** An {@code emptyDir} goes with its pod. That is mostly a cache, but a lone Redis keeps all it has there. */
    static List<Finding> emptyDirs(CheckContext context) {
        return context.perWorkload(
                pod -> pod.spec().has(PodSpec.Trait.EMPTY_DIR) && !pod.isTask(),
                (owner, pod) -> emptyDir(context.view(), Replicas.of(context.view(), owner), pod));
    }

    private static Finding emptyDir(View view, Replicas replicas, Pod pod) {
        boolean singleton = replicas.wanted() == 1 && Downtime.serviceOf(view, pod) != null;
        if (!singleton && !pod.controlledBy(Kind.STATEFUL_SET)) {
            return Finding.warning(
                    FindingCode.EMPTY_DIR,
                    replicas.ref(),
                    "What its pods keep in emptyDir is lost when they move.",
                    "If that is more than a cache, give it a persistent volume.");
        }
        boolean overlaps = SurgeEligibility.ruledOut(view, pod, replicas) == null;
        return Finding.warning(
                FindingCode.EMPTY_DIR_STATE,
                replicas.ref(),
                (singleton ? "It is a single serving replica" : "It is stateful")
                        + ", and its data in emptyDir will be lost"
                        + (overlaps ? ". Two copies may serve for a moment." : "."),
                "If the data matters, save it or give it a persistent volume."
                        + (overlaps
                                ? " To forbid a second copy, annotate it " + Annotations.MOVE + ": evict-first."
                                : ""));
    }

    /** An ephemeral volume is deleted with its pod, although a disk backs it. */
    static List<Finding> ephemeralVolumes(CheckContext context) {
        return context.warnOfEach(
                pod -> !pod.isTask() && pod.spec().volumes().stream().anyMatch(PodVolume::goesWithPod),
                FindingCode.EPHEMERAL_VOLUME,
                "What its pods keep in ephemeral volumes is lost when they move.",
                "If that is more than a cache, give it a PersistentVolumeClaim.");
    }

    /** The single replicas that replank's own drain starts first. */
    static List<Finding> secondCopies(CheckContext context) {
        CheckContext own = context.spec().rollingUpdate().strategy() == Strategy.PLATFORM
                ? CheckContext.of(
                        context.view(),
                        context.spec(),
                        context.controlPlane(),
                        context.capabilities(),
                        context.replacedNodes())
                : context;
        List<Finding> found = new ArrayList<>();
        own.moving()
                .forEach((owner, pods) -> Optional.ofNullable(
                                secondCopy(context.view(), pods.get(0), Replicas.of(context.view(), owner)))
                        .ifPresent(found::add));
        return found;
    }

    /** A single replica may be single because two must not run. Null unless the pod is one, and can start first. */
    static @Nullable Finding secondCopy(View view, Pod pod, Replicas replicas) {
        if (replicas.wanted() != 1 || !pod.serving() || SurgeEligibility.ruledOut(view, pod, replicas) != null) {
            return null;
        }
        List<String> written = VolumeSharing.written(view, pod);
        String fix = "If two must never run at once, annotate it " + Annotations.MOVE + ": evict-first.";
        return written.isEmpty()
                ? Finding.warning(
                        FindingCode.RUNS_TWICE,
                        replicas.ref(),
                        "Its only pod will run twice for a moment, as in a rollout.",
                        fix)
                : Finding.warning(
                        FindingCode.TWO_WRITERS,
                        replicas.ref(),
                        "Its only pod will run twice for a moment, and both copies can write its volume "
                                + String.join(" and ", written) + ".",
                        fix);
    }

    /** Starting first keeps replicas ready, but cannot save a request to a process that exits on SIGTERM. */
    static List<Finding> preStopHooks(CheckContext context) {
        View view = context.view();
        Predicate<Pod> withdrawn = pod -> !context.spec().safety().withdraw().isZero()
                && SurgeEligibility.ruledOut(view, pod, Replicas.of(view, pod)) == null;
        return context.warnOfEach(
                pod -> pod.serving()
                        && !pod.spec().has(PodSpec.Trait.PRE_STOP)
                        && Downtime.serviceOf(view, pod) != null
                        && !withdrawn.test(pod),
                FindingCode.NO_PRE_STOP,
                "It serves with no preStop delay, so requests can fail if it exits at once on SIGTERM.",
                "Give its container lifecycle: {preStop: {sleep: {seconds: 5}}}. For a pod that starts first, --withdraw 10s does as well.");
    }

    /** A released pod uses as much memory as before, so an autoscaler sees the total grow. */
    static List<Finding> memoryAutoscalers(CheckContext context) {
        View view = context.view();
        List<Finding> found = new ArrayList<>();
        for (Hpa hpa : view.all(Kind.AUTOSCALER, Hpa.class)) {
            Ref target = hpa.target();
            List<Pod> pods = context.moving().get(target);
            if (hpa.onMemory()
                    && pods != null
                    && SurgeEligibility.ruledOut(view, pods.get(0), Replicas.of(view, target)) == null) {
                found.add(Finding.warning(
                        FindingCode.MEMORY_AUTOSCALER,
                        target,
                        "Its autoscaler goes by memory, and may add replicas while an old pod and its replacement both run.",
                        "Leave room for a few more pods, or annotate it " + Annotations.MOVE + ": evict-first."));
            }
        }
        return found;
    }

    /** Pods whose moves the simulation can only guess at. */
    static List<Finding> unmodelled(CheckContext context) {
        List<Finding> found = new ArrayList<>();
        found.addAll(context.perWorkload(
                pod -> !pod.spec().scheduler().equals(PodSpec.DEFAULT_SCHEDULER) && !pod.getsOwnNode(),
                (owner, pod) -> Finding.warning(
                        FindingCode.OTHER_SCHEDULER,
                        owner,
                        "Its scheduler, " + pod.spec().scheduler()
                                + ", is not modelled. It was simulated by the default scheduler's rules.",
                        "Check that its scheduler can place it on another node.")));
        found.addAll(context.warnOfEach(
                WorkloadChecks::hasCustomController,
                FindingCode.CUSTOM_CONTROLLER,
                "Its controller is not modelled. It was assumed to make each evicted pod again, as a StatefulSet does.",
                "Check what that controller does when a pod is evicted."));
        found.addAll(context.warnOfEach(
                pod -> pod.spec().has(PodSpec.Trait.RESOURCE_CLAIMS),
                FindingCode.RESOURCE_CLAIMS,
                "Its resource claims are not modelled, so whether another node has its devices was not checked.",
                "Check that the devices are free on another node."));
        return found;
    }

    private static boolean hasCustomController(Pod pod) {
        OwnerReference controller = pod.meta().controller();
        return controller != null && !controller.isBuiltIn() && !pod.isTask() && !pod.released();
    }
}
