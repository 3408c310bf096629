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
import dev.replank.model.Turn;
import dev.replank.model.Turn.Route;
import dev.replank.model.Version;
import dev.replank.model.View;
import dev.replank.model.Wait;
import dev.replank.rules.Colours;
import dev.replank.rules.TurnOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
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

    ShiftSteps(Agenda agenda, Course course, Shift shift) {
        this.agenda = agenda;
        this.view = agenda.view();
        this.course = course;
        this.progress = course.upgrade().progress();
        this.shift = shift;
        this.asked = course.request().green();
        this.colours = Colours.of(course.request());
    }

    /** Whether a pod leaves the pool with the others. Those that an adopted green had of its own stay there. */
    static boolean moves(View view, Course course, Pod pod, String pool) {
        return pod.holdsMachine()
                && !Colours.of(course.request()).pins(view, pool).holds(pod)
                && !(course.rollingBack()
                        && pod.meta().created().isBefore(course.upgrade().meta().created()));
    }

    /**
     * The progress that should be recorded next.
     *
     * @param steered whether the nodes have the marks of the present step
     */
    Progress advance(boolean steered) {
        if (shift.removes() && !course.driver().verbs().contains(Action.Call.Verb.REMOVE_NODE)) {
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
        Duration canary = Durations.longer(course.request().caution().canary(), asked.batchSoak());
        return switch (shift.step()) {
            case BUILDING -> build();
            case CANARY -> soak(Step.CANARY_SOAK);
            case BATCH -> soak(Step.BATCH_SOAK);
            case CANARY_SOAK -> new Soak(agenda, course).hasPassed(shift, canary) ? batch() : progress;
            case BATCH_SOAK ->
                without(Mark.VACATED, colours.blue()).isEmpty()
                                || new Soak(agenda, course).hasPassed(shift, asked.batchSoak())
                        ? batch()
                        : progress;
            case WAITING -> await();
            case REMOVING -> remove(colours.blue());
            case LEAVING -> progress.in(Progress.Phase.FINISHING, "");
        };
    }

    private Progress build() {
        if (!Consent.isInWindow(agenda, course)) {
            return progress;
        }
        List<Node> uncopied = shift.made() ? without(Mark.COPIED, colours.blue()) : List.of();
        if (!uncopied.isEmpty()) {
            return open(uncopied, colours.green(), Route.COPY, MOST_TURNS);
        }
        if (!isGreenReady() || !new HealthGate(agenda, course).passes() || !fits()) {
            return progress;
        }
        // A node with no serving pod to move would prove nothing.
        List<Node> blues = new ArrayList<>(ownNodeLast(colours.nodes(view, colours.blue())));
        blues.sort(Comparator.comparing((Node node) -> view.podsOn(node.name()).stream()
                        .noneMatch(pod -> pod.serving() && !pod.isTask() && moves(view, course, pod, colours.blue())))
                .thenComparing(node -> view.runsTasks(node.name())));
        return vacate(blues, 1, Step.CANARY);
    }

    private boolean isGreenReady() {
        List<Node> greens = colours.nodes(view, colours.green());
        List<Ref> late = greens.isEmpty()
                ? List.of(Ref.pool(colours.green()))
                : greens.stream().filter(node -> !node.ready()).map(Node::ref).toList();
        late.forEach(ref -> agenda.await(new Wait(
                "green", "", ref, ref + " to be Ready", course.timeouts().node())));
        return late.isEmpty();
    }

    private boolean fits() {
        Action.Call.Verb verb = Action.Call.Verb.REHEARSE;
        Action.Call call = new Action.Call(
                verb,
                "rehearsal",
                "",
                colours.green(),
                "",
                Version.UNKNOWN,
                "",
                course.timeouts().node());
        return !course.driver().verbs().contains(verb) || new Calls(agenda, course).make(call, "") != null;
    }

    private Progress soak(Step step) {
        return new HealthGate(agenda, course).passes()
                ? progress.shifted(shift.soaking(step, new Soak(agenda, course).restarts()))
                : progress;
    }

    private Progress batch() {
        List<Node> left = ownNodeLast(without(Mark.VACATED, colours.blue()));
        if (left.isEmpty()) {
            return progress.shifted(shift.at(Step.WAITING));
        }
        if (!Consent.isInWindow(agenda, course)) {
            return progress;
        }
        List<Node> blues = colours.nodes(view, colours.blue());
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
                        view, left, node -> !asked.byZone() || node.zone().equals(zone), size),
                size,
                Step.BATCH);
    }

    private Progress vacate(List<Node> nodes, int most, Step step) {
        return nodes.isEmpty() || Consent.isGiven(agenda, course, nodes.get(0), colours.blue())
                ? open(nodes, colours.blue(), Route.VACATE, most).shifted(shift.at(step))
                : progress;
    }

    private Progress await() {
        boolean removes = shift.removes();
        boolean told = course.request().steering().complete();
        List<Finding> pins = colours.pins(view, colours.blue()).findings();
        pins.forEach(agenda::warn);
        boolean empty = pins.isEmpty()
                && (removes || colours.pods(view, colours.blue()).stream().noneMatch(Pod::active));
        if (!empty || (removes && !told && asked.soak().isZero())) {
            agenda.halt(Halt.pause(empty ? "waiting for complete" : "pods remain on " + colours.blue()));
            return progress;
        }
        boolean ready = told
                ? new HealthGate(agenda, course).passes()
                : new Soak(agenda, course).hasPassed(shift, asked.soak());
        return ready && (!removes || Consent.isInWindow(agenda, course))
                ? progress.shifted(shift.at(removes ? Step.REMOVING : Step.LEAVING))
                : progress;
    }

    private Progress back() {
        List<Node> left = new ArrayList<>(without(Mark.VACATED, colours.green()));
        if (!left.isEmpty()) {
            // Until pods that fail on green have been moved, their siblings cannot be.
            left.sort(Comparator.comparing(node ->
                    view.podsOn(node.name()).stream().filter(Pod::holdsMachine).allMatch(Pod::serving)));
            return open(left, colours.green(), Route.VACATE, MOST_TURNS);
        }
        if (!shift.made()) {
            return progress.in(Progress.Phase.FINISHING, "");
        }
        if (!colours.pins(view, colours.green()).findings().isEmpty()) {
            agenda.halt(Halt.failure("pool " + colours.green() + " cannot be removed, as workloads are pinned to it"));
            return progress;
        }
        return remove(colours.green());
    }

    private Progress remove(String pool) {
        // A machine that was made for green may have failed to join it.
        List<Node> left = course.rollingBack()
                ? view.nodes().stream().filter(Mark.DONE::holdsFor).toList()
                : colours.nodes(view, pool);
        if (!left.isEmpty()) {
            return Consent.isInWindow(agenda, course) ? open(left, pool, Route.WITHDRAW, MOST_TURNS) : progress;
        }
        return new HealthGate(agenda, course).passes() ? progress.in(Progress.Phase.FINISHING, "") : progress;
    }

    private Progress open(List<Node> nodes, String pool, Route route, int most) {
        List<Turn> turns = new ArrayList<>();
        int number = progress.turnsStarted();
        for (Node node : nodes.subList(0, Math.min(most, nodes.size()))) {
            turns.add(TurnStarts.begin(view, course, node, pool, route, ++number)
                    .flagged(Turn.Flag.BACK, course.rollingBack()));
        }
        return progress.withTurns(turns, number);
    }

    private List<Node> without(Mark mark, String pool) {
        return colours.nodes(view, pool).stream()
                .filter(node -> !mark.holdsFor(node))
                .toList();
    }

    /** Leaves out the node that replank itself runs on, while there is any other. */
    private List<Node> ownNodeLast(List<Node> nodes) {
        Ref self = course.driver().self();
        return self != null && view.get(self) instanceof Pod own && nodes.size() > 1
                ? nodes.stream().filter(node -> !node.name().equals(own.node())).toList()
                : nodes;
    }
}
