package dev.replank.kube.codec;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.replank.cluster.IntOrPercent;
import dev.replank.text.BadInput;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A place in a JSON document, which may hold nothing. A value of the wrong shape is refused by its path.
 *
 * @param index the field's index in a list, or -1. The path is spelt out only for an error
 */
record JsonField(JsonNode value, @Nullable JsonField parent, String key, int index) {
    private static final Pattern CONTROL = Pattern.compile("\\p{Cc}");

    static JsonField root(String name, JsonNode value) {
        return new JsonField(value, null, name, -1);
    }

    /** Keeps a message that quotes its input to one line. */
    static String oneLine(@Nullable String text) {
        return CONTROL.matcher(String.valueOf(text)).replaceAll(" ");
    }

    /** To Kubernetes, null is the same as absent. */
    boolean present() {
        return !(value instanceof MissingNode || value instanceof NullNode);
    }

    /** Absent, or an object or list with nothing in it. */
    boolean isEmpty() {
        return !present() || (value.isContainerNode() && value.isEmpty());
    }

    boolean isText() {
        return value.isTextual();
    }

    boolean isNumber() {
        return value.isNumber();
    }

    JsonField get(String name) {
        JsonNode field = value instanceof ObjectNode object ? object.get(name) : null;
        expect(value instanceof ObjectNode, "an object");
        return new JsonField(field == null ? MissingNode.getInstance() : field, this, name, -1);
    }

    JsonField get(String outer, String inner) {
        return get(outer).get(inner);
    }

    /** The condition of that type in this status, or nothing. */
    JsonField condition(String type) {
        return get("conditions").find("type", type);
    }

    JsonField required() {
        if (!present()) {
            throw bad("is missing. Add it.");
        }
        return this;
    }

    List<JsonField> entries() {
        if (!present()) {
            return List.of();
        }
        expect(value.isObject(), "an object");
        List<JsonField> entries = new ArrayList<>(value.size());
        value.properties().forEach(entry -> entries.add(new JsonField(entry.getValue(), this, entry.getKey(), -1)));
        return entries;
    }

    List<JsonField> items() {
        return list(item -> item);
    }

    <T> List<T> list(Function<JsonField, T> reader) {
        expect(value.isArray(), "a list");
        if (value.isEmpty()) {
            return List.of();
        }
        List<T> items = new ArrayList<>(value.size());
        for (int at = 0; at < value.size(); at++) {
            items.add(reader.apply(new JsonField(value.path(at), this, "", at)));
        }
        return List.copyOf(items);
    }

    /** The item of a list whose field has that text, or nothing. */
    JsonField find(String name, String wanted) {
        for (JsonField item : items()) {
            if (item.get(name).is(wanted)) {
                return item;
            }
        }
        return new JsonField(MissingNode.getInstance(), this, wanted, -1);
    }

    /** Empty if it is absent. */
    String text() {
        if (value instanceof TextNode text) {
            return text.textValue();
        }
        if (value.isNumber() || value.isBoolean()) {
            throw bad("must be text, but reads as " + (value.isNumber() ? "the number " : "") + value
                    + ". Put it in quotes.");
        }
        expect(false, "text");
        return "";
    }

    String text(String fallback) {
        String text = text();
        return text.isEmpty() ? fallback : text;
    }

    boolean is(String wanted) {
        return text().equals(wanted);
    }

    /** The text of a value that may be written as a number too. */
    String scalar() {
        return value.isNumber() ? value.asText() : text();
    }

    List<String> texts() {
        return list(JsonField::text);
    }

    boolean flag() {
        expect(value.isBoolean(), "true or false");
        return value.booleanValue();
    }

    long number(long fallback) {
        expect(value.canConvertToExactIntegral() && value.canConvertToLong(), "a whole number");
        return present() ? value.longValue() : fallback;
    }

    int integer(int fallback) {
        expect(value.canConvertToExactIntegral() && value.canConvertToInt(), "a whole number");
        return present() ? value.intValue() : fallback;
    }

    int count(int fallback) {
        int count = integer(fallback);
        if (count < 0) {
            throw bad("is " + count + ". Make it 0 or more.");
        }
        return count;
    }

    @Nullable
    IntOrPercent amount() {
        String text = scalar();
        return present() ? blame(() -> IntOrPercent.parse(text)) : null;
    }

    @Nullable
    Instant instant() {
        return present() ? parse(Timestamps::parse) : null;
    }

    <T extends @Nullable Object> T parse(Function<String, T> parser) {
        String text = text();
        return blame(() -> parser.apply(text));
    }

    /** Puts this field's path before the message of any {@link BadInput} that the parser throws. */
    <T extends @Nullable Object> T blame(Supplier<T> parser) {
        try {
            return parser.get();
        } catch (BadInput refusal) {
            throw new BadInput(oneLine(path() + ": " + refusal.getMessage()), refusal);
        }
    }

    BadInput bad(String complaint) {
        return new BadInput(oneLine(path() + " " + complaint));
    }

    private void expect(boolean holds, String shape) {
        if (!holds && present()) {
            // The value stays out of the message: a misplaced one may be a secret.
            throw bad("must be " + shape + ". Correct it.");
        }
    }

    /** The value may be a secret. */
    @Override
    public String toString() {
        return path();
    }

    private String path() {
        String above = parent == null ? "" : parent.path();
        if (index >= 0) {
            return above + "[" + index + "]";
        }
        return above.isEmpty() ? key : above + "." + key;
    }
}
