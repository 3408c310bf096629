package dev.replank.provider.karpenter;

import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Taint;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** The cluster as one round of the stand-in sees it, and what Karpenter makes of a pod. */
record FakeState(List<GenericKubernetesResource> pools, List<FakeClaim> claims, List<Node> nodes, List<Pod> pods) {
    static FakeState read(FakeApi api) {
        return new FakeState(
                api.pools(),
                new ArrayList<>(api.claims()),
                api.client().nodes().list().getItems(),
                api.client().pods().inAnyNamespace().list().getItems());
    }

    Optional<GenericKubernetesResource> poolOf(FakeClaim claim) {
        return pools.stream()
                .filter(pool -> FakeApi.name(pool).equals(claim.pool()))
                .findAny();
    }

    Optional<Node> nodeOf(FakeClaim claim) {
        String id = claim.at("/status/providerID").asText();
        return nodes.stream()
                .filter(node -> id.equals(node.getSpec().getProviderID()))
                .findAny();
    }

    /** Those that have not finished. */
    List<Pod> podsOn(String node) {
        return pods.stream()
                .filter(pod -> node.equals(pod.getSpec().getNodeName())
                        && !Set.of("Succeeded", "Failed")
                                .contains(pod.getStatus().getPhase()))
                .toList();
    }

    List<Pod> reschedulableOn(String node) {
        return podsOn(node).stream()
                .filter(pod -> (!pod.isMarkedForDeletion() || isOwnedBy(pod, "StatefulSet"))
                        && !isOwnedBy(pod, "DaemonSet")
                        && !isOwnedBy(pod, "Node"))
                .toList();
    }

    List<Pod> unschedulable() {
        return pods.stream()
                .filter(pod -> pod.getSpec().getNodeName() == null
                        && !pod.isMarkedForDeletion()
                        && !isOwnedBy(pod, "DaemonSet")
                        && pod.getStatus().getConditions().stream()
                                .anyMatch(condition -> "Unschedulable".equals(condition.getReason())))
                .toList();
    }

    static boolean isReady(Node node) {
        return node.getStatus().getConditions().stream()
                .anyMatch(condition -> condition.getType().equals("Ready")
                        && condition.getStatus().equals("True"));
    }

    static boolean isOwnedBy(Pod pod, String kind) {
        return pod.getMetadata().getOwnerReferences().stream()
                .anyMatch(owner -> owner.getKind().equals(kind));
    }

    static boolean isDrainable(Pod pod) {
        return !tolerates(pod, FakeApi.DISRUPTED) && !isOwnedBy(pod, "Node");
    }

    /** A duration counts from the pod's start. */
    static boolean asksNotToBeDisrupted(Pod pod) {
        String value = pod.getMetadata().getAnnotations().getOrDefault(FakeApi.DO_NOT_DISRUPT, "");
        String start = pod.getStatus().getStartTime();
        return !pod.isMarkedForDeletion()
                && (value.equals("true")
                        || FakeApi.duration(value)
                                .filter(time -> !time.isZero()
                                        && (start == null
                                                || Instant.parse(start)
                                                        .plus(time)
                                                        .isAfter(Instant.now())))
                                .isPresent());
    }

    static boolean tolerates(Pod pod, Taint taint) {
        return pod.getSpec().getTolerations().stream()
                .anyMatch(toleration -> (toleration.getEffect() == null
                                || toleration.getEffect().equals(taint.getEffect()))
                        && (toleration.getKey() == null || toleration.getKey().equals(taint.getKey()))
                        && ("Exists".equals(toleration.getOperator())
                                || Objects.equals(toleration.getValue(), taint.getValue())));
    }

    static boolean selects(LabelSelector selector, Pod pod) {
        Map<String, String> labels = pod.getMetadata().getLabels();
        return selector != null
                && labels.entrySet().containsAll(selector.getMatchLabels().entrySet())
                && selector.getMatchExpressions().stream()
                        .allMatch(each -> meets(labels.get(each.getKey()), each.getOperator(), each.getValues()));
    }

    static boolean meets(String label, String operator, List<String> values) {
        return switch (operator) {
            case "In" -> label != null && values.contains(label);
            case "NotIn" -> label == null || !values.contains(label);
            case "Exists" -> label != null;
            case "DoesNotExist" -> label == null;
            default -> throw new IllegalArgumentException("The stand-in does not know the operator " + operator);
        };
    }
}
