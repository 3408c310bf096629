package dev.replank.plan;

import dev.replank.engine.Decision;
import dev.replank.engine.Driver;
import dev.replank.engine.Engine;
import dev.replank.engine.Observations;
import dev.replank.engine.UpgradeEngine;
import dev.replank.loop.Loop;
import dev.replank.model.Action;
import dev.replank.model.Attachment;
import dev.replank.model.Code;
import dev.replank.model.Ending;
import dev.replank.model.Event;
import dev.replank.model.Finding;
import dev.replank.model.Halt;
import dev.replank.model.Kind;
import dev.replank.model.Labels;
import dev.replank.model.Node;
import dev.replank.model.Pod;
import dev.replank.model.PodStatus;
import dev.replank.model.Progress;
import dev.replank.model.Ref;
import dev.replank.model.Request;
import dev.replank.model.Timer;
import dev.replank.model.Turn;
import dev.replank.model.Upgrade;
import dev.replank.model.View;
import dev.replank.plan.world.Behaviour;
import dev.replank.plan.world.ModelCluster;
import dev.replank.plan.world.ModelWorld;
import dev.replank.plan.world.State;
import dev.replank.plan.world.Tally;
import dev.replank.rules.Pools;
import dev.replank.rules.Replicas;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Runs an upgrade with the real loop and engine on a model of the cluster, in virtual time. It goes ahead despite
 * every finding, so that one pass shows them all.
 */
public final class Rehearsal {
    /** The user's timeouts are for real machines. Here a wait has failed only when nothing else can happen. */
    private static final Duration NEVER = Duration.ofDays(2);

    /** Each stall costs a look at every node. */
    private static final int MOST_STALLS = 200;

    private final View snapshot;
    private final Instant takenAt;
    private final ModelCluster cluster;
    private final ModelWorld world;
    private final Upgrade upgrade;
    private final Engine engine;
    private final Stalls stalls;
    private final Map<List<Object>, Finding> findings = new LinkedHashMap<>();
    private final Map<String, List<String>> order = new LinkedHashMap<>();
    private int turnsSeen;
    private int stallsLeft = MOST_STALLS;

    private Rehearsal(View snapshot, Request request, Driver driver, Instant now, Behaviour behaviour) {
        this.snapshot = snapshot;
        takenAt = now;
        cluster = new ModelCluster(snapshot, driver.controlPlane(), now, behaviour);
        upgrade = enter(request);
        world = new ModelWorld(cluster);
        engine = new UpgradeEngine(upgrade.name(), driver);
        stalls = new Stalls(cluster, this::note);
    }

    /** If the snapshot holds an unfinished upgrade, the rehearsal carries on from where that stands. */
    public static Forecast of(View snapshot, Request request, Driver driver, Instant now, Behaviour behaviour) {
        return of(snapshot, request, driver, now, behaviour, Spectator.NOBODY);
    }

    static Forecast of(
            View snapshot, Request request, Driver driver, Instant now, Behaviour behaviour, Spectator spectator) {
        return new Rehearsal(snapshot, request, driver, now, behaviour).run(spectator);
    }

    private Forecast run(Spectator spectator) {
        Instant began = world.now();
        int machines = cluster.machines().running().size();
        Tally tally = new Tally(cluster.state());
        finishJobsOnceAwaited();
        spectator.begin(upgrade, world.store(), world::now);
        Consumer<Event> listener = this::observe;
        Ending ending = new Loop(world, world.store(), listener.andThen(spectator::see)).run(this::decide);
        spectator.end(ending);
        Halt halt = ending.halt();
        // A blue-green upgrade pauses once its pods are on green.
        if (halt != null && halt.cause() != Halt.Cause.PAUSE) {
            note(Finding.blocker(
                    Code.STALLS,
                    new Ref("Rehearsal", "", "upgrade"),
                    "It could not be taken to its end, so there may be more to find: " + halt.reason() + ".",
                    "Put that right, and plan again."));
        }
        Map<Ref, Duration> dark = tally.dark();
        dark.keySet().removeIf(stalls::hasAltered);
        return new Forecast(
                List.copyOf(findings.values()),
                order,
                tally.moves(),
                tally.repeatMoves(),
                cluster.machines().peak() - machines,
                Duration.between(began, world.now()),
                dark);
    }

    private Decision decide(View view, Observations seen, Instant now) {
        Decision decision = engine.decide(view, seen, now);
        Halt halt = decision.halt();
        if (halt != null) {
            decision.warnings().forEach(this::note);
        }
        boolean stalled = decision.ending() == null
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
        return halt == null ? decision : Decision.toEnd(new Ending(halt, List.of()), now);
    }

    private void observe(Event event) {
        if (event instanceof Event.Warned warned) {
            note(warned.finding());
        } else if (event instanceof Event.Began began && began.action() instanceof Action.SaveProgress save) {
            for (Turn turn : save.progress().turns()) {
                if (turn.number() > turnsSeen
                        && turn.route() != Turn.Route.COPY
                        && !save.progress().isPastReturn()) {
                    turnsSeen = turn.number();
                    order.computeIfAbsent(turn.old().pool(), unused -> new ArrayList<>())
                            .add(turn.node());
                }
            }
        }
    }

    private void note(Finding finding) {
        if (!stalls.hasAltered(finding.object())) {
            findings.putIfAbsent(
                    List.of(finding.code(), finding.object()),
                    isDowntimeOfWhatIsDown(finding) ? finding.asWarning() : finding);
        }
    }

    /** A workload that is down already, with no pod on its way, has nothing to lose. If it comes up, the run stops for it. */
    private boolean isDowntimeOfWhatIsDown(Finding finding) {
        return (finding.code() == Code.SINGLE_REPLICA || finding.code() == Code.DOWNTIME)
                && Replicas.of(snapshot, finding.object())
                                .count(pod -> pod.serving()
                                        || pod.isStartingAt(takenAt)
                                        || Replicas.isWarmingUp(snapshot, pod, takenAt))
                        == 0;
    }

    /** Puts the request into the model. Machines that an unfinished upgrade waits for are taken to come up. */
    private Upgrade enter(Request request) {
        State state = cluster.state();
        // The model detaches nothing, and a real attachment goes moments after its pod.
        state.view().all(Kind.ATTACHMENT, Attachment.class).forEach(state::remove);
        Request patient = request.withCaution(request.caution().within(null))
                .withTimeouts(new Request.Timeouts(NEVER, NEVER, NEVER, NEVER));
        Upgrade unfinished = state.view().unfinishedUpgrade().orElse(null);
        if (unfinished == null) {
            return (Upgrade) state.put(new Upgrade(state.newMeta("", state.newName("plan")), patient, Progress.NONE));
        }
        Progress recorded = unfinished.progress();
        // The model's platform has not had the calls that the real one has, so they must be made again.
        Progress progress = recorded.withTurns(
                recorded.turns().stream()
                        .map(turn -> turn.flagged(Turn.Flag.OVERDUE, true))
                        .toList(),
                recorded.turnsStarted());
        Pools pools = new Pools(request.scope().poolLabel());
        for (Turn turn : progress.turns()) {
            Turn.Machine old = turn.old();
            state.view().nodesBy(pools).getOrDefault(old.pool(), Collections.emptyNavigableSet()).stream()
                    .findFirst()
                    .map(like -> old.zone().isEmpty()
                            ? like
                            : like.withMeta(like.meta().withLabel(Labels.ZONE, old.zone())))
                    .ifPresent(like -> cluster.machines().remember(old.name(), like));
            Node node = state.view().node(turn.step() == Turn.Step.RETURNING ? turn.node() : turn.replacement());
            if (node != null && !node.ready()) {
                cluster.machines().boot(node, node.kubelet(), Assumptions.BOOT);
            }
        }
        boolean running = progress.phase() == Progress.Phase.RUNNING;
        return (Upgrade) state.put(
                new Upgrade(unfinished.meta(), patient, running ? progress.in(Progress.Phase.HALTED, "") : progress));
    }

    /** Nothing says how long a Job will run, so it is taken to end just as its node is cordoned. */
    private void finishJobsOnceAwaited() {
        State state = cluster.state();
        Consumer<Node> finish = node -> state.timeline().after(Duration.ZERO, () -> {
            for (Pod pod : state.view().podsOn(node.name())) {
                if (pod.isTask() && pod.active()) {
                    state.put(pod.withStatus(new PodStatus(PodStatus.Phase.FINISHED, false, null, false, 0, "")));
                }
            }
        });
        state.view().nodes().stream().filter(Node::cordoned).forEach(finish);
        state.watch((before, after) -> {
            if (after instanceof Node node && node.cordoned() && state.view().runsTasks(node.name())) {
                finish.accept(node);
            }
        });
    }
}
