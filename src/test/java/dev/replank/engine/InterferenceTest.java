package dev.replank.engine;

import static dev.replank.plan.Models.surge;
import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static dev.replank.sandbox.WorkloadBuilder.statefulSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.model.Action;
import dev.replank.model.Code;
import dev.replank.model.Ending;
import dev.replank.model.Halt;
import dev.replank.model.Kind;
import dev.replank.model.Labels;
import dev.replank.model.Meta;
import dev.replank.model.Node;
import dev.replank.model.Owner;
import dev.replank.model.Pod;
import dev.replank.model.Selector;
import dev.replank.model.Wait;
import dev.replank.model.Workload;
import dev.replank.plan.Models;
import dev.replank.plan.world.State;
import dev.replank.sandbox.ClusterBuilder;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Others change a released pod, its Deployment or the cordon while pods are being moved. */
class InterferenceTest {
    /** What is done to each released pod, a moment after its release. */
    @SuppressWarnings("ImmutableEnumChecker") // The functions hold no state.
    enum Meddler {
        PUTS_THE_HASH_BACK(edit(meta -> meta.withLabel(Labels.TEMPLATE_HASH, "h1"))),
        REMOVES_THE_OWNER(edit(meta -> meta.withOwners(List.of()))),
        REMOVES_THE_LABELS(edit(meta -> meta.withLabels(Map.of()))),
        UNDOES_THE_RELEASE(
                edit(meta -> meta.withLabel(Labels.TEMPLATE_HASH, "h1").withOwners(List.of()))),
        REMAKES_THE_DEPLOYMENT(InterferenceTest::orphanAndRemake);

        private final BiConsumer<State, Pod> act;

        Meddler(BiConsumer<State, Pod> act) {
            this.act = act;
        }

        void watch(State state) {
            state.watch((before, after) -> {
                if (before instanceof Pod was && !was.released() && after instanceof Pod pod && pod.released()) {
                    state.timeline().after(Duration.ofMillis(100), () -> {
                        Pod current = state.current(pod);
                        if (current != null && current.released()) {
                            act.accept(state, current);
                        }
                    });
                }
            });
        }
    }

    private static ClusterBuilder shop() {
        return cluster().nodes(2).with(deployment("cart").minAvailable(1).on("node-1"));
    }

    @ParameterizedTest
    @EnumSource
    void aDrainEndsWithNoPodReleased(Meddler meddler) {
        var moving = new Moving(shop());
        meddler.watch(moving.state);

        Ending ending = moving.drain("node-1", Selector.of(Map.of("app", "cart")));

        assertEnded(meddler, ending, moving.state, moving.began(Action.ReleasePod.class));
    }

    @ParameterizedTest
    @EnumSource
    void anUpgradeEndsWithNoPodReleased(Meddler meddler) {
        var run = new Run(shop(), surge());
        meddler.watch(run.state);
        run.answering(action -> {
            assertThat(run.events).hasSizeLessThan(2_000);
            return null;
        });

        assertEnded(meddler, run.go(), run.state, run.began(Action.ReleasePod.class));
    }

    @ParameterizedTest
    @EnumSource
    void theGuardLeavesNoPodReleased(Meddler meddler) {
        var moving = new Moving(shop());
        meddler.watch(moving.state);
        moving.cordon("node-1", true);
        Pod pod = moving.pods("cart").get(0);
        var hold = GuardMoves.Hold.of(moving.state.view(), pod, Models.NOW.plus(Moving.LIMIT));

        moving.run((view, seen, now) -> now.isAfter(hold.deadline())
                ? new Agenda(view, seen, now).end(Ending.DONE)
                : new GuardMoves(view, seen, now, Map.of(pod.uid(), hold)).decide());

        assertThat(moving.began(Action.ReleasePod.class)).hasSizeBetween(1, 3);
        assertThat(moving.state.view().releasedPods()).isEmpty();
        assertThat(moving.pods("cart")).singleElement().matches(Pod::serving);
    }

    @Test
    void aPodWhoseDeploymentWasOrphanDeletedIsHandedBackToItsReplicaSet() {
        var moving = new Moving(shop());
        Pod pod = moving.release("cart", "drain/node-1", Models.NOW.minusSeconds(1));
        orphan(moving.state, pod);

        assertThat(moving.repair()).isEqualTo(Ending.DONE);

        moving.pass(Duration.ofMinutes(1));
        assertThat(moving.pods("cart")).extracting(Pod::uid).containsExactly(pod.uid());
    }

    @Test
    void aPodWhoseOwnersAreAllGoneGetsItsLabelBack() {
        var moving = new Moving(shop());
        Pod pod = moving.release("cart", "drain/node-1", Models.NOW.minusSeconds(1));
        orphan(moving.state, pod);
        moving.state.view().all(Kind.REPLICA_SET, Workload.class).forEach(moving.state::remove);

        assertThat(moving.drain("node-1", Selector.of(Map.of("app", "other")))).isEqualTo(Ending.DONE);

        assertThat(moving.state.current(pod).labels()).containsKey(Labels.TEMPLATE_HASH);
    }

    @Test
    void aDrainStopsWhenItsNodeIsUncordoned() {
        var moving =
                new Moving(cluster().nodes(2).with(deployment("web").replicas(4).on("node-1")));
        moving.state.timeline().after(Duration.ofMillis(500), () -> moving.cordon("node-1", false));

        Ending ending = moving.drain("node-1", Selector.EVERYTHING);

        assertThat(ending.halt()).extracting(Halt::reason).asString().contains("Node node-1 was uncordoned");
        assertThat(moving.began(Action.Evict.class)).isEmpty();
        assertThat(moving.state.view().releasedPods()).isEmpty();
    }

    @Test
    void podsThatAreBoundToTheCordonedNodeAgainAndAgainAreNotChased() {
        var moving = new Moving(shop());
        bindNewPodsTo("node-1", moving.state);

        Ending ending = moving.drain("node-1", Selector.EVERYTHING);

        assertThat(ending.halt().waits()).extracting(Wait::finding).anyMatch(f -> f.code() == Code.RETURNS_TO_NODE);
        assertThat(moving.began(Action.Evict.class)).hasSizeLessThan(6);
    }

    @Test
    void anUpgradeHaltsWhenItsCordonIsLiftedAgainAndAgain() {
        var run = new Run(shop(), surge());
        run.state.watch((before, after) -> {
            if (after instanceof Node node && node.cordoned()) {
                run.after(
                        Duration.ZERO,
                        () -> run.state.put(run.state.current(node).withCordon(false)));
            }
        });
        run.answering(action -> {
            assertThat(run.events).hasSizeLessThan(2_000);
            return null;
        });

        assertThat(run.go().halt()).extracting(Halt::reason).asString().contains("uncordon");
        assertThat(run.state.view().releasedPods()).isEmpty();
    }

    @Test
    void aSiblingOnAnotherCordonedNodeIsContested() {
        var moving =
                new Moving(cluster().nodes(4).with(statefulSet("db").replicas(3).on("node-1", "node-2", "node-3")));
        moving.cordon("node-2", true);
        Pod sibling = moving.state.view().podsOn("node-2").get(0);

        moving.drain("node-1", Selector.EVERYTHING);

        assertThat(moving.began(Action.Evict.class))
                .extracting(evict -> evict.witness().contested())
                .containsExactly(Set.of(sibling.uid()));
    }

    /** Only a release that never lasts stops the move, since the budget lets no pod go first. */
    private static void assertEnded(Meddler meddler, Ending ending, State state, List<Action.ReleasePod> releases) {
        assertThat(releases).hasSizeBetween(1, 3);
        assertThat(state.view().releasedPods()).isEmpty();
        assertThat(state.view().all(Kind.POD, Pod.class))
                .filteredOn(Pod::serving)
                .hasSize(1);
        if (meddler == Meddler.UNDOES_THE_RELEASE) {
            assertThat(ending.halt().waits().toString()).contains("undid its release 3 times");
        } else {
            assertThat(ending).isEqualTo(Ending.DONE);
        }
    }

    private static BiConsumer<State, Pod> edit(UnaryOperator<Meta> change) {
        return (state, pod) -> state.put(pod.withMeta(change.apply(pod.meta())));
    }

    private static void bindNewPodsTo(String node, State state) {
        state.watch((before, after) -> {
            if (before instanceof Pod was && !was.scheduled() && after instanceof Pod pod && pod.scheduled()) {
                state.timeline()
                        .after(Duration.ZERO, () -> state.put(state.current(pod).on(node)));
            }
        });
    }

    /** As {@code kubectl delete --cascade=orphan} does. Returns the Deployment that is gone. */
    private static Workload orphan(State state, Pod pod) {
        Workload old = state.view().workload(pod.namespace(), pod.meta().controller());
        state.view()
                .replicaSetsOf(old)
                .forEach(set -> state.put(set.withMeta(set.meta().withOwners(List.of()))));
        state.put(pod.withMeta(pod.meta().withOwners(List.of())));
        state.remove(old);
        return old;
    }

    private static void orphanAndRemake(State state, Pod pod) {
        Workload old = orphan(state, pod);
        state.timeline().after(Duration.ofMillis(200), () -> {
            var fresh = (Workload) state.put(old.withMeta(state.newMeta(old.namespace(), old.name())));
            var owner = new Owner("apps/v1", "Deployment", fresh.name(), fresh.uid(), true);
            state.view()
                    .all(Kind.REPLICA_SET, Workload.class)
                    .forEach(set -> state.put(set.withMeta(set.meta().withOwners(List.of(owner)))));
        });
    }
}
