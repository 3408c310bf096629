package dev.replank.platform.gke;

import com.fasterxml.jackson.databind.JsonNode;
import dev.replank.model.Invocation;
import dev.replank.model.Version;
import dev.replank.platform.cloud.CloudError;
import dev.replank.platform.cloud.JsonApi;
import dev.replank.platform.cloud.Patience;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One call's dealings with a cluster, all within one time limit.
 *
 * <p>No operation's id is kept. One that is under way is found in GKE's own list, which works while the API server is
 * away, and after a crash that came before the reply. One that has failed is not under way, so a resume starts afresh.
 */
final class Errand {
    private final ContainerApi api;
    private final Address address;
    private final Duration limit;
    private final Invocation invocation;
    private final long began = System.nanoTime();

    Errand(ContainerApi api, Address address, Duration limit, Invocation invocation) {
        this.api = api;
        this.address = address;
        this.limit = limit;
        this.invocation = invocation;
    }

    Address address() {
        return address;
    }

    Cluster cluster() throws InterruptedException {
        return new Cluster(address, api.get(address.path(), "container.clusters.get"));
    }

    Versions versions(Cluster cluster) throws InterruptedException {
        return Versions.of(api, cluster);
    }

    /** GKE's name for what nodes get. */
    String nodeVersion(Cluster cluster, Version target) throws InterruptedException {
        return Versions.spell(versions(cluster)
                .forNodes(target, cluster.master())
                .orElseThrow(
                        () -> CloudError.lasting("GKE does not offer " + target + " for nodes under a control plane at "
                                + cluster.master() + ". See " + invocation.available() + ".")));
    }

    /** Starts an operation, and follows it to its end. */
    void perform(String method, String path, @Nullable JsonNode content) throws InterruptedException {
        follow(api.change(method, path, content));
    }

    /**
     * Follows an operation of this type to its end, and says whether one was under way.
     *
     * @param pool empty for the cluster itself
     */
    boolean join(String type, String pool) throws InterruptedException {
        // The link has the project's number, and says "zones" or "locations".
        String target =
                "/" + address.location() + "/clusters/" + address.name() + (pool.isEmpty() ? "" : "/nodePools/" + pool);
        Optional<JsonNode> running = api.get(address.locationPath() + "/operations", "container.operations.list")
                .path("operations")
                .valueStream()
                .filter(each -> !isDone(each)
                        && each.path("operationType").asText().equals(type)
                        && each.path("targetLink").asText().endsWith(target))
                .findFirst();
        if (running.isPresent()) {
            follow(running.get());
        }
        return running.isPresent();
    }

    /** Waits until the cluster's description is so, and returns it. */
    Cluster await(String awaited, Predicate<Cluster> wanted) throws InterruptedException {
        return Patience.until(left(), awaited, () -> Optional.of(cluster()).filter(wanted));
    }

    private void follow(JsonNode started) throws InterruptedException {
        String name = started.path("name").asText();
        String title = "GKE's " + name + " (" + started.path("operationType").asText() + ")";
        JsonNode ended = Patience.until(
                left(),
                title + ", which goes on",
                () -> Optional.of(api.get(
                                address.locationPath() + "/operations/" + JsonApi.escape(name),
                                "container.operations.get"))
                        .filter(Errand::isDone));
        JsonNode error = ended.path("error");
        // The status message is the older place for an error.
        if (!error.isEmpty() || !ended.path("statusMessage").asText().isEmpty()) {
            String reasons = Stream.of(error, ended.path("clusterConditions"), ended.path("nodepoolConditions"))
                    .flatMap(part -> part.findValuesAsText("message").stream())
                    .filter(reason -> !reason.isEmpty())
                    .distinct()
                    .collect(Collectors.joining("; "));
            throw CloudError.lasting(title + " failed: "
                    + (reasons.isEmpty() ? ended.path("statusMessage").asText("code " + error.path("code")) : reasons));
        }
    }

    private Duration left() {
        Duration left =
                limit.minusSeconds(Duration.ofNanos(System.nanoTime() - began).toSeconds());
        return left.isNegative() ? Duration.ZERO : left;
    }

    private static boolean isDone(JsonNode operation) {
        return operation.path("status").asText().equals("DONE");
    }
}
