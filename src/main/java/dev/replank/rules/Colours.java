package dev.replank.rules;

import dev.replank.model.Action;
import dev.replank.model.Code;
import dev.replank.model.Finding;
import dev.replank.model.Mark;
import dev.replank.model.Node;
import dev.replank.model.Pod;
import dev.replank.model.Ref;
import dev.replank.model.Request;
import dev.replank.model.Version;
import dev.replank.model.View;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The two pools of a blue-green upgrade. */
public record Colours(Pools pools, String blue, String green) {
    public static Colours of(Request request) {
        String blue = request.scope().pools().get(0);
        return new Colours(
                new Pools(request.scope().poolLabel()), blue, request.green().nameBeside(blue));
    }

    /** The pool's nodes, oldest first. One that was made for green is never blue, whatever its labels say. */
    public List<Node> nodes(View view, String pool) {
        return view.nodesBy(pools).getOrDefault(pool, Collections.emptyNavigableSet()).stream()
                .filter(node -> !pool.equals(blue) || !Mark.DONE.holdsFor(node))
                .toList();
    }

    /** The pods that keep the pool's machines in use. */
    public List<Pod> pods(View view, String pool) {
        return nodes(view, pool).stream()
                .flatMap(node -> view.podsOn(node.name()).stream())
                .filter(Pod::holdsMachine)
                .toList();
    }

    public String other(String pool) {
        return pool.equals(blue) ? green : blue;
    }

    /** What cannot leave the pool. */
    public Pins pins(View view, String pool) {
        return new Pins(view, pools, pool, other(pool));
    }

    /** What keeps an upgrade from beginning with these pools, or null. */
    public @Nullable Finding objection(View view, Request request, Set<Action.Call.Verb> verbs) {
        List<Node> blues = nodes(view, blue);
        List<Node> greens = nodes(view, green);
        Version to = request.target().to();
        if (Stream.concat(blues.stream(), greens.stream())
                .anyMatch(node -> node.isControlPlane() || Pools.managerOf(node) != null)) {
            return blocker(
                    "It or " + blue + " has nodes of the control plane, or nodes that replank cannot drive.",
                    "Use two pools of ordinary workers.");
        }
        if (blues.stream().anyMatch(node -> pools.keyOf(node) == null)) {
            return blocker(
                    "No label names the pools, so its nodes could not be told from those of " + blue + ".",
                    "Label the nodes, and give that label with --pool-label.");
        }
        String key = blues.isEmpty() ? "" : Objects.requireNonNull(pools.keyOf(blues.get(0)));
        if (!request.green().labels().getOrDefault(key, green).equals(green)) {
            return blocker(
                    "--green-label would move its nodes to another pool, as " + key + " names the pools.",
                    "Leave that label out.");
        }
        if (greens.isEmpty() && !verbs.contains(Action.Call.Verb.ADD_NODE)) {
            return blocker(
                    "It has no nodes, and this platform makes none.",
                    "Make it first, or name one that exists with --green.");
        }
        String image = request.target().image();
        for (Node node : greens) {
            if (to != null
                    ? !to.isSatisfiedBy(node.kubelet())
                    : blues.stream().anyMatch(old -> old.kubelet().isNewerThan(node.kubelet()))) {
                return blocker(
                        "It exists, but " + node.name() + " runs " + node.kubelet()
                                + (to != null ? ", not " + to : ", which is older than blue") + ".",
                        "Check --to, or give --green a new name.");
            }
            if (!image.isEmpty() && !node.image().isEmpty() && !node.image().equals(image)) {
                return blocker(
                        "It exists, but " + node.name() + " has the image " + node.image() + ".",
                        "Check --image, or give --green a new name.");
            }
        }
        return null;
    }

    private Finding blocker(String message, String fix) {
        return Finding.blocker(Code.GREEN_POOL, Ref.pool(green), message, fix);
    }
}
