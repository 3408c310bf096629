package dev.replank.kube.codec;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.api.HaltReason;
import dev.replank.api.UpgradeStatus;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An Upgrade's {@code status}, as JSON. Empty values are written too, so that a merge patch leaves nothing stale. */
final class UpgradeStatusJson {
    /** Raise it when an older replank would do harm by carrying on from what a newer one wrote. */
    private static final int FORMAT = 1;

    /** The reason is kept in a condition, because an older CRD would prune a new field. */
    static final String HALTED = "Halted";

    /** Before the condition existed, these messages were the only record of why a run had stopped. */
    private static final Map<String, HaltReason> REASONS_BY_OLD_MESSAGE = Map.of(
            "paused", HaltReason.PAUSE_REQUESTED,
            "waiting for complete", HaltReason.AWAITING_COMPLETE,
            "its operator stopped, and the next one carries on", HaltReason.HANDED_OVER);

    private UpgradeStatusJson() {}

    static ObjectNode write(UpgradeStatus status) {
        return ((ObjectNode) ResourceMapper.write(status)).put("formatVersion", FORMAT);
    }

    static UpgradeStatus read(JsonNode json) {
        JsonField status = JsonField.root("status", json);
        // A provider writes its first note before the engine has written any status.
        if (status.isEmpty()
                || status.entries().stream().allMatch(field -> field.key().equals("notes"))) {
            return UpgradeStatus.NONE;
        }
        JsonField format = status.get("formatVersion");
        if (format.count(FORMAT) > FORMAT) {
            throw format.bad(
                    "is " + format.count(FORMAT) + ", so it was written by a newer replank. Use that version.");
        }
        ObjectNode complete = json.deepCopy();
        if (!status.get("stage").present()) {
            complete.putObject("stage");
        }
        UpgradeStatus read = ResourceMapper.read("status", complete, UpgradeStatus.class);
        return read.withPhase(read.phase(), haltReason(status), read.message());
    }

    private static @Nullable HaltReason haltReason(JsonField status) {
        JsonField halted = status.condition(HALTED);
        return halted.present()
                ? halted.get("reason").parse(name -> LeafType.parseState(HaltReason.class, name))
                : REASONS_BY_OLD_MESSAGE.get(status.get("message").text());
    }
}
