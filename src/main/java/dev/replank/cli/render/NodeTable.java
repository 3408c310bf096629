package dev.replank.cli.render;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Node;
import dev.replank.cluster.cache.View;
import dev.replank.rules.Pools;
import dev.replank.text.Durations;
import java.io.PrintWriter;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** The nodes of {@code status}, one a row. Scripts read the JSON, so a field is never renamed or removed. */
public record NodeTable(View view, UpgradeSpec.Scope scope, Instant now) {
    public void print(PrintWriter out) {
        Table table = new Table("NODE", "POOL", "VERSION", "AGE", "IMAGE", "KERNEL-VERSION", "OS-IMAGE");
        for (Node node : nodes()) {
            table.row(
                    node.name(),
                    poolOf(node),
                    node.kubelet(),
                    inLargestUnit(ageOf(node)),
                    node.image(),
                    node.os().kernel(),
                    node.os().image());
        }
        out.println();
        table.print(out);
    }

    public ObjectNode addTo(ObjectNode status) {
        ArrayNode rows = status.putArray("nodes");
        for (Node node : nodes()) {
            rows.addObject()
                    .put("name", node.name())
                    .put("pool", poolOf(node))
                    .put("version", node.kubelet().toString())
                    .put("ageSeconds", ageOf(node).toSeconds())
                    .put("image", node.image())
                    .put("kernelVersion", node.os().kernel())
                    .put("osImage", node.os().image());
        }
        return status;
    }

    private List<Node> nodes() {
        return view.nodes().stream()
                .filter(node -> Pools.inScope(node, scope))
                .sorted(Comparator.comparing(this::poolOf)
                        .thenComparing(this::ageOf, Comparator.reverseOrder())
                        .thenComparing(Node::name))
                .toList();
    }

    private String poolOf(Node node) {
        return Pools.shown(scope).groupOf(node);
    }

    /** As {@code --older-than} counts it. */
    private Duration ageOf(Node node) {
        return Durations.longer(Duration.ZERO, node.ageAt(now));
    }

    private static String inLargestUnit(Duration age) {
        return Durations.formatWithDays(Stream.of(ChronoUnit.DAYS, ChronoUnit.HOURS, ChronoUnit.MINUTES)
                .map(age::truncatedTo)
                .filter(whole -> !whole.isZero())
                .findFirst()
                .orElse(age.truncatedTo(ChronoUnit.SECONDS)));
    }
}
