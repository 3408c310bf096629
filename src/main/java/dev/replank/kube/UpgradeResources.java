package dev.replank.kube;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.api.Upgrade;
import dev.replank.cluster.Kind;
import dev.replank.engine.Signal;
import dev.replank.kube.client.ApiPaths;
import dev.replank.kube.client.Connection;
import dev.replank.kube.client.Reply;
import dev.replank.kube.codec.Json;
import dev.replank.kube.codec.UpgradeJson;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Lists and watches the cluster's Upgrades, and records on an Upgrade why it is not being carried out. */
public record UpgradeResources(Connection connection) {
    private static final Duration WATCH_SPAN = Duration.ofSeconds(20);

    /** Is called on the watching thread. If a call throws, the watch lists again after a backoff. */
    public interface Listener {
        /** Receives every Upgrade, after each list and each change. */
        void changed(List<UpgradeResource> all);

        /** Must install the CRD, or throw. */
        void crdMissing();

        /** Is called once for each outage. */
        void disconnected(String reason);

        void reconnected();
    }

    public List<UpgradeResource> list() {
        return new Lister(connection).list(Kind.UPGRADE, UpgradeResource::of);
    }

    /** Returns when the thread is interrupted. */
    public void watch(Listener listener) {
        Map<String, UpgradeResource> byUid = new HashMap<>();
        Consumer<Signal> signals = signal -> {
            if (signal instanceof Signal.Disconnected outage) {
                listener.disconnected(outage.reason());
            } else if (signal instanceof Signal.Reconnected) {
                listener.reconnected();
            } else {
                apply(signal, byUid);
                listener.changed(List.copyOf(byUid.values()));
            }
        };
        new Watch(connection, Kind.UPGRADE, () -> listOnceInstalled(listener), UpgradeResource::of, WATCH_SPAN, signals)
                .run();
    }

    private Signal.Listed listOnceInstalled(Listener listener) {
        Signal.Listed listed = new Lister(connection).listed(Kind.UPGRADE, UpgradeResource::of);
        if (listed.version() > 0) {
            return listed;
        }
        listener.crdMissing();
        return new Lister(connection).listed(Kind.UPGRADE, UpgradeResource::of);
    }

    private static void apply(Signal signal, Map<String, UpgradeResource> byUid) {
        if (signal instanceof Signal.Listed listed) {
            byUid.clear();
            listed.objects().forEach(object -> byUid.put(object.uid(), (UpgradeResource) object));
        } else if (signal instanceof Signal.Changed changed) {
            byUid.put(changed.object().uid(), (UpgradeResource) changed.object());
        } else if (signal instanceof Signal.Removed removed) {
            byUid.remove(removed.uid());
        }
    }

    /** Deletes the Upgrade as it was read. False if it has changed since, and so stays. */
    public boolean delete(UpgradeResource resource) {
        ObjectNode options = Json.object();
        options.putObject("preconditions")
                .put("uid", resource.uid())
                .set("resourceVersion", resource.json().at("/metadata/resourceVersion"));
        Reply reply = connection.delete(ApiPaths.of(resource), options);
        if (reply.code() != 409 && reply.code() != 404) {
            reply.require("delete " + resource.ref());
        }
        return reply.code() != 409;
    }

    /** Sets the condition {@code Blocked}. False if the condition was set already, or the Upgrade has changed meanwhile. */
    public boolean block(UpgradeResource resource, String reason, String message) {
        ObjectNode status = UpgradeJson.blocked(resource.json(), reason, message, Instant.now());
        return !status.equals(resource.json().path("status")) && write(resource, status);
    }

    public void unblock(UpgradeResource resource) {
        write(resource, UpgradeJson.unblocked(resource.json()));
    }

    /** Records that the Upgrade's current spec has been tried. */
    public void observe(UpgradeResource resource) {
        write(resource, Json.object().put("observedGeneration", resource.generation()));
    }

    private boolean write(UpgradeResource resource, ObjectNode status) {
        ObjectNode patch = Json.object();
        JsonNode version = resource.json().at("/metadata/resourceVersion");
        patch.putObject("metadata").put("uid", resource.uid()).set("resourceVersion", version);
        patch.set("status", status);
        Reply reply = connection.patch(ApiPaths.of(resource) + "/status", Connection.Patch.MERGE, patch);
        if (reply.code() != 409 && reply.code() != 404) {
            reply.require("write the status of " + resource.ref());
        }
        return reply.succeeded();
    }

    public UpgradeResource read(Upgrade upgrade) {
        return UpgradeResource.of(connection.get(ApiPaths.of(upgrade)).require("read " + upgrade.ref()));
    }
}
