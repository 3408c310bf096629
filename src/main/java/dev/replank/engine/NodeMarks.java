package dev.replank.engine;

import dev.replank.model.Action;
import dev.replank.model.Halt;
import dev.replank.model.Mark;
import dev.replank.model.Node;
import dev.replank.model.NodeGrouping;
import dev.replank.model.Pod;
import dev.replank.model.Shift;
import dev.replank.model.Turn;
import dev.replank.model.View;
import dev.replank.rules.Outdated;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Brings each node's taint, cordon and other marks into line with the recorded progress. */
final class NodeMarks {
    /** Keeps a large cluster's first minutes from crowding out other requests. */
    private static final int AT_ONCE = 16;

    /** Well above the patches that one node's turn and its rollback take. */
    private static final int MOST_EDITS = 20;

    private static final String ASTRAY = "astray";

    /** How a node that is not in a turn should be. It is a record, and depends on nothing but the node. */
    interface Rest {
        Node of(Node node);
    }

    private record Tainted(Outdated outdated) implements Rest {
        @Override
        public Node of(Node node) {
            return Mark.set(node, outdated.includes(node) ? lasting(node, Mark.TAINT) : lasting(node));
        }
    }

    private record Astray(Rest rest) implements NodeGrouping {
        @Override
        public @Nullable String groupOf(Node node) {
            return rest.of(node).equals(node) ? null : ASTRAY;
        }
    }

    private record Marked() implements NodeGrouping {
        @Override
        public @Nullable String groupOf(Node node) {
            return Mark.on(node).isEmpty() ? null : ASTRAY;
        }
    }

    private final Agenda agenda;
    private final View view;
    private final Duration limit;
    private final List<Node> astray = new ArrayList<>();

    NodeMarks(Agenda agenda, Duration limit) {
        this.agenda = agenda;
        this.view = agenda.view();
        this.limit = limit;
    }

    /** Marks the nodes that are not in a turn. Says whether that is done. */
    boolean steer(Course course) {
        Shift shift = course.shift();
        Rest rest = shift == null ? new Tainted(course.outdated()) : Posture.of(course, shift);
        return setAll(new Astray(rest), node -> course.isSpokenFor(node) ? node : rest.of(node));
    }

    /** Says whether no mark is left. */
    boolean liftAll() {
        return setAll(new Marked(), node -> Mark.set(node, Set.of()));
    }

    /** Gives the nodes that the last run skipped another chance. Says whether that is done. */
    boolean forgetSkips() {
        return setAll(new Marked(), node -> {
            Set<Mark> marks = Mark.on(node);
            return marks.remove(Mark.SKIPPED) ? Mark.set(node, marks) : node;
        });
    }

    /** With no record to go by, any drained node may be one whose machine is going down, so it keeps its cordon. */
    boolean liftFromNodesInUse() {
        return setAll(new Marked(), node -> {
            boolean drained =
                    node.cordoned() && view.podsOn(node.name()).stream().noneMatch(Pod::holdsMachine);
            return Mark.set(node, drained ? Set.of(Mark.CORDON) : Set.of());
        });
    }

    /**
     * Gives the cluster its capacity back. Two kinds of node stay or become cordoned: one whose machine may be going
     * down, and a new one that the halt points at. Says whether that is done.
     */
    boolean standDown(Course course, Halt halt) {
        Set<String> cordoned = new TreeSet<>();
        for (Turn turn : course.turns()) {
            boolean goingDown = turn.reached(Turn.Step.REMOVING)
                    || turn.route().onlyRemoves()
                    || (turn.reached(Turn.Step.UPGRADING) && !turn.reached(Turn.Step.SETTLING));
            if (goingDown && course.oldNode(view, turn) != null) {
                cordoned.add(turn.node());
            }
        }
        boolean done = true;
        for (String name : halt.suspects()) {
            Node node = view.node(name);
            boolean replacement =
                    course.turns().stream().anyMatch(turn -> turn.replacement().equals(name));
            if (node != null && (replacement || Mark.DONE.holdsFor(node))) {
                cordoned.add(name);
                done &= set(node, Mark.set(node, keptOut(node)), "");
            }
        }
        return setAll(
                        new Marked(),
                        node -> Mark.set(
                                node, cordoned.contains(node.name()) ? keptOut(node) : stoodDown(course, node)))
                && done;
    }

    /** Says whether the node is as wanted already. */
    boolean set(Node node, Node wanted, String turn) {
        if (wanted.cordoned()
                && !node.cordoned()
                && Mark.on(node).contains(Mark.CORDON)
                && agenda.timesDone(Action.EditNode.class, node) >= MOST_EDITS) {
            agenda.halt(Halt.failure("something keeps uncordoning " + node.ref() + ". Stop that, and carry on"));
        }
        if (!wanted.equals(node)) {
            agenda.act(new Action.EditNode(node, wanted), turn, limit);
            return false;
        }
        return !agenda.seen().isUnderWay(Action.keyOf(Action.EditNode.class, node));
    }

    /** The nodes that this decision has found with the wrong marks. */
    List<Node> astray() {
        return List.copyOf(astray);
    }

    private boolean setAll(NodeGrouping grouping, UnaryOperator<Node> wanted) {
        int pending = 0;
        for (Node node : view.nodesBy(grouping).getOrDefault(ASTRAY, Collections.emptyNavigableSet())) {
            Node changed = wanted.apply(node);
            if (!changed.equals(node)) {
                astray.add(node);
                if (pending < AT_ONCE && !set(node, changed, "")) {
                    pending++;
                }
                // Only a run that is stopping has to name them all.
                if (pending == AT_ONCE && agenda.seen().halt() == null) {
                    break;
                }
            }
        }
        return pending == 0;
    }

    /** A node that stays cordoned also stays out of load balancers, and safe from the autoscaler. */
    private static Set<Mark> keptOut(Node node) {
        Set<Mark> wanted = Mark.on(node);
        wanted.remove(Mark.TAINT);
        wanted.add(Mark.CORDON);
        return wanted;
    }

    /** Both colours stay safe from the autoscaler, and the nodes that pods have left stay closed to them. */
    private static Set<Mark> stoodDown(Course course, Node node) {
        Shift shift = course.shift();
        if (shift == null) {
            return lasting(node);
        }
        if (Mark.RETIRED.holdsFor(node)) {
            return keptOut(node);
        }
        Set<Mark> wanted = Mark.on(node);
        wanted.remove(Mark.TAINT);
        wanted.remove(Mark.UNBALANCE);
        if (!wanted.contains(Mark.VACATED)) {
            wanted.remove(Mark.CORDON);
        }
        return wanted;
    }

    /** These marks, and those on the node that record what became of it. */
    static Set<Mark> lasting(Node node, Mark... marks) {
        Set<Mark> wanted = Mark.on(node);
        wanted.retainAll(Set.of(Mark.DONE, Mark.SKIPPED, Mark.COPIED, Mark.VACATED, Mark.RETIRED));
        Collections.addAll(wanted, marks);
        return wanted;
    }
}
