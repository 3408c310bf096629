package dev.replank.plan;

import dev.replank.api.NodeUpgrade;
import dev.replank.api.NodeUpgrade.Procedure;
import dev.replank.api.Upgrade;
import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Labels;
import dev.replank.cluster.Node;
import dev.replank.cluster.ObjectMeta;
import dev.replank.cluster.OwnerReference;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodAffinityTerm;
import dev.replank.cluster.PodSpec;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Resources;
import dev.replank.cluster.SchedulingConstraints;
import dev.replank.cluster.Taint;
import dev.replank.cluster.TopologySpread;
import dev.replank.cluster.cache.Store;
import dev.replank.cluster.storage.CsiNode;
import dev.replank.engine.Action;
import dev.replank.engine.Decision;
import dev.replank.engine.DecisionBuilder;
import dev.replank.engine.strategy.UpgradeEngine;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.Placeholders;
import dev.replank.rules.Pools;
import dev.replank.rules.Replicas;
import dev.replank.rules.disruption.DisruptionsAllowed;
import dev.replank.rules.disruption.SurgeEligibility;
import dev.replank.rules.scheduling.NodeFit;
import dev.replank.rules.scheduling.SchedulingSnapshot;
import dev.replank.rules.scheduling.Unschedulable;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Asks whether nodes can be drained without playing their drains. The engine judges one pod of each workload, and its siblings
 * need only room. A drain is plain if the engine would move every pod at once, and each has a place with room to spare.
 *
 * <p>No pod is moved. A node's replacement is like it, so the cluster keeps its shape from one node to the next.
 */
final class DrainTrial {
    /** A pod's move, with what the engine warned of and where the replacement may go. */
    record Move(Pod pod, List<Finding> warnings, boolean goesDark, NodeFit fit) {}

    /** Siblings are moved alike, but for those whose placement rules depend on their zone or the like. */
    private record Siblings(String controller, Procedure procedure, List<String> domains) {}

    private final Store view;
    private final Map<Siblings, Move> judged = new HashMap<>();
    private final Map<String, Resources> freeByPool = new HashMap<>();
    private final UpgradeEngine engine;
    private int twins;
    private boolean inDoubt;

    /** The view is changed during a trial, and put back after it. */
    DrainTrial(Store view, UpgradeEngine engine) {
        this.view = view;
        this.engine = engine;
    }

    /**
     * The moves of each node whose drain is plain, when all these are drained together.
     *
     * @param alone whether no other node is being upgraded
     */
    Map<NodeUpgrade, List<Move>> plainAmong(
            List<NodeUpgrade> wave, boolean alone, Upgrade upgrade, Supplier<DecisionBuilder> decisions) {
        Map<NodeUpgrade, Node> nodes = new LinkedHashMap<>();
        wave.forEach(each -> nodes.put(each, Objects.requireNonNull(view.node(each.node()))));
        SpareRoom room = new SpareRoom(view);
        List<ClusterObject> added = new ArrayList<>();
        nodes.forEach((each, node) -> {
            view.put(node.withCordon(true)
                    .withTaints(Stream.concat(node.taints().stream(), Stream.of(Taint.CORDONED))
                            .toList()));
            // Pending pods may fill the new node before the old one is drained.
            if (each.procedure() == Procedure.ADD_FIRST && !attractsPendingPods(node)) {
                room.offer(addTwin(node, added), node);
            }
        });
        Map<NodeUpgrade, List<Move>> plain = new LinkedHashMap<>();
        nodes.forEach((each, node) -> {
            List<Move> moves = movesOff(node, each, room, judgeFor(each, upgrade, decisions));
            if (moves != null && !attractsPendingPods(node)) {
                plain.put(each, moves);
            }
        });
        // A lone new node holds all the pods of the old one that may go there.
        // Elsewhere, the order of events decides who gets the room.
        plain.entrySet()
                .removeIf(entry -> !(alone && entry.getKey().procedure() == Procedure.ADD_FIRST && !room.hasSpilled())
                        && !room.holdsLargestAgain(entry.getValue()));
        inDoubt |= room.ranShort()
                || plain.entrySet().stream()
                        .anyMatch(entry -> outgrowsEvenRoom(entry.getKey(), entry.getValue(), upgrade));
        added.forEach(object -> view.remove(object.ref(), object.uid()));
        nodes.values().forEach(view::put);
        return plain;
    }

    /** The moves of these pods, which are on a node that is cordoned already. Null unless the engine would begin each at once. */
    @Nullable
    List<Move> judge(List<Pod> pods, NodeUpgrade nodeUpgrade, Upgrade upgrade, Supplier<DecisionBuilder> decisions) {
        Node node = Objects.requireNonNull(view.node(nodeUpgrade.node()));
        List<Move> moves = new ArrayList<>();
        for (Pod pod : pods) {
            Move move = moveOf(pod, node, nodeUpgrade, judgeFor(nodeUpgrade, upgrade, decisions));
            if (move == null) {
                return null;
            }
            moves.add(move);
        }
        return moves;
    }

    private Function<Pod, @Nullable Move> judgeFor(
            NodeUpgrade nodeUpgrade, Upgrade upgrade, Supplier<DecisionBuilder> decisions) {
        return pod -> read(pod, engine.decideMove(pod, nodeUpgrade, upgrade, decisions.get()), upgrade);
    }

    /** Whether an answer has depended on where earlier pods went, which no trial knows. */
    boolean isInDoubt() {
        return inDoubt;
    }

    /** With no new node to take them, pods even out a pool's room as they move, until no node may have enough for a large one. */
    private boolean outgrowsEvenRoom(NodeUpgrade nodeUpgrade, List<Move> moves, Upgrade upgrade) {
        if (nodeUpgrade.procedure() == Procedure.ADD_FIRST) {
            return false;
        }
        Set<Node> pool = view.nodesIn(
                new Pools(upgrade.spec().scope().poolLabel()), nodeUpgrade.old().pool());
        Resources free = freeByPool.computeIfAbsent(
                nodeUpgrade.old().pool(),
                unused -> pool.stream()
                        .map(new SchedulingSnapshot(view)::freeOn)
                        .reduce(Resources.NONE, Resources::plus));
        return moves.stream()
                .map(move -> move.pod().requests())
                .anyMatch(asked ->
                        asked.cpu() * pool.size() > free.cpu() || asked.memory() * pool.size() > free.memory());
    }

    private Node addTwin(Node node, List<ClusterObject> added) {
        String name = "(twin-" + ++twins + ")";
        Node twin = node.twin(name, name, Instant.EPOCH);
        view.put(twin);
        added.add(twin);
        if (view.get(Ref.of(Kind.CSI_NODE, "", node.name())) instanceof CsiNode drivers) {
            CsiNode same = new CsiNode(ObjectMeta.of("", name, name + "-csi", Instant.EPOCH), drivers.limits());
            view.put(same);
            added.add(same);
        }
        return twin;
    }

    /** Null unless every move is plain. The others take their room all the same, as they will once the drain is played. */
    private @Nullable List<Move> movesOff(
            Node node, NodeUpgrade nodeUpgrade, SpareRoom room, Function<Pod, @Nullable Move> judge) {
        List<Move> moves = new ArrayList<>();
        boolean plain = true;
        for (Pod pod : view.podsOn(node.name())) {
            // A Job is taken to end as its node is cordoned.
            if (pod.belongsToNode() || pod.finished() || pod.isTask()) {
                continue;
            }
            Move move = moveOf(pod, node, nodeUpgrade, judge);
            Move toPlace = move != null
                    ? move
                    : new Move(
                            pod,
                            List.of(),
                            false,
                            new NodeFit(new SchedulingSnapshot(view).without(List.of(pod)), pod));
            if ((Placeholders.includes(view, pod) || room.take(toPlace)) && move != null) {
                moves.add(move);
            } else {
                plain = false;
            }
        }
        return plain ? moves : null;
    }

    private @Nullable Move moveOf(Pod pod, Node node, NodeUpgrade nodeUpgrade, Function<Pod, @Nullable Move> judge) {
        OwnerReference controller = pod.meta().controller();
        Siblings siblings = new Siblings(
                controller == null ? pod.uid() : controller.uid(), nodeUpgrade.procedure(), domainsOf(pod, node));
        Move known = judged.get(siblings);
        if (known != null && isLike(pod, known.pod())) {
            return new Move(pod, known.warnings(), false, known.fit());
        }
        Move move = judge.apply(pod);
        if (move != null && !move.goesDark()) {
            judged.put(siblings, move);
        }
        return move;
    }

    /** Null if the engine would wait, or if more may come of its first step than that step shows. */
    private @Nullable Move read(Pod pod, Decision decision, Upgrade upgrade) {
        Action step = decision.actions().stream()
                .filter(action -> action.subject().equals(pod.ref()))
                .findFirst()
                .orElse(null);
        boolean mayReturn = pod.scheduling().nodes().tolerates(Taint.CORDONED)
                || decision.warnings().stream().anyMatch(warning -> warning.code() == FindingCode.RETURNS_TO_NODE);
        Replicas replicas = Replicas.of(view, pod);
        // Where its siblings landed decides whether such a pod can start first, and it may not be evicted first.
        inDoubt |= replicas.wanted() > 1
                && pod.scheduling().spreads().stream()
                        .anyMatch(spread -> !spread.topologyKey().equals(Labels.HOSTNAME))
                && DisruptionsAllowed.anyHolds(view, pod, other -> false);
        // A move waits for every pod that its workload lacks, but for those that it lacked at the start.
        boolean waits = replicas.missing(Instant.MAX)
                > Objects.requireNonNull(upgrade.status().start()).missing().getOrDefault(replicas.ref(), 0);
        if (step == null || mayReturn || waits || pod.released()) {
            return null;
        }
        SchedulingSnapshot now = new SchedulingSnapshot(view);
        if (step instanceof Action.ReleasePod) {
            return new Move(
                    pod, decision.warnings(), false, new NodeFit(now.showing(SurgeEligibility.withoutHash(pod)), pod));
        }
        // With other pods placed otherwise, there might have been room to start first.
        inDoubt |= pod.serving()
                && SurgeEligibility.ruledOut(view, pod, replicas) == null
                && !now.fits(pod)
                && Unschedulable.of(now, pod).isForLackOfRoom();
        // A StatefulSet may make no replacement while another of its pods is not ready.
        if (!replicas.unsettled().isEmpty() && !replicas.ref().is(Kind.DEPLOYMENT)) {
            return null;
        }
        return new Move(
                pod,
                decision.warnings(),
                pod.serving() && replicas.serving() == 1,
                new NodeFit(now.without(List.of(pod)), pod));
    }

    /** Whether a pod that has no node would take the room that this node's upgrade makes. */
    private boolean attractsPendingPods(Node node) {
        List<Pod> pending = view.podsOn("");
        if (pending.isEmpty()) {
            return false;
        }
        Node fresh = node.inService();
        SchedulingSnapshot upgraded = new SchedulingSnapshot(view).replacing(node, fresh);
        Set<PodSpec> tried = new HashSet<>();
        return pending.stream()
                .anyMatch(pod ->
                        pod.active() && tried.add(pod.spec()) && new NodeFit(upgraded, pod).filter(fresh) == null);
    }

    private static boolean isLike(Pod pod, Pod other) {
        return pod.active()
                && pod.serving() == other.serving()
                && pod.labels().equals(other.labels())
                && pod.meta().annotations().equals(other.meta().annotations())
                && pod.meta().finalizers().equals(other.meta().finalizers())
                && pod.spec().equals(other.spec());
    }

    private static List<String> domainsOf(Pod pod, Node node) {
        SchedulingConstraints rules = pod.scheduling();
        if (rules.spreads().isEmpty()
                && rules.affinity().isEmpty()
                && rules.antiAffinity().isEmpty()) {
            return List.of();
        }
        return Stream.concat(
                        rules.spreads().stream().map(TopologySpread::topologyKey),
                        Stream.concat(rules.affinity().stream(), rules.antiAffinity().stream())
                                .map(PodAffinityTerm::topologyKey))
                .filter(key -> !key.equals(Labels.HOSTNAME))
                .map(key -> node.labels().getOrDefault(key, ""))
                .toList();
    }
}
