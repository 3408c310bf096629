package dev.replank.rules;

import dev.replank.model.Finding;
import dev.replank.model.Green;
import dev.replank.model.Mark;
import dev.replank.model.Node;
import dev.replank.model.Pod;
import dev.replank.model.Progress;
import dev.replank.model.Ref;
import dev.replank.model.Request;
import dev.replank.model.Upgrade;
import dev.replank.model.View;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The pools of a blue-green upgrade: the blue ones, and a green one beside each. */
public record Colours(Pools pools, List<String> blues, Green asked) {

    /** One of the two sets of pools. */
    public enum Side {
        BLUE,
        GREEN;

        public Side other() {
            return this == BLUE ? GREEN : BLUE;
        }
    }

    public static Colours of(Request request, List<String> blues) {
        return new Colours(new Pools(request.scope().poolLabel()), blues, request.green());
    }

    /** For a request that has not begun: each pool with an outdated node is blue. */
    public static Colours of(View view, Request request) {
        return of(
                request,
                List.copyOf(view.nodesBy(Outdated.now(view, request.target(), request.scope()))
                        .keySet()));
    }

    public static Colours of(Upgrade upgrade) {
        Progress.Start start = upgrade.progress().start();
        return of(
                upgrade.request(),
                start == null
                        ? upgrade.request().scope().pools()
                        : start.pools().stream().map(Progress.Pool::name).toList());
    }

    public String greenOf(String blue) {
        return asked.nameBeside(blue);
    }

    public List<String> names(Side side) {
        return side == Side.BLUE ? blues : blues.stream().map(this::greenOf).toList();
    }

    /** The names, for a sentence. */
    public String title(Side side) {
        return String.join(", ", names(side));
    }

    /** The side's nodes, by pool and oldest first. */
    public List<Node> nodes(View view, Side side) {
        return names(side).stream().flatMap(pool -> nodes(view, pool).stream()).toList();
    }

    /** A node that was made for green is never blue, whatever its labels say. */
    public List<Node> nodes(View view, String pool) {
        return view.nodesBy(pools).getOrDefault(pool, Collections.emptyNavigableSet()).stream()
                .filter(node -> !blues.contains(pool) || !Mark.DONE.holdsFor(node))
                .toList();
    }

    /** The pods that keep the side's machines in use. */
    public List<Pod> pods(View view, Side side) {
        return nodes(view, side).stream()
                .flatMap(node -> view.podsOn(node.name()).stream())
                .filter(Pod::holdsMachine)
                .toList();
    }

    /** What cannot leave the pool. */
    public Pins pins(View view, String pool) {
        Side side = blues.contains(pool) ? Side.BLUE : Side.GREEN;
        return new Pins(view, pools, pool, names(side.other()).get(names(side).indexOf(pool)), names(side));
    }

    /** One warning for each thing that cannot leave the side. */
    public List<Finding> pinned(View view, Side side) {
        Map<Ref, Finding> found = new TreeMap<>();
        names(side).forEach(pool -> pins(view, pool).findings().forEach(pin -> found.putIfAbsent(pin.object(), pin)));
        return List.copyOf(found.values());
    }
}
