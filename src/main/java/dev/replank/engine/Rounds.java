package dev.replank.engine;

import dev.replank.model.Action;
import dev.replank.model.Halt;
import dev.replank.model.Lift;
import dev.replank.model.Mark;
import dev.replank.model.Node;
import dev.replank.model.Progress;
import dev.replank.model.Progress.Phase;
import dev.replank.model.Ref;
import dev.replank.model.Shift;
import dev.replank.model.Timer;
import dev.replank.model.Turn;
import dev.replank.model.Turn.Flag;
import dev.replank.model.View;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One pass over a running upgrade: marks, open turns, their pods, the control plane, and any turn that can start. */
final class Rounds {
    /** Keeps the record small. The run's own output names every one. */
    private static final int MOST_FORCED = 200;

    private Rounds() {}

    /** The progress that should be recorded next. */
    static Progress next(Agenda agenda, Course course, Census census, PodMoves moves, NodeMarks marks) {
        Progress progress = course.upgrade().progress();
        boolean steered = marks.steer(course);
        boolean harmed = !new HarmWatch(agenda, course, census).awaitRecovery();
        TurnSteps steps = new TurnSteps(
                agenda,
                course,
                marks,
                new Recovery(agenda, census, course.timeouts().ready(), course.rollingBack()),
                harmed);
        List<Turn> turns = new ArrayList<>(steps.advance());
        Baseline baseline = new Baseline(agenda, course, census, turns);
        Progress next = progress.startingFrom(baseline.revisedFor(steps.drains()));
        Set<String> unskippable = turns.stream()
                .filter(turn -> turn.route().onlyRemoves())
                .map(Turn::node)
                .collect(Collectors.toSet());
        Overruns overruns =
                new Overruns(agenda, census, course.request().caution().onTimeout(), unskippable);
        // A pod that moved before the taints are on might land on a node that is next.
        moves.advance(
                steps.drains(),
                steered && !harmed && next.equals(progress),
                course.turns().stream().anyMatch(Rounds::bringsNode),
                () -> claims(agenda.view(), course),
                overruns);
        turns.replaceAll(turn -> overruns.skips(turn.node()) ? turn.flagged(Flag.SKIPPED, true) : turn);
        next = next.withTurns(turns, progress.turnsStarted()).withForced(forced(agenda, course));
        if (!next.equals(progress)) {
            return next;
        }
        next = nextStage(agenda, course, steered, harmed);
        Progress.Start start = next.start();
        if (start == null || course.rollingBack() || Timer.OfStage.of(next).equals(Timer.OfStage.of(progress))) {
            return next;
        }
        return next.startingFrom(baseline.withoutPastFaults(baseline.withMovesAhead(start, next.turns())));
    }

    /** What may start, now that the open turns have nothing to record. */
    private static Progress nextStage(Agenda agenda, Course course, boolean steered, boolean harmed) {
        Progress progress = course.upgrade().progress();
        Lift lift = progress.openLift();
        boolean paused = course.request().steering().paused();
        Shift shift = course.shift();
        if (harmed && !paused) {
            if (shift != null) {
                new ShiftSteps(agenda, course, shift).watchSoak();
            }
            return progress;
        }
        if (!paused && !course.rollingBack() && !hasReplacedBastions(agenda, course)) {
            return progress;
        }
        Progress lifted = new LiftSteps(agenda, course).advance();
        if (lifted != null) {
            return lifted;
        }
        if (shift != null) {
            return new ShiftSteps(agenda, course, shift).advance(steered);
        }
        boolean remaining = lift == null
                ? course.request().goesByTurns()
                        && !agenda.view().nodesBy(course.outdated()).isEmpty()
                : paused || course.hasOutdatedControlPlane(agenda.view());
        if (remaining && !paused) {
            return new TurnStarts(agenda, course).open();
        }
        if (!progress.turns().isEmpty()) {
            return progress;
        }
        List<String> skipped = agenda.view().nodes().stream()
                .filter(node -> Mark.SKIPPED.holdsFor(node) && course.outdated().includes(node))
                .map(Node::name)
                .toList();
        if (remaining) {
            agenda.halt(Halt.pause("paused"));
        } else if (!skipped.isEmpty()) {
            agenda.halt(Halt.failure("skipped " + String.join(", ", skipped) + ", which could not be drained in time"));
        } else if (!harmed && new HealthGate(agenda, course).passes()) {
            return progress.in(Phase.FINISHING, "");
        }
        return progress;
    }

    private static boolean hasReplacedBastions(Agenda agenda, Course course) {
        Action.Call.Verb verb = Action.Call.Verb.REPLACE_BASTIONS;
        return !course.driver().offers(verb)
                || (Consent.isInWindow(agenda, course) && new Calls(agenda, course).doIfOffered(verb));
    }

    /** Whether the turn will bring a node into service without having to move a pod first. */
    private static boolean bringsNode(Turn turn) {
        return switch (turn.step()) {
            case ADDING, JOINING, UPGRADING, RETURNING -> true;
            case REMOVING, DELETING -> turn.route() == Turn.Route.REMOVE_FIRST;
            case DRAINING, SETTLING, SOAKING -> false;
        };
    }

    /** The pods whose new node may take other drains' pods at any moment, while their own is not yet cordoned. */
    private static List<Inbound.Claim> claims(View view, Course course) {
        List<Inbound.Claim> claims = new ArrayList<>();
        for (Turn turn : course.turns()) {
            Node old = course.oldNode(view, turn);
            Node successor = course.newNode(view, turn);
            if (old != null
                    && !old.cordoned()
                    && !turn.reached(Turn.Step.REMOVING)
                    && turn.route() == Turn.Route.ADD_FIRST
                    && successor != null) {
                view.podsOn(old.name()).stream()
                        .filter(pod -> pod.holdsMachine() && !pod.isTask())
                        .forEach(pod -> claims.add(new Inbound.Claim(pod, old, successor)));
            }
        }
        return claims;
    }

    private static List<Ref> forced(Agenda agenda, Course course) {
        Stream<Ref> deleted = course.turns().stream()
                .flatMap(turn -> agenda.seen().departures(turn.node()).stream())
                .filter(Action.DeletePod.class::isInstance)
                .map(Action::subject);
        return Stream.concat(course.upgrade().progress().forced().stream(), deleted)
                .distinct()
                .limit(MOST_FORCED)
                .toList();
    }
}
