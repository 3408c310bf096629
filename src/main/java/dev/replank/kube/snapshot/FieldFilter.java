package dev.replank.kube.snapshot;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.kube.codec.Json;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Copies the named fields of an object, or of each object in a list, and nothing else. */
record FieldFilter(
        Map<String, UnaryOperator<JsonNode>> named, Function<String, @Nullable UnaryOperator<JsonNode>> others)
        implements UnaryOperator<JsonNode> {
    /** Shows that an object is there, and none of what it holds. */
    static final FieldFilter PRESENCE = new FieldFilter(Map.of(), key -> null);

    static final UnaryOperator<JsonNode> WHOLE = UnaryOperator.identity();

    /** These fields, each with all that is under it. */
    static FieldFilter fields(String... keys) {
        return PRESENCE.andFields(keys);
    }

    static FieldFilter fields(Predicate<String> wanted) {
        return new FieldFilter(Map.of(), key -> wanted.test(key) ? WHOLE : null);
    }

    static FieldFilter under(String key, UnaryOperator<JsonNode> part) {
        return PRESENCE.and(key, part);
    }

    FieldFilter and(String name, UnaryOperator<JsonNode> part) {
        var more = new HashMap<>(named);
        more.put(name, part);
        return new FieldFilter(more, others);
    }

    FieldFilter andFields(String... keys) {
        FieldFilter more = this;
        for (String key : keys) {
            more = more.and(key, WHOLE);
        }
        return more;
    }

    /** Any other field that is an object, through this filter. */
    FieldFilter andOthers(FieldFilter part) {
        var ofObjects = new OfObjects(part);
        return new FieldFilter(named, key -> ofObjects);
    }

    /** Null for a field that stays out. */
    @Nullable
    UnaryOperator<JsonNode> rule(String key) {
        UnaryOperator<JsonNode> rule = named.get(key);
        return rule != null ? rule : others.apply(key);
    }

    /** The filter that a rule applies, or null if the rule needs the whole value. */
    static @Nullable FieldFilter of(UnaryOperator<JsonNode> rule) {
        return rule instanceof FieldFilter filter ? filter : rule instanceof OfObjects objects ? objects.part() : null;
    }

    private record OfObjects(FieldFilter part) implements UnaryOperator<JsonNode> {
        @Override
        public JsonNode apply(JsonNode json) {
            return json.isObject() ? part.apply(json) : NullNode.getInstance();
        }
    }

    @Override
    public JsonNode apply(JsonNode json) {
        if (json.isArray()) {
            ArrayNode items = JsonNodeFactory.instance.arrayNode();
            json.forEach(item -> items.add(apply(item)));
            return items;
        }
        ObjectNode copy = Json.object();
        for (Map.Entry<String, JsonNode> field : json.properties()) {
            UnaryOperator<JsonNode> rule = rule(field.getKey());
            JsonNode kept =
                    rule == null || field.getValue().isNull() ? NullNode.getInstance() : rule.apply(field.getValue());
            if (!kept.isNull()) {
                copy.set(field.getKey(), kept);
            }
        }
        return copy;
    }
}
