package dev.replank.engine;

import dev.replank.model.Mark;
import dev.replank.model.Node;
import dev.replank.model.Pod;
import dev.replank.model.Progress;
import dev.replank.model.Ref;
import dev.replank.model.Turn;
import dev.replank.rules.Replicas;
import dev.replank.rules.SecondCopy;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;

/**
 * Keeps the record of the replicas that workloads lack through no fault of the upgrade, and that no move waits for. It
 * is revised just before a workload's pods move: down if it has recovered, up if it starts first and pods have broken
 * by themselves.
 */
final class Baseline {
    /** Keeps the record small. Any further ailing workloads are waited for like healthy ones. */
    static final int MOST_AILING = 500;

    private final Agenda agenda;
    private final Course course;
    private final Census census;
    private final List<Turn> turns;

    Baseline(Agenda agenda, Course course, Census census, List<Turn> turns) {
        this.agenda = agenda;
        this.course = course;
        this.census = census;
        this.turns = turns;
    }

    Progress revisedFor(List<Drain> drains) {
        Progress.Start start = course.start();
        Map<Ref, Integer> missing = new TreeMap<>(start.missing());
        Set<Ref> seen = new HashSet<>();
        for (Drain drain : drains) {
            for (Pod pod : drain.pods()) {
                if (pod.serving() && !pod.released() && !pod.isTask()) {
                    Replicas replicas = census.of(pod);
                    if (seen.add(replicas.ref())) {
                        revise(missing, pod, replicas);
                    }
                }
            }
        }
        Progress progress = course.upgrade().progress();
        return missing.equals(start.missing()) ? progress : progress.startingFrom(start.lacking(missing));
    }

    private void revise(Map<Ref, Integer> missing, Pod moving, Replicas replicas) {
        int recorded = missing.getOrDefault(replicas.ref(), 0);
        int broken = (int) replicas.unsettled().stream()
                .filter(pod -> isExcused(pod, replicas))
                .count();
        // Where a move takes a pod down, it would take a second one.
        if (broken > 0 && SecondCopy.ruledOut(agenda.view(), moving, replicas) != null) {
            broken = 0;
        }
        if ((recorded == 0 && (broken == 0 || missing.size() >= MOST_AILING))
                || replicas.pods().stream().anyMatch(census::isReleased)) {
            return;
        }
        int lacking = Math.min(Math.max(recorded, broken), replicas.missing(Instant.MAX));
        if (lacking == 0) {
            missing.remove(replicas.ref());
        } else {
            missing.put(replicas.ref(), lacking);
        }
    }

    /** A pod that fails on an upgraded node is the upgrade's doing, so only a rollback may look past it. */
    private boolean isExcused(Pod pod, Replicas replicas) {
        Node node = pod.active() && !pod.serving() ? agenda.view().node(pod.node()) : null;
        if (node == null || !isStuck(pod)) {
            return false;
        }
        if (Mark.DONE.holdsFor(node)) {
            return course.rollingBack() && !node.cordoned();
        }
        return turns.stream().noneMatch(turn -> turn.awaited().containsKey(replicas.ref()));
    }

    private boolean isStuck(Pod pod) {
        Instant since =
                Objects.requireNonNullElse(pod.status().since(), pod.meta().created());
        return pod.status().restarts() > 0
                || since.plus(course.timeouts().ready()).isBefore(agenda.now());
    }
}
