package dev.replank.cli.render;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Version;
import dev.replank.plan.Plan;
import dev.replank.rules.Fault;
import dev.replank.rules.Finding;
import dev.replank.rules.PoolState;
import dev.replank.text.Words;
import dev.replank.upgrade.ClusterStatus;
import dev.replank.upgrade.HealthCheck;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a fleet's table says of one cluster.
 *
 * @param cells by heading, those between the status and the note
 * @param needsDetail whether the cluster's usual text follows the table
 */
public record FleetRow(String status, Map<String, String> cells, String note, boolean needsDetail) {
    private static final int NAMED = 2;

    public static FleetRow of(String status, String note) {
        return new FleetRow(status, Map.of(), note, false);
    }

    public static FleetRow of(ClusterStatus status) {
        List<PoolState> pools = status.pools();
        Map<String, String> cells = cells(status.controlPlane());
        cells.put(
                "NODES",
                String.valueOf(pools.stream().mapToInt(PoolState::nodes).sum()));
        cells.put("NEEDUPDATE", String.valueOf(outdated(pools)));
        cells.put(
                "VERSIONS",
                pools.stream()
                        .flatMap(pool -> pool.versions().stream())
                        .distinct()
                        .sorted(Version.OLDEST_FIRST)
                        .map(Version::toString)
                        .collect(Collectors.joining(",")));
        Upgrade upgrade = status.upgrade();
        if (upgrade != null) {
            String message = upgrade.status().message();
            UpgradeStatus.Phase phase = upgrade.status().phase();
            boolean abandoned = (phase == UpgradeStatus.Phase.RUNNING || phase == UpgradeStatus.Phase.FINISHING)
                    && Objects.requireNonNull(status.handover()).driver().isAbsent();
            return new FleetRow(
                    abandoned ? "no-driver" : Words.of(phase),
                    cells,
                    upgrade.ref() + (message.isEmpty() ? " is unfinished." : ": " + message),
                    true);
        }
        int released = status.view().releasedPods().size();
        boolean unready = pools.stream().anyMatch(pool -> pool.ready() + pool.outdated() < pool.nodes());
        String word = unready ? "not-ready" : outdated(pools) > 0 ? "needs-update" : "ready";
        return new FleetRow(
                word, cells, released == 0 ? "" : Words.count(released, "pod") + " released.", released > 0);
    }

    public static FleetRow of(HealthCheck health) {
        Map<String, String> cells = cells(health.controlPlane);
        cells.put("FAULTS", String.valueOf(health.faults.size()));
        if (health.faults.isEmpty()) {
            return new FleetRow(
                    "healthy",
                    cells,
                    health.notChecked.isEmpty() ? "" : "Not checked: " + String.join("; ", health.notChecked) + ".",
                    false);
        }
        List<String> faults = health.faults.stream()
                .map(fault -> fault.object() + " (" + Words.of(fault.code()) + ")")
                .toList();
        Fault gravest = health.faults.get(0);
        return health.controlPlane == null && gravest.code() == Fault.Cause.API_SERVER
                ? of("unreachable", gravest.message())
                : new FleetRow("unhealthy", cells, Words.some(faults, NAMED), true);
    }

    /** The blockers are those that count for this command. The failures are the codes of {@code --fail-on} that were found. */
    public static FleetRow of(Plan plan, List<Finding> blockers, List<String> failures) {
        Map<String, String> cells = cells(plan.controlPlane());
        cells.put("NEEDUPDATE", String.valueOf(outdated(plan.pools())));
        cells.put(
                "WARNINGS",
                String.valueOf(plan.findingGroups().stream()
                        .filter(group -> !group.summary().blocks())
                        .count()));
        cells.put("DOWN", String.valueOf(plan.forecast().downtime().size()));
        cells.put(
                "TIME",
                plan.forecast().time().isZero()
                        ? "-"
                        : PlanText.roughly(plan.forecast().time()));
        if (!blockers.isEmpty()) {
            Finding first = blockers.get(0);
            String more = blockers.size() == 1 ? "" : " And " + (blockers.size() - 1) + " more.";
            return new FleetRow(
                    "blocked", cells, first.object() + " (" + first.code() + "). " + first.message() + more, true);
        }
        if (!failures.isEmpty()) {
            return new FleetRow("blocked", cells, "It warns of " + String.join(", ", failures) + " (--fail-on).", true);
        }
        Upgrade resumes = plan.resumes();
        return new FleetRow(
                plan.verdict() == Plan.Verdict.UP_TO_DATE ? "up-to-date" : "ready",
                cells,
                resumes == null ? "" : "It resumes " + resumes.ref() + ".",
                false);
    }

    /** A plan of one namespace says nothing of the whole cluster. */
    public FleetRow within(@Nullable String namespace) {
        if (namespace == null) {
            return this;
        }
        Map<String, String> kept = new LinkedHashMap<>(cells);
        kept.keySet().retainAll(Set.of("WARNINGS", "DOWN"));
        return new FleetRow(status, kept, note, needsDetail);
    }

    public FleetRow withNote(String changed) {
        return new FleetRow(status, cells, changed, needsDetail);
    }

    /** One line for each context, in the map's order. */
    public static void print(PrintWriter out, Map<String, FleetRow> rows) {
        List<List<String>> lines = lines(rows);
        Table table = new Table(lines.get(0).toArray(String[]::new));
        lines.stream().skip(1).forEach(line -> table.row(line.toArray()));
        table.print(out);
    }

    public static void printMarkdown(PrintWriter out, Map<String, FleetRow> rows) {
        List<List<String>> lines = lines(rows);
        out.println("| " + String.join(" | ", lines.get(0)) + " |");
        out.println("|" + "---|".repeat(lines.get(0).size()));
        lines.stream()
                .skip(1)
                .forEach(line -> out.println(
                        line.stream().map(PlanMarkdown::cell).collect(Collectors.joining(" | ", "| ", " |"))));
    }

    public static ArrayNode json(Map<String, FleetRow> rows) {
        ArrayNode json = JsonNodeFactory.instance.arrayNode();
        rows.forEach((context, row) -> json.addObject()
                .put("context", context)
                .put("status", row.status)
                .put("note", row.note));
        return json;
    }

    /** The headings, and then the cells of each row. */
    private static List<List<String>> lines(Map<String, FleetRow> rows) {
        List<String> headings = rows.values().stream()
                .flatMap(row -> row.cells.keySet().stream())
                .distinct()
                .toList();
        List<List<String>> lines = new ArrayList<>();
        lines.add(line("CONTEXT", "STATUS", headings.stream(), "NOTE"));
        rows.forEach((context, row) -> lines.add(line(
                context,
                row.status,
                headings.stream().map(heading -> row.cells.getOrDefault(heading, "-")),
                row.note.isEmpty() ? "-" : row.note)));
        return lines;
    }

    private static List<String> line(String context, String status, Stream<String> cells, String note) {
        return Stream.concat(Stream.concat(Stream.of(context, status), cells), Stream.of(note))
                .toList();
    }

    private static Map<String, String> cells(@Nullable Version controlPlane) {
        Map<String, String> cells = new LinkedHashMap<>();
        cells.put("CONTROLPLANE", Objects.toString(controlPlane, "-"));
        return cells;
    }

    private static int outdated(List<PoolState> pools) {
        return pools.stream().mapToInt(PoolState::outdated).sum();
    }
}
