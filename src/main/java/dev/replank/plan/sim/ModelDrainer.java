package dev.replank.plan.sim;

import dev.replank.cluster.Node;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Version;
import dev.replank.cluster.cache.View;
import dev.replank.engine.Action;
import dev.replank.engine.Call;
import dev.replank.rules.disruption.DisruptionsAllowed;
import dev.replank.rules.disruption.Drainer;
import dev.replank.rules.disruption.Drainer.Trait;
import dev.replank.rules.disruption.Expiry;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Plays a {@link Drainer}'s update of some nodes in the model, one pool after another. */
public final class ModelDrainer {
    /** In the model, a drain with no limit has hung once it has lasted this long. */
    private static final Duration HUNG = Duration.ofHours(1);

    private static final Duration POLL = Duration.ofSeconds(5);

    /** What the caller adds to the API server, and learns. */
    public interface Observer {
        /** Whether admission lets the pod's eviction through. */
        boolean admits(Pod pod);

        void picked(Node node);

        /** The pod holds its node's drain up to the limit. The model then takes the pod away, so as to play the rest. */
        void stalled(Drainer drainer, Pod pod);
    }

    private final ModelCluster cluster;
    private final ModelStore store;
    private final View view;
    private final @Nullable Version to;
    private final Observer observer;

    public ModelDrainer(ModelCluster cluster, @Nullable Version to, Observer observer) {
        this.cluster = cluster;
        this.store = cluster.store();
        this.view = store.view();
        this.to = to;
        this.observer = observer;
    }

    /** The size is that of the whole pool, of which these nodes are outdated. */
    public void update(Drainer drainer, List<Node> nodes, int size, Runnable then) {
        int surge = drainer.pace().surge().roundedUp(size);
        if (!drainer.has(Trait.SCALES_IN)) {
            roll(drainer, nodes, drainer.atOnce(size), surge, then);
            return;
        }
        List<Node> onePerZone = List.copyOf(nodes.stream()
                .collect(Collectors.toMap(Node::zone, node -> node, (first, next) -> first, TreeMap::new))
                .values());
        int extra = surge > 0 && drainer.has(Trait.SURGES_BY_ZONE)
                ? Math.max(surge * onePerZone.size(), drainer.atOnce(size))
                : surge;
        List<String> added = IntStream.range(0, extra)
                .mapToObj(i -> add(onePerZone.get(i % onePerZone.size())))
                .toList();
        whenReady(
                added,
                () -> roll(
                        drainer,
                        nodes,
                        drainer.atOnce(size),
                        0,
                        () -> scaleIn(drainer, new ArrayDeque<>(added), then)));
    }

    /** Each slot takes one node after another. The first {@code surging} slots add a machine before they drain. */
    private void roll(Drainer drainer, List<Node> nodes, int slots, int surging, Runnable then) {
        if (drainer.has(Trait.CORDONS_ALL)) {
            nodes.forEach(node -> cordon(node.name(), true));
        }
        Deque<Node> queue = new ArrayDeque<>(nodes);
        Set<Integer> busy = IntStream.range(0, slots).boxed().collect(Collectors.toCollection(HashSet::new));
        IntStream.range(0, slots)
                .forEach(slot -> replaceNext(drainer, queue, slot < surging, () -> {
                    if (busy.remove(slot) && busy.isEmpty()) {
                        then.run();
                    }
                }));
    }

    private void replaceNext(Drainer drainer, Deque<Node> queue, boolean surges, Runnable then) {
        Node node = queue.poll();
        if (node == null) {
            then.run();
            return;
        }
        observer.picked(node);
        if (drainer.skipsNodesUnderShutBudgets()) {
            podsOn(node.name()).stream().filter(this::isUnderAShutBudget).forEach(pod -> giveUpOn(drainer, pod));
        }
        Runnable next = () -> replaceNext(drainer, queue, surges, then);
        whenReady(
                surges ? List.of(add(node)) : List.of(),
                () -> drain(drainer, node.name(), () -> {
                    if (!surges && drainer.has(Trait.REUSES_MACHINES)) {
                        cluster.machines().call(new Call.UpgradeNode(store.newName("call"), HUNG, targetOf(node)));
                        whenReady(List.of(node.name()), () -> {
                            cordon(node.name(), false);
                            next.run();
                        });
                    } else {
                        cluster.machines().vanish(node);
                        // An Auto Scaling group launches the next machine by itself, while the update goes on.
                        List<String> added = surges ? List.of() : List.of(add(node));
                        whenReady(drainer.has(Trait.SCALES_IN) && !queue.isEmpty() ? List.of() : added, next);
                    }
                }));
    }

    private void scaleIn(Drainer drainer, Deque<String> added, Runnable then) {
        String name = added.poll();
        if (name == null) {
            then.run();
            return;
        }
        drain(drainer, name, () -> {
            Optional.ofNullable(view.node(name)).ifPresent(cluster.machines()::vanish);
            scaleIn(drainer, added, then);
        });
    }

    private void drain(Drainer drainer, String node, Runnable then) {
        cordon(node, true);
        evictAll(
                drainer,
                node,
                store.clock().now(),
                () -> store.clock().after(drainer.pace().pause(), then));
    }

    private void evictAll(Drainer drainer, String node, Instant began, Runnable then) {
        List<Pod> pods = podsOn(node);
        if (pods.isEmpty()) {
            then.run();
            return;
        }
        for (Pod pod : pods) {
            Instant limit = began.plus(Objects.requireNonNullElse(drainer.limitFor(pod), HUNG));
            if (drainer.skipsEvictionOf(pod) && store.clock().now().equals(began)) {
                store.terminate(pod);
            } else if (!store.clock().now().isBefore(limit)) {
                giveUpOn(drainer, pod);
            } else if (drainer.has(Trait.SKIPS_EVICTION)) {
                store.terminate(pod);
            } else if (!pod.terminating() && observer.admits(pod)) {
                cluster.perform(new Action.Evict(pod, null, null));
            }
        }
        store.clock().after(drainer.patience().retry(), () -> evictAll(drainer, node, began, then));
    }

    private void giveUpOn(Drainer drainer, Pod pod) {
        if (!pod.terminating()) {
            observer.stalled(drainer, pod);
        }
        if (drainer.patience().deletes() || pod.terminating()) {
            store.remove(pod);
        } else {
            view.budgetsOver(pod).stream().filter(pdb -> Expiry.of(pdb) == null).forEach(store::remove);
            cluster.retire(pod);
        }
    }

    private boolean isUnderAShutBudget(Pod pod) {
        return view.budgetsOver(pod).stream()
                .map(pdb -> DisruptionsAllowed.of(view, pdb, other -> false))
                .anyMatch(budget -> budget.expected() - budget.required() <= 0 && !budget.allowsEvictionOf(pod));
    }

    private List<Pod> podsOn(String node) {
        return view.podsOn(node).stream().filter(Pod::holdsMachine).toList();
    }

    private String add(Node like) {
        return cluster.machines()
                .call(new Call.AddNode(store.newName("call"), HUNG, targetOf(like), true))
                .addedNode();
    }

    private Call.NodeTarget targetOf(Node node) {
        return new Call.NodeTarget(
                node.name(),
                cluster.machines().pools().groupOf(node),
                node.zone(),
                to != null ? to : node.kubelet(),
                "");
    }

    private void whenReady(List<String> nodes, Runnable then) {
        if (nodes.stream().map(view::node).allMatch(node -> node == null || node.ready())) {
            then.run();
        } else {
            store.clock().after(POLL, () -> whenReady(nodes, then));
        }
    }

    /** A cordon stands for a drainer's taint too, since either keeps replacements off the node. */
    private void cordon(String name, boolean cordoned) {
        Node node = view.node(name);
        if (node != null && node.cordoned() != cordoned) {
            cluster.perform(new Action.EditNode(node, node.withCordon(cordoned)));
        }
    }
}
