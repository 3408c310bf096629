package dev.replank.provider.karpenter;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;

/** The status conditions of one of Karpenter's objects. */
record Conditions(JsonNode object) {
    boolean isTrue(String type) {
        return find(type).path("status").asText().equals("True");
    }

    boolean isFalse(String type) {
        return find(type).path("status").asText().equals("False");
    }

    /** Karpenter's own words for the condition, in brackets after a space; empty if it has none. */
    String why(String type) {
        JsonNode condition = find(type);
        String words = condition.path("message").asText().isBlank()
                ? condition.path("reason").asText()
                : condition.path("message").asText();
        return words.isBlank() ? "" : " (" + words.strip().replaceAll("[\\p{Cc}\\s]+", " ") + ")";
    }

    private JsonNode find(String type) {
        return object.at("/status/conditions")
                .valueStream()
                .filter(each -> each.path("type").asText().equals(type))
                .findFirst()
                .orElse(MissingNode.getInstance());
    }
}
