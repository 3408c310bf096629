package dev.replank.upgrade.fleet;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Kind;
import dev.replank.cluster.cache.View;
import dev.replank.kube.Lister;
import dev.replank.kube.client.ApiPaths;
import dev.replank.kube.client.Connection;
import dev.replank.upgrade.ClusterIdentity;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What one cluster remembers of a fleet's upgrade.
 *
 * <p>To {@code --replace-all} and {@code --older-than}, nodes that were just replaced may look outdated again. So a fleet's run marks
 * the Upgrade of each cluster that it takes, and removes the marks once all are done. A complete Upgrade that still has the mark
 * belongs to a run that stopped at a later cluster.
 *
 * @param latest the unfinished Upgrade, else the newest
 */
public record FleetRecord(
        ClusterIdentity identity, @Nullable Upgrade latest) {
    private static final String MARK = "replank.dev/fleet";
    private static final String FORMAT = "v1";

    /** The longest gap within one run. It is under a week, so that a weekly job starts afresh. */
    private static final Duration REMEMBERED = Duration.ofDays(6);

    public static FleetRecord read(Connection connection) {
        View view = new Lister(connection).read(Set.of(Kind.SERVICE), Set.of(Kind.NAMESPACE, Kind.UPGRADE));
        Upgrade newest = view.all(Kind.UPGRADE, Upgrade.class).stream()
                .max(Comparator.comparing((Upgrade each) -> each.meta().created())
                        .thenComparingLong(each -> each.meta().version()))
                .orElse(null);
        return new FleetRecord(
                ClusterIdentity.of(view), view.unfinishedUpgrade().orElse(newest));
    }

    /**
     * The clusters that the run under way has taken, if there is such a run. Counted back from now, it reaches to the first long gap
     * between two marked Upgrades. Any earlier mark was left by a run that nobody carried on.
     */
    public static Set<FleetRecord> takenByRunUnderWay(Collection<FleetRecord> fleet, Instant now) {
        Function<FleetRecord, Upgrade> marked = each -> Objects.requireNonNull(each.marked());
        Function<FleetRecord, Instant> lastActive =
                marked.andThen(upgrade -> upgrade.finished() ? upgrade.endedAt() : now);
        Set<FleetRecord> taken = new HashSet<>();
        Instant began = now;
        for (FleetRecord each : fleet.stream()
                .filter(record -> record.marked() != null)
                .sorted(Comparator.comparing(lastActive).reversed())
                .toList()) {
            if (lastActive.apply(each).plus(REMEMBERED).isAfter(began)) {
                taken.add(each);
                began = Collections.min(List.of(began, marked.apply(each).meta().created()));
            }
        }
        return taken;
    }

    /** Whether only a record, and no node, can show that this request has been carried out. */
    public static boolean isNeededFor(UpgradeSpec spec) {
        return spec.target().replaceAll() || !spec.target().olderThan().isZero();
    }

    public static void mark(Connection connection, Upgrade upgrade) {
        annotate(connection, upgrade, FORMAT);
    }

    public void unmark(Connection connection) {
        Upgrade marked = marked();
        if (marked != null) {
            annotate(connection, marked, null);
        }
    }

    /** The latest Upgrade, if a fleet's run has marked it. */
    private @Nullable Upgrade marked() {
        return latest != null && FORMAT.equals(latest.meta().annotations().get(MARK)) ? latest : null;
    }

    /** The latest Upgrade, if it has carried this request out and a plan would not see that. */
    public @Nullable Upgrade completed(UpgradeSpec spec) {
        return latest != null
                        && isNeededFor(spec)
                        && latest.status().phase() == UpgradeStatus.Phase.COMPLETE
                        && !latest.status().rollingBack()
                        && latest.spec().sameJobAs(spec)
                ? latest
                : null;
    }

    public boolean isSameClusterAs(FleetRecord other) {
        return !Collections.disjoint(
                identity.uids().values(), other.identity.uids().values());
    }

    private static void annotate(Connection connection, Upgrade upgrade, @Nullable String value) {
        ObjectNode patch = JsonNodeFactory.instance.objectNode();
        patch.putObject("metadata")
                .put("uid", upgrade.uid())
                .putObject("annotations")
                .put(MARK, value);
        connection.patch(ApiPaths.of(upgrade), Connection.Patch.MERGE, patch).require("annotate " + upgrade.ref());
    }
}
