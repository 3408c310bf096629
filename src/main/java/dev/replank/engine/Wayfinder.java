package dev.replank.engine;

import dev.replank.model.Action;
import dev.replank.model.Code;
import dev.replank.model.Finding;
import dev.replank.model.Node;
import dev.replank.model.Outcome;
import dev.replank.model.Outcome.Result;
import dev.replank.model.Pod;
import dev.replank.model.Spread;
import dev.replank.model.View;
import dev.replank.model.Volume;
import dev.replank.rules.Fit;
import dev.replank.rules.Neighbours;
import dev.replank.rules.NoPlace;
import dev.replank.rules.Quotas;
import dev.replank.rules.Replicas;
import dev.replank.rules.Scene;
import dev.replank.rules.SecondCopy;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Finds the gentlest way to move a pod. It asks where the replacement would fit:
 *
 * <ol>
 *   <li>now, beside the old pod: start first, if a second copy is safe;
 *   <li>once the pods and nodes that are in motion have arrived: wait;
 *   <li>once the old pod has gone: evict first;
 *   <li>once its siblings on the node have gone too, or the turn has ended: evict first, and last of all.
 * </ol>
 */
final class Wayfinder {
    private final Agenda agenda;
    private final View view;
    private final Census census;
    private final Inbound inbound;
    private final List<Drain> drains;
    private final boolean nodeComing;

    Wayfinder(Agenda agenda, Census census, Inbound inbound, List<Drain> drains, boolean nodeComing) {
        this.agenda = agenda;
        this.view = agenda.view();
        this.census = census;
        this.inbound = inbound;
        this.drains = drains;
        this.nodeComing = nodeComing;
    }

    Way find(Pod pod, Replicas replicas, Drain drain) {
        if (mindsAPodAboutToGo(pod)) {
            return new Way.Later("an eviction that bears on the place of " + pod.ref());
        }
        String reason = noSecondCopy(pod, replicas, drain);
        Scene now = new Scene(view);
        if (reason == null) {
            Scene beside = now.showing(SecondCopy.withoutHash(pod));
            Node node = place(beside, pod, inbound.uncreated());
            if (node != null) {
                Spread spread = pod.spec().placement().spreads().isEmpty()
                        ? null
                        : new Fit(beside, pod).unbalancedBy(now.without(outgoing(pod, replicas)));
                if (spread == null) {
                    return new Way.StartFirst(node);
                }
                reason = "a second copy could unbalance its spread over " + spread.topologyKey();
            } else if (nodeComing) {
                return new Way.Later("a node with room for " + pod.ref());
            } else if (fitsOnceSettled(beside, pod)) {
                return new Way.Later("other pods to make room for " + pod.ref());
            }
        }
        return evictFirst(pod, replicas, drain, reason);
    }

    private Way evictFirst(Pod pod, Replicas replicas, Drain drain, @Nullable String known) {
        Scene now = new Scene(view);
        Supplier<String> reason = () -> known != null ? known : noRoomBeside(now, pod);
        Scene instead = now.without(List.of(pod));
        Node node = place(instead, pod, inbound.uncreated());
        if (node != null) {
            return new Way.EvictFirst(reason.get(), holdsUpASibling(replicas, now, instead) ? null : node);
        }
        if (nodeComing || fitsOnceSettled(instead, pod)) {
            return new Way.Later("room for " + pod.ref());
        }
        String quota = Quotas.refusal(instead, pod, List.of());
        if (quota != null) {
            return new Way.Stuck(Finding.blocker(
                    Code.QUOTA,
                    replicas.ref(),
                    "Its pod could not be made again, even once the old one has gone: " + quota + ".",
                    "Raise the quota."));
        }
        NoPlace noPlace = NoPlace.of(instead, pod);
        Scene together = instead.without(replicas.pods().stream()
                .filter(sibling -> sibling.node().equals(drain.node()))
                .toList());
        boolean mayWait = switch (drain.fate()) {
            case REMOVED -> true;
            case REPLACED, RETURNS -> !noPlace.isForLackOfRoom();
            case STAYS -> false;
            case UNKNOWN -> noPlace.isTiedToNode();
        };
        if (new Fit(together, pod).best().isPresent()
                || (mayWait
                        && new Fit(drain.afterwards(view, together), pod).best().isPresent())
                || isLostWithItsVolume(pod, drain)) {
            return new Way.EvictFirst(noPlace.reason(), null);
        }
        return new Way.Stuck(noPlace.finding(
                replicas.ref(), drain.fate() == Drain.Fate.REMOVED || drain.fate() == Drain.Fate.STAYS));
    }

    /** Until its eviction shows in the view, a pod would be counted in a spread that it is about to leave. */
    private boolean mindsAPodAboutToGo(Pod pod) {
        return agenda.seen().underWay().stream()
                .anyMatch(action -> action instanceof Action.Evict evict
                        && evict.target().active()
                        && Neighbours.interfere(view, pod, evict.target()));
    }

    /** Pods with affinity to one another can only be placed once the last of them has left. */
    private static boolean holdsUpASibling(Replicas replicas, Scene now, Scene instead) {
        return replicas.pods().stream()
                .anyMatch(sibling -> sibling.status().unschedulable()
                        && sibling.active()
                        && !sibling.spec().placement().affinity().isEmpty()
                        && new Fit(now, sibling).best().isEmpty()
                        && new Fit(instead, sibling).best().isPresent());
    }

    private @Nullable String noSecondCopy(Pod pod, Replicas replicas, Drain drain) {
        if (!pod.serving() && !(drain.rescue() && isHeldByItsBudget(pod))) {
            return "it is not ready";
        }
        Outcome refusal = agenda.outcome(Action.keyOf(Action.ReleasePod.class, pod), Result.REFUSED);
        return refusal != null
                ? "admission refused its release (" + refusal.detail() + ")"
                : SecondCopy.ruledOut(view, pod, replicas);
    }

    /** Kubernetes evicts an unready pod only while its budget is met, which takes a ready replacement. */
    private boolean isHeldByItsBudget(Pod pod) {
        return view.budgetsOver(pod).stream()
                .anyMatch(budget -> !census.allowance(budget).lets(pod));
    }

    /** The user has been told, and has accepted, that the volume goes with the machine. */
    private boolean isLostWithItsVolume(Pod pod, Drain drain) {
        return drain.losesMachine() && Fit.volumesOf(view, pod).stream().anyMatch(Volume::local);
    }

    private List<Pod> outgoing(Pod pod, Replicas replicas) {
        return replicas.pods().stream()
                .filter(other -> other.uid().equals(pod.uid()) || census.isReleased(other))
                .toList();
    }

    /** A pod that is long past its grace period is stuck, and its room is not about to come free. */
    private boolean fitsOnceSettled(Scene scene, Pod pod) {
        Instant stuckSince = agenda.now().minus(Duration.ofMinutes(1));
        List<Pod> going = new ArrayList<>(view.releasedPods());
        view.terminatingPods().stream()
                .filter(other -> Objects.requireNonNull(other.meta().deleted()).isAfter(stuckSince))
                .forEach(going::add);
        drains.forEach(drain ->
                drain.pods().stream().filter(other -> !census.stays(other)).forEach(going::add));
        return (!going.isEmpty() || !inbound.uncreated().isEmpty())
                && place(scene.without(going), pod, List.of()) != null;
    }

    private static String noRoomBeside(Scene now, Pod pod) {
        String quota = Quotas.refusal(now, pod, List.of());
        return quota != null
                ? quota
                : "while the old pod runs, " + NoPlace.of(now, pod).reason();
    }

    private static @Nullable Node place(Scene scene, Pod pod, List<Pod> alongside) {
        return Quotas.refusal(scene, pod, alongside) != null
                ? null
                : new Fit(scene, pod).best().orElse(null);
    }
}
