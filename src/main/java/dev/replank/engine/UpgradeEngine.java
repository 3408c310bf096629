package dev.replank.engine;

import dev.replank.model.Action;
import dev.replank.model.Ending;
import dev.replank.model.Finding;
import dev.replank.model.Halt;
import dev.replank.model.Kind;
import dev.replank.model.Mark;
import dev.replank.model.Node;
import dev.replank.model.Pod;
import dev.replank.model.Progress;
import dev.replank.model.Progress.Phase;
import dev.replank.model.Ref;
import dev.replank.model.Release;
import dev.replank.model.Request;
import dev.replank.model.Turn;
import dev.replank.model.Turn.Step;
import dev.replank.model.Upgrade;
import dev.replank.model.Version;
import dev.replank.model.View;
import dev.replank.rules.Acceptance;
import dev.replank.rules.Outdated;
import dev.replank.rules.Pools;
import dev.replank.rules.Replicas;
import dev.replank.rules.Skew;
import dev.replank.rules.TurnOrder;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Carries out an {@code Upgrade}. All that it knows of its own progress it reads from the view, so any process can
 * carry on where another stopped.
 */
public final class UpgradeEngine implements Engine {
    public static final Set<Kind> KINDS = Collections.unmodifiableSet(EnumSet.range(Kind.NODE, Kind.UPGRADE));

    /** Those that a run does without if it may not read them. */
    public static final Set<Kind> OPTIONAL_KINDS =
            Collections.unmodifiableSet(EnumSet.of(Kind.VALIDATING_WEBHOOKS, Kind.MUTATING_WEBHOOKS, Kind.ATTACHMENT));

    /** Keeps the record small. Any further ailing workloads are waited for like healthy ones. */
    private static final int MOST_AILING = 500;

    private static final Duration JOB_WAIT = Duration.ofHours(1);

    private final String name;
    private final Version controlPlane;
    private final boolean lenient;

    /** A lenient engine goes ahead, with a warning, despite any finding that could be accepted. */
    public UpgradeEngine(String name, Version controlPlane, boolean lenient) {
        this.name = name;
        this.controlPlane = controlPlane;
        this.lenient = lenient;
    }

    /** Whether an upgrade that was deleted half-way left something that the next one would tidy. */
    public static boolean hasLeftovers(View view) {
        return view.nodes().stream().anyMatch(node -> !Mark.on(node).isEmpty())
                || view.releasedPods().stream()
                        .map(Release::of)
                        .anyMatch(release -> release != null && release.isByUpgrade());
    }

    @Override
    public Decision decide(View view, Observations seen, Instant now) {
        Agenda agenda = new Agenda(view, seen, now);
        Upgrade upgrade = view.get(Ref.of(Kind.UPGRADE, "", name), Upgrade.class);
        MovePolicy policy = policyOf(upgrade);
        Census census = new Census(agenda, policy.missing());
        PodMoves moves = new PodMoves(agenda, census, policy);
        NodeMarks marks = new NodeMarks(agenda, policy.timeouts().node());
        Halt halt = seen.halt();
        if (halt != null) {
            boolean tidy = upgrade == null ? marks.liftFromNodesInUse() : standDown(agenda, upgrade, marks, halt);
            return Retreat.decide(
                    agenda, moves.releases(), halt, tidy, policy.timeouts().ready());
        }
        if (upgrade == null) {
            agenda.halt(Halt.failure("Upgrade " + name + " was deleted"));
            return agenda.decision();
        }
        Progress progress = upgrade.progress();
        Course course = courseOf(view, upgrade);
        if (upgrade.finished()) {
            return agenda.end(Ending.DONE);
        } else if (course == null) {
            // Marks of an upgrade that was deleted half-way would be taken for this one's.
            save(agenda, upgrade, marks.liftAll() ? begin(agenda, upgrade) : progress);
        } else if (progress.phase() == Phase.FINISHING) {
            moves.advance(List.of(), false);
            boolean tidy = marks.liftAll() && moves.releases().own().isEmpty();
            save(agenda, upgrade, tidy && agenda.isIdle() ? progress.in(Phase.COMPLETE, "") : progress);
        } else if (progress.phase() == Phase.RUNNING) {
            save(agenda, upgrade, run(agenda, course, census, moves, marks));
        } else {
            save(agenda, upgrade, resume(view, course));
        }
        return agenda.decision();
    }

    private Progress begin(Agenda agenda, Upgrade upgrade) {
        View view = agenda.view();
        Request request = upgrade.request();
        Version to = request.target().to();
        Finding skew = to == null ? null : Skew.objection(to, controlPlane);
        if (skew != null) {
            agenda.halt(Halt.failure(skew.object() + ": " + skew.message()));
            return upgrade.progress();
        }
        Outdated outdated = Outdated.of(view, upgrade);
        NavigableMap<String, NavigableSet<Node>> groups = view.nodesBy(outdated);
        Pools pools = new Pools(request.scope().poolLabel());
        Map<Ref, Integer> missing = new TreeMap<>();
        Replicas.missing(view, view.all(Kind.POD, Pod.class).stream(), Instant.MAX).entrySet().stream()
                .limit(MOST_AILING)
                .forEach(entry -> missing.put(entry.getKey(), entry.getValue()));
        Progress.Start start = new Progress.Start(
                to == null ? null : Skew.resolve(view, to, controlPlane),
                outdated.horizon(),
                TurnOrder.ofPools(groups).stream()
                        .map(pool -> TurnStarts.recordOf(view, pools, pool, Objects.requireNonNull(groups.get(pool))))
                        .toList(),
                missing);
        return new Progress(Phase.RUNNING, "", start, List.of(), 0);
    }

    private static Progress run(Agenda agenda, Course course, Census census, PodMoves moves, NodeMarks marks) {
        View view = agenda.view();
        Progress progress = course.upgrade().progress();
        boolean steered = marks.steer(course);
        TurnSteps steps = new TurnSteps(
                agenda,
                course,
                marks,
                new Recovery(agenda, census, course.timeouts().ready()));
        List<Turn> turns = steps.advance();
        Progress healed = withHealed(progress, course.start(), census, steps.drains());
        // No pod moves until the taints are on, or it might land on a node that is next.
        if (steered && healed.equals(progress)) {
            moves.advance(steps.drains(), course.turns().stream().anyMatch(UpgradeEngine::bringsNode));
        }
        if (!turns.equals(progress.turns()) || !healed.equals(progress)) {
            return healed.withTurns(turns, progress.turnsStarted());
        }
        if (turns.isEmpty() && view.nodesBy(course.outdated()).isEmpty()) {
            return progress.in(Phase.FINISHING, "");
        }
        return TurnStarts.open(view, course);
    }

    /** Whether the turn will bring a node into service without having to move a pod first. */
    private static boolean bringsNode(Turn turn) {
        return switch (turn.step()) {
            case ADDING, JOINING, UPGRADING, RETURNING -> true;
            case REMOVING, DELETING -> turn.route() == Turn.Route.REMOVE_FIRST;
            case DRAINING, SETTLING -> false;
        };
    }

    /** A workload that has recovered since the start is held to its better state before any of its pods moves. */
    private static Progress withHealed(Progress progress, Progress.Start start, Census census, List<Drain> drains) {
        if (start.missing().isEmpty()) {
            return progress;
        }
        Map<Ref, Integer> missing = new TreeMap<>(start.missing());
        drains.stream().flatMap(drain -> drain.pods().stream()).map(census::of).forEach(replicas -> {
            if (replicas.pods().stream().noneMatch(census::isReleased)) {
                missing.computeIfPresent(
                        replicas.ref(), (ref, lacked) -> Math.min(lacked, replicas.missing(Instant.MAX)));
            }
        });
        missing.values().removeIf(lacked -> lacked == 0);
        return new Progress(
                progress.phase(),
                progress.message(),
                new Progress.Start(start.version(), start.horizon(), start.pools(), missing),
                progress.turns(),
                progress.turnsStarted());
    }

    /** A call that showed no effect before the halt is made again, with the same id. */
    private static Progress resume(View view, Course course) {
        List<Turn> turns = new ArrayList<>();
        for (Turn turn : course.turns()) {
            Node node = course.newNode(view, turn);
            if (turn.step() == Step.JOINING && node == null && !turn.successor().registered()) {
                turns.add(turn.at(Step.ADDING));
            } else if (turn.step() == Step.RETURNING
                    && node != null
                    && node.kubelet().equals(turn.old().kubelet())
                    && node.bootId().equals(turn.old().bootId())) {
                turns.add(turn.at(Step.UPGRADING));
            } else {
                turns.add(turn);
            }
        }
        Progress progress = course.upgrade().progress();
        return progress.in(Phase.RUNNING, "").withTurns(turns, progress.turnsStarted());
    }

    private static boolean standDown(Agenda agenda, Upgrade upgrade, NodeMarks marks, Halt halt) {
        Progress progress = upgrade.progress();
        Course course = courseOf(agenda.view(), upgrade);
        if (progress.phase() == Phase.FINISHING || upgrade.finished()) {
            return marks.liftAll();
        }
        boolean lifted = course == null || marks.standDown(course, halt);
        // What follows the colon may be a hook's output, which has no place in the cluster.
        Progress halted = progress.in(Phase.HALTED, halt.reason().split(": ", 2)[0]);
        save(agenda, upgrade, halted);
        return lifted && halted.equals(progress);
    }

    private static void save(Agenda agenda, Upgrade upgrade, Progress next) {
        if (!next.equals(upgrade.progress())) {
            agenda.act(
                    new Action.SaveProgress(upgrade, next),
                    "",
                    upgrade.request().timeouts().node());
        }
    }

    private static @Nullable Course courseOf(View view, Upgrade upgrade) {
        Progress.Start start = upgrade.progress().start();
        return start == null ? null : new Course(upgrade, start, Outdated.of(view, upgrade));
    }

    private MovePolicy policyOf(@Nullable Upgrade upgrade) {
        Progress.Start start = upgrade == null ? null : upgrade.progress().start();
        return new MovePolicy(
                Upgrade.ACTOR + name,
                upgrade == null ? Request.Timeouts.DEFAULT : upgrade.request().timeouts(),
                JOB_WAIT,
                new Acceptance(upgrade == null ? List.of() : upgrade.request().accept()),
                lenient,
                start == null ? Map.of() : start.missing(),
                false,
                null);
    }
}
