package dev.replank.sandbox;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Describes a cluster for a test: {@code cluster().nodes(2).with(deployment("cart").minAvailable(1))}. */
public final class ClusterBuilder {
    private final List<MachineSpec> machines = new ArrayList<>();
    private final List<WorkloadBuilder> workloads = new ArrayList<>();
    private final List<HasMetadata> others = new ArrayList<>();

    private ClusterBuilder() {}

    public static ClusterBuilder cluster() {
        return new ClusterBuilder();
    }

    /** Adds machines named node-1, node-2 and so on. */
    public ClusterBuilder nodes(int count) {
        return nodes(count, machine -> machine);
    }

    public ClusterBuilder nodes(int count, UnaryOperator<MachineSpec> shape) {
        for (int i = 0; i < count; i++) {
            node(shape.apply(MachineSpec.machine("node-" + (machines.size() + 1))));
        }
        return this;
    }

    public ClusterBuilder node(MachineSpec machine) {
        machines.add(machine);
        return this;
    }

    public ClusterBuilder with(WorkloadBuilder... more) {
        workloads.addAll(List.of(more));
        return this;
    }

    /** Other objects, which are created before the workloads. */
    public ClusterBuilder with(HasMetadata... more) {
        others.addAll(List.of(more));
        return this;
    }

    public List<MachineSpec> machines() {
        return List.copyOf(machines);
    }

    public List<WorkloadBuilder> workloads() {
        return List.copyOf(workloads);
    }

    List<HasMetadata> others() {
        return List.copyOf(others);
    }

    /** The Nodes and all that a user would apply. Pods that controllers would make are not among them. */
    public List<HasMetadata> objects() {
        return Stream.of(
                        machines.stream().map(MachineSpec::readyNode),
                        others.stream(),
                        workloads.stream().flatMap(workload -> workload.objects().stream()))
                .<HasMetadata>flatMap(objects -> objects)
                .toList();
    }
}
