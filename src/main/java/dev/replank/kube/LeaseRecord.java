package dev.replank.kube;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.kube.client.Connection;
import dev.replank.kube.client.Reply;
import dev.replank.kube.codec.Json;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.Comparator;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The Lease as the API server last showed it. Every write carries that version, so of two rivals only one succeeds.
 *
 * @param object a missing node if there is no Lease
 */
record LeaseRecord(String namespace, JsonNode object) {
    private static final String USUAL_NAMESPACE = "kube-system";

    /** How GKE Autopilot refuses every user's writes there. Its reply has no other sign of that. */
    private static final String MANAGED = "the namespace \"kube-system\" is managed";

    private static final Duration TIMEOUT = Duration.ofSeconds(4);
    private static final DateTimeFormatter MICROSECONDS = DateTimeFormatter.ofPattern(
                    "uuuu-MM-dd'T'HH:mm:ss.SSSSSS'Z'", Locale.ROOT)
            .withZone(ZoneOffset.UTC);

    /**
     * The namespace of this cluster's Lease. It is {@code default} only where nobody may make one in
     * {@code kube-system}, the first release included. Any other refusal may be of this user alone, who would then
     * drive beside a user who is not refused.
     */
    static String namespaceIn(Connection connection) {
        var usual = new LeaseRecord(USUAL_NAMESPACE, MissingNode.getInstance());
        if (connection.send("GET", usual.path(), null, TIMEOUT).succeeded()) {
            return USUAL_NAMESPACE;
        }
        Reply trial = connection.send("POST", usual.collection() + "?dryRun=All", usual.copy(), TIMEOUT);
        return trial.code() == 403 && trial.message().contains(MANAGED) ? "default" : USUAL_NAMESPACE;
    }

    /** The Lease and the reply that held it, wherever it is. It writes nothing, not even as a dry run. */
    static Map.Entry<LeaseRecord, Reply> find(Connection connection) {
        var usual = new LeaseRecord(USUAL_NAMESPACE, MissingNode.getInstance());
        Reply reply = connection.send("GET", usual.path(), null, TIMEOUT);
        if (reply.isAbsence() || reply.code() == 403) {
            var other = new LeaseRecord("default", MissingNode.getInstance());
            Reply second = connection.send("GET", other.path(), null, TIMEOUT);
            if (second.succeeded()) {
                return Map.entry(other.asIn(second), second);
            }
        }
        return Map.entry(usual.asIn(reply), reply);
    }

    static LeaseRecord read(Connection connection, String namespace) {
        var absent = new LeaseRecord(namespace, MissingNode.getInstance());
        return absent.asIn(connection.send("GET", absent.path(), null, TIMEOUT));
    }

    private LeaseRecord asIn(Reply reply) {
        return new LeaseRecord(
                namespace, reply.isAbsence() ? MissingNode.getInstance() : reply.require("read " + title()));
    }

    String title() {
        return "Lease " + namespace + "/replank";
    }

    /** Empty if the Lease is free. */
    String holder() {
        return object.path("spec").path("holderIdentity").asText("");
    }

    String renewTime() {
        return object.path("spec").path("renewTime").asText("");
    }

    int transitions() {
        return object.path("spec").path("leaseTransitions").asInt();
    }

    /** When it was last written, by the API server's clock and not the holder's; null if the server does not say. */
    @Nullable
    Instant written() {
        return object.at("/metadata/managedFields")
                .valueStream()
                .filter(entry -> entry.hasNonNull("time"))
                .map(entry -> Instant.parse(entry.path("time").asText()))
                .max(Comparator.naturalOrder())
                .orElse(null);
    }

    /** How long ago the Lease was renewed, if the holder's clock and this one agree. */
    Duration apparentAge() {
        try {
            return Duration.between(Instant.parse(renewTime()), Instant.now());
        } catch (DateTimeParseException e) {
            return Duration.ZERO;
        }
    }

    /** Takes or renews the Lease. Empty if the Lease has changed since it was read. */
    Optional<LeaseRecord> claim(Connection connection, String identity, Duration duration) {
        String now = MICROSECONDS.format(Instant.now());
        ObjectNode next = copy();
        ObjectNode spec = next.withObjectProperty("spec");
        if (!holder().equals(identity)) {
            spec.put("holderIdentity", identity).put("acquireTime", now).put("leaseTransitions", transitions() + 1);
        }
        spec.put("leaseDurationSeconds", duration.toSeconds()).put("renewTime", now);
        return write(connection, next);
    }

    /** False if the Lease has changed since it was read. */
    boolean release(Connection connection) {
        ObjectNode next = copy();
        next.withObjectProperty("spec").remove("holderIdentity");
        return write(connection, next).isPresent();
    }

    private Optional<LeaseRecord> write(Connection connection, ObjectNode next) {
        boolean exists = !object.isMissingNode();
        Reply reply = connection.send(exists ? "PUT" : "POST", exists ? path() : collection(), next, TIMEOUT);
        if ((reply.code() == 409 && !reply.isDenial()) || (exists && reply.isAbsence())) {
            return Optional.empty();
        }
        return Optional.of(new LeaseRecord(namespace, reply.require("write " + title())));
    }

    private String collection() {
        return "/apis/coordination.k8s.io/v1/namespaces/" + namespace + "/leases";
    }

    private String path() {
        return collection() + "/replank";
    }

    private ObjectNode copy() {
        if (object instanceof ObjectNode existing) {
            return existing.deepCopy();
        }
        ObjectNode fresh = Json.object("coordination.k8s.io/v1", "Lease");
        fresh.putObject("metadata").put("name", "replank");
        return fresh;
    }
}
