package dev.replank.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.replank.model.Version;
import dev.replank.rules.PoolState;
import java.io.PrintWriter;
import java.util.List;
import java.util.stream.Collectors;

/** The table of pools that {@code status} and every plan begin with. */
final class PoolTable {
    private PoolTable() {}

    static void print(PrintWriter out, List<PoolState> pools) {
        Table table = new Table("NAME", "STATUS", "NEEDUPDATE", "READY", "NODES", "VERSIONS");
        for (PoolState pool : pools) {
            String versions = pool.versions().stream().map(Version::toString).collect(Collectors.joining(","));
            table.row(pool.name(), pool.status(), pool.outdated(), pool.ready(), pool.nodes(), versions);
        }
        table.print(out);
        pools.stream()
                .filter(pool -> pool.manager() != null)
                .forEach(pool -> out.println(Terminal.plain(
                        "Pool " + pool.name() + " is left alone, as " + pool.manager() + " replaces its nodes.")));
    }

    static void fill(ArrayNode array, List<PoolState> pools) {
        for (PoolState pool : pools) {
            var versions = array.addObject()
                    .put("name", pool.name())
                    .put("status", pool.status())
                    .put("nodes", pool.nodes())
                    .put("outdated", pool.outdated())
                    .put("ready", pool.ready())
                    .putArray("versions");
            pool.versions().forEach(version -> versions.add(version.toString()));
        }
    }
}
