package dev.replank.provider.karpenter;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.sandbox.MachineSpec;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** Builds a NodePool for {@link FakeKarpenter}. It has Karpenter's defaults, except that it never consolidates. */
public final class FakeNodePool {
    final String name;
    final ObjectNode spec = FakeApi.JSON.createObjectNode();
    UnaryOperator<MachineSpec> shape = UnaryOperator.identity();

    private FakeNodePool(String name) {
        this.name = name;
    }

    public static FakeNodePool nodePool(String name) {
        return new FakeNodePool(name)
                .nodeClass("karpenter.k8s.aws", "EC2NodeClass")
                .set("/template/spec", "requirements", List.of())
                .expireAfter("720h")
                .set("/disruption", "consolidationPolicy", "WhenEmpty")
                .consolidateAfter("Never")
                .budget("10%");
    }

    /** Auto Mode's is {@code eks.amazonaws.com}, {@code NodeClass}. */
    public FakeNodePool nodeClass(String group, String kind) {
        return set("/template/spec", "nodeClassRef", Map.of("group", group, "kind", kind, "name", "default"));
    }

    /** The only budget, for all reasons if none is given. */
    public FakeNodePool budget(String nodes, String... reasons) {
        return set(
                "/disruption",
                "budgets",
                List.of(
                        reasons.length == 0
                                ? Map.of("nodes", nodes)
                                : Map.of("nodes", nodes, "reasons", List.of(reasons))));
    }

    public FakeNodePool consolidateAfter(String duration) {
        return set("/disruption", "consolidateAfter", duration);
    }

    public FakeNodePool expireAfter(String duration) {
        return set("/template/spec", "expireAfter", duration);
    }

    public FakeNodePool terminationGracePeriod(String duration) {
        return set("/template/spec", "terminationGracePeriod", duration);
    }

    /** A machine has 4 CPUs and 16Gi, unless {@link #machines} says otherwise. */
    public FakeNodePool limit(String resource, String quantity) {
        return set("/limits", resource, quantity);
    }

    public FakeNodePool label(String key, String value) {
        return set("/template/metadata/labels", key, value);
    }

    /** Changes each machine of the pool, such as its size or its provider id. */
    public FakeNodePool machines(UnaryOperator<MachineSpec> change) {
        shape = change;
        return this;
    }

    /** Sets any field, under a JSON pointer into the spec. */
    public FakeNodePool set(String parent, String field, Object value) {
        spec.withObject(parent).set(field, FakeApi.JSON.valueToTree(value));
        return this;
    }
}
