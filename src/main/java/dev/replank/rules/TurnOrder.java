package dev.replank.rules;

import dev.replank.model.Node;
import dev.replank.model.Role;
import dev.replank.model.View;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The order in which pools, and a pool's nodes, take their turns. */
public final class TurnOrder {
    private TurnOrder() {}

    /** Pools with control plane nodes come first, and those with only API servers second, so that no worker gets ahead of them. */
    public static List<String> ofPools(NavigableMap<String, NavigableSet<Node>> outdated) {
        return outdated.entrySet().stream()
                .sorted(Comparator.comparing(pool -> pool.getValue().stream()
                        .map(Role::of)
                        .min(Comparator.naturalOrder())
                        .orElse(Role.NODE)))
                .map(Map.Entry::getKey)
                .toList();
    }

    /** The first few that are eligible: oldest first, but those with running Jobs last, to give the Jobs time. */
    public static List<Node> first(View view, Iterable<Node> oldestFirst, Predicate<Node> eligible, int count) {
        List<Node> idle = new ArrayList<>();
        List<Node> busy = new ArrayList<>();
        for (Node node : oldestFirst) {
            if (idle.size() >= count) {
                break;
            }
            List<Node> queue = view.runsTasks(node.name()) ? busy : idle;
            if (queue.size() < count && eligible.test(node)) {
                queue.add(node);
            }
        }
        return Stream.concat(idle.stream(), busy.stream()).limit(count).toList();
    }
}
