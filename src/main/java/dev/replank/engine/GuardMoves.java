package dev.replank.engine;

import dev.replank.model.Action;
import dev.replank.model.Budget;
import dev.replank.model.Halt;
import dev.replank.model.Mark;
import dev.replank.model.Node;
import dev.replank.model.Outcome;
import dev.replank.model.Pod;
import dev.replank.model.Ref;
import dev.replank.model.Release;
import dev.replank.model.Timer;
import dev.replank.model.View;
import dev.replank.model.Wait;
import dev.replank.model.Workload;
import dev.replank.rules.BudgetFindings;
import dev.replank.rules.Replicas;
import dev.replank.rules.SecondCopy;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One decision of the guard: which evictions by others to hold, and how to move those pods start-first. It never evicts
 * first, and stands aside from any pod that it cannot help.
 */
public final class GuardMoves {
    /** The name that its releases carry. Each replica answers for them all. */
    public static final String ACTOR = "guard";

    /**
     * A pod whose eviction has been asked for.
     *
     * @param deadline after which the guard stands aside from it for good
     * @param missing the replicas that its workload lacked then, which are not waited for
     */
    public record Hold(Ref pod, String uid, Instant deadline, int missing) {
        public static Hold of(View view, Pod pod, Instant deadline) {
            return new Hold(
                    pod.ref(),
                    pod.uid(),
                    deadline,
                    Replicas.of(view, Replicas.ownerOf(view, pod)).missing(Instant.MAX));
        }

        /** Null once it has gone. */
        public @Nullable Pod in(View view) {
            return view.get(pod) instanceof Pod held && held.uid().equals(uid) ? held : null;
        }
    }

    private final Agenda agenda;
    private final View view;
    private final Map<String, Hold> holds;
    private final Map<Ref, Integer> missing = new HashMap<>();
    private final List<Pod> pods = new ArrayList<>();
    private final Census census;
    private final Inbound inbound;
    private final List<Drain> drains;

    /** The holds are by UID. */
    public GuardMoves(View view, Observations seen, Instant now, Map<String, Hold> holds) {
        this.agenda = new Agenda(view, seen, now);
        this.view = view;
        this.holds = holds;
        for (Hold hold : holds.values()) {
            Pod pod = hold.in(view);
            if (pod != null) {
                pods.add(pod);
                missing.merge(Replicas.ownerOf(view, pod), hold.missing(), Math::min);
            }
        }
        pods.sort(PodMoves.ORDER.thenComparing(Pod::name));
        census = new Census(agenda, missing);
        drains =
                pods.stream()
                        .collect(Collectors.groupingBy(Pod::node, TreeMap::new, Collectors.toList()))
                        .entrySet()
                        .stream()
                        .map(each -> drainOf(each.getKey(), each.getValue()))
                        .toList();
        inbound = new Inbound(agenda, census, drains);
    }

    /** Whether its node is cordoned or tainted against it, by someone other than an upgrade. */
    public static boolean isDrivenOff(View view, Pod pod) {
        Node node = view.node(pod.node());
        return node != null
                && pod.spec().placement().nodes().repelledBy(node) != null
                && !Mark.on(node).contains(Mark.CORDON);
    }

    /** Whether an eviction of the pod should be turned away for now. */
    public boolean holdsBack(Pod pod) {
        if (!pod.serving()
                || isOver(pod)
                || hasFailed(Action.Evict.class, pod)
                || agenda.seen().halt() != null) {
            return false;
        }
        if (pod.released()) {
            Release release = Release.of(pod);
            return release != null && release.actor().equals(ACTOR);
        }
        Way way = wayOf(pod);
        return way instanceof Way.StartFirst || way instanceof Way.Later;
    }

    /** Takes each held pod a step further. */
    public Decision decide() {
        Releases releases = releasesWith(Wait.UNLIMITED);
        Halt halt = agenda.seen().halt();
        if (halt != null) {
            return Retreat.decide(agenda, releases, halt, true, Duration.ZERO);
        }
        List<Pod> own = releases.own();
        for (Pod pod : pods) {
            Deadline deadline = new Deadline(pod.node(), Timer.of(Timer.Purpose.DRAIN, pod), Wait.UNLIMITED);
            agenda.wakeAt(deadlineOf(pod));
            if (cannotBeSettled(pod)) {
                continue;
            }
            if (own.contains(pod)) {
                if (isOver(pod)) {
                    releases.settle(pod, deadline);
                } else {
                    releases.finish(pod, true, deadline);
                }
            } else if (!isOver(pod) && census.stays(pod) && pod.serving()) {
                begin(pod, deadline);
            }
        }
        settleOverdue(releases);
        return agenda.decision();
    }

    /** Pods that a drain or an upgrade released, and abandoned. */
    private void settleOverdue(Releases releases) {
        view.releasedPods().stream()
                .flatMap(pod -> Stream.ofNullable(Release.of(pod)))
                .forEach(release -> agenda.wakeAt(release.deadline().plusMillis(1)));
        for (Pod pod : releases.overdueOutside(Set.of())) {
            if (!cannotBeSettled(pod)) {
                releases.settle(pod, new Deadline(pod.node(), Timer.of(Timer.Purpose.SETTLE_POD, pod), Wait.UNLIMITED));
            }
        }
    }

    private boolean cannotBeSettled(Pod pod) {
        return hasFailed(Action.Evict.class, pod) || hasFailed(Action.HandBack.class, pod);
    }

    private void begin(Pod pod, Deadline deadline) {
        if (wayOf(pod) instanceof Way.StartFirst start) {
            Replicas replicas = census.of(pod);
            Releases releases = releasesWith(Duration.between(agenda.now(), deadlineOf(pod)));
            if (!inbound.interferesWith(pod)
                    && inbound.admits(pod, start.node())
                    && releases.release(pod, Objects.requireNonNull(replicas.workload()), deadline)) {
                inbound.send(pod, start.node());
            } else {
                inbound.reserve(pod, start.node());
            }
        }
    }

    /** Null if no second copy may or can be started, or its budget would turn the eviction away even then. */
    private @Nullable Way wayOf(Pod pod) {
        Replicas replicas = census.of(pod);
        Action.Key release = Action.keyOf(Action.ReleasePod.class, pod);
        Workload deployment = replicas.workload();
        List<Budget> budgets = view.budgetsOver(pod);
        if (deployment == null
                || deployment.replicas() == 0
                || SecondCopy.ruledOut(view, pod, replicas) != null
                || budgets.size() > 1
                || agenda.outcome(release, Outcome.Result.REFUSED) != null
                || hasFailed(Action.ReleasePod.class, pod)
                || releasesWith(Wait.UNLIMITED).isUndoneTooOften(pod)
                || budgets.stream()
                        .map(census::allowance)
                        .anyMatch(allowance ->
                                allowance.spare() < 0 || BudgetFindings.veto(allowance, replicas.ref()) != null)) {
            return null;
        }
        if (SecondCopy.isRollingOut(view, deployment)
                || census.isReleasing(pod)
                || releasesWith(Wait.UNLIMITED).isAtItsSurge(replicas, pod)) {
            return new Way.Later("its workload to settle");
        }
        return new Wayfinder(agenda, census, inbound, drains, false)
                .find(pod, replicas, drainOf(pod.node(), List.of(pod)));
    }

    /** To ask again would halt the loop, and one pod must not cost the others their guard. */
    private boolean hasFailed(Class<? extends Action.Write> write, Pod pod) {
        return agenda.outcome(Action.keyOf(write, pod), Outcome.Result.FAILED) != null;
    }

    private boolean isOver(Pod pod) {
        return !isDrivenOff(view, pod) || !deadlineOf(pod).isAfter(agenda.now());
    }

    private Instant deadlineOf(Pod pod) {
        Hold hold = holds.get(pod.uid());
        return hold == null ? Instant.MAX : hold.deadline();
    }

    private Releases releasesWith(Duration time) {
        MovePolicy policy = MovePolicy.plain(ACTOR, time, missing);
        return new Releases(agenda, census, new Evictions(agenda, census, policy), policy);
    }

    private static Drain drainOf(String node, List<Pod> pods) {
        return new Drain(node, new Timer.OfRun(), Drain.Fate.UNKNOWN, pods, true, Map.of());
    }
}
