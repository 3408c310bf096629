package dev.replank.engine;

import static dev.replank.plan.Models.surge;
import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.MachineSpec.machine;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.model.Action;
import dev.replank.model.Code;
import dev.replank.model.Ending;
import dev.replank.model.Finding;
import dev.replank.model.Green;
import dev.replank.model.Halt;
import dev.replank.model.Kind;
import dev.replank.model.Mark;
import dev.replank.model.Node;
import dev.replank.model.Pod;
import dev.replank.model.PodStatus;
import dev.replank.model.Request;
import dev.replank.model.Selector;
import dev.replank.model.Share;
import dev.replank.model.Strategy;
import dev.replank.model.Turn;
import dev.replank.plan.Models;
import dev.replank.plan.Plan;
import dev.replank.plan.Planner;
import dev.replank.sandbox.ClusterBuilder;
import dev.replank.sandbox.MachineSpec;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Blue-green upgrades on the model. */
class BlueGreenTest {
    private static final Action.Call.Verb[] MACHINES = {Action.Call.Verb.ADD_NODE, Action.Call.Verb.REMOVE_NODE};

    @Test
    void oneNodeGoesFirstAndTheRestInBatchesZoneByZoneWithASoakBetween() {
        var cluster = cluster();
        IntStream.rangeClosed(1, 6)
                .forEach(i -> cluster.node(machine("node-" + i).zone(i % 2 == 0 ? "a" : "b")));
        var run = new Run(
                        cluster.with(deployment("web").replicas(6)),
                        blueGreen(new Green("", Map.of(), Share.of(2), true, Duration.ofHours(1), Duration.ZERO)))
                .offering(MACHINES);

        assertThat(run.go().halt().cause()).isEqualTo(Halt.Cause.PAUSE);

        assertThat(run.began(Action.SaveProgress.class).stream()
                        .filter(save -> save.target().progress().turns().isEmpty())
                        .map(save -> save.progress().turns().stream()
                                .filter(turn -> turn.route() == Turn.Route.VACATE)
                                .map(turn -> turn.old().zone())
                                .collect(Collectors.joining()))
                        .filter(zones -> !zones.isEmpty()))
                .containsExactly("b", "bb", "aa", "a");
        assertThat(Duration.between(Models.NOW, run.state.timeline().now()).toHours())
                .isEqualTo(3);
        assertThat(run.removed()).isEmpty();
        assertThat(run.state.view().nodes())
                .hasSize(12)
                .filteredOn(Node::cordoned)
                .hasSize(6)
                .allMatch(Mark.HOLD::holdsFor);
    }

    @Test
    void aSoakCompletesByItselfOnlyIfHealthHolds() {
        var soaking = blueGreen(new Green("", Map.of(), Share.of(2), false, Duration.ZERO, Duration.ofHours(2)));
        for (int restarts : List.of(0, 1)) {
            var run = new Run(cluster().nodes(2).with(deployment("web").replicas(2)), soaking).offering(MACHINES);
            run.after(
                    Duration.ofHours(1),
                    () -> run.state.put(run.state
                            .view()
                            .all(Kind.POD, Pod.class)
                            .get(0)
                            .withStatus(new PodStatus(
                                    PodStatus.Phase.RUNNING, restarts > 0, Models.NOW, false, restarts, ""))));

            assertThat(run.go().halt().reason())
                    .contains("soak", restarts > 0 ? "restarted" : "Deployment default/web");
            assertThat(run.removed()).isEmpty();
        }
        var healthy = new Run(cluster().nodes(2).with(deployment("web").replicas(2)), soaking).offering(MACHINES);
        assertThat(healthy.go()).isEqualTo(Ending.DONE);
        assertThat(healthy.removed()).containsExactly("node-1", "node-2");
    }

    @Test
    void thePlanNamesPinnedWorkloadsAndRefusesAGreenThatIsTooSmallOrOld() {
        var pinned = deployment("cart").editPod(pod -> pod.setNodeSelector(Map.of(MachineSpec.POOL_LABEL, "workers")));
        Plan plan = plan(cluster().nodes(2).with(pinned, deployment("web")));

        assertThat(plan.verdict()).isEqualTo(Plan.Verdict.READY);
        assertThat(plan.forecast().moves()).isOne();
        assertThat(plan.forecast().peakExtraNodes()).isEqualTo(2);
        assertThat(plan.findings())
                .filteredOn(finding -> finding.code() == Code.PINNED)
                .singleElement()
                .extracting(Finding::fix)
                .isEqualTo(
                        "To move it: replank migrate deployment/cart -n default --node-selector sandbox.replank.dev/pool=workers-green");

        var green = machine("green-1").pool("workers-green").cpu("1");
        assertThat(plan(cluster().nodes(1).node(green).with(deployment("web"))).blockers())
                .extracting(Finding::code)
                .containsExactly(Code.GREEN_POOL);
        assertThat(plan(cluster()
                                .nodes(1)
                                .node(green.version("v1.34.3"))
                                .with(deployment("web").cpu("2")))
                        .blockers())
                .extracting(Finding::code)
                .containsExactly(Code.NO_ROOM);
    }

    @Test
    void aPinnedWorkloadWithNoPodKeepsBlueFromBeingRemoved() {
        var idle = deployment("batch")
                .replicas(0)
                .editPod(pod -> pod.setNodeSelector(Map.of(MachineSpec.POOL_LABEL, "workers")));
        var run = new Run(
                        cluster().nodes(1).with(idle),
                        blueGreen(new Green("", Map.of(), Share.of(1), false, Duration.ZERO, Duration.ofMinutes(1))))
                .offering(MACHINES);

        assertThat(run.go().halt().reason()).isEqualTo("pods remain on workers");
        assertThat(run.removed()).isEmpty();
        assertThat(run.offering().go().halt().reason()).contains("not --platform none");
    }

    private static Plan plan(ClusterBuilder cluster) {
        return Planner.plan(
                Models.snapshot(cluster),
                blueGreen(Green.DEFAULT),
                Models.CONTROL_PLANE,
                Driver.ASSUMED,
                Models.NOW,
                List.of());
    }

    private static Request blueGreen(Green green) {
        return new Request(
                surge().target(),
                new Request.Scope(List.of("workers"), Selector.EVERYTHING, ""),
                Request.Pace.of(Strategy.BLUE_GREEN, null, null),
                Request.Timeouts.DEFAULT,
                List.of(),
                Request.Caution.DEFAULT,
                green,
                Request.Steering.NONE);
    }
}
