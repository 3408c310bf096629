package dev.replank.cli.render;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.cluster.Node;
import dev.replank.kube.NodeDetails;
import dev.replank.text.Durations;
import java.io.PrintWriter;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.stream.Stream;

/** The nodes of {@code status}, one a row. Scripts read the JSON, so a field is never renamed or removed. */
public final class NodeTable {

    private NodeTable() {}

    public static void print(PrintWriter out, List<NodeDetails> nodes) {
        Table table = new Table("NODE", "POOL", "VERSION", "AGE", "IMAGE", "KERNEL-VERSION", "OS-IMAGE");
        for (NodeDetails each : nodes) {
            Node node = each.node();
            table.row(
                    node.name(),
                    each.pool(),
                    node.kubelet(),
                    inLargestUnit(each.age()),
                    node.image(),
                    each.kernel(),
                    each.osImage());
        }
        out.println();
        table.print(out);
    }

    public static ObjectNode addTo(ObjectNode status, List<NodeDetails> nodes) {
        ArrayNode rows = status.putArray("nodes");
        for (NodeDetails each : nodes) {
            rows.addObject()
                    .put("name", each.node().name())
                    .put("pool", each.pool())
                    .put("version", each.node().kubelet().toString())
                    .put("ageSeconds", each.age().toSeconds())
                    .put("image", each.node().image())
                    .put("kernelVersion", each.kernel())
                    .put("osImage", each.osImage());
        }
        return status;
    }

    private static String inLargestUnit(Duration age) {
        return Durations.formatWithDays(Stream.of(ChronoUnit.DAYS, ChronoUnit.HOURS, ChronoUnit.MINUTES)
                .map(age::truncatedTo)
                .filter(whole -> !whole.isZero())
                .findFirst()
                .orElse(age.truncatedTo(ChronoUnit.SECONDS)));
    }
}
