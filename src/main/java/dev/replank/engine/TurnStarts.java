package dev.replank.engine;

import dev.replank.model.Horizon;
import dev.replank.model.Mark;
import dev.replank.model.Node;
import dev.replank.model.NodeGrouping;
import dev.replank.model.Progress;
import dev.replank.model.Ref;
import dev.replank.model.Request;
import dev.replank.model.Ruling;
import dev.replank.model.Strategy;
import dev.replank.model.Turn;
import dev.replank.model.Turn.Flag;
import dev.replank.model.Turn.Route;
import dev.replank.model.View;
import dev.replank.rules.Pools;
import dev.replank.rules.TurnOrder;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Opens a turn as soon as a slot is free. One pool goes at a time; control plane nodes go first; they and a canary go
 * alone; and the node that replank itself runs on goes last of all.
 */
final class TurnStarts {
    /** The nodes that the upgrade has brought up to date, by pool. */
    private record Upgraded(Pools pools) implements NodeGrouping {
        @Override
        public @Nullable String groupOf(Node node) {
            return Mark.DONE.holdsFor(node) ? pools.groupOf(node) : null;
        }
    }

    private final Agenda agenda;
    private final View view;
    private final Course course;
    private final NavigableMap<String, NavigableSet<Node>> outdated;
    private final boolean controlPlaneFirst;

    TurnStarts(Agenda agenda, Course course) {
        this.agenda = agenda;
        this.view = agenda.view();
        this.course = course;
        this.outdated = view.nodesBy(course.outdated());
        this.controlPlaneFirst = !course.rollingBack() && course.hasOutdatedControlPlane(view);
    }

    /** The recorded turns, and those that may start beside them. */
    Progress open() {
        Progress progress = course.upgrade().progress();
        String name = currentPool();
        NavigableSet<Node> waiting = name == null ? null : outdated.get(name);
        if (name == null || waiting == null || !Consent.isInWindow(agenda, course)) {
            return progress;
        }
        Progress.Pool pool = course.start().pool(name);
        if (pool == null) {
            // It had no outdated node at the start, and has been given one since.
            return progress.startingFrom(course.start().with(recordOf(view, course.pools(), name, waiting)));
        }
        if (progress.turns().isEmpty() && !name.equals(progress.stage().pool())) {
            return new HealthGate(agenda, course).passes()
                    ? progress.at(progress.stage().clearedFor(name))
                    : progress;
        }
        boolean canary = needsCanary(name);
        List<Route> slots = freeSlots(pool, canary || pool.controlPlane() || controlPlaneFirst);
        List<Turn> turns = new ArrayList<>(progress.turns());
        int number = progress.turnsStarted();
        Iterator<Route> routes = slots.iterator();
        for (Node node : TurnOrder.first(
                view,
                course.rollingBack() ? ailingFirst(waiting) : waiting,
                each -> !course.isSpokenFor(each) && !mustWait(each),
                slots.size(),
                turns.stream().map(Turn::node).toList())) {
            if (!Consent.isGiven(agenda, course, node, name)) {
                break;
            }
            turns.add(begin(view, course, node, name, routeOf(node, name, routes.next()), ++number)
                    .flagged(Flag.CANARY, canary)
                    .flagged(Flag.BACK, course.rollingBack()));
        }
        return progress.withTurns(turns, number);
    }

    private Route routeOf(Node node, String pool, Route slot) {
        if (Ruling.on(node) == Ruling.SURPLUS && !Mark.DONE.holdsFor(node)) {
            return Route.WITHDRAW;
        }
        return course.isReplacedUnasked(pool) ? Route.REMOVE_FIRST : slot;
    }

    /** The record of a pool as it is now. */
    static Progress.Pool recordOf(View view, Pools pools, String name, Collection<Node> outdated) {
        return new Progress.Pool(
                name,
                view.nodesBy(pools)
                        .getOrDefault(name, Collections.emptyNavigableSet())
                        .size(),
                commonest(outdated, Node::kubelet),
                commonest(outdated, Node::image),
                outdated.stream().anyMatch(Node::isControlPlane));
    }

    /** A rollback takes the pools in reverse, so that here too no worker is ahead of a control plane node. */
    private @Nullable String currentPool() {
        if (!course.turns().isEmpty()) {
            return course.turns().get(0).old().pool();
        }
        List<String> order = new ArrayList<>();
        course.start().pools().forEach(pool -> order.add(pool.name()));
        if (course.rollingBack()) {
            Collections.reverse(order);
            order.sort(
                    Comparator.comparing(name -> outdated.getOrDefault(name, Collections.emptyNavigableSet()).stream()
                            .noneMatch(node -> !node.isControlPlane() && hasAilingPod(node))));
        }
        order.addAll(outdated.keySet());
        return order.stream()
                .filter(name -> outdated.getOrDefault(name, Collections.emptyNavigableSet()).stream()
                        .anyMatch(node -> !mustWait(node)))
                .findFirst()
                .orElse(null);
    }

    /** Until pods that fail on upgraded nodes have been moved, their siblings cannot be. */
    private List<Node> ailingFirst(Collection<Node> nodes) {
        return nodes.stream()
                .sorted(Comparator.comparing(node -> !hasAilingPod(node)))
                .toList();
    }

    private boolean hasAilingPod(Node node) {
        return view.podsOn(node.name()).stream().anyMatch(pod -> pod.holdsMachine() && pod.active() && !pod.serving());
    }

    private boolean mustWait(Node node) {
        if (controlPlaneFirst && !node.isControlPlane()) {
            return true;
        }
        return course.driver().runsOn(node, view)
                && !node.isControlPlane()
                && (outdated.values().stream().mapToInt(Set::size).sum() > 1
                        || !course.turns().isEmpty());
    }

    private boolean needsCanary(String pool) {
        return !course.request().caution().canary().isZero()
                && !course.rollingBack()
                && (course.turns().stream().anyMatch(turn -> turn.is(Flag.CANARY))
                        || !view.nodesBy(new Upgraded(course.pools())).containsKey(pool));
    }

    private List<Route> freeSlots(Progress.Pool pool, boolean alone) {
        Request.Pace pace = course.request().pace();
        int surge = pace.maxSurge().roundedUp(pool.size());
        int unavailable = Math.max(pace.maxUnavailable().roundedDown(pool.size()), surge == 0 ? 1 : 0);
        int surging = (int)
                course.turns().stream().filter(turn -> turn.route().surges()).count();
        int others = course.turns().size() - surging;
        Route other = pace.strategy() == Strategy.IN_PLACE ? Route.IN_PLACE : Route.REMOVE_FIRST;
        long most = alone ? 1 : Math.min((long) surge + unavailable, Math.max(1, pool.size()));
        return Stream.concat(
                        Stream.generate(() -> Route.ADD_FIRST).limit(Math.max(0, surge - surging)),
                        Stream.generate(() -> other).limit(Math.max(0, unavailable - others)))
                .limit(Math.max(0, most - course.turns().size()))
                .toList();
    }

    static Turn begin(View view, Course course, Node node, String pool, Route route, int number) {
        Horizon horizon = !route.steps().contains(Turn.Step.ADDING) ? Horizon.NONE : course.horizonOf(view, pool);
        List<Ref> daemons = Arrival.daemonsOn(view, node).entrySet().stream()
                .filter(daemon -> daemon.getValue().serving())
                .map(Map.Entry::getKey)
                .toList();
        return Turn.begin(number, Turn.Machine.of(node, pool), route, horizon, daemons);
    }

    private static <T> T commonest(Collection<Node> nodes, Function<Node, T> property) {
        Map<T, Integer> counts = new LinkedHashMap<>();
        nodes.forEach(node -> counts.merge(property.apply(node), 1, Integer::sum));
        return Collections.max(counts.entrySet(), Map.Entry.comparingByValue()).getKey();
    }
}
