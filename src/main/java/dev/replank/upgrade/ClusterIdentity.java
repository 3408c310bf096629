package dev.replank.upgrade;

import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Ref;
import dev.replank.cluster.cache.View;
import dev.replank.text.BadInput;
import dev.replank.text.Words;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells one cluster from another by the UIDs of objects that last. A context's name, a server's address and a node's name can
 * each pass to another cluster.
 */
public record ClusterIdentity(SortedMap<Ref, String> uids) {
    private static final Ref KUBE_SYSTEM = Ref.of(Kind.NAMESPACE, "", "kube-system");

    /** A role that may not list namespaces still sees this. */
    private static final Ref API_SERVICE = Ref.of(Kind.SERVICE, "default", "kubernetes");

    /** For a dump with neither. Workloads are among them, as every node may be replaced. */
    private static final List<Kind> STAND_INS = List.of(Kind.NODE, Kind.DAEMON_SET, Kind.DEPLOYMENT, Kind.STATEFUL_SET);

    private static final int OF_EACH_KIND = 3;

    /** Throws {@link BadInput} if the view has no UID to go by. */
    public static ClusterIdentity of(View view) {
        SortedMap<Ref, String> uids = new TreeMap<>();
        Consumer<ClusterObject> keep = object -> uids.put(object.ref(), object.uid());
        Stream.of(KUBE_SYSTEM, API_SERVICE)
                .flatMap(ref -> Stream.ofNullable(view.get(ref)))
                .filter(ClusterIdentity::hasUid)
                .forEach(keep);
        for (Kind kind : uids.isEmpty() ? STAND_INS : List.<Kind>of()) {
            view.all(kind, ClusterObject.class).stream()
                    .filter(ClusterIdentity::hasUid)
                    .sorted(Comparator.comparing(object -> object.meta().created()))
                    .limit(OF_EACH_KIND)
                    .forEach(keep);
        }
        if (uids.isEmpty()) {
            throw new BadInput("the dump has no metadata.uid, so a saved plan could not tell its cluster from another."
                    + " Take the dump with replank snapshot, or leave --out out.");
        }
        return new ClusterIdentity(uids);
    }

    /** The codec makes a UID up from the name where a dump has none. */
    private static boolean hasUid(ClusterObject object) {
        return object.uid().matches("[-\\w]+");
    }

    Set<Kind> kinds() {
        return uids.keySet().stream()
                .flatMap(ref -> Stream.ofNullable(Kind.titled(ref.kind())))
                .collect(Collectors.toSet());
    }

    /** Null if the view is of this cluster. {@code kube-system} decides where both have it, and else any one object is enough. */
    @Nullable
    String differenceFrom(View view) {
        ClusterObject system = view.get(KUBE_SYSTEM);
        if (system != null && uids.containsKey(KUBE_SYSTEM)) {
            return isIn(view, KUBE_SYSTEM)
                    ? null
                    : KUBE_SYSTEM + " has the UID " + system.uid() + " here, and " + uids.get(KUBE_SYSTEM)
                            + " in the plan.";
        }
        return uids.keySet().stream().anyMatch(ref -> isIn(view, ref))
                ? null
                : "No object by which the plan knows its cluster can be seen here with the same UID: "
                        + Words.some(uids.keySet().stream().map(Ref::toString).toList(), OF_EACH_KIND) + ".";
    }

    private boolean isIn(View view, Ref ref) {
        ClusterObject object = view.get(ref);
        return object != null && object.uid().equals(uids.get(ref));
    }
}
