package dev.replank.engine.strategy;

import dev.replank.api.Capability;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Node;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Version;
import dev.replank.engine.Call;
import dev.replank.engine.Deadline;
import dev.replank.engine.Halt;
import dev.replank.engine.Outcome;
import dev.replank.engine.Timer;
import dev.replank.engine.Timer.Purpose;
import dev.replank.engine.node.NodeTermination;
import dev.replank.engine.node.UpgradeContext;
import dev.replank.rules.pools.BlueGreenPools;
import dev.replank.rules.pools.BlueGreenPools.Side;
import dev.replank.text.Words;
import java.util.List;
import java.util.Optional;

/** Blue-green on a provider that makes and removes pools only as a whole. One pool goes at a time, as a cloud may run only one operation on a cluster. */
record WholePools(UpgradeContext context, BlueGreenPools pools) {
    boolean areOffered() {
        return pools.blues().stream().anyMatch(blue -> context.runner().offers(blue, Capability.ADD_POOL));
    }

    /** Empty once each green pool has all the nodes that the provider promised, at the right version. */
    Optional<StrategyStep> addGreen() {
        for (UpgradeStatus.Pool blue : context.start().ownPools()) {
            Call.OnPool call = addPool(blue);
            Outcome added = context.calls().result(call);
            if (added == null) {
                return Optional.of(new StrategyStep.Request(call));
            }
            if (!awaitJoined(call.pool(), added.poolSize())) {
                return Optional.of(new StrategyStep.Idle());
            }
        }
        return Optional.empty();
    }

    /** Removes the side's pools, and then their Nodes. */
    StrategyStep remove(Side side) {
        for (UpgradeStatus.Pool blue : context.start().ownPools()) {
            if (context.observations().isUnderWay(addPool(blue).key())) {
                return new StrategyStep.Idle();
            }
            String name = side == Side.GREEN ? pools.greenOf(blue.name()) : blue.name();
            Call call = new Call.RemovePool(
                    context.callId(name),
                    context.timeouts().controlPlane(),
                    name,
                    side == Side.GREEN ? blue.name() : "");
            if (context.calls().result(call) == null) {
                return new StrategyStep.Request(call);
            }
        }
        List<Node> left = pools.nodes(context.view(), side);
        for (Node node : left) {
            Deadline deadline = new Deadline(
                    "", Timer.of(Purpose.DELETE_NODE, node), context.timeouts().node());
            if (node.ready()) {
                // Asked to undo a green pool that this upgrade did not make, a provider leaves the pool running.
                context.decision().await(deadline.waitFor(node.ref(), node.ref() + " to go down with its pool"));
            } else {
                NodeTermination.delete(context.decision(), node, deadline);
            }
        }
        return left.isEmpty() ? new StrategyStep.Done() : new StrategyStep.Idle();
    }

    private Call.OnPool addPool(UpgradeStatus.Pool blue) {
        String green = pools.greenOf(blue.name());
        return new Call.AddPool(
                context.callId(green),
                context.timeouts().controlPlane(),
                green,
                blue.name(),
                context.versionFor(blue),
                context.spec().target().image());
    }

    private boolean awaitJoined(String green, int promised) {
        List<Node> nodes = pools.nodes(context.view(), green);
        Version to = context.spec().target().to();
        for (Node node : nodes) {
            if (to != null && !to.isSatisfiedBy(node.kubelet())) {
                context.decision()
                        .halt(Halt.failure("the new " + node.ref() + " runs " + node.kubelet() + ", not " + to));
                return false;
            }
        }
        String reason = Words.count(promised, "node") + " to register in pool " + green + ", which has " + nodes.size();
        Deadline deadline = context.deadline(
                Purpose.NODE_READY, Ref.pool(green), context.timeouts().node());
        return context.decision().awaitNo(nodes.size() < promised ? reason : null, Ref.pool(green), deadline);
    }
}
