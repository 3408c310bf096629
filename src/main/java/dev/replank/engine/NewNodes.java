package dev.replank.engine;

import dev.replank.model.Mark;
import dev.replank.model.Node;
import dev.replank.model.Ruling;
import dev.replank.model.Turn;
import dev.replank.model.Version;
import dev.replank.model.View;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Finds a turn's new node where the platform has not named it. An autoscaler adds nodes to the same pools, so a node is
 * claimed only if it can be the one that was asked for.
 */
final class NewNodes {
    private final View view;
    private final Course course;

    NewNodes(View view, Course course) {
        this.view = view;
        this.course = course;
    }

    /** The first node to have joined that can be the turn's own and that no turn has; null if there is none. */
    @Nullable
    Node candidate(Turn turn, Collection<Turn> open) {
        return joined(turn, open).stream()
                .filter(node -> mismatch(turn, node) == null)
                .findFirst()
                .orElse(null);
    }

    /** A clause on a node that has joined and is not taken for the turn's own; empty if none has. */
    String passedOver(Turn turn) {
        return joined(turn, course.turns()).stream()
                .findFirst()
                .map(node -> " (" + node.name() + " has joined, but "
                        + Objects.requireNonNullElse(mismatch(turn, node), "the platform did not name it") + ")")
                .orElse("");
    }

    /**
     * Another node that can be the turn's own just as well as the one that it claimed; null if there is none. Where the
     * version changes there is no such doubt to settle, since a rollback finds either node outdated.
     */
    @Nullable
    Node rival(Turn turn, Collection<Turn> open) {
        Version required = course.goalOf(turn).required();
        boolean sameVersion =
                required == null || required.isSatisfiedBy(turn.old().kubelet());
        return turn.successor().inferred() && sameVersion && open.stream().noneMatch(NewNodes::lacksItsNode)
                ? candidate(turn, open)
                : null;
    }

    private static boolean lacksItsNode(Turn turn) {
        return turn.reached(Turn.Step.ADDING) && !turn.successor().registered();
    }

    /** The nodes that have come to the turn's pool and zone since its request, and that no turn has, oldest first. */
    private List<Node> joined(Turn turn, Collection<Turn> open) {
        List<Node> joined = new ArrayList<>();
        for (Node node : view.nodesBy(course.pools())
                .getOrDefault(turn.old().pool(), Collections.emptyNavigableSet())
                .descendingSet()) {
            if (node.meta().created().isBefore(turn.horizon().newest())) {
                break;
            }
            if (turn.horizon().isNew(node)
                    && !Mark.DONE.holdsFor(node)
                    && (turn.old().zone().isEmpty()
                            || node.zone().equals(turn.old().zone()))
                    && open.stream().noneMatch(other -> has(other, node))) {
                joined.add(0, node);
            }
        }
        return joined;
    }

    /** Why the node cannot be the one that the turn asked for, as a clause; null if it can. */
    private @Nullable String mismatch(Turn turn, Node node) {
        Course.Goal goal = course.goalOf(turn);
        Version required = goal.required();
        if (required != null && !required.isSatisfiedBy(node.kubelet())) {
            return "it runs " + node.kubelet() + ", not " + required;
        }
        if (Ruling.on(node) == Ruling.DUE && !turn.is(Turn.Flag.BACK)) {
            return "its template is outdated";
        }
        boolean otherImage = Ruling.on(node) == Ruling.NONE
                && !node.image().isEmpty()
                && !goal.image().isEmpty()
                && !node.image().equals(goal.image());
        return otherImage ? "it has the image " + node.image() : null;
    }

    /** A machine that is being withdrawn may be known by its name alone. */
    private static boolean has(Turn turn, Node node) {
        Turn.Machine old = turn.old();
        return turn.replacement().equals(node.name())
                || (old.uid().isEmpty()
                        ? old.name().equals(node.name())
                        : old.uid().equals(node.uid()));
    }
}
