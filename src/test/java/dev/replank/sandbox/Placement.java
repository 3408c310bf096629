package dev.replank.sandbox;

import static org.awaitility.Awaitility.await;

import io.fabric8.kubernetes.api.model.BindingBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import org.awaitility.core.ConditionFactory;

/** Puts workloads' first pods on chosen nodes, by binding them while cordons keep the scheduler from doing so. */
record Placement(Sandbox sandbox) {
    void place(List<WorkloadBuilder> workloads) {
        cordonAll(true);
        workloads.forEach(workload -> sandbox.apply(workload.objects()));
        workloads.forEach(this::bindPods);
        cordonAll(false);
        waiting()
                .until(() -> sandbox.client().nodes().list().getItems().stream()
                        .flatMap(node -> node.getSpec().getTaints().stream())
                        .noneMatch(taint -> taint.getKey().equals("node.kubernetes.io/unschedulable")));
    }

    private void cordonAll(boolean cordoned) {
        String patch = "{\"spec\":{\"unschedulable\":" + cordoned + "}}";
        for (String node : sandbox.machines().names()) {
            sandbox.client().nodes().withName(node).patch(PatchContext.of(PatchType.JSON_MERGE), patch);
        }
    }

    private void bindPods(WorkloadBuilder workload) {
        var bound = new HashSet<String>();
        var pods = sandbox.client().pods().inNamespace(workload.namespace()).withLabel("app", workload.name());
        while (bound.size() < workload.replicas()) {
            Pod pod = waiting()
                    .until(
                            () -> pods.list().getItems().stream()
                                    .filter(each -> !bound.contains(Watch.name(each)))
                                    .min(Comparator.comparing(Watch::name))
                                    .orElse(null),
                            Objects::nonNull);
            String node = workload.nodes().get(bound.size() % workload.nodes().size());
            sandbox.client()
                    .raw(
                            "/api/v1/namespaces/" + workload.namespace() + "/pods/"
                                    + pod.getMetadata().getName() + "/binding",
                            "POST",
                            new BindingBuilder()
                                    .withNewMetadata()
                                    .withName(pod.getMetadata().getName())
                                    .endMetadata()
                                    .withNewTarget()
                                    .withKind("Node")
                                    .withName(node)
                                    .endTarget()
                                    .build());
            bound.add(Watch.name(pod));
        }
    }

    private static ConditionFactory waiting() {
        return await().pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(25))
                .atMost(Duration.ofSeconds(60));
    }
}
