package dev.replank.engine;

import dev.replank.model.Action;
import dev.replank.model.Discreet;
import dev.replank.model.Ending;
import dev.replank.model.Finding;
import dev.replank.model.Halt;
import dev.replank.model.Kind;
import dev.replank.model.Lift;
import dev.replank.model.Mark;
import dev.replank.model.Node;
import dev.replank.model.Pod;
import dev.replank.model.Progress;
import dev.replank.model.Progress.Phase;
import dev.replank.model.Ref;
import dev.replank.model.Release;
import dev.replank.model.Request;
import dev.replank.model.Shift;
import dev.replank.model.Strategy;
import dev.replank.model.Timer;
import dev.replank.model.Turn;
import dev.replank.model.Turn.Flag;
import dev.replank.model.Turn.Step;
import dev.replank.model.Upgrade;
import dev.replank.model.Version;
import dev.replank.model.View;
import dev.replank.model.Wait;
import dev.replank.rules.Acceptance;
import dev.replank.rules.Colours;
import dev.replank.rules.GreenPools;
import dev.replank.rules.Outdated;
import dev.replank.rules.Pools;
import dev.replank.rules.Replicas;
import dev.replank.rules.Skew;
import dev.replank.rules.TurnOrder;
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
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Carries out an {@code Upgrade}. All that it knows of its own progress it reads from the view, so any process can
 * carry on where another stopped.
 */
public final class UpgradeEngine implements Engine {
    public static final Set<Kind> KINDS = Collections.unmodifiableSet(EnumSet.range(Kind.NODE, Kind.UPGRADE));

    /** Read where the user may. */
    public static final Set<Kind> OPTIONAL_KINDS =
            Collections.unmodifiableSet(EnumSet.complementOf(EnumSet.copyOf(KINDS)));

    private final String name;
    private final Driver driver;

    public UpgradeEngine(String name, Driver driver) {
        this.name = name;
        this.driver = driver;
    }

    /** Whether an upgrade that was deleted half-way left something that the next one would tidy. */
    public static boolean hasLeftovers(View view) {
        return view.nodes().stream().anyMatch(node -> !Mark.on(node).isEmpty())
                || view.releasedPods().stream()
                        .map(Release::of)
                        .anyMatch(release -> release != null && release.isByUpgrade());
    }

    /** What would stop the request before its first step, or null. */
    public static @Nullable Finding barTo(
            View view, Request request, Version controlPlane, Set<Action.Call.Verb> verbs) {
        Finding skew = Skew.objection(view, request, controlPlane, verbs);
        boolean begun = view.unfinishedUpgrade().filter(Upgrade::hasBegun).isPresent();
        return skew != null || begun || !request.isBlueGreen()
                ? skew
                : new GreenPools(view, request, verbs).objection();
    }

    @Override
    public Decision decide(View view, Observations seen, Instant now) {
        Agenda agenda = new Agenda(view, seen, now);
        Upgrade first = seen.upgrade(name);
        Upgrade upgrade = standing(view.get(Ref.of(Kind.UPGRADE, "", name), Upgrade.class), first);
        MovePolicy policy = policyOf(upgrade);
        Census census = new Census(agenda, policy.missing());
        PodMoves moves = new PodMoves(agenda, census, policy);
        NodeMarks marks = new NodeMarks(agenda, policy.timeouts().node());
        Halt halt = seen.halt();
        if (halt != null) {
            Course abandoned = upgrade == null && first != null ? courseOf(view, first) : null;
            if (abandoned != null) {
                Leftovers.nameAbandoned(agenda, abandoned);
            }
            boolean tidy = upgrade == null ? marks.liftFromNodesInUse() : standDown(agenda, upgrade, marks, halt);
            return Retreat.decide(
                    agenda,
                    moves.releases(),
                    halt,
                    tidy,
                    marks.astray(),
                    policy.timeouts().ready());
        }
        if (upgrade == null) {
            agenda.halt(Halt.failure("Upgrade " + name + " was deleted"));
        } else if (upgrade.finished()) {
            return agenda.end(Ending.DONE);
        } else {
            save(agenda, upgrade, next(agenda, upgrade, census, moves, marks));
        }
        return agenda.decision();
    }

    /** Null if the upgrade has been deleted, even though a finalizer keeps it listed or another has taken its name. */
    private static @Nullable Upgrade standing(@Nullable Upgrade listed, @Nullable Upgrade first) {
        return listed == null
                        || (listed.meta().deleted() != null && !listed.finished())
                        || (first != null && !first.uid().equals(listed.uid()))
                ? null
                : listed;
    }

    private Progress next(Agenda agenda, Upgrade upgrade, Census census, PodMoves moves, NodeMarks marks) {
        Progress progress = upgrade.progress();
        if (progress.phase() == Phase.FINISHING) {
            moves.advance(List.of());
            boolean tidy = marks.liftAll() && moves.releases().own().isEmpty() && agenda.isIdle();
            return tidy ? progress.in(progress.rollingBack() ? Phase.ROLLED_BACK : Phase.COMPLETE, "") : progress;
        }
        Course course = courseOf(agenda.view(), upgrade);
        if (upgrade.request().steering().rollback()
                && upgrade.isPastReturn()
                && !upgrade.request().isBlueGreen()) {
            agenda.halt(Halt.failure(
                    "the platform's own update cannot be rolled back. To carry it on, unset spec.rollback or run "
                            + agenda.view().invocation().steer("resume")));
            return progress;
        }
        if (upgrade.request().steering().rollback() && !progress.rollingBack() && !upgrade.isPastReturn()) {
            return course == null ? progress.reversed().in(Phase.FINISHING, "") : progress.reversed();
        }
        if (course == null) {
            // Marks of an upgrade that was deleted half-way would be taken for this one's.
            return marks.liftAll() ? begin(agenda, upgrade) : progress;
        }
        agenda.cancelAll(course::hasOutlived);
        if (progress.phase() == Phase.RUNNING) {
            Progress next = upgrade.request().pace().strategy() == Strategy.PLATFORM
                    ? new RollSteps(agenda, course).advance()
                    : Rounds.next(agenda, course, census, moves, marks);
            return next.phase() != Phase.FINISHING || new Calls(agenda, course).doIfOffered(Action.Call.Verb.RESTORE)
                    ? next
                    : progress;
        }
        return marks.forgetSkips() ? resume(agenda, course) : progress;
    }

    private Progress begin(Agenda agenda, Upgrade upgrade) {
        View view = agenda.view();
        Request request = upgrade.request();
        Version to = request.target().to();
        Finding bar = barTo(view, request, driver.controlPlane(), driver.verbs());
        if (bar != null) {
            agenda.halt(Halt.failure(bar.object() + ": " + bar.message()));
            return upgrade.progress();
        }
        Outdated outdated = Outdated.of(view, upgrade);
        NavigableMap<String, NavigableSet<Node>> groups = view.nodesBy(outdated);
        Pools pools = new Pools(request.scope().poolLabel());
        Map<Ref, Integer> missing = new TreeMap<>();
        Replicas.missing(view, view.all(Kind.POD, Pod.class).stream(), Instant.MAX).entrySet().stream()
                .limit(Baseline.MOST_AILING)
                .forEach(entry -> missing.put(entry.getKey(), entry.getValue()));
        Progress.Start start = new Progress.Start(
                to == null ? null : Skew.resolve(view, to, driver.controlPlane()),
                outdated.horizon(),
                TurnOrder.ofPools(groups).stream()
                        .map(pool -> TurnStarts.recordOf(view, pools, pool, Objects.requireNonNull(groups.get(pool))))
                        .toList(),
                missing,
                HealthGate.baseline(view));
        Lift lift = LiftSteps.first(view, request, outdated, driver);
        Progress.Stage stage = new Progress.Stage(
                lift,
                lift != null || start.pools().isEmpty() || request.pace().strategy() == Strategy.PLATFORM
                        ? ""
                        : start.pools().get(0).name(),
                shiftOf(view, request, groups.isEmpty()));
        return Progress.NONE.startingFrom(start).at(stage).in(Phase.RUNNING, "");
    }

    /** A blue pool that needs nothing gets no green. */
    private @Nullable Shift shiftOf(View view, Request request, boolean upToDate) {
        if (!request.isBlueGreen() || upToDate) {
            return null;
        }
        return new Shift(
                Colours.of(view, request).nodes(view, Colours.Side.GREEN).isEmpty(),
                driver.removesMachines(),
                Shift.Step.BUILDING,
                0);
    }

    private static Progress resume(Agenda agenda, Course course) {
        Progress progress = course.upgrade().progress();
        Lift lift = progress.openLift();
        if (lift != null && lift.step() == Lift.Step.RETURNING) {
            // The call showed no effect in its time, so it is made again, unless the version has come meanwhile.
            progress = progress.lifted(lift.at(Lift.Step.UPGRADING));
        }
        Shift shift = course.shift();
        if (shift != null
                && (shift.step() == Shift.Step.CANARY_SOAK
                        || shift.step() == Shift.Step.BATCH_SOAK
                        || shift.step() == Shift.Step.WAITING)) {
            // A soak starts afresh, once the cluster is healthy.
            progress = progress.shifted(
                    shift.at(shift.step() == Shift.Step.CANARY_SOAK ? Shift.Step.CANARY : Shift.Step.BATCH));
        }
        List<Turn> turns = new ArrayList<>(course.turns());
        for (int i = 0; i < turns.size(); i++) {
            if (!course.rollingBack() || turns.get(i).is(Flag.BACK)) {
                turns.set(i, retried(agenda, course, turns.get(i), turns));
            }
        }
        return progress.in(Phase.RUNNING, "").withTurns(turns, progress.turnsStarted());
    }

    /** A call that showed no effect in all its time is made again, with the same id; a soak starts afresh. */
    private static Turn retried(Agenda agenda, Course course, Turn turn, List<Turn> open) {
        Node node = course.newNode(agenda.view(), turn);
        Turn again = turn.flagged(Flag.OVERDUE, false);
        if (turn.step() == Step.SOAKING) {
            return again.at(Step.SETTLING);
        }
        if (!turn.is(Flag.OVERDUE)) {
            return turn;
        }
        if (turn.step() == Step.JOINING && node == null) {
            if (turn.replacement().isEmpty()) {
                return again.at(Step.ADDING);
            }
            Node candidate =
                    turn.successor().registered() ? null : new NewNodes(agenda.view(), course).candidate(turn, open);
            if (candidate != null) {
                return new Reversal(agenda, course, new Calls(agenda, course)).claimInstead(again, candidate);
            }
            // A machine that was named and never came is treated as one that has vanished.
            Leftovers.nameRequest(
                    agenda, course, turn, "The platform is asked to remove a machine of that name, and for another.");
            return again.replacedBy(turn.replacement(), true);
        }
        if (turn.step() == Step.RETURNING) {
            // A machine that has not registered again in all that time has vanished, which ends its turn.
            if (node == null) {
                return again.at(Step.DRAINING);
            }
            return Arrival.isUntouched(turn, node) ? again.at(Step.UPGRADING) : again;
        }
        return again;
    }

    private boolean standDown(Agenda agenda, Upgrade upgrade, NodeMarks marks, Halt halt) {
        Progress progress = upgrade.progress();
        Course course = courseOf(agenda.view(), upgrade);
        if (progress.phase() == Phase.FINISHING || upgrade.finished()) {
            return marks.liftAll();
        }
        boolean lifted = course == null || marks.standDown(course, halt);
        Set<String> overdue = halt.waits().stream().map(Wait::node).collect(Collectors.toSet());
        List<Turn> turns = progress.turns().stream()
                .map(turn -> overdue.contains(turn.node()) || halt.suspects().contains(turn.replacement())
                        ? turn.flagged(Flag.OVERDUE, true)
                        : turn)
                .toList();
        Progress halted = progress.withTurns(turns, progress.turnsStarted())
                .in(phaseAfter(halt, upgrade), Discreet.line(halt.reason()));
        if (course != null) {
            Leftovers.nameUnanswered(agenda, course);
            List<Ref> harmed = halt.waits().stream()
                    .map(Wait::timer)
                    .filter(timer -> timer.purpose() == Timer.Purpose.HARM)
                    .map(Timer::subject)
                    .toList();
            halted = halted.startingFrom(course.start().withMoved(new MoveRecords(agenda, course).including(harmed)));
        }
        save(agenda, upgrade, halted);
        return lifted && halted.equals(progress);
    }

    private static Phase phaseAfter(Halt halt, Upgrade upgrade) {
        if (halt.cause() != Halt.Cause.PAUSE) {
            return Phase.HALTED;
        }
        Shift shift = upgrade.progress().stage().shift();
        return shift != null
                        && shift.step() == Shift.Step.WAITING
                        && !upgrade.progress().rollingBack()
                ? Phase.WAITING
                : Phase.PAUSED;
    }

    private static void save(Agenda agenda, Upgrade upgrade, Progress next) {
        if (!next.equals(upgrade.progress())) {
            agenda.act(
                    new Action.SaveProgress(upgrade, next),
                    "",
                    upgrade.request().timeouts().node());
        }
    }

    private @Nullable Course courseOf(View view, Upgrade upgrade) {
        Progress.Start start = upgrade.progress().start();
        return start == null ? null : new Course(upgrade, start, Outdated.of(view, upgrade), driver);
    }

    private MovePolicy policyOf(@Nullable Upgrade upgrade) {
        Progress.Start start = upgrade == null ? null : upgrade.progress().start();
        return new MovePolicy(
                Upgrade.ACTOR + name,
                upgrade == null ? Request.Timeouts.DEFAULT : upgrade.request().timeouts(),
                (upgrade == null ? Request.Caution.DEFAULT : upgrade.request().caution()).jobWait(),
                upgrade == null ? new Acceptance(List.of()) : Acceptance.of(upgrade.request()),
                driver.lenient(),
                start == null ? Map.of() : start.missing(),
                false,
                null,
                driver.self());
    }
}
