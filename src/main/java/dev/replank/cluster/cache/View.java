package dev.replank.cluster.cache;

import dev.replank.api.DueNodes;
import dev.replank.api.Upgrade;
import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.DriftStatus;
import dev.replank.cluster.Invocation;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Labels;
import dev.replank.cluster.NetworkPolicy;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeConstraints;
import dev.replank.cluster.OwnerReference;
import dev.replank.cluster.Pdb;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Resources;
import dev.replank.cluster.Selector;
import dev.replank.cluster.Service;
import dev.replank.cluster.Workload;
import dev.replank.cluster.storage.VolumeAttachment;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The cluster as last seen, read-only. Every look-up costs what it returns, not what the cluster holds, and returns it
 * in an order that depends only on the changes that were applied. {@link Store} keeps the indexes up to date.
 */
public abstract sealed class View permits Store {
    record KindInNamespace(Kind kind, String namespace) {}

    record Derivation(Ref subject, Class<?> type) {}

    /** Rare objects, which would otherwise take a search of their whole kind to find. */
    enum Tag {
        LOAD_BALANCER,
        POLICY_ON_TEMPLATE_HASH
    }

    final Set<Kind> known = EnumSet.noneOf(Kind.class);
    final List<String> gaps = new ArrayList<>();
    final Map<String, Map<Derivation, Object>> derivedIn = new HashMap<>();
    Map<String, Ref> roots = new HashMap<>();
    final PodIndex pods = new PodIndex();
    final NodeIndex nodes = new NodeIndex(this);
    final Buckets<KindInNamespace, ClusterObject> byNamespace = new Buckets<>();
    final Buckets<String, Workload> byController = new Buckets<>();
    final Buckets<String, VolumeAttachment> attachments = new Buckets<>();
    final Buckets<Tag, ClusterObject> tagged = new Buckets<>();
    final SelectorIndex<Pdb> budgets = new SelectorIndex<>(pdb -> List.of(pdb.selector()));
    final SelectorIndex<Service> services = new SelectorIndex<>(service -> List.of(service.selector()));
    final SelectorIndex<Workload> workloads = new SelectorIndex<>(workload -> List.of(workload.selector()));
    DueNodes due = DueNodes.NONE;

    private final Map<Kind, Map<Ref, ClusterObject>> objects = new EnumMap<>(Kind.class);
    private final Invocation invocation;

    View(Invocation invocation) {
        this.invocation = invocation;
    }

    /** Spells the commands that findings suggest, so that they reach this cluster. */
    public Invocation invocation() {
        return invocation;
    }

    /** What was found for an upgrade that has yet to begin. One that has begun has its own record. */
    public DueNodes due() {
        return due;
    }

    /** What a dump is known to lack, besides whole kinds, in words for the user. */
    public List<String> gaps() {
        return Collections.unmodifiableList(gaps);
    }

    /** Whether the kind was read at all. If not, finding no object of that kind proves nothing. */
    public boolean knows(Kind kind) {
        return known.contains(kind);
    }

    public @Nullable ClusterObject get(Ref ref) {
        Kind kind = Kind.titled(ref.kind());
        return kind == null ? null : objectsOf(kind).get(ref);
    }

    public <T extends ClusterObject> @Nullable T get(Ref ref, Class<T> type) {
        return type.cast(get(ref));
    }

    /** The same object as it is now; null if it has gone, even if another has taken its name. */
    @SuppressWarnings("unchecked") // An object's UID fixes its kind.
    public <T extends ClusterObject> @Nullable T current(T object) {
        ClusterObject held = get(object.ref());
        return held != null && held.uid().equals(object.uid()) ? (T) held : null;
    }

    public <T extends ClusterObject> List<T> all(Kind kind, Class<T> type) {
        return cast(objectsOf(kind).values(), type);
    }

    /** Not for pods, which are found by {@link #podsMatching}. */
    public <T extends ClusterObject> List<T> inNamespace(Kind kind, Class<T> type, String namespace) {
        return cast(byNamespace.get(new KindInNamespace(kind, namespace)), type);
    }

    /**
     * Caches the function's result until an object in the subject's namespace changes. The function must read no other
     * namespace, and its result must be immutable.
     */
    public <T> T derived(Ref subject, Class<T> type, Function<Ref, T> derive) {
        Map<Derivation, Object> kept = derivedIn.computeIfAbsent(subject.namespace(), unused -> new HashMap<>());
        Derivation key = new Derivation(subject, type);
        Object value = kept.get(key);
        if (value == null) {
            value = derive.apply(subject);
            kept.put(key, value);
        }
        return type.cast(value);
    }

    /** Caches the topmost owner above a controller, until a workload changes. */
    public Ref rootOf(OwnerReference controller, Supplier<Ref> find) {
        return roots.computeIfAbsent(controller.uid(), unused -> find.get());
    }

    /** The pods that are bound to a node which has been deleted. */
    public List<Pod> podsOnAbsentNodes() {
        return !knows(Kind.NODE)
                ? List.of()
                : pods.byNode.keys().stream()
                        .filter(name -> !name.isEmpty() && node(name) == null)
                        .sorted()
                        .flatMap(name -> podsOn(name).stream())
                        .toList();
    }

    public @Nullable Node node(String name) {
        return get(Ref.node(name), Node.class);
    }

    public List<Node> nodes() {
        return all(Kind.NODE, Node.class);
    }

    /** The groups that have members, by name, each oldest first. */
    public NavigableMap<String, NavigableSet<Node>> nodesBy(NodeGrouping grouping) {
        return nodes.by(grouping);
    }

    public NavigableSet<Node> nodesIn(NodeGrouping grouping, String group) {
        return nodesBy(grouping).getOrDefault(group, Collections.emptyNavigableSet());
    }

    /** The ready nodes that the constraints admit, as the scheduler prefers them: free of soft taints, then emptiest. */
    public Iterable<Node> candidates(NodeConstraints constraints) {
        return nodes.candidates(constraints);
    }

    /** What the node's unfinished pods request, terminating ones too. */
    public Resources requestedOn(String node) {
        return pods.requestedOn.getOrDefault(node, Resources.NONE);
    }

    /** What the namespace's unfinished pods request. */
    public Resources requestedIn(String namespace) {
        return pods.requestedIn.getOrDefault(namespace, Resources.NONE);
    }

    /** What the namespace's unfinished pods are limited to. */
    public Resources limitedIn(String namespace) {
        return pods.limitedIn.getOrDefault(namespace, Resources.NONE);
    }

    /** With the empty name, the pods that are not scheduled. */
    public List<Pod> podsOn(String node) {
        return List.copyOf(pods.byNode.get(node));
    }

    /** A null namespace stands for all. */
    public List<Pod> podsMatching(@Nullable String namespace, Selector selector) {
        return namespace == null
                ? pods.matchingEverywhere(selector, () -> all(Kind.POD, Pod.class))
                : pods.matching(namespace, selector);
    }

    public List<Pod> podsControlledBy(Ref controller) {
        return List.copyOf(pods.byController.get(controller));
    }

    /** Whether a Job's pod, or the like, is still at work on the node. */
    public boolean runsTasks(String node) {
        return !pods.tasksByNode.get(node).isEmpty();
    }

    /** Pods of any namespace with a required anti-affinity whose selector matches these labels. */
    public List<Pod> podsRepelling(Map<String, String> labels) {
        return pods.repelling.over(PodIndex.EVERYWHERE, labels);
    }

    public List<Pod> releasedPods() {
        return List.copyOf(pods.byState.get(PodIndex.State.RELEASED));
    }

    public List<Pod> podsOfNegativePriority() {
        return List.copyOf(pods.byState.get(PodIndex.State.NEGATIVE_PRIORITY));
    }

    public List<Pod> terminatingPods() {
        return List.copyOf(pods.byState.get(PodIndex.State.TERMINATING));
    }

    /** The pods that their controllers count and that are not ready. */
    public List<Pod> unreadyPods() {
        return List.copyOf(pods.byState.get(PodIndex.State.UNREADY));
    }

    public List<Pdb> budgetsOver(Pod pod) {
        return budgetsOver(pod.namespace(), pod.labels());
    }

    public List<Pdb> budgetsOver(String namespace, Map<String, String> labels) {
        return budgets.over(namespace, labels);
    }

    public List<Service> servicesOver(String namespace, Map<String, String> labels) {
        return services.over(namespace, labels);
    }

    /** The workloads whose selector matches these labels, whoever owns the pod. */
    public List<Workload> workloadsOver(String namespace, Map<String, String> labels) {
        return workloads.over(namespace, labels);
    }

    /** The workload that an owner reference points at; null if it is gone, or of a kind that replank does not read. */
    public @Nullable Workload workload(String namespace, @Nullable OwnerReference owner) {
        return owner != null
                        && get(owner.ref(namespace)) instanceof Workload workload
                        && workload.uid().equals(owner.uid())
                ? workload
                : null;
    }

    public List<Workload> replicaSetsOf(Workload deployment) {
        return List.copyOf(byController.get(deployment.uid()));
    }

    /** The network policies that mention {@code pod-template-hash} in any selector. */
    public List<NetworkPolicy> policiesOnTemplateHash() {
        return cast(tagged.get(Tag.POLICY_ON_TEMPLATE_HASH), NetworkPolicy.class);
    }

    /** Whether any Service has a load balancer address, or is made for a balancer outside Kubernetes. */
    public boolean hasLoadBalancers() {
        return !tagged.get(Tag.LOAD_BALANCER).isEmpty();
    }

    public List<VolumeAttachment> attachmentsOn(String node) {
        return List.copyOf(attachments.get(node));
    }

    public Map<String, String> namespaceLabels(String name) {
        ClusterObject namespace = get(Ref.of(Kind.NAMESPACE, "", name));
        return namespace == null ? Map.of(Labels.NAMESPACE_NAME, name) : namespace.labels();
    }

    /** Should there be several, one that has started, and then the oldest. */
    public Optional<Upgrade> unfinishedUpgrade() {
        return all(Kind.UPGRADE, Upgrade.class).stream()
                .filter(upgrade -> !upgrade.finished() && upgrade.meta().deleted() == null)
                .min(Comparator.comparing((Upgrade upgrade) -> upgrade.status().start() == null)
                        .thenComparing(upgrade -> upgrade.meta().created())
                        .thenComparing(Upgrade::name));
    }

    Map<Ref, ClusterObject> objectsOf(Kind kind) {
        return objects.computeIfAbsent(kind, unused -> new LinkedHashMap<>());
    }

    private static <T> List<T> cast(Collection<ClusterObject> found, Class<T> type) {
        return found.isEmpty() ? List.of() : found.stream().map(type::cast).toList();
    }

    /** Whether a platform with an API of its own has been asked about the nodes. */
    public boolean hasDriftStatus() {
        return nodes().stream().anyMatch(node -> node.drift() != DriftStatus.NONE);
    }
}
