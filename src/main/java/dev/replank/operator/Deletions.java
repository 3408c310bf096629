package dev.replank.operator;

import com.fasterxml.jackson.databind.JsonNode;
import dev.replank.api.NodeUpgrade;
import dev.replank.api.Upgrade;
import dev.replank.kube.UpgradeResource;
import dev.replank.rules.pools.BlueGreenPools;
import dev.replank.text.Words;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Logs what an Upgrade that is deleted half-way may leave behind, since its status, the only record of that, goes with it. Unlike the engine's warning, this needs no run and no view of the nodes. */
final class Deletions {
    private final Consumer<String> log;

    /** By UID, the last record of each upgrade that is under way; a readable one, if there has been any. */
    private final Map<String, UpgradeResource> records = new HashMap<>();

    private final Set<String> logged = new HashSet<>();

    Deletions(Consumer<String> log) {
        this.log = log;
    }

    void see(List<UpgradeResource> all) {
        for (UpgradeResource resource : all) {
            if (resource.finished()) {
                records.remove(resource.uid());
            } else if (resource.begun()) {
                records.merge(resource.uid(), resource, (last, now) -> now.upgrade() == null ? last : now);
            }
        }
        Map<String, Boolean> deleting =
                all.stream().collect(Collectors.toMap(UpgradeResource::uid, UpgradeResource::deleting));
        records.forEach((uid, record) -> {
            if (deleting.getOrDefault(uid, true) && logged.add(uid)) {
                report(record);
            }
        });
        records.keySet().retainAll(deleting.keySet());
        logged.retainAll(deleting.keySet());
    }

    private void report(UpgradeResource record) {
        log.accept("Warning: " + record.ref() + " was deleted before it finished."
                + " No later upgrade removes what it added, or restores what it changed.");
        Upgrade upgrade = record.upgrade();
        if (upgrade == null) {
            log.accept("  Its last status was " + record.json().path("status"));
            return;
        }
        upgrade.status().turns().forEach(nodeUpgrade -> log.accept("  " + describe(nodeUpgrade)));
        if (upgrade.spec().isBlueGreen() && upgrade.status().stage().blueGreen() != null) {
            BlueGreenPools pools = BlueGreenPools.of(upgrade);
            log.accept("  Both pools may be left: " + pools.title(BlueGreenPools.Side.BLUE) + " and "
                    + pools.title(BlueGreenPools.Side.GREEN) + ".");
        }
        JsonNode notes = record.json().at("/status/notes");
        if (!notes.isEmpty()) {
            log.accept("  Its platform's notes were " + notes);
        }
    }

    private static String describe(NodeUpgrade nodeUpgrade) {
        String where = "Node " + nodeUpgrade.node() + " was at the step " + Words.of(nodeUpgrade.step()) + ".";
        String pool = " Pool " + nodeUpgrade.old().pool();
        if (nodeUpgrade.procedure().surges()
                && nodeUpgrade.procedure() != NodeUpgrade.Procedure.RENEW
                && !nodeUpgrade.reached(NodeUpgrade.Step.DELETING)) {
            String added = nodeUpgrade.replacement();
            return where + pool + " may have an extra machine"
                    + (added.isEmpty() ? "." : ": " + added + " was added for that node.");
        }
        boolean removed = nodeUpgrade.procedure() == NodeUpgrade.Procedure.REMOVE_FIRST
                && nodeUpgrade.reached(NodeUpgrade.Step.REMOVING);
        return removed && !nodeUpgrade.successor().registered() ? where + pool + " may lack a machine." : where;
    }
}
