package dev.replank.engine;

import dev.replank.model.Action;
import dev.replank.model.Durations;
import dev.replank.model.Finding;
import dev.replank.model.Green;
import dev.replank.model.Halt;
import dev.replank.model.Mark;
import dev.replank.model.Node;
import dev.replank.model.Pod;
import dev.replank.model.Progress;
import dev.replank.model.Ref;
import dev.replank.model.Shift;
import dev.replank.model.Shift.Step;
import dev.replank.model.Timer;
import dev.replank.model.Turn;
import dev.replank.model.Turn.Route;
import dev.replank.model.Version;
import dev.replank.model.View;
import dev.replank.model.Wait;
import dev.replank.rules.Colours;
import dev.replank.rules.Colours.Side;
import dev.replank.rules.TurnOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Blue-green: builds green, moves one node's pods and then the rest in batches, waits, and removes blue. A rollback
 * moves every pod back at once and removes the green that was made. Each node's part is an ordinary turn, and its marks
 * say which it has had.
 */
final class ShiftSteps {
    /** Keeps the record small. */
    private static final int MOST_TURNS = 100;

    private final Agenda agenda;
    private final View view;
    private final Course course;
    private final Progress progress;
    private final Shift shift;
    private final Green asked;
    private final Colours colours;
    private final PoolCalls wholePools;

    ShiftSteps(Agenda agenda, Course course, Shift shift) {
        this.agenda = agenda;
        this.view = agenda.view();
        this.course = course;
        this.progress = course.upgrade().progress();
        this.shift = shift;
        this.asked = course.request().green();
        this.colours = Colours.of(course.upgrade());
        this.wholePools = new PoolCalls(agenda, course);
    }

    /** Whether a pod leaves the pool with the others. Those that an adopted green had of its own stay there. */
    static boolean moves(View view, Course course, Pod pod, String pool) {
        return pod.holdsMachine()
                && !Colours.of(course.upgrade()).pins(view, pool).holds(pod)
                && !(course.rollingBack()
                        && pod.meta().created().isBefore(course.upgrade().meta().created()));
    }

    /**
     * The progress that should be recorded next.
     *
     * @param steered whether the nodes have the marks of the present step
     */
    Progress advance(boolean steered) {
        if (shift.removes() && !course.driver().removesMachines()) {
            agenda.halt(Halt.failure(
                    "this upgrade began with a platform that removes machines. Give it that one, not --platform none"));
            return progress;
        }
        if (!steered) {
            return progress;
        }
        if (course.request().steering().paused()) {
            if (progress.turns().isEmpty()) {
                agenda.halt(Halt.pause("paused"));
            }
            return progress;
        }
        if (!progress.turns().isEmpty()) {
            return progress;
        }
        if (course.rollingBack()) {
            return back();
        }

        return switch (shift.step()) {
            case BUILDING -> build();
            case CANARY -> soak(Step.CANARY_SOAK);
            case BATCH -> soak(Step.BATCH_SOAK);
            case CANARY_SOAK -> watchSoak() ? batch() : progress;
            case BATCH_SOAK -> without(Mark.VACATED, Side.BLUE).isEmpty() || watchSoak() ? batch() : progress;
            case WAITING -> await();
            case REMOVING -> remove(Side.BLUE);
            case LEAVING -> progress.in(Progress.Phase.FINISHING, "");
        };
    }

    /** Keeps the present step's soak going, if it has one, and says whether that has passed. */
    boolean watchSoak() {
        Duration time = switch (shift.step()) {
            case CANARY_SOAK -> Durations.longer(course.request().caution().canary(), asked.batchSoak());
            case BATCH_SOAK -> asked.batchSoak();
            case WAITING -> course.request().steering().complete() ? Duration.ZERO : asked.soak();
            default -> Duration.ZERO;
        };
        return new Soak(agenda, course).hasPassed(shift, time);
    }

    private Progress build() {
        if (!Consent.isInWindow(agenda, course)) {
            return progress;
        }
        if (shift.made() && !wholePools.areOffered()) {
            List<Node> uncopied = without(Mark.COPIED, Side.BLUE);
            if (!uncopied.isEmpty()) {
                return open(uncopied, node -> colours.greenOf(poolOf(node)), Route.COPY, MOST_TURNS);
            }
        } else if (shift.made() && !wholePools.haveMadeGreen()) {
            return progress;
        }
        if (!isGreenReady() || !new HealthGate(agenda, course).passes() || !fits()) {
            return progress;
        }
        // A node with no serving pod to move would prove nothing.
        List<Node> blues = new ArrayList<>(ownNodeLast(colours.nodes(view, Side.BLUE)));
        blues.sort(Comparator.comparing((Node node) -> view.podsOn(node.name()).stream()
                        .noneMatch(pod -> pod.serving() && !pod.isTask() && moves(view, course, pod, poolOf(node))))
                .thenComparing(node -> view.runsTasks(node.name())));
        return vacate(blues, 1, Step.CANARY);
    }

    private boolean isGreenReady() {
        List<Ref> late = new ArrayList<>();
        for (String green : colours.names(Side.GREEN)) {
            List<Node> nodes = colours.nodes(view, green);
            if (nodes.isEmpty()) {
                late.add(Ref.pool(green));
            }
            nodes.stream().filter(node -> !node.ready()).map(Node::ref).forEach(late::add);
        }
        Timer timer = course.timer(Timer.Purpose.NODE_READY, course.upgrade().ref());
        if (late.isEmpty()) {
            agenda.cancel(timer);
        }
        late.forEach(ref -> agenda.await(
                new Wait(timer, "", ref, ref + " to be Ready", course.timeouts().node())));
        return late.isEmpty();
    }

    private boolean fits() {
        Action.Call.Verb verb = Action.Call.Verb.REHEARSE;
        Action.Call call = new Action.Call(
                verb,
                "rehearsal",
                "",
                colours.title(Side.GREEN),
                "",
                Version.UNKNOWN,
                "",
                course.timeouts().node());
        return !course.driver().offers(verb) || new Calls(agenda, course).make(call, "") != null;
    }

    private Progress soak(Step step) {
        return new HealthGate(agenda, course).passes()
                ? progress.shifted(shift.soaking(step, new Soak(agenda, course).restarts()))
                : progress;
    }

    private Progress batch() {
        List<Node> left = ownNodeLast(without(Mark.VACATED, Side.BLUE));
        if (left.isEmpty()) {
            return progress.shifted(shift.at(Step.WAITING));
        }
        if (!Consent.isInWindow(agenda, course)) {
            return progress;
        }
        List<Node> blues = colours.nodes(view, Side.BLUE);
        // A zone that has been begun is finished first.
        Set<String> begun =
                blues.stream().filter(Mark.VACATED::holdsFor).map(Node::zone).collect(Collectors.toSet());
        String zone = left.stream()
                .map(Node::zone)
                .min(Comparator.comparing((String each) -> !begun.contains(each))
                        .thenComparing(each -> each))
                .orElseThrow();
        int size = Math.min(MOST_TURNS, asked.batch().roundedUp(blues.size()));
        return vacate(
                TurnOrder.first(
                        view, left, node -> !asked.byZone() || node.zone().equals(zone), size, List.of()),
                size,
                Step.BATCH);
    }

    private Progress vacate(List<Node> nodes, int most, Step step) {
        return nodes.isEmpty() || Consent.isGiven(agenda, course, nodes.get(0), poolOf(nodes.get(0)))
                ? open(nodes, this::poolOf, Route.VACATE, most).shifted(shift.at(step))
                : progress;
    }

    private Progress await() {
        boolean removes = shift.removes();
        boolean told = course.request().steering().complete();
        List<Finding> pins = colours.pinned(view, Side.BLUE);
        pins.forEach(agenda::warn);
        boolean empty = pins.isEmpty()
                && (removes || colours.pods(view, Side.BLUE).stream().noneMatch(Pod::active));
        if (!empty || (removes && !told && asked.soak().isZero())) {
            agenda.halt(Halt.pause(empty ? "waiting for complete" : "pods remain on " + colours.title(Side.BLUE)));
            return progress;
        }
        // A soak overlooks pods that are starting, and the gate does not.
        return watchSoak()
                        && (!removes || Consent.isInWindow(agenda, course))
                        && new HealthGate(agenda, course).passes()
                ? progress.shifted(shift.at(removes ? Step.REMOVING : Step.LEAVING))
                : progress;
    }

    private Progress back() {
        List<Node> left = new ArrayList<>(without(Mark.VACATED, Side.GREEN));
        if (!left.isEmpty()) {
            // Until pods that fail on green have been moved, their siblings cannot be.
            left.sort(Comparator.comparing(node ->
                    view.podsOn(node.name()).stream().filter(Pod::holdsMachine).allMatch(Pod::serving)));
            return open(left, this::poolOf, Route.VACATE, MOST_TURNS);
        }
        if (!shift.made()) {
            return progress.in(Progress.Phase.FINISHING, "");
        }
        if (!colours.pinned(view, Side.GREEN).isEmpty()) {
            agenda.halt(Halt.failure(
                    "pool " + colours.title(Side.GREEN) + " cannot be removed, as workloads are pinned to it"));
            return progress;
        }
        return remove(Side.GREEN);
    }

    private Progress remove(Side side) {
        // A machine that was made for green may have failed to join it.
        boolean whole = wholePools.areOffered();
        List<Node> left = course.rollingBack() && !whole
                ? view.nodes().stream().filter(Mark.DONE::holdsFor).toList()
                : colours.nodes(view, side).stream()
                        .filter(node -> !whole || !wholePools.isRetired(node))
                        .toList();
        if (!left.isEmpty()) {
            return Consent.isInWindow(agenda, course)
                    ? open(left, this::poolOf, whole ? Route.RETIRE : Route.WITHDRAW, MOST_TURNS)
                    : progress;
        }
        if (whole && !wholePools.haveRemoved(side)) {
            return progress;
        }
        return new HealthGate(agenda, course).passes() ? progress.in(Progress.Phase.FINISHING, "") : progress;
    }

    private Progress open(List<Node> nodes, Function<Node, String> pool, Route route, int most) {
        List<Turn> turns = new ArrayList<>();
        int number = progress.turnsStarted();
        for (Node node : nodes.subList(0, Math.min(most, nodes.size()))) {
            turns.add(TurnStarts.begin(view, course, node, pool.apply(node), route, ++number)
                    .flagged(Turn.Flag.BACK, course.rollingBack()));
        }
        return progress.withTurns(turns, number);
    }

    private String poolOf(Node node) {
        return colours.pools().groupOf(node);
    }

    private List<Node> without(Mark mark, Side side) {
        return colours.nodes(view, side).stream()
                .filter(node -> !mark.holdsFor(node))
                .toList();
    }

    /** Leaves out the node that replank itself runs on, while there is any other. */
    private List<Node> ownNodeLast(List<Node> nodes) {
        return nodes.size() > 1
                ? nodes.stream()
                        .filter(node -> !course.driver().runsOn(node, view))
                        .toList()
                : nodes;
    }
}
