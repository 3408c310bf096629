package dev.replank.rules.disruption;

import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Node;
import dev.replank.cluster.Pdb;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodRelease;
import dev.replank.cluster.Taint;
import dev.replank.cluster.Workload;
import dev.replank.cluster.cache.View;
import dev.replank.rules.OutdatedNodes;
import dev.replank.rules.Pools;
import dev.replank.rules.Replicas;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What stands between another tool's drain and the pods.
 *
 * @param drainers gives the tool that drains a node
 * @param follows whether replank watches the drain and starts replacements
 * @param budgets whether it may also make temporary PodDisruptionBudgets
 * @param guard whether a dry run has shown that the guard is reached
 */
public record Protection(Function<Node, Drainer> drainers, boolean follows, boolean budgets, boolean guard) {
    /** The same drainers, left to themselves. */
    public Protection none() {
        return new Protection(drainers, false, false, false);
    }

    public Drainer drainerOf(Node node) {
        return drainers.apply(node);
    }

    /** Whether the node is in scope, and is one that gets drained. Nothing drains a node of Fargate's. */
    public boolean covers(Node node, UpgradeSpec.Scope scope) {
        return Pools.inScope(node, scope)
                && (Pools.managerOf(node) == null || !drainerOf(node).equals(Drainer.KUBECTL));
    }

    /** The nodes that {@code follow} expects to be replaced. With no target, that is each node that it covers. */
    public List<Node> outdated(View view, UpgradeSpec spec) {
        OutdatedNodes outdated = OutdatedNodes.now(view, spec.target(), spec.scope());
        boolean all = spec.target().equals(UpgradeSpec.Target.NONE);
        return view.nodes().stream()
                .filter(node -> covers(node, spec.scope()) && (all || outdated.isBehind(node)))
                .toList();
    }

    /** Why the pod's eviction would not wait for its replacement, as a clause; null if it would. */
    public @Nullable String whyNotHeld(View view, Pod pod, Replicas replicas) {
        String hopeless = whyNothingHolds(view, pod, replicas);
        if (hopeless != null || guard) {
            return hopeless;
        }
        if (!follows) {
            return "replank does not follow the drain";
        }
        Pdb own = ownBudgetOf(view, replicas);
        if (own != null && view.budgetsOver(pod).contains(own) && !isOnNodeThatAvoidsBudgets(view, pod)) {
            return DisruptionsAllowed.of(view, own, other -> false).allowsEvictionOf(pod)
                    ? "its own PodDisruptionBudget lets a pod go at once"
                    : null;
        }
        String ofWorkload = whyNoBudget(view, pod, replicas);
        return ofWorkload != null
                ? ofWorkload
                : replicas.pods().stream()
                        .filter(other -> isOnNodeThatAvoidsBudgets(view, other))
                        .findFirst()
                        .map(other -> drainerOf(view, other).title() + " would never replace " + other.node()
                                + " under a temporary budget")
                        .orElse(null);
    }

    /** Why the workload can have no temporary budget, as a clause; null if it can. The pod stands for all of its pods. */
    public @Nullable String whyNoBudget(View view, Pod pod, Replicas replicas) {
        String hopeless =
                budgets ? whyNothingHolds(view, pod, replicas) : "your role may not make a PodDisruptionBudget for it";
        if (hopeless != null) {
            return hopeless;
        }
        Pdb own = ownBudgetOf(view, replicas);
        if (own != null) {
            return own.ref() + " selects some of its pods, and no pod may have two budgets";
        }
        Workload deployment = Objects.requireNonNull(replicas.workload());
        return view.podsMatching(pod.namespace(), deployment.selector()).stream()
                .filter(other -> other.active()
                        && !Replicas.ownerOf(view, other).equals(replicas.ref())
                        && Replicas.unseenControllerOf(view, other) == null)
                .findFirst()
                .map(other -> "its selector also matches " + other.ref() + ", which a budget would count as a replica")
                .orElse(null);
    }

    /** Whether a budget that allows no eviction would keep the pod's node from ever being picked. */
    public boolean isOnNodeThatAvoidsBudgets(View view, Pod pod) {
        return pod.active() && drainerOf(view, pod).has(Drainer.Trait.AVOIDS_SHUT_BUDGETS);
    }

    public Drainer drainerOf(View view, Pod pod) {
        Node node = view.node(pod.node());
        return node == null ? Drainer.KUBECTL : drainerOf(node);
    }

    private @Nullable String whyNothingHolds(View view, Pod pod, Replicas replicas) {
        Drainer drainer = drainerOf(view, pod);
        if (drainer.has(Drainer.Trait.SKIPS_EVICTION)) {
            return drainer.title() + " deletes pods without asking for their eviction";
        }
        if (drainer.skipsEvictionOf(pod)) {
            return drainer.title()
                    + " deletes it without asking, as its own grace period uses up its node's terminationGracePeriod";
        }
        return whyNotStartFirst(view, pod, replicas);
    }

    /** The way out for a workload that only replank's own pace would spare; null if that would not help, or the drainer is another. */
    public @Nullable String karpenterAdvice(View view, Pod pod, Replicas replicas) {
        return isOnNodeThatAvoidsBudgets(view, pod) && whyNotStartFirst(view, pod, replicas) == null
                ? "Have replank replace these nodes, which starts each pod's replacement first: "
                        + view.invocation().replank("upgrade", "--platform", "karpenter", "--drifted")
                : null;
    }

    private static @Nullable String whyNotStartFirst(View view, Pod pod, Replicas replicas) {
        Pod asItWas = pod.withMeta(pod.meta().withLabels(PodRelease.originalLabels(pod)));
        String ruledOut = SurgeEligibility.ruledOut(view, asItWas, replicas);
        if (ruledOut != null) {
            return ruledOut;
        }
        boolean mayReturn =
                !Objects.requireNonNull(replicas.workload()).template().node().isEmpty()
                        || pod.scheduling().nodes().tolerates(Taint.CORDONED);
        return mayReturn ? "a cordon does not keep its replacement off the drained node" : null;
    }

    /** A budget of the owner's over any of the workload's pods, present or to come. */
    private static @Nullable Pdb ownBudgetOf(View view, Replicas replicas) {
        Stream<Map<String, String>> coming = Stream.ofNullable(replicas.workload())
                .map(workload -> workload.template().labels());
        return Stream.concat(replicas.pods().stream().filter(Pod::active).map(Pod::labels), coming)
                .distinct()
                .flatMap(labels -> view.budgetsOver(replicas.ref().namespace(), labels).stream())
                .filter(pdb -> Expiry.of(pdb) == null)
                .findFirst()
                .orElse(null);
    }
}
