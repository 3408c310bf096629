package dev.replank.plan.checks;

import dev.replank.model.Budget;
import dev.replank.model.Code;
import dev.replank.model.Finding;
import dev.replank.model.Kind;
import dev.replank.model.Pod;
import dev.replank.model.Ref;
import dev.replank.model.Strategy;
import dev.replank.model.View;
import dev.replank.model.Webhooks;
import dev.replank.rules.Allowance;
import dev.replank.rules.BudgetFindings;
import dev.replank.rules.Downtime;
import dev.replank.rules.Objections;
import dev.replank.rules.Replicas;
import dev.replank.rules.SecondCopy;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a platform's own update may do to the workloads. It evicts first, and cannot be rehearsed. */
final class PlatformDrains implements Check {
    private static final String WHY = "the platform's own update evicts a pod before its replacement starts";

    @Override
    public List<Finding> on(Survey survey) {
        if (survey.request().pace().strategy() != Strategy.PLATFORM
                || survey.nodes().isEmpty()) {
            return List.of();
        }
        View view = survey.view();
        boolean guarded = view.get(Ref.of(Kind.VALIDATING_WEBHOOKS, "", Webhooks.GUARD)) != null;
        List<Finding> found = new ArrayList<>();
        found.add(Finding.warning(
                Code.NOT_REHEARSED,
                Ref.PLATFORM,
                "Its own update was not rehearsed. It adds as many nodes as it likes, may force a drain that takes too long, and"
                        + " cannot be rolled back or paused within a pool. "
                        + (guarded
                                ? "The guard is registered, and starts replacements first for as long as it runs."
                                : "No replacement starts first."),
                guarded
                        ? "Use --strategy blue-green for replank's own guarantees."
                        : "Run " + survey.view().invocation().replank("operator", "--guard")
                                + " meanwhile, or use --strategy blue-green."));
        survey.moving().forEach((owner, pods) -> {
            Replicas replicas = Replicas.of(view, owner);
            pods.forEach(pod -> found.addAll(Objections.to(view, pod, replicas, true)));
            pods.stream()
                    .filter(pod -> pod.serving() && !pod.isTask() && !replicas.isBarePod())
                    .findFirst()
                    .filter(pod -> !guarded || SecondCopy.ruledOut(view, pod, replicas) != null)
                    .map(pod -> whenEvicted(view, pod, replicas, pods))
                    .ifPresent(found::add);
        });
        return found;
    }

    private static @Nullable Finding whenEvicted(View view, Pod pod, Replicas replicas, List<Pod> moving) {
        for (Budget budget : view.budgetsOver(pod)) {
            Allowance allowance = Allowance.of(view, budget, other -> false);
            if (!allowance.lets(pod)) {
                Finding refusal = BudgetFindings.refusal(allowance, replicas.ref(), view.invocation());
                // A looser budget would only let a single replica go dark.
                return replicas.wanted() > 1
                        ? refusal
                        : new Finding(
                                refusal.severity(),
                                refusal.code(),
                                refusal.object(),
                                refusal.message(),
                                "Add a replica. For a Deployment, it is enough to run the guard, or to use --strategy blue-green.");
            }
            if (Downtime.isCovered(view, pod, replicas, allowance)
                    || (allowance.required() > 0 && replicas.wanted() > 1)) {
                return null;
            }
        }
        if (replicas.count(Pod::serving) > moving.stream().filter(Pod::serving).count()) {
            return null;
        }
        return moving.stream().filter(Pod::serving).map(Pod::node).distinct().count() == 1
                ? Downtime.of(view, pod, replicas, WHY)
                : Finding.warning(
                        Code.DOWNTIME,
                        replicas.ref(),
                        "It has no budget, so the platform may evict its last ready pod before a replacement is ready.",
                        "Give it a PodDisruptionBudget, or run the guard.");
    }
}
