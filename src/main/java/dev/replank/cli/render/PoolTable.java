package dev.replank.cli.render;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.cluster.Version;
import dev.replank.rules.PoolState;
import dev.replank.text.PlainText;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** The table of pools that {@code status} and every plan begin with. */
public final class PoolTable {

    private PoolTable() {}

    public static void print(PrintWriter out, List<PoolState> pools) {
        boolean bounded = pools.stream().anyMatch(pool -> pool.bounds() != null);
        boolean cordoned = pools.stream().anyMatch(pool -> pool.cordoned() > 0);
        List<String> headings = new ArrayList<>(List.of("NAME", "STATUS", "NEEDUPDATE", "READY", "NODES", "VERSIONS"));
        headings.addAll(bounded ? List.of("MIN", "MAX") : List.of());
        headings.addAll(cordoned ? List.of("CORDONED") : List.of());
        Table table = new Table(headings.toArray(String[]::new));
        for (PoolState pool : pools) {
            String versions = pool.versions().stream().map(Version::toString).collect(Collectors.joining(","));
            PoolState.Bounds bounds = pool.bounds();
            List<Object> row =
                    new ArrayList<>(List.of(pool.name(), pool.status(), pool.outdated(), pool.ready(), pool.nodes()));
            row.add(versions.isEmpty() ? "-" : versions);
            if (bounded) {
                row.addAll(bounds == null ? List.of("-", "-") : List.of(bounds.min(), bounds.max()));
            }
            if (cordoned) {
                row.add(pool.cordoned());
            }
            table.row(row.toArray());
        }
        table.print(out);
        pools.stream()
                .filter(pool -> pool.manager() != null)
                .forEach(pool -> out.println(PlainText.line(
                        "Pool " + pool.name() + " is left alone, as " + pool.manager() + " replaces its nodes.")));
    }

    public static void fill(ArrayNode array, List<PoolState> pools) {
        for (PoolState pool : pools) {
            ObjectNode json = array.addObject();
            if (pool.bounds() != null) {
                json.put("min", pool.bounds().min()).put("max", pool.bounds().max());
            }
            var versions = json.put("name", pool.name())
                    .put("status", pool.status())
                    .put("nodes", pool.nodes())
                    .put("outdated", pool.outdated())
                    .put("ready", pool.ready())
                    .put("cordoned", pool.cordoned())
                    .putArray("versions");
            pool.versions().forEach(version -> versions.add(version.toString()));
        }
    }
}
