package dev.replank.kube.snapshot;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLParser;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The tokens of one JSON value or YAML document, and trees made of parts of it. */
record Tokens(JsonParser parser, long firstLine, DumpLimits limits) {
    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

    /** The parser also takes a commit such as 123e4567 for a number. kubectl does not, and so prints it unquoted. */
    private static final Pattern PLAIN_NUMBER = Pattern.compile("-?\\d{1,18}(\\.\\d{1,18})?");

    JsonToken next() throws IOException {
        JsonToken token = parser.nextToken();
        if (token == null) {
            throw new MalformedDump("it is cut short. " + MalformedDump.AGAIN);
        }
        if (parser instanceof YAMLParser yaml
                && (yaml.isCurrentAlias() || (token == JsonToken.FIELD_NAME && key().equals("<<")))) {
            throw new MalformedDump(
                    line(),
                    "replank does not follow YAML aliases and merges. Write them out, as yq 'explode(.)' does.");
        }
        return token;
    }

    String key() throws IOException {
        return parser.currentName();
    }

    /** The line of the current token, in the file. */
    long line() {
        return firstLine + parser.currentTokenLocation().getLineNr() - 1;
    }

    /** The value that starts at the current token. */
    JsonNode tree() throws IOException {
        return tree(parser.currentToken(), null, 1);
    }

    /**
     * A List's item, without the fields that nothing reads. Those that come before its kind are all kept.
     *
     * @param kind what the List says that its items are, or empty
     */
    JsonNode item(String kind) throws IOException {
        return tree(parser.currentToken(), AllowList.forReading(kind), 0);
    }

    /** A value of the wrong shape passes the filter, so that the object's reader can name the field. */
    private JsonNode tree(JsonToken token, @Nullable FieldFilter filter, int depth) throws IOException {
        checkNesting(depth);
        return switch (token) {
            case START_OBJECT -> object(filter, depth);
            case START_ARRAY -> array(filter, depth);
            case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> number(token);
            case VALUE_TRUE, VALUE_FALSE -> NODES.booleanNode(token == JsonToken.VALUE_TRUE);
            case VALUE_NULL -> NODES.nullNode();
            default -> NODES.textNode(parser.getText());
        };
    }

    private JsonNode object(@Nullable FieldFilter given, int depth) throws IOException {
        ObjectNode object = NODES.objectNode();
        FieldFilter filter = given;
        while (next() == JsonToken.FIELD_NAME) {
            String key = key();
            UnaryOperator<JsonNode> rule = filter == null ? FieldFilter.WHOLE : filter.rule(key);
            if (rule == null) {
                skipValue(depth);
            } else if (object.replace(key, tree(next(), FieldFilter.of(rule), depth + 1)) != null) {
                throw new MalformedDump(
                        line(), "a key appears twice in one object. Remove one, or take the dump again.");
            } else if (depth == 0 && key.equals("kind")) {
                filter = AllowList.forReading(object.path(key).asText());
            }
        }
        return object;
    }

    private JsonNode array(@Nullable FieldFilter filter, int depth) throws IOException {
        ArrayNode array = NODES.arrayNode();
        for (JsonToken token = next(); token != JsonToken.END_ARRAY; token = next()) {
            array.add(tree(token, filter, depth + 1));
        }
        return array;
    }

    private void skipValue(int depth) throws IOException {
        int open = 0;
        do {
            JsonToken token = next();
            if (token.isStructStart()) {
                checkNesting(depth + ++open);
            } else if (token.isStructEnd()) {
                open--;
            }
        } while (open > 0);
    }

    private void checkNesting(int depth) throws MalformedDump {
        if (depth > limits.nesting()) {
            throw new MalformedDump(
                    line(), "it nests more than " + limits.nesting() + " levels deep. " + MalformedDump.WHAT_TO_GIVE);
        }
    }

    private JsonNode number(JsonToken token) throws IOException {
        if (!(parser instanceof YAMLParser) && token == JsonToken.VALUE_NUMBER_INT && parser.getTextLength() <= 18) {
            return NODES.numberNode(parser.getLongValue());
        }
        String text = parser.getText();
        if (!PLAIN_NUMBER.matcher(text).matches()) {
            return NODES.textNode(text);
        }
        return token == JsonToken.VALUE_NUMBER_INT
                ? NODES.numberNode(Long.parseLong(text))
                : NODES.numberNode(new BigDecimal(text));
    }
}
