package dev.replank.provider.karpenter;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.cluster.Annotations;
import dev.replank.kube.LeaseFence;
import dev.replank.kube.client.ApiPaths;
import dev.replank.kube.client.Connection;
import dev.replank.kube.client.Reply;
import dev.replank.kube.codec.Json;
import dev.replank.provider.ProviderError;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Karpenter's resources, in the cluster's own API. A refusal is a {@link ProviderError}, and silence a {@link ClusterError}. */
record KarpenterApi(Connection connection) {
    static final String GROUP = "karpenter.sh";
    static final String API = GROUP + "/v1";
    private static final String CLAIMS = "/apis/" + API + "/nodeclaims";
    private static final String POOLS = "/apis/" + API + "/nodepools";

    List<NodeClaim> claims() {
        return claimsWith("");
    }

    List<NodeClaim> claimsOf(String pool) {
        return claimsWith("&labelSelector=" + ApiPaths.escape(KarpenterProvider.POOL_LABEL + "=" + pool));
    }

    /** None where Karpenter is not installed, or the user may not look. */
    List<NodeClaim> claimsIfReadable() {
        Reply reply = connection.get(CLAIMS + "?limit=1");
        return reply.code() == 404 || reply.code() == 403 ? List.of() : claims();
    }

    Optional<NodeClaim> claim(String name) {
        return find(CLAIMS, name, "nodeclaims." + GROUP).map(NodeClaim::new);
    }

    Optional<KarpenterPool> pool(String name) {
        return find(POOLS, name, "nodepools." + GROUP).map(KarpenterPool::new);
    }

    /** Empty if there is none of that name. The reference has no version and no plural, so discovery is asked. */
    Optional<NodeClass> nodeClass(KarpenterPool pool) {
        JsonNode ref = pool.nodeClassRef();
        String group = ref.path("group").asText();
        String root = "/apis/" + ApiPaths.escape(group);
        String version = require("discover " + group, connection.get(root))
                .at("/preferredVersion/version")
                .asText();
        String base = root + "/" + ApiPaths.escape(version);
        return require("discover " + group, connection.get(base))
                .path("resources")
                .valueStream()
                .filter(each -> each.path("kind").equals(ref.path("kind")))
                .map(each -> each.path("name").asText())
                .filter(plural -> !plural.contains("/"))
                .findFirst()
                .flatMap(plural -> find(
                        base + "/" + ApiPaths.escape(plural), ref.path("name").asText(), plural + "." + group))
                .map(NodeClass::new);
    }

    /** For a caller that can do without the node class. */
    Optional<NodeClass> nodeClassIfReadable(KarpenterPool pool) {
        try {
            return nodeClass(pool);
        } catch (ProviderError refused) {
            refused.throwIfRetryable();
            return Optional.empty();
        }
    }

    void create(JsonNode claim) throws InterruptedException {
        LeaseFence.beforeChange();
        require("create nodeclaims." + GROUP, connection.post(CLAIMS, claim));
    }

    /** Deletes that very NodeClaim, and no later one of its name. */
    void delete(NodeClaim claim) throws InterruptedException {
        delete(claim, Json.object().put("uid", claim.uid()));
    }

    /** The same, unless it has changed since it was read: it may have registered, and have pods. */
    void deleteIfUnchanged(NodeClaim claim) throws InterruptedException {
        delete(
                claim,
                Json.object()
                        .put("uid", claim.uid())
                        .put(
                                "resourceVersion",
                                claim.json().at("/metadata/resourceVersion").asText()));
    }

    /** Takes replank's hold off a NodeClaim that has registered. From then on Karpenter reads the Node's annotations. */
    void liftHold(NodeClaim claim) throws InterruptedException {
        ObjectNode patch = Json.object();
        patch.putObject("metadata")
                .put("uid", claim.uid())
                .putObject("annotations")
                .putNull(Annotations.DO_NOT_DISRUPT)
                .putNull(Annotations.UNDO);
        LeaseFence.beforeChange();
        Reply reply = connection.patch(path(claim), Connection.Patch.MERGE, patch);
        if (!reply.isAbsence()) {
            require("patch nodeclaims." + GROUP, reply);
        }
    }

    private void delete(NodeClaim claim, ObjectNode preconditions) throws InterruptedException {
        LeaseFence.beforeChange();
        Reply reply = connection.delete(
                path(claim), Json.object("v1", "DeleteOptions").set("preconditions", preconditions));
        if (!reply.isAbsence()) {
            require("delete nodeclaims." + GROUP, reply);
        }
    }

    private List<NodeClaim> claimsWith(String filter) {
        List<NodeClaim> claims = new ArrayList<>();
        String token = "";
        do {
            Reply reply = connection.get(
                    CLAIMS + "?limit=500" + filter + (token.isEmpty() ? "" : "&continue=" + ApiPaths.escape(token)));
            if (reply.code() == 404) {
                throw ProviderError.terminal(
                        "the cluster does not serve " + API + ". replank needs Karpenter 1.0 or later.");
            }
            JsonNode page = require("list nodeclaims." + GROUP, reply);
            page.path("items").forEach(item -> claims.add(new NodeClaim(item)));
            token = page.at("/metadata/continue").asText();
        } while (!token.isEmpty());
        return claims;
    }

    private Optional<JsonNode> find(String collection, String name, String resource) {
        Reply reply = connection.get(collection + "/" + ApiPaths.escape(name));
        return reply.isAbsence() ? Optional.empty() : Optional.of(require("get " + resource, reply));
    }

    private static String path(NodeClaim claim) {
        return CLAIMS + "/" + ApiPaths.escape(claim.name());
    }

    private static JsonNode require(String request, Reply reply) {
        if (reply.succeeded() && reply.json().isObject()) {
            return reply.json();
        }
        if (reply.lacksPermission()) {
            throw ProviderError.denied("The cluster", request, reply.message());
        }
        String words = "the cluster would not " + request + ": " + reply.message();
        boolean temporary = reply.code() >= 500 || Set.of(409, 410, 429).contains(reply.code());
        throw temporary ? ProviderError.retryable(words) : ProviderError.terminal(words);
    }
}
