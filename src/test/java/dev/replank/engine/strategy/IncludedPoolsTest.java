package dev.replank.engine.strategy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.api.Capabilities;
import dev.replank.api.Capability;
import dev.replank.api.HaltReason;
import dev.replank.api.MaintenanceWindow;
import dev.replank.api.Strategy;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Annotations;
import dev.replank.cluster.Labels;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.Version;
import dev.replank.engine.Action;
import dev.replank.engine.Call;
import dev.replank.engine.Calls;
import dev.replank.engine.Outcome;
import dev.replank.engine.RunResult;
import dev.replank.engine.Signal;
import dev.replank.kube.codec.SpecJson;
import dev.replank.plan.Models;
import dev.replank.plan.Plan;
import dev.replank.plan.Planner;
import dev.replank.plan.SimulationListener;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.Pools;
import dev.replank.sandbox.ClusterBuilder;
import dev.replank.sandbox.MachineSpec;
import dev.replank.sandbox.WorkloadBuilder;
import dev.replank.text.Words;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Karpenter's nodes in one run with a platform's own pools, on the model. */
class IncludedPoolsTest {
    private static final Version OLD = Version.parse("v1.33.4");

    @ParameterizedTest
    @EnumSource(names = {"SURGE", "BLUE_GREEN", "PLATFORM"})
    void everyNodeIsHeldBeforeTheControlPlaneMovesAndNoneAfterwards(Strategy strategy) {
        Run run = run(request(strategy));
        List<String> heldAtTheCall = new ArrayList<>();
        run.answering(action -> {
            if (action instanceof Call.UpgradeControlPlane) {
                heldAtTheCall.addAll(held(run));
            }
            if (action instanceof Call.RemoveNode call && call.pool().equals("spot")) {
                assertThat(held(run)).as("the old nodes and the new").hasSize(3);
            }
            if (action instanceof Call.RollPool call) {
                assertThat(call.pool()).isEqualTo("managed");
                run.store.put(
                        run.store.view().node("managed-1").running(call.version(), "again", Node.Readiness.READY));
                return Outcome.DONE;
            }
            return null;
        });

        assertThat(run.go()).isEqualTo(RunResult.DONE);

        assertThat(heldAtTheCall).containsExactly("spot-1", "spot-2");
        assertThat(run.store.view().nodes())
                .hasSize(3)
                .allMatch(node ->
                        node.kubelet().minor() == 34 && NodeMark.on(node).isEmpty());
        assertThat(held(run)).isEmpty();
    }

    @Test
    void includedPoolsGoNodeByNodeBeforeGreenIsMade() {
        Run run = run(request(Strategy.BLUE_GREEN));

        run.go();

        assertThat(run.began(Call.class))
                .filteredOn(call -> !Calls.pool(call).isEmpty())
                .map(call -> Words.of(call.capability()) + " " + Calls.pool(call))
                .containsExactly(
                        "add-node spot",
                        "remove-node spot",
                        "add-node spot",
                        "remove-node spot",
                        "add-pool managed-green",
                        "remove-pool managed");
    }

    @Test
    void aHaltLiftsReplanksHoldsAndKeepsTheOwnersOwn() {
        Run run = run(request(Strategy.BLUE_GREEN))
                .answering(action ->
                        action instanceof Call.AddNode ? new Outcome(Outcome.Result.FAILED, "no capacity") : null);
        Node own = run.store.view().node("spot-2");
        run.store.put(own.withMeta(own.meta().withAnnotation(Annotations.DO_NOT_DISRUPT, "true")));

        assertThat(run.go().halt().message()).contains("no capacity");

        assertThat(held(run)).containsExactly("spot-2");
    }

    @Test
    void aRollbackOfBlueGreenLeavesTheNewIncludedNodes() {
        UpgradeSpec waiting = SpecJson.patch(request(Strategy.BLUE_GREEN), Map.of("soak", Duration.ZERO));
        Run run = new Run(Models.snapshot(cluster()), waiting, OLD)
                .offering(Capability.UPGRADE_CONTROL_PLANE, Capability.ADD_NODE, Capability.REMOVE_NODE);
        assertThat(run.go().halt().isPause()).isTrue();

        run.rollBack("");

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(run.store.view().nodesIn(new Pools(""), "spot"))
                .hasSize(2)
                .allMatch(node -> node.kubelet().minor() == 34);
        assertThat(run.store.view().nodesBy(new Pools("")).keySet()).containsExactly("managed", "spot");
    }

    @Test
    void withoutTheFlagTheyAreLeftAlone() {
        Run run = run(SpecJson.patch(request(Strategy.BLUE_GREEN), Map.of("include", List.of())));

        assertThat(run.go()).isEqualTo(RunResult.DONE);

        assertThat(run.began(Action.EditNode.class))
                .noneMatch(edit -> edit.subject().name().startsWith("spot"));
        assertThat(run.store.view().nodesIn(new Pools(""), "spot"))
                .extracting(Node::name)
                .containsExactly("spot-1", "spot-2");
    }

    @Test
    void aPlanOfThePlatformsOwnUpdateSimulatesThem() {
        Plan plan =
                Models.plan(cluster().with(WorkloadBuilder.statefulSet("db").on("spot-2")), request(Strategy.PLATFORM));

        assertThat(plan.forecast().order()).containsOnlyKeys("spot");
        assertThat(Models.named(plan, FindingCode.SINGLE_REPLICA)).containsExactly("db");
        assertThat(Models.named(plan, FindingCode.LEFT_ALONE)).isEmpty();
    }

    private static Run run(UpgradeSpec spec) {
        return new Run(Models.snapshot(cluster()), spec, OLD)
                .offering(
                        Capability.UPGRADE_CONTROL_PLANE,
                        Capability.ADD_POOL,
                        Capability.REMOVE_POOL,
                        Capability.ROLL_POOL);
    }

    private static List<String> held(Run run) {
        return run.store.view().nodes().stream()
                .filter(node -> node.meta().annotations().containsKey(Annotations.DO_NOT_DISRUPT))
                .map(Node::name)
                .sorted()
                .toList();
    }

    private static ClusterBuilder cluster() {
        return ClusterBuilder.cluster()
                .node(MachineSpec.machine("managed-1").pool("managed"))
                .node(MachineSpec.machine("spot-1").label(Labels.KARPENTER_POOL, "spot"))
                .node(MachineSpec.machine("spot-2").label(Labels.KARPENTER_POOL, "spot"))
                .with(WorkloadBuilder.deployment("web").replicas(3).on("managed-1", "spot-1", "spot-2"));
    }

    private static UpgradeSpec request(Strategy strategy) {
        return SpecJson.patch(
                UpgradeSpec.defaultFor(strategy),
                Map.of(
                        "to",
                        "1.34",
                        "include",
                        List.of("karpenter"),
                        "soak",
                        Duration.ofMinutes(strategy == Strategy.BLUE_GREEN ? 1 : 0)));
    }

    @ParameterizedTest
    @EnumSource(names = {"SURGE", "BLUE_GREEN", "PLATFORM"})
    void aPauseKeepsKarpenterOffTheNodesThatAreStillToGo(Strategy strategy) {
        Run run = run(request(strategy));
        run.answering(action -> {
            if (action instanceof Call.UpgradeControlPlane) {
                Upgrade now = run.upgrade();
                run.store.put(new Upgrade(
                        now.meta(),
                        now.spec().withControls(new UpgradeSpec.Controls(true, false, "", false)),
                        now.status()));
            }
            return null;
        });

        assertThat(run.go().halt().isPause()).isTrue();

        assertThat(held(run)).containsExactly("spot-1", "spot-2");
        assertThat(run.store.view().nodes()).noneMatch(NodeMark.TAINT::holdsFor);
    }

    @Test
    void theHoldsOutlastAChangeOfOperator() {
        Run run = run(request(Strategy.SURGE));
        run.answering(action -> {
            if (action instanceof Call.UpgradeControlPlane) {
                run.send(new Signal.HandOver());
            }
            return null;
        });

        assertThat(run.go().halt().reason()).isEqualTo(HaltReason.HANDED_OVER);

        assertThat(held(run)).containsExactly("spot-1", "spot-2");
    }

    @Test
    void anAnnotationThatKarpenterIgnoresIsNoHold() {
        Run run = run(request(Strategy.SURGE));
        Node node = run.store.view().node("spot-1");
        run.store.put(node.withMeta(node.meta().withAnnotation(Annotations.DO_NOT_DISRUPT, "false")));
        List<String> atTheCall = new ArrayList<>();
        run.answering(action -> {
            if (action instanceof Call.UpgradeControlPlane) {
                atTheCall.add(
                        run.store.view().node("spot-1").meta().annotations().get(Annotations.DO_NOT_DISRUPT));
            }
            return null;
        });

        run.go();

        assertThat(atTheCall).containsExactly("true");
    }

    @Test
    void aPlanOfThePlatformsOwnUpdateWarnsOfTheirSecondCopies() {
        Plan plan = Models.plan(
                cluster()
                        .with(
                                WorkloadBuilder.deployment("cart").on("spot-1"),
                                WorkloadBuilder.deployment("mail").on("managed-1")),
                request(Strategy.PLATFORM));

        assertThat(Models.named(plan, FindingCode.RUNS_TWICE)).containsExactly("cart");
    }

    @ParameterizedTest
    @ValueSource(classes = {Call.UpgradeControlPlane.class, Call.AddNode.class, Call.RemoveNode.class})
    void thePlanOfAResumedPlatformUpdateSimulatesThemToo(Class<? extends Call> failing) {
        Run run = new Run(
                        Models.snapshot(
                                cluster().with(WorkloadBuilder.statefulSet("db").on("spot-2"))),
                        request(Strategy.PLATFORM),
                        OLD)
                .offering(Capability.UPGRADE_CONTROL_PLANE, Capability.ROLL_POOL)
                .answering(action -> failing.isInstance(action) ? new Outcome(Outcome.Result.FAILED, "refused") : null);
        assertThat(run.go().halt().message()).contains("refused");

        Plan plan = Planner.plan(
                run.store.view(),
                request(Strategy.PLATFORM),
                run.cluster.controlPlane(),
                Capabilities.ASSUMED,
                run.store.clock().now(),
                List.of(),
                SimulationListener.NOBODY);

        assertThat(plan.resumes()).isNotNull();
        assertThat(plan.blockers()).extracting(Finding::code).containsExactly(FindingCode.SINGLE_REPLICA);
        assertThat(plan.forecast().order()).containsOnlyKeys("spot");
    }

    @Test
    void aHaltAfterTheControlPlaneHasMovedSaysThatKarpenterIsLetLoose() {
        for (Class<? extends Call> failing : List.of(Call.AddNode.class, Call.RollPool.class)) {
            Run run = run(request(Strategy.PLATFORM))
                    .answering(action ->
                            failing.isInstance(action) ? new Outcome(Outcome.Result.FAILED, "refused") : null);

            assertThat(run.go().halt().message()).contains("refused");

            assertThat(run.warnings(FindingCode.KARPENTER_DRIFT))
                    .as("only while outdated nodes are left")
                    .hasSize(failing == Call.AddNode.class ? 1 : 0);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SURGE", "BLUE_GREEN", "PLATFORM"})
    void aWindowThatOpensLaterHoldsNothingUntilJustBeforeTheControlPlaneMoves(Strategy strategy) {
        Run run = run(within("13:00-15:00", request(strategy)));
        List<Duration> edits = run.timesOf(Action.EditNode.class::isInstance);
        List<String> heldAtTheCall = new ArrayList<>();
        run.answering(action -> {
            if (action instanceof Call.UpgradeControlPlane) {
                heldAtTheCall.addAll(held(run));
            }
            return null;
        });

        run.go();

        assertThat(edits).allMatch(at -> at.toHours() >= 1);
        assertThat(heldAtTheCall).containsExactly("spot-1", "spot-2");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void onceTheControlPlaneHasMovedAClosedWindowLeavesThemHeld(boolean afterHalt) {
        Run run = run(within("11:00-12:01", request(Strategy.SURGE)));
        if (afterHalt) {
            run = run(request(Strategy.SURGE))
                    .answering(action ->
                            action instanceof Call.AddNode ? new Outcome(Outcome.Result.FAILED, "refused") : null);
            assertThat(run.go().halt().message()).contains("refused");
            Upgrade halted = run.upgrade();
            run.store.put(new Upgrade(
                    halted.meta(),
                    within("11:00-12:01", halted.spec()),
                    halted.status().withTurns(List.of())));
            run.answering(action -> null);
        }
        Run waiting = run;
        List<String> heldMeanwhile = new ArrayList<>();
        run.after(Duration.ofHours(2), () -> {
            heldMeanwhile.addAll(held(waiting));
            waiting.send(new Signal.HandOver());
        });

        run.go();

        assertThat(run.began(Call.UpgradeControlPlane.class)).hasSize(1);
        assertThat(heldMeanwhile).containsExactly("spot-1", "spot-2");
    }

    private static UpgradeSpec within(String window, UpgradeSpec spec) {
        return spec.withSafety(spec.safety().within(MaintenanceWindow.parse(window)));
    }
}
