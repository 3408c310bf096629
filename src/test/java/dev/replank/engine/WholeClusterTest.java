package dev.replank.engine;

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

import dev.replank.model.Action;
import dev.replank.model.Action.Call.Verb;
import dev.replank.model.Ending;
import dev.replank.model.Halt;
import dev.replank.model.Kind;
import dev.replank.model.Outcome;
import dev.replank.model.Pod;
import dev.replank.model.PodStatus;
import dev.replank.model.Ref;
import dev.replank.model.Request;
import dev.replank.model.Request.Part;
import dev.replank.model.Signal;
import dev.replank.model.Store;
import dev.replank.model.Strategy;
import dev.replank.model.Upgrade;
import dev.replank.model.Version;
import dev.replank.model.Window;
import dev.replank.plan.Models;
import dev.replank.rules.Health;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The control plane before the nodes, and the cluster's health between the pools, on the model. */
class WholeClusterTest {
    private static final Version OLD = Version.parse("v1.33.4");
    private static final PodStatus CRASHING =
            new PodStatus(PodStatus.Phase.RUNNING, false, Models.NOW, false, 3, "CrashLoopBackOff");

    @Test
    void aHostedControlPlaneGoesFirstAndItsPatchIsTheNodes() {
        var run = hosted(surge()).offering(Verb.UPGRADE_CONTROL_PLANE, Verb.AFTER_CONTROL_PLANE);

        assertThat(run.go()).isEqualTo(Ending.DONE);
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

        assertThat(run.go()).isEqualTo(Ending.DONE);
        assertThat(run.calls()).containsExactly("upgrade-control-plane  v1.34");
        assertThat(run.began(Action.EditNode.class)).isEmpty();
    }

    @Test
    void aControlPlaneThatNeverArrivesHaltsTheRunAndIsAskedForAgainUnderTheSameId() {
        var run = hosted(surge()).answering(action -> action instanceof Action.Call ? Outcome.DONE : null);

        assertThat(run.go().halt().reason()).contains("waited 1h", "at v1.34", "it runs v1.33.4");
        assertThat(run.answering(action -> null).go()).isEqualTo(Ending.DONE);
        var calls = run.began(Action.Call.class);
        assertThat(calls.get(1)).isEqualTo(calls.get(0));
    }

    @Test
    void anApiServerThatStaysAwayIsGivenTheControlPlanesTimeout() {
        var usual = Request.Timeouts.DEFAULT;
        var run = hosted(surge().withTimeouts(
                        new Request.Timeouts(usual.node(), usual.ready(), usual.drain(), Duration.ofHours(2))));
        run.after(Duration.ofMinutes(1), () -> run.send(new Signal.Away("watches", "connection refused")));

        assertThat(run.go().halt().reason()).startsWith("gave up after 2h");
    }

    @Test
    void addOnsThatFailHoldEveryPool() {
        var run = hosted(surge())
                .offering(Verb.UPGRADE_CONTROL_PLANE, Verb.AFTER_CONTROL_PLANE)
                .answering(action ->
                        action instanceof Action.Call call && call.verb().isGate()
                                ? new Outcome(Outcome.Result.FAILED, "no")
                                : null);

        assertThat(run.go().halt().reason()).contains("after-control-plane");
        assertThat(run.calls()).noneMatch(call -> call.startsWith("add-node"));
    }

    @Test
    void controlPlaneNodesGoFirstAndOneAtATimeEvenInAPoolWithWorkers() {
        var run = onNodes(3, request(Strategy.IN_PLACE, 0, 3));

        assertThat(run.go()).isEqualTo(Ending.DONE);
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
        Ref member = Ref.of(Kind.POD, "kube-system", "etcd-cp-1");
        run.after(
                Duration.ofMinutes(1),
                () -> run.state.put(run.state.view().get(member, Pod.class).withStatus(CRASHING)));

        assertThat(run.go().halt().reason()).contains("quorum without cp-2", "cp-1 is not healthy");
        assertThat(run.calls()).noneMatch(call -> call.contains("cp-2"));
    }

    @Test
    void aRollbackAsksNoHookToDowngradeAControlPlaneNode() {
        var run = onNodes(3, inPlace()).offering(Verb.UPGRADE_CONTROL_PLANE);
        run.after(Duration.ofMinutes(20), () -> {
            Upgrade upgrade = run.state.view().unfinishedUpgrade().orElseThrow();
            run.state.put(new Upgrade(
                    upgrade.meta(),
                    upgrade.request().steered(new Request.Steering(false, true, "")),
                    upgrade.progress()));
        });

        assertThat(run.go()).isEqualTo(Ending.DONE);
        assertThat(run.calls())
                .filteredOn(call -> call.endsWith(OLD.toString()))
                .containsExactly("upgrade-node node-1 v1.33.4");
    }

    @Test
    void addOnsComeBeforeTheNodesAlsoWhereSomeoneElseUpgradedTheControlPlane() {
        var run = new Run(cluster().nodes(1), surge()).offering(Verb.AFTER_CONTROL_PLANE);

        assertThat(run.go()).isEqualTo(Ending.DONE);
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
                    () -> run.state.put(run.state.view().get(dns, Pod.class).withStatus(CRASHING)));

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
                cluster().nodes(2), surge().withCaution(Request.Caution.DEFAULT.within(Window.parse("13:00-13:02"))));
        List<Instant> added = new ArrayList<>();
        run.answering(action -> {
            if (action instanceof Action.Call call && call.verb() == Verb.ADD_NODE) {
                added.add(run.state.timeline().now());
            }
            return null;
        });

        assertThat(run.go()).isEqualTo(Ending.DONE);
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

        assertThat(run.go().halt().reason()).contains("not ready (etcd)");
    }

    private static Run hosted(Request request) {
        return new Run(Models.snapshot(cluster().nodes(1).with(deployment("web"))), request, OLD)
                .offering(Verb.UPGRADE_CONTROL_PLANE);
    }

    private static Run onNodes(int members, Request request) {
        return new Run(stacked(members, 2), request, OLD).offering(Verb.UPGRADE_CONTROL_PLANE, Verb.PREPARE_NODE);
    }
}
