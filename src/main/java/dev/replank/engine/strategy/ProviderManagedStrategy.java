package dev.replank.engine.strategy;

import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.api.UpgradeStatus.Stage;
import dev.replank.cluster.Node;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Version;
import dev.replank.engine.Call;
import dev.replank.engine.Deadline;
import dev.replank.engine.Halt;
import dev.replank.engine.Timer;
import dev.replank.engine.Wait;
import dev.replank.engine.node.NodeMarks;
import dev.replank.engine.node.UpgradeContext;
import dev.replank.engine.strategy.Gates.Check;
import dev.replank.text.Durations;
import java.time.Duration;
import java.util.List;

/**
 * The strategy {@code platform}: the provider updates one pool after another by its own means, and replank checks the
 * cluster between them. Marks and moves are left to the {@code FollowEngine} around this run. The recorded pool is the one that may be under way.
 */
record ProviderManagedStrategy(UpgradeContext context) implements UpgradeStrategy {
    private record Unmarked() implements NodeMarks.Resting {
        @Override
        public Node whileRunning(Node node) {
            return node;
        }
    }

    @Override
    public Stage begin(Stage stage) {
        return stage;
    }

    @Override
    public NodeMarks.Resting restingMarks() {
        return new Unmarked();
    }

    @Override
    public StrategyStep next() {
        Stage stage = context.status().stage();
        List<UpgradeStatus.Pool> pools = context.start().ownPools();
        UpgradeStatus.Pool current = pools.stream()
                .filter(pool -> pool.name().equals(stage.pool()))
                .findFirst()
                .orElse(null);
        if (current != null && !awaitUpdated(current)) {
            return new StrategyStep.Continue(context.status());
        }
        int next = current == null ? 0 : pools.indexOf(current) + 1;
        if (next == pools.size()) {
            return new StrategyStep.Done();
        }
        String name = pools.get(next).name();
        return new StrategyStep.Start(Ref.pool(name), stage.clearedFor(name), List.of(), List.of(Check.HEALTHY));
    }

    @Override
    public StrategyStep rollback() {
        return new StrategyStep.Stop(Halt.failure(
                "the platform's own update cannot be rolled back. To carry it on, unset spec.rollback or run "
                        + context.view().invocation().steer("resume")));
    }

    /** The provider's word is not enough: the nodes must show the new version too. */
    private boolean awaitUpdated(UpgradeStatus.Pool pool) {
        UpgradeSpec.Timeouts timeouts = context.timeouts();
        Duration timeout = Durations.shorter(Wait.UNLIMITED, limitFor(pool));
        Call update = new Call.RollPool(
                context.callId(pool.name()),
                timeout,
                pool.name(),
                context.versionFor(pool),
                context.spec().target().image());
        if (!context.calls().awaitDone(update, "")) {
            return false;
        }
        Version to = context.spec().target().to();
        String reason = context.nodesOf(pool.name()).stream()
                .filter(node -> to != null && !to.isSatisfiedBy(node.kubelet()))
                .findFirst()
                .map(node -> node.ref() + ", which runs " + node.kubelet() + ", to go or to reach " + to
                        + ", now that the platform's update has ended")
                .orElse(null);
        Deadline deadline = context.deadline(Timer.Purpose.NODE_READY, update.subject(), timeouts.node());
        return context.decision().awaitNo(reason, update.subject(), deadline);
    }

    /** The platform's own worst case counts only while the spec leaves the limits of a machine and of a drain at their defaults. */
    private Duration limitFor(UpgradeStatus.Pool pool) {
        UpgradeSpec.Timeouts timeouts = context.timeouts();
        Duration bySpec = timeouts.node().plus(timeouts.drain()).multipliedBy(pool.size());
        var usual = new UpgradeSpec.Timeouts(
                UpgradeSpec.Timeouts.DEFAULT.node(), timeouts.ready(), null, timeouts.controlPlane());
        Duration byPlatform = context.runner().capabilities().longestUpdates().getOrDefault(pool.name(), Duration.ZERO);
        return timeouts.equals(usual) ? Durations.longer(bySpec, byPlatform) : bySpec;
    }
}
