package dev.replank.engine;

import dev.replank.model.Durations;
import dev.replank.model.Finding;
import dev.replank.model.Halt;
import dev.replank.model.Pod;
import dev.replank.model.Ref;
import dev.replank.model.Shift;
import dev.replank.model.Timer;
import dev.replank.model.View;
import dev.replank.model.Wait;
import dev.replank.rules.Colours;
import dev.replank.rules.Replicas;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Watches the cluster for a while once pods are on green. */
final class Soak {
    /** Over hours some workload is always short for a moment, between a pod's end and its successor's creation. */
    private static final Duration GRACE = Duration.ofSeconds(30);

    private final Agenda agenda;
    private final View view;
    private final Course course;
    private final Colours colours;

    Soak(Agenda agenda, Course course) {
        this.agenda = agenda;
        this.view = agenda.view();
        this.course = course;
        this.colours = Colours.of(course.upgrade());
    }

    /** Workloads that were ailing before the upgrade are not held against green. */
    int restarts() {
        return restartsOf(watched(Instant.MAX));
    }

    /** Whether health has held for so long. A restart on green halts the run, and so does a fault that lasts. */
    boolean hasPassed(Shift shift, Duration time) {
        if (time.isZero()) {
            return true;
        }
        Timer timer = course.timer(Timer.Purpose.SOAK, course.upgrade().ref());
        Instant began = agenda.now().minus(agenda.elapsed(timer));
        // The sum misses restarts when a pod that had some has gone, and readiness misses one that was quick.
        List<Pod> watched = watched(began).toList();
        Pod latest = watched.stream()
                .filter(pod -> pod.status().restarts() > 0)
                .max(Comparator.comparing(Soak::changed))
                .orElse(null);
        if (latest != null
                && (changed(latest).isAfter(began.plus(GRACE)) || restartsOf(watched.stream()) > shift.restarts())) {
            agenda.halt(Halt.failure("the soak failed, as " + latest.ref() + " restarted on " + latest.node()));
            return false;
        }
        Instant stuck = agenda.now().minus(course.timeouts().ready());
        List<Finding> faults = new HealthGate(agenda, course).newFaults(began.isAfter(stuck) ? began : stuck);
        agenda.cancelAll(each -> each.purpose() == Timer.Purpose.SOAK_FAULT
                && faults.stream().noneMatch(fault -> fault.object().equals(each.subject())));
        for (Finding fault : faults) {
            agenda.await(new Wait(
                    course.timer(Timer.Purpose.SOAK_FAULT, fault.object()),
                    "",
                    fault.object(),
                    fault.object() + " to recover, during the soak",
                    Durations.shorter(GRACE, time),
                    fault));
        }
        Ref green = Ref.pool(colours.title(Colours.Side.GREEN));
        return agenda.linger(new Wait(timer, "", green, "the pods on " + green + " to stay healthy", time))
                && faults.isEmpty();
    }

    private static int restartsOf(Stream<Pod> pods) {
        return pods.mapToInt(pod -> pod.status().restarts()).sum();
    }

    private static Instant changed(Pod pod) {
        return Objects.requireNonNullElse(pod.status().since(), pod.meta().created());
    }

    /** A node that joins later may have daemons that restart as it boots. */
    private Stream<Pod> watched(Instant began) {
        MoveRecords records = new MoveRecords(agenda, course);
        return colours.nodes(view, Colours.Side.GREEN).stream()
                .filter(node -> !node.meta().created().isAfter(began))
                .flatMap(node -> view.podsOn(node.name()).stream())
                .filter(pod ->
                        pod.active() && !pod.isTask() && !records.hasOnlyOldTroubles(Replicas.ownerOf(view, pod)));
    }
}
