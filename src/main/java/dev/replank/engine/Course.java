package dev.replank.engine;

import dev.replank.model.Action;
import dev.replank.model.Action.Call.Verb;
import dev.replank.model.Durations;
import dev.replank.model.Horizon;
import dev.replank.model.Mark;
import dev.replank.model.Node;
import dev.replank.model.Progress;
import dev.replank.model.Ref;
import dev.replank.model.Request;
import dev.replank.model.Ruling;
import dev.replank.model.Shift;
import dev.replank.model.Timer;
import dev.replank.model.Turn;
import dev.replank.model.Upgrade;
import dev.replank.model.Version;
import dev.replank.model.View;
import dev.replank.model.Wait;
import dev.replank.model.Words;
import dev.replank.rules.Colours;
import dev.replank.rules.ControlPlanes;
import dev.replank.rules.Outdated;
import dev.replank.rules.Pools;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** An upgrade that has started, with what follows from its request. */
record Course(Upgrade upgrade, Progress.Start start, Outdated outdated, Driver driver) {
    /**
     * What a turn brings its node to.
     *
     * @param version what the platform is asked for
     * @param required what the node must then report; null for anything
     * @param image empty for the platform's choice
     */
    record Goal(Version version, @Nullable Version required, String image) {}

    Request request() {
        return upgrade.request();
    }

    Request.Timeouts timeouts() {
        return request().timeouts();
    }

    List<Turn> turns() {
        return upgrade.progress().turns();
    }

    boolean rollingBack() {
        return upgrade.progress().rollingBack();
    }

    @Nullable
    Shift shift() {
        return upgrade.progress().stage().shift();
    }

    /** A timer that lasts for the present stage. */
    Timer timer(Timer.Purpose purpose, Ref subject) {
        return Timer.OfStage.of(upgrade.progress()).timer(purpose, subject);
    }

    /** Whether the timer's owner is a stage or a turn's step that the upgrade has left. */
    boolean hasOutlived(Timer timer) {
        return timer.holder() instanceof Timer.OfTurn step
                ? turns().stream()
                        .noneMatch(turn -> turn.number() == step.number()
                                && Timer.OfTurn.of(turn).equals(step))
                : timer.holder() instanceof Timer.OfStage stage && !stage.equals(Timer.OfStage.of(upgrade.progress()));
    }

    Pools pools() {
        return new Pools(request().scope().poolLabel());
    }

    Goal goalOf(Turn turn) {
        if (!turn.is(Turn.Flag.BACK)) {
            Request.Target target = request().target();
            return new Goal(
                    Objects.requireNonNullElse(start.version(), turn.old().kubelet()), target.to(), target.image());
        }
        Progress.Pool pool = start.pool(turn.old().pool());
        Version version = pool == null ? turn.old().kubelet() : pool.version();
        String image = request().steering().rollbackImage();
        return new Goal(version, version.withoutSuffix(), image.isEmpty() && pool != null ? pool.image() : image);
    }

    /** The request to the platform for one step of a turn. Its id depends only on what is recorded. */
    Action.Call call(Verb verb, Turn turn) {
        boolean aboutNew = verb == Verb.CHECK && !turn.replacement().isEmpty();
        return call(verb, turn, aboutNew ? turn.replacement() : turn.node(), Words.of(verb));
    }

    /** A request about the control plane, or the cluster as a whole. */
    Action.Call call(Verb verb) {
        return new Action.Call(
                verb,
                upgrade.uid() + "-" + Words.of(verb),
                "",
                "",
                "",
                Objects.requireNonNullElse(start.version(), Version.UNKNOWN),
                "",
                verb.isGate() ? timeouts().node() : timeouts().controlPlane());
    }

    /** A request about a whole pool, or its green counterpart. Green's making and unmaking share an id. */
    Action.Call call(Verb verb, Progress.Pool pool, boolean green) {
        String name = green ? Colours.of(upgrade).greenOf(pool.name()) : pool.name();
        Duration limit = verb == Verb.ROLL_POOL
                ? Durations.shorter(
                        Wait.UNLIMITED,
                        timeouts().node().plus(timeouts().drain()).multipliedBy(pool.size()))
                : timeouts().controlPlane();
        return new Action.Call(
                verb,
                upgrade.uid() + "-pool-" + name,
                "",
                name,
                "",
                Objects.requireNonNullElse(start.version(), pool.version()),
                request().target().image(),
                limit,
                false,
                green ? pool.name() : "");
    }

    /** Makes sure that a new machine whose node has vanished is gone too. */
    Action.Call discard(Turn turn) {
        return call(Verb.REMOVE_NODE, turn, turn.replacement(), "discard");
    }

    /** Asks the user whether a node's turn may begin. */
    Action.Call confirmation(Node node, String pool) {
        return new Action.Call(
                Verb.CONFIRM, node.uid(), node.name(), pool, node.zone(), node.kubelet(), "", Wait.UNLIMITED);
    }

    /** Tells the pool's nodes of this moment from those to come. */
    Horizon horizonOf(View view, String pool) {
        if (shift() != null) {
            // Green may have no node yet.
            return Horizon.after(view.nodes().stream()
                    .sorted(Comparator.comparing((Node node) -> node.meta().created())
                            .reversed())
                    .toList());
        }
        return Horizon.after(view.nodesBy(pools())
                .getOrDefault(pool, Collections.emptyNavigableSet())
                .descendingSet());
    }

    /** The turn's own node, which may have registered afresh; null once it has gone. */
    @Nullable
    Node oldNode(View view, Turn turn) {
        Node node = view.node(turn.node());
        if (node == null || node.uid().equals(turn.old().uid())) {
            return node;
        }
        // Once the machine is removed, the name may pass to another.
        boolean passedOn = turn.reached(Turn.Step.DELETING) && !turn.old().uid().isEmpty();
        boolean succeeded = turn.route() == Turn.Route.REMOVE_FIRST && turn.reached(Turn.Step.ADDING);
        return passedOn || succeeded || turn.replacement().equals(node.name()) ? null : node;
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

    /** Whether a node that the platform named for the turn was there before, or is another turn's. */
    boolean isNotNew(View view, String name, Turn turn, Collection<Turn> open) {
        Node named = view.node(name);
        return (named != null && !turn.horizon().isNew(named) && !isSpare(named))
                || (!name.isEmpty()
                        && open.stream().anyMatch(other -> other.replacement().equals(name)));
    }

    /** A platform may have to add a machine in each zone at once, and keeps those for the turns to come. */
    private boolean isSpare(Node node) {
        return Ruling.on(node) == Ruling.CURRENT
                && !node.meta().created().isBefore(upgrade.meta().created())
                && !Mark.DONE.holdsFor(node)
                && !outdated.includes(node);
    }

    /** Whether the platform ends the pool's machines before it starts their successors, and does that unasked. */
    boolean isReplacedUnasked(String pool) {
        Progress.Pool record = start.pool(pool);
        return record != null && record.controlPlane() && driver.offers(Verb.REPLACE_CONTROL_PLANE_NODE);
    }

    /** Whether a control plane node has yet to have its turn. */
    boolean hasOutdatedControlPlane(View view) {
        return ControlPlanes.nodes(view).stream().anyMatch(node -> outdated.groupOf(node) != null);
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

    private Action.Call call(Verb verb, Turn turn, String node, String purpose) {
        Goal goal = goalOf(turn);
        Duration limit = verb.isGate()
                ? Durations.shorter(timeouts().node(), timeouts().drain())
                : verb == Verb.UPGRADE_CONTROL_PLANE
                        ? timeouts().controlPlane()
                        : timeouts().node();
        String id = upgrade.uid() + "-" + turn.number() + "-" + turn.successor().attempt() + "-" + purpose;
        return new Action.Call(
                verb,
                id,
                node,
                turn.old().pool(),
                turn.old().zone(),
                goal.version(),
                goal.image(),
                limit,
                turn.route().surges(),
                "");
    }
}
