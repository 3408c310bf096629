package dev.replank.prometheus;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.replank.text.PlainText;
import dev.replank.text.Redactor;
import dev.replank.text.Words;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A reply of {@code /api/v1/query}, read as a stream so that the start of a huge one still shows its first series. All
 * of its text is untrusted.
 */
final class Answer {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final int MOST_SERIES = 3;
    private static final int LONGEST_VALUE = 80;

    /** Every field but the series. */
    private final ObjectNode fields = JSON.createObjectNode();

    private final List<JsonNode> firstSeries = new ArrayList<>();
    private int count;
    private boolean hasResult;
    private boolean whole;

    Answer(byte[] body) {
        try (JsonParser parser = JSON.createParser(body)) {
            whole = parser.nextToken() == JsonToken.START_OBJECT && readObject(parser);
        } catch (IOException cutShortOrNotJson) {
            whole = false;
        }
    }

    private boolean readObject(JsonParser parser) throws IOException {
        while (parser.nextToken() == JsonToken.FIELD_NAME) {
            String name = parser.currentName();
            JsonToken value = parser.nextToken();
            if (name.equals("data") && value == JsonToken.START_OBJECT) {
                readObject(parser);
            } else if (name.equals("result") && value == JsonToken.START_ARRAY) {
                hasResult = true;
                while (parser.nextToken() != JsonToken.END_ARRAY) {
                    JsonNode series = JSON.readTree(parser);
                    if (series.isObject() && count++ < MOST_SERIES) {
                        firstSeries.add(series);
                    }
                }
            } else {
                fields.set(name, JSON.readTree(parser));
            }
        }
        return parser.currentToken() == JsonToken.END_OBJECT;
    }

    boolean hasSeries() {
        return count > 0;
    }

    /** Whether this is all of a successful answer, whatever it holds. */
    boolean succeeded() {
        return whole && hasResult && fields.path("status").asText().equals("success");
    }

    boolean isOfSeries() {
        return Set.of("vector", "matrix").contains(fields.path("resultType").asText());
    }

    boolean rejectsQuery() {
        return fields.path("errorType").asText().equals("bad_data");
    }

    String error() {
        return fields.path("errorType").isTextual() ? fields.path("error").asText() : "";
    }

    /** Why series may be missing, or null. Some versions list their remarks on a query's style among the warnings. */
    @Nullable
    String gap() {
        for (JsonNode warning : fields.path("warnings")) {
            if (!warning.asText().startsWith("PromQL info:")) {
                return warning.asText();
            }
        }
        return fields.path("isPartial").asBoolean() ? "isPartial is set" : null;
    }

    /** As in {@code 2 series: errors{app="cart"} = 0.3, errors{app="pay"} = 0.1}. */
    String describe(boolean asAlerts) {
        String number =
                (whole ? "" : "at least ") + (asAlerts ? Words.count(count, "firing alert") : count + " series");
        return firstSeries.stream()
                .map(series -> describe(series, asAlerts))
                .collect(Collectors.joining(", ", number + ": ", count > MOST_SERIES ? ", ..." : ""));
    }

    private static String describe(JsonNode series, boolean asAlert) {
        JsonNode labels = series.path("metric");
        Set<String> implied = asAlert ? Set.of("__name__", "alertname", "alertstate") : Set.of("__name__");
        String pairs = labels.properties().stream()
                .filter(label -> !implied.contains(label.getKey()))
                .map(label -> label.getKey() + "="
                        + new TextNode(excerpt(label.getValue().asText(), LONGEST_VALUE)))
                .collect(Collectors.joining(",", "{", "}"));
        String value = series.path("value").path(1).asText();
        return excerpt(labels.path(asAlert ? "alertname" : "__name__").asText() + pairs, 3 * LONGEST_VALUE)
                + (asAlert || value.isEmpty() ? "" : " = " + excerpt(value, LONGEST_VALUE));
    }

    /** One short line, with no control character and no URL's login or query. */
    static String excerpt(String text, int longest) {
        String line = Redactor.line(PlainText.line(text)).strip();
        return line.codePointCount(0, line.length()) > longest
                ? line.substring(0, line.offsetByCodePoints(0, longest)) + "..."
                : line;
    }
}
