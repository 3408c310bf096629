package dev.replank.kube;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.kube.json.UpgradeJson;
import dev.replank.model.Kind;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Lists and follows the cluster's Upgrades, and writes on one why it is not being carried out. */
public final class Tickets {
    private static final String COLLECTION = Routes.collection(Kind.UPGRADE, "");
    private static final Duration SPAN = Duration.ofSeconds(20);
    private static final Duration BRIEF = Duration.ofMillis(500);

    private final Connection connection;

    public Tickets(Connection connection) {
        this.connection = connection;
    }

    public List<Ticket> list() {
        return List.copyOf(byUid(page()).values());
    }

    /** Hands over all of them now and after each change, until it is interrupted or throws {@link ClusterError}. */
    public void follow(Consumer<List<Ticket>> listener) {
        JsonNode page = page();
        Map<String, Ticket> known = byUid(page);
        long version = page.at("/metadata/resourceVersion").asLong();
        listener.accept(List.copyOf(known.values()));
        while (!Thread.currentThread().isInterrupted()) {
            Moment began = Moment.now();
            try (EventStream stream =
                    new EventStream(connection, COLLECTION, "&resourceVersion=" + version, SPAN, "watch upgrades")) {
                for (JsonNode event = stream.next(); event != null; event = stream.next()) {
                    String type = event.path("type").asText();
                    JsonNode object = event.path("object");
                    version = object.at("/metadata/resourceVersion").asLong(version);
                    if (!type.equals("BOOKMARK")) {
                        Ticket ticket = Ticket.of(object);
                        if (type.equals("DELETED")) {
                            known.remove(ticket.uid());
                        } else {
                            known.put(ticket.uid(), ticket);
                        }
                        listener.accept(List.copyOf(known.values()));
                    }
                }
            }
            if (!began.isOlderThan(BRIEF)) {
                Daemons.pause(BRIEF);
            }
        }
    }

    /** Sets the condition {@code Blocked}. False if it said so already, or the Upgrade has changed meanwhile. */
    public boolean block(Ticket ticket, String reason, String message) {
        ObjectNode status = UpgradeJson.blocked(ticket.json(), reason, message, Instant.now());
        return !status.equals(ticket.json().path("status")) && write(ticket, status);
    }

    public void unblock(Ticket ticket) {
        write(ticket, UpgradeJson.unblocked(ticket.json()));
    }

    /** Records that its spec, as it stands, has been tried. */
    public void observe(Ticket ticket) {
        write(ticket, Reply.JSON.createObjectNode().put("observedGeneration", ticket.generation()));
    }

    private boolean write(Ticket ticket, ObjectNode status) {
        ObjectNode patch = Reply.JSON.createObjectNode();
        patch.putObject("metadata")
                .put("uid", ticket.uid())
                .set("resourceVersion", ticket.json().at("/metadata/resourceVersion"));
        patch.set("status", status);
        Reply reply =
                connection.patch(COLLECTION + "/" + ticket.ref().name() + "/status", Connection.Patch.MERGE, patch);
        if (reply.code() != 409 && reply.code() != 404) {
            reply.require("write the status of " + ticket.ref());
        }
        return reply.succeeded();
    }

    private JsonNode page() {
        return connection.get(COLLECTION).require("list upgrades");
    }

    private static Map<String, Ticket> byUid(JsonNode page) {
        Map<String, Ticket> tickets = new HashMap<>();
        for (JsonNode item : page.path("items")) {
            Ticket ticket = Ticket.of(item);
            tickets.put(ticket.uid(), ticket);
        }
        return tickets;
    }
}
