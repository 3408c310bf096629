package dev.replank.provider.karpenter;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Quantity;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A NodePool. */
record KarpenterPool(JsonNode json) {
    /** Why Karpenter would not keep a new NodeClaim of the pool, and the way out. */
    record Obstacle(String cause, String fix) {}

    String name() {
        return json.at("/metadata/name").asText();
    }

    JsonNode template() {
        return json.at("/spec/template");
    }

    JsonNode nodeClassRef() {
        return template().at("/spec/nodeClassRef");
    }

    Conditions conditions() {
        return new Conditions(json);
    }

    boolean hasLimits() {
        return !json.at("/spec/limits").isEmpty();
    }

    /** What no wait will mend. */
    Optional<Obstacle> obstacle() {
        if (json.path("metadata").hasNonNull("deletionTimestamp")) {
            return Optional.of(new Obstacle("is being deleted", "Leave it out with --pool."));
        }
        return json.path("spec").hasNonNull("replicas")
                ? Optional.of(new Obstacle(
                        "is static (spec.replicas), so Karpenter would delete a NodeClaim beyond its count at once",
                        "Leave it out with --pool, and let Karpenter replace its nodes under replank follow."))
                : Optional.empty();
    }

    /**
     * The first limit that more machines would pass, as a clause. Karpenter heeds the limits only when it makes a NodeClaim
     * itself. As there, one that is being deleted does not count. One that has not launched counts as the largest to be added.
     *
     * @param added the capacity of each machine to be added
     */
    Optional<String> limitPassedBy(List<NodeClaim> claims, List<JsonNode> added) {
        for (Map.Entry<String, JsonNode> limit : json.at("/spec/limits").properties()) {
            String resource = limit.getKey();
            List<BigDecimal> more =
                    added.stream().map(capacity -> amount(capacity, resource)).toList();
            BigDecimal largest = more.stream().reduce(BigDecimal.ZERO, BigDecimal::max);
            BigDecimal used = claims.stream()
                    .filter(claim -> claim.pool().equals(name()) && !claim.isDeleting())
                    .map(claim -> claim.capacity().isEmpty() ? largest : amount(claim.capacity(), resource))
                    .reduce(BigDecimal.ZERO, BigDecimal::add);
            BigDecimal needed = more.stream().reduce(used, BigDecimal::add);
            if (largest.signum() > 0 && needed.compareTo(quantity(limit.getValue())) > 0) {
                return Optional.of("limits." + resource + " is "
                        + limit.getValue().asText() + ", and it would need " + show(resource, needed));
            }
        }
        return Optional.empty();
    }

    static BigDecimal amount(JsonNode capacity, String resource) {
        return resource.equals("nodes") ? BigDecimal.ONE : quantity(capacity.path(resource));
    }

    /** The resources' schemas admit only quantities. */
    private static BigDecimal quantity(JsonNode value) {
        return value.isMissingNode() ? BigDecimal.ZERO : new Quantity(value.asText()).getNumericalAmount();
    }

    private static String show(String resource, BigDecimal amount) {
        return resource.equals("memory") || resource.equals("ephemeral-storage")
                ? amount.divide(BigDecimal.valueOf(1L << 30), 0, RoundingMode.CEILING) + "Gi"
                : amount.stripTrailingZeros().toPlainString();
    }
}
