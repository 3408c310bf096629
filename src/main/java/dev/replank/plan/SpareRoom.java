package dev.replank.plan;

import dev.replank.cluster.Labels;
import dev.replank.cluster.Node;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Resources;
import dev.replank.cluster.cache.View;
import dev.replank.rules.scheduling.FilterFailure;
import dev.replank.rules.scheduling.InterPodAffinity;
import dev.replank.rules.scheduling.SchedulingSnapshot;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** The room that is left on each node while the pods of a {@link DrainTrial} are given places. */
final class SpareRoom {
    private final View view;
    private final SchedulingSnapshot snapshot;
    private final Map<String, Resources> left = new HashMap<>();
    private final Map<String, List<Pod>> taken = new HashMap<>();
    private final Map<String, Node> replacements = new HashMap<>();

    private boolean ranShort;
    private boolean spilled;

    SpareRoom(View view) {
        this.view = view;
        this.snapshot = new SchedulingSnapshot(view);
    }

    /** The old node's pods try this new node first. It will run the same DaemonSets. */
    void offer(Node replacement, Node old) {
        replacements.put(old.name(), replacement);
        left.put(
                replacement.name(),
                view.podsOn(old.name()).stream()
                        .filter(pod -> pod.belongsToNode() && !pod.finished())
                        .map(Pod::requests)
                        .reduce(snapshot.roomOn(replacement), Resources::minus));
    }

    /** Whether a pod has gone elsewhere than to the node that was offered for its own. */
    boolean hasSpilled() {
        return spilled;
    }

    /** Whether a pod has found no place where a node would have taken it but for its size. */
    boolean ranShort() {
        return ranShort;
    }

    /** Returns whether the pod's replacement has found a place. */
    boolean take(DrainTrial.Move move) {
        Node replacement = replacements.get(move.pod().node());
        // Pods that shared the old node can share the new one, unless they are to spread over hosts.
        if (replacement != null && take(move, replacement, !spreadsOverHosts(move.pod()))) {
            return true;
        }
        for (Node node : view.candidates(move.pod().scheduling().nodes())) {
            if (take(move, node, false)) {
                spilled = true;
                return true;
            }
        }
        for (Node node : view.candidates(move.pod().scheduling().nodes())) {
            FilterFailure failure = move.fit().filter(node);
            ranShort |= failure == null || failure.cause().isCapacity();
        }
        return false;
    }

    /** Whether the pods that ask for the most CPU and the most memory would each find a second place. */
    boolean holdsLargestAgain(List<DrainTrial.Move> moves) {
        return Stream.<ToLongFunction<Resources>>of(Resources::cpu, Resources::memory)
                .flatMap(
                        amount -> moves.stream()
                                .max(Comparator.comparingLong(
                                        move -> amount.applyAsLong(move.pod().requests())))
                                .stream())
                .distinct()
                .allMatch(this::take);
    }

    private boolean take(DrainTrial.Move move, Node node, boolean mayShare) {
        Pod pod = move.pod();
        Resources room = left.computeIfAbsent(node.name(), unused -> snapshot.roomOn(node));
        Resources demand = snapshot.demandOn(node, pod);
        if (demand.exceeding(room) != null || move.fit().filter(node) != null) {
            return false;
        }
        List<Pod> others = taken.computeIfAbsent(node.name(), unused -> new ArrayList<>());
        if (!mayShare && others.stream().anyMatch(other -> InterPodAffinity.interfere(view, pod, other))) {
            return false;
        }
        left.put(node.name(), room.minus(demand));
        others.add(pod);
        return true;
    }

    private static boolean spreadsOverHosts(Pod pod) {
        return pod.scheduling().spreads().stream()
                .anyMatch(spread -> spread.topologyKey().equals(Labels.HOSTNAME));
    }
}
