package dev.replank.engine;

import dev.replank.model.Action;
import dev.replank.model.Horizon;
import dev.replank.model.Node;
import dev.replank.model.Progress;
import dev.replank.model.Request;
import dev.replank.model.Turn;
import dev.replank.model.Upgrade;
import dev.replank.model.View;
import dev.replank.model.Words;
import dev.replank.rules.Outdated;
import dev.replank.rules.Pools;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** An upgrade that has started, with what follows from its request. */
record Course(Upgrade upgrade, Progress.Start start, Outdated outdated) {
    Request request() {
        return upgrade.request();
    }

    Request.Timeouts timeouts() {
        return request().timeouts();
    }

    List<Turn> turns() {
        return upgrade.progress().turns();
    }

    Pools pools() {
        return new Pools(request().scope().poolLabel());
    }

    /** The request to the platform for one step of a turn. Its id depends only on what is recorded. */
    Action.Call call(Action.Call.Verb verb, Turn turn) {
        return call(verb, turn, turn.node(), Words.of(verb));
    }

    /** Makes sure that a new machine whose node has vanished is gone too. */
    Action.Call discard(Turn turn) {
        return call(Action.Call.Verb.REMOVE_NODE, turn, turn.replacement(), "discard");
    }

    /** Tells the pool's nodes of this moment from those to come. */
    Horizon horizonOf(View view, String pool) {
        return Horizon.after(view.nodesBy(pools())
                .getOrDefault(pool, Collections.emptyNavigableSet())
                .descendingSet());
    }

    private Action.Call call(Action.Call.Verb verb, Turn turn, String node, String purpose) {
        Turn.Machine old = turn.old();
        return new Action.Call(
                verb,
                upgrade.uid() + "-" + turn.number() + "-" + turn.successor().attempt() + "-" + purpose,
                node,
                old.pool(),
                old.zone(),
                Objects.requireNonNullElse(start.version(), old.kubelet()),
                request().target().image(),
                timeouts().node());
    }

    /** The turn's own node, which may have registered afresh; null once it has gone. */
    @Nullable
    Node oldNode(View view, Turn turn) {
        Node node = view.node(turn.node());
        if (node == null || node.uid().equals(turn.old().uid())) {
            return node;
        }
        // Once the machine is removed, the name may pass to another.
        return turn.reached(Turn.Step.DELETING) || turn.replacement().equals(node.name()) ? null : node;
    }

    /** The node that takes over; null until it has registered. */
    @Nullable
    Node newNode(View view, Turn turn) {
        if (turn.route() == Turn.Route.IN_PLACE) {
            return turn.reached(Turn.Step.RETURNING) ? view.node(turn.node()) : null;
        }
        Node node = view.node(turn.replacement());
        return node != null && !node.uid().equals(turn.old().uid()) ? node : null;
    }

    /** Whether an open turn has this node, or may turn out to have made it. */
    boolean isSpokenFor(Node node) {
        for (Turn turn : turns()) {
            boolean unnamed = turn.replacement().isEmpty() && turn.reached(Turn.Step.ADDING);
            if (turn.node().equals(node.name())
                    || turn.replacement().equals(node.name())
                    || (unnamed && turn.horizon().isNew(node))) {
                return true;
            }
        }
        return false;
    }
}
