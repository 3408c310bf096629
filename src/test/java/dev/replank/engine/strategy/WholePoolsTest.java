package dev.replank.engine.strategy;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static dev.replank.sandbox.WorkloadBuilder.statefulSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.api.BlueGreenSpec;
import dev.replank.api.Capabilities;
import dev.replank.api.Capability;
import dev.replank.api.CreationWatermark;
import dev.replank.api.DueNodes;
import dev.replank.api.InstanceGroupRole;
import dev.replank.api.Strategy;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.DriftStatus;
import dev.replank.cluster.IntOrPercent;
import dev.replank.cluster.Labels;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.Selector;
import dev.replank.cluster.Version;
import dev.replank.cluster.cache.Store;
import dev.replank.cluster.cache.View;
import dev.replank.engine.Action;
import dev.replank.engine.Call;
import dev.replank.engine.Calls;
import dev.replank.engine.Outcome;
import dev.replank.engine.RunResult;
import dev.replank.plan.DrainerPlanner;
import dev.replank.plan.Models;
import dev.replank.plan.Plan;
import dev.replank.plan.Planner;
import dev.replank.plan.SimulationListener;
import dev.replank.rules.FindingCode;
import dev.replank.rules.OutdatedNodes;
import dev.replank.rules.Pools;
import dev.replank.rules.disruption.Protection;
import dev.replank.sandbox.ClusterBuilder;
import dev.replank.sandbox.MachineSpec;
import dev.replank.text.Words;
import dev.replank.upgrade.providers.ProviderRegistry;
import io.fabric8.kubernetes.api.model.AffinityBuilder;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Platforms that make, remove and update pools as a whole, on the model. */
class WholePoolsTest {
    private static final Capability[] POOLS = {Capability.ADD_POOL, Capability.REMOVE_POOL, Capability.RESTORE};
    private static final Capability[] KOPS = {
        Capability.ADD_NODE, Capability.REMOVE_NODE, Capability.REPLACE_CONTROL_PLANE_NODE
    };
    private static final BlueGreenSpec SOAKING =
            new BlueGreenSpec("", Map.of(), IntOrPercent.of(2), false, Duration.ZERO, Duration.ofMinutes(1), List.of());

    @Test
    void everyOutdatedPoolGetsAGreenAndEachPodMovesOnce() {
        var run = new Run(
                        twoPools()
                                .node(MachineSpec.machine("new-1")
                                        .pool("current")
                                        .version("v1.34.3")
                                        .taint("x", "", "NoSchedule")),
                        request(Strategy.BLUE_GREEN, SOAKING))
                .offering(POOLS);

        assertThat(run.go()).isEqualTo(RunResult.DONE);

        assertThat(poolCalls(run))
                .containsExactly("add-pool a-green", "add-pool b-green", "remove-pool a", "remove-pool b", "restore ");
        assertThat(run.store.view().nodesBy(new Pools("")).keySet()).containsExactly("a-green", "b-green", "current");
        assertThat(run.cluster.machines().running()).hasSize(4);
        assertThat(run.began(Action.Evict.class)).hasSize(4);
        assertThat(run.store.view().nodes()).allMatch(node -> NodeMark.on(node).isEmpty());
    }

    @Test
    void aRollbackRemovesGreenByTheIdThatMadeIt() {
        var run = new Run(twoPools(), request(Strategy.BLUE_GREEN, BlueGreenSpec.DEFAULT)).offering(POOLS);
        assertThat(run.go().halt().isPause()).isTrue();
        Upgrade waiting = run.store.view().unfinishedUpgrade().orElseThrow();
        run.store.put(new Upgrade(
                waiting.meta(),
                waiting.spec().withControls(new UpgradeSpec.Controls(false, true, "", false)),
                waiting.status()));
        var made = run.began(Call.class).stream().map(Call::id).toList();

        assertThat(run.go()).isEqualTo(RunResult.DONE);

        assertThat(run.began(Call.class))
                .filteredOn(call -> call.capability() == Capability.REMOVE_POOL)
                .allMatch(call -> Calls.pool(call).equals(Calls.origin(call) + "-green"))
                .extracting(Call::id)
                .isEqualTo(made);
        assertThat(run.store.view().nodes()).extracting(Node::name).containsExactly("a-1", "a-2", "b-1");
        assertThat(run.store.view().nodes()).noneMatch(Node::cordoned);
    }

    @Test
    void theNodesOfAPoolThatThePlatformLeftAreNotDeleted() {
        var run = new Run(twoPools(), request(Strategy.BLUE_GREEN, SOAKING))
                .offering(POOLS)
                .answering(action -> action instanceof Call call && call.capability() == Capability.REMOVE_POOL
                        ? Outcome.DONE
                        : null);

        assertThat(run.go().halt().message()).contains("to go down with its pool");
        assertThat(run.began(Action.DeleteNode.class)).isEmpty();
    }

    @Test
    void aPodThatCouldOnlyGoToAnotherBluePoolIsPinned() {
        var cluster = cluster()
                .node(MachineSpec.machine("a-1").pool("a"))
                .node(MachineSpec.machine("b-1").pool("b"))
                .with(deployment("cart")
                        .editPod(pod -> pod.setAffinity(new AffinityBuilder()
                                .withNewNodeAffinity()
                                .withNewRequiredDuringSchedulingIgnoredDuringExecution()
                                .addNewNodeSelectorTerm()
                                .addNewMatchExpression()
                                .withKey(MachineSpec.POOL_LABEL)
                                .withOperator("In")
                                .withValues("a", "b")
                                .endMatchExpression()
                                .endNodeSelectorTerm()
                                .endRequiredDuringSchedulingIgnoredDuringExecution()
                                .endNodeAffinity()
                                .build())));
        var run = new Run(cluster, request(Strategy.BLUE_GREEN, SOAKING)).offering(POOLS);

        assertThat(run.go().halt().message()).isEqualTo("pods remain on a, b");
        assertThat(poolCalls(run)).noneMatch(call -> call.startsWith("remove"));
    }

    @Test
    void thePlatformsWordIsNotTakenForItsNodes() {
        var run = new Run(twoPools(), request(Strategy.PLATFORM, BlueGreenSpec.DEFAULT))
                .offering(Capability.ROLL_POOL)
                .answering(action -> action instanceof Call ? Outcome.DONE : null);

        assertThat(run.go().halt().message())
                .contains("Node a-1, which runs v1.33.4", "the platform's update has ended");
        assertThat(poolCalls(run)).containsExactly("roll-pool a");
        assertThat(run.began(Action.EditNode.class)).isEmpty();
    }

    @Test
    void aRollbackThatCannotBeHonouredRollsNoFurtherPool() {
        var run = new Run(twoPools(), request(Strategy.PLATFORM, BlueGreenSpec.DEFAULT))
                .offering(Capability.ROLL_POOL)
                .answering(action -> action instanceof Call ? new Outcome(Outcome.Result.FAILED, "no") : null);
        run.go();
        Upgrade halted = run.store.view().unfinishedUpgrade().orElseThrow();
        run.store.put(new Upgrade(
                halted.meta(),
                halted.spec().withControls(new UpgradeSpec.Controls(false, true, "", false)),
                halted.status()));

        assertThat(run.go().halt().message()).contains("cannot be rolled back");
        assertThat(poolCalls(run)).hasSize(1);
    }

    @Test
    void aPlatformsOwnUpdateHasFindingsForWhatNothingHolds() {
        Store view = Models.snapshot(cluster()
                .nodes(2)
                .with(
                        deployment("single"),
                        deployment("held").minAvailable(1),
                        deployment("spread").replicas(2).on("node-1", "node-2"),
                        deployment("safe").replicas(2).maxUnavailable(1),
                        statefulSet("db").replicas(1)));

        assertThat(findings(view, false, false))
                .containsExactlyInAnyOrder(
                        "blocker single-replica single",
                        "blocker budget-blocks held",
                        "warning downtime spread",
                        "blocker single-replica db");
        assertThat(findings(view, false, true))
                .as("with the guard")
                .containsExactly("blocker single-replica db", "warning runs-twice held", "warning runs-twice single");
        assertThat(findings(view, true, false))
                .as("with temporary budgets")
                .containsExactlyInAnyOrder(
                        "blocker single-replica db",
                        "warning not-held db",
                        "warning not-held safe",
                        "warning runs-twice held",
                        "warning runs-twice single");
    }

    @Test
    void aSurplusNodeIsWithdrawnAndControlPlaneNodesAreNeverSurged() {
        Store view = Models.stacked(3, 3);
        view.put(view.node("cp-1").withDrift(DriftStatus.DRIFTED));
        view.put(view.node("node-1").withDrift(DriftStatus.DRIFTED));
        view.put(view.node("node-2").withDrift(DriftStatus.SURPLUS));
        for (String name : List.of("cp-1", "cp-2", "cp-3")) {
            view.put(view.node(name).withMeta(view.node(name).meta().withLabel(MachineSpec.POOL_LABEL, "masters")));
        }
        UpgradeSpec like = Models.surge();
        var run = new Run(
                        view,
                        Models.specOf(
                                UpgradeSpec.Target.NONE,
                                like.scope(),
                                like.rollingUpdate(),
                                like.timeouts(),
                                List.of()),
                        Models.CONTROL_PLANE)
                .offering(
                        Capability.ADD_NODE,
                        Capability.REMOVE_NODE,
                        Capability.REPLACE_CONTROL_PLANE_NODE,
                        Capability.REPLACE_BASTIONS);

        assertThat(run.go()).isEqualTo(RunResult.DONE);

        assertThat(run.began(Call.class))
                .extracting(call -> Words.of(call.capability()) + " " + Calls.node(call))
                .containsExactly(
                        "replace-bastions ",
                        "replace-control-plane-node cp-1",
                        "add-node node-1",
                        "remove-node node-1",
                        "remove-node node-2");
    }

    @Test
    void aControlPlaneTurnThatHasBegunToRemoveGoesOnThroughARollback() {
        Store view = Models.snapshot(withRoles());
        var run = new Run(view, Models.surge(), Version.parse("v1.33.4")).offering(KOPS);
        run.answering(action -> {
            if (action instanceof Call call && call.capability() == Capability.REPLACE_CONTROL_PLANE_NODE) {
                rollBack(run);
            }
            return null;
        });

        assertThat(run.go()).isEqualTo(RunResult.DONE);

        assertThat(poolCalls(run)).containsExactly("replace-control-plane-node masters");
        assertThat(run.store.view().nodes())
                .filteredOn(node -> node.kubelet().sameMinor(Models.CONTROL_PLANE))
                .singleElement()
                .matches(Node::isControlPlane);
    }

    @Test
    void apiServersFollowTheControlPlaneAndCanBeUpgradedWithItAlone() {
        UpgradeSpec like = Models.surge();
        var roles = new UpgradeSpec.Scope(
                List.of(),
                Selector.EVERYTHING,
                "",
                UpgradeSpec.Part.BOTH,
                Set.of(InstanceGroupRole.CONTROL_PLANE, InstanceGroupRole.APISERVER));
        for (UpgradeSpec.Scope scope : List.of(UpgradeSpec.Scope.ALL, roles)) {
            var spec = Models.specOf(like.target(), scope, like.rollingUpdate(), like.timeouts(), List.of());
            var run = new Run(Models.snapshot(withRoles()), spec, Version.parse("v1.33.4")).offering(KOPS);

            assertThat(run.go()).isEqualTo(RunResult.DONE);

            assertThat(run.began(Call.class).stream()
                            .map(Calls::pool)
                            .distinct()
                            .toList())
                    .isEqualTo(
                            scope.equals(roles) ? List.of("masters", "servers") : List.of("masters", "servers", "a"));
        }
    }

    @Test
    void withNoVersionARollbackTakesBackTheWorkersWhoseTemplateWasReverted() {
        Store view = Models.snapshot(withRoles()
                .node(MachineSpec.machine("same"))
                .node(MachineSpec.machine("ibm").label("ibm-cloud.kubernetes.io/worker-id", "w1")));
        var back = new OutdatedNodes(
                UpgradeSpec.Target.NONE, UpgradeSpec.Scope.ALL, CreationWatermark.NONE, DueNodes.NONE, true);

        assertThat(Stream.of("a-1", "cp-1", "ibm", "same")
                        .map(name -> view.node(name)
                                .withDrift(name.equals("same") ? DriftStatus.CURRENT : DriftStatus.DRIFTED))
                        .map(node -> NodeMark.set(node, Set.of(NodeMark.DONE)))
                        .filter(back::includes)
                        .map(Node::name))
                .containsExactly("a-1");
        assertThat(back.includes(view.node("a-1").withDrift(DriftStatus.DRIFTED)))
                .isFalse();
    }

    private static void rollBack(Run run) {
        Upgrade now = run.store.view().unfinishedUpgrade().orElseThrow();
        run.store.put(new Upgrade(
                now.meta(), now.spec().withControls(new UpgradeSpec.Controls(false, true, "", false)), now.status()));
    }

    private static ClusterBuilder withRoles() {
        var cluster = cluster()
                .node(MachineSpec.machine("a-1").pool("a"))
                .node(MachineSpec.machine("api-1").pool("servers").label("node-role.kubernetes.io/api-server", ""));
        for (String name : List.of("cp-1", "cp-2", "cp-3")) {
            cluster.node(MachineSpec.machine(name).pool("masters").label(Labels.CONTROL_PLANE, ""));
        }
        return cluster;
    }

    private static List<String> findings(View view, boolean budgets, boolean guard) {
        Plan own = Planner.plan(
                view,
                request(Strategy.PLATFORM, BlueGreenSpec.DEFAULT),
                Models.CONTROL_PLANE,
                Capabilities.of(Set.of(Capability.ROLL_POOL)),
                Models.NOW,
                List.of(),
                SimulationListener.NOBODY);
        var protection = new Protection(node -> ProviderRegistry.BUILT_IN.drainerNamed("gke"), budgets, budgets, guard);
        return new DrainerPlanner(view, protection, Models.NOW)
                .withPlatformUpdate(own, SimulationListener.NOBODY).findings().stream()
                        .filter(finding -> finding.code() != FindingCode.NO_PRE_STOP)
                        .map(finding -> Words.of(finding.severity()) + " " + finding.code() + " "
                                + finding.object().name())
                        .toList();
    }

    private static List<String> poolCalls(Run run) {
        return run.began(Call.class).stream()
                .map(call -> Words.of(call.capability()) + " " + Calls.pool(call))
                .toList();
    }

    private static ClusterBuilder twoPools() {
        return cluster()
                .node(MachineSpec.machine("a-1").pool("a"))
                .node(MachineSpec.machine("a-2").pool("a"))
                .node(MachineSpec.machine("b-1").pool("b"))
                .with(
                        deployment("web").replicas(3).on("a-1", "a-2", "b-1"),
                        deployment("cart").minAvailable(1));
    }

    private static UpgradeSpec request(Strategy strategy, BlueGreenSpec green) {
        return new UpgradeSpec(
                Models.surge().target(),
                UpgradeSpec.Scope.ALL,
                new UpgradeSpec.RollingUpdate(strategy, null, null),
                UpgradeSpec.Timeouts.DEFAULT,
                List.of(),
                UpgradeSpec.SafetyOptions.DEFAULT,
                green,
                UpgradeSpec.Controls.NONE);
    }
}
