package dev.replank.cli.render;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.api.ControlPlaneStatus;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeStatus;
import dev.replank.kube.UpgradeResource;
import dev.replank.kube.codec.UpgradeJson;
import dev.replank.text.Durations;
import dev.replank.text.Words;
import dev.replank.upgrade.History;
import java.io.PrintWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Past upgrades, for people and for scripts. A field of the JSON is never renamed or removed. */
public record HistoryPrinter(History history) {

    public void print(PrintWriter out, List<UpgradeResource> shown) {
        Table table = new Table("NAME", "CREATED", "TOOK", "PHASE", "BY", "FROM", "REQUEST");
        for (UpgradeResource resource : shown) {
            Upgrade upgrade = resource.upgrade();
            Instant ended = endOf(resource);
            table.row(
                    resource.ref().name(),
                    resource.created(),
                    ended == null
                            ? ""
                            : Durations.format(
                                    Durations.longer(Duration.ZERO, Duration.between(resource.created(), ended))),
                    resource.phase(),
                    makerOf(resource),
                    upgrade == null || upgrade.spec().target().isLateRollback() ? "" : from(upgrade),
                    upgrade == null ? "cannot be read: " + resource.flaw() : request(upgrade));
        }
        table.print(out);
    }

    public ObjectNode json(String context, List<UpgradeResource> shown) {
        ObjectNode json = JsonNodeFactory.instance.objectNode().put("context", context);
        ArrayNode entries = json.putArray("upgrades");
        for (UpgradeResource resource : shown) {
            Upgrade upgrade = resource.upgrade();
            ObjectNode entry = entries.addObject()
                    .put("name", resource.ref().name())
                    .put("created", resource.created().toString())
                    .put("ended", Objects.toString(endOf(resource), null))
                    .put("madeBy", makerOf(resource));
            if (upgrade == null) {
                entry.put("phase", "unreadable").put("message", resource.flaw());
            } else {
                fill(entry, upgrade);
            }
        }
        return json;
    }

    private void fill(ObjectNode entry, Upgrade upgrade) {
        UpgradeStatus status = upgrade.status();
        ControlPlaneStatus controlPlane =
                status.movesControlPlane() ? status.stage().controlPlane() : null;
        entry.put("phase", Words.of(status.phase()))
                .put("message", status.message())
                .put("rollbackOf", upgrade.spec().target().rollbackOf())
                .put("rolledBackBy", history.rolledBackBy(upgrade).orElse(null))
                .put(
                        "controlPlaneFrom",
                        controlPlane == null ? null : controlPlane.from().toString());
        ArrayNode pools = entry.putArray("pools");
        poolsOf(upgrade)
                .forEach(pool -> pools.addObject()
                        .put("name", pool.name())
                        .put("size", pool.size())
                        .put("version", pool.version().toString())
                        .put("image", pool.image()));
        entry.set("spec", UpgradeJson.spec(upgrade.spec()));
    }

    private String request(Upgrade upgrade) {
        return Commands.title(upgrade.spec())
                + history.rolledBackBy(upgrade)
                        .map(name -> " (taken back by " + name + ")")
                        .orElse("");
    }

    private static String from(Upgrade upgrade) {
        return poolsOf(upgrade)
                .map(pool -> pool.version() + (pool.image().isEmpty() ? "" : "/" + pool.image()))
                .distinct()
                .collect(Collectors.joining(","));
    }

    private static Stream<UpgradeStatus.Pool> poolsOf(Upgrade upgrade) {
        return Stream.ofNullable(upgrade.status().start()).flatMap(start -> start.pools().stream());
    }

    private static @Nullable Instant endOf(UpgradeResource resource) {
        Upgrade upgrade = resource.upgrade();
        return upgrade != null && upgrade.finished() ? upgrade.lastTransitionTime() : null;
    }

    private static String makerOf(UpgradeResource resource) {
        return resource.madeByCommandLine() ? "command" : "manifest";
    }
}
