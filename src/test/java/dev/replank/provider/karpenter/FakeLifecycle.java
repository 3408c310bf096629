package dev.replank.provider.karpenter;

import com.fasterxml.jackson.databind.JsonNode;
import dev.replank.sandbox.MachineSpec;
import dev.replank.sandbox.TestMachines;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Taint;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Takes a NodeClaim from its launch to Initialized, and notices its drift, its expiry and the loss of its machine. */
record FakeLifecycle(FakeApi api, FakeCloud cloud, TestMachines machines) {
    private static final Duration LAUNCH_TIMEOUT = Duration.ofMinutes(5);
    private static final Duration REGISTRATION_TIMEOUT = Duration.ofMinutes(15);

    void reconcile(FakeState state, FakeClaim claim) {
        if (!claim.object().hasFinalizer(FakeApi.FINALIZER)) {
            api.patch(claim.object(), Map.of("metadata", Map.of("finalizers", List.of(FakeApi.FINALIZER))));
        }
        Optional<Node> node = state.nodeOf(claim);
        if (isOver(claim) || node.filter(Node::isMarkedForDeletion).isPresent()) {
            api.delete(claim);
        } else if (!claim.is("Launched")) {
            launch(claim);
        } else {
            node.ifPresent(found -> join(claim, found));
            String drift = driftOf(state, claim);
            api.setCondition(claim, "Drifted", drift.isEmpty() ? null : "True", drift);
        }
    }

    private boolean isOver(FakeClaim claim) {
        if (FakeApi.duration(claim.at("/spec/expireAfter").asText())
                .filter(life -> claim.age().compareTo(life) >= 0)
                .isPresent()) {
            return true;
        }
        return claim.is("Registered")
                ? !machines.names().contains(claim.nodeName())
                : claim.age().compareTo(claim.is("Launched") ? REGISTRATION_TIMEOUT : LAUNCH_TIMEOUT) > 0;
    }

    /** A claim for which the cloud has no capacity is deleted at once. */
    private void launch(FakeClaim claim) {
        if (!cloud.instances.containsKey(claim.name())) {
            if (!cloud.hasCapacity) {
                api.delete(claim);
                return;
            }
            machines.boot(cloud.launch(claim, cloud.version()));
        }
        MachineSpec machine = cloud.instances.get(claim.name());
        api.patch(claim.object(), Map.of("metadata", Map.of("labels", machine.labels())));
        api.patch(
                claim.object(),
                Map.of(
                        "status",
                        Map.of(
                                "providerID",
                                machine.identity().providerId(),
                                "imageID",
                                machine.image(),
                                "capacity",
                                machine.capacity(),
                                "allocatable",
                                machine.capacity())));
        api.setCondition(claim, "Registered", "Unknown", "NodeNotFound");
        api.setCondition(claim, "Initialized", "Unknown", "NodeNotFound");
        api.setCondition(claim, "Launched", "True", "Launched");
    }

    /** Labels, annotations and taints reach the Node once, at registration. */
    private void join(FakeClaim claim, Node node) {
        List<Taint> startup = FakeApi.taints(claim.at("/spec/startupTaints"));
        if (!claim.is("Registered")) {
            api.edit(node, next -> {
                next.addFinalizer(FakeApi.FINALIZER);
                next.getMetadata().setOwnerReferences(List.of(FakeApi.ownedBy(claim.object())));
                next.getMetadata().getAnnotations().putAll(claim.annotations());
                next.getMetadata().getLabels().putAll(claim.labels());
                next.getMetadata().getLabels().put("karpenter.sh/registered", "true");
                FakeApi.taints(claim.at("/spec/taints")).forEach(taint -> FakeApi.addTaint(next, taint));
                startup.forEach(taint -> FakeApi.addTaint(next, taint));
                next.getSpec().getTaints().remove(FakeApi.UNREGISTERED);
            });
            api.patch(claim.object(), Map.of("status", Map.of("nodeName", FakeApi.name(node))));
            api.setCondition(claim, "Registered", "True", "Registered");
        }
        if (!claim.is("Initialized")
                && FakeState.isReady(node)
                && startup.stream().noneMatch(taint -> FakeApi.hasTaint(node, taint))
                && node.getSpec().getTaints().stream()
                        .noneMatch(taint -> taint.getKey().equals("node.kubernetes.io/not-ready"))) {
            api.edit(node, next -> next.getMetadata().getLabels().put("karpenter.sh/initialized", "true"));
            api.setCondition(claim, "Ready", "True", "Ready");
            api.setCondition(claim, "Initialized", "True", "Initialized");
        }
    }

    /** A claim with no hash, or with one of another version, never drifts from its pool's template. */
    private String driftOf(FakeState state, FakeClaim claim) {
        var pool = state.poolOf(claim).orElse(null);
        if (pool == null) {
            return "";
        }
        Map<String, String> hash = FakeApi.hashOf(pool);
        if (hash.get(FakeApi.HASH_VERSION).equals(claim.annotations().get(FakeApi.HASH_VERSION))
                && claim.annotations().containsKey(FakeApi.HASH)
                && !hash.get(FakeApi.HASH).equals(claim.annotations().get(FakeApi.HASH))) {
            return "NodePoolDrifted";
        }
        for (JsonNode requirement : FakeApi.at(pool, "/spec/template/spec/requirements")) {
            if (!FakeState.meets(
                    claim.labels().get(requirement.path("key").asText()),
                    requirement.path("operator").asText(),
                    requirement
                            .path("values")
                            .valueStream()
                            .map(JsonNode::asText)
                            .toList())) {
                return "RequirementsDrifted";
            }
        }
        return cloud.hasOldImage(claim) ? "AMIDrift" : "";
    }
}
