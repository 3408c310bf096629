package dev.replank.guard;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.engine.Decision;
import dev.replank.engine.GuardMoves;
import dev.replank.loop.Memory;
import dev.replank.model.Action;
import dev.replank.model.Kind;
import dev.replank.model.Mark;
import dev.replank.model.Node;
import dev.replank.model.Pod;
import dev.replank.model.Ref;
import dev.replank.model.Release;
import dev.replank.model.Store;
import dev.replank.model.Taint;
import dev.replank.model.Workload;
import dev.replank.plan.Models;
import dev.replank.sandbox.WorkloadBuilder;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/** The guard's answers and first moves, on a snapshot. */
class DeskTest {
    private static final Ref CART = Ref.of(Kind.POD, "default", "cart-h1-0");
    private static final Duration HOLD = Duration.ofMinutes(10);

    private final Desk desk = new Desk(HOLD, null);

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
        assertThat(isHeld(deployment("cart"), node -> Mark.set(node, Set.of(Mark.CORDON))))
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
    void aReplicaGoesByTheDeadlineOfTheReleaseThatAnotherMade() {
        Store view = view(deployment("cart"), node -> node.withCordon(true));
        Instant now = Models.NOW;
        var answer = desk.ask(CART, Models.NOW);
        var release = (Action.ReleasePod)
                desk.decide(view, new Memory(), now).actions().get(0);
        assertThat(answer.getNow("")).isNotEmpty();
        Instant later = now.plus(HOLD.multipliedBy(2));
        Workload cart = view.get(Ref.of(Kind.DEPLOYMENT, "default", "cart"), Workload.class);
        view.put(release.target()
                .withMeta(new Release("h1", GuardMoves.ACTOR, later)
                        .applyTo(release.target().meta(), cart)
                        .withVersion(1)));

        assertThat(desk.decide(view, new Memory(), now.plus(HOLD).plusSeconds(1))
                        .actions())
                .isEmpty();
        assertThat(desk.decide(view, new Memory(), later).actions())
                .singleElement()
                .isInstanceOf(Action.HandBack.class);
    }

    @Test
    void anothersReleaseIsSettledOnceItIsOverdue() {
        Store view = view(deployment("cart"), node -> node);
        Pod pod = view.get(CART, Pod.class);
        Workload cart = view.get(Ref.of(Kind.DEPLOYMENT, "default", "cart"), Workload.class);
        Instant deadline = Models.NOW.plus(HOLD);
        view.put(pod.withMeta(new Release("h1", "drain/node-1", deadline).applyTo(pod.meta(), cart)));

        Decision early = desk.decide(view, new Memory(), Models.NOW);

        assertThat(early.actions()).isEmpty();
        assertThat(early.wake()).isBetween(deadline, deadline.plusSeconds(1));
        assertThat(desk.decide(view, new Memory(), early.wake()).actions())
                .singleElement()
                .isInstanceOf(Action.HandBack.class);
    }

    private static boolean isHeld(WorkloadBuilder cart, UnaryOperator<Node> drainer) {
        Store view = view(cart, drainer);
        var desk = new Desk(HOLD, null);
        var answer = desk.ask(CART, Models.NOW);
        desk.decide(view, new Memory(), Models.NOW.plusMillis(300));
        return !answer.getNow(null).isEmpty();
    }

    private static Store view(WorkloadBuilder cart, UnaryOperator<Node> drainer) {
        Store view = Models.snapshot(cluster()
                .nodes(2)
                .with(cart.on("node-1"), deployment("other").cpu("2").on("node-2")));
        view.put(drainer.apply(view.node("node-1")));
        return view;
    }
}
