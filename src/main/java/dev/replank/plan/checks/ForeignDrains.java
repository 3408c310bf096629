package dev.replank.plan.checks;

import dev.replank.cluster.Annotations;
import dev.replank.cluster.Node;
import dev.replank.cluster.Pdb;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Service;
import dev.replank.cluster.cache.View;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.Placeholders;
import dev.replank.rules.Replicas;
import dev.replank.rules.disruption.DisruptionsAllowed;
import dev.replank.rules.disruption.Downtime;
import dev.replank.rules.disruption.DrainFilters;
import dev.replank.rules.disruption.Drainer;
import dev.replank.rules.disruption.Protection;
import dev.replank.text.Durations;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What another tool's drain may do to the workloads that replank cannot hold, in whatever order it takes the nodes. */
public final class ForeignDrains {
    private ForeignDrains() {}

    public static List<Finding> findings(CheckContext context, Protection protection, Instant now) {
        View view = context.view();
        List<Node> replaced = context.nodes().stream()
                .filter(node -> !protection.drainerOf(node).has(Drainer.Trait.REUSES_MACHINES))
                .toList();
        List<Finding> found = new ArrayList<>(LocalData.on(view, replaced, /* withIdleClaims= */ true));
        found.addAll(SelectedLabels.on(context, replaced));
        context.moving().forEach((owner, pods) -> {
            Replicas replicas = Replicas.of(view, owner);
            pods.forEach(pod -> found.addAll(DrainFilters.findings(
                    view, pod, replicas, !protection.drainerOf(view, pod).has(Drainer.Trait.REUSES_MACHINES), now)));
            List<Pod> serving = pods.stream()
                    .filter(pod -> pod.serving()
                            && !pod.isTask()
                            && !replicas.isBarePod()
                            && !Placeholders.includes(view, pod))
                    .toList();
            Pod pod = serving.isEmpty() ? null : serving.get(0);
            if (pod != null
                    && view.servicesOver(pod.namespace(), pod.labels()).stream().anyMatch(Service::local)) {
                found.add(
                        Finding.warning(
                                FindingCode.PLATFORM_RISK,
                                owner,
                                "Its Service has externalTrafficPolicy: Local, and "
                                        + protection.drainerOf(view, pod).title()
                                        + " may evict its pod while a load balancer still sends to that node.",
                                "Give it a preStop delay that outlasts the balancer's health checks, or have the balancer send to pods' addresses."));
            }
            String why = pod == null ? null : protection.whyNotHeld(view, pod, replicas);
            if (pod != null && why == null) {
                Optional.ofNullable(WorkloadChecks.secondCopy(view, pod, replicas))
                        .ifPresent(found::add);
            }
            if (pod != null && why != null) {
                Drainer drainer = protection.drainerOf(view, pod);
                String advice = protection.karpenterAdvice(view, pod, replicas);
                Optional.ofNullable(whenEvicted(
                                view,
                                drainer,
                                serving,
                                replicas,
                                protection.follows() || protection.guard()
                                        ? why
                                        : drainer.title() + " evicts a pod before its replacement starts"))
                        .map(finding -> advice == null || finding.code() == FindingCode.BUDGET_VETO
                                ? finding
                                : finding.withFix(advice))
                        .ifPresent(found::add);
                if (protection.follows()) {
                    found.add(Finding.warning(
                            FindingCode.NOT_HELD,
                            owner,
                            "Its pods are evicted before their replacements start, because " + why + ".",
                            Objects.requireNonNullElse(advice, "See that it can spare a pod.")));
                }
            }
        });
        if (protection.follows()) {
            context.nodes().stream()
                    .filter(node -> protection.drainerOf(node).has(Drainer.Trait.AVOIDS_SHUT_BUDGETS)
                            && "true".equals(node.meta().annotations().get(Annotations.DO_NOT_DISRUPT)))
                    .forEach(node -> found.add(Finding.warning(
                            FindingCode.DO_NOT_DISRUPT,
                            node.ref(),
                            "It has the annotation " + Annotations.DO_NOT_DISRUPT
                                    + ", so Karpenter does not replace it until it expires.",
                            "Remove the annotation, or leave the node out with --pool or -l.")));
            context.nodes().stream()
                    .filter(node ->
                            node.cordoned() && view.podsOn(node.name()).stream().anyMatch(Pod::holdsMachine))
                    .forEach(node -> found.add(Finding.warning(
                            FindingCode.CORDONED,
                            node.ref(),
                            "It is cordoned already. replank may move one of its pods, start-first, to see whether it is being drained.",
                            "Uncordon it, or leave it out with --pool or -l.")));
        }
        return found;
    }

    private static @Nullable Finding whenEvicted(
            View view, Drainer drainer, List<Pod> moving, Replicas replicas, String why) {
        Pod pod = moving.get(0);
        for (Pdb pdb : drainer.skipsEvictionOf(pod) ? List.<Pdb>of() : view.budgetsOver(pod)) {
            DisruptionsAllowed disruptions = DisruptionsAllowed.of(view, pdb, other -> false);
            if (!disruptions.allowsEvictionOf(pod)) {
                Finding refusal = disruptions.refusal(replicas, view.invocation());
                Duration limit = drainer.limitFor(pod);
                if (drainer.has(Drainer.Trait.AVOIDS_SHUT_BUDGETS)) {
                    refusal = refusal.adding(drainer.title()
                            + (limit == null
                                    ? " would never replace " + pod.node() + "."
                                    : " would delete the pod after " + Durations.format(limit)
                                            + ", by its node's terminationGracePeriod."));
                }
                // For a single replica, a looser budget would only allow its downtime.
                return replicas.wanted() > 1 || !refusal.blocks() ? refusal : refusal.withFix("Add a replica.");
            }
            if (Downtime.isCovered(view, pod, replicas, disruptions)
                    || (disruptions.required() > 0 && replicas.wanted() > 1)) {
                return null;
            }
        }
        if (replicas.serving() > moving.size()) {
            return null;
        }
        return moving.stream().map(Pod::node).distinct().count() == 1
                ? Downtime.of(view, pod, replicas, why)
                : Finding.warning(
                        FindingCode.DOWNTIME,
                        replicas.ref(),
                        "No PodDisruptionBudget keeps a pod of it ready, so " + drainer.title()
                                + " may take its last one before a replacement is ready.",
                        "Give it one that does.");
    }
}
