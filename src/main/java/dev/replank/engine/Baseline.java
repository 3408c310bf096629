package dev.replank.engine;

import dev.replank.model.ClusterObject;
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
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * Keeps the record of the faults that are not the upgrade's doing. An old fault excuses only itself, and only while it
 * lasts. The replicas that a workload lacks, which no move waits for, are revised just before its pods move: down if it
 * has recovered, up if it starts first and pods have broken by themselves.
 */
final class Baseline {
    /** Keeps the record small. Any further ailing workloads are waited for like healthy ones. */
    static final int MOST_AILING = 500;

    private final Agenda agenda;
    private final Course course;
    private final Census census;
    private final List<Turn> turns;
    private final Stability stability;

    Baseline(Agenda agenda, Course course, Census census, List<Turn> turns) {
        this.agenda = agenda;
        this.course = course;
        this.census = census;
        this.turns = turns;
        this.stability = new Stability(agenda, course.timeouts().ready());
    }

    Progress.Start revisedFor(List<Drain> drains) {
        Progress.Start start = course.start();
        Map<Ref, Integer> missing = new TreeMap<>(start.missing());
        Set<Ref> seen = new HashSet<>();
        for (Drain drain : drains) {
            for (Pod pod : drain.pods()) {
                if (pod.serving() && !pod.isTask()) {
                    Replicas replicas = census.of(pod);
                    if (seen.add(replicas.ref())) {
                        revise(missing, pod, replicas);
                    }
                }
            }
        }
        Progress.Start revised = missing.equals(start.missing()) ? start : start.lacking(missing);
        return course.rollingBack() ? revised : withMovesAhead(revised, turns);
    }

    /** Adds the workloads that these turns are about to move. Stored with the step, they cost no write of their own. */
    Progress.Start withMovesAhead(Progress.Start start, List<Turn> ahead) {
        List<Pod> leaving = ahead.stream()
                .filter(turn -> turn.step() == Turn.Step.DRAINING)
                .flatMap(turn -> agenda.view().podsOn(turn.node()).stream()
                        .filter(pod -> turn.route() != Turn.Route.VACATE
                                || ShiftSteps.moves(
                                        agenda.view(), course, pod, turn.old().pool())))
                .filter(pod -> census.stays(pod) && pod.holdsMachine() && !pod.isTask())
                .toList();
        Set<Ref> evicted = ahead.stream()
                .flatMap(turn -> turn.awaited().keySet().stream())
                .collect(Collectors.toCollection(TreeSet::new));
        return start.withMoved(new MoveRecords(agenda, course).revisedFor(leaving, evicted));
    }

    /** Drops the faults that have passed. A full record stays, as only its size shows that it is incomplete. */
    Progress.Start withoutPastFaults(Progress.Start start) {
        Map<Ref, Integer> faults = new TreeMap<>(start.faults());
        return faults.size() < MOST_AILING && faults.keySet().removeIf(this::hasRecovered)
                ? start.withFaults(faults)
                : start;
    }

    private boolean hasRecovered(Ref object) {
        ClusterObject present = agenda.view().get(object);
        if (present instanceof Node node) {
            return node.ready() && node.pressures().isEmpty();
        }
        Replicas replicas = census.of(object);
        return present != null
                && replicas.count(stability::isSteady)
                        >= Math.max(Math.max(1, replicas.wanted()), replicas.count(Pod::active));
    }

    private void revise(Map<Ref, Integer> missing, Pod moving, Replicas replicas) {
        int recorded = missing.getOrDefault(replicas.ref(), 0);
        boolean inTransit = replicas.pods().stream().anyMatch(this::isInTransit);
        // In mid-move, only a pod that is older than the upgrade is certainly not the replacement.
        int broken = (int) replicas.unsettled().stream()
                .filter(pod -> isExcused(pod, moving, replicas))
                .filter(pod -> !inTransit
                        || (census.stays(pod)
                                && pod.meta()
                                        .created()
                                        .isBefore(course.upgrade().meta().created())))
                .count();
        // An evict-first move beside a broken pod would leave the workload two pods short.
        if (broken > 0 && !moving.released() && SecondCopy.ruledOut(agenda.view(), moving, replicas) != null) {
            broken = 0;
        }
        if (recorded == 0 && (broken == 0 || missing.size() >= MOST_AILING)) {
            return;
        }
        if (inTransit) {
            missing.merge(replicas.ref(), broken, Math::max);
            return;
        }
        int lacking = Math.min(
                Math.max(recorded, broken),
                Math.max(0, replicas.wanted() - replicas.count(pod -> stability.isWell(pod, true))));
        if (lacking == 0) {
            missing.remove(replicas.ref());
        } else {
            missing.put(replicas.ref(), lacking);
        }
    }

    /** While the view still shows an evicted pod as ready beside its replacement, a broken sibling would seem to have recovered. */
    private boolean isInTransit(Pod pod) {
        return pod.active() && !census.stays(pod);
    }

    /** A pod that fails on an upgraded node is the upgrade's doing, unless its owner has just rolled it out. Only a rollback may look past it. */
    private boolean isExcused(Pod pod, Pod moving, Replicas replicas) {
        Node node = pod.active() && !pod.serving() ? agenda.view().node(pod.node()) : null;
        if (node == null || !isStuck(pod)) {
            return false;
        }
        if (Mark.DONE.holdsFor(node) && pod.revision().equals(moving.revision())) {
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
