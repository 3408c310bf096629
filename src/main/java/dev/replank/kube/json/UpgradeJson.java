package dev.replank.kube.json;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.replank.model.BadInput;
import dev.replank.model.Kind;
import dev.replank.model.Meta;
import dev.replank.model.Progress;
import dev.replank.model.Request;
import dev.replank.model.Upgrade;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Objects;

/** The {@code Upgrade} resource and its definition, as JSON. */
public final class UpgradeJson {
    private static final String COMPLETE = Scalars.of(Progress.Phase.COMPLETE);

    /**
     * Carries the condition's time from one write to the next among the record's annotations, as it is no part of the
     * progress. Not a valid annotation key, so it cannot clash with one.
     */
    private static final String SINCE = "(condition since)";

    private UpgradeJson() {}

    /** The CustomResourceDefinition. */
    public static ObjectNode definition() {
        try (InputStream yaml = Objects.requireNonNull(UpgradeJson.class.getResourceAsStream("upgrades.yaml"))) {
            return new YAMLMapper().readValue(yaml, ObjectNode.class);
        } catch (IOException damagedJar) {
            throw new UncheckedIOException(damagedJar);
        }
    }

    public static ObjectNode manifest(String name, Request request) {
        ObjectNode manifest = JsonNodeFactory.instance.objectNode();
        manifest.put("apiVersion", "replank.dev/v1alpha1").put("kind", Kind.UPGRADE.title());
        manifest.putObject("metadata").put("name", name);
        manifest.set("spec", spec(request));
        return manifest;
    }

    public static ObjectNode spec(Request request) {
        return RequestJson.write(request);
    }

    /** Absent fields take the flags' defaults. Throws {@link BadInput}, naming the field. */
    public static Request request(JsonNode spec) {
        return RequestJson.read(Field.root("spec", spec));
    }

    /** The whole value of {@code status}. Its condition keeps its time unless it changes. */
    public static ObjectNode status(Upgrade before, Progress progress, Instant now) {
        boolean complete = progress.phase().isFinal();
        String changed = now.truncatedTo(ChronoUnit.SECONDS).toString();
        String since = before.meta().annotations().getOrDefault(SINCE, changed);
        ObjectNode status = ProgressJson.write(progress);
        status.putArray("conditions")
                .addObject()
                .put("type", COMPLETE)
                .put("status", complete ? "True" : "False")
                .put("reason", Scalars.of(progress.phase()))
                .put("message", progress.message())
                .put("lastTransitionTime", complete == before.finished() ? since : changed);
        return status;
    }

    /** A finished upgrade is only history, so one that cannot be read stands as an empty one that says why. */
    static Upgrade read(Meta meta, Field spec, Field status) {
        try {
            // The status comes first, as its format may explain a spec that makes no sense.
            Progress progress = ProgressJson.read(status);
            Instant since = status.get("conditions")
                    .find("type", COMPLETE)
                    .get("lastTransitionTime")
                    .instant();
            return new Upgrade(
                    meta.withAnnotation(SINCE, since == null ? null : since.toString()),
                    RequestJson.read(spec),
                    progress);
        } catch (BadInput malformed) {
            if (!status.get("phase").is(COMPLETE) && !status.get("phase").is(Scalars.of(Progress.Phase.ROLLED_BACK))) {
                throw malformed;
            }
            return new Upgrade(
                    meta,
                    request(MissingNode.getInstance()),
                    Progress.NONE.in(Progress.Phase.COMPLETE, "Its record cannot be read: " + malformed.getMessage()));
        }
    }
}
