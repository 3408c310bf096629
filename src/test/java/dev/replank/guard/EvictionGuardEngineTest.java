package dev.replank.guard;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.ObjectMeta;
import dev.replank.cluster.OwnerReference;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodRelease;
import dev.replank.cluster.PodStatus;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Taint;
import dev.replank.cluster.Workload;
import dev.replank.cluster.cache.Store;
import dev.replank.engine.Action;
import dev.replank.engine.Decision;
import dev.replank.engine.Timer;
import dev.replank.engine.drain.GuardDecision;
import dev.replank.engine.loop.Expectations;
import dev.replank.plan.Models;
import dev.replank.rules.Replicas;
import dev.replank.sandbox.WorkloadBuilder;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/** The guard's answers and first moves, on a snapshot. */
class EvictionGuardEngineTest {
    private static final Ref CART = Ref.of(Kind.POD, "default", "cart-h1-0");
    private static final Duration HOLD = Duration.ofMinutes(10);

    private final List<String> log = new ArrayList<>();
    private final EvictionGuardEngine engine =
            new EvictionGuardEngine(HOLD, Duration.ZERO, null, view -> false, log::add);

    @Test
    void holdsOnlyAPodThatIsDrivenOffAndCanStartFirst() {
        UnaryOperator<Node> cordon = node -> node.withCordon(true);

        assertThat(isHeld(deployment("cart"), cordon)).isTrue();
        assertThat(isHeld(
                        deployment("cart"),
                        node -> node.withTaints(
                                List.of(new Taint("karpenter.sh/disrupted", "", Taint.NO_SCHEDULE, null)))))
                .isTrue();
        assertThat(isHeld(deployment("cart"), node -> node)).as("an open node").isFalse();
        assertThat(isHeld(deployment("cart"), node -> NodeMark.set(node, Set.of(NodeMark.CORDON))))
                .as("an upgrade's drain")
                .isFalse();
        assertThat(isHeld(deployment("cart").recreate(), cordon))
                .as("no second copy")
                .isFalse();
        assertThat(isHeld(deployment("cart").cpu("3"), cordon)).as("no room").isFalse();
        assertThat(isHeld(deployment("cart").maxUnavailable(0), cordon))
                .as("a veto")
                .isFalse();
    }

    @Test
    void aCordonThatTheWatchHasNotShownYetIsFoundByReadingTheNode() {
        Store view = view(deployment("cart"), node -> node);
        var answer = engine.ask(CART, Models.NOW);

        assertThat(engine.decide(view, new Expectations(), Models.NOW.plusMillis(600))
                        .actions())
                .containsExactly(new Action.Reread(view.node("node-1")));
        assertThat(answer).isNotDone();

        view.put(view.node("node-1").withCordon(true));
        engine.decide(view, new Expectations(), Models.NOW.plusSeconds(1));
        assertThat(answer.getNow("")).contains("starting this pod's replacement");
    }

    @Test
    void aDecisionThatIsTooLateIsLeftToTheWebhook() {
        var answer = engine.ask(CART, Models.NOW);

        Decision late = engine.decide(
                view(deployment("cart"), node -> node.withCordon(true)),
                new Expectations(),
                Models.NOW.plusMillis(1450));

        assertThat(answer).isNotDone();
        assertThat(late.actions()).isEmpty();
    }

    @Test
    void aReplicaGoesByTheDeadlineOfTheReleaseThatAnotherMade() {
        Store view = view(deployment("cart"), node -> node.withCordon(true));
        Instant now = Models.NOW;
        var answer = engine.ask(CART, Models.NOW);
        var release = (Action.ReleasePod)
                engine.decide(view, new Expectations(), now).actions().get(0);
        assertThat(answer.getNow("")).isNotEmpty();
        Instant later = now.plus(HOLD.multipliedBy(2));
        Workload cart = view.get(Ref.of(Kind.DEPLOYMENT, "default", "cart"), Workload.class);
        view.put(release.target()
                .withMeta(new PodRelease("h1", GuardDecision.ACTOR, later)
                        .applyTo(release.target().meta(), cart)
                        .withVersion(1)));

        assertThat(engine.decide(view, new Expectations(), now.plus(HOLD).plusSeconds(1))
                        .actions())
                .isEmpty();
        assertThat(engine.decide(view, new Expectations(), later).actions())
                .singleElement()
                .isInstanceOf(Action.HandBack.class);
    }

    @Test
    void anothersReleaseIsSettledOnceItIsOverdue() {
        Store view = view(deployment("cart"), node -> node);
        Pod pod = view.get(CART, Pod.class);
        Workload cart = view.get(Ref.of(Kind.DEPLOYMENT, "default", "cart"), Workload.class);
        Instant deadline = Models.NOW.plus(HOLD);
        view.put(pod.withMeta(new PodRelease("h1", "drain/node-1", deadline).applyTo(pod.meta(), cart)));

        Decision early = engine.decide(view, new Expectations(), Models.NOW);

        assertThat(early.actions()).isEmpty();
        assertThat(early.wake()).isBetween(deadline, deadline.plusSeconds(1));
        assertThat(engine.decide(view, new Expectations(), early.wake()).actions())
                .singleElement()
                .isInstanceOf(Action.HandBack.class);
    }

    @Test
    void aReleasedPodIsHeldUntilItIsReplacedOrOverdueWhoeverReleasedIt() {
        for (String actor : List.of("drain/node-1", "upgrade/to-v1-34", GuardDecision.ACTOR)) {
            Store view = view(deployment("cart"), node -> node);
            Pod pod = view.get(CART, Pod.class);
            release(view, actor);
            assertThat(denial(view, Models.NOW))
                    .as(actor)
                    .contains(
                            "starting this pod's replacement",
                            actor.equals(GuardDecision.ACTOR) ? "evicts the pod" : actor);
            assertThat(denial(view, Models.NOW.plus(HOLD).plusSeconds(1)))
                    .as("overdue")
                    .isEmpty();
            view.put(sibling(pod, "replacement", ""));
            assertThat(denial(view, Models.NOW)).as("replaced").isEmpty();
        }
    }

    @Test
    void aReplicaThatWasMissingAtAnothersReleaseIsNotWaitedFor() {
        Store view = view(deployment("cart").replicas(2), node -> node.withCordon(true));
        Pod pod = view.get(CART, Pod.class);
        view.put(view.get(Ref.of(Kind.POD, "default", "cart-h1-1"), Pod.class).withStatus(PodStatus.PENDING));
        release(view, "drain/node-1");
        engine.decide(view, new Expectations(), Models.NOW);
        view.put(sibling(pod, "replacement", ""));
        assertThat(denial(view, Models.NOW)).isEmpty();
    }

    @Test
    void aPodThatAnotherHandsBackIsNotMovedUnasked() {
        Store view = view(deployment("cart"), node -> node.withCordon(true));
        Pod pod = view.get(CART, Pod.class);
        release(view, "drain/node-1");
        assertThat(denial(view, Models.NOW)).isNotEmpty();
        view.put(pod.withMeta(pod.meta().withVersion(2)));
        assertThat(engine.decide(view, new Expectations(), Models.NOW).actions())
                .isEmpty();
    }

    @Test
    void aStuckRolloutDoesNotKeepTheServingRevisionFromStartingFirst() {
        Store view = stuckRollout(deployment("cart"));
        var answer = engine.ask(CART, Models.NOW);
        assertThat(engine.decide(view, new Expectations(), Models.NOW).actions())
                .singleElement()
                .isInstanceOf(Action.ReleasePod.class);
        assertThat(answer.getNow(""))
                .contains(
                        "starting this pod's replacement",
                        "rollout of Deployment default/cart",
                        "bad: ImagePullBackOff");
    }

    @Test
    void theLogNamesARolloutThatTakesTheRoomOnce() {
        Store view = stuckRollout(deployment("cart").cpu("1500m"));
        assertThat(denial(view, Models.NOW)).isEmpty();
        assertThat(denial(view, Models.NOW.plusSeconds(5))).isEmpty();
        assertThat(log)
                .singleElement()
                .asString()
                .contains("cart-h1-0 passes", "cannot start first", "rollout of Deployment default/cart");
    }

    @Test
    void aPodThatWaitsForItsSiblingIsToldSo() {
        Store view = view(deployment("cart").replicas(2), node -> node.withCordon(true));
        release(view, GuardDecision.ACTOR);
        var answer = engine.ask(Ref.of(Kind.POD, "default", "cart-h1-1"), Models.NOW);
        engine.decide(view, new Expectations(), Models.NOW);
        assertThat(answer.getNow("")).contains("maxSurge").doesNotContain("is starting");
    }

    private String denial(Store view, Instant now) {
        var answer = engine.ask(CART, now);
        engine.decide(view, new Expectations(), now);
        return answer.getNow(null);
    }

    private static void release(Store view, String actor) {
        Pod pod = view.get(CART, Pod.class);
        view.put(pod.withMeta(new PodRelease("h1", actor, Models.NOW.plus(HOLD))
                .applyTo(pod.meta(), Replicas.of(view, pod).workload())
                .withVersion(1)));
    }

    /** On node-2, and ready unless it has trouble. */
    private static Pod sibling(Pod pod, String name, String trouble) {
        ObjectMeta meta = ObjectMeta.of("default", name, name, Models.NOW)
                .withLabels(pod.labels())
                .withOwners(pod.meta().owners());
        return new Pod(
                meta,
                "node-2",
                pod.spec(),
                trouble.isEmpty()
                        ? pod.status()
                        : new PodStatus(PodStatus.Phase.PENDING, false, null, false, 0, trouble));
    }

    private static Store stuckRollout(WorkloadBuilder cart) {
        Store view = view(cart, node -> node.withCordon(true));
        Pod old = view.get(CART, Pod.class);
        Workload next = Models.revision(Replicas.of(view, old).workload(), 2, 1);
        view.put(next);
        var owner = new OwnerReference("apps/v1", "ReplicaSet", next.name(), next.uid(), true);
        view.put(sibling(
                old.withMeta(old.meta().withLabels(next.template().labels()).withOwners(List.of(owner))),
                "bad",
                "ImagePullBackOff"));
        return view;
    }

    private static boolean isHeld(WorkloadBuilder cart, UnaryOperator<Node> drainer) {
        Store view = view(cart, drainer);
        var engine = new EvictionGuardEngine(HOLD, Duration.ZERO, null, each -> false, line -> {});
        var answer = engine.ask(CART, Models.NOW);
        engine.decide(view, new Expectations(), Models.NOW);
        engine.decide(view, new Expectations(), Models.NOW.plusMillis(300));
        return !answer.getNow(null).isEmpty();
    }

    private static Store view(WorkloadBuilder cart, UnaryOperator<Node> drainer) {
        Store view = Models.snapshot(cluster()
                .nodes(2)
                .with(cart.on("node-1"), deployment("other").cpu("2").on("node-2")));
        view.put(drainer.apply(view.node("node-1")));
        return view;
    }

    @Test
    void aPodWithNoRoomWaitsThreeMinutesForTheMachineThatKarpenterLaunches() {
        Store view = view(
                deployment("cart").cpu("3"),
                node -> node.withTaints(List.of(new Taint(Taint.DISRUPTED, "", Taint.NO_SCHEDULE, null))));

        var answer = engine.ask(CART, Models.NOW);
        Decision decision = engine.decide(view, new Expectations(), Models.NOW);

        assertThat(answer.getNow("")).contains("waiting for a node with room");
        assertThat(decision.actions()).isEmpty();
        assertThat(decision.timers().running()).contains(Timer.of(Timer.Purpose.ROOM, view.node("node-1")));
        assertThat(decision.wake()).isEqualTo(Models.NOW.plus(Duration.ofMinutes(3)));
    }
}
