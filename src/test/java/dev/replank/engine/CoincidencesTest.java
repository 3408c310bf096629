package dev.replank.engine;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.model.Action;
import dev.replank.model.Kind;
import dev.replank.model.Request;
import dev.replank.model.Selector;
import dev.replank.model.Strategy;
import dev.replank.model.Workload;
import dev.replank.plan.Models;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Faults that show only when two things meet. Each was found by the fault simulation. */
class CoincidencesTest {
    private static final Action.Call.Verb[] MACHINES = {Action.Call.Verb.ADD_NODE, Action.Call.Verb.REMOVE_NODE};

    @Test
    void harmOnGreenHoldsAMoveThatHasBegunAndDoesNotStartItOverAndOver() {
        var run = new Run(cluster().nodes(1).with(deployment("web")), blueGreen())
                .offering(MACHINES)
                .withBadImage();
        Workload web = run.state.view().all(Kind.DEPLOYMENT, Workload.class).get(0);
        Duration minReady = Duration.ofSeconds(10);
        run.state.put(new Workload(web.kind(), web.meta(), 1, web.selector(), web.template(), minReady, web.rollout()));
        run.answering(action -> {
            assertThat(run.began(Action.ReleasePod.class)).hasSizeLessThan(2);
            return null;
        });

        assertThat(run.go().halt().reason()).contains("to stay ready", "CrashLoopBackOff");
        assertThat(run.began(Action.Evict.class)).isEmpty();
    }

    private static Request blueGreen() {
        Request like = Models.surge();
        return new Request(
                like.target(),
                new Request.Scope(List.of("workers"), Selector.EVERYTHING, ""),
                Request.Pace.of(Strategy.BLUE_GREEN, null, null),
                like.timeouts(),
                like.accept());
    }
}
