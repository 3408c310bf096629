package dev.replank.engine.strategy;

import static dev.replank.plan.Models.inPlace;
import static dev.replank.plan.Models.request;
import static dev.replank.plan.Models.stacked;
import static dev.replank.plan.Models.surge;
import static dev.replank.plan.Models.to;
import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.MachineSpec.machine;
import static dev.replank.sandbox.WorkloadBuilder.daemonSet;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.api.Capability;
import dev.replank.api.MaintenanceWindow;
import dev.replank.api.Strategy;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeSpec.Part;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodStatus;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Version;
import dev.replank.cluster.cache.Store;
import dev.replank.engine.Action;
import dev.replank.engine.Call;
import dev.replank.engine.Halt;
import dev.replank.engine.Outcome;
import dev.replank.engine.RunResult;
import dev.replank.engine.Signal;
import dev.replank.plan.Models;
import dev.replank.rules.Health;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The control plane before the nodes, and the cluster's health between the pools, on the model. */
class WholeClusterTest {
    private static final Version OLD = Version.parse("v1.33.4");
    private static final PodStatus CRASHING =
            new PodStatus(PodStatus.Phase.RUNNING, false, Models.NOW, false, 3, "CrashLoopBackOff");

    @Test
    void aHostedControlPlaneGoesFirstAndItsPatchIsTheNodes() {
        var run = hosted(surge()).offering(Capability.UPGRADE_CONTROL_PLANE, Capability.AFTER_CONTROL_PLANE);

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(run.calls())
                .containsExactly(
                        "upgrade-control-plane  v1.34",
                        "after-control-plane  v1.34.0",
                        "add-node node-1 v1.34.0",
                        "remove-node node-1 v1.34.0");
    }

    @Test
    void onlyTheControlPlaneLeavesTheNodesAlone() {
        var run = hosted(to("1.34", Part.CONTROL_PLANE, surge()));

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(run.calls()).containsExactly("upgrade-control-plane  v1.34");
        assertThat(run.began(Action.EditNode.class)).isEmpty();
    }

    @Test
    void aControlPlaneThatNeverArrivesHaltsTheRunAndIsAskedForAgainUnderTheSameId() {
        var run = hosted(surge()).answering(action -> action instanceof Call ? Outcome.DONE : null);

        assertThat(run.go().halt().message()).contains("waited 1h", "at v1.34", "it runs v1.33.4");
        assertThat(run.answering(action -> null).go()).isEqualTo(RunResult.DONE);
        var calls = run.began(Call.class);
        assertThat(calls.get(1)).isEqualTo(calls.get(0));
    }

    @Test
    void anApiServerThatStaysAwayIsGivenTheControlPlanesTimeout() {
        var usual = UpgradeSpec.Timeouts.DEFAULT;
        var run = hosted(surge().withTimeouts(
                        new UpgradeSpec.Timeouts(usual.node(), usual.ready(), usual.drain(), Duration.ofHours(2))));
        run.after(Duration.ofMinutes(1), () -> run.send(new Signal.Disconnected("watches", "connection refused")));

        assertThat(run.go().halt().message()).startsWith("gave up after 2h");
    }

    @Test
    void addOnsThatFailHoldEveryPool() {
        var run = hosted(surge())
                .offering(Capability.UPGRADE_CONTROL_PLANE, Capability.AFTER_CONTROL_PLANE)
                .answering(action ->
                        action instanceof Call call && call.capability().isHookGate()
                                ? new Outcome(Outcome.Result.FAILED, "no")
                                : null);

        assertThat(run.go().halt().message()).contains("after-control-plane");
        assertThat(run.calls()).noneMatch(call -> call.startsWith("add-node"));
    }

    @Test
    void controlPlaneNodesGoFirstAndOneAtATimeEvenInAPoolWithWorkers() {
        var run = onNodes(3, request(Strategy.IN_PLACE, 0, 3));

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(run.calls())
                .containsExactly(
                        "upgrade-control-plane cp-1 v1.34",
                        "upgrade-node cp-1 v1.34",
                        "prepare-node cp-2 v1.34.0",
                        "upgrade-node cp-2 v1.34.0",
                        "prepare-node cp-3 v1.34.0",
                        "upgrade-node cp-3 v1.34.0",
                        "prepare-node node-1 v1.34.0",
                        "upgrade-node node-1 v1.34.0",
                        "prepare-node node-2 v1.34.0",
                        "upgrade-node node-2 v1.34.0");
    }

    @Test
    void noControlPlaneNodeGoesDownWhileAnotherMemberOfEtcdIsUnwell() {
        var run = onNodes(3, inPlace());
        Ref member = Ref.of(Kind.POD, "kube-system", "etcd-cp-3");
        onceUpgraded(
                run,
                "cp-1",
                () -> run.store.put(run.store.view().get(member, Pod.class).withStatus(CRASHING)));

        assertThat(run.go().halt().message()).contains("quorum without cp-2", "cp-3 is not healthy");
        assertThat(run.calls()).noneMatch(call -> call.contains("cp-2"));
    }

    @Test
    void theNextControlPlaneNodeWaitsOutARestartThatTheNewKubeletShowsLate() {
        var run = onNodes(3, inPlace());
        List<Duration> restarted = new ArrayList<>();
        onceUpgraded(
                run,
                "cp-1",
                () -> run.after(Duration.ofSeconds(50), () -> {
                    restartEtcd(run);
                    restarted.add(run.elapsed());
                }));
        List<Duration> next = run.timesOf(
                action -> action instanceof Call.PrepareNode call && call.node().equals("cp-2"));

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(next.get(0)).isGreaterThanOrEqualTo(restarted.get(0).plusSeconds(75));
    }

    @Test
    void aStaticPodThatKeepsRestartingHaltsTheRunThoughItIsNeverSeenUnready() {
        var run = onNodes(3, inPlace());
        onceUpgraded(
                run,
                "cp-1",
                () -> IntStream.range(1, 60)
                        .forEach(minute -> run.after(Duration.ofMinutes(minute), () -> restartEtcd(run))));

        assertThat(run.go().halt().message())
                .contains("the control plane's pods on cp-1 to be ready and stop restarting");
        assertThat(run.calls()).noneMatch(call -> call.contains("cp-2"));
    }

    @Test
    void aStaticPodThatWasBrokenBeforeTheUpgradeIsNotWaitedFor() {
        var run = onNodes(1, inPlace());
        run.store.put(run.store
                .view()
                .get(Ref.of(Kind.POD, "kube-system", "etcd-cp-1"), Pod.class)
                .withStatus(CRASHING));

        assertThat(run.go()).isEqualTo(RunResult.DONE);
    }

    private static void onceUpgraded(Run run, String name, Runnable then) {
        run.store.watch((before, after) -> {
            if (before instanceof Node was
                    && after instanceof Node node
                    && node.name().equals(name)
                    && was.cordoned()
                    && !node.cordoned()) {
                then.run();
            }
        });
    }

    private static void restartEtcd(Run run) {
        Pod etcd = run.store.view().get(Ref.of(Kind.POD, "kube-system", "etcd-cp-1"), Pod.class);
        run.store.put(etcd.withStatus(new PodStatus(
                PodStatus.Phase.RUNNING, true, Models.NOW, false, etcd.status().restarts() + 1, "")));
    }

    @Test
    void aRollbackAsksNoHookToDowngradeAControlPlaneNode() {
        var run = onNodes(3, inPlace()).offering(Capability.UPGRADE_CONTROL_PLANE);
        onceUpgraded(run, "node-1", () -> {
            Upgrade upgrade = run.store.view().unfinishedUpgrade().orElseThrow();
            run.store.put(new Upgrade(
                    upgrade.meta(),
                    upgrade.spec().withControls(new UpgradeSpec.Controls(false, true, "", false)),
                    upgrade.status()));
        });

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(run.calls())
                .filteredOn(call -> call.endsWith(OLD.toString()))
                .containsExactly("upgrade-node node-1 v1.33.4");
    }

    @Test
    void addOnsComeBeforeTheNodesAlsoWhereSomeoneElseUpgradedTheControlPlane() {
        var run = new Run(cluster().nodes(1), surge()).offering(Capability.AFTER_CONTROL_PLANE);

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(run.calls()).startsWith("after-control-plane  v1.34.3");
    }

    @Test
    void aNewFaultHoldsTheNextPoolUntilItIsAcceptedAndAnOldOneDoesNot() {
        for (String accepted : List.of("downgrade", "unhealthy:default/dns")) {
            var cluster = cluster()
                    .node(machine("a").pool("a"))
                    .node(machine("b").pool("b"))
                    .node(machine("c").pool("c").version("v1.34.3"))
                    .with(
                            deployment("dns").on("c"),
                            deployment("broken").neverReady().on("c"));
            var run = new Run(cluster, surge(accepted));
            Ref dns = Ref.of(Kind.POD, "default", "dns-h1-0");
            run.after(
                    Duration.ofMinutes(1),
                    () -> run.store.put(run.store.view().get(dns, Pod.class).withStatus(CRASHING)));

            Halt halt = run.go().halt();

            if (accepted.startsWith("unhealthy")) {
                assertThat(run.removed()).containsExactly("a", "b");
                assertThat(halt).isNull();
            } else {
                assertThat(run.removed()).containsExactly("a");
                assertThat(halt.waits())
                        .singleElement()
                        .satisfies(
                                wait -> assertThat(wait.finding().message()).contains("dns-h1-0", "CrashLoopBackOff"));
            }
        }
    }

    @Test
    void turnsStartOnlyInTheWindowAndOneThatHasBegunEnds() {
        var run = new Run(
                cluster().nodes(2),
                surge().withSafety(UpgradeSpec.SafetyOptions.DEFAULT.within(MaintenanceWindow.parse("13:00-13:02"))));
        List<Instant> added = new ArrayList<>();
        run.answering(action -> {
            if (action instanceof Call call && call.capability() == Capability.ADD_NODE) {
                added.add(run.store.clock().now());
            }
            return null;
        });

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(added).containsExactly(Instant.parse("2026-01-01T13:00:00Z"), Instant.parse("2026-01-02T13:00:00Z"));
    }

    @Test
    void theDaemonsOfADeletedNodeAreNotWaitedFor() {
        Store view = Models.snapshot(cluster().nodes(2).with(daemonSet("agent")));
        view.put(view.podsOn("node-1").get(0).withStatus(CRASHING));
        assertThat(Health.faults(view)).hasSize(1);

        view.remove(Ref.node("node-1"), view.node("node-1").uid());

        assertThat(Health.faults(view)).isEmpty();
    }

    @Test
    void anApiServerThatIsNotReadyKeepsTheUpgradeFromBeingComplete() {
        var run = new Run(cluster().nodes(1), surge())
                .answering(action -> action instanceof Action.Examine examine
                        ? examine.judge(Models.CONTROL_PLANE, List.of("etcd"))
                        : null);

        assertThat(run.go().halt().message()).contains("not ready (etcd)");
    }

    private static Run hosted(UpgradeSpec spec) {
        return new Run(Models.snapshot(cluster().nodes(1).with(deployment("web"))), spec, OLD)
                .offering(Capability.UPGRADE_CONTROL_PLANE);
    }

    private static Run onNodes(int members, UpgradeSpec spec) {
        return new Run(stacked(members, 2), spec, OLD)
                .offering(Capability.UPGRADE_CONTROL_PLANE, Capability.PREPARE_NODE);
    }
}
