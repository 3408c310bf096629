package dev.replank.provider.karpenter;

import dev.replank.sandbox.MachineSpec;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.Taint;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Finds room for pods: on the nodes that stay, on those that are starting, and then on new ones within each pool's limits.
 * It knows requests, node selectors, taints and anti-affinity by host name.
 */
final class FakeProvisioner {
    /** Karpenter's is 20 seconds. */
    private static final Duration NOMINATION = Duration.ofSeconds(2);

    /** Karpenter gathers Pending pods for 1 to 10 seconds. */
    private static final Duration BATCH = Duration.ofSeconds(3);

    private record Room(
            String node, Map<String, String> labels, List<Taint> taints, Map<String, String> capacity, List<Pod> pods) {
        boolean fits(Pod pod) {
            return labels.entrySet().containsAll(pod.getSpec().getNodeSelector().entrySet())
                    && taints.stream()
                            .allMatch(taint ->
                                    taint.getEffect().equals("PreferNoSchedule") || FakeState.tolerates(pod, taint))
                    && pods.stream().noneMatch(other -> repels(pod, other) || repels(other, pod))
                    && Stream.of("cpu", "memory", "pods")
                            .allMatch(resource -> Stream.concat(pods.stream(), Stream.of(pod))
                                            .map(each -> request(each, resource))
                                            .reduce(BigDecimal.ZERO, BigDecimal::add)
                                            .compareTo(amount(capacity.get(resource)))
                                    <= 0);
        }
    }

    /** @param launches the pool of each claim to make */
    record Placement(List<GenericKubernetesResource> launches, Set<String> nodes, List<Pod> unplaced) {}

    /** The claims that Karpenter has chosen to disrupt. */
    final Set<String> marked = new HashSet<>();

    private final Map<String, Instant> firstSeen = new HashMap<>();
    private final FakeApi api;
    private final FakeCloud cloud;
    private final Map<String, Instant> nominated = new HashMap<>();

    FakeProvisioner(FakeApi api, FakeCloud cloud) {
        this.api = api;
        this.cloud = cloud;
    }

    /** Also makes room for the pods of nodes that are leaving, before those are evicted. */
    void reconcile(FakeState state) {
        launch(state, place(state, Set.of()));
        for (var pool : state.pools()) {
            var resources = new HashMap<String, String>();
            for (String resource : List.of("cpu", "memory", "ephemeral-storage", "pods", "nodes")) {
                resources.put(resource, usage(state, pool, resource, Set.of()).toPlainString());
            }
            if (!FakeApi.JSON.valueToTree(resources).equals(FakeApi.at(pool, "/status/resources"))) {
                var ready = Map.of(
                        "type",
                        "Ready",
                        "status",
                        "True",
                        "reason",
                        "Ready",
                        "message",
                        "",
                        "lastTransitionTime",
                        pool.getMetadata().getCreationTimestamp());
                api.patch(
                        pool,
                        Map.of(
                                "status",
                                Map.of(
                                        "resources",
                                        resources,
                                        "nodes",
                                        Integer.valueOf(resources.get("nodes")),
                                        "conditions",
                                        List.of(ready))));
            }
            if (!pool.getMetadata()
                    .getAnnotations()
                    .entrySet()
                    .containsAll(FakeApi.hashOf(pool).entrySet())) {
                api.patch(pool, Map.of("metadata", Map.of("annotations", FakeApi.hashOf(pool))));
            }
        }
    }

    List<FakeClaim> launch(FakeState state, Placement placement) {
        placement.nodes().forEach(node -> nominated.put(node, Instant.now().plus(NOMINATION)));
        List<FakeClaim> made =
                placement.launches().stream().map(api::createClaim).toList();
        state.claims().addAll(made);
        return made;
    }

    boolean isNominated(FakeClaim claim) {
        return Instant.now().isBefore(nominated.getOrDefault(claim.nodeName(), Instant.MIN));
    }

    boolean isLeaving(FakeClaim claim) {
        return claim.isDeleting() || marked.contains(claim.name());
    }

    /** Places the Pending pods and those of leaving nodes, as if the candidate claims were leaving too. */
    Placement place(FakeState state, Set<String> candidates) {
        var pods = new ArrayList<>(state.unschedulable());
        Instant now = Instant.now();
        pods.removeIf(pod -> firstSeen
                .computeIfAbsent(pod.getMetadata().getUid(), uid -> now)
                .plus(BATCH)
                .isAfter(now));
        var rooms = new ArrayList<Room>();
        var nodes = new ArrayList<>(state.nodes());
        for (FakeClaim claim : state.claims()) {
            if (isLeaving(claim) || candidates.contains(claim.name())) {
                state.nodeOf(claim).ifPresent(nodes::remove);
                pods.addAll(state.reschedulableOn(claim.nodeName()));
            } else if (!claim.is("Initialized")) {
                state.nodeOf(claim).ifPresent(nodes::remove);
                MachineSpec machine = machineOf(claim);
                rooms.add(new Room(
                        machine.name(),
                        machine.labels(),
                        FakeApi.taints(claim.at("/spec/taints")),
                        machine.capacity(),
                        new ArrayList<>(state.podsOn(claim.nodeName()))));
            }
        }
        rooms.addAll(0, nodes.stream().map(node -> roomOn(state, node)).toList());
        var placement = new Placement(new ArrayList<>(), new HashSet<>(), new ArrayList<>());
        for (Pod pod : pods) {
            rooms.stream()
                    .filter(room -> room.fits(pod))
                    .findFirst()
                    .or(() -> newRoom(state, pod, candidates, placement, rooms))
                    .ifPresentOrElse(
                            room -> {
                                room.pods().add(pod);
                                placement.nodes().add(room.node());
                            },
                            () -> placement.unplaced().add(pod));
        }
        return placement;
    }

    private Optional<Room> newRoom(
            FakeState state, Pod pod, Set<String> candidates, Placement placement, List<Room> rooms) {
        for (var pool : state.pools()) {
            var labels = new HashMap<>(Map.of(FakeApi.POOL, FakeApi.name(pool)));
            FakeApi.at(pool, "/spec/template/metadata/labels")
                    .properties()
                    .forEach(
                            label -> labels.put(label.getKey(), label.getValue().asText()));
            MachineSpec machine = cloud.offer(FakeApi.name(pool), "", labels, FakeApi.at(pool, "/spec/template/spec"));
            var room = new Room(
                    "",
                    machine.labels(),
                    FakeApi.taints(FakeApi.at(pool, "/spec/template/spec/taints")),
                    machine.capacity(),
                    new ArrayList<>());
            var added = BigDecimal.valueOf(Collections.frequency(placement.launches(), pool) + 1L);
            if (room.fits(pod)
                    && FakeApi.at(pool, "/spec/limits")
                            .propertyStream()
                            .allMatch(limit -> usage(state, pool, limit.getKey(), candidates)
                                            .add(share(machine, limit.getKey()).multiply(added))
                                            .compareTo(amount(limit.getValue().asText()))
                                    <= 0)) {
                placement.launches().add(pool);
                rooms.add(room);
                return Optional.of(room);
            }
        }
        return Optional.empty();
    }

    /** A node that is leaving no longer counts against its pool's limits. */
    private BigDecimal usage(FakeState state, GenericKubernetesResource pool, String resource, Set<String> candidates) {
        return state.claims().stream()
                .filter(claim -> claim.pool().equals(FakeApi.name(pool))
                        && !isLeaving(claim)
                        && !candidates.contains(claim.name()))
                .map(claim -> share(machineOf(claim), resource))
                .reduce(BigDecimal.ZERO, BigDecimal::add);
    }

    private MachineSpec machineOf(FakeClaim claim) {
        return cloud.instances.getOrDefault(
                claim.name(), cloud.offer(claim.pool(), "", claim.labels(), claim.at("/spec")));
    }

    private static Room roomOn(FakeState state, Node node) {
        var capacity = new HashMap<String, String>();
        node.getStatus().getAllocatable().forEach((resource, amount) -> capacity.put(resource, amount.toString()));
        return new Room(
                FakeApi.name(node),
                node.getMetadata().getLabels(),
                node.getSpec().getTaints(),
                capacity,
                new ArrayList<>(state.podsOn(FakeApi.name(node))));
    }

    private static boolean repels(Pod pod, Pod other) {
        var affinity = pod.getSpec().getAffinity();
        return affinity != null
                && affinity.getPodAntiAffinity() != null
                && affinity.getPodAntiAffinity().getRequiredDuringSchedulingIgnoredDuringExecution().stream()
                        .anyMatch(term -> term.getTopologyKey().equals("kubernetes.io/hostname")
                                && FakeState.selects(term.getLabelSelector(), other));
    }

    private static BigDecimal request(Pod pod, String resource) {
        return resource.equals("pods")
                ? BigDecimal.ONE
                : pod.getSpec().getContainers().stream()
                        .map(container -> container
                                .getResources()
                                .getRequests()
                                .getOrDefault(resource, new Quantity("0"))
                                .getNumericalAmount())
                        .reduce(BigDecimal.ZERO, BigDecimal::add);
    }

    private static BigDecimal share(MachineSpec machine, String resource) {
        return resource.equals("nodes")
                ? BigDecimal.ONE
                : amount(machine.capacity().getOrDefault(resource, "0"));
    }

    private static BigDecimal amount(String quantity) {
        return new Quantity(quantity).getNumericalAmount();
    }
}
