package dev.replank.plan.sim;

import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Kind;
import dev.replank.cluster.ObjectMeta;
import dev.replank.cluster.OwnerReference;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodStatus;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Workload;
import dev.replank.cluster.cache.View;
import dev.replank.rules.Replicas;
import dev.replank.rules.scheduling.Quotas;
import dev.replank.rules.scheduling.SchedulingSnapshot;
import dev.replank.text.BadInput;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The controller of ReplicaSets and ReplicationControllers: it releases, adopts, creates and deletes pods. */
final class ReplicaSets {
    private static final Comparator<Pod> LEAST_MISSED_FIRST = Comparator.comparing(Pod::scheduled)
            .thenComparing(Pod::serving)
            .thenComparing(pod -> pod.meta().created(), Comparator.reverseOrder());

    /** Of the pods that a ReplicaSet lacks at the start, the model makes this many. More would only wait beside them. */
    private static final int MOST_MADE_UP = 100;

    private final ModelStore store;
    private final View view;
    private final WorkQueue<Ref> queue;

    /** New pods are copied from an existing one, which unlike the template shows what admission webhooks add. */
    private final Map<Ref, Pod> samples = new HashMap<>();

    private final Map<Ref, Integer> ceilings = new HashMap<>();
    private final Set<Ref> overQuota = new LinkedHashSet<>();

    ReplicaSets(ModelStore store) {
        this.store = store;
        this.view = store.view();
        this.queue = new WorkQueue<>(store, this::reconcile);
        store.watch(this::changed);
        for (Kind kind : List.of(Kind.REPLICA_SET, Kind.REPLICATION_CONTROLLER)) {
            view.all(kind, Workload.class).stream()
                    .filter(set -> set.replicas() > MOST_MADE_UP)
                    .forEach(set -> ceilings.put(
                            set.ref(), view.podsControlledBy(set.ref()).size() + MOST_MADE_UP));
        }
        for (Pod pod : view.releasedPods()) {
            if (view.get(Replicas.ownerOf(view, pod)) instanceof Workload deployment) {
                view.replicaSetsOf(deployment).forEach(revision -> queue.add(revision.ref()));
            }
        }
    }

    static boolean controls(Pod pod) {
        return pod.controlledBy(Kind.REPLICA_SET) || pod.controlledBy(Kind.REPLICATION_CONTROLLER);
    }

    private void changed(@Nullable ClusterObject before, @Nullable ClusterObject after) {
        if (after instanceof Workload set
                && (set.kind() == Kind.REPLICA_SET || set.kind() == Kind.REPLICATION_CONTROLLER)) {
            queue.add(set.ref());
        } else if (before instanceof Pod was) {
            Pod is = (Pod) after;
            if (is == null) {
                overQuota.forEach(queue::add);
            } else if (is.active() == was.active()
                    && is.labels().equals(was.labels())
                    && is.meta().owners().equals(was.meta().owners())) {
                return;
            }
            if (controls(was)) {
                Ref owner = Objects.requireNonNull(was.meta().controller()).ref(was.namespace());
                if (!was.released()) {
                    samples.putIfAbsent(owner, was);
                }
                queue.add(owner);
            } else if (is != null && is.active() && is.meta().controller() == null) {
                view.workloadsOver(is.namespace(), is.labels()).stream()
                        .filter(workload -> workload.kind() == Kind.REPLICA_SET)
                        .forEach(adopter -> queue.add(adopter.ref()));
            }
        }
    }

    private void reconcile(Ref ref) {
        overQuota.remove(ref);
        if (!(view.get(ref) instanceof Workload set)) {
            return;
        }
        OwnerReference self = new OwnerReference("apps/v1", set.kind().title(), set.name(), set.uid(), true);
        for (Pod pod : view.podsControlledBy(ref)) {
            if (pod.active() && !set.selector().matches(pod.labels())) {
                List<OwnerReference> others = pod.meta().owners().stream()
                        .filter(owner -> !owner.controller())
                        .toList();
                store.put(pod.withMeta(pod.meta().withOwners(others)));
            }
        }
        for (Pod pod : view.podsMatching(set.namespace(), set.selector())) {
            if (pod.active() && pod.meta().controller() == null) {
                List<OwnerReference> owners = Stream.concat(pod.meta().owners().stream(), Stream.of(self))
                        .toList();
                store.put(pod.withMeta(pod.meta().withOwners(owners)));
            }
        }
        List<Pod> active =
                view.podsControlledBy(ref).stream().filter(Pod::active).toList();
        if (active.size() > set.replicas()) {
            active.stream()
                    .sorted(LEAST_MISSED_FIRST)
                    .limit(active.size() - set.replicas())
                    .forEach(store::terminate);
        }
        int wanted = Math.min(set.replicas(), ceilings.getOrDefault(ref, Integer.MAX_VALUE));
        for (int count = active.size(); count < wanted; count++) {
            Pod pod = newPod(set, self);
            if (Quotas.refusal(new SchedulingSnapshot(view), pod, List.of()) != null) {
                overQuota.add(ref);
                return;
            }
            store.put(pod);
        }
    }

    private Pod newPod(Workload set, OwnerReference self) {
        Pod sample = samples.get(set.ref());
        Workload.Template template = set.template();
        boolean sampled = sample != null && set.selector().matches(sample.labels());
        ObjectMeta meta = store.newMeta(set.namespace(), store.newName(set.name()))
                .withLabels(sample != null && sampled ? sample.labels() : template.labels())
                .withAnnotations(sample != null ? sample.meta().annotations() : template.annotations())
                .withOwners(List.of(self));
        if (!set.selector().matches(meta.labels())) {
            throw new BadInput(set.ref() + " does not select the pods of its own template, as Kubernetes requires.");
        }
        return new Pod(meta, template.node(), sample != null ? sample.spec() : template.spec(), PodStatus.PENDING);
    }
}
