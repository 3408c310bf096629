package dev.replank.rules;

import dev.replank.model.Budget;
import dev.replank.model.Code;
import dev.replank.model.Finding;
import dev.replank.model.Invocation;
import dev.replank.model.Owner;
import dev.replank.model.Pod;
import dev.replank.model.Ref;
import dev.replank.model.Share;
import dev.replank.model.ShellCommand;
import dev.replank.model.Words;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What to tell the user about a budget that stands in a pod's way. */
public final class BudgetFindings {
    private static final int NAMED = 3;

    private BudgetFindings() {}

    /** A budget that says "never" in so many words, though starting first would keep to it; else null. */
    public static @Nullable Finding veto(Allowance allowance, Ref workload) {
        Budget budget = allowance.budget();
        Share max = budget.maxUnavailable();
        if (!(max != null ? max.value() == 0 : new Share(100, true).equals(budget.minAvailable()))) {
            return null;
        }
        return finding(
                Code.BUDGET_VETO,
                budget,
                workload,
                budget.ref() + " forbids every disruption: " + allowance.arithmetic() + ".",
                "Ask its owner. Once accepted, each replacement starts first, which keeps to the budget.");
    }

    /** Why the budget lets no pod go now. */
    public static Finding refusal(Allowance allowance, Ref workload, Invocation invocation) {
        Budget budget = allowance.budget();
        Function<String, ShellCommand> patch = spec ->
                invocation.kubectlOn("patch", "pdb", budget.ref(), "--type", "merge", "-p", "{\"spec\":" + spec + "}");
        List<Pod> ailing = allowance.ailing();
        if (ailing.isEmpty()) {
            return finding(
                    Code.BUDGET_BLOCKS,
                    budget,
                    workload,
                    budget.ref() + " lets no pod go: " + allowance.arithmetic() + ".",
                    "Add a replica, or: " + patch.apply("{\"minAvailable\":null,\"maxUnavailable\":1}"));
        }
        String names =
                Words.some(ailing.stream().map(BudgetFindings::withTrouble).toList(), NAMED);
        return finding(
                Code.BUDGET_USED_UP,
                budget,
                workload,
                budget.ref() + " is used up by pods that are not ready (" + names + "): " + allowance.arithmetic()
                        + ".",
                budget.alwaysEvictsUnhealthy()
                        ? "Repair those pods: unhealthyPodEvictionPolicy lets them go, but not the healthy ones."
                        : "Repair those pods, or let them be evicted: "
                                + patch.apply("{\"unhealthyPodEvictionPolicy\":\"AlwaysAllow\"}"));
    }

    /** An operator may hold its budget shut until the cordon tells it to switch over. */
    private static Finding finding(Code code, Budget budget, Ref workload, String message, String fix) {
        List<Owner> owners = budget.meta().owners();
        return owners.isEmpty()
                ? Finding.blocker(code, workload, message, fix)
                : Finding.warning(
                        code,
                        workload,
                        message,
                        "The drain waits for " + owners.get(0).ref(budget.namespace())
                                + ", which owns the budget, to open it.");
    }

    private static String withTrouble(Pod pod) {
        String trouble = pod.status().trouble();
        return trouble.isEmpty() || !pod.scheduled() ? pod.name() : pod.name() + ": " + trouble;
    }
}
