package dev.replank.engine;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.model.Action;
import dev.replank.model.Code;
import dev.replank.model.Ending;
import dev.replank.model.Kind;
import dev.replank.model.Outcome;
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

    @Test
    void aRollbackAfterAFailedAddDoesNotReplaceAnAutoscalersNodeThatJoinedFirst() {
        var run = new Run(cluster().nodes(2), toImage(Models.request(Strategy.SURGE, 0, 1)));
        run.answering(action -> {
            if (!(action instanceof Action.Call call
                    && call.verb() == Action.Call.Verb.ADD_NODE
                    && call.image().equals("image-2"))) {
                return null;
            }
            if (run.state.view().node("scaled") == null) {
                run.state.put(run.state
                        .view()
                        .node("node-2")
                        .twin("scaled", "scaled", run.state.timeline().now()));
                run.after(Duration.ofSeconds(5), () -> run.cluster.perform(call));
            }
            return new Outcome(Outcome.Result.FAILED, "timed out");
        });
        run.go();
        run.state.timeline().runUntil(() -> false, Models.NOW.plus(Duration.ofMinutes(10)));

        run.rollBack("image-1");

        assertThat(run.go()).isEqualTo(Ending.DONE);
        assertThat(run.removed()).containsExactly("node-1");
        assertThat(run.warnings(Code.UNKNOWN_MACHINE)).last().asString().contains("scaled", "workers-new");
    }

    private static Request toImage(Request like) {
        return new Request(
                new Request.Target(null, "image-2", false), like.scope(), like.pace(), like.timeouts(), like.accept());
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
