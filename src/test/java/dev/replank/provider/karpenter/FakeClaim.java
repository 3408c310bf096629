package dev.replank.provider.karpenter;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;

/** A NodeClaim as the API server has it. What it does not have yet is an empty string. */
public record FakeClaim(GenericKubernetesResource object) {
    public String name() {
        return FakeApi.name(object);
    }

    public String pool() {
        return labels().getOrDefault(FakeApi.POOL, "");
    }

    public String nodeName() {
        return at("/status/nodeName").asText();
    }

    public Map<String, String> labels() {
        return object.getMetadata().getLabels();
    }

    public Map<String, String> annotations() {
        return object.getMetadata().getAnnotations();
    }

    /** Whether the condition is True. */
    public boolean is(String type) {
        return condition(type).path("status").asText().equals("True");
    }

    public boolean isDeleting() {
        return object.isMarkedForDeletion();
    }

    /** A field of the spec or the status, by its JSON pointer. */
    public JsonNode at(String pointer) {
        return FakeApi.at(object, pointer);
    }

    JsonNode condition(String type) {
        return at("/status/conditions")
                .valueStream()
                .filter(each -> each.path("type").asText().equals(type))
                .findAny()
                .orElse(MissingNode.getInstance());
    }

    Instant since(String type) {
        return Instant.parse(condition(type).path("lastTransitionTime").asText());
    }

    Duration age() {
        return Duration.between(Instant.parse(object.getMetadata().getCreationTimestamp()), Instant.now());
    }
}
