package dev.replank.kube.snapshot;

import static dev.replank.kube.snapshot.FieldFilter.PRESENCE;
import static dev.replank.kube.snapshot.FieldFilter.fields;
import static dev.replank.kube.snapshot.FieldFilter.under;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.replank.cluster.Annotations;
import dev.replank.cluster.Kind;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The fields that go into a snapshot, and that are kept of a dump: those that {@code kube.codec} reads. Whatever is not named here stays out. */
final class AllowList {
    private static final String REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";

    private static final FieldFilter METADATA = fields("name", "namespace", "uid", "labels", "finalizers")
            .andFields("resourceVersion", "generation", "creationTimestamp", "deletionTimestamp")
            .and("annotations", fields(Annotations::isKept))
            .and("ownerReferences", fields("apiVersion", "kind", "name", "uid", "controller"));

    private static final FieldFilter CONDITION = fields("type", "status", "reason", "lastTransitionTime");
    private static final FieldFilter SCHEDULERS_CONDITION = CONDITION.and("message", message -> message);
    private static final FieldFilter RESOURCES = fields("requests", "limits");

    private static final FieldFilter CONTAINER = fields("name", "restartPolicy")
            .and("volumeMounts", fields("name", "readOnly"))
            .and("resources", RESOURCES)
            .and("ports", fields("containerPort", "hostPort", "hostIP", "protocol"))
            .and("lifecycle", under("preStop", PRESENCE));

    private static final FieldFilter AFFINITY = under("nodeAffinity", fields(REQUIRED))
            .and("podAffinity", fields(REQUIRED))
            .and("podAntiAffinity", fields(REQUIRED));

    /** Of any type of volume, what tells a disk from a share. Addresses, options and attributes may hold secrets. */
    private static final FieldFilter VOLUME_SOURCE = fields("driver", "fsType", "readOnly");

    private static final FieldFilter VOLUMES = fields("name")
            .and("persistentVolumeClaim", fields("claimName", "readOnly"))
            .and("hostPath", fields("path", "type"))
            .andOthers(VOLUME_SOURCE);

    private static final FieldFilter VOLUME_SPEC =
            fields("nodeAffinity", "accessModes", "volumeMode").andOthers(VOLUME_SOURCE);

    private static final FieldFilter POD_SPEC = fields("nodeName", "nodeSelector", "tolerations", "hostNetwork")
            .andFields("topologySpreadConstraints", "overhead", "priority", "priorityClassName", "schedulerName")
            .andFields("preemptionPolicy", "restartPolicy", "activeDeadlineSeconds", "terminationGracePeriodSeconds")
            .and("resources", RESOURCES)
            .and("resourceClaims", fields("name"))
            .and("affinity", AFFINITY)
            .and("volumes", VOLUMES)
            .and("initContainers", CONTAINER)
            .and("containers", CONTAINER);

    private static final FieldFilter CONTAINER_STATUS = fields("name", "restartCount", "allocatedResources")
            .and("resources", RESOURCES)
            .and("state", under("waiting", fields("reason")).and("terminated", fields("reason", "exitCode")));

    private static final FieldFilter POD_STATUS = fields("phase", "reason")
            .and("conditions", AllowList::podConditions)
            .and("initContainerStatuses", CONTAINER_STATUS)
            .and("containerStatuses", CONTAINER_STATUS)
            .andFields("startTime");

    private static final FieldFilter NODE_STATUS = fields("allocatable", "capacity")
            .and("conditions", CONDITION)
            .and("nodeInfo", fields("kubeletVersion", "bootID", "osImage", "kernelVersion"));

    private static final FieldFilter WORKLOAD_SPEC = fields("replicas", "parallelism", "selector", "minReadySeconds")
            .andFields("podManagementPolicy", "strategy", "paused")
            .and("template", object(POD_SPEC));

    private static final FieldFilter PEER = fields("podSelector", "namespaceSelector");

    private static final FieldFilter WEBHOOK =
            fields("name", "failurePolicy").and("clientConfig", under("service", fields("namespace", "name")));

    private static final FieldFilter METRIC =
            fields("type").and("resource", fields("name")).and("containerResource", fields("name"));

    /** The probes and the gates on metrics are left out. Their URLs and queries may hold a secret, and no plan depends on them. */
    private static final FieldFilter UPGRADE_SPEC = fields("to", "image", "replaceAll", "drifted", "addons")
            .andFields("olderThan", "ifRebootRequired", "rollbackOf", "pool", "selector")
            .andFields("poolLabel", "only", "instanceGroupRoles", "include", "strategy")
            .andFields("maxSurge", "maxUnavailable", "nodeTimeout", "readyTimeout", "drainTimeout")
            .andFields("controlPlaneTimeout", "accept", "onTimeout", "jobWait", "lbWait")
            .andFields("canary", "window", "withdraw", "green", "greenLabel")
            .andFields("batch", "byZone", "batchSoak", "soak", "greenAddress")
            .andFields("paused", "rollback", "rollbackImage", "complete");

    /** The message is left out, as it may quote what a hook printed. */
    private static final FieldFilter UPGRADE_STATUS = fields(
                    "formatVersion", "phase", "start", "stage", "turns", "turnsStarted", "rollingBack", "forced")
            .and("conditions", CONDITION);

    private static final Map<String, FieldFilter> BY_TITLE = Stream.of(Kind.values())
            .filter(kind -> kind != Kind.UPGRADE)
            .collect(Collectors.toMap(Kind::title, kind -> of(kind).andFields("apiVersion", "kind")));

    private AllowList() {}

    /** What to keep while a dump's item of this kind is parsed. Null is everything, for a kind that is skipped or read whole. */
    static @Nullable FieldFilter forReading(String title) {
        return BY_TITLE.get(title);
    }

    static FieldFilter of(Kind kind) {
        return switch (kind) {
            case NODE -> object(fields("unschedulable", "taints", "providerID")).and("status", NODE_STATUS);
            case POD -> object(POD_SPEC).and("status", POD_STATUS);
            case DEPLOYMENT, REPLICA_SET, STATEFUL_SET, DAEMON_SET, REPLICATION_CONTROLLER, JOB ->
                object(WORKLOAD_SPEC).and("status", fields("observedGeneration").and("conditions", CONDITION));
            case ROLLOUT ->
                object(fields("replicas")
                                .and(
                                        "strategy",
                                        under("canary", fields("maxSurge", "maxUnavailable"))
                                                .and("blueGreen", PRESENCE)))
                        .and("status", fields("stableRS", "currentPodHash"));
            case BUDGET ->
                object(fields("selector", "minAvailable", "maxUnavailable", "unhealthyPodEvictionPolicy"))
                        .and("status", fields("disruptionsAllowed"));
            case SERVICE ->
                object(fields("selector", "type", "externalTrafficPolicy")
                                .and("ports", fields("name", "port", "targetPort")))
                        .and("status", under("loadBalancer", under("ingress", PRESENCE)));
            case NETWORK_POLICY ->
                object(fields("podSelector").and("ingress", under("from", PEER)).and("egress", under("to", PEER)));
            case CLAIM -> object(fields("accessModes", "volumeName"));
            case VOLUME -> object(VOLUME_SPEC);
            case CSI_NODE -> object(under("drivers", fields("name").and("allocatable", fields("count"))));
            case ATTACHMENT -> object(fields("nodeName").and("source", fields("persistentVolumeName")));
            case QUOTA -> object(fields("hard", "scopes", "scopeSelector"));
            case NAMESPACE -> under("metadata", METADATA);
            case VALIDATING_WEBHOOKS, MUTATING_WEBHOOKS ->
                under("metadata", METADATA).and("webhooks", WEBHOOK);
            case AUTOSCALER -> object(fields("scaleTargetRef").and("metrics", METRIC));
            case UPGRADE -> object(UPGRADE_SPEC).and("status", UPGRADE_STATUS);
        };
    }

    private static FieldFilter object(FieldFilter spec) {
        return under("metadata", METADATA).and("spec", spec);
    }

    /** The one message that a plan shows is the scheduler's, on why a pod has no node. */
    private static JsonNode podConditions(JsonNode conditions) {
        ArrayNode kept = JsonNodeFactory.instance.arrayNode();
        for (JsonNode condition : conditions) {
            boolean schedulers = condition.path("type").asText().equals("PodScheduled");
            kept.add((schedulers ? SCHEDULERS_CONDITION : CONDITION).apply(condition));
        }
        return kept;
    }
}
