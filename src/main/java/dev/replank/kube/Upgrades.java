package dev.replank.kube;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.api.ResourceField;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Kind;
import dev.replank.cluster.cache.Store;
import dev.replank.kube.client.ApiPaths;
import dev.replank.kube.client.Connection;
import dev.replank.kube.client.DaemonThreads;
import dev.replank.kube.client.Moment;
import dev.replank.kube.client.Reply;
import dev.replank.kube.codec.SpecJson;
import dev.replank.kube.codec.UpgradeJson;
import dev.replank.text.BadInput;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Installs the {@code Upgrade} resource's CRD, creates Upgrades and changes their specs. The {@link Writer} writes their status. */
public record Upgrades(Connection connection) {
    private static final Duration SERVED_WITHIN = Duration.ofSeconds(30);
    private static final Duration PAUSE = Duration.ofMillis(50);

    /** The API server holds a creation for this long, if it comes within this long of the second in which its CRD was established. */
    private static final Duration NEW_CRD_HOLD = Duration.ofSeconds(2);

    private static final String COLLECTION = ApiPaths.collection(Kind.UPGRADE, "");

    /**
     * Installs or updates the CRD and waits until it is served. If the CRD exists, no permission to write it is needed.
     *
     * @return if the CRD is new, the time by the server's clock until which creating an Upgrade would be held; else null
     */
    public @Nullable Instant install() {
        String path = ApiPaths.CRDS + "/" + ApiPaths.UPGRADE_CRD + "?fieldManager=replank&force=true";
        Reply applied = connection.patch(path, Connection.Patch.APPLY, UpgradeJson.crd());
        Reply served = probe();
        if (!applied.succeeded() && (applied.code() != 403 || served.code() == 404)) {
            throw applied.error("install CustomResourceDefinition " + ApiPaths.UPGRADE_CRD);
        }
        Moment began = Moment.now();
        while ((served.code() == 404 || served.code() == 429) && !began.isOlderThan(SERVED_WITHIN)) {
            DaemonThreads.pause(PAUSE);
            served = probe();
        }
        served.require("list upgrades");
        Instant established = served.date();
        return applied.code() == 201 && established != null ? established.plus(NEW_CRD_HOLD) : null;
    }

    /** Waits for the time that {@link #install} gave, which is never longer than to be held. */
    public Upgrade create(UpgradeSpec spec, @Nullable Instant heldUntil) {
        Moment began = Moment.now();
        while (heldUntil != null
                && !began.isOlderThan(NEW_CRD_HOLD)
                && connection.serverTime().isBefore(heldUntil)) {
            DaemonThreads.pause(PAUSE.multipliedBy(2));
        }
        return create(spec);
    }

    public Upgrade create(UpgradeSpec spec) {
        String prefix = (spec.target().isLateRollback() ? "rollback-" : "upgrade-")
                + DateTimeFormatter.BASIC_ISO_DATE.format(LocalDate.now(ZoneOffset.UTC)) + "-";
        ObjectNode manifest = UpgradeJson.manifest(prefix, spec);
        manifest.withObjectProperty("metadata").put("generateName", prefix).remove("name");
        // An older definition, which this user may not update, drops the fields that it lacks without a word.
        UpgradeSpec kept = read(connection
                        .post(COLLECTION + "?dryRun=All", manifest)
                        .require("create an Upgrade"))
                .spec();
        if (!kept.sameJobAs(spec)) {
            throw new BadInput(
                    "the cluster's CustomResourceDefinition " + ApiPaths.UPGRADE_CRD
                            + " is too old to hold this request. Have someone who may update it apply the chart's crds/upgrades.yaml.");
        }
        return read(connection.post(COLLECTION, manifest).require("create an Upgrade"));
    }

    /** The upgrade that is unfinished now, or null. */
    public @Nullable Upgrade unfinished() {
        Store store = new Lister(connection).read(Set.of(Kind.UPGRADE), Set.of());
        return store.unfinishedUpgrade().orElse(null);
    }

    /** The same, but null too for a user who may not read upgrades, who can still plan. */
    public @Nullable Upgrade unfinishedIfReadable() {
        Store store = new Lister(connection).read(Set.of(), Set.of(Kind.UPGRADE));
        return store.unfinishedUpgrade().orElse(null);
    }

    public Upgrade pause(Upgrade upgrade) {
        return patch(upgrade, "/spec/paused", BooleanNode.TRUE);
    }

    /** Immutable fields that mean the same keep their stored spelling, because the CRD's rule compares their text. */
    public Upgrade replaceSpec(Upgrade upgrade, UpgradeSpec changed) {
        ObjectNode spec = SpecJson.write(changed);
        if (upgrade.spec().sameJobAs(changed)) {
            JsonNode stored = connection.get(ApiPaths.of(upgrade)).require("read " + upgrade.ref());
            List<String> immutable =
                    ResourceField.IMMUTABLE.stream().map(ResourceField::name).toList();
            spec.remove(immutable);
            spec.setAll(stored.withObjectProperty("spec").deepCopy().retain(immutable));
        }
        return patch(upgrade, "/spec", spec);
    }

    private Upgrade patch(Upgrade upgrade, String path, JsonNode value) {
        ArrayNode patch = Reply.JSON.createArrayNode();
        patch.addObject().put("op", "test").put("path", "/metadata/uid").put("value", upgrade.uid());
        patch.addObject().put("op", "add").put("path", path).set("value", value);
        Reply reply = connection.patch(ApiPaths.of(upgrade), Connection.Patch.JSON, patch);
        return read(reply.require("change " + upgrade.ref()));
    }

    /** Asks the server's cache, which is what watches use, and which is ready a moment after the CRD is. */
    private Reply probe() {
        return connection.get(COLLECTION + "?resourceVersion=0");
    }

    private Upgrade read(JsonNode object) {
        return (Upgrade) connection.read(Kind.UPGRADE, object);
    }
}
