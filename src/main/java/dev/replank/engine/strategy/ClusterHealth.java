package dev.replank.engine.strategy;

import dev.replank.api.MovedWorkload;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Version;
import dev.replank.cluster.Workload;
import dev.replank.cluster.cache.View;
import dev.replank.engine.Action;
import dev.replank.engine.Deadline;
import dev.replank.engine.DecisionBuilder;
import dev.replank.engine.Observations;
import dev.replank.engine.Outcome;
import dev.replank.engine.Timer;
import dev.replank.engine.UnreadyDeadlines;
import dev.replank.engine.Wait;
import dev.replank.engine.drain.ReplacementWait;
import dev.replank.engine.node.UpgradeContext;
import dev.replank.rules.Acceptance;
import dev.replank.rules.Fault;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.Health;
import dev.replank.rules.Replicas;
import dev.replank.text.Durations;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compares the cluster's health with what it was at the start: between pools, during a soak, and at the end. */
record ClusterHealth(UpgradeContext context) {
    /** Over a soak of hours some workload is always short for a moment, between one pod's end and the next one's creation. */
    private static final Duration SOAK_GRACE = Duration.ofSeconds(30);

    /** The faults to record at the start, each with its size. */
    static Map<Ref, Integer> faults(View view) {
        Map<Ref, Integer> faults = new TreeMap<>();
        Health.faults(view).stream()
                .limit(Baseline.MOST_RECORDED)
                .forEach(fault ->
                        faults.put(fault.object(), isBeyondWorsening(view, fault) ? Integer.MAX_VALUE : sizeOf(fault)));
        return faults;
    }

    /** Waits until the cluster is as healthy as it was. A rollback is never held. */
    boolean awaitHealthy() {
        if (context.rollingBack()) {
            return true;
        }
        DecisionBuilder decision = context.decision();
        Timer timer = context.timer(Timer.Purpose.HEALTH_GATE);
        Duration limit = context.timeouts().ready();
        // A large cluster always has something starting, so a pod that came after this wait began is given its time.
        List<UnreadyDeadlines.Unready> unready = newFaults(decision.now().minus(decision.elapsed(timer))).stream()
                .map(fault -> new UnreadyDeadlines.Unready(
                        fault, fault.object(), fault.object() + " to be as healthy as it was", limit, false))
                .toList();
        decision.runTimer(timer, Wait.UNLIMITED);
        String occasion = "health " + context.status().turnsStarted() + " "
                + context.status().stage().pool();
        return UnreadyDeadlines.awaitNone(decision, context.timer(Timer.Purpose.UNHEALTHY), unready)
                && awaitApiServer(occasion, null, limit) != null;
    }

    /** Halts the run over any new fault that lasts. */
    boolean awaitNoFaultDuringSoak(Instant began, Duration soak) {
        DecisionBuilder decision = context.decision();
        Instant stuck = decision.now().minus(context.timeouts().ready());
        List<Finding> faults = newFaults(began.isAfter(stuck) ? began : stuck);
        decision.cancelAll(timer -> timer.purpose() == Timer.Purpose.SOAK_FAULT
                && faults.stream().noneMatch(fault -> fault.object().equals(timer.subject())));
        for (Finding fault : faults) {
            Deadline deadline =
                    context.deadline(Timer.Purpose.SOAK_FAULT, fault.object(), Durations.shorter(SOAK_GRACE, soak));
            decision.await(deadline.waitFor(fault.object(), fault.object() + " to recover, during the soak", fault));
        }
        return faults.isEmpty();
    }

    /** Waits for the API server to be ready, and at the wanted version if there is one. Returns its version then, and null until then. */
    @Nullable
    Version awaitApiServer(String occasion, @Nullable Version wanted, Duration limit) {
        DecisionBuilder decision = context.decision();
        Finding unhealthy = Finding.blocker(FindingCode.CONTROL_PLANE_UNWELL, Ref.CONTROL_PLANE, "", "");
        Action examine = new Action.Examine(
                occasion,
                wanted,
                Acceptance.of(context.spec())
                        .apply(context.view(), unhealthy, null)
                        .blocks());
        Outcome found = decision.outcome(examine.key(), Outcome.Result.DONE);
        if (found != null) {
            return found.serverVersion();
        }
        Observations.Attempt last = context.observations().lastAttempt(examine.key());
        decision.keepRequesting(examine);
        decision.await(new Deadline("", Timer.of(Timer.Purpose.CONTROL_PLANE, examine), limit)
                .waitFor(
                        Ref.CONTROL_PLANE,
                        "the control plane to be ready" + (wanted == null ? "" : " at " + wanted)
                                + (last == null ? "" : ": " + last.outcome().detail())));
        return null;
    }

    /** What is worse than at the start and is not accepted. Pods that have been starting only since the given moment do not count. */
    private List<Finding> newFaults(Instant since) {
        return Health.faults(context.view(), since).stream()
                .filter(fault -> !isOld(fault) && !hasLostAVolume(fault.object()) && !isStuckInARollout(fault.object()))
                .flatMap(fault -> Stream.ofNullable(context.blockOrWarn(Finding.blocker(
                        FindingCode.UNHEALTHY,
                        fault.object(),
                        fault.message() + " It was healthier when the upgrade began.",
                        "Put that right, and resume."))))
                .toList();
    }

    private boolean isOld(Fault fault) {
        UpgradeStatus.Start start = context.start();
        MovedWorkload before = context.moveRecords().of(fault.object());
        Integer recorded = start.faults().get(fault.object());
        if (recorded == null && start.faults().size() >= Baseline.MOST_RECORDED) {
            return before != null ? fault.size() <= before.missing() : predatesTheUpgrade(fault);
        }
        int had = Math.max(recorded == null ? 0 : recorded, start.missing().getOrDefault(fault.object(), 0));
        // A workload that had recovered by the time of its move has used up its excuse.
        return sizeOf(fault) <= (before == null ? had : Math.min(had, before.missing()));
    }

    /** A full record leaves out the least grave faults. Such a workload's fault is old if its failing pods are older than the upgrade. */
    private boolean predatesTheUpgrade(Fault fault) {
        return fault.code() == Fault.Cause.SHORT_OF_REPLICAS
                && Replicas.of(context.view(), fault.object()).unsettled().stream()
                        .noneMatch(pod -> pod.active()
                                && pod.meta()
                                        .created()
                                        .isAfter(context.upgrade().meta().created()));
    }

    /** A DaemonSet that works nowhere has one more broken pod for each node that joins. */
    private static boolean isBeyondWorsening(View view, Fault fault) {
        return view.get(fault.object()) instanceof Workload workload
                && workload.kind() == Kind.DAEMON_SET
                && Replicas.of(view, fault.object()).serving() == 0;
    }

    /** A node that is down is worse than one that is under pressure. */
    private static int sizeOf(Fault fault) {
        return fault.code() == Fault.Cause.NODE_NOT_READY || fault.code() == Fault.Cause.CONTROL_PLANE_NODE
                ? 2
                : fault.size();
    }

    /** The owner's new revision fails while the last one still serves, so the nodes are not the cause. */
    private boolean isStuckInARollout(Ref object) {
        if (!(context.view().get(object) instanceof Workload workload) || workload.kind() == Kind.DAEMON_SET) {
            return false;
        }
        Replicas replicas = Replicas.of(context.view(), object);
        Set<String> failing = replicas.unsettled().stream()
                .filter(pod -> pod.active() && !pod.serving())
                .map(Pod::revision)
                .collect(Collectors.toSet());
        MovedWorkload before = context.moveRecords().of(object);
        return !failing.isEmpty()
                && (before == null || (!before.revision().isEmpty() && !failing.contains(before.revision())))
                && replicas.count(pod -> pod.serving() && !failing.contains(pod.revision())) > 0;
    }

    private boolean hasLostAVolume(Ref object) {
        return context.view().get(object) instanceof Workload
                && Replicas.of(context.view(), object).unsettled().stream()
                        .anyMatch(pod -> !pod.scheduled() && ReplacementWait.hasLostItsVolume(context.view(), pod));
    }
}
