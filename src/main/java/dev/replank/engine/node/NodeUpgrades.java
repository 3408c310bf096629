package dev.replank.engine.node;

import dev.replank.api.CreationWatermark;
import dev.replank.api.NodeUpgrade;
import dev.replank.api.NodeUpgrade.Flag;
import dev.replank.api.NodeUpgrade.Procedure;
import dev.replank.api.NodeUpgrade.Step;
import dev.replank.cluster.Node;
import dev.replank.cluster.Ref;
import dev.replank.engine.drain.Drain;
import dev.replank.engine.drain.ReplacementWait;
import dev.replank.engine.node.NodeTransition.Event;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * The node upgrades that are open, taken through one decision together. They see each other's changes, so that no two
 * claim the same new node.
 */
public final class NodeUpgrades {
    private final UpgradeContext context;
    private final Map<Integer, NodeUpgrade> open = new LinkedHashMap<>();
    private final List<Drain> drains = new ArrayList<>();

    public NodeUpgrades(UpgradeContext context) {
        this.context = context;
        context.open().forEach(each -> open.put(each.number(), each));
    }

    /** A node upgrade at its first step. */
    public static NodeUpgrade begin(UpgradeContext context, int number, Node node, String pool, Procedure procedure) {
        boolean adds = procedure == Procedure.RENEW || procedure.steps().contains(NodeUpgrade.Step.ADDING);
        List<Ref> daemons = NodeReadiness.daemonsOn(context.view(), node).entrySet().stream()
                .filter(daemon -> daemon.getValue().serving())
                .map(Map.Entry::getKey)
                .toList();
        return NodeUpgrade.begin(
                        number,
                        NodeUpgrade.Machine.of(node, pool),
                        procedure,
                        adds ? context.watermarkOf(pool) : CreationWatermark.NONE,
                        daemons)
                .flagged(Flag.BACK, context.rollingBack());
    }

    /**
     * Acts on each recorded step, and returns what is to be recorded next.
     *
     * @param harmed whether the upgrade has done harm, so that no node may be cordoned, drained or taken down
     */
    public List<NodeUpgrade> advance(NodeMarks marks, ReplacementWait replacements, boolean harmed) {
        for (NodeUpgrade recorded : context.open()) {
            NodeContext node = context.of(Objects.requireNonNull(open.get(recorded.number())));
            Optional<NodeUpgrade> next =
                    new NodeStateMachine(node, open.values(), marks, replacements, harmed, drains::add).advance();
            open.compute(recorded.number(), (number, before) -> next.orElse(null));
            Node letGo = node.is(Procedure.IN_PLACE) ? null : node.newNode();
            if (letGo != null && next.map(NodeUpgrade::replacement).orElse("").isEmpty()) {
                // No record names this node any more, so another node upgrade could take it for its own new node.
                open.replaceAll((number, other) -> other.replacement().isEmpty()
                        ? other.withWatermark(other.watermark().knowing(letGo.uid()))
                        : other);
            }
        }
        return List.copyOf(open.values());
    }

    /** The nodes that {@link #advance} found cordoned and due to be emptied. */
    public List<Drain> drains() {
        return drains;
    }

    /** What a resumed run starts from. A rollback deals with the forward node upgrades as they stand. */
    public List<NodeUpgrade> resume() {
        for (NodeUpgrade recorded : context.open()) {
            if (!context.rollingBack() || recorded.is(Flag.BACK)) {
                open.put(
                        recorded.number(),
                        retry(context.of(recorded.flagged(Flag.OVERDUE, false)), recorded.is(Flag.OVERDUE))
                                .apply()
                                .orElseThrow());
            }
        }
        return List.copyOf(open.values());
    }

    /** A call that showed no effect before the last run timed out is made again, with the same id. */
    private NodeTransition retry(NodeContext node, boolean timedOut) {
        NodeUpgrade record = node.record();
        Node arrived = node.newNode();
        if (record.step() == Step.SOAKING) {
            return Event.SOAK_INTERRUPTED.of(record);
        }
        if (timedOut && record.step() == Step.RETURNING) {
            return (arrived == null
                            ? Event.NEVER_RETURNED
                            : node.isUntouched(arrived) ? Event.UPGRADE_HAD_NO_EFFECT : Event.WAITING)
                    .of(record);
        }
        if (!timedOut || record.step() != Step.JOINING || arrived != null) {
            return Event.WAITING.of(record);
        }
        if (record.replacement().isEmpty()) {
            return Event.NO_NEW_NODE.of(record);
        }
        NewNodes newNodes = new NewNodes(node, open.values());
        Node candidate = record.successor().registered() ? null : newNodes.candidate();
        if (candidate != null) {
            return newNodes.claimInstead(candidate);
        }
        // Marked as registered, the machine that never came is removed and asked for again like one that has vanished.
        Leftovers.warnOfRequest(node, "The platform is asked to remove a machine of that name, and for another.");
        return Event.WAITING.of(record.replacedBy(record.replacement(), true));
    }
}
