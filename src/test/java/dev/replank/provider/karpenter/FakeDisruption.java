package dev.replank.provider.karpenter;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * Chooses empty nodes and then drifted ones, within each pool's budgets. It taints the node, launches what its pods need,
 * and deletes its claim once that is Initialized. A choice is not looked at again, so a later do-not-disrupt comes too late.
 */
final class FakeDisruption {
    /** Each choice so far, as "REASON NODE". */
    final List<String> chosen = new CopyOnWriteArrayList<>();

    private final FakeApi api;
    private final FakeProvisioner provisioner;
    private final Map<String, List<String>> replacements = new HashMap<>();
    private final Map<String, Instant> lastOccupied = new HashMap<>();

    FakeDisruption(FakeApi api, FakeProvisioner provisioner) {
        this.api = api;
        this.provisioner = provisioner;
    }

    void reconcile(FakeState state) {
        for (FakeClaim claim : state.claims()) {
            if (!state.reschedulableOn(claim.nodeName()).isEmpty()) {
                lastOccupied.put(claim.name(), Instant.now());
            }
            if (!claim.isDeleting()) {
                FakeKarpenter.attempt(() -> advance(state, claim));
            }
        }
        List<FakeClaim> candidates = state.claims().stream()
                .filter(claim -> isCandidate(state, claim))
                .toList();
        for (FakeClaim claim : candidates) {
            if (hasBeenEmpty(state, claim) && start(state, claim, "Empty")) {
                return;
            }
        }
        Comparator<FakeClaim> emptyFirst = Comparator.comparing(
                claim -> !state.reschedulableOn(claim.nodeName()).isEmpty());
        for (FakeClaim claim : candidates.stream()
                .filter(each -> each.is("Drifted"))
                .sorted(emptyFirst.thenComparing(each -> each.since("Drifted")))
                .toList()) {
            if (start(state, claim, "Drifted")) {
                return;
            }
        }
    }

    /** The taint is taken off any node that Karpenter is not disrupting, whoever set it. */
    private void advance(FakeState state, FakeClaim claim) {
        if (!provisioner.isLeaving(claim)) {
            state.nodeOf(claim)
                    .ifPresent(node -> api.edit(
                            node,
                            next -> next.getSpec()
                                    .getTaints()
                                    .removeIf(taint -> taint.getKey().equals(FakeApi.DISRUPTED.getKey()))));
            api.setCondition(claim, "DisruptionReason", null, "");
            return;
        }
        List<String> awaited = replacements.get(claim.name());
        List<FakeClaim> found = state.claims().stream()
                .filter(each -> awaited.contains(each.name()))
                .toList();
        if (found.size() < awaited.size()) {
            provisioner.marked.remove(claim.name());
        } else if (found.stream().allMatch(each -> each.is("Initialized"))) {
            api.delete(claim);
        }
    }

    private boolean isCandidate(FakeState state, FakeClaim claim) {
        return claim.is("Initialized")
                && !provisioner.isLeaving(claim)
                && !provisioner.isNominated(claim)
                && state.poolOf(claim).isPresent()
                && state.nodeOf(claim)
                        .filter(node -> !"true"
                                .equals(node.getMetadata().getAnnotations().get(FakeApi.DO_NOT_DISRUPT)))
                        .isPresent();
    }

    private boolean hasBeenEmpty(FakeState state, FakeClaim claim) {
        Instant since = lastOccupied.getOrDefault(claim.name(), claim.since("Initialized"));
        return state.reschedulableOn(claim.nodeName()).isEmpty()
                && FakeApi.duration(FakeApi.at(state.poolOf(claim).orElseThrow(), "/spec/disruption/consolidateAfter")
                                .asText("0s"))
                        .filter(wait -> since.plus(wait).isBefore(Instant.now()))
                        .isPresent();
    }

    private boolean start(FakeState state, FakeClaim claim, String reason) {
        boolean overrulesPods = reason.equals("Drifted")
                && !claim.at("/spec/terminationGracePeriod").isMissingNode();
        if (allowed(state, claim, reason) <= 0 || (!overrulesPods && hasBlockingPod(state, claim))) {
            return false;
        }
        FakeProvisioner.Placement placement = provisioner.place(state, Set.of(claim.name()));
        if (placement.unplaced().stream().anyMatch(pod -> pod.getSpec().getNodeName() != null)) {
            return false;
        }
        api.edit(state.nodeOf(claim).orElseThrow(), next -> FakeApi.addTaint(next, FakeApi.DISRUPTED));
        api.setCondition(claim, "DisruptionReason", "True", reason);
        replacements.put(
                claim.name(),
                provisioner.launch(state, placement).stream()
                        .map(FakeClaim::name)
                        .toList());
        provisioner.marked.add(claim.name());
        chosen.add(reason + " " + claim.nodeName());
        return true;
    }

    /** The strictest budget wins, a percentage rounds up, and nodes that are leaving or not Ready use it up. */
    private long allowed(FakeState state, FakeClaim candidate, String reason) {
        List<FakeClaim> members = state.claims().stream()
                .filter(claim -> claim.pool().equals(candidate.pool())
                        && claim.is("Initialized")
                        && !claim.is("InstanceTerminating"))
                .toList();
        long allowed = Integer.MAX_VALUE;
        for (JsonNode budget : FakeApi.at(state.poolOf(candidate).orElseThrow(), "/spec/disruption/budgets")) {
            if (budget.has("schedule")) {
                throw new IllegalArgumentException("The stand-in does not know a budget's schedule");
            }
            if (!budget.has("reasons")
                    || budget.get("reasons")
                            .valueStream()
                            .anyMatch(each -> each.asText().equals(reason))) {
                String nodes = budget.path("nodes").asText();
                int number = Integer.parseInt(nodes.replace("%", ""));
                allowed = Math.min(allowed, nodes.endsWith("%") ? (number * members.size() + 99) / 100 : number);
            }
        }
        return allowed
                - members.stream()
                        .filter(claim -> provisioner.isLeaving(claim)
                                || state.nodeOf(claim)
                                        .filter(FakeState::isReady)
                                        .isEmpty())
                        .count();
    }

    private boolean hasBlockingPod(FakeState state, FakeClaim claim) {
        List<PodDisruptionBudget> budgets = api.client()
                .policy()
                .v1()
                .podDisruptionBudget()
                .inAnyNamespace()
                .list()
                .getItems();
        return state.podsOn(claim.nodeName()).stream()
                .anyMatch(pod -> FakeState.asksNotToBeDisrupted(pod)
                        || (!pod.isMarkedForDeletion() && FakeState.isDrainable(pod) && isRefused(pod, budgets)));
    }

    private static boolean isRefused(Pod pod, List<PodDisruptionBudget> budgets) {
        var over = budgets.stream()
                .filter(budget -> budget.getMetadata()
                                .getNamespace()
                                .equals(pod.getMetadata().getNamespace())
                        && FakeState.selects(budget.getSpec().getSelector(), pod))
                .toList();
        boolean unready = pod.getStatus().getConditions().stream()
                .anyMatch(condition -> condition.getType().equals("Ready")
                        && condition.getStatus().equals("False"));
        return over.size() > 1
                || over.stream()
                        .anyMatch(budget -> budget.getStatus().getDisruptionsAllowed() == 0
                                && !(unready
                                        && "AlwaysAllow".equals(budget.getSpec().getUnhealthyPodEvictionPolicy())));
    }
}
