package dev.replank.plan.sim;

import dev.replank.cluster.Node;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodStatus;
import dev.replank.cluster.SchedulingConstraints;
import dev.replank.cluster.cache.View;
import dev.replank.cluster.storage.PersistentVolume;
import dev.replank.rules.scheduling.NodeFit;
import dev.replank.rules.scheduling.Preemption;
import dev.replank.rules.scheduling.SchedulingSnapshot;
import java.util.Comparator;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Places pending pods by the hard rules, highest priority first, and preempts only placeholders, which stop at once. */
final class Scheduler {
    private static final Comparator<Pod> URGENT_FIRST =
            Comparator.comparingInt((Pod pod) -> pod.spec().priority()).reversed();

    private final ModelStore store;
    private final View view;
    private final Fargate fargate;
    private final WorkQueue<Boolean> rounds;

    /** Where room may have come free since the last round. */
    private Set<String> opened = new TreeSet<>();

    Scheduler(ModelStore store, Fargate fargate) {
        this.fargate = fargate;
        this.store = store;
        this.view = store.view();
        this.rounds = new WorkQueue<>(store, unused -> round());
        store.watch((before, after) -> {
            if (after instanceof Node node) {
                opened.add(node.name());
            } else if (after instanceof PersistentVolume) {
                view.nodes().forEach(node -> opened.add(node.name()));
            } else if (before instanceof Pod was && was.scheduled() && !(after instanceof Pod is && !is.finished())) {
                opened.add(was.node());
            }
            rounds.add(true);
        });
        rounds.add(true);
    }

    private void round() {
        Set<String> changed = opened;
        opened = new TreeSet<>();
        for (Pod pod : view.podsOn("").stream()
                .filter(Pod::active)
                .sorted(URGENT_FIRST)
                .toList()) {
            if (pod.status().unschedulable() && changed.isEmpty() && !dependsOnOtherPods(pod)) {
                continue;
            }
            NodeFit fit = new NodeFit(new SchedulingSnapshot(view), pod);
            Optional<Node> node = pod.getsOwnNode()
                    ? fargate.nodeFor(pod)
                    : isWorthATry(pod, fit, changed) ? Scores.choose(view, pod, fit) : Optional.empty();
            if (node.isEmpty()) {
                node = preemptFor(pod);
            }
            if (node.isPresent()) {
                store.put(pod.on(node.get().name()).withStatus(PodStatus.PENDING));
            } else if (!pod.status().unschedulable()) {
                store.put(pod.withStatus(new PodStatus(PodStatus.Phase.PENDING, false, null, true, 0, "")));
            }
        }
    }

    /** An unschedulable pod with no affinity or spread can only have come to fit on a node that has changed. */
    private boolean isWorthATry(Pod pod, NodeFit fit, Set<String> changed) {
        return !pod.status().unschedulable()
                || dependsOnOtherPods(pod)
                || changed.stream().map(view::node).anyMatch(node -> node != null && fit.filter(node) == null);
    }

    private boolean dependsOnOtherPods(Pod pod) {
        SchedulingConstraints scheduling = pod.scheduling();
        return !scheduling.affinity().isEmpty()
                || !scheduling.antiAffinity().isEmpty()
                || !scheduling.spreads().isEmpty()
                || !view.podsRepelling(pod.labels()).isEmpty();
    }

    private Optional<Node> preemptFor(Pod pod) {
        SchedulingSnapshot snapshot = new SchedulingSnapshot(view);
        Optional<Preemption> preemption = Preemption.find(snapshot, pod).map(found -> found.sparing(snapshot, pod));
        preemption.ifPresent(chosen -> chosen.victims().forEach(store::remove));
        return preemption.map(Preemption::node);
    }
}
