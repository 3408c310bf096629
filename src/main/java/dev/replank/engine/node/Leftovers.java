package dev.replank.engine.node;

import dev.replank.api.NodeUpgrade;
import dev.replank.api.NodeUpgrade.Step;
import dev.replank.cluster.Node;
import dev.replank.cluster.Ref;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;

/** Warns of the machines that a run may leave behind, since nobody else will look for them. */
public final class Leftovers {
    private Leftovers() {}

    /** For a run that stops short: each request for a machine of which no node is known to have come. */
    public static void warnOfUnanswered(UpgradeContext context) {
        for (NodeUpgrade each : context.open()) {
            NodeContext node = context.of(each);
            boolean asked = each.step() == Step.JOINING
                    || (each.step() == Step.ADDING && context.calls().wasTried(node.addNode()));
            if (asked && node.newNode() == null) {
                warnOfRequest(node, "It may have made a machine all the same.");
            }
        }
    }

    /** For an Upgrade that was deleted, whose record no later run can go by. */
    public static void warnOfAbandoned(UpgradeContext context) {
        warnOfUnanswered(context);
        for (NodeUpgrade each : context.open()) {
            Node added = context.of(each).newNode();
            if (each.procedure().surges()
                    && context.of(each).oldNode() != null
                    && (added != null || each.procedure().onlyRemoves())) {
                context.decision()
                        .warn(Finding.warning(
                                FindingCode.UNKNOWN_MACHINE,
                                Ref.node(each.node()),
                                (added == null
                                                ? "Its machine was about to be removed"
                                                : added.name() + " was added to replace it, and both are still there")
                                        + ", so pool " + each.old().pool() + " has an extra machine.",
                                "Drain and remove the one that you do not want. No later upgrade will."));
            }
        }
    }

    static void warnOfRequest(NodeContext node, String consequence) {
        if (node.context().calls().leftNoMachine(node.addNode())) {
            return;
        }
        String name = node.record().replacement();
        String answer = name.isEmpty()
                ? "No node is known to have come of the request to replace it. "
                : "The request to replace it named " + name + ", which has not registered. ";
        node.context()
                .decision()
                .warn(Finding.warning(
                        FindingCode.UNKNOWN_MACHINE,
                        Ref.node(node.name()),
                        answer + consequence,
                        "Check that request " + node.addNode().id() + " leaves no machine behind."));
    }

    /** For a halt, which gives the outdated nodes back to Karpenter. */
    static void warnOfLiftedHolds(UpgradeContext context) {
        context.view().nodesBy(context.outdated()).forEach((pool, nodes) -> {
            if (NodeMarks.needsDriftHold(nodes.first(), context.spec().scope())) {
                context.decision()
                        .warn(Finding.warning(
                                FindingCode.KARPENTER_DRIFT,
                                Ref.pool(pool),
                                "Its outdated nodes are held no longer. Karpenter replaces those that have drifted by itself, evicting first.",
                                "Carry on soon, or set the NodePool's disruption budget for Drifted to 0."));
            }
        });
    }
}
