package dev.replank.engine;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.model.Action;
import dev.replank.model.Ending;
import dev.replank.model.Kind;
import dev.replank.model.Node;
import dev.replank.model.Outcome;
import dev.replank.model.Pod;
import dev.replank.model.PodStatus;
import dev.replank.model.Request;
import dev.replank.model.Workload;
import dev.replank.plan.Models;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Steps that could be taken for done before they are. */
class PrematureSuccessTest {
    @Test
    void aRebootDuringTheDrainIsNotTakenForTheUpgradeThatFollows() {
        Request like = Models.inPlace();
        var newImage = new Request(
                new Request.Target(null, "image-2", false), like.scope(), like.pace(), like.timeouts(), like.accept());
        var run = new Run(cluster().nodes(3).with(deployment("web").replicas(3)), newImage);
        Node first = run.state.view().node("node-1");
        run.cluster.machines().boot(first, first.kubelet(), Duration.ofSeconds(2));
        // The platform answers first, and the machine goes down a little later.
        List<String> upgrades = new ArrayList<>();
        run.answering(action -> {
            if (!(action instanceof Action.Call call && call.verb() == Action.Call.Verb.UPGRADE_NODE)) {
                return null;
            }
            run.after(Duration.ofSeconds(10), () -> {
                assertThat(run.state.view().nodes())
                        .as("the nodes out of service as %s goes down", call.node())
                        .filteredOn(node -> node.cordoned() || !node.ready())
                        .extracting(Node::name)
                        .containsExactly(call.node());
                run.cluster.perform(call);
                upgrades.add(call.node());
            });
            return Outcome.DONE;
        });

        assertThat(run.go()).isEqualTo(Ending.DONE);
        assertThat(upgrades).hasSize(3);
    }

    @Test
    void aSoakDoesNotPassWhilePodsThatCameToGreenDuringItHaveNeverBeenReady() {
        var run = new Run(cluster().nodes(2).with(deployment("web")), HarmTest.blueGreen(Duration.ofMinutes(5)))
                .offering(Action.Call.Verb.ADD_NODE, Action.Call.Verb.REMOVE_NODE);
        run.after(Duration.ofMinutes(6), () -> {
            Pod moved = run.state.view().all(Kind.POD, Pod.class).get(0);
            Workload web = run.state.view().all(Kind.DEPLOYMENT, Workload.class).get(0);
            run.state.put(web.withReplicas(2));
            // The new pod runs and never passes its readiness probe.
            run.state.watch((before, after) -> {
                if (after instanceof Pod pod && pod.serving() && !pod.uid().equals(moved.uid())) {
                    run.after(
                            Duration.ZERO,
                            () -> run.state.put(
                                    pod.withStatus(new PodStatus(PodStatus.Phase.RUNNING, false, null, false, 0, ""))));
                }
            });
        });

        assertThat(run.go().halt().reason()).contains("default/web");
        assertThat(run.removed()).isEmpty();
    }
}
