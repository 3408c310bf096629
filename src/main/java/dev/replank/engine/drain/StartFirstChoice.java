package dev.replank.engine.drain;

import dev.replank.cluster.Node;
import dev.replank.cluster.Pdb;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Taint;
import dev.replank.cluster.Workload;
import dev.replank.cluster.cache.View;
import dev.replank.engine.Action;
import dev.replank.engine.DecisionBuilder;
import dev.replank.engine.Outcome;
import dev.replank.engine.Timer;
import dev.replank.rules.Replicas;
import dev.replank.rules.disruption.DisruptionsAllowed;
import dev.replank.rules.disruption.Drainer;
import dev.replank.rules.disruption.SurgeEligibility;
import dev.replank.rules.scheduling.SchedulingSnapshot;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How a pod that another tool wants to evict can be moved now. That tool does any evicting first, so the only question is
 * whether the replacement can start first: now, later or not at all.
 */
record StartFirstChoice(
        DecisionBuilder decision,
        ReplicaCounter counter,
        AssumedPods assumed,
        List<Drain> drains,
        ReleasedPods releasedPods) {

    /** Never {@link MoveMethod.Stuck}. A pod that cannot start first gets {@link MoveMethod.EvictFirst} with no node. */
    MoveMethod methodFor(Pod pod) {
        View view = decision.view();
        if (Replicas.unseenControllerOf(view, pod) != null) {
            return new MoveMethod.Later("its controller to be seen");
        }
        Replicas replicas = counter.of(pod);
        String reason = whyNotStartFirst(pod, replicas);
        if (reason != null) {
            return new MoveMethod.EvictFirst(reason, null);
        }
        // A rollout may never end, so it is not waited for. The pod's own ReplicaSet makes the replacement, as it
        // would after an eviction. A stuck rollout leaves that ReplicaSet its size, and one that advances makes the
        // workload whole by itself.
        Workload.Rollout rollout = Objects.requireNonNull(replicas.workload()).rollout();
        if (rollout.unobserved() && !rollout.stalled()) {
            return new MoveMethod.Later("the Deployment controller to take up the latest change to " + replicas.ref());
        }
        if (counter.isReleasing(pod)) {
            return new MoveMethod.Later("its release to be seen");
        }
        if (releasedPods.isAtItsSurge(replicas, pod)) {
            return new MoveMethod.Later("other pods of " + replicas.ref() + " to move first, within its maxSurge");
        }
        MoveMethod method = new MovePlanner(decision, counter, assumed, drains, awaitsMachine(pod) ? 1 : 0)
                .find(pod, replicas, drainOf(pod.node(), List.of(pod)));
        if (method instanceof MoveMethod.Stuck) {
            return new MoveMethod.EvictFirst(MovePlanner.noRoomBeside(new SchedulingSnapshot(view), pod), null);
        }
        return method instanceof MoveMethod.EvictFirst evict ? new MoveMethod.EvictFirst(evict.reason(), null) : method;
    }

    /** Another tool's drain, of which replank knows only these pods. */
    static Drain drainOf(String node, List<Pod> pods) {
        return new Drain(node, new Timer.OfRun(), Drain.Fate.UNKNOWN, pods, Map.of());
    }

    /** As a clause; null if nothing but room or time stands in the way. */
    private @Nullable String whyNotStartFirst(Pod pod, Replicas replicas) {
        String ruledOut = SurgeEligibility.ruledOut(decision.view(), pod, replicas);
        if (ruledOut != null) {
            return ruledOut;
        }
        if (replicas.wanted() == 0) {
            return "its " + replicas.ref().kind() + " is scaled to 0";
        }
        Action.Key release = Action.keyOf(Action.ReleasePod.class, pod);
        Outcome refusal = decision.outcome(release, Outcome.Result.REFUSED);
        if (refusal != null) {
            return "admission refused its release (" + refusal.detail() + ")";
        }
        // Repeating a failed write would halt the loop, and leave every other pod unguarded.
        Outcome failure = decision.outcome(release, Outcome.Result.FAILED);
        if (failure != null) {
            return "its release failed (" + failure.detail() + ")";
        }
        if (releasedPods.isUndoneTooOften(pod)) {
            return "something else keeps giving it back to its ReplicaSet";
        }
        return budgetObjection(pod, replicas);
    }

    /** Why the eviction would be refused even beside a ready replacement, as a clause; else null. */
    private @Nullable String budgetObjection(Pod pod, Replicas replicas) {
        List<Pdb> budgets = decision.view().budgetsOver(pod);
        if (budgets.size() != 1) {
            return budgets.isEmpty() ? null : "it has more than one PodDisruptionBudget";
        }
        Pdb pdb = budgets.get(0);
        DisruptionsAllowed disruptions = counter.disruptionsAllowed(pdb);
        if (disruptions.spare() < 0) {
            return pdb.ref() + " is not met: " + disruptions.arithmetic();
        }
        return disruptions.veto(replicas.ref()) == null ? null : pdb.ref() + " forbids every disruption";
    }

    /** Karpenter launches machines for the pods of a node that has expired or was deleted, but evicts without waiting for them. */
    private boolean awaitsMachine(Pod pod) {
        Node node = decision.view().node(pod.node());
        return node != null
                && node.taints().stream().anyMatch(taint -> taint.key().equals(Taint.DISRUPTED))
                && !decision.runTimer(Timer.of(Timer.Purpose.ROOM, node), Drainer.FOR_A_NEW_NODE);
    }
}
