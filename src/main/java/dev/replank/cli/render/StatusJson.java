package dev.replank.cli.render;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.api.BlueGreenStatus;
import dev.replank.api.ControlPlaneStatus;
import dev.replank.api.NodeUpgrade;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Pod;
import dev.replank.engine.Wait;
import dev.replank.kube.Driver;
import dev.replank.provider.AvailableVersions;
import dev.replank.text.Words;
import dev.replank.upgrade.ClusterStatus;
import dev.replank.upgrade.Handover;
import dev.replank.upgrade.providers.ProviderReport;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What {@code status -o json} prints. Scripts read it, so a field is never renamed or removed. */
public final class StatusJson {
    private StatusJson() {}

    public static ObjectNode of(String context, ClusterStatus status) {
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        json.put("context", context).put("controlPlane", status.controlPlane().toString());
        PoolTable.fill(json.putArray("pools"), status.pools());
        Upgrade upgrade = status.upgrade();
        if (upgrade == null) {
            json.putNull("upgrade");
        } else {
            UpgradeStatus upgradeStatus = upgrade.status();
            ObjectNode entry = json.putObject("upgrade")
                    .put("name", upgrade.name())
                    .put("phase", Words.of(upgradeStatus.phase()))
                    .put("message", upgradeStatus.message())
                    .put("paused", upgrade.spec().controls().paused())
                    .put("rollingBack", upgradeStatus.rollingBack());
            ControlPlaneStatus controlPlane = upgradeStatus.stage().controlPlane();
            entry.put("controlPlane", controlPlane == null ? null : Words.of(controlPlane.step()));
            BlueGreenStatus blueGreen = upgradeStatus.stage().blueGreen();
            if (blueGreen != null) {
                UpgradeText.fillBlueGreen(entry.putObject("blueGreen"), status.view(), upgrade, blueGreen);
            }
            entry.put("reason", upgradeStatus.reason() == null ? null : Words.of(upgradeStatus.reason()));
            fill(
                    entry,
                    new HandoverText(
                            upgrade,
                            Objects.requireNonNull(status.handover()),
                            status.view().invocation()));
            ArrayNode forced = entry.putArray("forced");
            upgradeStatus.forced().forEach(pod -> forced.add(pod.path()));
            ArrayNode turns = entry.putArray("turns");
            for (NodeUpgrade open : upgradeStatus.turns()) {
                turns.addObject().put("node", open.node()).put("step", Words.of(open.step()));
            }
            ArrayNode waits = entry.putArray("waits");
            for (Wait wait : status.waits()) {
                waits.addObject()
                        .put("node", wait.node())
                        .put("object", wait.subject().toString())
                        .put("reason", StatusText.reasonOf(wait));
            }
        }
        ArrayNode cordoned = json.putArray("cordoned");
        status.cordoned()
                .forEach(node -> cordoned.addObject()
                        .put("node", node.name())
                        .put("byUpgrade", StatusText.isCordonedByReplank(node)));
        ArrayNode released = json.putArray("released");
        for (Pod pod : status.view().releasedPods()) {
            released.addObject().put("pod", pod.ref().path()).put("node", pod.node());
        }
        return json;
    }

    public static ObjectNode withAvailable(
            ObjectNode status, ProviderReport report, @Nullable AvailableVersions available) {
        if (available != null) {
            ObjectNode json = status.putObject("available");
            json.put("platform", report.where()).put("remark", available.remark());
            available.controlPlane().forEach(json.putArray("controlPlane")::add);
            available.nodes().forEach(json.putArray("nodes")::add);
            available.images().forEach(json.putObject("images")::put);
        }
        return status;
    }

    private static void fill(ObjectNode upgrade, HandoverText text) {
        Handover handover = text.handover();
        Driver driver = handover.driver();
        upgrade.put("stoppedAt", handover.haltedAt().isEmpty() ? null : handover.haltedAt())
                .put("blocked", handover.blocked());
        upgrade.putObject("driver")
                .put("state", Words.of(driver.state()))
                .put("name", driver.name())
                .put("operator", handover.operated())
                .put("lastAlive", Objects.toString(driver.lastAlive(), null));
        NextSteps next = text.next();
        if (next == null) {
            upgrade.putNull("next");
        } else {
            ArrayNode placeholders = upgrade.putObject("next")
                    .put("forward", next.forward())
                    .put("back", next.back())
                    .put("needsPrometheus", next.asksPrometheus())
                    .putArray("placeholders");
            text.placeholders().forEach(placeholders::add);
        }
    }
}
