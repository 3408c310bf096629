package dev.replank.provider.karpenter;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.cluster.Annotations;
import dev.replank.cluster.Labels;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.Requirement;
import dev.replank.cluster.Requirement.Operator;
import dev.replank.cluster.Resources;
import dev.replank.kube.codec.Json;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes a NodeClaim as Karpenter would from the NodePool's present template. It is narrowed to the old node's zone,
 * architecture, capacity type and instance type, as far as the template still admits them.
 *
 * @param labels the old node's
 * @param allocatable the old node's
 */
record NodeClaimTemplate(KarpenterPool pool, Map<String, String> labels, Resources allocatable) {
    private static final String INSTANCE_TYPE = "node.kubernetes.io/instance-type";
    private static final String CAPACITY_TYPE = "karpenter.sh/capacity-type";

    /** The labels that follow from the machine, in Karpenter and in its providers. The provider sets them at the launch. */
    private static final Pattern WELL_KNOWN = Pattern.compile(
            "(beta\\.|node\\.|failure-domain\\.beta\\.)?kubernetes\\.io/(arch|os|instance-type|windows-build|zone|region)"
                    + "|(topology\\.[^/]*|karpenter\\.[^/]*|eks\\.amazonaws\\.com|kubernetes\\.azure\\.com)/.*");

    /** Whether the template admits the old node's instance type. Any requirement on the machine may rule it out. */
    boolean admitsInstanceType() {
        return labels.containsKey(INSTANCE_TYPE)
                && keys().filter(WELL_KNOWN.asMatchPredicate())
                        .filter(key -> !key.equals(CAPACITY_TYPE) && !key.startsWith("topology."))
                        .allMatch(key -> admits(key, labels.get(key)));
    }

    /** Without {@code sameType}, it asks for any instance type that offers as much as the old node. */
    ObjectNode write(String name, boolean sameType) {
        ObjectNode claim = Json.object(KarpenterApi.API, "NodeClaim");
        Map<String, String> own = ownLabels();
        ObjectNode meta = claim.putObject("metadata").put("name", name);
        own.forEach(meta.putObject("labels")::put);
        annotations().forEach(meta.putObject("annotations")::put);
        meta.putArray("ownerReferences")
                .add(Json.object(KarpenterApi.API, "NodePool")
                        .put("name", pool.name())
                        .put("uid", pool.json().at("/metadata/uid").asText()));

        Map<String, List<String>> narrowed = narrowed(sameType);
        own.forEach((key, value) -> narrowed.put(key, List.of(value)));
        ObjectNode spec = claim.putObject("spec")
                .setAll((ObjectNode) pool.template().path("spec").deepCopy());
        ArrayNode requirements = spec.putArray("requirements");
        // One instance type in one zone cannot have the variety that minValues asks for.
        requirements()
                .filter(each -> !narrowed.containsKey(each.path("key").asText()))
                .forEach(each -> requirements.add(each.<ObjectNode>deepCopy().<ObjectNode>without("minValues")));
        narrowed.forEach((key, values) -> values.forEach(
                requirements.addObject().put("key", key).put("operator", "In").putArray("values")::add));
        if (!sameType && allocatable.cpu() > 0) {
            ObjectNode requests = spec.putObject("resources")
                    .putObject("requests")
                    .put("cpu", allocatable.cpu() + "m")
                    .put("memory", Long.toString(allocatable.memory()));
            allocatable.others().forEach((resource, amount) -> {
                if (resource.endsWith("/gpu")) {
                    requests.put(resource, amount.toString());
                }
            });
        }
        return claim;
    }

    private Map<String, List<String>> narrowed(boolean sameType) {
        Map<String, List<String>> narrowed = new TreeMap<>();
        for (String key : List.of(Labels.ZONE, "kubernetes.io/arch", CAPACITY_TYPE, INSTANCE_TYPE)) {
            String value = labels.get(key);
            if (value != null && (sameType || !key.equals(INSTANCE_TYPE))) {
                // The old node may hold the last place of its reservation.
                Stream<String> like = key.equals(CAPACITY_TYPE) && value.equals("reserved")
                        ? Stream.of(value, "on-demand")
                        : Stream.of(value);
                narrowed.put(key, like.filter(each -> admits(key, each)).toList());
            }
        }
        narrowed.values().removeIf(List::isEmpty);
        return narrowed;
    }

    /** No provider resolves a requirement on a label of the user's, and a NodeClaim without that label is born drifted. */
    private Map<String, String> ownLabels() {
        Map<String, String> own = new TreeMap<>();
        keys().filter(WELL_KNOWN.asMatchPredicate().negate())
                .forEach(key -> choose(key).ifPresent(value -> own.put(key, value)));
        own.putAll(Json.texts(pool.template().at("/metadata/labels")));
        JsonNode nodeClass = pool.nodeClassRef();
        own.put(
                nodeClass.path("group").asText() + "/"
                        + nodeClass.path("kind").asText().toLowerCase(Locale.ROOT),
                nodeClass.path("name").asText());
        own.put(KarpenterProvider.POOL_LABEL, pool.name());
        return own;
    }

    /** The old node's value, or else one that a requirement lists, or else a number within the bounds. */
    private Optional<String> choose(String key) {
        List<String> listed =
                requirementsOn(key).flatMap(NodeClaimTemplate::values).toList();
        Stream<String> numbers = listed.stream()
                .filter(value -> value.matches("\\d{1,18}"))
                .map(value -> Long.toString(Long.parseLong(value) + 1));
        return Stream.of(Stream.ofNullable(labels.get(key)), listed.stream(), numbers, Stream.of("0"))
                .flatMap(each -> each)
                .filter(value -> admits(key, value))
                .findFirst();
    }

    private Map<String, String> annotations() {
        Map<String, String> annotations =
                new TreeMap<>(Json.texts(pool.template().at("/metadata/annotations")));
        // Without these two, Karpenter would never see the template drift.
        Map<String, String> ofPool = Json.texts(pool.json().at("/metadata/annotations"));
        Stream.of("karpenter.sh/nodepool-hash", "karpenter.sh/nodepool-hash-version")
                .filter(ofPool::containsKey)
                .forEach(key -> annotations.put(key, ofPool.get(key)));
        // The node is empty at first, so consolidation would take it. A hold in the template is the user's, and stays.
        if (!"true".equals(annotations.put(Annotations.DO_NOT_DISRUPT, "true"))) {
            annotations.put(Annotations.UNDO, NodeMark.noteOf(Set.of(NodeMark.HOLD)));
        }
        return annotations;
    }

    private boolean admits(String key, @Nullable String value) {
        return requirementsOn(key).allMatch(requirement -> {
            List<String> values = values(requirement).toList();
            Predicate<Operator> holds = operator -> new Requirement(key, operator, values).matches(value);
            return switch (requirement.path("operator").asText()) {
                case "In" -> holds.test(Operator.IN);
                case "NotIn" -> holds.test(Operator.NOT_IN);
                case "Exists" -> holds.test(Operator.EXISTS);
                case "DoesNotExist" -> holds.test(Operator.DOES_NOT_EXIST);
                case "Gt" -> holds.test(Operator.GREATER_THAN);
                case "Lt" -> holds.test(Operator.LESS_THAN);
                case "Gte" -> holds.test(Operator.GREATER_THAN) || holds.test(Operator.IN);
                case "Lte" -> holds.test(Operator.LESS_THAN) || holds.test(Operator.IN);
                default -> false;
            };
        });
    }

    private Stream<JsonNode> requirements() {
        return pool.template().at("/spec/requirements").valueStream();
    }

    private Stream<JsonNode> requirementsOn(String key) {
        return requirements().filter(each -> each.path("key").asText().equals(key));
    }

    private Stream<String> keys() {
        return requirements().map(each -> each.path("key").asText()).distinct();
    }

    private static Stream<String> values(JsonNode requirement) {
        return requirement.path("values").valueStream().map(JsonNode::asText);
    }
}
