package dev.replank.cluster;

import java.util.Set;

/** The annotations that replank reads or writes. */
public final class Annotations {
    public static final String PREFIX = "replank.dev/";

    /** Set briefly on a pod that an eviction counts on. The new resourceVersion fails a rival eviction of that pod. */
    public static final String WITNESS = PREFIX + "witness";

    /** On a released pod: see {@link PodRelease}. */
    public static final String RELEASE = PREFIX + "release";

    /** On a node: the {@link NodeMark}s that replank made and will undo. */
    public static final String UNDO = PREFIX + "undo";

    /** On a temporary PodDisruptionBudget, or a node that {@code follow} has tainted: who renews it, and by when. */
    public static final String EXPIRY = PREFIX + "expiry";

    /** On a node that was patched in place: the time from which its age counts. It outlives the upgrade. */
    public static final String PATCHED = PREFIX + "patched-at";

    /** On a node: the image that it was made from. It outlives the upgrade. */
    public static final String IMAGE = PREFIX + "image";

    /** Set by an owner, on a pod or its workload: {@code evict-first} forbids a second copy. */
    public static final String MOVE = PREFIX + "move";

    /** Set by an owner: the codes of findings that they accept. */
    public static final String ACCEPT = PREFIX + "accept";

    /** On an Eviction: replank sent it, so the guard lets it pass. */
    public static final String BY = PREFIX + "by";

    public static final String MIRROR = "kubernetes.io/config.mirror";
    public static final String REVISION = "deployment.kubernetes.io/revision";
    public static final String DO_NOT_DISRUPT = "karpenter.sh/do-not-disrupt";
    public static final String SAFE_TO_EVICT = "cluster-autoscaler.kubernetes.io/safe-to-evict";
    public static final String SCALE_DOWN_DISABLED = "cluster-autoscaler.kubernetes.io/scale-down-disabled";

    public static final String MACHINE_NAMESPACE = "cluster.x-k8s.io/cluster-namespace";
    public static final String MACHINE_OWNER_KIND = "cluster.x-k8s.io/owner-kind";
    public static final String MACHINE_OWNER_NAME = "cluster.x-k8s.io/owner-name";

    public static final String OKE_POOL = "oci.oraclecloud.com/node-pool-id";

    private static final Set<String> FOREIGN = Set.of(
            OKE_POOL,
            MIRROR,
            REVISION,
            DO_NOT_DISRUPT,
            SAFE_TO_EVICT,
            SCALE_DOWN_DISABLED,
            MACHINE_NAMESPACE,
            MACHINE_OWNER_KIND,
            MACHINE_OWNER_NAME);

    private Annotations() {}

    public static boolean isKept(String key) {
        return key.startsWith(PREFIX) || FOREIGN.contains(key);
    }
}
