package dev.replank.plan;

import static dev.replank.plan.Models.inPlace;
import static dev.replank.plan.Models.surge;
import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static dev.replank.sandbox.WorkloadBuilder.statefulSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.engine.Driver;
import dev.replank.model.Finding;
import dev.replank.model.Kind;
import dev.replank.model.Meta;
import dev.replank.model.Pod;
import dev.replank.model.PodStatus;
import dev.replank.model.Release;
import dev.replank.model.Request;
import dev.replank.model.Store;
import dev.replank.model.Workload;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What is starting or down before a plan is not laid at the upgrade's door. */
class AlreadyUnwellTest {
    private static final PodStatus UNREADY = new PodStatus(PodStatus.Phase.RUNNING, false, Models.NOW, false, 0, "");

    private static List<Finding> findings(Store snapshot, Request request) {
        return Planner.plan(
                        snapshot,
                        request,
                        Models.CONTROL_PLANE,
                        Driver.ASSUMED,
                        Models.NOW,
                        List.of(),
                        Spectator.NOBODY)
                .findings();
    }

    @Test
    void aReleasedPodsReplacementThatIsWarmingUpHasItsTimeout() {
        Store snapshot = Models.snapshot(
                cluster().nodes(2).with(deployment("cart").minAvailable(1).on("node-1")));
        Pod old = snapshot.podsOn("node-1").get(0);
        var release = new Release("h1", "drain/node-1", Models.NOW.plus(Duration.ofMinutes(10)));
        snapshot.put(old.withMeta(release.applyTo(
                old.meta(), snapshot.all(Kind.DEPLOYMENT, Workload.class).get(0))));
        Meta fresh = Meta.of("default", "cart-new", "cart-new", Models.NOW.minusSeconds(5))
                .withLabels(old.labels())
                .withOwners(old.meta().owners());
        snapshot.put(new Pod(fresh, "node-2", old.spec(), UNREADY));

        assertThat(findings(snapshot, surge())).noneMatch(Finding::blocks);
    }

    @Test
    void aWorkloadThatIsDownAlreadyIsOnlyAWarning() {
        Store snapshot = Models.snapshot(cluster()
                .nodes(3)
                .with(
                        statefulSet("db").on("node-1"),
                        deployment("web").replicas(2).recreate().on("node-1")));
        snapshot.all(Kind.POD, Pod.class)
                .forEach(pod ->
                        snapshot.put(pod.withStatus(new PodStatus(PodStatus.Phase.PENDING, false, null, true, 0, ""))
                                .on("")));

        for (Request request : List.of(surge(), inPlace())) {
            assertThat(findings(snapshot, request))
                    .noneMatch(Finding::blocks)
                    .anyMatch(finding -> finding.object().name().equals("db"));
        }
    }
}
