package dev.replank.sandbox;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.StreamSupport;

/**
 * Deletes every object, of any kind, that the control plane did not start with. Emptied namespaces and replank's own
 * resource definition stay, because removing the one and installing the other each take seconds.
 */
final class Reset {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final Set<String> KEPT_KINDS = Set.of(
            "namespaces",
            "componentstatuses",
            "apiservices",
            "flowschemas",
            "prioritylevelconfigurations",
            "ipaddresses",
            "servicecidrs");
    private static final String KEPT_NAMES = "configmaps/(kube-root-ca.crt|extension-apiserver-.*|kube-apiserver-.*)"
            + "|serviceaccounts/default|leases/apiserver-.*|customresourcedefinitions/upgrades.replank.dev";

    /** What could refuse a deletion goes first, then owners before what they would make again. */
    private static final List<String> FIRST = List.of(
            "validatingwebhookconfigurations",
            "mutatingwebhookconfigurations",
            "validatingadmissionpolicybindings",
            "cronjobs",
            "deployments",
            "statefulsets",
            "daemonsets",
            "jobs",
            "replicasets",
            "services",
            "poddisruptionbudgets",
            "pods",
            "controllerrevisions",
            "endpointslices",
            "endpoints",
            "nodes",
            "leases");

    private static final Map<String, Object> AT_ONCE = Map.of(
            "kind", "DeleteOptions", "apiVersion", "v1", "gracePeriodSeconds", 0, "propagationPolicy", "Background");

    private record Kind(String api, String plural) {
        String path(JsonNode metadata) {
            String namespace = metadata.has("namespace")
                    ? "/namespaces/" + metadata.get("namespace").asText()
                    : "";
            return api + namespace + "/" + plural;
        }
    }

    private final KubernetesClient client;
    private final List<Kind> kinds = new ArrayList<>();
    private final Set<String> original = new HashSet<>();

    Reset(KubernetesClient client) {
        this.client = client;
        discover("/api/v1");
        get("/apis")
                .path("groups")
                .forEach(group -> discover(
                        "/apis/" + group.at("/preferredVersion/groupVersion").asText()));
        kinds.add(new Kind("/apis/replank.dev/v1alpha1", "upgrades"));
        kinds.sort(Comparator.comparing(
                kind -> FIRST.contains(kind.plural()) ? FIRST.indexOf(kind.plural()) : FIRST.size()));
        kinds.forEach(kind -> added(kind)
                .forEach(metadata -> original.add(metadata.path("uid").asText())));
    }

    void run() {
        // Controllers may make an object again before they hear that its owner has gone, so look until none is left.
        var suspects = new ArrayList<>(kinds);
        Wait.until(
                Duration.ofSeconds(60),
                () -> {
                    var found = suspects.stream().filter(this::sweep).toList();
                    suspects.removeIf(kind -> !found.contains(kind) && !FIRST.contains(kind.plural()));
                    return found.isEmpty();
                },
                () -> "a reset of "
                        + suspects.stream()
                                .filter(kind -> !added(kind).isEmpty())
                                .toList());
        client.namespaces().list().getItems().forEach(this::unmark);
    }

    private void unmark(Namespace namespace) {
        var metadata = namespace.getMetadata();
        if (metadata.getLabels().size() > 1 || !metadata.getAnnotations().isEmpty()) {
            metadata.setLabels(Map.of());
            metadata.setAnnotations(Map.of());
            client.resource(namespace).update();
        }
    }

    private void discover(String api) {
        for (JsonNode resource : get(api).path("resources")) {
            String plural = resource.path("name").asText();
            String verbs = resource.path("verbs").toString();
            if (verbs.contains("\"list\"") && !KEPT_KINDS.contains(plural) && !api.contains("events.k8s.io")) {
                kinds.add(new Kind(api, plural));
            }
        }
    }

    private boolean sweep(Kind kind) {
        List<JsonNode> added = added(kind);
        if (kind.plural().equals("events")) {
            added.stream().map(kind::path).distinct().forEach(this::delete);
            return false;
        }
        for (JsonNode metadata : added) {
            String path = kind.path(metadata) + "/" + metadata.path("name").asText();
            if (metadata.has("deletionTimestamp") && metadata.has("finalizers")) {
                dropFinalizers(path);
            }
            delete(path);
        }
        return !added.isEmpty();
    }

    private List<JsonNode> added(Kind kind) {
        return StreamSupport.stream(
                        get(kind.api() + "/" + kind.plural()).path("items").spliterator(), false)
                .map(item -> item.path("metadata"))
                .filter(metadata -> !original.contains(metadata.path("uid").asText()))
                .filter(metadata ->
                        !(kind.plural() + "/" + metadata.path("name").asText()).matches(KEPT_NAMES))
                .toList();
    }

    private void dropFinalizers(String path) {
        JsonNode object = get(path);
        if (object.path("metadata") instanceof ObjectNode metadata) {
            metadata.remove("finalizers");
            send(path, "PUT", object.toString());
        }
    }

    private void delete(String path) {
        send(path, "DELETE", client.getKubernetesSerialization().asJson(AT_ONCE));
    }

    private void send(String path, String method, String body) {
        try {
            client.raw(path, method, body);
        } catch (KubernetesClientException e) {
            // A controller got there first, or a webhook that has just gone is still cached: the next pass will tell.
            if (e.getCode() < 400) {
                throw e;
            }
        }
    }

    private JsonNode get(String path) {
        String body = client.raw(path);
        try {
            return JSON.readTree(body == null ? "{}" : body);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
