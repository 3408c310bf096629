package dev.replank.kube;

import com.fasterxml.jackson.databind.JsonNode;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Ref;
import dev.replank.kube.client.ApiPaths;
import dev.replank.kube.client.ClusterError;
import dev.replank.kube.client.Connection;
import dev.replank.kube.client.Reply;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads what Kubernetes itself has said about an object. */
public record Events(Connection connection) {
    private static final int SHOWN = 3;

    /**
     * The latest warnings, oldest first, or failing those a pod's or node's latest events. Empty if they cannot be read.
     *
     * @param uid tells a pod from earlier ones of its name, as in a StatefulSet; null if the object is gone
     */
    public List<String> about(Ref object, @Nullable String uid) {
        String scope = object.namespace().isEmpty() ? "" : "/namespaces/" + ApiPaths.escape(object.namespace());
        String filter = "involvedObject.kind=" + object.kind() + ",involvedObject.name=" + object.name();
        List<JsonNode> events = new ArrayList<>();
        try {
            Reply reply =
                    connection.get("/api/v1" + scope + "/events?limit=200&fieldSelector=" + ApiPaths.escape(filter));
            reply.require("list events").path("items").forEach(events::add);
        } catch (ClusterError unreadable) {
            return List.of();
        }
        events.removeIf(event -> event.at("/source/component").asText().equals(NodeEvents.SOURCE));
        events.sort(Comparator.comparingLong(
                event -> event.at("/metadata/resourceVersion").asLong()));
        Kind kind = Kind.titled(object.kind());
        if (kind == Kind.POD && !events.isEmpty()) {
            String own = uid != null ? uid : uidOf(events.get(events.size() - 1));
            events.removeIf(event -> !uidOf(event).isEmpty() && !uidOf(event).equals(own));
        }
        // A workload's other events tell of the pods that it made earlier.
        if ((kind != Kind.POD && kind != Kind.NODE) || events.stream().anyMatch(Events::isWarning)) {
            events.removeIf(event -> !isWarning(event));
        }
        List<JsonNode> latest = events.subList(Math.max(0, events.size() - SHOWN), events.size());
        return latest.stream().map(Events::describe).distinct().toList();
    }

    private static boolean isWarning(JsonNode event) {
        return event.path("type").asText().equals("Warning");
    }

    private static String describe(JsonNode event) {
        return event.path("reason").asText() + ": " + event.path("message").asText();
    }

    private static String uidOf(JsonNode event) {
        return event.at("/involvedObject/uid").asText();
    }
}
