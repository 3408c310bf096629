package dev.replank.bench;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import java.util.TreeMap;

/** What the API server's audit log says of one user. A watch counts once each time that it is opened. */
record ApiCalls(Map<String, Integer> byKind, int mostAtOnce, int evictions) {

    static ApiCalls read(Path log) throws IOException {
        var json = new ObjectMapper();
        var byKind = new TreeMap<String, Integer>();
        int evictions = 0;
        var changes = new TreeMap<Instant, Integer>();
        for (String line : Files.readAllLines(log)) {
            JsonNode call = json.readTree(line);
            String verb = call.path("verb").asText();
            boolean watch = verb.equals("watch");
            if (call.path("stage").asText().equals(watch ? "ResponseStarted" : "ResponseComplete")) {
                String part = call.at("/objectRef/subresource").asText();
                byKind.merge(
                        watch
                                ? verb
                                : verb + " " + call.at("/objectRef/resource").asText("other")
                                        + (part.isEmpty() ? "" : "/" + part),
                        1,
                        Integer::sum);
                if (part.equals("eviction") && call.at("/responseStatus/code").asInt() == 201) {
                    evictions++;
                }
                if (!watch) {
                    changes.merge(
                            Instant.parse(call.path("requestReceivedTimestamp").asText()), 1, Integer::sum);
                    changes.merge(Instant.parse(call.path("stageTimestamp").asText()), -1, Integer::sum);
                }
            }
        }
        int open = 0;
        int most = 0;
        for (int change : changes.values()) {
            open += change;
            most = Math.max(most, open);
        }
        return new ApiCalls(byKind, most, evictions);
    }

    int total() {
        return byKind.values().stream().mapToInt(Integer::intValue).sum();
    }
}
