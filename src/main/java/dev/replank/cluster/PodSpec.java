package dev.replank.cluster;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * What replank uses of a pod's spec.
 *
 * @param requests as the scheduler sums them, with init containers, sidecars, overhead and one pod slot
 * @param limits summed in the same way, for quotas
 * @param volumes those that hold data or take a slot on the node, other than {@code emptyDir}
 */
public record PodSpec(
        Resources requests,
        Resources limits,
        SchedulingConstraints scheduling,
        int priority,
        String priorityClass,
        String scheduler,
        Duration grace,
        List<PodVolume> volumes,
        Set<Trait> traits) {
    public static final String DEFAULT_SCHEDULER = "default-scheduler";

    /** EKS's admission gives it to each pod that matches a Fargate profile, so a template seldom shows it. */
    public static final String FARGATE_SCHEDULER = "fargate-scheduler";

    /** Yes-or-no facts about a spec. */
    public enum Trait {
        /** It has an {@code emptyDir} volume of any medium. */
        EMPTY_DIR,
        /** Some container has a {@code preStop} hook. */
        PRE_STOP,
        /** Its {@code restartPolicy} is {@code Never} or {@code OnFailure}. */
        RUNS_TO_COMPLETION,
        /** Its {@code preemptionPolicy} is {@code Never}. */
        NEVER_PREEMPTS,
        /** It has {@code activeDeadlineSeconds}, which quota scopes call Terminating. */
        ACTIVE_DEADLINE,
        /** It has {@code resourceClaims}. */
        RESOURCE_CLAIMS
    }

    public boolean has(Trait trait) {
        return traits.contains(trait);
    }

    public PodSpec without(Trait trait) {
        Set<Trait> others = traits.stream().filter(each -> each != trait).collect(Collectors.toUnmodifiableSet());
        return new PodSpec(requests, limits, scheduling, priority, priorityClass, scheduler, grace, volumes, others);
    }

    /** The PersistentVolumeClaims that it mounts, other than ephemeral ones. */
    public List<String> claims() {
        return namesOf(PodVolume.Source.CLAIM);
    }

    /** The paths on its node at which it keeps data. */
    public List<String> hostPaths() {
        return namesOf(PodVolume.Source.HOST_PATH);
    }

    private List<String> namesOf(PodVolume.Source source) {
        return volumes.isEmpty()
                ? List.of()
                : volumes.stream()
                        .filter(volume -> volume.source() == source)
                        .map(PodVolume::name)
                        .distinct()
                        .toList();
    }
}
