package dev.replank.engine;

import dev.replank.model.Ending;
import dev.replank.model.Halt;
import dev.replank.model.Kind;
import dev.replank.model.Mark;
import dev.replank.model.Node;
import dev.replank.model.Pod;
import dev.replank.model.Release;
import dev.replank.model.Timer;
import dev.replank.model.View;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Settles what a replank that has gone left behind, with no {@code Upgrade} and no Lease. Each chosen pod is handed back
 * where that is safe, and is otherwise evicted once its workload is whole without it. The run ends when none is left,
 * or halts and names the rest.
 */
public final class RepairEngine implements Engine {
    /** The kinds that it must be able to read. */
    public static final Set<Kind> KINDS = Collections.unmodifiableSet(
            EnumSet.of(Kind.NODE, Kind.POD, Kind.DEPLOYMENT, Kind.REPLICA_SET, Kind.BUDGET));

    /** The chosen pods' releases, by UID. */
    private final Map<String, @Nullable Release> chosen;

    private final List<Node> marked;
    private final Duration limit;

    private RepairEngine(Map<String, @Nullable Release> chosen, List<Node> marked, Duration limit) {
        this.chosen = chosen;
        this.marked = marked;
        this.limit = limit;
    }

    /** For these pods and for the marks on these nodes, each only while it is as it was seen. */
    public static RepairEngine of(List<Pod> pods, List<Node> marked, Duration limit) {
        Map<String, @Nullable Release> releases = new HashMap<>();
        pods.forEach(pod -> releases.put(pod.uid(), Release.of(pod)));
        return new RepairEngine(releases, marked, limit);
    }

    /** The marks that stay on a node. No record says whether an empty or unready node's machine is going down. */
    public static Set<Mark> marksToKeep(View view, Node node) {
        boolean inUse = node.ready() && view.podsOn(node.name()).stream().anyMatch(Pod::holdsMachine);
        Set<Mark> kept = Mark.on(node);
        kept.retainAll(node.cordoned() && !inUse ? Set.of(Mark.CORDON, Mark.UNBALANCE) : Set.of());
        return kept;
    }

    private List<Pod> pods(View view) {
        return view.releasedPods().stream()
                .filter(pod -> {
                    Release release = Release.of(pod);
                    return release != null && release.equals(chosen.get(pod.uid()));
                })
                .toList();
    }

    @Override
    public Decision decide(View view, Observations seen, Instant now) {
        Agenda agenda = new Agenda(view, seen, now);
        Census census = new Census(agenda, Map.of());
        List<Pod> pods = pods(view);
        Halt halt = seen.halt();
        if (halt != null) {
            return agenda.isIdle() || halt.cause() == Halt.Cause.INTERRUPT
                    ? agenda.end(new Ending(halt, pods))
                    : agenda.decision();
        }
        MovePolicy policy = MovePolicy.plain("repair", limit, Map.of());
        Releases releases = new Releases(agenda, census, new Evictions(agenda, census, policy), policy);
        for (Pod pod : pods) {
            Deadline deadline = new Deadline("", Timer.of(Timer.Purpose.SETTLE_POD, pod), limit);
            if (census.isLeaving(pod)) {
                agenda.await(deadline.waitFor(pod.ref(), pod.ref() + " to stop"));
            } else {
                releases.settle(pod, deadline);
            }
        }
        boolean lifted = true;
        NodeMarks marks = new NodeMarks(agenda, limit);
        for (Node was : marked) {
            Node node = view.node(was.name());
            if (node != null && Mark.on(node).equals(Mark.on(was))) {
                lifted &= marks.set(node, Mark.set(node, marksToKeep(view, node)), "");
            }
        }
        return pods.isEmpty() && lifted && agenda.isIdle() ? agenda.end(Ending.DONE) : agenda.decision();
    }
}
