package dev.replank.engine;

import dev.replank.model.Action;
import dev.replank.model.Code;
import dev.replank.model.Fault;
import dev.replank.model.Finding;
import dev.replank.model.Kind;
import dev.replank.model.Moved;
import dev.replank.model.Outcome;
import dev.replank.model.Pod;
import dev.replank.model.Progress;
import dev.replank.model.Ref;
import dev.replank.model.Timer;
import dev.replank.model.Version;
import dev.replank.model.View;
import dev.replank.model.Wait;
import dev.replank.model.Workload;
import dev.replank.rules.Acceptance;
import dev.replank.rules.Health;
import dev.replank.rules.Replicas;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Holds an upgrade, between its pools and at its end, until the cluster is as healthy as it was at the start. */
final class HealthGate {
    private final Agenda agenda;
    private final View view;
    private final Course course;

    HealthGate(Agenda agenda, Course course) {
        this.agenda = agenda;
        this.view = agenda.view();
        this.course = course;
    }

    /** The faults that a gate will overlook. */
    static Map<Ref, Integer> baseline(View view) {
        Map<Ref, Integer> faults = new TreeMap<>();
        Health.faults(view).stream()
                .limit(Baseline.MOST_AILING)
                .forEach(fault ->
                        faults.put(fault.object(), isBeyondWorsening(view, fault) ? Integer.MAX_VALUE : sizeOf(fault)));
        return faults;
    }

    /** Nothing holds up the way back. */
    boolean passes() {
        if (course.rollingBack()) {
            return true;
        }
        Timer timer = course.timer(Timer.Purpose.HEALTH_GATE, course.upgrade().ref());
        String occasion = "health " + course.upgrade().progress().turnsStarted() + " "
                + course.upgrade().progress().stage().pool();
        Duration limit = course.timeouts().ready();
        // A large cluster always has something starting, so what came after the wait began is given its time.
        Instant began = agenda.now().minus(agenda.elapsed(timer));
        List<Ailments.Ailment> ailments = newFaults(began).stream()
                .map(fault -> new Ailments.Ailment(
                        fault, fault.object(), fault.object() + " to be as healthy as it was", limit, false))
                .toList();
        agenda.hasRun(timer, Wait.UNLIMITED);
        return !Ailments.hold(
                        agenda,
                        course.timer(Timer.Purpose.UNHEALTHY, course.upgrade().ref()),
                        ailments)
                && examine(occasion, null, limit) != null;
    }

    /** What is worse than at the start and has not been accepted, but for what has been starting only since a moment. */
    List<Finding> newFaults(Instant since) {
        List<Finding> found = new ArrayList<>();
        for (Fault fault : Health.faults(view, since)) {
            if (!isOld(fault) && !hasLostAVolume(fault.object()) && !isStuckInARollout(fault.object())) {
                Finding finding = Acceptance.of(course.request())
                        .apply(
                                view,
                                Finding.blocker(
                                        Code.UNHEALTHY,
                                        fault.object(),
                                        fault.message() + " It was healthier when the upgrade began.",
                                        "Put that right, and resume."),
                                null);
                if (finding.blocks()) {
                    found.add(finding);
                } else {
                    agenda.warn(finding);
                }
            }
        }
        return found;
    }

    /** The API server's version once it is ready, and at the wanted version if there is one; until then null. */
    @Nullable
    Version examine(String occasion, @Nullable Version wanted, Duration limit) {
        Finding unwell = Finding.blocker(Code.CONTROL_PLANE_UNWELL, Ref.CONTROL_PLANE, "", "");
        Action examine = new Action.Examine(
                occasion,
                wanted,
                Acceptance.of(course.request()).apply(view, unwell, null).blocks());
        Outcome found = agenda.outcome(examine.key(), Outcome.Result.DONE);
        if (found != null) {
            return Version.parse(found.detail());
        }
        Observations.Attempt last = agenda.seen().lastAttempt(examine.key());
        agenda.insist(examine);
        agenda.await(new Wait(
                Timer.of(Timer.Purpose.CONTROL_PLANE, examine),
                "",
                Ref.CONTROL_PLANE,
                "the control plane to be ready" + (wanted == null ? "" : " at " + wanted)
                        + (last == null ? "" : ": " + last.outcome().detail()),
                limit));
        return null;
    }

    private boolean isOld(Fault fault) {
        Progress.Start start = course.start();
        Moved before = new MoveRecords(agenda, course).of(fault.object());
        Integer recorded = start.faults().get(fault.object());
        if (recorded == null && start.faults().size() >= Baseline.MOST_AILING) {
            return before != null ? fault.size() <= before.missing() : predatesTheUpgrade(fault);
        }
        int had = Math.max(recorded == null ? 0 : recorded, start.missing().getOrDefault(fault.object(), 0));
        // A workload that had recovered by the time of its move has used up its excuse.
        return sizeOf(fault) <= (before == null ? had : Math.min(had, before.missing()));
    }

    /** A full record lacks the least grave faults. Of those, a workload's is old if its failing pods are older than the upgrade. */
    private boolean predatesTheUpgrade(Fault fault) {
        return fault.code() == Fault.Cause.SHORT_OF_REPLICAS
                && Replicas.of(view, fault.object()).unsettled().stream()
                        .noneMatch(pod -> pod.active()
                                && pod.meta()
                                        .created()
                                        .isAfter(course.upgrade().meta().created()));
    }

    /** A DaemonSet that works nowhere has one more broken pod for each node that joins. */
    private static boolean isBeyondWorsening(View view, Fault fault) {
        return view.get(fault.object()) instanceof Workload workload
                && workload.kind() == Kind.DAEMON_SET
                && Replicas.of(view, fault.object()).count(Pod::serving) == 0;
    }

    /** To be down is worse than to be under pressure. */
    private static int sizeOf(Fault fault) {
        return fault.code() == Fault.Cause.NODE_NOT_READY || fault.code() == Fault.Cause.CONTROL_PLANE_NODE
                ? 2
                : fault.size();
    }

    /** The owner's new revision fails while the last one still serves, so the nodes are not the cause. */
    private boolean isStuckInARollout(Ref object) {
        if (!(view.get(object) instanceof Workload workload) || workload.kind() == Kind.DAEMON_SET) {
            return false;
        }
        Replicas replicas = Replicas.of(view, object);
        Set<String> failing = replicas.unsettled().stream()
                .filter(pod -> pod.active() && !pod.serving())
                .map(Pod::revision)
                .collect(Collectors.toSet());
        Moved before = new MoveRecords(agenda, course).of(object);
        return !failing.isEmpty()
                && (before == null || (!before.revision().isEmpty() && !failing.contains(before.revision())))
                && replicas.count(pod -> pod.serving() && !failing.contains(pod.revision())) > 0;
    }

    private boolean hasLostAVolume(Ref object) {
        return view.get(object) instanceof Workload
                && Replicas.of(view, object).unsettled().stream()
                        .anyMatch(pod -> !pod.scheduled() && Recovery.hasLostItsVolume(view, pod));
    }
}
