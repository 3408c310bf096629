package dev.replank.sandbox;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.util.List;

/** Everything that the sandbox watches. */
record Watches(
        Watch<Node> nodes,
        Watch<Pod> pods,
        Watch<Deployment> deployments,
        Watch<StatefulSet> statefulSets,
        Watch<Service> services,
        Watch<EndpointSlice> slices)
        implements AutoCloseable {

    static Watches open(KubernetesClient client) {
        return new Watches(
                new Watch<>(client.nodes()),
                new Watch<>(client.pods().inAnyNamespace()),
                new Watch<>(client.apps().deployments().inAnyNamespace()),
                new Watch<>(client.apps().statefulSets().inAnyNamespace()),
                new Watch<>(client.services().inAnyNamespace()),
                new Watch<>(client.discovery().v1().endpointSlices().inAnyNamespace()));
    }

    void catchUp() {
        all().forEach(Watch::catchUp);
    }

    private List<Watch<?>> all() {
        return List.of(nodes, pods, deployments, statefulSets, services, slices);
    }

    @Override
    public void close() {
        all().forEach(Watch::close);
    }
}
