package dev.replank.kube;

import com.fasterxml.jackson.databind.JsonNode;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.kube.client.Connection;
import dev.replank.rules.Pools;
import dev.replank.text.Durations;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;

/**
 * What {@code status -o wide} shows of a node. The view keeps neither the operating system nor the kernel, as no rule reads them.
 *
 * @param age as {@code --older-than} counts it
 */
public record NodeDetails(Node node, String pool, String osImage, String kernel, Duration age) {

    /** The nodes in scope, by pool and oldest first. */
    public static List<NodeDetails> read(Connection connection, UpgradeSpec.Scope scope) {
        Pools pools = new Pools(scope.poolLabel());
        Instant now = connection.serverTime();
        List<NodeDetails> all = new Lister(connection).list(Kind.NODE, json -> {
            Node node = (Node) connection.read(Kind.NODE, json);
            JsonNode info = json.at("/status/nodeInfo");
            return new NodeDetails(
                    node,
                    pools.groupOf(node),
                    info.path("osImage").asText(),
                    info.path("kernelVersion").asText(),
                    Durations.longer(Duration.ZERO, node.ageAt(now)));
        });
        return all.stream()
                .filter(each -> Pools.inScope(each.node, scope))
                .sorted(Comparator.comparing(NodeDetails::pool)
                        .thenComparing(NodeDetails::age, Comparator.reverseOrder()))
                .toList();
    }
}
