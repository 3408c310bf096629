package dev.replank.engine;

import dev.replank.model.Horizon;
import dev.replank.model.Node;
import dev.replank.model.Progress;
import dev.replank.model.Ref;
import dev.replank.model.Request;
import dev.replank.model.Strategy;
import dev.replank.model.Turn;
import dev.replank.model.Turn.Route;
import dev.replank.model.View;
import dev.replank.rules.Pools;
import dev.replank.rules.TurnOrder;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Opens a turn as soon as a slot is free: one pool at a time, and one control plane node at a time. */
final class TurnStarts {
    private TurnStarts() {}

    /** The recorded turns, and those that may start beside them. */
    static Progress open(View view, Course course) {
        Progress progress = course.upgrade().progress();
        NavigableMap<String, NavigableSet<Node>> outdated = view.nodesBy(course.outdated());
        Progress.Pool pool = currentPool(view, course, outdated);
        NavigableSet<Node> waiting = pool == null ? null : outdated.get(pool.name());
        if (pool == null || waiting == null) {
            return progress;
        }
        List<Route> slots = freeSlots(course, pool);
        List<Turn> turns = new ArrayList<>(progress.turns());
        int number = progress.turnsStarted();
        Iterator<Route> routes = slots.iterator();
        for (Node node : TurnOrder.first(view, waiting, each -> !course.isSpokenFor(each), slots.size())) {
            turns.add(begin(view, course, node, pool.name(), routes.next(), ++number));
        }
        return progress.withTurns(turns, number);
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

    private static Progress.@Nullable Pool currentPool(
            View view, Course course, NavigableMap<String, NavigableSet<Node>> outdated) {
        Predicate<String> due = course.turns().isEmpty()
                ? outdated::containsKey
                : course.turns().get(0).old().pool()::equals;
        for (Progress.Pool pool : course.start().pools()) {
            if (due.test(pool.name())) {
                return pool;
            }
        }
        // A pool that had no outdated node at the start may have been given one since.
        return outdated.entrySet().stream()
                .filter(pool -> due.test(pool.getKey()))
                .findFirst()
                .map(pool -> recordOf(view, course.pools(), pool.getKey(), pool.getValue()))
                .orElse(null);
    }

    private static List<Route> freeSlots(Course course, Progress.Pool pool) {
        Request.Pace pace = course.request().pace();
        int surge = pace.maxSurge().roundedUp(pool.size());
        int unavailable = Math.max(pace.maxUnavailable().roundedDown(pool.size()), surge == 0 ? 1 : 0);
        int surging = (int) course.turns().stream()
                .filter(turn -> turn.route() == Route.ADD_FIRST)
                .count();
        int others = course.turns().size() - surging;
        Route other = pace.strategy() == Strategy.IN_PLACE ? Route.IN_PLACE : Route.REMOVE_FIRST;
        long most = pool.controlPlane() ? 1 : Math.min((long) surge + unavailable, Math.max(1, pool.size()));
        return Stream.concat(
                        Stream.generate(() -> Route.ADD_FIRST).limit(Math.max(0, surge - surging)),
                        Stream.generate(() -> other).limit(Math.max(0, unavailable - others)))
                .limit(Math.max(0, most - course.turns().size()))
                .toList();
    }

    private static Turn begin(View view, Course course, Node node, String pool, Route route, int number) {
        Horizon horizon = route == Route.IN_PLACE ? Horizon.NONE : course.horizonOf(view, pool);
        List<Ref> daemons = Arrival.daemonsOn(view, node).entrySet().stream()
                .filter(daemon -> daemon.getValue().serving())
                .map(Map.Entry::getKey)
                .toList();
        Turn.Machine old = new Turn.Machine(node.name(), node.uid(), pool, node.zone(), node.kubelet(), node.bootId());
        return new Turn(number, old, route, route.steps().get(0), Turn.Successor.after(horizon), daemons, Map.of());
    }

    private static <T> T commonest(Collection<Node> nodes, Function<Node, T> property) {
        Map<T, Integer> counts = new LinkedHashMap<>();
        nodes.forEach(node -> counts.merge(property.apply(node), 1, Integer::sum));
        return Collections.max(counts.entrySet(), Map.Entry.comparingByValue()).getKey();
    }
}
