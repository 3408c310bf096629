package dev.replank.kube.codec;

import dev.replank.cluster.ObjectMeta;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodSpec;
import dev.replank.cluster.PodStatus;
import dev.replank.text.BadInput;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads pods, and the spec that they share with templates. It never looks at a command or an environment. */
record PodReader(Interner shared, Quantities quantities) {
    /** A template has a class but no priority; these two classes are the same in every cluster. */
    private static final Map<String, Integer> BUILT_IN_PRIORITIES =
            Map.of("system-cluster-critical", 2_000_000_000, "system-node-critical", 2_000_001_000);

    private static final long DEFAULT_GRACE_SECONDS = 30;

    Pod pod(ObjectMeta meta, JsonField spec, JsonField status) {
        String node = shared.text(spec.get("nodeName"));
        return new Pod(meta, node, spec(spec, status, meta.namespace(), meta.labels()), status(status));
    }

    PodSpec spec(JsonField spec, JsonField status, String namespace, Map<String, String> labels) {
        PodResources podResources = PodResources.of(spec, status, quantities);
        String priorityClass = shared.text(spec.get("priorityClassName"));
        long grace = spec.get("terminationGracePeriodSeconds").number(DEFAULT_GRACE_SECONDS);
        PodSpec read = new PodSpec(
                podResources.requests(),
                podResources.limits(),
                SchedulingReader.read(spec, namespace, labels),
                spec.get("priority").integer(BUILT_IN_PRIORITIES.getOrDefault(priorityClass, 0)),
                priorityClass,
                shared.of(spec.get("schedulerName").text(PodSpec.DEFAULT_SCHEDULER)),
                // Kubernetes takes a negative grace for one second. The cap keeps deadlines from overflowing.
                Duration.ofSeconds(grace < 0 ? 1 : Math.min(grace, Integer.MAX_VALUE)),
                VolumeReader.read(spec),
                traits(spec));
        return shared.of(
                read,
                fresh -> new PodSpec(
                        shared.of(fresh.requests()),
                        shared.of(fresh.limits()),
                        shared.of(fresh.scheduling()),
                        fresh.priority(),
                        priorityClass,
                        fresh.scheduler(),
                        fresh.grace(),
                        fresh.volumes(),
                        shared.of(fresh.traits())));
    }

    private static Set<PodSpec.Trait> traits(JsonField spec) {
        Set<PodSpec.Trait> traits = EnumSet.noneOf(PodSpec.Trait.class);
        for (JsonField volume : spec.get("volumes").items()) {
            // A volume with a name and no source defaults to an emptyDir.
            if (volume.entries().stream()
                    .allMatch(each -> each.key().equals("name") || each.key().equals("emptyDir") || !each.present())) {
                traits.add(PodSpec.Trait.EMPTY_DIR);
            }
        }
        for (String containers : List.of("initContainers", "containers")) {
            for (JsonField container : spec.get(containers).items()) {
                if (container.get("lifecycle", "preStop").present()) {
                    traits.add(PodSpec.Trait.PRE_STOP);
                }
            }
        }
        if (spec.get("restartPolicy").is("Never") || spec.get("restartPolicy").is("OnFailure")) {
            traits.add(PodSpec.Trait.RUNS_TO_COMPLETION);
        }
        if (spec.get("preemptionPolicy").is("Never")) {
            traits.add(PodSpec.Trait.NEVER_PREEMPTS);
        }
        if (spec.get("activeDeadlineSeconds").present()) {
            traits.add(PodSpec.Trait.ACTIVE_DEADLINE);
        }
        if (!spec.get("resourceClaims").isEmpty()) {
            traits.add(PodSpec.Trait.RESOURCE_CLAIMS);
        }
        return Set.copyOf(traits);
    }

    private PodStatus status(JsonField status) {
        JsonField ready = status.condition("Ready");
        JsonField scheduled = status.condition("PodScheduled");
        boolean unplaced = scheduled.get("status").is("False");
        String trouble = unplaced
                ? scheduled.get("message").text(scheduled.get("reason").text())
                : status.get("reason").text();
        int restarts = 0;
        for (String containers : List.of("initContainerStatuses", "containerStatuses")) {
            for (JsonField container : status.get(containers).items()) {
                restarts += container.get("restartCount").count(0);
                trouble = trouble.isEmpty() ? trouble(container.get("state")) : trouble;
            }
        }
        if (trouble.isEmpty() && ready.get("reason").is(PodStatus.WITHDRAWN)) {
            trouble = PodStatus.WITHDRAWN;
        }
        PodStatus.Phase phase = status.get("phase").parse(PodReader::phase);
        Instant since = ready.get("lastTransitionTime").instant();
        boolean unschedulable = unplaced && scheduled.get("reason").is("Unschedulable");
        return new PodStatus(
                phase,
                ready.get("status").is("True"),
                since,
                unschedulable,
                restarts,
                shared.of(trouble),
                status.get("startTime").instant());
    }

    /** Only the reason: a container's message may quote its command or its log. */
    private static String trouble(JsonField state) {
        JsonField ended = state.get("terminated");
        return ended.get("exitCode").integer(0) != 0
                ? ended.get("reason").text("Error")
                : state.get("waiting", "reason").text();
    }

    private static PodStatus.Phase phase(String name) {
        return switch (name) {
            case "", "Pending" -> PodStatus.Phase.PENDING;
            case "Running", "Unknown" -> PodStatus.Phase.RUNNING;
            case "Succeeded", "Failed" -> PodStatus.Phase.FINISHED;
            default ->
                throw new BadInput(
                        "\"" + name + "\" is not a phase. Use one of: Pending, Running, Succeeded, Failed, Unknown.");
        };
    }
}
