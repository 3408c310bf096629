package dev.replank.plan;

import dev.replank.engine.DrainEngine;
import dev.replank.engine.DrainRequest;
import dev.replank.loop.Loop;
import dev.replank.model.Event;
import dev.replank.model.Finding;
import dev.replank.model.Halt;
import dev.replank.model.Node;
import dev.replank.model.Ref;
import dev.replank.model.View;
import dev.replank.model.Wait;
import dev.replank.plan.world.ModelCluster;
import dev.replank.plan.world.ModelWorld;
import dev.replank.rules.Downtime;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * What {@code drain} would come to, by its own engine on a model of the cluster.
 *
 * @param findings what it would warn of or stop at, one for each code and object
 * @param down the workloads that it would leave with no ready pod
 */
public record DrainRehearsal(List<Finding> findings, List<Ref> down) {
    /** The user's timeouts are for real pods, and may be unlimited. */
    private static final Duration PATIENCE = Duration.ofHours(1);

    /** All the nodes are cordoned first, and then those that have a request are emptied in turn. */
    public static DrainRehearsal of(View snapshot, List<Node> nodes, List<DrainRequest> requests, Instant now) {
        ModelCluster cluster = new ModelCluster(snapshot, nodes.get(0).kubelet(), now, new Assumptions(snapshot, now));
        nodes.stream()
                .map(node -> snapshot.node(node.name()))
                .filter(Objects::nonNull)
                .forEach(node -> cluster.state().put(node.withCordon(true)));
        Map<List<Object>, Finding> found = new LinkedHashMap<>();
        Consumer<Finding> note = finding -> found.putIfAbsent(List.of(finding.code(), finding.object()), finding);
        Consumer<Event> listener = event -> {
            if (event instanceof Event.Warned warned) {
                note.accept(warned.finding());
            }
        };
        ModelWorld world = new ModelWorld(cluster);
        for (DrainRequest request : requests) {
            Halt halt = new Loop(world, world.store(), listener)
                    .run(new DrainEngine(request.within(PATIENCE), world.store()))
                    .halt();
            if (halt != null) {
                halt.waits().stream()
                        .map(Wait::finding)
                        .filter(Objects::nonNull)
                        .forEach(note);
            }
        }
        List<String> drained = requests.stream().map(DrainRequest::node).toList();
        return new DrainRehearsal(
                List.copyOf(found.values()),
                Downtime.downAmong(cluster.state().view(), Downtime.servedFrom(snapshot, drained)));
    }
}
