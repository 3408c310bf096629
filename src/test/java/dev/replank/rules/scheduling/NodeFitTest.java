package dev.replank.rules.scheduling;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.MachineSpec.machine;
import static dev.replank.sandbox.WorkloadBuilder.daemonSet;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.cluster.Labels;
import dev.replank.rules.scheduling.FilterFailure.Cause;
import dev.replank.sandbox.WorkloadBuilder;
import io.fabric8.kubernetes.api.model.AffinityBuilder;
import io.fabric8.kubernetes.api.model.ContainerPortBuilder;
import io.fabric8.kubernetes.api.model.PodAffinityTerm;
import io.fabric8.kubernetes.api.model.PodAffinityTermBuilder;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class NodeFitTest {
    @Test
    void aPodMayTakeTheLastMillicoreAndNoMore() {
        var web = Fitting.of(
                "web",
                cluster()
                        .nodes(3)
                        .with(
                                deployment("web").cpu("3").on("node-1"),
                                deployment("exact").cpu("1").on("node-2"),
                                deployment("over").cpu("1001m").on("node-3")));

        assertThat(web.nodesIn(web.beside())).containsExactly("node-2");
        assertThat(web.nodesIn(web.instead())).containsExactly("node-1", "node-2");
        assertThat(web.failureOn("node-3"))
                .returns(Cause.RESOURCES, FilterFailure::cause)
                .returns("cpu", FilterFailure::detail);
    }

    @Test
    void aDaemonTakesAPodSlotEvenOnTheNodeThatFollows() {
        var web = Fitting.of(
                "web",
                cluster()
                        .node(machine("node-1"))
                        .node(machine("node-2").podSlots(1))
                        .with(daemonSet("agent"), deployment("web").on("node-1")));
        var small = web.store().node("node-2");

        assertThat(web.failureOn("node-2"))
                .returns(Cause.RESOURCES, FilterFailure::cause)
                .returns("pods", FilterFailure::detail);
        assertThat(web.nodesIn(web.beside().replacing(small, small.inService())))
                .containsExactly("node-1");
    }

    @Test
    void selectorsAndHardTaintsKeepAPodOffButSoftTaintsOnlyRank() {
        var web = Fitting.of(
                "web",
                cluster()
                        .node(machine("node-1").label("disk", "ssd").taint("old", "", "PreferNoSchedule"))
                        .node(machine("node-2"))
                        .node(machine("node-3").label("disk", "ssd").taint("gpu", "", "NoSchedule"))
                        .node(machine("node-4").label("disk", "ssd").cpu("1"))
                        .with(deployment("web")
                                .on("node-4")
                                .editPod(pod -> pod.setNodeSelector(Map.of("disk", "ssd")))));

        assertThat(web.failureOn("node-2").cause()).isEqualTo(Cause.SELECTOR);
        assertThat(web.failureOn("node-3").cause()).isEqualTo(Cause.TAINT);
        assertThat(new NodeFit(web.beside(), web.pod()).nodes().map(node -> node.name()))
                .containsExactly("node-4", "node-1");
    }

    @Test
    void aHostPortClashesOnlyWithinItsProtocol() {
        var web = Fitting.of(
                "web",
                cluster()
                        .nodes(3)
                        .with(
                                onHostPort("web", "TCP").on("node-1"),
                                onHostPort("rival", "TCP").on("node-2"),
                                onHostPort("dns", "UDP").on("node-3")));

        assertThat(web.nodesIn(web.beside())).containsExactly("node-3");
    }

    @Test
    void anotherPodsAntiAffinityRepelsToo() {
        var shy = new AffinityBuilder()
                .withNewPodAntiAffinity()
                .withRequiredDuringSchedulingIgnoredDuringExecution(byHost("web"))
                .endPodAntiAffinity()
                .build();
        var web = Fitting.of(
                "web",
                cluster()
                        .nodes(2)
                        .with(
                                deployment("web").on("node-1"),
                                deployment("shy").on("node-2").editPod(pod -> pod.setAffinity(shy))));

        assertThat(web.nodesIn(web.beside())).containsExactly("node-1");
    }

    @Test
    void theFirstPodWithAffinityToItsOwnKindGoesAnywhere() {
        var close = new AffinityBuilder()
                .withNewPodAffinity()
                .withRequiredDuringSchedulingIgnoredDuringExecution(byHost("web"))
                .endPodAffinity()
                .build();
        var web = Fitting.of(
                "web", cluster().nodes(2).with(deployment("web").on("node-1").editPod(pod -> pod.setAffinity(close))));

        assertThat(web.nodesIn(web.beside())).containsExactly("node-1");
        assertThat(web.nodesIn(web.instead())).containsExactly("node-1", "node-2");
    }

    private static WorkloadBuilder onHostPort(String name, String protocol) {
        var port = new ContainerPortBuilder()
                .withContainerPort(53)
                .withHostPort(53)
                .withProtocol(protocol)
                .build();
        return deployment(name).editPod(pod -> pod.getContainers().get(0).setPorts(List.of(port)));
    }

    private static PodAffinityTerm byHost(String app) {
        return new PodAffinityTermBuilder()
                .withTopologyKey(Labels.HOSTNAME)
                .withNewLabelSelector()
                .addToMatchLabels("app", app)
                .endLabelSelector()
                .build();
    }
}
