package dev.replank.engine;

import static dev.replank.engine.Moving.LIMIT;
import static dev.replank.plan.Models.NOW;
import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.model.Action;
import dev.replank.model.Ending;
import dev.replank.model.Halt;
import dev.replank.model.Kind;
import dev.replank.model.Mark;
import dev.replank.model.Node;
import dev.replank.model.Pod;
import dev.replank.model.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class RepairEngineTest {
    private static final Instant PAST = NOW.minusSeconds(1);
    private static final Instant FUTURE = NOW.plus(Duration.ofDays(1));

    private final Moving moving = new Moving(cluster()
            .nodes(2)
            .with(deployment("cart").cpu("3").on("node-1"), deployment("web").on("node-1")));

    @Test
    void takesOnlyThePodsThatItIsGiven() {
        Pod overdue = moving.release("cart", "drain/node-1", PAST);
        Pod guarded = moving.release("web", "guard", FUTURE);
        moving.pass(Duration.ofMinutes(1));

        assertThat(moving.run(RepairEngine.of(List.of(overdue), List.of(), LIMIT)))
                .isEqualTo(Ending.DONE);

        assertThat(moving.began(Action.Evict.class)).extracting(Action::subject).containsExactly(overdue.ref());

        assertThat(moving.state.view().releasedPods()).extracting(Pod::ref).containsExactly(guarded.ref());
    }

    @Test
    void handsBackAPodWhoseReplacementHasNoPlace() {
        moving.cordon("node-2", true);
        Pod pod = moving.release("cart", "guard", PAST);
        moving.pass(Duration.ofMinutes(1));

        assertThat(moving.repair()).isEqualTo(Ending.DONE);

        moving.pass(Duration.ofMinutes(1));
        assertThat(moving.pods("cart"))
                .singleElement()
                .matches(kept -> kept.uid().equals(pod.uid()) && kept.controlledBy(Kind.REPLICA_SET));
    }

    @Test
    void keepsAndNamesTheOnlyServingPodOfARevisionThatIsGone() {
        moving.cordon("node-2", true);
        Pod pod = moving.release("cart", "guard", PAST);
        revisions("cart").forEach(moving.state::remove);

        Ending ending = moving.repair();

        assertThat(ending.halt().cause()).isEqualTo(Halt.Cause.TIMEOUT);
        assertThat(ending.released()).extracting(Pod::ref).containsExactly(pod.ref());
        assertThat(moving.began(Action.class)).isEmpty();
    }

    @Test
    void evictsAPodThatNoReplicaSetWouldAdoptOnceItsDeploymentWantsNone() {
        moving.release("web", "guard", PAST);
        revisions("web").forEach(moving.state::remove);
        moving.state.put(moving.deployment("web").withReplicas(0));

        assertThat(moving.repair()).isEqualTo(Ending.DONE);

        assertThat(moving.pods("web")).isEmpty();
    }

    @Test
    void liftsMarksButLeavesAnEmptyNodeCordoned() {
        for (Node node : moving.state.view().nodes()) {
            moving.state.put(Mark.set(node, Set.of(Mark.TAINT, Mark.CORDON, Mark.UNBALANCE)));
        }

        assertThat(moving.run(RepairEngine.of(List.of(), moving.state.view().nodes(), LIMIT)))
                .isEqualTo(Ending.DONE);

        assertThat(moving.state.view().node("node-1"))
                .matches(node -> !node.cordoned() && Mark.on(node).isEmpty());
        assertThat(Mark.on(moving.state.view().node("node-2"))).containsExactly(Mark.CORDON, Mark.UNBALANCE);
    }

    private List<Workload> revisions(String app) {
        return moving.state.view().replicaSetsOf(moving.deployment(app));
    }
}
