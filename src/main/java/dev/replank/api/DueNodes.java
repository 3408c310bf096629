package dev.replank.api;

import dev.replank.cluster.Node;
import java.time.Instant;
import java.util.Set;

/**
 * What {@code --older-than} and {@code --if-reboot-required} go by. It is found once, before the plan, and stored with the
 * start, so a run ends and a resume takes the same nodes.
 *
 * @param asOf the moment at which ages are counted, by the cluster's clock
 * @param rebootRequired the names of the nodes whose machines asked for a reboot, or could not be asked
 */
public record DueNodes(Instant asOf, Set<String> rebootRequired) {

    public static final DueNodes NONE = new DueNodes(Instant.EPOCH, Set.of());

    public boolean includes(Node node, UpgradeSpec.Target target) {
        return (!target.olderThan().isZero() && node.ageAt(asOf).compareTo(target.olderThan()) > 0)
                || (target.ifRebootRequired() && rebootRequired.contains(node.name()));
    }

    /** Whether the target takes the node whatever its version and image. */
    public boolean takes(Node node, UpgradeSpec.Target target) {
        return target.replaceAll() || includes(node, target);
    }
}
