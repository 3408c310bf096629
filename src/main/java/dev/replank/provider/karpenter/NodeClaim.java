package dev.replank.provider.karpenter;

import com.fasterxml.jackson.databind.JsonNode;
import dev.replank.cluster.Annotations;
import dev.replank.cluster.Ref;
import dev.replank.kube.codec.Json;
import java.util.Map;
import java.util.stream.Stream;

/** Karpenter's request for one machine. */
record NodeClaim(JsonNode json) {
    String name() {
        return json.at("/metadata/name").asText();
    }

    String uid() {
        return json.at("/metadata/uid").asText();
    }

    Ref ref() {
        return new Ref("NodeClaim", "", name());
    }

    String pool() {
        return json.at("/metadata/labels").path(KarpenterProvider.POOL_LABEL).asText();
    }

    /** Empty until it has registered. */
    String node() {
        return json.at("/status/nodeName").asText();
    }

    String image() {
        return json.at("/status/imageID").asText();
    }

    /** A missing node until it has launched. */
    JsonNode capacity() {
        return json.at("/status/capacity");
    }

    Map<String, String> annotations() {
        return Json.texts(json.at("/metadata/annotations"));
    }

    boolean isDeleting() {
        return json.path("metadata").hasNonNull("deletionTimestamp");
    }

    /** Whether it still bears the hold that replank made it with. */
    boolean isHeld() {
        return annotations().containsKey(Annotations.UNDO);
    }

    boolean isRegistered() {
        return conditions().isTrue("Registered") && !node().isEmpty();
    }

    boolean isInitialized() {
        return isRegistered() && conditions().isTrue("Initialized");
    }

    boolean isDrifted() {
        return conditions().isTrue("Drifted");
    }

    /** The first step of its start that is not done, as a clause. */
    String progress() {
        String step = Stream.of("Launched", "Registered")
                .filter(each -> !conditions().isTrue(each))
                .findFirst()
                .orElse("Initialized");
        return "it is not " + step + conditions().why(step);
    }

    private Conditions conditions() {
        return new Conditions(json);
    }
}
