package dev.replank.rules.scheduling;

import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeConstraints;
import dev.replank.cluster.ObjectMeta;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Resources;
import dev.replank.cluster.Version;
import dev.replank.cluster.cache.View;
import dev.replank.cluster.storage.CsiNode;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** The cluster as it is, or as it would be with a few pods and a node changed. */
public final class SchedulingSnapshot {
    private final View view;
    private final Map<String, Pod> absent;
    private final @Nullable Pod relabelled;
    private final @Nullable Node removed;
    private final @Nullable Node added;

    public SchedulingSnapshot(View view) {
        this(view, Map.of(), null, null, null);
    }

    private SchedulingSnapshot(
            View view,
            Map<String, Pod> absent,
            @Nullable Pod relabelled,
            @Nullable Node removed,
            @Nullable Node added) {
        this.view = view;
        this.absent = absent;
        this.relabelled = relabelled;
        this.removed = removed;
        this.added = added;
    }

    public SchedulingSnapshot without(Collection<Pod> pods) {
        Map<String, Pod> more = new HashMap<>(absent);
        pods.stream().filter(pod -> !pod.finished()).forEach(pod -> more.put(pod.uid(), pod));
        return new SchedulingSnapshot(view, more, relabelled, removed, added);
    }

    /** With this pod in place of the one that has its UID. */
    public SchedulingSnapshot showing(Pod pod) {
        return new SchedulingSnapshot(view, absent, pod, removed, added);
    }

    /** With the node drained and gone, and its successor, if any, running the same DaemonSets. */
    public SchedulingSnapshot replacing(Node node, @Nullable Node successor) {
        SchedulingSnapshot drained = without(view.podsOn(node.name()).stream()
                .filter(pod -> successor == null || !pod.belongsToNode())
                .toList());
        return new SchedulingSnapshot(view, drained.absent, relabelled, node, successor);
    }

    /** The node that the scheduler would pick for a new pod like this one; null if none fits. */
    public @Nullable Node bestNodeFor(Pod pod) {
        return pod.getsOwnNode()
                ? ownNodeOf(pod)
                : new NodeFit(this, pod).best().orElse(null);
    }

    /** Stands for the node that Fargate will make to the pod's measure. */
    private static Node ownNodeOf(Pod pod) {
        return new Node(
                ObjectMeta.of("", "a new Fargate node", "", pod.meta().created()),
                false,
                List.of(),
                pod.requests(),
                Version.UNKNOWN,
                "",
                Node.Readiness.READY,
                List.of());
    }

    public boolean fits(Pod pod) {
        return bestNodeFor(pod) != null;
    }

    /** Whether the usable nodes have room for all these pods at once. It goes by requests, selectors and taints alone. */
    public boolean hasRoomFor(List<Pod> pods, Predicate<Node> usable) {
        Map<String, Resources> left = new HashMap<>();
        for (Pod pod : pods.stream()
                .sorted(Comparator.comparingLong(each -> -each.requests().cpu()))
                .toList()) {
            Node place = candidates(pod.scheduling().nodes())
                    .filter(node ->
                            pod.requests().exceeding(left.computeIfAbsent(node.name(), unused -> freeOn(node))) == null)
                    .filter(usable)
                    .findFirst()
                    .orElse(null);
            if (place == null) {
                return false;
            }
            left.merge(place.name(), pod.requests(), Resources::minus);
        }
        return true;
    }

    View view() {
        return view;
    }

    @Nullable
    Node removed() {
        return removed;
    }

    @Nullable
    Node added() {
        return added;
    }

    Collection<Pod> absent() {
        return absent.values();
    }

    /** The ready nodes that the constraints admit, best first. */
    Stream<Node> candidates(NodeConstraints constraints) {
        Stream<Node> present = StreamSupport.stream(view.candidates(constraints).spliterator(), false)
                .filter(node -> !isRemoved(node.name()));
        return added != null && constraints.admits(added) ? Stream.concat(Stream.of(added), present) : present;
    }

    /** The pods among these that occupy a node in this snapshot, with the labels that they have here. */
    Stream<Pod> placed(List<Pod> pods) {
        return pods.stream()
                .filter(pod -> pod.scheduled() && !pod.finished() && !absent.containsKey(pod.uid()))
                .map(pod -> relabelled != null && relabelled.uid().equals(pod.uid()) ? relabelled : pod);
    }

    Stream<Pod> placedOn(Node node) {
        return placed(view.podsOn(nameInView(node)));
    }

    @Nullable
    Node nodeOf(Pod pod) {
        return isRemoved(pod.node()) ? added : view.node(pod.node());
    }

    public Resources freeOn(Node node) {
        String name = nameInView(node);
        Resources free = node.allocatable().minus(view.requestedOn(name));
        for (Pod pod : absent.values()) {
            if (pod.node().equals(name)) {
                free = free.plus(pod.requests());
            }
        }
        return free;
    }

    /** What is free on the node, with its volume slots. */
    public Resources roomOn(Node node) {
        return freeOn(node).plus(VolumeSlots.freeOn(this, node));
    }

    /** What a new pod like this one would take of {@link #roomOn}. */
    public Resources demandOn(Node node, Pod pod) {
        return pod.requests().plus(new VolumeSlots(this, pod).neededOn(node));
    }

    Map<String, Integer> attachLimitsOf(Node node) {
        return view.get(Ref.of(Kind.CSI_NODE, "", nameInView(node))) instanceof CsiNode drivers
                ? drivers.limits()
                : Map.of();
    }

    private String nameInView(Node node) {
        return removed != null && added != null && added.name().equals(node.name()) ? removed.name() : node.name();
    }

    private boolean isRemoved(String name) {
        return removed != null && removed.name().equals(name);
    }
}
