package dev.replank.rules.pools;

import dev.replank.api.Capabilities;
import dev.replank.api.Capability;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.DriftStatus;
import dev.replank.cluster.Node;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Version;
import dev.replank.cluster.cache.View;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.Pools;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What keeps a blue-green upgrade from beginning with its pools. */
public record GreenPoolChecks(View view, UpgradeSpec spec, Capabilities capabilities) {

    public @Nullable Finding objection() {
        BlueGreenPools pools = BlueGreenPools.of(view, spec);
        for (String blue : pools.blues()) {
            Finding objection = objection(pools, blue);
            if (objection != null) {
                return objection;
            }
        }
        List<String> greens = pools.names(BlueGreenPools.Side.GREEN);
        List<String> there = greens.stream()
                .filter(green -> !pools.nodes(view, green).isEmpty())
                .toList();
        if (Set.copyOf(greens).size() < greens.size()) {
            return blocker(
                    greens.get(0),
                    "Two blue pools would share this name for their green pool.",
                    "Take them one at a time, with --pool and --green.");
        }
        return there.isEmpty() || there.size() == greens.size()
                ? null
                : blocker(
                        there.get(0),
                        "It exists, while the other green pools have yet to be made.",
                        "Take its blue pool first, with --pool.");
    }

    private @Nullable Finding objection(BlueGreenPools pools, String blue) {
        String green = pools.greenOf(blue);
        List<Node> blues = pools.nodes(view, blue);
        List<Node> greens = pools.nodes(view, green);
        if (Stream.concat(blues.stream(), greens.stream())
                .anyMatch(node -> node.isControlPlane() || Pools.managerOf(node) != null)) {
            return blocker(
                    green,
                    "This pool or " + blue + " has control plane nodes, or nodes that replank cannot manage.",
                    "Name pools of ordinary workers with --pool.");
        }
        if (blues.stream().anyMatch(node -> pools.pools().keyOf(node) == null)) {
            return blocker(
                    green,
                    "No label names the pools, so its nodes could not be told from those of " + blue + ".",
                    "Label the nodes, and give that label with --pool-label.");
        }
        String key = blues.isEmpty() ? "" : Objects.requireNonNull(pools.pools().keyOf(blues.get(0)));
        if (!spec.green().labels().getOrDefault(key, green).equals(green)) {
            return blocker(
                    green,
                    "--green-label would move its nodes to another pool, as " + key + " names the pools.",
                    "Leave that label out.");
        }
        if (greens.isEmpty()
                && !capabilities.has(blue, Capability.ADD_NODE)
                && !capabilities.has(blue, Capability.ADD_POOL)) {
            return blocker(
                    green,
                    "It has no nodes, and this platform makes none.",
                    "Make it first, or name one that exists with --green.");
        }
        return greens.stream()
                .flatMap(node -> Stream.ofNullable(unfit(green, node, blues)))
                .findFirst()
                .orElse(null);
    }

    private @Nullable Finding unfit(String green, Node node, List<Node> blues) {
        Version to = spec.target().to();
        if (to != null
                ? !to.isSatisfiedBy(node.kubelet())
                : blues.stream().anyMatch(old -> old.kubelet().isNewerThan(node.kubelet()))) {
            return blocker(
                    green,
                    "It exists, but " + node.name() + " runs " + node.kubelet()
                            + (to != null ? ", not " + to : ", which is older than the pool that it replaces") + ".",
                    "Check --to, or give --green a new name.");
        }
        String image = spec.target().image();
        boolean other = node.drift() == DriftStatus.NONE
                ? !image.isEmpty() && !node.image().isEmpty() && !node.image().equals(image)
                : node.drift() == DriftStatus.DRIFTED;
        return other
                ? blocker(
                        green,
                        "It exists, but " + node.name() + " has "
                                + (node.image().isEmpty() ? "an outdated image" : "the image " + node.image()) + ".",
                        "Check --image, or give --green a new name.")
                : null;
    }

    private static Finding blocker(String green, String message, String fix) {
        return Finding.blocker(FindingCode.GREEN_POOL, Ref.pool(green), message, fix);
    }
}
