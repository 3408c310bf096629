package dev.replank.kube;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.cluster.ObjectMeta;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodStatus;
import dev.replank.cluster.Selector;
import dev.replank.cluster.cache.Store;
import dev.replank.engine.EvictionPrecondition;
import dev.replank.engine.Signal;
import dev.replank.kube.client.Moment;
import dev.replank.plan.Models;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class WatchedPodsTest {
    private final Store cluster =
            Models.snapshot(cluster().nodes(1).with(deployment("cart").replicas(2)));
    private final Pod sibling = cluster.all(Kind.POD, Pod.class).get(0);
    private final Pod other = cluster.all(Kind.POD, Pod.class).get(1);
    private final EvictionPrecondition siblingServes =
            new EvictionPrecondition(Selector.EVERYTHING, Set.of(sibling.uid()), 1);
    private final Moment sent = new Moment(10, 10);
    private final WatchedPods pods = new WatchedPods();

    @BeforeEach
    void list() {
        pods.follow(() -> new Watches(cluster, List.of()));
    }

    private void show(ClusterObject object, long version) {
        ObjectMeta meta = object.meta().withVersion(version);
        pods.accept(
                new Signal.Changed(object instanceof Pod pod ? pod.withMeta(meta) : ((Node) object).withMeta(meta)));
    }

    @Test
    void theWatchIsCurrentOnlyOnceItHasReachedTheVersionOfAReply() {
        pods.answered(sent, 1_000);
        show(other, 999);
        assertThat(pods.whenHeld(siblingServes)).isNull();

        show(other, 1_000);
        assertThat(pods.whenHeld(siblingServes)).isEqualTo(sent);
    }

    @Test
    void aReplyThatComesAfterTheWatchCountsAndASlowerOneTakesNothingBack() {
        show(other, 1_005);
        pods.answered(sent, 1_000);
        pods.answered(new Moment(5, 5), 1_004);

        assertThat(pods.whenHeld(siblingServes)).isEqualTo(sent);
    }

    @Test
    void theWatchOnNodesProvesNothingOfPods() {
        pods.answered(sent, 1_000);
        show(cluster.node("node-1"), 2_000);
        pods.accept(new Signal.Listed(Kind.NODE, List.of(), 2_000));

        assertThat(pods.whenHeld(siblingServes)).isNull();
    }

    @Test
    void aSiblingThatHasStoppedServingInAnyWayIsNotCountedOn() {
        pods.answered(sent, 1_000);
        List<Runnable> losses = List.of(
                () -> show(sibling.withStatus(PodStatus.PENDING), 1_001),
                () -> show(sibling.withMeta(sibling.meta().deletedAt(Models.NOW)), 1_001),
                () -> pods.accept(new Signal.Removed(sibling.ref(), sibling.uid())),
                () -> pods.accept(new Signal.Listed(Kind.POD, List.of(other), 1_001)));

        for (Runnable loss : losses) {
            show(sibling, 1_000);
            assertThat(pods.whenHeld(siblingServes)).isNotNull();
            loss.run();
            assertThat(pods.whenHeld(siblingServes)).isNull();
        }
    }
}
