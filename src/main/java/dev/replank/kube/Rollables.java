package dev.replank.kube;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.model.Kind;
import dev.replank.model.Ref;
import dev.replank.model.Workload;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads Deployments and StatefulSets one by one, and changes their {@code nodeSelector}. */
public record Rollables(Connection connection) {
    /** Null if it does not exist. */
    public @Nullable Rollable find(Kind kind, String namespace, String name) {
        Reply reply = connection.get(Routes.collection(kind, namespace) + "/" + Routes.escape(name));
        return reply.isAbsence() ? null : read(kind, reply.require("read " + Ref.of(kind, namespace, name)));
    }

    /** Writes the selector and one annotation, which null removes, in one patch. Returns null if the object has changed. */
    public @Nullable Rollable change(
            Rollable seen, Map<String, String> selector, String annotation, @Nullable String value) {
        Workload workload = seen.workload();
        ObjectNode patch = Reply.JSON.createObjectNode();
        patch.putObject("metadata")
                .put("uid", workload.uid())
                .put("resourceVersion", Long.toString(workload.meta().version()))
                .putObject("annotations")
                .put(annotation, value);
        if (!selector.equals(seen.nodeSelector())) {
            ObjectNode keys = patch.putObject("spec")
                    .putObject("template")
                    .putObject("spec")
                    .putObject("nodeSelector");
            seen.nodeSelector().keySet().forEach(keys::putNull);
            selector.forEach(keys::put);
        }
        Reply reply = connection.patch(Routes.of(workload) + "?fieldManager=replank", Connection.Patch.MERGE, patch);
        return reply.code() == 409 ? null : read(workload.kind(), reply.require("patch " + workload.ref()));
    }

    private Rollable read(Kind kind, JsonNode object) {
        return Rollable.of((Workload) connection.read(kind, object), object);
    }
}
