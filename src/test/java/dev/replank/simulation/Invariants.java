package dev.replank.simulation;

import dev.replank.model.Action;
import dev.replank.model.Budget;
import dev.replank.model.Code;
import dev.replank.model.Ending;
import dev.replank.model.Event;
import dev.replank.model.Kind;
import dev.replank.model.Mark;
import dev.replank.model.Node;
import dev.replank.model.Outcome;
import dev.replank.model.Pod;
import dev.replank.model.Progress;
import dev.replank.model.Ref;
import dev.replank.model.Request;
import dev.replank.model.Signal;
import dev.replank.model.Strategy;
import dev.replank.model.Upgrade;
import dev.replank.model.Version;
import dev.replank.model.View;
import dev.replank.model.Workload;
import dev.replank.plan.world.ModelCluster;
import dev.replank.plan.world.Timeline;
import dev.replank.rules.ControlPlanes;
import dev.replank.rules.Replicas;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** What must always hold, checked on the model's own objects and never on what the engine believes. */
final class Invariants {
    /** An owner's change that is younger than this may not have reached the view. */
    private static final Duration UNSEEN = Duration.ofMinutes(1);

    private static final int MOST_WAKES = 200_000;

    private final ModelCluster cluster;
    private final View view;
    private final Timeline timeline;
    private final Request.Pace pace;
    private final int machines;
    private final Map<Ref, Instant> disturbed = new HashMap<>();
    private final Set<Ref> announced = new HashSet<>();
    private final Set<String> rebooting = new HashSet<>();
    private final Set<String> callsMade = new HashSet<>();
    private int vanished;
    private int wakes;

    Invariants(ModelCluster cluster, Scenario scenario) {
        this.cluster = cluster;
        this.view = cluster.state().view();
        this.timeline = cluster.state().timeline();
        this.pace = scenario.request().pace();
        this.machines = view.nodes().size();
        cluster.state().watch((before, after) -> {
            if (before instanceof Pod was && was.serving() && !(after instanceof Pod is && is.serving())) {
                checkUndisturbedWorkload(was);
            } else if (before instanceof Node node && !(after instanceof Node is && !is.ready())) {
                rebooting.remove(node.name());
            }
        });
    }

    void disturbed(Workload workload) {
        disturbed.put(workload.ref(), timeline.now());
    }

    void vanished() {
        vanished++;
    }

    void heard(Event event) {
        if (event instanceof Event.Warned warned && warned.finding().code() == Code.SINGLE_REPLICA) {
            announced.add(warned.finding().object());
        } else if (event instanceof Event.Waiting waiting) {
            waiting.waits().forEach(wait -> require(!wait.reason().isBlank(), "a wait has no reason"));
        }
    }

    /** Performs an action, and checks what it did. */
    List<Signal> around(Action action, Supplier<List<Signal>> perform) {
        require(!(action instanceof Action.DeletePod), "a pod is deleted, though no flag asked for it");
        List<Pod> held = view.podsOn(action.subject().name()).stream()
                .filter(Pod::holdsMachine)
                .toList();
        boolean present = view.get(action.subject()) != null;
        List<Signal> reply = perform.get();
        if (((Signal.Finished) reply.get(reply.size() - 1)).outcome().is(Outcome.Result.DONE)) {
            if (action instanceof Action.Evict evict && evict.target().serving()) {
                checkEviction(evict.target());
            } else if (action instanceof Action.Call call && callsMade.add(call.id())) {
                require(
                        !present || !call.verb().takesMachineDown() || held.isEmpty(),
                        call.node() + " went down under its pods");
                checkMachines(call);
            }
        }
        return reply;
    }

    void checkThatItEnds() {
        require(++wakes < MOST_WAKES, "the loop spins");
    }

    /** A run that ends leaves no pod released, or names each. */
    void checkEnding(Ending ending) {
        for (Pod pod : view.releasedPods()) {
            boolean collected = view.get(Replicas.ownerOf(view, pod)) == null;
            require(
                    collected
                            || ending.released().stream()
                                    .anyMatch(named -> named.uid().equals(pod.uid())),
                    pod.ref() + " was left released and not named");
        }
    }

    /** Once all is quiet, the cluster is whole, every node is as asked, and nothing of replank's is left. */
    void checkResult(Request request, boolean rolledBack) {
        Set<String> nodes = view.nodes().stream().map(Node::name).collect(Collectors.toSet());
        require(
                nodes.equals(cluster.machines().running()),
                "machines " + cluster.machines().running() + " but nodes " + nodes);
        require(nodes.size() <= machines && nodes.size() >= machines - vanished, machines + " nodes became " + nodes);
        Request.Target target = request.target();
        for (Node node : view.nodes()) {
            require(
                    node.ready()
                            && !node.cordoned()
                            && node.taints().isEmpty()
                            && Mark.on(node).isEmpty(),
                    "left marked: " + node);
            boolean untouched = rolledBack
                    || (request.isBlueGreen()
                            && node.labels().get(Scenario.POOL).equals("system"));
            Version version = untouched || target.to() == null ? Scenario.OLD : cluster.controlPlane();
            require(node.kubelet().equals(version), node.name() + " runs " + node.kubelet());
            if (!target.image().isEmpty()) {
                require(
                        node.image().equals(untouched ? "image-1" : target.image()),
                        node.name() + " has " + node.image());
            }
            if (target.replaceAll() && !untouched) {
                require(!node.bootId().equals("boot"), node.name() + " was not replaced");
            }
        }
        require(view.releasedPods().isEmpty(), "pods are left released");
        for (Kind kind : List.of(Kind.DEPLOYMENT, Kind.STATEFUL_SET)) {
            for (Workload workload : view.all(kind, Workload.class)) {
                require(
                        serving(workload) == workload.replicas(),
                        workload.ref() + " ends with " + serving(workload) + " pods");
            }
        }
    }

    private void checkMachines(Action.Call call) {
        if (call.verb() == Action.Call.Verb.UPGRADE_NODE) {
            rebooting.add(call.node());
        }
        int running = cluster.machines().running().size();
        int missing = machines - vanished - running + rebooting.size();
        boolean blueGreen = pace.strategy() == Strategy.BLUE_GREEN;
        require(
                running - machines <= (blueGreen ? machines : pace.maxSurge().value()),
                running + " machines exceed the surge");
        require(missing <= (blueGreen ? 0 : pace.maxUnavailable().value()), missing + " machines are missing");
        boolean makesANode = call.verb() == Action.Call.Verb.ADD_NODE || call.verb() == Action.Call.Verb.UPGRADE_NODE;
        require(
                !makesANode || !call.version().isNewerThan(cluster.controlPlane()),
                "a node would be newer than the control plane");
        require(
                ControlPlanes.nodes(view).stream()
                                .filter(node -> rebooting.contains(node.name()))
                                .count()
                        <= 1,
                "two control plane nodes are down");
    }

    /** Whatever else is going on, an eviction leaves the workload what it is due. */
    private void checkEviction(Pod pod) {
        if (view.get(Replicas.ownerOf(view, pod)) instanceof Workload workload
                && !disturbed
                        .getOrDefault(workload.ref(), Instant.MIN)
                        .plus(UNSEEN)
                        .isAfter(timeline.now())) {
            Progress.Start start =
                    view.all(Kind.UPGRADE, Upgrade.class).get(0).progress().start();
            int excused = start == null ? 0 : start.missing().getOrDefault(workload.ref(), 0);
            check(workload, pod, excused, "evicting ");
        }
    }

    /** Where nobody else interferes, every loss of a ready pod is replank's doing, hand-backs included. */
    private void checkUndisturbedWorkload(Pod lost) {
        if (vanished == 0
                && !lost.belongsToNode()
                && view.get(Replicas.ownerOf(view, lost)) instanceof Workload workload
                && !disturbed.containsKey(workload.ref())) {
            check(workload, lost, 0, "losing ");
        }
    }

    private void check(Workload workload, Pod lost, int excused, String how) {
        int replicas = workload.replicas();
        int floor = replicas - excused;
        if (workload.kind() != Kind.DEPLOYMENT || workload.rollout().recreate()) {
            List<Budget> budgets = view.budgetsOver(lost);
            floor -= budgets.isEmpty() ? 1 : budgets.get(0).maxUnavailable().value();
        }
        floor = Math.max(floor, announced.contains(workload.ref()) || replicas == 0 ? 0 : 1);
        require(
                serving(workload) >= floor,
                how + lost.name() + " left " + serving(workload) + " ready pods, not " + floor);
    }

    private long serving(Workload workload) {
        return view.podsMatching(workload.namespace(), workload.selector()).stream()
                .filter(Pod::serving)
                .count();
    }

    private static void require(boolean holds, String otherwise) {
        if (!holds) {
            throw new AssertionError(otherwise);
        }
    }
}
