package dev.replank.kube;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.api.Upgrade;
import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Kind;
import dev.replank.cluster.ObjectMeta;
import dev.replank.kube.codec.Json;
import dev.replank.kube.codec.ObjectReader;
import dev.replank.kube.codec.UpgradeJson;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An {@code Upgrade} as the operator sees it, which includes one that cannot be understood.
 *
 * @param upgrade null if the JSON cannot be read, and then {@code flaw} says why
 */
public record UpgradeResource(JsonNode json, @Nullable Upgrade upgrade, String flaw) implements ClusterObject {
    static UpgradeResource of(JsonNode json) {
        try {
            return new UpgradeResource(json, (Upgrade) new ObjectReader().read(Kind.UPGRADE, withoutBlocked(json)), "");
        } catch (RuntimeException malformed) {
            return new UpgradeResource(json, null, String.valueOf(malformed.getMessage()));
        }
    }

    /** The reader treats an Upgrade with the condition Blocked=Unreadable as finished, which would hide its flaw. */
    private static JsonNode withoutBlocked(JsonNode json) {
        JsonNode copy = json.deepCopy();
        if (copy.path("status") instanceof ObjectNode status && status.has("conditions")) {
            status.setAll(UpgradeJson.unblocked(json));
        }
        return copy;
    }

    @Override
    public Kind kind() {
        return Kind.UPGRADE;
    }

    @Override
    public ObjectMeta meta() {
        return ObjectMeta.of(
                "", json.at("/metadata/name").asText(), json.at("/metadata/uid").asText(), created());
    }

    public Instant created() {
        return Instant.parse(json.at("/metadata/creationTimestamp").asText());
    }

    public long generation() {
        return json.at("/metadata/generation").asLong();
    }

    /** Whether the spec has changed since a driver last wrote the status. */
    public boolean changed() {
        return json.at("/status/observedGeneration").asLong(generation()) < generation();
    }

    public boolean begun() {
        return json.path("status").has("start");
    }

    /** Whether it has been deleted, and only a finalizer keeps it listed. */
    public boolean deleting() {
        return json.path("metadata").hasNonNull("deletionTimestamp");
    }

    public boolean finished() {
        return upgrade != null && upgrade.finished();
    }

    /**
     * Whether {@code replank upgrade} or {@code rollback} created it, and nothing has adopted it since. The API server notes who
     * set {@code generateName}, and every release has called itself replank.
     */
    public boolean madeByCommandLine() {
        JsonNode meta = json.path("metadata");
        List<JsonNode> managers = meta.path("managedFields").valueStream().toList();
        return managers.stream()
                        .anyMatch(each -> each.path("manager").asText().equals("replank")
                                && each.at("/fieldsV1/f:metadata").has("f:generateName"))
                && managers.stream()
                        .noneMatch(each -> each.path("operation").asText().equals("Apply"))
                && !meta.path("annotations").has("kubectl.kubernetes.io/last-applied-configuration")
                && meta.path("ownerReferences").isEmpty();
    }

    public String phase() {
        return json.at("/status/phase").asText("Pending");
    }

    public Map<String, String> notes() {
        return Json.texts(json.at("/status/notes"));
    }

    /** A field of the condition of this type; empty if there is none. */
    public String condition(String type, String field) {
        return json.at("/status/conditions")
                .valueStream()
                .filter(each -> each.path("type").asText().equals(type))
                .map(each -> each.path(field).asText())
                .findFirst()
                .orElse("");
    }
}
