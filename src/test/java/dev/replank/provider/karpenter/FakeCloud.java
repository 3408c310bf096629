package dev.replank.provider.karpenter;

import com.fasterxml.jackson.databind.JsonNode;
import dev.replank.sandbox.MachineSpec;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** Karpenter's cloud provider: it makes a sandbox machine of a NodeClaim, and knows which images are out of date. */
final class FakeCloud {
    private static final Map<String, String> OFFERING = Map.of(
            "kubernetes.io/os",
            "linux",
            "kubernetes.io/arch",
            "amd64",
            "node.kubernetes.io/instance-type",
            "m5.xlarge",
            "karpenter.sh/capacity-type",
            "on-demand",
            MachineSpec.ZONE_LABEL,
            "zone-a");

    final Map<String, UnaryOperator<MachineSpec>> shapes = new HashMap<>();
    /** By the name of the claim. */
    final Map<String, MachineSpec> instances = new HashMap<>();

    String image = "image-1";
    String pinnedVersion = "";
    String controlPlane = "";
    boolean hasCapacity = true;
    private final Map<String, Integer> launched = new HashMap<>();

    String version() {
        return pinnedVersion.isEmpty() ? controlPlane : pinnedVersion;
    }

    /** The machine that meets the claim's requirements. It is named after its pool, and counted from 1. */
    MachineSpec launch(FakeClaim claim, String version) {
        String name = (claim.pool().isEmpty() ? claim.name() : claim.pool()) + "-"
                + launched.merge(claim.pool(), 1, Integer::sum);
        MachineSpec machine =
                offer(claim.pool(), name, claim.labels(), claim.at("/spec")).version(version);
        instances.put(claim.name(), machine);
        return machine;
    }

    MachineSpec offer(String pool, String name, Map<String, String> given, JsonNode claimSpec) {
        var labels = new HashMap<>(OFFERING);
        for (JsonNode requirement : claimSpec.path("requirements")) {
            if (requirement.path("operator").asText().equals("In")) {
                labels.put(
                        requirement.path("key").asText(),
                        requirement.at("/values/0").asText());
            }
        }
        labels.putAll(given);
        var machine = new MachineSpec(
                name,
                version(),
                image,
                labels,
                MachineSpec.machine(name).capacity(),
                List.of(FakeApi.UNREGISTERED),
                false,
                new MachineSpec.Identity("sandbox://" + name, ""));
        return shapes.getOrDefault(pool, UnaryOperator.identity()).apply(machine);
    }

    /** An image belongs to a minor version of Kubernetes. */
    boolean hasOldImage(FakeClaim claim) {
        MachineSpec machine = instances.get(claim.name());
        return !machine.image().equals(image) || !minor(machine.version()).equals(minor(version()));
    }

    private static String minor(String version) {
        return version.substring(0, version.indexOf('.', version.indexOf('.') + 1));
    }

    /** A machine of the starting cluster, which is past the taint that would evict a pod bound to it. */
    MachineSpec launchedEarlier(FakeClaim claim) {
        MachineSpec machine = launch(claim, "v1.33.4");
        return new MachineSpec(
                machine.name(),
                machine.version(),
                machine.image(),
                machine.labels(),
                machine.capacity(),
                machine.taints().stream()
                        .filter(taint -> !taint.equals(FakeApi.UNREGISTERED))
                        .toList(),
                machine.isBare(),
                machine.identity());
    }
}
