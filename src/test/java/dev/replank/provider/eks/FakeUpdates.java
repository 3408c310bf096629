package dev.replank.provider.eks;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.provider.contract.FakeServer;
import dev.replank.provider.contract.FakeServer.Answered;
import dev.replank.provider.contract.FakeServer.Asked;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** EKS's updates, of which a node group, or the cluster under the empty name, has one at a time. */
final class FakeUpdates {
    private record Entry(String group, String token, ObjectNode json) {}

    /** Makes the next update fail with these errors. */
    volatile List<Map<String, Object>> doom = List.of();

    /** For this many requests, no update is known yet. */
    volatile int unknownFor;

    private final FakeInstances fleet;
    private final Map<String, Entry> entries = new LinkedHashMap<>();

    FakeUpdates(FakeInstances fleet) {
        this.fleet = fleet;
    }

    static List<Map<String, Object>> failure(String code, String message, String resource) {
        return List.of(Map.of("errorCode", code, "errorMessage", message, "resourceIds", List.of(resource)));
    }

    /** The work gives the update's errors. */
    synchronized Answered start(String group, String type, Asked asked, Supplier<List<Map<String, Object>>> work) {
        assertThat(asked.json().path("force").asBoolean()).as("force").isFalse();
        String token = asked.json().path("clientRequestToken").asText();
        assertThat(token).hasSizeBetween(33, 126);
        for (Entry entry : entries.values()) {
            if (entry.token().equals(token)) {
                return FakeEks.ok("update", entry.json());
            }
        }
        if (isBusy(group) || isBusy("")) {
            return FakeEks.error(409, "ResourceInUseException", "An update is in progress");
        }
        String id = "update-" + (entries.size() + 1);
        ObjectNode json = FakeServer.JSON
                .createObjectNode()
                .put("id", id)
                .put("type", type)
                .put("status", "InProgress");
        entries.put(id, new Entry(group, token, json));
        Answered accepted = FakeEks.ok("update", json);
        List<Map<String, Object>> fate = doom;
        doom = List.of();
        fleet.later(() -> end(json, fate.isEmpty() ? work.get() : fate));
        return accepted;
    }

    synchronized Answered describe(String group, String id) {
        int lag = unknownFor;
        unknownFor = Math.max(0, lag - 1);
        Entry entry = entries.get(id);
        return lag > 0 || entry == null || !entry.group().equals(group)
                ? FakeEks.error(404, "ResourceNotFoundException", "No update found")
                : FakeEks.ok("update", entry.json());
    }

    synchronized List<String> of(String group) {
        return entries.keySet().stream()
                .filter(id -> entries.get(id).group().equals(group))
                .toList();
    }

    synchronized boolean isBusy(String group) {
        return of(group).stream()
                .anyMatch(id -> entries.get(id).json().get("status").asText().equals("InProgress"));
    }

    private synchronized void end(ObjectNode json, List<Map<String, Object>> errors) {
        json.put("status", errors.isEmpty() ? "Successful" : "Failed")
                .set("errors", FakeServer.JSON.valueToTree(errors));
    }

    /** The name under which an add-on's updates are kept. */
    static String ofAddOn(String name) {
        return "add-on/" + name;
    }

    /** Whose updates the request is about. */
    static String subjectOf(Asked asked) {
        return asked.query().containsKey("addonName")
                ? ofAddOn(asked.query().get("addonName"))
                : asked.query().getOrDefault("nodegroupName", "");
    }

    synchronized boolean lastFailed(String group) {
        List<String> ids = of(group);
        return !ids.isEmpty()
                && entries.get(ids.get(ids.size() - 1))
                        .json()
                        .get("status")
                        .asText()
                        .equals("Failed");
    }
}
