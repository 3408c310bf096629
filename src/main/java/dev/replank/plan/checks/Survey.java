package dev.replank.plan.checks;

import dev.replank.model.Finding;
import dev.replank.model.Node;
import dev.replank.model.Pod;
import dev.replank.model.Ref;
import dev.replank.model.Request;
import dev.replank.model.Strategy;
import dev.replank.model.Version;
import dev.replank.model.View;
import dev.replank.rules.Outdated;
import dev.replank.rules.Replicas;
import dev.replank.rules.Skew;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a request would touch.
 *
 * @param controlPlane null if it is not known
 * @param nodes those that are outdated
 * @param moving the pods that must leave them, by workload
 */
public record Survey(
        View view, Request request, @Nullable Version controlPlane, List<Node> nodes, Map<Ref, List<Pod>> moving) {

    public static Survey of(View view, Request request, @Nullable Version controlPlane, Outdated outdated) {
        List<Node> nodes = view.nodes().stream().filter(outdated::includes).toList();
        Map<Ref, List<Pod>> moving = new TreeMap<>();
        for (Node node : nodes) {
            for (Pod pod : view.podsOn(node.name())) {
                if (pod.holdsMachine() && pod.active()) {
                    moving.computeIfAbsent(Replicas.ownerOf(view, pod), unused -> new ArrayList<>())
                            .add(pod);
                }
            }
        }
        return new Survey(view, request, controlPlane, nodes, moving);
    }

    public boolean liftsControlPlane() {
        return controlPlane != null && Skew.lifts(request, controlPlane);
    }

    boolean inPlace() {
        return request.pace().strategy() == Strategy.IN_PLACE;
    }

    /** One finding for each workload that has such a pod to move. */
    List<Finding> perWorkload(Predicate<Pod> such, BiFunction<Ref, Pod, Finding> finding) {
        List<Finding> found = new ArrayList<>();
        moving.forEach((owner, pods) ->
                pods.stream().filter(such).findFirst().ifPresent(pod -> found.add(finding.apply(owner, pod))));
        return found;
    }
}
