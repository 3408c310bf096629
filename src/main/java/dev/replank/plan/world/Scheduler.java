package dev.replank.plan.world;

import dev.replank.model.Node;
import dev.replank.model.Placement;
import dev.replank.model.Pod;
import dev.replank.model.PodStatus;
import dev.replank.model.View;
import dev.replank.model.Volume;
import dev.replank.rules.Fit;
import dev.replank.rules.Scene;
import java.util.Comparator;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Places pending pods by the hard rules, highest priority first, and never by preemption. */
final class Scheduler {
    private static final Comparator<Pod> URGENT_FIRST =
            Comparator.comparingInt((Pod pod) -> pod.spec().priority()).reversed();

    private final State state;
    private final View view;
    private final WorkQueue<Boolean> rounds;

    /** Where room may have come free since the last round. */
    private Set<String> opened = new TreeSet<>();

    Scheduler(State state) {
        this.state = state;
        this.view = state.view();
        this.rounds = new WorkQueue<>(state, unused -> round());
        state.watch((before, after) -> {
            if (after instanceof Node node) {
                opened.add(node.name());
            } else if (after instanceof Volume) {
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
            if (pod.status().unschedulable() && changed.isEmpty() && !isSocial(pod)) {
                continue;
            }
            Fit fit = new Fit(new Scene(view), pod);
            Optional<Node> node = isWorthATry(pod, fit, changed) ? Scores.choose(view, pod, fit) : Optional.empty();
            if (node.isPresent()) {
                state.put(pod.on(node.get().name()).withStatus(PodStatus.PENDING));
            } else if (!pod.status().unschedulable()) {
                state.put(pod.withStatus(new PodStatus(PodStatus.Phase.PENDING, false, null, true, 0, "")));
            }
        }
    }

    /** A pod that found no node, and minds no other pod's place, can only fit where something has changed. */
    private boolean isWorthATry(Pod pod, Fit fit, Set<String> changed) {
        return !pod.status().unschedulable()
                || isSocial(pod)
                || changed.stream().map(view::node).anyMatch(node -> node != null && fit.misfit(node) == null);
    }

    private boolean isSocial(Pod pod) {
        Placement placement = pod.spec().placement();
        return !placement.affinity().isEmpty()
                || !placement.antiAffinity().isEmpty()
                || !placement.spreads().isEmpty()
                || !view.podsRepelling(pod.labels()).isEmpty();
    }
}
