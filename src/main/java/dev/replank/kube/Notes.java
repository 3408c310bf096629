package dev.replank.kube;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.api.Upgrade;
import dev.replank.kube.client.ApiPaths;
import dev.replank.kube.client.ClusterError;
import dev.replank.kube.client.Connection;
import dev.replank.kube.client.Reply;
import dev.replank.kube.codec.Json;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What a provider must remember across a crash, kept in {@code status.notes} of the unfinished upgrade and read once.
 * Nothing secret belongs here. Any thread may use it.
 */
public final class Notes {
    private final Connection connection;
    private @Nullable Map<String, String> known;

    /** The UID of the Upgrade that the notes were read from. A later Upgrade must not inherit the notes. */
    private @Nullable String uid;

    public Notes(Connection connection) {
        this.connection = connection;
    }

    /** The notes of any upgrade, finished or not. */
    public static Map<String, String> of(Connection connection, Upgrade upgrade) {
        return read(connection.get(ApiPaths.of(upgrade)).require("read " + upgrade.ref()));
    }

    /** Empty if there is none, as before an upgrade has been created. */
    public synchronized Optional<String> get(String key) {
        return Optional.ofNullable(all().get(key));
    }

    /** The notes whose keys begin so, by the rest of their keys. */
    public synchronized Map<String, String> under(String prefix) {
        Map<String, String> found = new TreeMap<>();
        all().forEach((key, value) -> {
            if (key.startsWith(prefix)) {
                found.put(key.substring(prefix.length()), value);
            }
        });
        return found;
    }

    /**
     * Returns once it is stored. Null removes the note.
     *
     * @throws ClusterError if the API server is away, or the upgrade or the Lease is no longer this driver's
     */
    public synchronized void put(String key, @Nullable String value) {
        if (Objects.equals(all().get(key), value)) {
            return;
        }
        Upgrade upgrade = new Upgrades(connection).unfinished();
        if (upgrade == null || (uid != null && !uid.equals(upgrade.uid()))) {
            throw new ClusterError("Cannot keep a note, as the upgrade has been deleted.");
        }
        if (!LeaseFence.admitsChange()) {
            throw new ClusterError("Cannot keep a note, as the Lease is not certainly held.");
        }
        ObjectNode patch = Json.object();
        patch.putObject("metadata").put("uid", upgrade.uid());
        patch.putObject("status").putObject("notes").put(key, value);
        // A write whose reply is lost may have happened.
        known = null;
        Reply reply = connection.patch(ApiPaths.of(upgrade) + "/status", Connection.Patch.MERGE, patch);
        known = read(reply.require("keep a note in " + upgrade.ref()));
    }

    /** Drops what was read, so that the next use reads the notes again. */
    public synchronized void forget() {
        known = null;
        uid = null;
    }

    private Map<String, String> all() {
        if (known == null) {
            Upgrade upgrade = new Upgrades(connection).unfinishedIfReadable();
            if (uid == null && upgrade != null) {
                uid = upgrade.uid();
            }
            known = upgrade == null ? Map.of() : of(connection, upgrade);
        }
        return known;
    }

    private static Map<String, String> read(JsonNode upgrade) {
        return Json.texts(upgrade.at("/status/notes"));
    }
}
