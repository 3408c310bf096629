package dev.replank.rules;

import dev.replank.model.Node;
import dev.replank.model.Pod;
import dev.replank.model.Selector;
import dev.replank.model.Store;
import dev.replank.plan.Models;
import dev.replank.sandbox.ClusterBuilder;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/** Asks where one more pod like a workload's first would fit. */
record Fitting(Store store, Pod pod) {
    static Fitting of(String workload, ClusterBuilder cluster) {
        Store store = Models.snapshot(cluster);
        List<Pod> pods = store.podsMatching("default", Selector.of(Map.of("app", workload)));
        return new Fitting(store, Collections.min(pods, Comparator.comparing(Pod::name)));
    }

    Scene beside() {
        return new Scene(store);
    }

    Scene instead() {
        return beside().without(List.of(pod));
    }

    List<String> nodesIn(Scene scene) {
        return new Fit(scene, pod).nodes().map(Node::name).sorted().toList();
    }

    Misfit misfitOn(String node) {
        return new Fit(beside(), pod).misfit(store.node(node));
    }
}
