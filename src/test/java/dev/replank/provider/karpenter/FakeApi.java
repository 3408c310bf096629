package dev.replank.provider.karpenter;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.GenericKubernetesResourceList;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.Taint;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.NonNamespaceOperation;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** Karpenter's kinds and keys, and the stand-in's reads and writes of them. */
record FakeApi(KubernetesClient client) {
    static final String POOL = "karpenter.sh/nodepool";
    static final String HASH = "karpenter.sh/nodepool-hash";
    static final String HASH_VERSION = "karpenter.sh/nodepool-hash-version";
    static final String DO_NOT_DISRUPT = "karpenter.sh/do-not-disrupt";
    static final String FINALIZER = "karpenter.sh/termination";
    static final Taint DISRUPTED = new Taint("NoSchedule", "karpenter.sh/disrupted", null, null);
    static final Taint UNREGISTERED = new Taint("NoExecute", "karpenter.sh/unregistered", null, null);
    static final ObjectMapper JSON = new ObjectMapper();

    private static final Pattern DURATION = Pattern.compile("(?=.)(\\d+h)?(\\d+m)?([\\d.]+s)?");

    NonNamespaceOperation<GenericKubernetesResource, GenericKubernetesResourceList, Resource<GenericKubernetesResource>>
            of(String kind) {
        return client.genericKubernetesResources(new ResourceDefinitionContext.Builder()
                .withGroup("karpenter.sh")
                .withVersion("v1")
                .withKind(kind)
                .withPlural(kind.toLowerCase(Locale.ROOT) + "s")
                .withNamespaced(false)
                .build());
    }

    List<GenericKubernetesResource> pools() {
        return of("NodePool").list().getItems();
    }

    List<FakeClaim> claims() {
        return of("NodeClaim").list().getItems().stream().map(FakeClaim::new).toList();
    }

    GenericKubernetesResource create(String kind, ObjectMeta metadata, JsonNode spec) {
        var object = new GenericKubernetesResource();
        object.setApiVersion("karpenter.sh/v1");
        object.setKind(kind);
        object.setMetadata(metadata);
        object.setAdditionalProperty("spec", JSON.convertValue(spec, Map.class));
        return of(kind).resource(object).create();
    }

    /** A claim with the pool's template, labels, hash and owner reference. */
    FakeClaim createClaim(GenericKubernetesResource pool) {
        JsonNode template = at(pool, "/spec/template");
        var metadata =
                new ObjectMetaBuilder().withGenerateName(name(pool) + "-").withOwnerReferences(ownedBy(pool));
        template.at("/metadata/labels")
                .properties()
                .forEach(label ->
                        metadata.addToLabels(label.getKey(), label.getValue().asText()));
        template.at("/metadata/annotations")
                .properties()
                .forEach(note ->
                        metadata.addToAnnotations(note.getKey(), note.getValue().asText()));
        JsonNode nodeClass = template.at("/spec/nodeClassRef");
        metadata.addToLabels(POOL, name(pool))
                .addToLabels(
                        nodeClass.path("group").asText() + "/"
                                + nodeClass.path("kind").asText().toLowerCase(Locale.ROOT),
                        nodeClass.path("name").asText())
                .addToAnnotations(hashOf(pool));
        return new FakeClaim(create("NodeClaim", metadata.build(), template.path("spec")));
    }

    /** Requirements are no part of the hash. */
    static Map<String, String> hashOf(GenericKubernetesResource pool) {
        ObjectNode template = (ObjectNode) at(pool, "/spec/template");
        template.withObjectProperty("spec").remove("requirements");
        return Map.of(HASH, Integer.toUnsignedString(template.hashCode()), HASH_VERSION, "v3");
    }

    void patch(GenericKubernetesResource object, Map<String, ?> merge) {
        var resource = of(object.getKind()).withName(name(object));
        var context = PatchContext.of(PatchType.JSON_MERGE);
        String json = JSON.valueToTree(merge).toString();
        var stored = merge.containsKey("status")
                ? resource.subresource("status").patch(context, json)
                : resource.patch(context, json);
        object.setMetadata(stored.getMetadata());
        object.setAdditionalProperties(stored.getAdditionalProperties());
    }

    /** A null status clears the condition. */
    void setCondition(FakeClaim claim, String type, String status, String reason) {
        JsonNode old = claim.condition(type);
        if (status == null
                ? old.isMissingNode()
                : old.path("status").asText().equals(status)
                        && old.path("reason").asText().equals(reason)) {
            return;
        }
        List<Object> conditions = new ArrayList<>();
        claim.at("/status/conditions")
                .valueStream()
                .filter(each -> !each.equals(old))
                .forEach(conditions::add);
        if (status != null) {
            conditions.add(Map.of(
                    "type",
                    type,
                    "status",
                    status,
                    "reason",
                    reason,
                    "message",
                    "",
                    "lastTransitionTime",
                    Instant.now().truncatedTo(ChronoUnit.SECONDS).toString()));
        }
        patch(claim.object(), Map.of("status", Map.of("conditions", conditions)));
    }

    void delete(FakeClaim claim) {
        of("NodeClaim").withName(claim.name()).delete();
    }

    /** Writes the change, if it is one, unless the Node has changed since it was read. */
    void edit(Node node, Consumer<Node> change) {
        Node changed = client.getKubernetesSerialization().clone(node);
        change.accept(changed);
        if (!changed.equals(node)) {
            Node stored = client.resource(changed).update();
            node.setMetadata(stored.getMetadata());
            node.setSpec(stored.getSpec());
        }
    }

    static void addTaint(Node node, Taint taint) {
        if (!hasTaint(node, taint)) {
            node.getSpec().getTaints().add(taint);
        }
    }

    static boolean hasTaint(Node node, Taint taint) {
        return node.getSpec().getTaints().stream()
                .anyMatch(each ->
                        each.getKey().equals(taint.getKey()) && each.getEffect().equals(taint.getEffect()));
    }

    static List<Taint> taints(JsonNode list) {
        return list.valueStream()
                .map(each -> JSON.convertValue(each, Taint.class))
                .toList();
    }

    static OwnerReference ownedBy(HasMetadata owner) {
        return new OwnerReference(
                owner.getApiVersion(),
                true,
                null,
                owner.getKind(),
                name(owner),
                owner.getMetadata().getUid());
    }

    static JsonNode at(GenericKubernetesResource object, String pointer) {
        return JSON.valueToTree(object.getAdditionalProperties()).at(pointer);
    }

    static String name(HasMetadata object) {
        return object.getMetadata().getName();
    }

    /** Empty for "Never", and for whatever else is no duration in hours, minutes and seconds. */
    static Optional<Duration> duration(String text) {
        return DURATION.matcher(text).matches() ? Optional.of(Duration.parse("PT" + text)) : Optional.empty();
    }
}
