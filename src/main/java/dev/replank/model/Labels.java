package dev.replank.model;

/** Kubernetes' well-known labels. */
public final class Labels {
    public static final String HOSTNAME = "kubernetes.io/hostname";
    public static final String ZONE = "topology.kubernetes.io/zone";
    public static final String OLD_ZONE = "failure-domain.beta.kubernetes.io/zone";
    public static final String CONTROL_PLANE = "node-role.kubernetes.io/control-plane";
    public static final String OLD_CONTROL_PLANE = "node-role.kubernetes.io/master";
    public static final String ETCD = "node-role.kubernetes.io/etcd";
    public static final String NO_LOAD_BALANCERS = "node.kubernetes.io/exclude-from-external-load-balancers";
    public static final String TEMPLATE_HASH = "pod-template-hash";
    public static final String NAMESPACE_NAME = "kubernetes.io/metadata.name";

    private Labels() {}
}
