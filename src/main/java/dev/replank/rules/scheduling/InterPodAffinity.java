package dev.replank.rules.scheduling;

import dev.replank.cluster.Node;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodAffinityTerm;
import dev.replank.cluster.SchedulingConstraints;
import dev.replank.cluster.Selector;
import dev.replank.cluster.cache.View;
import dev.replank.rules.scheduling.FilterFailure.Cause;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Required pod affinity and anti-affinity, a new pod's own and that of the pods already placed. */
public final class InterPodAffinity {
    private record Domain(String key, String value) {}

    private final SchedulingSnapshot snapshot;
    private final List<PodAffinityTerm> affinity;
    private final Set<Domain> attracting = new HashSet<>();
    private final Map<Domain, Pod> repelling = new HashMap<>();
    private final Set<String> repellingKeys = new TreeSet<>();
    private final boolean firstOfItsKind;

    InterPodAffinity(SchedulingSnapshot snapshot, Pod pod) {
        this.snapshot = snapshot;
        View view = snapshot.view();
        affinity = pod.scheduling().affinity();
        if (!affinity.isEmpty()) {
            // The scheduler counts a pod only if it matches every term.
            matching(affinity.get(0))
                    .filter(other -> affinity.stream().allMatch(term -> covers(view, term, other)))
                    .forEach(other ->
                            affinity.forEach(term -> domainOf(other, term).ifPresent(attracting::add)));
        }
        firstOfItsKind = attracting.isEmpty() && affinity.stream().allMatch(term -> covers(view, term, pod));
        for (PodAffinityTerm term : pod.scheduling().antiAffinity()) {
            matching(term).forEach(other -> repel(other, term));
        }
        snapshot.placed(view.podsRepelling(pod.labels())).forEach(other -> {
            for (PodAffinityTerm term : other.scheduling().antiAffinity()) {
                if (covers(view, term, pod)) {
                    repel(other, term);
                }
            }
        });
    }

    /** Whether the node of either pod can decide where the other fits, by anything but resource requests. */
    public static boolean interfere(View view, Pod one, Pod other) {
        return minds(view, one, other) || minds(view, other, one);
    }

    @Nullable
    FilterFailure filter(Node node) {
        for (PodAffinityTerm term : affinity) {
            String value = node.labels().get(term.topologyKey());
            if (value == null || !(firstOfItsKind || attracting.contains(new Domain(term.topologyKey(), value)))) {
                return new FilterFailure(
                        Cause.AFFINITY,
                        () -> "its affinity to pods with " + term.selector() + " by " + term.topologyKey());
            }
        }
        for (String key : repellingKeys) {
            String value = node.labels().get(key);
            Pod other = value == null ? null : repelling.get(new Domain(key, value));
            if (other != null) {
                return new FilterFailure(Cause.ANTI_AFFINITY, () -> "anti-affinity by " + key + " with " + other.ref());
            }
        }
        return null;
    }

    private void repel(Pod other, PodAffinityTerm term) {
        domainOf(other, term).ifPresent(domain -> {
            repelling.putIfAbsent(domain, other);
            repellingKeys.add(domain.key());
        });
    }

    private Optional<Domain> domainOf(Pod placed, PodAffinityTerm term) {
        return Optional.ofNullable(snapshot.nodeOf(placed))
                .map(node -> node.labels().get(term.topologyKey()))
                .map(value -> new Domain(term.topologyKey(), value));
    }

    private Stream<Pod> matching(PodAffinityTerm term) {
        View view = snapshot.view();
        String only = term.namespaceSelector() == null && term.namespaces().size() == 1
                ? term.namespaces().get(0)
                : null;
        return snapshot.placed(view.podsMatching(only, term.selector())).filter(other -> covers(view, term, other));
    }

    private static boolean covers(View view, PodAffinityTerm term, Pod pod) {
        Selector namespaces = term.namespaceSelector();
        return term.selector().matches(pod.labels())
                && (term.namespaces().contains(pod.namespace())
                        || (namespaces != null && namespaces.matches(view.namespaceLabels(pod.namespace()))));
    }

    private static boolean minds(View view, Pod pod, Pod other) {
        SchedulingConstraints scheduling = pod.scheduling();
        if (scheduling.affinity().isEmpty()
                && scheduling.antiAffinity().isEmpty()
                && scheduling.spreads().isEmpty()
                && scheduling.hostPorts().isEmpty()) {
            return false;
        }
        return Stream.concat(scheduling.affinity().stream(), scheduling.antiAffinity().stream())
                        .anyMatch(term -> covers(view, term, other))
                || scheduling.spreads().stream()
                        .anyMatch(spread -> pod.namespace().equals(other.namespace())
                                && spread.selector().matches(other.labels()))
                || scheduling.hostPorts().stream()
                        .anyMatch(
                                port -> other.scheduling().hostPorts().stream().anyMatch(port::clashesWith));
    }
}
