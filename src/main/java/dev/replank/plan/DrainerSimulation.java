package dev.replank.plan;

import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Node;
import dev.replank.cluster.ObjectMeta;
import dev.replank.cluster.Pdb;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodRelease;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Version;
import dev.replank.cluster.cache.View;
import dev.replank.engine.Call;
import dev.replank.engine.Decision;
import dev.replank.engine.DecisionBuilder;
import dev.replank.engine.Engine;
import dev.replank.engine.Observations;
import dev.replank.engine.RunEvent;
import dev.replank.engine.RunResult;
import dev.replank.engine.drain.GuardDecision;
import dev.replank.engine.follow.DrainTracker;
import dev.replank.engine.follow.FollowEngine;
import dev.replank.engine.follow.FollowRequest;
import dev.replank.engine.loop.Expectations;
import dev.replank.engine.loop.Loop;
import dev.replank.plan.sim.Behaviour;
import dev.replank.plan.sim.ModelCluster;
import dev.replank.plan.sim.ModelDrainer;
import dev.replank.plan.sim.ModelWorld;
import dev.replank.plan.sim.MoveCounter;
import dev.replank.plan.sim.VirtualClock;
import dev.replank.rules.Acceptance;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.Pools;
import dev.replank.rules.Replicas;
import dev.replank.rules.disruption.DisruptionsAllowed;
import dev.replank.rules.disruption.Drainer;
import dev.replank.rules.disruption.Expiry;
import dev.replank.rules.disruption.Protection;
import dev.replank.rules.scheduling.SchedulingSnapshot;
import dev.replank.rules.scheduling.Unschedulable;
import dev.replank.text.Durations;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Plays another tool's update on a model of the cluster, against the real engines of {@code follow} and the guard. */
final class DrainerSimulation implements ModelDrainer.Observer {
    /** The user's timeouts are for real machines, and nothing dies in the model. */
    private static final Duration NEVER = Duration.ofDays(2);

    private static final Duration GUARD_HOLDS = Duration.ofMinutes(10);
    private static final Call.RunCommand UPDATE = new Call.RunCommand("");

    private final UpgradeSpec spec;
    private final FollowRequest request;
    private final Pools pools;
    private final ModelCluster cluster;
    private final ModelWorld world;
    private final View view;
    private final Map<String, GuardDecision.Hold> guardHolds = new HashMap<>();
    private final Map<List<Object>, Finding> findings = new LinkedHashMap<>();
    private final Map<String, List<String>> order = new LinkedHashMap<>();

    /** The workloads that lost a pod for good to a stall, so that their downtime means nothing. */
    private final Set<Ref> altered = new HashSet<>();

    private Observations seen = new Expectations();
    private SimulationListener listener = SimulationListener.NOBODY;
    private boolean updated;

    DrainerSimulation(
            View snapshot,
            UpgradeSpec spec,
            Protection protection,
            List<Node> nodes,
            Instant now,
            Behaviour behaviour) {
        this.spec = spec.withTimeouts(new UpgradeSpec.Timeouts(NEVER, NEVER, NEVER, NEVER));
        pools = Pools.shown(spec.scope());
        request = new FollowRequest(
                PodRelease.FOLLOW_ACTOR + "plan",
                this.spec,
                protection,
                nodes,
                Acceptance.of(spec).lenient(),
                NEVER);
        cluster = new ModelCluster(snapshot, Version.UNKNOWN, now, behaviour);
        view = cluster.store().view();
        Expiry.bearers(view, any -> true).stream().filter(Pdb.class::isInstance).forEach(cluster.store()::remove);
        world = new ModelWorld(cluster);
    }

    Forecast run(SimulationListener simulationListener) {
        listener = simulationListener;
        Instant began = world.now();
        int machines = cluster.machines().running().size();
        MoveCounter counter = new MoveCounter(cluster.store());
        Deque<List<Node>> byPool = new ArrayDeque<>(request.outdated().stream()
                .collect(Collectors.groupingBy(pools::groupOf, TreeMap::new, Collectors.toList()))
                .values());
        Consumer<RunEvent> own = event -> {
            if (event instanceof RunEvent.Warned warned) {
                note(warned.finding());
            } else if (event instanceof RunEvent.Began start && start.action().equals(UPDATE)) {
                cluster.store().clock().after(Duration.ZERO, () -> update(byPool));
            }
        };
        listener.begin(
                new Upgrade(ObjectMeta.of("", "plan", "", began), spec, UpgradeStatus.NONE), world.store(), world::now);
        Engine engine =
                request.protection().follows() ? new FollowEngine(request, this::decide, world.store()) : this::decide;
        RunResult result = new Loop(
                        world,
                        world.store(),
                        List.of(own, new DrainTracker(request, world.store(), listener::see), listener::see))
                .run(engine);
        listener.end(result);
        if (result.halt() != null) {
            note(Finding.blocker(
                    FindingCode.DRAIN_STALLS,
                    Ref.PLATFORM,
                    "The simulation did not reach the end of the update: "
                            + result.halt().message() + ".",
                    "Put that right, and plan again."));
        }

        Duration time = Duration.between(began, world.now());
        VirtualClock clock = cluster.store().clock();
        clock.runUntil(clock::isEmpty, clock.now().plus(Pod.LONGEST_START));
        Map<Ref, Duration> downtime = counter.downtime();
        downtime.keySet().removeAll(altered);
        return new Forecast(
                List.copyOf(findings.values()),
                order,
                counter.moves(),
                counter.repeatMoves(),
                cluster.machines().peak() - machines,
                time,
                downtime,
                0);
    }

    private void update(Deque<List<Node>> byPool) {
        List<Node> nodes = byPool.poll();
        if (nodes == null) {
            updated = true;
            world.nudge();
            return;
        }
        int size = view.nodesIn(pools, pools.groupOf(nodes.get(0))).size();
        new ModelDrainer(cluster, spec.target().to(), this)
                .update(request.protection().drainerOf(nodes.get(0)), nodes, size, () -> update(byPool));
    }

    /** Starts the update, and is the guard while it lasts. */
    private Decision decide(View seenView, Observations observations, Instant now) {
        seen = observations;
        DecisionBuilder decision = new DecisionBuilder(seenView, observations, now);
        if (updated || observations.halt() != null) {
            return decision.end(new RunResult(observations.halt(), List.of()));
        }
        if (observations.lastAttempt(UPDATE.key()) == null) {
            decision.keepRequesting(UPDATE);
        }
        guardHolds.values().removeIf(hold -> hold.in(seenView) == null);
        if (!guardHolds.isEmpty()) {
            decision.include(
                    new GuardDecision(
                                    seenView,
                                    observations,
                                    now,
                                    guardHolds,
                                    spec.safety().withdraw())
                            .decide(),
                    action -> false);
        }
        return decision.build();
    }

    @Override
    public boolean admits(Pod pod) {
        if (!request.protection().guard()
                || !new GuardDecision(
                                view,
                                seen,
                                world.now(),
                                guardHolds,
                                spec.safety().withdraw())
                        .holdsBack(pod)) {
            return true;
        }
        guardHolds.computeIfAbsent(
                pod.uid(), uid -> GuardDecision.Hold.of(view, pod, world.now().plus(GUARD_HOLDS)));
        world.nudge();
        return false;
    }

    @Override
    public void picked(Node node) {
        listener.nodeBegins();
        order.computeIfAbsent(pools.groupOf(node), unused -> new ArrayList<>()).add(node.name());
    }

    @Override
    public void stalled(Drainer drainer, Pod pod) {
        Replicas replicas = Replicas.of(view, pod);
        Pdb own = view.budgetsOver(pod).stream()
                .filter(pdb -> Expiry.of(pdb) == null)
                .findFirst()
                .orElse(null);
        String cause = replicas.pods().stream()
                .filter(other -> other.status().unschedulable() && other.active())
                .findFirst()
                .map(pending -> "a replacement cannot be scheduled: "
                        + Unschedulable.of(new SchedulingSnapshot(view), pending)
                                .reason())
                .orElse(
                        own == null
                                ? "its pods cannot all be replaced in time"
                                : own.ref() + " lets no pod go: "
                                        + DisruptionsAllowed.of(view, own, other -> false)
                                                .arithmetic());
        Duration limit = drainer.limitFor(pod);
        String advice = own == null && !drainer.patience().deletes()
                ? null
                : request.protection().karpenterAdvice(view, pod, replicas);
        String end = limit == null
                ? (drainer.skipsNodesUnderShutBudgets() && own != null
                                ? " would never replace "
                                : " would wait without end to drain ")
                        + pod.node()
                : (drainer.patience().deletes() ? " would delete its pod on " : " would give up the update at ")
                        + pod.node() + " after " + Durations.format(limit);
        Finding stall = Finding.blocker(
                FindingCode.DRAIN_STALLS,
                replicas.ref(),
                drainer.title() + end + ", because " + cause + ".",
                "Make room for its pods, or loosen its budget or its maxSurge.");
        stall = advice == null
                        || replicas.pods().stream()
                                .anyMatch(other -> other.status().unschedulable())
                ? stall
                : stall.withFix(advice);
        // An operator that owns the budget opens it once it has moved its leader.
        note(
                own != null && DisruptionsAllowed.of(view, own, other -> false).operator() != null
                        ? stall.asWarning()
                        : stall);
        if (!drainer.patience().deletes()) {
            altered.add(replicas.ref());
        }
    }

    private void note(Finding finding) {
        if (!altered.contains(finding.object())) {
            findings.putIfAbsent(finding.key(), finding);
        }
    }
}
