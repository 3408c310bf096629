package dev.replank.rules;

import dev.replank.model.Node;
import dev.replank.model.Placement;
import dev.replank.model.Pod;
import dev.replank.model.PodTerm;
import dev.replank.model.Selector;
import dev.replank.model.View;
import dev.replank.rules.Misfit.Cause;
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
public final class Neighbours {
    private record Domain(String key, String value) {}

    private final Scene scene;
    private final List<PodTerm> affinity;
    private final Set<Domain> attracting = new HashSet<>();
    private final Map<Domain, Pod> repelling = new HashMap<>();
    private final Set<String> repellingKeys = new TreeSet<>();
    private final boolean firstOfItsKind;

    Neighbours(Scene scene, Pod pod) {
        this.scene = scene;
        View view = scene.view();
        affinity = pod.spec().placement().affinity();
        if (!affinity.isEmpty()) {
            // The scheduler counts a pod only if it matches every term.
            matching(affinity.get(0))
                    .filter(other -> affinity.stream().allMatch(term -> covers(view, term, other)))
                    .forEach(other ->
                            affinity.forEach(term -> domainOf(other, term).ifPresent(attracting::add)));
        }
        firstOfItsKind = attracting.isEmpty() && affinity.stream().allMatch(term -> covers(view, term, pod));
        for (PodTerm term : pod.spec().placement().antiAffinity()) {
            matching(term).forEach(other -> repel(other, term));
        }
        scene.placed(view.podsRepelling(pod.labels())).forEach(other -> {
            for (PodTerm term : other.spec().placement().antiAffinity()) {
                if (covers(view, term, pod)) {
                    repel(other, term);
                }
            }
        });
    }

    /** Whether the place of either pod can decide where the other fits, requests aside. */
    public static boolean interfere(View view, Pod one, Pod other) {
        return minds(view, one, other) || minds(view, other, one);
    }

    @Nullable
    Misfit misfit(Node node) {
        for (PodTerm term : affinity) {
            String value = node.labels().get(term.topologyKey());
            if (value == null || !(firstOfItsKind || attracting.contains(new Domain(term.topologyKey(), value)))) {
                return new Misfit(
                        Cause.AFFINITY, "its affinity to pods with " + term.selector() + " by " + term.topologyKey());
            }
        }
        for (String key : repellingKeys) {
            String value = node.labels().get(key);
            Pod other = value == null ? null : repelling.get(new Domain(key, value));
            if (other != null) {
                return new Misfit(Cause.ANTI_AFFINITY, "anti-affinity by " + key + " with " + other.ref());
            }
        }
        return null;
    }

    private void repel(Pod other, PodTerm term) {
        domainOf(other, term).ifPresent(domain -> {
            repelling.putIfAbsent(domain, other);
            repellingKeys.add(domain.key());
        });
    }

    private Optional<Domain> domainOf(Pod placed, PodTerm term) {
        return Optional.ofNullable(scene.nodeOf(placed))
                .map(node -> node.labels().get(term.topologyKey()))
                .map(value -> new Domain(term.topologyKey(), value));
    }

    private Stream<Pod> matching(PodTerm term) {
        View view = scene.view();
        String only = term.namespaceSelector() == null && term.namespaces().size() == 1
                ? term.namespaces().get(0)
                : null;
        return scene.placed(view.podsMatching(only, term.selector())).filter(other -> covers(view, term, other));
    }

    private static boolean covers(View view, PodTerm term, Pod pod) {
        Selector namespaces = term.namespaceSelector();
        return term.selector().matches(pod.labels())
                && (term.namespaces().contains(pod.namespace())
                        || (namespaces != null && namespaces.matches(view.namespaceLabels(pod.namespace()))));
    }

    private static boolean minds(View view, Pod pod, Pod other) {
        Placement placement = pod.spec().placement();
        if (placement.affinity().isEmpty()
                && placement.antiAffinity().isEmpty()
                && placement.spreads().isEmpty()
                && placement.hostPorts().isEmpty()) {
            return false;
        }
        return Stream.concat(placement.affinity().stream(), placement.antiAffinity().stream())
                        .anyMatch(term -> covers(view, term, other))
                || placement.spreads().stream()
                        .anyMatch(spread -> pod.namespace().equals(other.namespace())
                                && spread.selector().matches(other.labels()))
                || placement.hostPorts().stream()
                        .anyMatch(port ->
                                other.spec().placement().hostPorts().stream().anyMatch(port::clashesWith));
    }
}
