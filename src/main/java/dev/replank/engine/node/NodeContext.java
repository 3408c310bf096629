package dev.replank.engine.node;

import dev.replank.api.Capability;
import dev.replank.api.NodeUpgrade;
import dev.replank.api.NodeUpgrade.Flag;
import dev.replank.api.NodeUpgrade.Procedure;
import dev.replank.api.NodeUpgrade.Step;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Node;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Version;
import dev.replank.engine.Call;
import dev.replank.engine.Deadline;
import dev.replank.engine.Timer;
import dev.replank.engine.Timer.Purpose;
import dev.replank.engine.drain.Drain;
import dev.replank.rules.ControlPlanes;
import dev.replank.text.Durations;
import dev.replank.text.Words;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One open node upgrade as the cluster shows it: its old and new node, its goal, and its requests to the provider. */
public record NodeContext(UpgradeContext context, NodeUpgrade record) {
    /**
     * What the node is brought to.
     *
     * @param version what the provider is asked for
     * @param required what the kubelet must then report; null for anything
     * @param image empty for the provider's choice
     */
    record Goal(Version version, @Nullable Version required, String image) {
        boolean isMissedBy(Node node) {
            return required != null && !required.isSatisfiedBy(node.kubelet());
        }
    }

    String name() {
        return record.node();
    }

    String pool() {
        return record.old().pool();
    }

    boolean is(Procedure procedure) {
        return record.procedure() == procedure;
    }

    Goal goal() {
        if (!record.is(Flag.BACK)) {
            UpgradeSpec.Target target = context.spec().target();
            return new Goal(
                    Objects.requireNonNullElse(
                            context.start().version(), record.old().kubelet()),
                    target.to(),
                    target.image());
        }
        UpgradeStatus.Pool pool = context.start().pool(pool());
        Version version = pool == null ? record.old().kubelet() : pool.version();
        String image = context.spec().controls().rollbackImage();
        return new Goal(version, version.withoutSuffix(), image.isEmpty() && pool != null ? pool.image() : image);
    }

    /** The node that is being upgraded, even if its kubelet has registered afresh; null once it has gone. */
    public @Nullable Node oldNode() {
        Node node = context.view().node(name());
        if (node == null || node.uid().equals(record.old().uid())) {
            return node;
        }
        // Once the machine is removed, another machine may register under its name.
        boolean removed = record.reached(Step.DELETING) && !record.old().uid().isEmpty();
        boolean succeeded = is(Procedure.REMOVE_FIRST) && record.reached(Step.ADDING);
        return removed || succeeded || record.replacement().equals(node.name()) ? null : node;
    }

    /** The node that takes over; null until it has registered. */
    public @Nullable Node newNode() {
        if (is(Procedure.IN_PLACE)) {
            return record.reached(Step.RETURNING) ? context.view().node(name()) : null;
        }
        Node node = context.view().node(record.replacement());
        return node != null && !node.uid().equals(record.old().uid()) ? node : null;
    }

    /** Whether nothing shows that the machine has been upgraded or restarted. */
    boolean isUntouched(Node node) {
        NodeUpgrade.Machine old = record.old();
        return node.kubelet().equals(old.kubelet())
                && node.bootId().equals(old.bootId())
                && node.uid().equals(old.uid());
    }

    /** Whether the drain takes this pod off the node. */
    public boolean moves(Pod pod) {
        return is(Procedure.VACATE) ? context.changesColour(pod, pool()) : !pod.belongsToNode();
    }

    public Drain.Fate fate() {
        return switch (record.procedure()) {
            case ADD_FIRST, WITHDRAW, RETIRE, RENEW -> Drain.Fate.REMOVED;
            case REMOVE_FIRST -> Drain.Fate.REPLACED;
            case IN_PLACE -> Drain.Fate.RETURNS;
            case COPY, VACATE -> Drain.Fate.STAYS;
        };
    }

    /** A timer that lasts for the present step. */
    Timer timer(Purpose purpose) {
        return Timer.OfStep.of(record).timer(purpose, Ref.node(name()));
    }

    Deadline deadline(Purpose purpose, Duration limit) {
        return new Deadline(name(), timer(purpose), limit);
    }

    /** The record with a fresh request for a machine, which has an id of its own. */
    NodeUpgrade withNewRequest() {
        return record.withNewRequest(context.watermarkOf(pool()));
    }

    Call addNode() {
        return new Call.AddNode(
                id(Capability.ADD_NODE),
                timeout(),
                target(name()),
                record.procedure().surges());
    }

    Call removeNode() {
        return isSelfReplacing()
                ? new Call.ReplaceControlPlaneNode(id(Capability.REPLACE_CONTROL_PLANE_NODE), timeout(), target(name()))
                : new Call.RemoveNode(
                        id(Capability.REMOVE_NODE),
                        timeout(),
                        target(name()),
                        record.procedure().surges());
    }

    /** Removes the machine of a new node that has vanished, in case the machine is still there. */
    Call discardNewNode() {
        return new Call.RemoveNode(
                id("discard"),
                timeout(),
                target(record.replacement()),
                record.procedure().surges());
    }

    /** The id has the node's name, as a rollback restarts the node upgrade on the new machine. */
    Call deregisterNode() {
        return new Call.DeregisterNode(id("deregister-" + name()), timeout(), target(name()));
    }

    Call upgradeNode() {
        return new Call.UpgradeNode(id(Capability.UPGRADE_NODE), timeout(), target(name()));
    }

    /** Preparing the first control plane node upgrades the control plane, and the other nodes follow. */
    Call prepareNode() {
        Version version = goal().version();
        boolean first = context.status().openControlPlaneUpgrade() != null
                && context.status().movesControlPlane()
                && ControlPlanes.nodes(context.view()).stream()
                        .noneMatch(node -> version.isSatisfiedBy(node.kubelet()));
        return first
                ? new Call.PrepareNode(
                        id(Capability.UPGRADE_CONTROL_PLANE), context.timeouts().controlPlane(), target(name()), true)
                : new Call.PrepareNode(id(Capability.PREPARE_NODE), timeout(), target(name()), false);
    }

    Call hook(Capability hook) {
        String node = hook == Capability.CHECK && !record.replacement().isEmpty() ? record.replacement() : name();
        return new Call.NodeHook(
                id(hook), Durations.shorter(timeout(), context.timeouts().drain()), hook, target(node));
    }

    boolean isSelfReplacing() {
        return is(Procedure.REMOVE_FIRST) && context.isSelfReplacing(pool());
    }

    /** An id depends only on what is recorded, so a call that is repeated after a crash has the same one. */
    private String id(String word) {
        return context.upgrade().uid() + "-" + record.number() + "-"
                + record.successor().attempt() + "-" + word;
    }

    private String id(Capability capability) {
        return id(Words.of(capability));
    }

    private Duration timeout() {
        return context.timeouts().node();
    }

    private Call.NodeTarget target(String node) {
        Goal goal = goal();
        return new Call.NodeTarget(node, pool(), record.old().zone(), goal.version(), goal.image());
    }
}
