package dev.replank.simulation;

import dev.replank.model.Kind;
import dev.replank.model.Mark;
import dev.replank.model.Node;
import dev.replank.model.Pod;
import dev.replank.model.View;
import dev.replank.model.Workload;
import dev.replank.plan.Models;
import dev.replank.plan.world.ModelCluster;
import dev.replank.plan.world.State;
import dev.replank.rules.Replicas;
import java.util.List;
import java.util.Random;

/** What others do to the cluster meanwhile: owners scale, roll out and delete, pods die, and a node vanishes. */
final class Meddling {
    private final ModelCluster cluster;
    private final State state;
    private final View view;
    private final Random random;
    private final Invariants invariants;
    private final boolean namesNodes;
    private boolean vanished;

    Meddling(ModelCluster cluster, Random random, Invariants invariants, boolean namesNodes) {
        this.namesNodes = namesNodes;
        this.cluster = cluster;
        this.state = cluster.state();
        this.view = state.view();
        this.random = random;
        this.invariants = invariants;
    }

    void once() {
        List<Workload> deployments = view.all(Kind.DEPLOYMENT, Workload.class);
        int choice = random.nextInt(10);
        if (choice < 2) {
            vanish();
        } else if (choice < 4) {
            killAPod();
        } else if (!deployments.isEmpty()) {
            Workload deployment = deployments.get(random.nextInt(deployments.size()));
            invariants.disturbed(deployment);
            if (choice < 7) {
                state.put(deployment.withReplicas(random.nextInt(5)));
            } else if (choice < 9) {
                state.put(Models.revision(
                        deployment, view.replicaSetsOf(deployment).size() + 1, 0));
                state.put(deployment);
            } else {
                List<Pod> pods = Replicas.of(view, deployment.ref()).pods();
                view.replicaSetsOf(deployment).forEach(state::remove);
                state.remove(deployment);
                pods.forEach(state::terminate);
            }
        }
    }

    private void killAPod() {
        List<Pod> pods = view.all(Kind.POD, Pod.class).stream()
                .filter(pod -> pod.holdsMachine() && pod.active())
                .toList();
        if (!pods.isEmpty()) {
            Pod pod = pods.get(random.nextInt(pods.size()));
            if (view.get(Replicas.ownerOf(view, pod)) instanceof Workload owner) {
                invariants.disturbed(owner);
            }
            state.terminate(pod);
        }
    }

    private void vanish() {
        // A machine that has no name, and goes before its node is claimed, cannot be told from one that is late.
        List<Node> nodes = view.nodes().stream()
                .filter(node -> cluster.machines().running().contains(node.name()))
                .filter(node -> namesNodes
                        || node.name().startsWith("node-")
                        || !Mark.on(node).isEmpty())
                .toList();
        if (!vanished && !nodes.isEmpty()) {
            vanished = true;
            invariants.vanished();
            cluster.machines().vanish(nodes.get(random.nextInt(nodes.size())));
        }
    }
}
