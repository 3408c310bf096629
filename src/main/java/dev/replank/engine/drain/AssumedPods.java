package dev.replank.engine.drain;

import dev.replank.cluster.Node;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Resources;
import dev.replank.cluster.cache.View;
import dev.replank.engine.Action;
import dev.replank.engine.DecisionBuilder;
import dev.replank.rules.Replicas;
import dev.replank.rules.scheduling.InterPodAffinity;
import dev.replank.rules.scheduling.NodeFit;
import dev.replank.rules.scheduling.Quotas;
import dev.replank.rules.scheduling.SchedulingSnapshot;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The replacements that the scheduler has yet to place. replank does not choose their nodes, so another move may begin
 * only if every one of these replacements still fits wherever the others land. In a tight cluster that means one move
 * at a time, largest pod first, each waiting only until the replacement before it is scheduled.
 */
public final class AssumedPods {
    /** A pod whose drain is about to begin, and the node that was added for it. */
    public record Claim(Pod pod, Node old, Node successor) {}

    private final View view;
    private final SchedulingSnapshot snapshot;
    private final List<Pod> unplaced = new ArrayList<>();
    private final List<Pod> uncreated = new ArrayList<>();
    private final Set<Resources> rooms = new HashSet<>();
    private Resources total = Resources.NONE;

    AssumedPods(DecisionBuilder decision, ReplicaCounter counter, List<Drain> drains) {
        view = decision.view();
        snapshot = new SchedulingSnapshot(view);
        uncreated.addAll(Quotas.owedDaemons(view));
        Map<Ref, List<Pod>> gone = new LinkedHashMap<>();
        Consumer<Pod> add = pod -> gone.computeIfAbsent(Replicas.ownerOf(view, pod), unused -> new ArrayList<>())
                .add(pod);
        for (Drain drain : drains) {
            drain.pods().stream().filter(counter::isReleased).forEach(add);
            for (Action.Write departure : decision.observations().departures(drain.node())) {
                if (departure.target() instanceof Pod pod && !pod.released() && pod.active() && !pod.isTask()) {
                    add.accept(pod);
                }
            }
        }
        gone.forEach((owner, pods) -> expect(counter, counter.of(owner), pods));
    }

    /** The replacements that do not exist yet, and so are not in any quota's sum. */
    List<Pod> uncreated() {
        return uncreated;
    }

    /** Whether the pod's replacement, which fits on this node, leaves room for every assumed pod, and they for it. */
    boolean admits(Pod pod, Node node) {
        if (rooms.isEmpty() || pod.getsOwnNode()) {
            return true;
        }
        Resources all = total.plus(snapshot.demandOn(node, pod));
        return all.exceeding(snapshot.roomOn(node)) == null
                && rooms.stream().allMatch(room -> all.exceeding(room) == null);
    }

    /** Whether affinity, topology spread or a host port ties the pod's placement to that of an assumed pod. */
    boolean interferesWith(Pod pod) {
        return !pod.getsOwnNode()
                && unplaced.stream()
                        .anyMatch(other -> !other.getsOwnNode() && InterPodAffinity.interfere(view, pod, other));
    }

    /** Counts the replacement of a pod that has just been released or evicted. The node is null if none fits. */
    void assume(Pod pod, @Nullable Node node) {
        uncreated.add(pod);
        if (node != null) {
            unplaced.add(pod);
            reserve(pod, node);
        }
    }

    /** Keeps room on the node for a pod that has to wait, so that smaller pods do not take it. */
    void reserve(Pod pod, Node node) {
        if (pod.getsOwnNode()) {
            return;
        }
        total = total.plus(snapshot.demandOn(node, pod));
        rooms.add(snapshot.roomOn(node));
    }

    /** The one node that affinity leaves a pod, or null. A node that is yet to be drained is no place to hold. */
    @Nullable
    Node onlyNodeFor(Pod pod) {
        if (pod.scheduling().affinity().isEmpty()) {
            return null;
        }
        List<Node> fitting = new NodeFit(snapshot, pod)
                .nodes()
                .filter(node -> !pod.scheduling().nodes().avoids(node))
                .limit(2)
                .toList();
        return fitting.size() == 1 ? fitting.get(0) : null;
    }

    /** Keeps room on the pod's only node, or else on the emptiest that it may use, without the cost of a full search. */
    void reserve(Pod pod) {
        Node only = onlyNodeFor(pod);
        if (only != null) {
            reserve(pod, only);
            return;
        }
        Iterator<Node> nodes = view.candidates(pod.scheduling().nodes()).iterator();
        Node roomiest = nodes.hasNext() ? nodes.next() : null;
        if (roomiest != null && pod.requests().exceeding(snapshot.freeOn(roomiest)) == null) {
            reserve(pod, roomiest);
        }
    }

    /**
     * Keeps room for a pod whose node is not cordoned yet. The new node counts before it is Ready, as it may turn Ready
     * between another pod's release and that pod's scheduling. Its DaemonSet pods count before they exist.
     */
    void reserve(Claim claim) {
        Pod pod = claim.pod();
        Node elsewhere = new NodeFit(snapshot.without(List.of(pod)), pod)
                .nodes()
                .filter(node -> !node.name().equals(pod.node()) && !node.equals(claim.successor()))
                .findFirst()
                .orElse(null);
        if (elsewhere == null) {
            Node twin = claim.old().inService();
            total = total.plus(pod.requests());
            rooms.add(snapshot.replacing(claim.old(), twin).roomOn(twin));
            rooms.add(snapshot.roomOn(claim.successor()));
        } else if (claim.successor().ready()) {
            reserve(pod, elsewhere);
        }
    }

    private void expect(ReplicaCounter counter, Replicas replicas, List<Pod> gone) {
        if (replicas.isBarePod()) {
            return;
        }
        for (Pod pending : replicas.pods()) {
            if (!pending.scheduled() && pending.active()) {
                Node node = snapshot.bestNodeFor(pending);
                if (node != null) {
                    unplaced.add(pending);
                    reserve(pending, node);
                }
            }
        }
        int lacking = Math.min(gone.size(), replicas.wanted() - replicas.count(counter::stays));
        for (Pod pod : gone.subList(gone.size() - Math.max(0, lacking), gone.size())) {
            // An evicted pod has gone by the time that its replacement is scheduled. A released pod has not.
            SchedulingSnapshot then = pod.released() || !(view.get(pod.ref()) instanceof Pod old)
                    ? snapshot
                    : snapshot.without(List.of(old));
            assume(pod, then.bestNodeFor(pod));
        }
    }
}
