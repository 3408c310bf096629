package dev.replank.kube.codec;

import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.api.HaltReason;
import dev.replank.api.ResourceField;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Kind;
import dev.replank.cluster.ObjectMeta;
import dev.replank.text.BadInput;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** The {@code Upgrade} resource as a whole: its manifest, its conditions and its CRD. */
public final class UpgradeJson {
    private static final String COMPLETE = LeafType.stateName(UpgradeStatus.Phase.COMPLETE);
    private static final String PENDING = LeafType.stateName(UpgradeStatus.Phase.PENDING);

    private static final String BLOCKED = "Blocked";

    /** The reason of the condition {@code Blocked} on an Upgrade that cannot be understood. */
    public static final String UNREADABLE = "Unreadable";

    private UpgradeJson() {}

    public static ObjectNode crd() {
        return CrdGenerator.generate();
    }

    public static ObjectNode manifest(String name, UpgradeSpec spec) {
        ObjectNode manifest = Json.object("replank.dev/v1alpha1", Kind.UPGRADE.title());
        manifest.putObject("metadata").put("name", name);
        manifest.set("spec", spec(spec));
        return manifest;
    }

    public static ObjectNode spec(UpgradeSpec spec) {
        return SpecJson.write(spec);
    }

    /** Reads the spec of a user's manifest. Ignoring a {@code pool} outside the spec would upgrade every pool. */
    public static UpgradeSpec specOfManifest(JsonNode manifest) {
        JsonField root = JsonField.root("", manifest);
        refuseAllBut(root, Set.of("apiVersion", "kind", "metadata", "spec", "status"));
        var metadata = io.fabric8.kubernetes.api.model.ObjectMeta.class.getAnnotation(JsonPropertyOrder.class);
        refuseAllBut(root.get("metadata"), Set.of(metadata.value()));

        // A field that a user appends to the output of kubectl get ends up under status.

        for (JsonField field : root.get("status").entries()) {
            if (ResourceField.isInSpec(field.key())) {
                throw field.bad("belongs under spec. Move it there.");
            }
        }
        return SpecJson.read(manifest.path("spec"));
    }

    private static void refuseAllBut(JsonField object, Set<String> known) {
        for (JsonField field : object.entries()) {
            if (!known.contains(field.key())) {
                throw field.bad("is not a field of an Upgrade. Check its spelling, or indent it under spec.");
            }
        }
    }

    /** The whole value of {@code status}. The condition {@code Complete} keeps its time unless its status changes. */
    public static ObjectNode status(Upgrade before, UpgradeStatus status, Instant now) {
        ObjectNode json = UpgradeStatusJson.write(status);
        if (before.generation() > 0) {
            json.put("observedGeneration", before.generation());
        }
        boolean complete = status.phase().isFinal();
        Instant since =
                complete == before.finished() ? Objects.requireNonNullElse(before.lastTransitionTime(), now) : now;
        ArrayNode conditions = json.putArray("conditions");
        conditions.add(condition(COMPLETE, complete, LeafType.stateName(status.phase()), status.message(), since));
        HaltReason reason = status.reason();
        if (reason != null) {
            conditions.add(
                    condition(UpgradeStatusJson.HALTED, true, LeafType.stateName(reason), status.message(), now));
        }
        return json;
    }

    /** The object's status with the condition {@code Blocked}, which lasts until a driver next writes the status. */
    public static ObjectNode blocked(JsonNode object, String reason, String message, Instant now) {
        ObjectNode status = object.path("status") instanceof ObjectNode had && had.has("phase")
                ? had.deepCopy()
                : UpgradeStatusJson.write(UpgradeStatus.NONE);
        if (status.path("phase").asText().equals(PENDING)) {
            status.put("message", message);
        }
        Instant since = Objects.requireNonNullElse(
                findCondition(object, BLOCKED).get("lastTransitionTime").instant(), now);
        status.putArray("conditions")
                .addAll(conditionsExceptBlocked(object))
                .add(condition(BLOCKED, true, reason, message, since)
                        .set("observedGeneration", object.at("/metadata/generation")));
        return status;
    }

    /** The patch of the object's status that lifts the condition {@code Blocked}. */
    public static ObjectNode unblocked(JsonNode object) {
        ObjectNode status = Json.object();
        if (object.at("/status/phase").asText().equals(PENDING)) {
            status.put("message", "");
        }
        status.putArray("conditions").addAll(conditionsExceptBlocked(object));
        return status;
    }

    /** The reason of the object's condition {@code Blocked}; else empty. */
    public static String blockedFor(JsonNode object) {
        return findCondition(object, BLOCKED).get("reason").text();
    }

    /**
     * An unreadable Upgrade is an error, unless it has finished, or the operator blocked it before it began. Those two
     * must not hold up another upgrade, so they read as an empty, finished Upgrade whose message gives the flaw.
     */
    static Upgrade read(ObjectMeta meta, JsonNode object) {
        JsonField root = JsonField.root("", object);
        try {
            // The status comes first, as a newer format may explain a spec that makes no sense.
            UpgradeStatus status = UpgradeStatusJson.read(object.path("status"));
            UpgradeSpec spec = SpecJson.read(object.path("spec"));
            int generation = root.get("metadata", "generation").count(0);
            Instant since =
                    findCondition(object, COMPLETE).get("lastTransitionTime").instant();
            return new Upgrade(meta, spec, status, generation, since);
        } catch (BadInput malformed) {
            JsonField phase = root.get("status", "phase");
            boolean neverBegan =
                    !root.get("status", "start").present() && blockedFor(object).equals(UNREADABLE);
            if (!neverBegan && !phase.is(COMPLETE) && !phase.is(LeafType.stateName(UpgradeStatus.Phase.ROLLED_BACK))) {
                throw malformed;
            }
            String flaw = "Its record cannot be read: " + malformed.getMessage();
            return new Upgrade(
                    meta, UpgradeSpec.DEFAULT, UpgradeStatus.NONE.withPhase(UpgradeStatus.Phase.COMPLETE, null, flaw));
        }
    }

    private static ObjectNode condition(String type, boolean holds, String reason, String message, Instant since) {
        ObjectNode condition = Json.object().put("type", type).put("status", holds ? "True" : "False");
        condition.put("reason", reason).put("message", message);
        return condition.put(
                "lastTransitionTime", since.truncatedTo(ChronoUnit.SECONDS).toString());
    }

    private static JsonField findCondition(JsonNode object, String type) {
        return JsonField.root("", object).get("status").condition(type);
    }

    private static List<JsonNode> conditionsExceptBlocked(JsonNode object) {
        return object.at("/status/conditions")
                .valueStream()
                .filter(condition -> !condition.path("type").asText().equals(BLOCKED))
                .toList();
    }
}
