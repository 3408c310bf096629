package dev.replank.rules;

import dev.replank.model.Action;
import dev.replank.model.Code;
import dev.replank.model.Finding;
import dev.replank.model.Kind;
import dev.replank.model.Mark;
import dev.replank.model.Node;
import dev.replank.model.NodeRule;
import dev.replank.model.Pod;
import dev.replank.model.Ref;
import dev.replank.model.Request;
import dev.replank.model.Requirement;
import dev.replank.model.Version;
import dev.replank.model.View;
import dev.replank.model.Volume;
import dev.replank.model.Workload;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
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

    /** Whether its selector, its affinity or a local volume allows it no node outside the pool. */
    public boolean isPinned(View view, Pod pod, String pool) {
        NodeRule rule = pod.spec().placement().nodes();
        List<Volume> local =
                Fit.volumesOf(view, pod).stream().filter(Volume::local).toList();
        NavigableMap<String, NavigableSet<Node>> all = view.nodesBy(pools);
        return all.containsKey(other(pool))
                && all.entrySet().stream()
                        .filter(each -> !each.getKey().equals(pool))
                        .flatMap(each -> each.getValue().stream())
                        .noneMatch(node -> rule.selects(node)
                                && local.stream()
                                        .allMatch(volume -> volume.affinity().matches(node)));
    }

    /** One warning for each workload that is pinned to the pool, with the way to move it. */
    public List<Finding> pins(View view, String pool) {
        Map<Ref, Finding> pins = new TreeMap<>();
        for (Pod pod : pods(view, pool)) {
            Ref owner = Replicas.ownerOf(view, pod);
            if (pod.active() && !pins.containsKey(owner) && isPinned(view, pod, pool)) {
                pins.put(owner, pin(view, owner, pod, pool));
            }
        }
        return List.copyOf(pins.values());
    }

    private Finding pin(View view, Ref owner, Pod pod, String pool) {
        String stays = "It stays on " + pool + ", because of ";
        if (Fit.volumesOf(view, pod).stream().anyMatch(Volume::local)) {
            return Finding.warning(
                    Code.PINNED,
                    owner,
                    stays + "a local volume.",
                    "Move its data, and give it a volume that " + other(pool) + " can reach.");
        }
        NodeRule rule = pod.spec().placement().nodes();
        Node there =
                Objects.requireNonNull(view.nodesBy(pools).get(other(pool))).first();
        List<String> keys = rule.selector().requirements().stream()
                .filter(wanted -> !wanted.matches(there.labels().get(wanted.key())))
                .map(Requirement::key)
                .toList();
        boolean rolls = view.get(owner) instanceof Workload workload
                && (workload.kind() == Kind.DEPLOYMENT || workload.kind() == Kind.STATEFUL_SET);
        String cause = keys.isEmpty() ? "its node affinity " + rule.affinity() : "its nodeSelector " + rule.selector();
        if (!rolls || keys.isEmpty() || !there.labels().keySet().containsAll(keys)) {
            return Finding.warning(
                    Code.PINNED,
                    owner,
                    stays + cause + ".",
                    pod.isTask()
                            ? "Let it finish."
                            : "Change that, or give the nodes of " + other(pool) + " the labels that it asks for.");
        }
        // The API server admits no name or label that a shell would take for more than a word.
        return Finding.warning(
                Code.PINNED,
                owner,
                stays + cause + ".",
                "To move it: replank migrate " + owner.kind().toLowerCase(Locale.ROOT) + "/" + owner.name() + " -n "
                        + owner.namespace()
                        + keys.stream()
                                .map(key -> " --node-selector " + key + "="
                                        + there.labels().get(key))
                                .collect(Collectors.joining()));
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
        if (greens.isEmpty() && !verbs.contains(Action.Call.Verb.ADD_NODE)) {
            return blocker(
                    "It has no nodes, and this platform makes none.",
                    "Make it first, or name one that exists with --green.");
        }
        return greens.stream()
                .filter(node -> to != null && !to.isSatisfiedBy(node.kubelet()))
                .findFirst()
                .map(node -> blocker(
                        "It exists, but " + node.name() + " runs " + node.kubelet() + ", not " + to + ".",
                        "Check --to, or give --green a new name."))
                .orElse(null);
    }

    private Finding blocker(String message, String fix) {
        return Finding.blocker(Code.GREEN_POOL, Ref.pool(green), message, fix);
    }
}
