package dev.replank.guard;

import dev.replank.api.HaltReason;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodRelease;
import dev.replank.cluster.Ref;
import dev.replank.cluster.cache.View;
import dev.replank.engine.Action;
import dev.replank.engine.Decision;
import dev.replank.engine.Engine;
import dev.replank.engine.Halt;
import dev.replank.engine.Observations;
import dev.replank.engine.RunResult;
import dev.replank.engine.drain.GuardDecision;
import dev.replank.guard.webhook.Webhook;
import dev.replank.rules.Replicas;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Decides on eviction requests on the loop's thread, where the view may be read, and tracks the pods that it holds. */
final class EvictionGuardEngine implements Engine {

    /** The webhook answers an eviction of this age by itself, before a decision could reach it. */
    private static final Duration TOO_LATE = Webhook.DECISION_TIMEOUT.minusMillis(100);

    private record PendingEviction(Ref pod, Instant asked, CompletableFuture<String> answer) {
        boolean isTooLate(Instant now) {
            return !asked.plus(TOO_LATE).isAfter(now);
        }
    }

    private final Queue<PendingEviction> pending = new ConcurrentLinkedQueue<>();
    /** The pending evictions for which a read of the pod's node has been started. */
    private final Set<PendingEviction> nodeRead = new HashSet<>();

    private final Map<String, GuardDecision.Hold> holds = new HashMap<>();
    /** The holds that last only as long as the release by a drain, an upgrade or a follower. */
    private final Set<String> othersReleases = new HashSet<>();
    /** The last verdict that was logged for each pod. A drainer asks every few seconds. */
    private final Map<Ref, GuardDecision.Verdict> logged = new HashMap<>();

    private final Duration holdTimeout;
    private final Duration withdraw;
    private final @Nullable Ref self;
    private final Predicate<View> isGuardReached;
    private final Consumer<String> log;
    private boolean stopping;

    /** @param isGuardReached asked once this guard has stopped answering, when any guard that is reached is another */
    EvictionGuardEngine(
            Duration holdTimeout,
            Duration withdraw,
            @Nullable Ref self,
            Predicate<View> isGuardReached,
            Consumer<String> log) {
        this.self = self;
        this.holdTimeout = holdTimeout;
        this.withdraw = withdraw;
        this.isGuardReached = isGuardReached;
        this.log = log;
    }

    /** The reason to deny the eviction, or the empty string. Any thread may ask, and must then wake the loop. */
    CompletableFuture<String> ask(Ref pod, Instant now) {
        PendingEviction eviction = new PendingEviction(pod, now, new CompletableFuture<>());
        // While the API server is unreachable the loop decides nothing, and the queue would grow.
        pending.removeIf(old -> old.isTooLate(now));
        pending.add(eviction);
        return eviction.answer();
    }

    @Override
    public Decision decide(View view, Observations observations, Instant now) {
        Halt halt = observations.halt();
        if (halt != null && halt.reason() == HaltReason.INTERRUPT) {
            boolean justStopped = !stopping;
            stopping = true;
            // Another guard carries the moves on. Handing their pods back would start every move again.
            if (hasOtherReplica(view) || (justStopped && !holds.isEmpty() && isGuardReached.test(view))) {
                return Decision.toEnd(new RunResult(halt, List.of()), now);
            }
        }
        syncHolds(view);
        Set<Action> actions = new LinkedHashSet<>(answerPending(view, observations, now));
        Decision next = new GuardDecision(view, observations, now, holds, withdraw).decide();
        actions.addAll(next.actions());
        return new Decision(
                List.copyOf(actions),
                next.waits(),
                next.timers(),
                next.warnings(),
                next.wake(),
                next.halt(),
                next.result());
    }

    /**
     * A drainer evicts within milliseconds of its cordon, which the view may not show yet. So an eviction from an open
     * node waits for a read of that node that began after it was asked for. Returns the reads to start.
     */
    private List<Action> answerPending(View view, Observations observations, Instant now) {
        pending.removeIf(eviction -> eviction.isTooLate(now));
        List<Action> reads = new ArrayList<>();
        for (Iterator<PendingEviction> open = pending.iterator(); open.hasNext(); ) {
            PendingEviction eviction = open.next();
            Pod pod = view.get(eviction.pod(), Pod.class);
            Node node = pod == null ? null : nodeThatSeemsOpen(view, pod);
            if (node != null) {
                Action read = new Action.Reread(node);
                if (observations.isUnderWay(read.key())) {
                    continue;
                }
                if (nodeRead.add(eviction)) {
                    reads.add(read);
                    continue;
                }
            }
            open.remove();
            eviction.answer().complete(pod == null ? "" : denialOf(pod, view, observations, now));
        }
        nodeRead.retainAll(Set.copyOf(pending));
        return reads;
    }

    /** The pod's node, if only a cordon is missing for the pod to be held. */
    private static @Nullable Node nodeThatSeemsOpen(View view, Pod pod) {
        boolean couldBeHeld = pod.serving() && !pod.released() && pod.controlledBy(Kind.REPLICA_SET);
        return couldBeHeld && !GuardDecision.isDrivenOff(view, pod) ? view.node(pod.node()) : null;
    }

    private String denialOf(Pod pod, View view, Observations observations, Instant now) {
        GuardDecision.Verdict verdict = new GuardDecision(view, observations, now, holds, withdraw).verdictOn(pod);
        if (!verdict.reason().isEmpty() && !verdict.equals(logged.put(pod.ref(), verdict))) {
            log.accept("The eviction of " + pod.ref() + (verdict.held() ? " is held: " : " passes: ") + verdict.reason()
                    + ".");
        }
        if (!verdict.held()) {
            return "";
        }
        holds.computeIfAbsent(pod.uid(), uid -> GuardDecision.Hold.of(view, pod, now.plus(holdTimeout)));
        return verdict.reason();
    }

    private boolean hasOtherReplica(View view) {
        return self != null
                && view.get(self) instanceof Pod own
                && Replicas.of(view, own)
                                .count(other -> other.serving() && !other.uid().equals(own.uid()))
                        > 0;
    }

    /**
     * Drops the pods that have gone or may stay, and takes up each released pod at once: what its workload lacks can be told only
     * before its replacement is ready.
     */
    private void syncHolds(View view) {
        holds.values().removeIf(hold -> {
            Pod pod = hold.in(view);
            return pod == null
                    || (!pod.released()
                            && (othersReleases.contains(pod.uid()) || !GuardDecision.isDrivenOff(view, pod)));
        });
        othersReleases.retainAll(holds.keySet());
        logged.keySet().removeIf(pod -> view.get(pod) == null);
        for (Pod pod : view.releasedPods()) {
            PodRelease release = PodRelease.of(pod);
            if (release != null && release.actor().equals(GuardDecision.ACTOR)) {
                // The release's deadline is the one that every replica sees.
                holds.compute(
                        pod.uid(),
                        (uid, known) -> known == null
                                ? GuardDecision.Hold.of(view, pod, release.deadline())
                                : new GuardDecision.Hold(pod.ref(), uid, release.deadline(), known.missing()));
            } else if (release != null && !holds.containsKey(pod.uid())) {
                holds.put(pod.uid(), GuardDecision.Hold.of(view, pod, Instant.MAX));
                othersReleases.add(pod.uid());
            }
        }
    }
}
