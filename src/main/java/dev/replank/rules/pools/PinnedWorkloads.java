package dev.replank.rules.pools;

import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeAffinity;
import dev.replank.cluster.NodeConstraints;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Requirement;
import dev.replank.cluster.Selector;
import dev.replank.cluster.Workload;
import dev.replank.cluster.cache.NodeGrouping;
import dev.replank.cluster.cache.View;
import dev.replank.cluster.storage.PersistentVolume;
import dev.replank.cluster.storage.Pvc;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.Pools;
import dev.replank.rules.Replicas;
import dev.replank.rules.scheduling.NodeFit;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The workloads that a nodeSelector, node affinity or local volume ties to a blue or a green pool.
 *
 * @param other the pool's counterpart
 * @param side all the blue pools, or all the green ones: whichever are being emptied
 */
public record PinnedWorkloads(View view, Pools pools, String pool, String other, List<String> side) {
    /** The nodes that a pod's selector and affinity allow, by pool. The view keeps this index. */
    private record Selected(Pools pools, Selector selector, NodeAffinity affinity) implements NodeGrouping {
        @Override
        public @Nullable String groupOf(Node node) {
            return selector.matches(node.labels()) && affinity.matches(node) ? pools.groupOf(node) : null;
        }
    }

    public boolean holds(Pod pod) {
        return holds(pod.scheduling().nodes(), NodeFit.localVolumesOf(view, pod));
    }

    /** One warning for each workload, with the way to move it. Workloads and claims that have no pod now count too. */
    public List<Finding> findings() {
        Map<Ref, Finding> found = new TreeMap<>();
        Set<PersistentVolume> named = new HashSet<>();
        Stream.concat(view.nodesIn(pools, pool).stream().map(Node::name), Stream.of(""))
                .flatMap(node -> view.podsOn(node).stream())
                .filter(pod -> pod.holdsMachine() && pod.active() && holds(pod))
                .forEach(pod -> {
                    List<PersistentVolume> local = NodeFit.localVolumesOf(view, pod);
                    named.addAll(local);
                    Ref owner = Replicas.ownerOf(view, pod);
                    found.putIfAbsent(
                            owner,
                            local.isEmpty()
                                    ? byConstraints(owner, pod.scheduling().nodes())
                                    : byVolume(owner));
                });
        for (Kind kind : List.of(Kind.DEPLOYMENT, Kind.STATEFUL_SET)) {
            for (Workload workload : view.all(kind, Workload.class)) {
                NodeConstraints constraints =
                        workload.template().spec().scheduling().nodes();
                if (holds(constraints, List.of())) {
                    found.putIfAbsent(workload.ref(), byConstraints(workload.ref(), constraints));
                }
            }
        }
        for (Pvc claim : view.all(Kind.CLAIM, Pvc.class)) {
            if (view.get(Ref.of(Kind.VOLUME, "", claim.volume())) instanceof PersistentVolume volume
                    && volume.local()
                    && !named.contains(volume)
                    && isConfined(pools, volume.affinity()::matches, volume.affinity()::matches)) {
                found.put(claim.ref(), byVolume(claim.ref()));
            }
        }
        return List.copyOf(found.values());
    }

    private boolean holds(NodeConstraints constraints, List<PersistentVolume> local) {
        Predicate<Node> selected =
                node -> local.stream().allMatch(volume -> volume.affinity().matches(node));
        // A taint on the counterpart pool is a blocker of its own, and no pin. A third pool with a taint is no way out.
        return isConfined(
                new Selected(pools, constraints.selector(), constraints.affinity()),
                selected,
                node -> selected.test(node)
                        && (pools.groupOf(node).equals(other) || constraints.admits(node.inService())));
    }

    private boolean isConfined(NodeGrouping among, Predicate<Node> here, Predicate<Node> elsewhere) {
        return !view.nodesIn(pools, other).isEmpty()
                && view.nodesIn(among, other).stream().noneMatch(elsewhere)
                && view.nodesBy(among).entrySet().stream()
                        .filter(each -> !side.contains(each.getKey()))
                        .noneMatch(each -> each.getValue().stream().anyMatch(elsewhere))
                && view.nodesIn(among, pool).stream().anyMatch(here);
    }

    private Finding byVolume(Ref object) {
        return pinned(
                object,
                "a local volume",
                "Move its data to a volume that " + other + " can reach, or delete the claim.");
    }

    private Finding byConstraints(Ref owner, NodeConstraints constraints) {
        Node there = view.nodesIn(pools, other).first();
        List<String> keys = constraints.selector().requirements().stream()
                .filter(wanted -> !wanted.matches(there.labels().get(wanted.key())))
                .map(Requirement::key)
                .toList();
        String cause = keys.isEmpty()
                ? "its node affinity " + constraints.affinity()
                : "its nodeSelector " + constraints.selector();
        Kind kind = Kind.titled(owner.kind());
        if ((kind != Kind.DEPLOYMENT && kind != Kind.STATEFUL_SET)
                || keys.isEmpty()
                || !there.labels().keySet().containsAll(keys)) {
            String relabel = "Change that, or give the nodes of " + other + " the labels that it asks for.";
            return pinned(owner, cause, kind == Kind.JOB ? "Let it finish, or delete it." : relabel);
        }
        List<String> words = new ArrayList<>(List.of(
                "migrate", owner.kind().toLowerCase(Locale.ROOT) + "/" + owner.name(), "-n", owner.namespace()));
        keys.forEach(key -> words.addAll(
                List.of("--node-selector", key + "=" + there.labels().get(key))));
        return pinned(owner, cause, "To move it: " + view.invocation().replank(words));
    }

    private Finding pinned(Ref object, String cause, String fix) {
        return Finding.warning(FindingCode.PINNED, object, "It stays on " + pool + ", because of " + cause + ".", fix);
    }
}
