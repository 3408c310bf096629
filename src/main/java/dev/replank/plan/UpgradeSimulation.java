package dev.replank.plan;

import dev.replank.api.NodeUpgrade;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Labels;
import dev.replank.cluster.Node;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodStatus;
import dev.replank.cluster.Ref;
import dev.replank.cluster.cache.View;
import dev.replank.cluster.storage.VolumeAttachment;
import dev.replank.engine.Action;
import dev.replank.engine.Decision;
import dev.replank.engine.Halt;
import dev.replank.engine.Observations;
import dev.replank.engine.RunEvent;
import dev.replank.engine.RunResult;
import dev.replank.engine.Timer;
import dev.replank.engine.loop.Loop;
import dev.replank.engine.node.RunnerInfo;
import dev.replank.engine.strategy.UpgradeEngine;
import dev.replank.plan.sim.Behaviour;
import dev.replank.plan.sim.ModelCluster;
import dev.replank.plan.sim.ModelStore;
import dev.replank.plan.sim.ModelWorld;
import dev.replank.plan.sim.MoveCounter;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.Pools;
import dev.replank.rules.Replicas;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs an upgrade with the real loop and engine on a model of the cluster, in virtual time. It goes ahead despite
 * every finding, so that one pass shows them all.
 */
public final class UpgradeSimulation {
    /** The user's timeouts are for real machines. In the model a wait has failed only when nothing else can happen. */
    private static final Duration NEVER = Duration.ofDays(2);

    /** Each stall costs a look at every node. */
    private static final int MOST_STALLS = 200;

    /** A cluster with this many nodes is not small, however few its pods. */
    private static final int MANY_NODES = 50;

    private final View snapshot;
    private final Supplier<UpgradeSimulation> afresh;
    private final Instant takenAt;
    private final ModelCluster cluster;
    private final ModelWorld world;
    private final Upgrade upgrade;
    private final UpgradeEngine engine;
    private final MoveCounter counter;
    private final Stalls stalls;
    private final Map<List<Object>, Finding> findings = new LinkedHashMap<>();
    private final Map<String, List<String>> order = new LinkedHashMap<>();
    private @Nullable FastForward fastForward;
    private SimulationListener listener = SimulationListener.NOBODY;
    private int skippedNodes;
    private int lastNodeUpgrade;
    private int stallsLeft = MOST_STALLS;

    UpgradeSimulation(View snapshot, UpgradeSpec spec, RunnerInfo runner, Instant now, Behaviour behaviour) {
        this.snapshot = snapshot;
        afresh = () -> new UpgradeSimulation(snapshot, spec, runner, now, behaviour);
        takenAt = now;
        cluster = new ModelCluster(snapshot, runner.controlPlane(), now, behaviour);
        upgrade = enter(spec);
        world = new ModelWorld(cluster);
        engine = new UpgradeEngine(upgrade.name(), runner);
        stalls = new Stalls(cluster, this::note);
        counter = new MoveCounter(cluster.store());
    }

    /** If the snapshot holds an unfinished upgrade, the simulation carries on from its status. */
    public static Forecast of(View snapshot, UpgradeSpec spec, RunnerInfo runner, Instant now, Behaviour behaviour) {
        return new UpgradeSimulation(snapshot, spec, runner, now, behaviour).run(SimulationListener.NOBODY);
    }

    /** A large cluster is fast-forwarded, unless room in it turns out to be short. */
    Forecast run(SimulationListener simulationListener) {
        boolean small = snapshot.nodes().size() < MANY_NODES
                && snapshot.all(Kind.POD, Pod.class).size() <= Assumptions.MANY_PODS;
        return play(simulationListener, small || simulationListener.needsEveryEvent());
    }

    private Forecast play(SimulationListener simulationListener, boolean everyEvent) {
        listener = simulationListener;
        Instant began = world.now();
        int machines = cluster.machines().running().size();
        finishJobsOnceAwaited();
        FastForward fast = new FastForward(cluster.store(), world.store(), engine, this::noteSkipped, this::noteMove);
        fastForward = everyEvent ? null : fast;
        listener.begin(upgrade, world.store(), world::now);
        RunResult result = new Loop(world, world.store(), this::observe).run(this::decide);
        if (fast.isInDoubt()) {
            return afresh.get().play(listener, true);
        }
        listener.end(result);
        Halt halt = result.halt();
        // A blue-green upgrade pauses once its pods are on green.
        if (halt != null && !halt.isPause()) {
            note(Finding.blocker(
                    FindingCode.STALLS,
                    new Ref("Rehearsal", "", "upgrade"),
                    "The simulation did not reach the end of the upgrade, so there may be more to find: "
                            + halt.message() + ".",
                    "Put that right, and plan again."));
        }
        Map<Ref, Duration> downtime = counter.downtime();
        downtime.keySet().removeIf(stalls::hasAltered);
        return new Forecast(
                List.copyOf(findings.values()),
                order,
                counter.moves(),
                counter.repeatMoves(),
                Math.max(cluster.machines().peak() - machines, fast.peakSurge()),
                Duration.between(began, world.now()).plus(fast.skippedTime()),
                downtime,
                skippedNodes);
    }

    private Decision decide(View view, Observations seen, Instant now) {
        Decision decision = engine.decide(view, seen, now);
        if (fastForward != null) {
            decision = fastForward.shorten(decision, seen, now);
            if (fastForward.isInDoubt()) {
                return Decision.toEnd(new RunResult(null, List.of()), now);
            }
        }
        Halt halt = decision.halt();
        if (halt != null) {
            decision.warnings().forEach(this::note);
        }
        boolean stalled = decision.result() == null
                && decision.actions().isEmpty()
                && world.isQuiet()
                && decision.wake().isAfter(now.plus(NEVER.dividedBy(2)))
                && decision.waits().stream().noneMatch(wait -> wait.timer().purpose() == Timer.Purpose.SOAK);
        if (halt == null && stalled) {
            decision.warnings().forEach(this::note);
            if (stallsLeft-- == 0) {
                halt = Halt.failure("it was held up " + MOST_STALLS + " times");
            } else if (!stalls.clear(decision.waits())) {
                halt = Halt.failure(decision.waits().stream()
                        .map(wait -> "it would wait without end for " + wait.reason())
                        .findFirst()
                        .orElse("nothing is left that it can do"));
            }
        }
        return halt == null ? decision : Decision.toEnd(new RunResult(halt, List.of()), now);
    }

    private void observe(RunEvent event) {
        if (event instanceof RunEvent.Warned warned) {
            note(warned.finding());
        } else if (event instanceof RunEvent.Began began && began.action() instanceof Action.SaveProgress save) {
            for (NodeUpgrade nodeUpgrade : save.status().turns()) {
                if (nodeUpgrade.number() > lastNodeUpgrade
                        && nodeUpgrade.procedure() != NodeUpgrade.Procedure.COPY
                        && !save.status().isIrreversible()) {
                    lastNodeUpgrade = nodeUpgrade.number();
                    noteOrder(nodeUpgrade);
                }
            }
        }
        listener.see(event);
    }

    private void noteOrder(NodeUpgrade nodeUpgrade) {
        order.computeIfAbsent(shownPoolOf(nodeUpgrade.old()), unused -> new ArrayList<>())
                .add(nodeUpgrade.node());
        listener.nodeBegins();
    }

    private void noteSkipped(NodeUpgrade nodeUpgrade) {
        skippedNodes++;
        // The engine still takes an emptied blue node through its steps, and so reports it.
        if (nodeUpgrade.procedure() != NodeUpgrade.Procedure.VACATE) {
            noteOrder(nodeUpgrade);
        }
    }

    private void noteMove(DrainTrial.Move move) {
        move.warnings().forEach(this::note);
        counter.countSkipped(move.pod(), move.goesDark());
    }

    private void note(Finding finding) {
        if (!stalls.hasAltered(finding.object())) {
            findings.putIfAbsent(finding.key(), isDowntimeOfWhatIsDown(finding) ? finding.asWarning() : finding);
        }
    }

    /** A workload that is down already, with no pod starting, has nothing to lose. If it recovers, the real run blocks. */
    private boolean isDowntimeOfWhatIsDown(Finding finding) {
        Predicate<Pod> isUp =
                pod -> pod.serving() || pod.isStartingAt(takenAt) || Replicas.isWarmingUp(snapshot, pod, takenAt);
        return (finding.code() == FindingCode.SINGLE_REPLICA || finding.code() == FindingCode.DOWNTIME)
                && Replicas.of(snapshot, finding.object()).count(isUp) == 0;
    }

    /** Puts the Upgrade into the model. Machines that an unfinished upgrade waits for are assumed to come up. */
    private Upgrade enter(UpgradeSpec spec) {
        ModelStore store = cluster.store();
        // The model detaches nothing, and a real attachment goes moments after its pod.
        store.view().all(Kind.ATTACHMENT, VolumeAttachment.class).forEach(store::remove);
        UpgradeSpec untimed = spec.withSafety(spec.safety().within(null))
                .withTimeouts(new UpgradeSpec.Timeouts(NEVER, NEVER, NEVER, NEVER));
        Upgrade unfinished = store.view().unfinishedUpgrade().orElse(null);
        if (unfinished == null) {
            return (Upgrade)
                    store.put(new Upgrade(store.newMeta("", store.newName("plan")), untimed, UpgradeStatus.NONE));
        }
        UpgradeStatus recorded = unfinished.status();
        // The model's platform never got the real run's calls, so each is marked to be made again.
        UpgradeStatus status = recorded.withTurns(recorded.turns().stream()
                .map(nodeUpgrade -> nodeUpgrade.flagged(NodeUpgrade.Flag.OVERDUE, true))
                .toList());
        Pools pools = new Pools(spec.scope().poolLabel());
        for (NodeUpgrade nodeUpgrade : status.turns()) {
            NodeUpgrade.Machine old = nodeUpgrade.old();
            store.view().nodesIn(pools, old.pool()).stream()
                    .findFirst()
                    .map(like -> old.zone().isEmpty()
                            ? like
                            : like.withMeta(like.meta().withLabel(Labels.ZONE, old.zone())))
                    .ifPresent(like -> cluster.machines().remember(old.name(), like));
            boolean inPlace = nodeUpgrade.step() == NodeUpgrade.Step.RETURNING;
            Node node = store.view().node(inPlace ? nodeUpgrade.node() : nodeUpgrade.replacement());
            if (node != null && !node.ready()) {
                cluster.machines().boot(node, node.kubelet(), Assumptions.BOOT);
            }
        }
        boolean running = status.phase() == UpgradeStatus.Phase.RUNNING;
        return (Upgrade) store.put(new Upgrade(
                unfinished.meta(), untimed, running ? status.withPhase(UpgradeStatus.Phase.HALTED) : status));
    }

    /** Nothing says how long a Job will run, so it is taken to end just as its node is cordoned. */
    private void finishJobsOnceAwaited() {
        ModelStore store = cluster.store();
        Consumer<Node> finish = node -> store.clock().after(Duration.ZERO, () -> {
            for (Pod pod : store.view().podsOn(node.name())) {
                if (pod.isTask() && pod.active()) {
                    store.put(pod.withStatus(new PodStatus(PodStatus.Phase.FINISHED, false, null, false, 0, "")));
                }
            }
        });
        store.view().nodes().stream().filter(Node::cordoned).forEach(finish);
        store.watch((before, after) -> {
            if (after instanceof Node node && node.cordoned() && store.view().runsTasks(node.name())) {
                finish.accept(node);
            }
        });
    }

    private String shownPoolOf(NodeUpgrade.Machine old) {
        Node node = old.pool().equals(Pools.DEFAULT) ? snapshot.node(old.name()) : null;
        return node == null ? old.pool() : Pools.shown(upgrade.spec().scope()).groupOf(node);
    }
}
