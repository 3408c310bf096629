package dev.replank.cli.render;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.api.BlueGreenStatus;
import dev.replank.api.NodeUpgrade;
import dev.replank.api.Strategy;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Node;
import dev.replank.cluster.cache.View;
import dev.replank.rules.Finding;
import dev.replank.rules.LateRollback;
import dev.replank.rules.RollbackPlan;
import dev.replank.rules.pools.BlueGreenPools;
import dev.replank.rules.pools.BlueGreenPools.Side;
import dev.replank.text.Words;
import dev.replank.upgrade.Transitions;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Describes an unfinished upgrade. */
public final class UpgradeText {
    private UpgradeText() {}

    /** Where the pods of a blue-green upgrade stand. */
    public static List<String> blueGreen(View view, Upgrade upgrade) {
        BlueGreenPools pools = BlueGreenPools.of(upgrade);
        List<String> lines = new ArrayList<>();
        lines.add("Old pool " + count(view, pools, Side.BLUE) + " New pool " + count(view, pools, Side.GREEN));
        Transitions.pinnedWorkloads(view, upgrade).forEach(pin -> lines.addAll(HaltReport.lines(pin)));
        return lines;
    }

    public static void fillBlueGreen(ObjectNode json, View view, Upgrade upgrade, BlueGreenStatus blueGreen) {
        BlueGreenPools blueGreenPools = BlueGreenPools.of(upgrade);
        json.put("step", Words.of(blueGreen.step())).put("made", blueGreen.made());
        for (Side side : Side.values()) {
            ArrayNode pools = json.putObject(Words.of(side))
                    .put("pool", blueGreenPools.title(side))
                    .put("nodes", blueGreenPools.nodes(view, side).size())
                    .put("pods", blueGreenPools.pods(view, side).size())
                    .putArray("pools");
            blueGreenPools.names(side).forEach(pools::add);
        }
        ArrayNode pinned = json.putArray("pinned");
        for (Finding pin : Transitions.pinnedWorkloads(view, upgrade)) {
            pinned.addObject().put("object", pin.object().toString()).put("fix", pin.fix());
        }
    }

    private static String count(View view, BlueGreenPools pools, Side side) {
        return pools.title(side) + ": "
                + Words.count(pools.pods(view, side).size(), "pod") + " on "
                + Words.count(pools.nodes(view, side).size(), "node") + ".";
    }

    /** What a rollback will do, and what it cannot undo. */
    public static List<String> rollback(View view, Upgrade upgrade, UpgradeSpec spec) {
        UpgradeStatus status = upgrade.status();
        BlueGreenStatus blueGreen = status.stage().blueGreen();
        if (blueGreen != null) {
            BlueGreenPools pools = BlueGreenPools.of(upgrade);
            List<Finding> pinned = pools.pinned(view, Side.GREEN);
            String fate = !blueGreen.made()
                    ? " stays, as it was there before."
                    : pinned.isEmpty()
                            ? " is removed."
                            : " cannot be removed while anything stays on it, so the rollback will then halt.";
            List<String> lines = new ArrayList<>();
            lines.add((pinned.isEmpty() ? "The pods" : "The pods that can move") + " go back to the old pool "
                    + pools.title(Side.BLUE) + ". The new pool " + pools.title(Side.GREEN) + fate);
            pinned.forEach(pin -> lines.addAll(HaltReport.lines(pin)));
            lines.add("Pods that were moved stay new pods"
                    + (status.movesControlPlane() ? ", and the control plane does not go back." : "."));
            lines.addAll(stayingNew(status));
            return lines;
        }
        RollbackPlan plan = RollbackPlan.of(view, upgrade, spec);
        List<String> lines = new ArrayList<>();
        for (NodeUpgrade open : plan.surplus()) {
            String name = open.replacement();
            String added = name.isEmpty() ? "any machine added for it" : name + ", which was added for it,";
            lines.add(open.node() + " stays, and " + added + " is removed.");
        }
        for (UpgradeStatus.Pool pool : plan.pools()) {
            lines.add("Pool " + pool.name() + " returns to " + pool.version()
                    + (pool.image().isEmpty() ? "" : " on " + pool.image()) + ".");
        }
        if (lines.isEmpty()) {
            lines.add("No node needs to change, so the upgrade is only closed.");
        }
        lines.addAll(irreversible(status, spec));
        return lines;
    }

    /** What the rollback of a finished upgrade will do, and what it cannot undo. */
    public static List<String> rollback(LateRollback rollback, UpgradeSpec spec) {
        List<String> lines = new ArrayList<>();
        for (UpgradeStatus.Pool pool : rollback.pools(spec)) {
            List<Node> nodes = rollback.nodesIn(pool, spec);
            List<String> since =
                    nodes.stream().filter(rollback::joinedSince).map(Node::name).toList();
            lines.add("Pool " + pool.name() + " returns to " + pool.version()
                    + (pool.image().isEmpty() ? "" : " on " + pool.image()) + ": " + nodes.size() + " of "
                    + Words.count(pool.size(), "node") + ".");
            if (!since.isEmpty()) {
                lines.add("  That includes what has joined since the upgrade: " + Words.some(since, 3)
                        + ". Set the autoscaler's template back first, as later nodes stay.");
            }
            if (nodes.size() < pool.size()) {
                lines.add("  The rest stay, as the upgrade did not bring them to what they run.");
            }
        }
        lines.addAll(irreversible(rollback.finished().status(), spec));
        return lines;
    }

    private static List<String> irreversible(UpgradeStatus status, UpgradeSpec spec) {
        List<String> lines = new ArrayList<>();
        lines.add("What cannot be undone:");
        lines.add("  Pods that were moved stay new pods, and their emptyDir data is gone.");
        if (spec.rollingUpdate().strategy() == Strategy.SURGE) {
            lines.add(
                    "  Machines that were removed do not come back, nor does their local data: new ones take their place.");
        }
        stayingNew(status).forEach(line -> lines.add("  " + line));
        if (status.movesControlPlane()) {
            lines.add("  The control plane does not go back. Its upgrade stays as far as it has come.");
        }
        if (spec.target().addons() || status.movesControlPlane()) {
            lines.add("  Add-ons that were updated stay as they are.");
        }
        if (!status.forced().isEmpty()) {
            lines.add("  " + Words.count(status.forced().size(), "pod") + " had been deleted by force.");
        }

        return lines;
    }

    private static List<String> stayingNew(UpgradeStatus status) {
        return Stream.ofNullable(status.start())
                .flatMap(start -> start.pools().stream())
                .filter(UpgradeStatus.Pool::included)
                .map(pool -> "The new nodes of pool " + pool.name() + " stay, as that pool can only make current ones.")
                .toList();
    }
}
