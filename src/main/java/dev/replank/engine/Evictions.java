package dev.replank.engine;

import dev.replank.model.Action;
import dev.replank.model.Budget;
import dev.replank.model.Finding;
import dev.replank.model.Mark;
import dev.replank.model.Node;
import dev.replank.model.Pod;
import dev.replank.model.Ref;
import dev.replank.model.Selector;
import dev.replank.model.Upgrade;
import dev.replank.model.View;
import dev.replank.model.Wait;
import dev.replank.model.Witness;
import dev.replank.model.Workload;
import dev.replank.rules.Allowance;
import dev.replank.rules.BudgetFindings;
import dev.replank.rules.Downtime;
import dev.replank.rules.Fit;
import dev.replank.rules.Replicas;
import dev.replank.rules.Scene;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Sends pods away, each only when its budget and its workload can spare it. */
final class Evictions {
    private final Agenda agenda;
    private final View view;
    private final Census census;
    private final MovePolicy policy;

    Evictions(Agenda agenda, Census census, MovePolicy policy) {
        this.agenda = agenda;
        this.view = agenda.view();
        this.census = census;
        this.policy = policy;
    }

    /** The one budget that governs the pod's removal, or null. */
    @Nullable
    Allowance allowanceFor(Pod pod) {
        List<Budget> budgets = policy.deletes() || Allowance.isExempt(pod) ? List.of() : view.budgetsOver(pod);
        return budgets.isEmpty() ? null : census.allowance(budgets.get(0));
    }

    /** Whether the run may go ahead despite the finding. If not, it waits for the finding to go away. */
    boolean overrules(Finding finding, Pod pod, Deadline deadline) {
        Finding judged = policy.acceptance().apply(view, finding, pod);
        if (judged.blocks() && !(policy.lenient() && judged.code().acceptable())) {
            agenda.await(deadline.blockedBy(judged, pod));
            return false;
        }
        agenda.warn(judged);
        return true;
    }

    /**
     * Evicts a pod ahead of its replacement: within its budget, or one at a time where it has none, and never the last
     * ready one unless that is accepted.
     *
     * @param had the ready pods that its workload had before any drain evicted one
     * @return whether the eviction is under way
     */
    boolean evictFirst(Pod pod, Way.EvictFirst way, Drain drain, int had, Deadline deadline) {
        Allowance allowance = allowanceFor(pod);
        if (!pod.serving()) {
            return evict(pod, allowance, null, deadline);
        }
        Replicas replicas = census.of(pod);
        // A released sibling's eviction counts on this pod, so the two requests must not race.
        if (replicas.count(other -> other.released() && other.active() && census.isLeaving(other)) > 0) {
            agenda.await(deadline.waitFor(pod.ref(), "a sibling's eviction to end before that of " + pod.ref()));
            return false;
        }
        List<Pod> available = census.available(replicas);
        List<Pod> others = allBut(pod, available);
        boolean whole = available.size() >= census.needed(replicas, had);
        boolean withSiblings = way.node() == null && drain.awaited().containsKey(replicas.ref());
        boolean warmingUp = replicas.count(other -> other.serving() && !census.isLeaving(other)) > available.size();
        boolean withinBudget = allowance != null && allowance.lets(pod) && !others.isEmpty() && !warmingUp;
        if (!whole && !withSiblings && !withinBudget) {
            agenda.await(census.waitForPods(deadline, replicas, "before " + pod.name() + " is evicted"));
            return false;
        }
        if (allowance != null && !allowance.lets(pod)) {
            waitFor(allowance, pod, deadline);
            return false;
        }
        // A sibling that was starting when the upgrade began is not counted as needed, but may keep the workload up.
        Pod starting = others.isEmpty() && !withSiblings ? startingBeside(replicas) : null;
        if (starting != null) {
            agenda.await(census.waitForPods(deadline, replicas, "before " + pod.name() + " is evicted"));
            agenda.wakeAt(starting.meta().created().plus(Pod.LONGEST_START));
            return false;
        }
        // Siblings that must all wait for this node go down with the first of them.
        boolean last = others.stream()
                .allMatch(other -> way.node() == null && other.node().equals(pod.node()));
        if (last && !Downtime.isCovered(view, pod, replicas, allowance)) {
            boolean tied = way.node() == null
                    && new Fit(new Scene(view).without(replicas.pods()), pod)
                            .best()
                            .isEmpty();
            Finding downtime = tied
                    ? Downtime.ofTiedPod(view, pod, replicas, way.reason())
                    : Downtime.of(view, pod, replicas, way.reason());
            if (!overrules(downtime, pod, deadline)) {
                return false;
            }
        } else if (way.node() == null) {
            agenda.warn(Downtime.runsShort(replicas, way.reason()));
        }
        Workload workload = replicas.workload();
        Selector selector = workload != null ? workload.selector() : Selector.EVERYTHING;
        int keep = allowance == null ? others.size() : Math.min(1, others.size());
        Witness witness = Census.witness(selector, others, keep);
        // The API server keeps rival evictions apart only under a budget that insists on a ready pod.
        if (witness != null && (allowance == null || allowance.required() == 0)) {
            witness = new Witness(selector, witness.uids(), keep, contested(pod, others));
        }
        return evict(pod, allowance, witness, deadline);
    }

    /** The siblings on nodes that another process may be draining. An upgrade knows its own evictions. */
    private Set<String> contested(Pod pod, List<Pod> siblings) {
        boolean upgrading = policy.actor().startsWith(Upgrade.ACTOR);
        return siblings.stream()
                .filter(sibling -> {
                    Node node = sibling.node().equals(pod.node()) ? null : view.node(sibling.node());
                    return node != null
                            && node.cordoned()
                            && !(upgrading && Mark.on(node).contains(Mark.CORDON));
                })
                .map(Pod::uid)
                .collect(Collectors.toUnmodifiableSet());
    }

    /** Returns whether the eviction is under way */
    boolean evict(Pod pod, @Nullable Allowance allowance, @Nullable Witness witness, Deadline deadline) {
        if (allowance != null) {
            Budget budget = allowance.budget();
            if (!allowance.lets(pod)) {
                waitFor(allowance, pod, deadline);
                return false;
            }
            if (census.isBusy(budget) || (budget.exhausted() && pod.serving())) {
                agenda.await(deadline.waitFor(budget.ref(), budget.ref() + " to let " + pod.name() + " go"));
                return false;
            }
        }
        Action action = policy.removal(pod, witness);
        boolean underWay = agenda.act(action, deadline);
        if (underWay) {
            census.note(action);
        }
        return underWay;
    }

    void waitFor(Allowance allowance, Pod pod, Deadline deadline) {
        Ref budget = allowance.budget().ref();
        agenda.await(new Wait(
                deadline.timer(),
                deadline.node(),
                pod.ref(),
                budget + " to let " + pod.name() + " go",
                deadline.limit(),
                BudgetFindings.refusal(allowance, census.of(pod).ref(), view.invocation())));
    }

    private @Nullable Pod startingBeside(Replicas replicas) {
        return replicas.unsettled().stream()
                .filter(other -> census.stays(other) && other.isStartingAt(agenda.now()))
                .filter(other -> Optional.ofNullable(view.node(other.node()))
                        .map(node -> node.ready() && !node.cordoned())
                        .orElse(!other.status().unschedulable()))
                .findFirst()
                .orElse(null);
    }

    private static List<Pod> allBut(Pod pod, List<Pod> pods) {
        return pods.stream().filter(other -> !other.uid().equals(pod.uid())).toList();
    }
}
