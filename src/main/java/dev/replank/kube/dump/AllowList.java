package dev.replank.kube.dump;

import static dev.replank.kube.dump.Keep.PRESENCE;
import static dev.replank.kube.dump.Keep.fields;
import static dev.replank.kube.dump.Keep.under;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.replank.model.Annotations;
import dev.replank.model.Kind;

/** The fields that go into a snapshot: those that {@code kube.json} reads. Whatever is not named here stays out. */
final class AllowList {
    private static final String REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";

    private static final Keep METADATA = fields(
                    "name",
                    "namespace",
                    "uid",
                    "resourceVersion",
                    "generation",
                    "creationTimestamp",
                    "deletionTimestamp",
                    "labels",
                    "finalizers")
            .and("annotations", fields(Annotations::isKept))
            .and("ownerReferences", fields("apiVersion", "kind", "name", "uid", "controller"));

    private static final Keep CONDITION = fields("type", "status", "reason", "lastTransitionTime");
    private static final Keep SCHEDULERS_CONDITION = CONDITION.and("message", message -> message);
    private static final Keep RESOURCES = fields("requests", "limits");

    private static final Keep CONTAINER = fields("name", "restartPolicy")
            .and("resources", RESOURCES)
            .and("ports", fields("containerPort", "hostPort", "hostIP", "protocol"))
            .and("lifecycle", under("preStop", PRESENCE));

    private static final Keep POD_SPEC = fields(
                    "nodeName",
                    "nodeSelector",
                    "tolerations",
                    "topologySpreadConstraints",
                    "hostNetwork",
                    "overhead",
                    "priority",
                    "priorityClassName",
                    "schedulerName",
                    "restartPolicy",
                    "activeDeadlineSeconds",
                    "terminationGracePeriodSeconds")
            .and("resources", RESOURCES)
            .and("resourceClaims", fields("name"))
            .and(
                    "affinity",
                    under("nodeAffinity", fields(REQUIRED))
                            .and("podAffinity", fields(REQUIRED))
                            .and("podAntiAffinity", fields(REQUIRED)))
            .and(
                    "volumes",
                    fields("name")
                            .and("persistentVolumeClaim", fields("claimName"))
                            .andPresenceOfOthers())
            .and("initContainers", CONTAINER)
            .and("containers", CONTAINER);

    private static final Keep CONTAINER_STATUS = fields("name", "restartCount", "allocatedResources")
            .and("resources", RESOURCES)
            .and("state", under("waiting", fields("reason")).and("terminated", fields("reason", "exitCode")));

    private static final Keep POD = object(POD_SPEC)
            .and(
                    "status",
                    fields("phase", "reason")
                            .and("conditions", AllowList::podConditions)
                            .and("initContainerStatuses", CONTAINER_STATUS)
                            .and("containerStatuses", CONTAINER_STATUS));

    private static final Keep NODE = object(fields("unschedulable", "taints"))
            .and(
                    "status",
                    fields("allocatable", "capacity")
                            .and("conditions", CONDITION)
                            .and("nodeInfo", fields("kubeletVersion", "bootID")));

    private static final Keep WORKLOAD = object(fields(
                            "replicas",
                            "parallelism",
                            "selector",
                            "minReadySeconds",
                            "podManagementPolicy",
                            "strategy",
                            "paused")
                    .and("template", object(POD_SPEC)))
            .and("status", fields("observedGeneration").and("conditions", CONDITION));

    private static final Keep BUDGET = object(
                    fields("selector", "minAvailable", "maxUnavailable", "unhealthyPodEvictionPolicy"))
            .and("status", fields("disruptionsAllowed"));

    private static final Keep SERVICE = object(
                    fields("selector", "type").and("ports", fields("name", "port", "targetPort")))
            .and("status", under("loadBalancer", under("ingress", PRESENCE)));

    private static final Keep PEER = fields("podSelector", "namespaceSelector");
    private static final Keep NETWORK_POLICY =
            object(fields("podSelector").and("ingress", under("from", PEER)).and("egress", under("to", PEER)));

    private static final Keep CLAIM = object(fields("accessModes", "volumeName"));
    private static final Keep VOLUME =
            object(fields("nodeAffinity").and("local", PRESENCE).and("hostPath", PRESENCE));
    private static final Keep ATTACHMENT = object(fields("nodeName").and("source", fields("persistentVolumeName")));
    private static final Keep QUOTA = object(fields("hard", "scopes", "scopeSelector"));
    private static final Keep NAMESPACE = under("metadata", METADATA);

    private static final Keep WEBHOOKS = under("metadata", METADATA)
            .and(
                    "webhooks",
                    fields("name", "failurePolicy").and("clientConfig", under("service", fields("namespace", "name"))));

    private static final Keep AUTOSCALER = object(fields("scaleTargetRef")
            .and("metrics", fields("type").and("resource", fields("name")).and("containerResource", fields("name"))));

    /** Its message is left out, as it may quote what a hook printed. */
    private static final Keep UPGRADE = object(fields(
                    "to",
                    "image",
                    "replaceAll",
                    "pool",
                    "selector",
                    "poolLabel",
                    "strategy",
                    "maxSurge",
                    "maxUnavailable",
                    "nodeTimeout",
                    "readyTimeout",
                    "drainTimeout",
                    "accept"))
            .and(
                    "status",
                    fields("formatVersion", "phase", "start", "turns", "turnsStarted")
                            .and("conditions", CONDITION));

    private AllowList() {}

    static Keep of(Kind kind) {
        return switch (kind) {
            case NODE -> NODE;
            case POD -> POD;
            case DEPLOYMENT, REPLICA_SET, STATEFUL_SET, DAEMON_SET, REPLICATION_CONTROLLER, JOB -> WORKLOAD;
            case BUDGET -> BUDGET;
            case SERVICE -> SERVICE;
            case NETWORK_POLICY -> NETWORK_POLICY;
            case CLAIM -> CLAIM;
            case VOLUME -> VOLUME;
            case ATTACHMENT -> ATTACHMENT;
            case QUOTA -> QUOTA;
            case NAMESPACE -> NAMESPACE;
            case VALIDATING_WEBHOOKS, MUTATING_WEBHOOKS -> WEBHOOKS;
            case AUTOSCALER -> AUTOSCALER;
            case UPGRADE -> UPGRADE;
        };
    }

    private static Keep object(Keep spec) {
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
