package dev.replank.engine.strategy;

import dev.replank.api.BlueGreenStatus;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.api.UpgradeStatus.Stage;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeMark;
import dev.replank.engine.node.NodeMarks;
import dev.replank.engine.node.UpgradeContext;
import dev.replank.rules.Pools;
import java.util.Set;

/**
 * Karpenter's and Fargate's nodes have no pool that could be copied or updated as a whole. So under such a strategy they go
 * first, node by node, and the strategy then takes the platform's own pools.
 */
record IncludedFirst(UpgradeContext context, RollingStrategy included, UpgradeStrategy own) implements UpgradeStrategy {
    private record Marks(UpgradeSpec.Scope scope, NodeMarks.Resting included, NodeMarks.Resting own)
            implements NodeMarks.Resting {
        @Override
        public Node whileRunning(Node node) {
            return of(node).whileRunning(node);
        }

        @Override
        public Set<NodeMark> whileHalted(Node node) {
            return of(node).whileHalted(node);
        }

        private NodeMarks.Resting of(Node node) {
            return Pools.isIncluded(node, scope) ? included : own;
        }
    }

    @Override
    public Stage begin(Stage stage) {
        return own.begin(stage);
    }

    @Override
    public Stage resume(Stage stage) {
        return own.resume(stage);
    }

    @Override
    public StrategyStep next() {
        if (!context.open().isEmpty()) {
            return isIncluded(context.open().get(0).old().pool()) ? included.next() : own.next();
        }
        if (!included.hasOutdatedNodes()) {
            return own.next();
        }
        // A node that turns up late must not interrupt the platform's work on a pool.
        StrategyStep step = ownHasBegun() ? own.next() : new StrategyStep.Done();
        return step instanceof StrategyStep.Done ? included.next() : step;
    }

    @Override
    public StrategyStep rollback() {
        return own.rollback();
    }

    @Override
    public NodeMarks.Resting restingMarks() {
        return new Marks(context.spec().scope(), included.restingMarks(), own.restingMarks());
    }

    @Override
    public boolean needsMarksFirst() {
        return own.needsMarksFirst();
    }

    private boolean ownHasBegun() {
        Stage stage = context.status().stage();
        return stage.blueGreen() != null
                ? stage.blueGreen().step() != BlueGreenStatus.Step.BUILDING
                : !stage.pool().isEmpty() && !isIncluded(stage.pool());
    }

    private boolean isIncluded(String pool) {
        UpgradeStatus.Pool record = context.start().pool(pool);
        return record != null && record.included();
    }
}
