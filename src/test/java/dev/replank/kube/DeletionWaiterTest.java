package dev.replank.kube;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Pod;
import dev.replank.cluster.cache.Store;
import dev.replank.engine.Outcome;
import dev.replank.engine.Signal;
import dev.replank.plan.Models;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class DeletionWaiterTest {
    private final Store cluster = Models.snapshot(cluster().nodes(1).with(deployment("cart")));
    private final Pod pod = cluster.all(Kind.POD, Pod.class).get(0);
    private final DeletionWaiter deletions = new DeletionWaiter();

    private void delete(ClusterObject object, Outcome outcome) {
        deletions.during(object, shown -> {
            deletions.accept(new Signal.Removed(object.ref(), object.uid()));
            assertThat(shown.getAsBoolean()).isTrue();
            return outcome;
        });
    }

    @Test
    void aWatchThatShowsAnEvictionIsCurrentUpToWhenItWasSentAndNoFurther() {
        long before = System.nanoTime();
        var received = new AtomicLong();

        deletions.during(pod, shown -> {
            received.set(System.nanoTime());
            deletions.accept(new Signal.Removed(pod.ref(), pod.uid()));
            return Outcome.DONE;
        });

        assertThat(deletions.podsShownUpTo().nanos()).isBetween(before, received.get());
    }

    @Test
    void aSilentWatchProvesNothing() {
        deletions.during(pod, shown -> Outcome.DONE);

        assertThat(deletions.podsShownUpTo()).isNull();
    }

    @Test
    void aDeletionThatMayBeOlderThanTheEvictionProvesNothing() {
        delete(pod, new Outcome(Outcome.Result.STALE, "the pod has changed"));
        delete(pod.withMeta(pod.meta().deletedAt(Models.NOW)), Outcome.DONE);

        assertThat(deletions.podsShownUpTo()).isNull();
    }

    @Test
    void theWatchOnNodesProvesNothingOfPods() {
        delete(cluster.node("node-1"), Outcome.DONE);

        assertThat(deletions.podsShownUpTo()).isNull();
    }
}
