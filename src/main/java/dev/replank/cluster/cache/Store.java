package dev.replank.cluster.cache;

import dev.replank.api.DueNodes;
import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.DriftStatus;
import dev.replank.cluster.Invocation;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Labels;
import dev.replank.cluster.NetworkPolicy;
import dev.replank.cluster.Node;
import dev.replank.cluster.OwnerReference;
import dev.replank.cluster.Pdb;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Service;
import dev.replank.cluster.Workload;
import dev.replank.cluster.storage.VolumeAttachment;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The view, with the means to change it. Watches, lists and replies arrive in any order, so it never goes back to an
 * older version of an object, nor revives one that has gone. For one thread.
 */
public final class Store extends View {
    /** The UIDs of removed objects are kept so that a late reply cannot revive one. No reply is this late. */
    private static final int REMOVALS_REMEMBERED = 20_000;

    private final Set<String> gone = new LinkedHashSet<>();

    private @Nullable Function<Node, DriftStatus> drift;

    public Store() {
        this(Invocation.NONE);
    }

    public Store(Invocation invocation) {
        super(invocation);
    }

    /** A store that starts out like the view, and shares its records. */
    public static Store copyOf(View view) {
        Store copy = new Store(view.invocation());
        for (Kind kind : Kind.values()) {
            copy.objectsOf(kind).putAll(view.objectsOf(kind));
        }
        copy.known.addAll(view.known);
        copy.due = view.due;
        copy.pods.copy(view.pods);
        copy.byNamespace.copy(view.byNamespace);
        copy.byController.copy(view.byController);
        copy.attachments.copy(view.attachments);
        copy.tagged.copy(view.tagged);
        copy.budgets.copy(view.budgets);
        copy.services.copy(view.services);
        copy.workloads.copy(view.workloads);
        return copy;
    }

    /** Gives each node, those held and those to come, the drift status that its provider reports. */
    public void assessDrift(Function<Node, DriftStatus> driftOf) {
        drift = driftOf;
        nodes().forEach(this::put);
    }

    public void setDue(DueNodes found) {
        due = found;
    }

    public void put(ClusterObject received) {
        ClusterObject object = drift != null && received instanceof Node node
                ? node.withDrift(drift.apply(node))
                : received instanceof Pod pod && isService(pod) ? pod.asService() : received;
        ClusterObject before = objectsOf(object.kind()).get(object.ref());
        if (gone.contains(object.uid())
                || (before != null && before.meta().version() > object.meta().version())) {
            return;
        }
        if (before != null && !before.uid().equals(object.uid())) {
            remove(before.ref(), before.uid());
            before = null;
        }
        objectsOf(object.kind()).put(object.ref(), object);
        index(object, before, object);
        if (object instanceof Pdb pdb
                && get(Ref.of(Kind.POD, pdb.namespace(), pdb.name())) instanceof Pod pod
                && isService(pod)) {
            put(pod);
        }
    }

    /** A pod that has a budget of its own name is no task, and stays none when its operator lifts that budget for a drain. */
    private boolean isService(Pod pod) {
        if (!pod.isTask()) {
            return false;
        }
        Pod known = current(pod);
        return (known != null && known.meta().controller() != null && !known.isTask())
                || budgetsOver(pod).stream().anyMatch(pdb -> pdb.isKeptFor(pod));
    }

    public void remove(Ref ref, String uid) {
        gone.add(uid);
        if (gone.size() > REMOVALS_REMEMBERED) {
            gone.remove(gone.iterator().next());
        }
        ClusterObject before = get(ref);
        if (before != null && before.uid().equals(uid)) {
            objectsOf(before.kind()).remove(ref);
            index(before, before, null);
        }
    }

    /** Takes in a whole list, and drops the objects that it lacks, but for those that are newer than the list. */
    public void replace(Kind kind, List<? extends ClusterObject> listed, long version) {
        Set<String> present = listed.stream().map(ClusterObject::uid).collect(Collectors.toSet());
        for (ClusterObject held : all(kind, ClusterObject.class)) {
            if (!present.contains(held.uid()) && held.meta().version() <= version) {
                remove(held.ref(), held.uid());
            }
        }
        listed.forEach(this::put);
        known.add(kind);
    }

    private void index(ClusterObject object, @Nullable ClusterObject before, @Nullable ClusterObject after) {
        derivedIn.remove(object.namespace());
        if (object instanceof Pod pod) {
            pods.update((Pod) before, (Pod) after);
            nodes.touch(pod.node());
            return;
        }
        byNamespace.update(before, after, each -> List.of(new KindInNamespace(each.kind(), each.namespace())));
        tagged.update(before, after, Store::tagsOf);
        if (object instanceof Node) {
            nodes.update((Node) before, (Node) after);
        } else if (object instanceof Workload) {
            roots = new HashMap<>();
            workloads.update(object.namespace(), (Workload) before, (Workload) after);
            byController.update((Workload) before, (Workload) after, Store::controllerOf);
        } else if (object instanceof Pdb) {
            budgets.update(object.namespace(), (Pdb) before, (Pdb) after);
        } else if (object instanceof VolumeAttachment) {
            attachments.update((VolumeAttachment) before, (VolumeAttachment) after, each -> List.of(each.node()));
        } else if (object instanceof Service) {
            services.update(object.namespace(), (Service) before, (Service) after);
        }
    }

    private static List<Tag> tagsOf(ClusterObject object) {
        if (object instanceof Service service && (service.balanced() || service.local())) {
            return List.of(Tag.LOAD_BALANCER);
        }
        if (object instanceof NetworkPolicy policy
                && Stream.concat(Stream.of(policy.selector()), policy.peers().stream())
                        .anyMatch(selector -> selector.mentions(Labels.TEMPLATE_HASH))) {
            return List.of(Tag.POLICY_ON_TEMPLATE_HASH);
        }
        return List.of();
    }

    private static List<String> controllerOf(Workload workload) {
        OwnerReference controller = workload.meta().controller();
        return controller == null ? List.of() : List.of(controller.uid());
    }

    /** See {@link #gaps}. */
    public void noteGap(String inWords) {
        gaps.add(inWords);
    }
}
