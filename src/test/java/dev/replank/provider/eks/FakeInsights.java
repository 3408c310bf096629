package dev.replank.provider.eks;

import com.fasterxml.jackson.databind.JsonNode;
import dev.replank.provider.contract.FakeServer.Answered;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/** EKS's upgrade insights, after the API's reference. */
public final class FakeInsights {
    private final List<Map<String, Object>> all = new CopyOnWriteArrayList<>();

    /** The status is PASSING, WARNING, ERROR or UNKNOWN. */
    public void add(String name, String minor, String status, String reason) {
        all.add(Map.of(
                "id",
                Integer.toString(all.size()),
                "name",
                name,
                "category",
                "UPGRADE_READINESS",
                "kubernetesVersion",
                minor,
                "lastRefreshTime",
                1_767_225_600,
                "insightStatus",
                Map.of("status", status, "reason", reason)));
    }

    List<?> matching(JsonNode filter) {
        return all.stream()
                .filter(each -> admits(filter.path("categories"), each.get("category"))
                        && admits(filter.path("kubernetesVersions"), each.get("kubernetesVersion")))
                .toList();
    }

    Answered describe(String id) {
        Map<String, Object> insight = new HashMap<>(all.get(Integer.parseInt(id)));
        insight.put("recommendation", "Update the clients.");
        insight.put(
                "resources",
                List.of(Map.of(
                        "kubernetesResourceUri",
                        "/apis/old/v1beta1/things",
                        "insightStatus",
                        insight.get("insightStatus"))));
        return FakeEks.ok("insight", insight);
    }

    private static boolean admits(JsonNode values, Object value) {
        return values.isEmpty()
                || values.valueStream().anyMatch(each -> each.asText().equals(value));
    }
}
