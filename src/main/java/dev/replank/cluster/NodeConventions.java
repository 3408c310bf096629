package dev.replank.cluster;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one platform's labels say of a node. They apply to every node, whichever provider a run has, since a dump or a
 * mixed cluster has nodes of platforms that nobody asks.
 */
public interface NodeConventions {
    /** The labels whose value names a node's pool. */
    default List<String> poolLabels() {
        return List.of();
    }

    /** The pool of a node that has no pool label, or null. */
    default @Nullable String unlabeledPoolOf(Node node) {
        return null;
    }

    /** The object that owns the machine of a node that has no pool label, or null. It may show only some time after the node has joined. */
    default @Nullable String ownerOf(Node node) {
        return null;
    }

    /** Who makes and removes this node in a way that replank cannot drive, or null. */
    default @Nullable String managerOf(Node node) {
        return null;
    }

    /** The image that the node's labels name, or null. */
    default @Nullable String imageOf(Node node) {
        return null;
    }

    /** Whether the node announces the cluster's load balancer addresses. */
    default boolean carriesLoadBalancer(Node node) {
        return false;
    }

    /** Whether a replacement for the node always gets the newest image, so that it can undo no upgrade. */
    default boolean onlyMovesForward(Node node) {
        return false;
    }

    /** Null unless the node is this platform's, and the platform asks more than Kubernetes does. */
    default @Nullable UpgradePath upgradePathOf(Node node) {
        return null;
    }

    /** Lists those of every platform, in order of precedence. The provider registry implements it, as a service. */
    interface Source {
        List<NodeConventions> all();
    }
}
