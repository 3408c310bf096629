package dev.replank.rules.scheduling;

import dev.replank.cluster.Kind;
import dev.replank.cluster.Labels;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeConstraints;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Ref;
import dev.replank.cluster.SchedulingConstraints.HostPort;
import dev.replank.cluster.Taint;
import dev.replank.cluster.TopologySpread;
import dev.replank.cluster.cache.View;
import dev.replank.cluster.storage.PersistentVolume;
import dev.replank.cluster.storage.Pvc;
import dev.replank.rules.scheduling.FilterFailure.Cause;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where the scheduler could put a new pod like the given one, preempting nothing but placeholders. */
public final class NodeFit {
    private final SchedulingSnapshot snapshot;
    private final Pod pod;
    private final List<PersistentVolume> volumes;
    private final InterPodAffinity affinity;
    private final List<SpreadCount> spreads;
    private final VolumeSlots slots;

    public NodeFit(SchedulingSnapshot snapshot, Pod pod) {
        this.snapshot = snapshot;
        this.pod = pod;
        this.volumes = volumesOf(snapshot.view(), pod);
        this.slots = new VolumeSlots(snapshot, pod);
        this.affinity = new InterPodAffinity(snapshot, pod);
        this.spreads = pod.scheduling().spreads().stream()
                .map(spread -> new SpreadCount(snapshot, pod, spread))
                .toList();
    }

    /** The volumes that are bound to the pod's claims. */
    public static List<PersistentVolume> volumesOf(View view, Pod pod) {
        List<PersistentVolume> volumes = new ArrayList<>(0);
        for (String name : pod.spec().claims()) {
            if (view.get(Ref.of(Kind.CLAIM, pod.namespace(), name)) instanceof Pvc claim
                    && view.get(Ref.of(Kind.VOLUME, "", claim.volume())) instanceof PersistentVolume volume) {
                volumes.add(volume);
            }
        }
        return volumes;
    }

    public static List<PersistentVolume> localVolumesOf(View view, Pod pod) {
        return volumesOf(view, pod).stream().filter(PersistentVolume::local).toList();
    }

    /** The nodes that the pod fits as they are, as the scheduler prefers them. */
    public Stream<Node> nodes() {
        return snapshot.candidates(pod.scheduling().nodes()).filter(node -> filter(node) == null);
    }

    public Optional<Node> best() {
        return nodes().findFirst().or(() -> Preemption.find(snapshot, pod).map(Preemption::node));
    }

    /** The first of the scheduler's filters that rejects the node; null if the pod fits. */
    public @Nullable FilterFailure filter(Node node) {
        NodeConstraints constraints = pod.scheduling().nodes();
        if (!constraints.selector().matches(node.labels())) {
            return new FilterFailure(Cause.SELECTOR, () -> "its nodeSelector " + constraints.selector());
        }
        if (!constraints.affinity().matches(node)) {
            return new FilterFailure(Cause.SELECTOR, () -> "its node affinity " + constraints.affinity());
        }
        Taint taint = constraints.repelledBy(node);
        if (taint != null) {
            return new FilterFailure(Cause.TAINT, () -> "the taint " + taint + ", which it does not tolerate");
        }
        for (PersistentVolume volume : volumes) {
            if (!volume.affinity().matches(node)) {
                return new FilterFailure(
                        Cause.VOLUME, () -> "its volume " + volume.name() + ", which needs " + volume.affinity());
            }
        }
        FilterFailure interPod = affinity.filter(node);
        if (interPod != null) {
            return interPod;
        }
        for (SpreadCount spread : spreads) {
            if (!spread.admits(node)) {
                return new FilterFailure(Cause.SPREAD, spread::describe);
            }
        }
        for (HostPort port : pod.scheduling().hostPorts()) {
            if (snapshot.placedOn(node)
                    .flatMap(other -> other.scheduling().hostPorts().stream())
                    .anyMatch(port::clashesWith)) {
                return new FilterFailure(Cause.HOST_PORT, () -> "host port " + port.port() + "/" + port.protocol());
            }
        }
        String lacking = pod.requests().exceeding(snapshot.freeOn(node));
        return lacking == null ? slots.filter(node) : new FilterFailure(Cause.RESOURCES, () -> lacking);
    }

    /**
     * A spread that could end up broken if the replacement were placed now and the old pods left later, or null. Spread
     * over hosts is not held to this: the drained host is emptied either way.
     *
     * @param after this snapshot, once the old pods have left
     */
    public @Nullable TopologySpread unbalancedBy(SchedulingSnapshot after) {
        Set<Node> byPreemption = nodes().findAny().isPresent()
                ? Set.of()
                : Preemption.all(snapshot, pod).map(Preemption::node).collect(Collectors.toSet());
        for (SpreadCount now : spreads) {
            TopologySpread spread = now.spread();
            if (!spread.topologyKey().equals(Labels.HOSTNAME)) {
                SpreadCount later = new SpreadCount(after, pod, spread);
                int tolerated = Math.max(spread.maxSkew(), later.leastSkewWithOneMore());
                for (Map.Entry<String, NavigableSet<Node>> domain :
                        now.domains().entrySet()) {
                    if (later.skewWithOneMoreIn(domain.getKey()) > tolerated
                            && now.admits(domain.getValue().first())
                            && domain.getValue().stream()
                                    .anyMatch(node -> byPreemption.contains(node) || filter(node) == null)) {
                        return spread;
                    }
                }
            }
        }
        return null;
    }
}
