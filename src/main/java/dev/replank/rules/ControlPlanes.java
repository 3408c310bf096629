package dev.replank.rules;

import dev.replank.cluster.Labels;
import dev.replank.cluster.Node;
import dev.replank.cluster.Pod;
import dev.replank.cluster.cache.NodeGrouping;
import dev.replank.cluster.cache.View;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Groups the control plane's nodes, and knows its pods. A hosted control plane shows neither. */
public record ControlPlanes() implements NodeGrouping {
    private static final Set<String> COMPONENTS = Set.of("kube-apiserver", "kube-controller-manager", "kube-scheduler");

    @Override
    public @Nullable String groupOf(Node node) {
        return node.isControlPlane() ? Pools.CONTROL_PLANE : null;
    }

    public static Collection<Node> nodes(View view) {
        return view.nodesIn(new ControlPlanes(), Pools.CONTROL_PLANE);
    }

    public static boolean isComponent(Pod pod) {
        return isEtcd(pod) || COMPONENTS.contains(componentOf(pod));
    }

    public static boolean runsEtcd(View view, Node node) {
        return view.podsOn(node.name()).stream().anyMatch(ControlPlanes::isEtcd);
    }

    public static boolean servesEtcd(View view, Node node) {
        return node.ready() && view.podsOn(node.name()).stream().anyMatch(pod -> isEtcd(pod) && pod.serving());
    }

    /** Whether the node and each of its control plane pods are ready. */
    public static boolean isHealthy(View view, Node node) {
        return node.ready() && componentsOn(view, node).allMatch(Pod::serving);
    }

    public static Stream<Pod> componentsOn(View view, Node node) {
        return view.podsOn(node.name()).stream().filter(ControlPlanes::isComponent);
    }

    /** False where the control plane runs outside the kubelets, as in k3s. */
    public static boolean hasStaticPods(View view) {
        return nodes(view).stream()
                .anyMatch(node -> componentsOn(view, node).findAny().isPresent());
    }

    /**
     * Why the node may not go down now, as a clause; else null. The members of etcd cannot always be seen, so every
     * other control plane node must be healthy. An only control plane node is a finding of the plan instead.
     *
     * @param surged whether one of the nodes is there only to take over from another
     */
    public static @Nullable String quorumAtRisk(View view, Node node, boolean surged) {
        if (!node.isControlPlane()) {
            return null;
        }
        Collection<Node> all = nodes(view);
        long members = all.stream().filter(each -> runsEtcd(view, each)).count();
        boolean split = all.stream().anyMatch(each -> each.labels().containsKey(Labels.ETCD));
        List<String> unhealthy = all.stream()
                .filter(other -> !other.name().equals(node.name()))
                // A static pod is absent for a moment while it is replaced.
                .filter(other -> !isHealthy(view, other)
                        || (members > 0
                                && !runsEtcd(view, other)
                                && (!split || other.labels().containsKey(Labels.ETCD))))
                .map(Node::name)
                .toList();
        if (!unhealthy.isEmpty()) {
            return String.join(", ", unhealthy) + (unhealthy.size() == 1 ? " is" : " are") + " not healthy";
        }
        return members == 2 && runsEtcd(view, node) && !surged ? "etcd has two members, and needs both" : null;
    }

    private static boolean isEtcd(Pod pod) {
        return componentOf(pod).equals("etcd") || componentOf(pod).startsWith("etcd-manager-");
    }

    /** kubeadm labels its static pods in one way, and kops in another. */
    private static String componentOf(Pod pod) {
        return pod.isMirror() && pod.namespace().equals("kube-system")
                ? pod.labels().getOrDefault("component", pod.labels().getOrDefault("k8s-app", ""))
                : "";
    }
}
