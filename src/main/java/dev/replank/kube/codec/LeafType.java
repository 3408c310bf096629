package dev.replank.kube.codec;

import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.type.TypeFactory;
import dev.replank.api.InstanceGroupRole;
import dev.replank.api.MaintenanceWindow;
import dev.replank.api.Provisioner;
import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.IntOrPercent;
import dev.replank.cluster.Labels;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Selector;
import dev.replank.cluster.Version;
import dev.replank.text.BadInput;
import dev.replank.text.Durations;
import dev.replank.text.Words;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How the {@code Upgrade} resource spells the values of one Java type, so that each value reads back exactly. The
 * schema of each type is in {@code crd-types.yaml}.
 */
record LeafType<T>(Function<JsonField, @Nullable T> reader, Function<T, JsonNode> writer) {
    private static final JsonNodeFactory JSON = JsonNodeFactory.instance;
    private static final Map<JavaType, LeafType<?>> ALL = new HashMap<>();

    static {
        add(String.class, JsonField::text, JSON::textNode);
        add(boolean.class, JsonField::flag, JSON::booleanNode);
        add(int.class, field -> field.count(0), JSON::numberNode);
        add(Integer.class, field -> field.count(0), JSON::numberNode);
        add(Version.class, LeafType::readVersion, LeafType::writeVersion);
        add(IntOrPercent.class, JsonField::amount, LeafType::writeAmount);
        addText(Ref.class, Ref::parse, Ref::toString);
        addText(Selector.class, Selector::parse, Selector::toString);
        addText(Instant.class, Timestamps::parse, Instant::toString);
        addText(Duration.class, Durations::parse, LeafType::exactly);
        addText(
                MaintenanceWindow.class,
                text -> text.isEmpty() ? null : MaintenanceWindow.parse(text),
                Object::toString);
        // The spec spells a choice as its flag does. Any other enum is a state.
        addText(Strategy.class, Strategy::parse, Words::of);
        addText(UpgradeSpec.Part.class, UpgradeSpec.Part::parse, Words::of);
        addText(UpgradeSpec.OnTimeout.class, UpgradeSpec.OnTimeout::parse, Words::of);
        addText(InstanceGroupRole.class, InstanceGroupRole::parse, Words::of);
        addText(Provisioner.class, Provisioner::parse, Words::of);
        add(List.class, LeafType::oneOrMany, LeafType::texts, String.class);
        // Maps are stored as lists, because a merge patch replaces a list whole but would keep a map's old keys.
        add(Map.class, LeafType::readLabels, labels -> texts(Labels.pairs(labels)), String.class, String.class);
        add(Map.class, LeafType::readPodCounts, LeafType::writePodCounts, Ref.class, Integer.class);
    }

    /** Null for a record, a list or a set, which databind takes apart. */
    static @Nullable LeafType<?> of(JavaType type) {
        if (type.isEnumType() && !ALL.containsKey(type)) {
            return text(name -> (Enum<?>) parseState(type.getRawClass(), name), LeafType::stateName);
        }
        return ALL.get(type);
    }

    /** As Kubernetes writes states: {@code ADD_FIRST} is {@code AddFirst}. */
    static String stateName(Enum<?> constant) {
        return Arrays.stream(constant.name().split("_", -1))
                .map(word -> word.charAt(0) + word.substring(1).toLowerCase(Locale.ROOT))
                .collect(Collectors.joining());
    }

    static <E> E parseState(Class<E> type, String name) {
        List<String> names = Stream.of(type.getEnumConstants())
                .map(constant -> stateName((Enum<?>) constant))
                .toList();
        if (!names.contains(name)) {
            throw new BadInput("\"" + name + "\" is not one of: " + String.join(", ", names) + ".");
        }
        return type.getEnumConstants()[names.indexOf(name)];
    }

    private static <T> void add(
            Class<? super T> type,
            Function<JsonField, @Nullable T> reader,
            Function<T, JsonNode> writer,
            Class<?>... of) {
        ALL.put(TypeFactory.defaultInstance().constructParametricType(type, of), new LeafType<>(reader, writer));
    }

    private static <T> void addText(Class<T> type, Function<String, @Nullable T> parser, Function<T, String> printer) {
        ALL.put(TypeFactory.defaultInstance().constructType(type), text(parser, printer));
    }

    private static <T> LeafType<T> text(Function<String, @Nullable T> parser, Function<T, String> printer) {
        return new LeafType<>(field -> field.parse(parser), value -> JSON.textNode(printer.apply(value)));
    }

    private static String exactly(Duration duration) {
        int belowMillis = duration.toNanosPart() % 1_000_000;
        return Durations.format(duration) + (belowMillis == 0 ? "" : belowMillis + "ns");
    }

    private static Version readVersion(JsonField field) {
        if (field.isNumber()) {
            throw field.bad(
                    "is a number, and as a number 1.30 reads as 1.3. Put the version in quotes, as in to: \"1.34\".");
        }
        return field.parse(Version::parse);
    }

    private static JsonNode writeVersion(Version version) {
        return JSON.textNode(version.equals(Version.UNKNOWN) ? "v0.0.0" : version.toString());
    }

    private static JsonNode writeAmount(IntOrPercent amount) {
        return amount.percent() ? JSON.textNode(amount.toString()) : JSON.numberNode(amount.value());
    }

    private static List<String> oneOrMany(JsonField field) {
        return field.isText() ? List.of(field.text()) : field.texts();
    }

    private static ArrayNode texts(List<String> values) {
        return JSON.arrayNode().addAll(values.stream().map(JSON::textNode).toList());
    }

    private static Map<String, String> readLabels(JsonField field) {
        List<String> pairs = oneOrMany(field);
        return field.blame(() -> Labels.parse(pairs));
    }

    private static Map<Ref, Integer> readPodCounts(JsonField list) {
        Map<Ref, Integer> counts = new TreeMap<>();
        list.items()
                .forEach(item -> counts.put(
                        item.get("workload").parse(Ref::parse), item.get("pods").integer(0)));
        return Collections.unmodifiableMap(counts);
    }

    private static ArrayNode writePodCounts(Map<Ref, Integer> counts) {
        ArrayNode list = JSON.arrayNode();
        new TreeMap<>(counts)
                .forEach((workload, pods) ->
                        list.addObject().put("workload", workload.toString()).put("pods", pods));
        return list;
    }
}
