package dev.replank.engine;

import dev.replank.model.Code;
import dev.replank.model.Durations;
import dev.replank.model.Ending;
import dev.replank.model.Halt;
import dev.replank.model.Kind;
import dev.replank.model.Node;
import dev.replank.model.Pod;
import dev.replank.model.PodSpec;
import dev.replank.model.Ref;
import dev.replank.model.Release;
import dev.replank.model.Request;
import dev.replank.model.Timer;
import dev.replank.model.View;
import dev.replank.model.Wait;
import dev.replank.model.Words;
import dev.replank.rules.Acceptance;
import dev.replank.rules.Replicas;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Empties one cordoned node, with no {@code Upgrade} and no Lease. It warns of downtime instead of refusing. */
public final class DrainEngine implements Engine {
    /** Read where the user may; without them fewer pods can be checked or can start first. */
    public static final Set<Kind> OPTIONAL_KINDS = Set.of(Kind.CLAIM, Kind.VOLUME, Kind.QUOTA, Kind.NAMESPACE);

    /** Waiting does not cure these, so they end a drain as soon as nothing else moves. */
    private static final Set<Code> HOPELESS = EnumSet.of(
            Code.NO_ROOM,
            Code.NOWHERE_TO_GO,
            Code.SPREAD,
            Code.QUOTA,
            Code.TWO_BUDGETS,
            Code.RETURNS_TO_NODE,
            Code.RELEASE_UNDONE);

    private final DrainRequest request;
    private final MovePolicy policy;
    private final Set<String> present;
    private final List<Pod> ailing;

    public DrainEngine(DrainRequest request, View atStart) {
        this.request = request;
        List<Pod> pods = atStart.podsOn(request.node());
        this.present = pods.stream().map(Pod::uid).collect(Collectors.toUnmodifiableSet());
        this.policy = new MovePolicy(
                actorOf(request.node()),
                new Request.Timeouts(Wait.UNLIMITED, request.readyTimeout(), request.drainTimeout()),
                Duration.ZERO,
                new Acceptance(List.of()),
                true,
                Replicas.missing(atStart, pods.stream(), Instant.MAX),
                request.disableEviction(),
                request.grace(),
                null);
        this.ailing = policy.missing().keySet().stream()
                .flatMap(owner -> Replicas.of(atStart, owner).pods().stream())
                .filter(pod -> pod.active() && !pod.serving())
                .toList();
    }

    /** The name that the releases of this node's drain carry. */
    public static String actorOf(String node) {
        return "drain/" + node;
    }

    /** The kinds that it must be able to read. */
    public static Set<Kind> kinds(boolean evictFirst) {
        if (evictFirst) {
            return EnumSet.of(Kind.NODE, Kind.POD);
        }
        Set<Kind> kinds = EnumSet.range(Kind.NODE, Kind.NETWORK_POLICY);
        return Collections.unmodifiableSet(kinds);
    }

    @Override
    public Decision decide(View view, Observations seen, Instant now) {
        Agenda agenda = new Agenda(view, seen, now);
        Census census = new Census(agenda, stillMissing(view));
        PodMoves moves = new PodMoves(agenda, census, policy);
        Halt halt = seen.halt();
        if (halt != null) {
            return Retreat.decide(agenda, moves.releases(), halt, true, request.readyTimeout());
        }
        Node node = view.node(request.node());
        if (node != null && !node.cordoned() && !request.evictFirst()) {
            agenda.halt(Halt.failure(node.ref() + " was uncordoned during its drain, so pods would come back to it."
                    + " Find out who needs it before you drain it again"));
            return agenda.decision();
        }
        List<Pod> pods = view.podsOn(request.node()).stream()
                .filter(pod -> mustGo(pod, agenda))
                .toList();
        boolean done = request.evictFirst() ? evictAll(agenda, census, pods) : move(agenda, census, moves, pods);
        if (done && agenda.isIdle()) {
            return agenda.end(Ending.DONE);
        }
        if (agenda.hasRun(Timer.ofRun(Timer.Purpose.WHOLE_RUN, Ref.node(request.node())), request.timeout())) {
            agenda.halt(new Halt(
                    Halt.Cause.TIMEOUT,
                    "global timeout reached: " + Durations.format(request.timeout()),
                    List.copyOf(agenda.waits())));
        }
        return agenda.decision();
    }

    /** A pod that was only starting is no excuse once it is ready. */
    private Map<Ref, Integer> stillMissing(View view) {
        Map<Ref, Integer> missing = new HashMap<>(policy.missing());
        for (Pod was : ailing) {
            if (view.get(was.ref()) instanceof Pod is
                    && is.uid().equals(was.uid())
                    && is.status().ready()) {
                missing.computeIfPresent(Replicas.ownerOf(view, is), (owner, count) -> Math.max(0, count - 1));
            }
        }
        return missing;
    }

    /** A pod that came after the command checked its flags is moved only if it would have needed none. */
    private boolean wasCleared(Pod pod) {
        return present.contains(pod.uid())
                || (!request.evictFirst()
                        && pod.meta().controller() != null
                        && !pod.spec().has(PodSpec.Trait.EMPTY_DIR))
                || pod.released();
    }

    private boolean move(Agenda agenda, Census census, PodMoves moves, List<Pod> pods) {
        Recovery recovery = new Recovery(agenda, census, request.readyTimeout(), false);
        Drain drain = new Drain(
                request.node(),
                new Timer.OfRun(),
                Drain.Fate.UNKNOWN,
                pods,
                true,
                recovery.awaitedOn(request.node(), Map.of()));
        boolean recovered = recovery.isComplete(drain);
        moves.advance(List.of(drain));
        List<Wait> hopeless = agenda.waits().stream()
                .filter(wait -> wait.finding() != null
                        && HOPELESS.contains(wait.finding().code()))
                .toList();
        if (!hopeless.isEmpty() && recovered && agenda.isIdle() && pods.stream().allMatch(census::stays)) {
            agenda.halt(new Halt(
                    Halt.Cause.FAILURE,
                    Words.count(hopeless.size(), "pod") + " cannot be moved; --evict-first evicts without these checks",
                    hopeless));
        }
        return pods.isEmpty() && recovered;
    }

    /** Like kubectl: every pod that was there at the start, at once, whatever becomes of it. */
    private boolean evictAll(Agenda agenda, Census census, List<Pod> pods) {
        Timer timer = Timer.ofRun(Timer.Purpose.DRAIN, Ref.node(request.node()));
        agenda.restartOnProgress(timer, pods.stream().map(Pod::uid).collect(Collectors.toSet()));
        Deadline deadline = new Deadline(request.node(), timer, request.drainTimeout());
        for (Pod pod : pods) {
            if (census.isLeaving(pod)) {
                agenda.await(deadline.waitFor(pod.ref(), pod.ref() + " to stop"));
            } else {
                agenda.act(policy.removal(pod, null), deadline);
            }
        }
        return pods.isEmpty();
    }

    private boolean mustGo(Pod pod, Agenda agenda) {
        Instant deleted = pod.meta().deleted();
        Duration patience = request.skipWaitAfter();
        if (deleted != null && patience != null) {
            if (!deleted.plus(patience).isAfter(agenda.now())) {
                return false;
            }
            agenda.wakeAt(deleted.plus(patience));
        }
        Release release = Release.of(pod);
        // A move that this drain began is finished, even if the pod's labels have been edited out of the selection.
        return (release != null && policy.answersFor(release))
                || (!pod.belongsToNode() && request.pods().matches(Release.originalLabels(pod)) && wasCleared(pod));
    }
}
