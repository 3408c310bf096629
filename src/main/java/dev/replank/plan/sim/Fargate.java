package dev.replank.plan.sim;

import dev.replank.cluster.Node;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.ObjectMeta;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Version;
import dev.replank.cluster.cache.View;
import dev.replank.rules.Pools;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Gives each pod that Fargate schedules a new node at the control plane's version, and removes a node after its pod. */
final class Fargate {
    private final ModelStore store;
    private final View view;
    private final Supplier<Version> controlPlane;

    /** What the new nodes are copies of; null in a cluster that shows none of Fargate's. */
    private final @Nullable Node sample;

    Fargate(ModelStore store, Supplier<Version> controlPlane) {
        this.store = store;
        this.view = store.view();
        this.controlPlane = controlPlane;
        List<Node> nodes = view.nodes().stream().filter(Pools::isFargate).toList();
        sample = nodes.isEmpty() ? null : NodeMark.set(nodes.get(0), Set.of());
        if (sample != null) {
            nodes.forEach(node -> removeOnceEmpty(node.name()));
            store.watch((before, after) -> {
                if (before instanceof Pod gone && after == null) {
                    removeOnceEmpty(gone.node());
                }
            });
        }
    }

    /** The node is Ready at once, as the time that such a pod was seen to take to start includes its node's boot. */
    Optional<Node> nodeFor(Pod pod) {
        if (sample == null) {
            return Optional.empty();
        }
        ObjectMeta identity = store.newMeta("", store.newName("fargate-" + pod.name()));
        Node twin = sample.twin(identity.name(), identity.uid(), identity.created());
        return Optional.of((Node) store.put(
                twin.running(controlPlane.get().orFirstPatch(), store.newName("boot"), Node.Readiness.READY)));
    }

    private void removeOnceEmpty(String name) {
        Node node = view.node(name);
        if (node != null && Pools.isFargate(node) && view.podsOn(name).stream().allMatch(Pod::belongsToNode)) {
            store.clock().after(store.behaviour().reaction(), () -> store.remove(node));
        }
    }
}
