package dev.replank.rules;

import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Labels;
import dev.replank.cluster.OwnerReference;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodRelease;
import dev.replank.cluster.PodStatus;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Selector;
import dev.replank.cluster.Workload;
import dev.replank.cluster.cache.View;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The pods that stand in for one another: those of a Deployment, whatever their revision and released or not, or those
 * of any other controller. A pod with no controller is alone.
 *
 * <p>An Argo Rollout counts as its stable ReplicaSet, with the pods that were released from it. A canary or a preview serves other
 * traffic and stands in for none of those, so each other ReplicaSet counts by itself.
 *
 * @param workload null where replank does not know the controller, and so how many pods it wants
 * @param pods terminating and finished ones too
 * @param unsettled those of the pods that do not serve, or are released
 */
public record Replicas(Ref ref, @Nullable Workload workload, List<Pod> pods, List<Pod> unsettled) {
    private Replicas(Ref ref, @Nullable Workload workload, List<Pod> pods) {
        this(ref, workload, Collections.unmodifiableList(pods), unsettled(pods));
    }

    public static Replicas of(View view, Ref ref) {
        return view.derived(ref, Replicas.class, owner -> find(view, owner));
    }

    private static List<Pod> unsettled(List<Pod> pods) {
        List<Pod> unsettled = new ArrayList<>();
        for (Pod pod : pods) {
            if (!pod.serving() || pod.released()) {
                unsettled.add(pod);
            }
        }
        return Collections.unmodifiableList(unsettled);
    }

    private static Replicas find(View view, Ref ref) {
        ClusterObject owner = view.get(ref);
        if (owner instanceof Pod pod) {
            return new Replicas(ref, null, List.of(pod));
        }
        if (owner instanceof Workload deployment && deployment.kind() == Kind.DEPLOYMENT) {
            Set<String> revisions = new HashSet<>();
            view.replicaSetsOf(deployment).forEach(revision -> revisions.add(revision.uid()));
            List<Pod> pods = new ArrayList<>();
            for (Pod pod : view.podsMatching(ref.namespace(), deployment.selector())) {
                OwnerReference controller = pod.meta().controller();
                if ((controller != null && !pod.released())
                        ? revisions.contains(controller.uid())
                        : ownerOf(view, pod).equals(ref)) {
                    pods.add(pod);
                }
            }
            return new Replicas(ref, deployment, pods);
        }
        List<Pod> pods = view.podsControlledBy(ref);
        if (owner instanceof Workload rollout && rollout.kind() == Kind.ROLLOUT) {
            Workload stable = stableOf(view, rollout);
            if (stable != null) {
                pods = Stream.concat(view.podsControlledBy(stable.ref()).stream(), pods.stream())
                        .toList();
                // Without the hash, a temporary budget's selector stays right after a promotion.
                Selector anyRevision = new Selector(stable.selector().requirements().stream()
                        .filter(each -> !each.key().equals(Labels.ROLLOUT_HASH))
                        .toList());
                owner = new Workload(
                        Kind.ROLLOUT,
                        rollout.meta(),
                        stable.replicas(),
                        anyRevision,
                        stable.template(),
                        stable.minReady(),
                        rollout.rollout());
            }
        }
        if (owner != null && (owner.kind() == Kind.REPLICA_SET || owner.kind() == Kind.ROLLOUT)) {
            // A released pod loses its only owner if the Deployment is deleted with --cascade=orphan.
            Stream<Pod> released = view.releasedPods().stream()
                    .filter(pod -> pod.namespace().equals(ref.namespace())
                            && ownerOf(view, pod).equals(ref));
            pods = Stream.concat(pods.stream(), released).distinct().toList();
        }
        return new Replicas(ref, owner instanceof Workload workload ? workload : null, pods);
    }

    /** The topmost controller that replank knows, or else the pod itself. */
    public static Ref ownerOf(View view, Pod pod) {
        OwnerReference controller = pod.meta().controller();
        return controller == null || pod.released()
                ? findOwnerOf(view, pod)
                : view.rootOf(controller, () -> findOwnerOf(view, pod));
    }

    private static Ref findOwnerOf(View view, Pod pod) {
        if (pod.released()) {
            for (OwnerReference owner : pod.meta().owners()) {
                if (owner.is(Kind.DEPLOYMENT) || (owner.is(Kind.ROLLOUT) && view.knows(Kind.ROLLOUT))) {
                    return owner.ref(pod.namespace());
                }
            }
        }
        OwnerReference controller = pod.released() ? null : pod.meta().controller();
        Workload direct = controller == null ? adopterOf(view, pod) : view.workload(pod.namespace(), controller);
        if (direct == null && pod.released()) {
            // The pod's owner reference was removed, and its ReplicaSet is gone too.
            direct = selecting(view, pod, Kind.DEPLOYMENT);
        }
        if (direct == null) {
            return controller == null ? pod.ref() : controller.ref(pod.namespace());
        }
        return ownerOf(view, direct);
    }

    /** The Deployment or Rollout that a ReplicaSet counts as, or else the workload itself. */
    public static Ref ownerOf(View view, Workload direct) {
        Workload parent = view.workload(direct.namespace(), direct.meta().controller());
        return parent != null
                        && (parent.kind() == Kind.DEPLOYMENT
                                || (parent.kind() == Kind.ROLLOUT && direct.equals(stableOf(view, parent))))
                ? parent.ref()
                : direct.ref();
    }

    /** The Rollout's stable ReplicaSet, unless an update has scaled that to 0 and another runs all the pods. */
    static @Nullable Workload stableOf(View view, Workload rollout) {
        return view.replicaSetsOf(rollout).stream()
                .max(Comparator.comparing((Workload set) -> set.replicas() > 0)
                        .thenComparing(
                                set -> rollout.selector().matches(set.template().labels()))
                        .thenComparing(Workload::name))
                .orElse(null);
    }

    /**
     * The pod's ReplicaSet, or that ReplicaSet's owner, if the view lacks it; else null. Each kind has its own
     * watch, so in a rollout a ready pod can be seen before its controller, and would pass for one that cannot start
     * first.
     */
    public static @Nullable Ref unseenControllerOf(View view, Pod pod) {
        Workload direct = view.workload(pod.namespace(), pod.meta().controller());
        OwnerReference owner = (direct == null ? pod : direct).meta().controller();
        Kind kind = direct == null
                ? Kind.REPLICA_SET
                : owner != null && owner.is(Kind.ROLLOUT) ? Kind.ROLLOUT : Kind.DEPLOYMENT;
        return owner != null && owner.is(kind) && view.knows(kind) && view.workload(pod.namespace(), owner) == null
                ? owner.ref(pod.namespace())
                : null;
    }

    /** The replicas that each workload lacks now, for those that lack any. */
    public static Map<Ref, Integer> missing(View view, Stream<Pod> among, Instant now) {
        Map<Ref, Integer> missing = new TreeMap<>();
        among.filter(pod -> pod.holdsMachine() && !pod.isTask())
                .map(pod -> ownerOf(view, pod))
                .distinct()
                .forEach(ref -> missing.put(ref, of(view, ref).missing(now)));
        missing.values().removeIf(count -> count == 0);
        return missing;
    }

    /** Whether the pod is a running, unready replacement in a move under way, with no sign of trouble so far. */
    public static boolean isWarmingUp(View view, Pod pod, Instant now) {
        PodStatus status = pod.status();
        return pod.active()
                && !status.ready()
                && status.phase() == PodStatus.Phase.RUNNING
                && status.restarts() == 0
                && status.trouble().isEmpty()
                && pod.meta().created().plus(Pod.LONGEST_START).isAfter(now)
                && (of(view, pod).count(Pod::released) > 0
                        || view.unfinishedUpgrade().stream()
                                .flatMap(upgrade -> upgrade.status().turns().stream())
                                .anyMatch(nodeUpgrade -> nodeUpgrade.awaited().containsKey(ownerOf(view, pod))));
    }

    /** The pod and those that stand in for it. */
    public static Replicas of(View view, Pod pod) {
        return of(view, ownerOf(view, pod));
    }

    public boolean isBarePod() {
        return ref.kind().equals(Kind.POD.title());
    }

    public int wanted() {
        return workload != null ? workload.replicas() : count(Pod::active);
    }

    /** The replicas that are not available. A released pod counts as available while it serves. */
    public int missing(Instant now) {
        return Math.max(0, wanted() - count(pod -> isAvailable(pod, now)));
    }

    public boolean isAvailable(Pod pod, Instant now) {
        return pod.serving() && !availableFrom(pod).isAfter(now);
    }

    /** When a ready pod has been so for {@code minReadySeconds}. */
    public Instant availableFrom(Pod pod) {
        if (workload == null || workload.minReady().isZero()) {
            return Instant.MIN;
        }
        return Objects.requireNonNullElse(pod.status().since(), pod.meta().created())
                .plus(workload.minReady());
    }

    /** How many pods serve. It looks only at the unsettled ones, so that it can be asked for each pod of a large workload. */
    public int serving() {
        int serving = pods.size();
        for (Pod pod : unsettled) {
            serving -= pod.serving() ? 0 : 1;
        }
        return serving;
    }

    public int count(Predicate<Pod> which) {
        int count = 0;
        for (Pod pod : pods) {
            count += which.test(pod) ? 1 : 0;
        }
        return count;
    }

    /** The ReplicaSet that adopts the pod once it has been handed back, or null. */
    public static @Nullable Workload adopterOf(View view, Pod pod) {
        return selecting(view, pod, Kind.REPLICA_SET);
    }

    private static @Nullable Workload selecting(View view, Pod pod, Kind kind) {
        return view.workloadsOver(pod.namespace(), PodRelease.originalLabels(pod)).stream()
                .filter(workload -> workload.kind() == kind)
                .findFirst()
                .orElse(null);
    }
}
