package dev.replank.kube.snapshot;

import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.IntOrPercent;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Labels;
import dev.replank.cluster.ObjectMeta;
import dev.replank.cluster.OwnerReference;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Selector;
import dev.replank.cluster.Workload;
import dev.replank.cluster.cache.Store;
import dev.replank.cluster.cache.View;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Makes up the controllers that a dump lacks, from the pods that name them: {@code kubectl cluster-info dump} never has
 * StatefulSets. Each wants the pods that it has, and has Kubernetes' default strategy.
 */
final class InferredOwners {
    private static final Set<String> OF_ONE_POD =
            Set.of("statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index", Labels.REVISION_HASH);
    private static final IntOrPercent A_QUARTER = new IntOrPercent(25, true);

    private InferredOwners() {}

    /** Returns those that it added. */
    static List<Workload> addTo(Store store) {
        List<Workload> added = new ArrayList<>();
        Stream<Pod> pods = store.all(Kind.POD, Pod.class).stream().filter(pod -> pod.active() && !pod.released());
        for (List<Pod> siblings : byAbsentOwner(store, pods)) {
            List<Workload.Template> templates = siblings.stream()
                    .map(pod -> new Workload.Template(pod.labels(), Map.of(), "", pod.spec()))
                    .toList();
            added.add(add(store, siblings.get(0), templates, siblings.size()));
        }
        Stream<Workload> sets =
                store.all(Kind.REPLICA_SET, Workload.class).stream().filter(set -> set.replicas() > 0);
        for (List<Workload> revisions : byAbsentOwner(store, sets)) {
            int replicas = revisions.stream().mapToInt(Workload::replicas).sum();
            added.add(add(
                    store,
                    revisions.get(0),
                    revisions.stream().map(Workload::template).toList(),
                    replicas));
        }
        return added;
    }

    private static <T extends ClusterObject> Collection<List<T>> byAbsentOwner(View view, Stream<T> objects) {
        Map<Ref, List<T>> groups = new TreeMap<>();
        objects.forEach(object -> {
            OwnerReference owner = object.meta().controller();
            if (owner != null
                    && KindCoverage.REPLICATED.stream().anyMatch(owner::is)
                    && view.get(owner.ref(object.namespace())) == null) {
                groups.computeIfAbsent(owner.ref(object.namespace()), unused -> new ArrayList<>())
                        .add(object);
            }
        });
        return groups.values();
    }

    private static Workload add(Store store, ClusterObject child, List<Workload.Template> templates, int replicas) {
        OwnerReference owner = Objects.requireNonNull(child.meta().controller());
        Kind kind = Objects.requireNonNull(Kind.titled(owner.kind()));
        Map<String, String> labels = new TreeMap<>(templates.get(0).labels());
        templates.forEach(
                template -> labels.entrySet().retainAll(template.labels().entrySet()));
        labels.keySet().removeAll(OF_ONE_POD);
        ObjectMeta meta = ObjectMeta.of(
                child.namespace(), owner.name(), owner.uid(), child.meta().created());
        if (kind == Kind.DEPLOYMENT) {
            labels.remove(Labels.TEMPLATE_HASH);
        } else if (kind == Kind.REPLICA_SET) {
            meta = meta.withLabels(Map.copyOf(labels)).withOwners(deploymentOf(store, meta, labels));
        }
        IntOrPercent pace = kind == Kind.DEPLOYMENT ? A_QUARTER : IntOrPercent.of(0);
        Workload.Template first = templates.get(0);
        Workload workload = new Workload(
                kind,
                meta,
                replicas,
                Selector.of(labels),
                new Workload.Template(Map.copyOf(labels), first.annotations(), first.node(), first.spec()),
                Duration.ZERO,
                new Workload.Rollout(false, pace, pace, kind == Kind.STATEFUL_SET, false, false));
        store.put(workload);
        return workload;
    }

    /** A Deployment names each ReplicaSet after itself and the template's hash. */
    private static List<OwnerReference> deploymentOf(View view, ObjectMeta set, Map<String, String> labels) {
        String suffix = "-" + labels.get(Labels.TEMPLATE_HASH);
        if (!labels.containsKey(Labels.TEMPLATE_HASH) || !set.name().endsWith(suffix)) {
            return List.of();
        }
        Ref ref = Ref.of(
                Kind.DEPLOYMENT,
                set.namespace(),
                set.name().substring(0, set.name().length() - suffix.length()));
        ClusterObject known = view.get(ref);
        return List.of(new OwnerReference(
                "apps/v1", ref.kind(), ref.name(), known == null ? ref.toString() : known.uid(), true));
    }
}
