package dev.replank.engine;

import dev.replank.model.Action;
import dev.replank.model.Annotations;
import dev.replank.model.Code;
import dev.replank.model.Durations;
import dev.replank.model.Finding;
import dev.replank.model.Kind;
import dev.replank.model.Labels;
import dev.replank.model.Pod;
import dev.replank.model.Release;
import dev.replank.model.Timer;
import dev.replank.model.View;
import dev.replank.model.Witness;
import dev.replank.model.Workload;
import dev.replank.rules.Allowance;
import dev.replank.rules.BudgetFindings;
import dev.replank.rules.Replicas;
import dev.replank.rules.SecondCopy;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A pod's life from its release on: it is evicted once its workload is whole without it, or else handed back.
 *
 * <p>Handing back is not always safe. Beside a ready replacement the ReplicaSet would delete a sibling, and a
 * ReplicaSet that has been scaled to nothing would delete the pod itself, which may be the only one that serves.
 */
final class Releases {
    private static final int TRIES = 3;

    /** A release that is never overdue would never be settled once its actor has died. */
    private static final Duration LONGEST = Duration.ofDays(1);

    private final Agenda agenda;
    private final View view;
    private final Census census;
    private final Evictions evictions;
    private final MovePolicy policy;

    Releases(Agenda agenda, Census census, Evictions evictions, MovePolicy policy) {
        this.agenda = agenda;
        this.view = agenda.view();
        this.census = census;
        this.evictions = evictions;
        this.policy = policy;
    }

    /** Whether a serving pod must wait for its released siblings: its maxSurge is used up, or they are ready to go. */
    boolean isAtItsSurge(Replicas replicas, Pod pod) {
        Workload deployment = replicas.workload();
        if (deployment == null || deployment.kind() != Kind.DEPLOYMENT || !pod.serving()) {
            return false;
        }
        int extra = replicas.count(other -> other.released() ? other.active() : census.isReleasing(other));
        // A release would hold up the eviction of siblings whose replacements are ready.
        return extra > 0
                && (extra >= SecondCopy.surgeOf(deployment)
                        || (replicas.count(census::isReleased) > 0 && quorum(replicas, pod) != null));
    }

    /** Whether this pod, which is not released now, has had all its tries undone by others. */
    boolean isUndoneTooOften(Pod pod) {
        return agenda.timesDone(Action.ReleasePod.class, pod) - agenda.timesDone(Action.HandBack.class, pod) >= TRIES;
    }

    /** Returns whether the release is under way. */
    boolean release(Pod pod, Workload deployment, Deadline deadline) {
        if (isUndoneTooOften(pod)) {
            Finding undone = Finding.blocker(
                    Code.RELEASE_UNDONE,
                    deployment.ref(),
                    "Something else gave " + pod.name() + " back to its ReplicaSet, and so undid its release " + TRIES
                            + " times.",
                    "Stop what edits its pods' labels and owners, or annotate it " + Annotations.MOVE
                            + ": evict-first.");
            agenda.await(deadline.blockedBy(undone, pod));
            return false;
        }
        Replicas replicas = census.of(pod);
        Allowance allowance = evictions.allowanceFor(pod);
        if (allowance != null && pod.serving()) {
            if (allowance.spare() < 0) {
                evictions.waitFor(allowance, pod, deadline);
                return false;
            }
            Finding veto = BudgetFindings.veto(allowance, replicas.ref());
            if (veto != null && !evictions.overrules(veto, pod, deadline)) {
                return false;
            }
        }
        Release release = new Release(
                pod.labels().getOrDefault(Labels.TEMPLATE_HASH, ""),
                policy.actor(),
                agenda.now().plus(Durations.shorter(LONGEST, policy.timeouts().ready())));
        Action action = new Action.ReleasePod(pod, release.applyTo(pod.meta(), deployment));
        boolean underWay = agenda.act(action, deadline);
        if (underWay) {
            census.note(action);
        }
        return underWay;
    }

    /** Carries a move on. */
    void finish(Pod pod, boolean mayEvict, Deadline deadline) {
        Replicas replicas = census.of(pod);
        Workload deployment = replicas.workload();
        if (census.isReturning(pod) || !pod.released()) {
            return;
        }
        Release release = Release.of(pod);
        if (release != null && isUnwanted(pod, replicas)) {
            handBack(pod, release, deadline);
        } else if (deployment == null) {
            agenda.await(deadline.waitFor(pod.ref(), pod.ref() + " to be collected with its deleted Deployment"));
        } else {
            Witness quorum = quorum(replicas, pod);
            Timer timer = Timer.of(Timer.Purpose.REPLACEMENT, pod);
            if (quorum == null) {
                Deadline ready =
                        new Deadline(deadline.node(), timer, policy.timeouts().ready());
                agenda.await(census.waitForPods(ready, replicas, "to replace " + pod.name()));
                // The drain makes no progress meanwhile, so its own deadline holds too.
                if (agenda.hasRun(deadline.timer(), deadline.limit())) {
                    agenda.await(census.waitForPods(deadline, replicas, "to replace " + pod.name()));
                }
            } else if (mayEvict) {
                evictions.evict(pod, evictions.allowanceFor(pod), quorum.needed() > 0 ? quorum : null, deadline);
            }
        }
    }

    /** Ends a move by the quickest safe way: back if possible, else on. */
    void settle(Pod pod, Deadline deadline) {
        settle(pod, true, deadline);
    }

    /** The same, for a run that may have to hold the eviction. */
    void settle(Pod pod, boolean mayEvict, Deadline deadline) {
        Release release = Release.of(pod);
        if (release != null && !census.isReturning(pod) && isWantedBack(pod)) {
            handBack(pod, release, deadline);
        } else {
            Pod unproven = unprovenReplacementOf(pod);
            if (unproven != null) {
                agenda.await(deadline.waitFor(
                        unproven.ref(), unproven.ref() + " to stay ready, before " + pod.name() + " is evicted"));
            }
            finish(pod, mayEvict && unproven == null, deadline);
        }
    }

    /** A newer sibling that has restarted and may be ready only between two crashes. At its next one, the pod is handed back. */
    private @Nullable Pod unprovenReplacementOf(Pod pod) {
        Stability stability = new Stability(agenda, policy.timeouts().ready());
        return census.of(pod).pods().stream()
                .filter(other ->
                        other.serving() && census.stays(other) && other.status().restarts() > 0)
                .filter(other -> other.meta().created().isAfter(pod.meta().created()))
                .filter(other -> !stability.isWell(other, pod.status().restarts() > 0))
                .findFirst()
                .orElse(null);
    }

    /** The released pods that this run answers for. A deleted Deployment's are left to garbage collection. */
    List<Pod> own() {
        return ownOutside(Set.of());
    }

    List<Pod> ownOutside(Set<String> nodes) {
        return releasedWhere(nodes, release -> policy.answersFor(release));
    }

    /** Those that another run has abandoned. */
    List<Pod> overdueOutside(Set<String> nodes) {
        return releasedWhere(nodes, release -> !policy.answersFor(release) && release.isOverdue(agenda.now()));
    }

    private List<Pod> releasedWhere(Set<String> except, Predicate<Release> which) {
        return view.releasedPods().stream()
                .filter(pod -> {
                    Release release = except.contains(pod.node()) ? null : Release.of(pod);
                    return release != null
                            && which.test(release)
                            && !census.isLeaving(pod)
                            && (census.of(pod).workload() != null
                                    || census.of(pod).isBarePod());
                })
                .toList();
    }

    /** The pods that make the workload whole without any released one; null while there are too few. */
    private @Nullable Witness quorum(Replicas replicas, Pod pod) {
        int needed = Math.max(census.needed(replicas, 0), pod.serving() && replicas.wanted() > 0 ? 1 : 0);
        // Most decisions find a move still waiting, which this tells without a look at each pod.
        if (replicas.pods().size() - replicas.unsettled().size() < needed) {
            return null;
        }
        List<Pod> staying =
                census.available(replicas).stream().filter(census::stays).toList();
        Workload deployment = replicas.workload();
        return deployment == null || staying.size() < needed
                ? null
                : new Witness(
                        deployment.selector(),
                        staying.stream().map(Pod::uid).collect(Collectors.toUnmodifiableSet()),
                        needed);
    }

    /**
     * Whether no replacement is coming, and handing back leaves the pod as its siblings are: deleted by a ReplicaSet
     * whose workload is scaled to 0, or bare because all its owners were deleted with {@code --cascade=orphan}.
     */
    private boolean isUnwanted(Pod pod, Replicas replicas) {
        Workload workload = replicas.workload();
        return workload == null
                ? replicas.isBarePod()
                : workload.replicas() == 0 && Replicas.adopterOf(view, pod) != null;
    }

    private boolean isWantedBack(Pod pod) {
        Replicas replicas = census.of(pod);
        Workload revision = Replicas.adopterOf(view, pod);
        if (replicas.workload() == null || revision == null) {
            return false;
        }
        int ready = replicas.count(other -> other.released()
                ? census.isReturning(other)
                : census.stays(other) && other.serving() && revision.selector().matches(other.labels()));
        return ready < revision.replicas();
    }

    private void handBack(Pod pod, Release release, Deadline deadline) {
        Action action = new Action.HandBack(pod, release.undo(pod.meta()));
        if (agenda.act(action, deadline)) {
            census.note(action);
        }
    }
}
