package dev.replank.engine.strategy;

import static dev.replank.plan.Models.inPlace;
import static dev.replank.plan.Models.surge;
import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static dev.replank.sandbox.WorkloadBuilder.statefulSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.api.Capability;
import dev.replank.api.HaltReason;
import dev.replank.api.Strategy;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeAffinity;
import dev.replank.cluster.ObjectMeta;
import dev.replank.cluster.cache.Store;
import dev.replank.cluster.storage.PersistentVolume;
import dev.replank.engine.Action;
import dev.replank.engine.Call;
import dev.replank.engine.Calls;
import dev.replank.engine.Outcome;
import dev.replank.engine.RunEvent;
import dev.replank.engine.RunResult;
import dev.replank.engine.Signal;
import dev.replank.plan.Models;
import dev.replank.provider.ProviderError;
import dev.replank.rules.FindingCode;
import dev.replank.rules.OutdatedNodes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A call whose outcome is unknown may have acted, and whatever a run may leave behind is named. */
class UnknownOutcomesTest {
    private static final UpgradeSpec.Timeouts USUAL = UpgradeSpec.Timeouts.DEFAULT;

    private static UpgradeSpec toImage(UpgradeSpec like) {
        return Models.specOf(
                new UpgradeSpec.Target(null, "image-2", false),
                like.scope(),
                like.rollingUpdate(),
                USUAL,
                like.accept());
    }

    /** Each add-node makes its machine a minute later, and answers with this line. */
    private static void addNodeAnswers(Run run, String lastLine) {
        run.answering(action -> {
            if (!(action instanceof Call call && call.capability() == Capability.ADD_NODE)) {
                return null;
            }
            run.after(Duration.ofMinutes(1), () -> run.cluster.perform(call));
            return Outcome.of(new Outcome.AddedNode(lastLine));
        });
    }

    private static void anAutoscalerAddsANode(Run run) {
        Node like = run.store.view().node("node-1");
        run.after(
                Duration.ofSeconds(10),
                () -> run.store.put(
                        like.twin("scaled", "scaled", run.store.clock().now())));
    }

    /** The upgrade halts in its first drain, beside the machine that it added. */
    private static Run stuck(UpgradeSpec spec) {
        return new Run(cluster().nodes(1).with(statefulSet("db").replicas(2).maxUnavailable(0)), spec);
    }

    @Test
    void anAutoscalersNodeAtTheOldVersionIsNotClaimed() {
        var run = stuck(surge());
        addNodeAnswers(run, "");
        anAutoscalerAddsANode(run);
        run.go();

        run.rollBack("");

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(run.store.view().nodes()).extracting(Node::name).containsExactlyInAnyOrder("node-1", "scaled");
    }

    @Test
    void aNodeThatJoinedBeforeTheRequestIsNotClaimed() {
        var run = new Run(
                cluster().nodes(2).with(deployment("cart").on("node-1")),
                toImage(Models.request(Strategy.SURGE, 0, 1)));
        addNodeAnswers(run, "");
        anAutoscalerAddsANode(run);

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(run.removed()).contains("scaled");
    }

    @Test
    void ofTwoNodesThatCannotBeToldApartARollbackRemovesNeitherAndNamesBoth() {
        var run = stuck(toImage(surge()));
        addNodeAnswers(run, "");
        anAutoscalerAddsANode(run);
        run.go();

        run.rollBack("image-1");

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(run.removed()).isEmpty();
        assertThat(run.warnings(FindingCode.UNKNOWN_MACHINE))
                .singleElement()
                .asString()
                .contains("scaled", "workers-new");
    }

    @Test
    void aLastLineThatIsNoNodesNameDoesNotBreakTheSurge() {
        var run = new Run(cluster().nodes(2), surge());
        addNodeAnswers(run, "done");

        assertThat(run.go().halt().message()).contains("Node done to register", "has joined");
        assertThat(run.warnings(FindingCode.UNKNOWN_MACHINE)).isNotEmpty();
        run.go();
        run.rollBack("");
        addNodeAnswers(run, "");

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(run.cluster.machines().peak()).isEqualTo(3);
        assertThat(run.cluster.machines().running()).hasSize(2);
    }

    private static Run afterAFailedUpgradeCall() {
        var run = new Run(cluster().nodes(2), inPlace());
        run.answering(
                action -> action instanceof Call call && Calls.version(call).sameMinor(Models.CONTROL_PLANE)
                        ? new Outcome(Outcome.Result.FAILED, "hook upgrade-node exited with 255")
                        : null);
        run.go();
        run.rollBack("");
        return run;
    }

    @Test
    void aMachineThatGoesDownAfterItsCallFailedIsStillCordonedAndIsTakenBack() {
        var run = afterAFailedUpgradeCall();
        List<Boolean> cordonedAsItWentDown = new ArrayList<>();
        run.after(Duration.ofSeconds(12), () -> {
            cordonedAsItWentDown.add(run.store.view().node("node-1").cordoned());
            run.cluster.perform(run.began(Call.class).get(0));
        });

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(cordonedAsItWentDown).containsExactly(true);
        assertThat(run.store.view().nodes()).noneMatch(Run::isUpgraded).allMatch(Node::ready);
    }

    @Test
    void aMachineThatShowsNothingStaysCordonedUntilTheUserVouchesForIt() {
        var run = afterAFailedUpgradeCall();

        assertThat(run.go().halt().waits())
                .singleElement()
                .extracting(wait -> wait.finding().fix())
                .asString()
                .contains("kubectl uncordon node-1");
        Node node = run.store.view().node("node-1");
        assertThat(node.cordoned()).isTrue();

        run.store.put(node.withCordon(false));
        assertThat(run.go()).isEqualTo(RunResult.DONE);
    }

    @Test
    void aRollbackRebuildsNoNodeWithoutTheImageToGoBackTo() {
        var run = new Run(cluster().nodes(3), toImage(surge()));
        run.after(Duration.ofMinutes(4), () -> run.rollBack(""));

        assertThat(run.go().halt().message()).contains("--to-image");
        assertThat(run.began(Call.class))
                .noneMatch(call -> call.capability() == Capability.ADD_NODE
                        && Calls.image(call).isEmpty());

        run.rollBack("image-1");
        assertThat(run.go()).isEqualTo(RunResult.DONE);
    }

    @ParameterizedTest
    @ValueSource(strings = {"held by a finalizer", "applied again"})
    void aDeletedUpgradeEndsItsRunAndNamesTheExtraMachine(String how) {
        var run = new Run(cluster().nodes(2), surge());
        run.after(Duration.ofMinutes(1), () -> {
            Upgrade was = run.upgrade();
            run.store.put(
                    how.equals("applied again")
                            ? new Upgrade(run.store.newMeta("", was.name()), was.spec(), UpgradeStatus.NONE)
                            : new Upgrade(was.meta().deletedAt(run.store.clock().now()), was.spec(), was.status()));
        });

        assertThat(run.go().halt().message()).contains("was deleted");
        assertThat(run.removed()).isEmpty();
        assertThat(run.warnings(FindingCode.UNKNOWN_MACHINE))
                .singleElement()
                .asString()
                .contains("workers-new", "extra machine");
    }

    @Test
    void noMachineGoesWhileItsVolumeAttachmentsCannotBeRead() {
        Store whole = Models.snapshot(cluster().nodes(1));
        Store snapshot = new Store();
        UpgradeEngine.KINDS.forEach(kind -> snapshot.replace(kind, whole.all(kind, ClusterObject.class), 0));
        snapshot.put(new PersistentVolume(ObjectMeta.of("", "disk", "disk", Models.NOW), NodeAffinity.ANY, false));
        var run = new Run(snapshot, surge(), Models.CONTROL_PLANE);

        assertThat(run.go().halt().waits())
                .extracting(wait -> wait.finding().code())
                .containsExactly(FindingCode.UNSEEN_ATTACHMENTS);
        assertThat(run.removed()).isEmpty();
    }

    @Test
    void theStatusKeepsAHaltsCauseButNotAHooksOutput() {
        var run = new Run(cluster().nodes(1), surge());
        run.answering(action -> action instanceof Call
                        ? new Outcome(Outcome.Result.FAILED, "AccessDenied: not authorized to perform ec2:RunInstances")
                        : null)
                .go();
        assertThat(run.upgrade().status().message()).contains("add a machine", "not authorized");

        run.answering(action -> action instanceof Call
                        ? new Outcome(Outcome.Result.FAILED, "hook add-node exited with 1", "token=secret", null)
                        : null)
                .go();
        assertThat(run.upgrade().status().message()).endsWith("exited with 1");
    }

    @Test
    void anOperatorThatShutsDownLeavesTheReasonThatTheNextOneResumesOn() {
        var run = new Run(cluster().nodes(3), surge());
        run.after(Duration.ofMinutes(1), () -> {
            run.send(new Signal.HandOver());
            run.send(new Signal.Interrupted());
        });

        run.go();

        assertThat(run.upgrade().status().reason()).isEqualTo(HaltReason.HANDED_OVER);
    }

    @Test
    void anInterruptThatLeavesNoTimeToLiftEveryTaintSaysSo() {
        var run = new Run(cluster().nodes(40), surge());
        run.after(Duration.ofMinutes(1), () -> {
            run.answering(action -> action instanceof Action.EditNode ? new Outcome(Outcome.Result.STALE, "") : null);
            run.send(new Signal.Interrupted());
        });

        run.go();

        assertThat(run.events)
                .map(RunEvent::toString)
                .anyMatch(event -> event.contains("no time to remove") && event.contains("41 nodes"));
    }

    @Test
    void aListenerThatThrowsDoesNotEndTheRunWithPodsReleased() {
        var run = new Run(cluster().nodes(1).with(deployment("cart")), surge()).telling(event -> {
            if (event instanceof RunEvent.Ended ended && ended.action() instanceof Action.ReleasePod) {
                throw new IllegalStateException("the printer broke");
            }
        });

        assertThat(run.go()).isEqualTo(RunResult.DONE);
        assertThat(run.events).map(RunEvent::toString).anyMatch(event -> event.contains("the printer broke"));
    }

    @Test
    void aRequestThatThePlatformHasTakenBackLeavesNoUnknownMachine() {
        var run = new Run(cluster().nodes(1), surge());
        Outcome takenBack =
                ProviderError.leftNoMachine("the NodeClaim has been deleted").outcome();

        assertThat(run.answering(action -> action instanceof Call ? takenBack : null)
                        .go()
                        .halt()
                        .message())
                .contains("has been deleted");
        assertThat(run.warnings(FindingCode.UNKNOWN_MACHINE)).isEmpty();

        run.answering(action -> action instanceof Call
                        ? ProviderError.terminal("it broke").outcome()
                        : null)
                .go();
        assertThat(run.warnings(FindingCode.UNKNOWN_MACHINE)).hasSize(1);
    }

    @Test
    void aPatchingWhoseDueNodesWerePrunedHaltsAndDoesNotPassForComplete() {
        var old = new UpgradeSpec.Target(null, "", false, false, false, Duration.ofDays(30), false);
        var run = new Run(cluster().nodes(2), surge().withNodes(old, surge().scope()));
        Upgrade made = run.upgrade();
        var pruned = new UpgradeStatus.Start(
                null, OutdatedNodes.watermarkOf(run.store.view()), List.of(), Map.of(), Map.of(), List.of());
        run.store.put(new Upgrade(
                made.meta(), made.spec(), UpgradeStatus.NONE.withStart(pruned).withPhase(UpgradeStatus.Phase.RUNNING)));

        assertThat(run.go()).isNotEqualTo(RunResult.DONE);
        assertThat(run.upgrade().status().message()).contains("status.start.due", "crds/upgrades.yaml");

        run.rollBack("");
        assertThat(run.go()).isEqualTo(RunResult.DONE);
    }
}
