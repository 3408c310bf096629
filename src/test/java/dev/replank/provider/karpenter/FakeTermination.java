package dev.replank.provider.karpenter;

import dev.replank.sandbox.MachineSpec;
import dev.replank.sandbox.TestMachines;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Ends a deleted NodeClaim: deletes its Node, taints and drains that, ends the machine, and lifts both finalizers. */
final class FakeTermination {
    private static final String DEADLINE = "karpenter.sh/nodeclaim-termination-timestamp";
    private static final Duration FIRST_RETRY = Duration.ofMillis(100);
    /** Karpenter's is 10 seconds. */
    private static final Duration LONGEST_RETRY = Duration.ofSeconds(1);

    private record Retry(Instant at, Duration pause) {}

    private final FakeApi api;
    private final FakeCloud cloud;
    private final TestMachines machines;
    private final Map<String, Retry> retries = new HashMap<>();

    FakeTermination(FakeApi api, FakeCloud cloud, TestMachines machines) {
        this.api = api;
        this.cloud = cloud;
        this.machines = machines;
    }

    void reconcile(FakeState state, FakeClaim claim) {
        if (!claim.annotations().containsKey(DEADLINE)) {
            FakeApi.duration(claim.at("/spec/terminationGracePeriod").asText())
                    .map(Instant.parse(claim.object().getMetadata().getDeletionTimestamp())::plus)
                    .ifPresent(end -> api.patch(
                            claim.object(),
                            Map.of("metadata", Map.of("annotations", Map.of(DEADLINE, end.toString())))));
        }
        Node node = state.nodeOf(claim).orElse(null);
        MachineSpec machine = cloud.instances.get(claim.name());
        boolean runs = machine != null && machines.names().contains(machine.name());
        if (node != null && !node.isMarkedForDeletion()) {
            api.client().resource(node).delete();
        } else if (node != null && runs) {
            api.edit(node, next -> {
                FakeApi.addTaint(next, FakeApi.DISRUPTED);
                next.getMetadata()
                        .getLabels()
                        .put("node.kubernetes.io/exclude-from-external-load-balancers", "karpenter");
            });
            if (drain(
                    state.podsOn(FakeApi.name(node)),
                    Optional.ofNullable(claim.annotations().get(DEADLINE)).map(Instant::parse))) {
                api.setCondition(claim, "Drained", "True", "Drained");
                api.setCondition(claim, "InstanceTerminating", "True", "InstanceTerminating");
                machines.remove(machine.name());
            }
        } else if (node != null) {
            api.edit(node, next -> next.removeFinalizer(FakeApi.FINALIZER));
        } else if (runs) {
            machines.remove(machine.name());
        } else {
            api.patch(claim.object(), Map.of("metadata", Map.of("finalizers", List.of())));
        }
    }

    /** Says whether the node is empty. A pod whose grace period would outlast the deadline is deleted without asking. */
    private boolean drain(List<Pod> pods, Optional<Instant> deadline) {
        Instant now = Instant.now();
        List<Pod> waiting = pods.stream()
                .filter(FakeState::isDrainable)
                .filter(pod -> !pod.isMarkedForDeletion()
                        || Instant.parse(pod.getMetadata().getDeletionTimestamp())
                                .plusSeconds(60)
                                .isAfter(now))
                .toList();
        int turn = waiting.stream().mapToInt(FakeTermination::turnOf).min().orElse(0);
        for (Pod pod : waiting) {
            if (pod.isMarkedForDeletion()) {
                continue;
            }
            if (deadline.filter(now.plusSeconds(pod.getSpec().getTerminationGracePeriodSeconds())::isAfter)
                    .isPresent()) {
                api.client()
                        .resource(pod)
                        .withGracePeriod(Math.max(
                                1, Duration.between(now, deadline.get()).toSeconds()))
                        .delete();
            } else if (turnOf(pod) == turn && !FakeState.asksNotToBeDisrupted(pod)) {
                evict(pod, now);
            }
        }
        return waiting.isEmpty();
    }

    /** Critical pods go last, and of each sort the DaemonSets'. */
    private static int turnOf(Pod pod) {
        boolean critical =
                String.valueOf(pod.getSpec().getPriorityClassName()).matches("system-(cluster|node)-critical");
        return (critical ? 2 : 0) + (FakeState.isOwnedBy(pod, "DaemonSet") ? 1 : 0);
    }

    private void evict(Pod pod, Instant now) {
        Retry last = retries.get(pod.getMetadata().getUid());
        if (last == null || now.isAfter(last.at())) {
            Duration pause = last == null
                    ? FIRST_RETRY
                    : Collections.min(List.of(last.pause().multipliedBy(2), LONGEST_RETRY));
            retries.put(pod.getMetadata().getUid(), new Retry(now.plus(pause), pause));
            FakeKarpenter.attempt(() -> api.client().pods().resource(pod).evict());
        }
    }
}
