package dev.replank.engine;

import dev.replank.model.Halt;
import dev.replank.model.Kind;
import dev.replank.model.Node;
import dev.replank.model.Pod;
import dev.replank.model.Ref;
import dev.replank.model.Timer;
import dev.replank.model.Turn;
import dev.replank.model.View;
import dev.replank.model.Wait;
import dev.replank.rules.Replicas;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Watches a pool's first new node for a while. Workloads that were ailing before the upgrade are not held against it. */
final class Canary {
    private final Agenda agenda;
    private final View view;
    private final Course course;

    Canary(Agenda agenda, Course course) {
        this.agenda = agenda;
        this.view = agenda.view();
        this.course = course;
    }

    /** The turn with its soak begun, once every pod on the node is ready. */
    Turn begin(Turn turn, Node node) {
        List<Pod> pods = podsOn(turn, node);
        List<Pod> late = pods.stream().filter(pod -> !pod.serving()).toList();
        late.forEach(pod -> agenda.await(new Wait(
                Timer.of(Timer.Purpose.CANARY_START, turn),
                turn.node(),
                pod.ref(),
                pod.ref() + " to be ready on the canary " + node.name(),
                course.timeouts().ready())));
        return late.isEmpty() ? turn.soakingFrom(restartsOf(pods)) : turn;
    }

    /** Whether the soak is over. Any fault halts the run. */
    boolean hasPassed(Turn turn, @Nullable Node node) {
        Timer timer = Timer.of(Timer.Purpose.SOAK, turn);
        String fault = node == null
                ? "its node has vanished"
                : faultOn(turn, node, agenda.now().minus(agenda.elapsed(timer)));
        String name = node == null ? turn.replacement() : node.name();
        if (fault != null) {
            agenda.halt(new Halt(
                    Halt.Cause.FAILURE, "the canary " + name + " failed, as " + fault, List.of(), Set.of(name)));
            return false;
        }
        Duration soak = course.request().caution().canary();
        return agenda.linger(
                new Wait(timer, turn.node(), Ref.node(name), "the canary " + name + " to stay healthy", soak));
    }

    private @Nullable String faultOn(Turn turn, Node node, Instant began) {
        if (!node.ready()) {
            return "it is no longer Ready";
        }
        List<Pod> pods = podsOn(turn, node);
        if (restartsOf(pods) > turn.restarts()) {
            return Collections.max(
                                    pods,
                                    Comparator.comparingInt(pod -> pod.status().restarts()))
                            .ref() + " restarted";
        }
        // A pod that came during the soak may simply be starting.
        return pods.stream()
                .filter(pod -> !pod.serving()
                        && !pod.isStarting()
                        && pod.meta().created().isBefore(began))
                .map(pod -> pod.ref() + " is no longer ready")
                .findFirst()
                .orElse(null);
    }

    private List<Pod> podsOn(Turn turn, Node node) {
        MoveRecords records = new MoveRecords(agenda, course);
        return view.podsOn(node.name()).stream()
                .filter(pod -> pod.active() && !pod.isTask())
                .filter(pod ->
                        !pod.controlledBy(Kind.DAEMON_SET) || turn.daemons().contains(Replicas.ownerOf(view, pod)))
                .filter(pod -> !records.hasOnlyOldTroubles(Replicas.ownerOf(view, pod)))
                .toList();
    }

    private static int restartsOf(List<Pod> pods) {
        return pods.stream().mapToInt(pod -> pod.status().restarts()).sum();
    }
}
