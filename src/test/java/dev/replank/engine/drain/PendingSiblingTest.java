package dev.replank.engine.drain;

import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.cluster.PodStatus;
import dev.replank.cluster.Selector;
import dev.replank.cluster.cache.Store;
import dev.replank.engine.Action;
import dev.replank.engine.Decision;
import dev.replank.engine.Wait;
import dev.replank.engine.loop.Expectations;
import dev.replank.plan.Models;
import dev.replank.sandbox.ClusterBuilder;
import dev.replank.sandbox.WorkloadBuilder;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class PendingSiblingTest {
    /** The scheduler backs off for up to 10 s, so a Pending pod does not take a node the moment that the node is back. */
    @Test
    void noPodIsReleasedForThePlaceThatAPendingSiblingIsAboutToTake() {
        Store view = Models.snapshot(ClusterBuilder.cluster()
                .nodes(3)
                .with(WorkloadBuilder.deployment("web").replicas(3).onePerHost().on("node-1", "node-2", "node-3")));
        view.put(view.podsOn("node-1")
                .get(0)
                .on("")
                .withStatus(new PodStatus(PodStatus.Phase.PENDING, false, null, true, 0, "")));
        view.put(view.node("node-2").withCordon(true));
        Duration limit = Duration.ofMinutes(10);
        var request = new DrainRequest(
                "node-2",
                Selector.EVERYTHING,
                false,
                false,
                null,
                null,
                Wait.UNLIMITED,
                limit,
                limit,
                Duration.ZERO,
                Duration.ZERO);

        Decision decision = new DrainEngine(request, view).decide(view, new Expectations(), Models.NOW);

        assertThat(decision.actions()).noneMatch(Action.ReleasePod.class::isInstance);
        assertThat(decision.waits()).anyMatch(wait -> wait.reason().contains("to be scheduled"));
    }
}
