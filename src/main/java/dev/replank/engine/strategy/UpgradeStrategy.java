package dev.replank.engine.strategy;

import dev.replank.api.UpgradeStatus.Stage;
import dev.replank.engine.node.NodeMarks;
import dev.replank.engine.node.UpgradeContext;

/**
 * Chooses which nodes or pools are upgraded next. A strategy only proposes a {@link StrategyStep}: the {@link
 * UpgradeReconciler} takes it through the {@link Gates} and records it.
 */
sealed interface UpgradeStrategy permits RollingStrategy, BlueGreenStrategy, ProviderManagedStrategy, IncludedFirst {
    static UpgradeStrategy of(UpgradeContext context) {
        UpgradeStrategy own = switch (context.spec().rollingUpdate().strategy()) {
            case SURGE, IN_PLACE -> new RollingStrategy(context);
            case BLUE_GREEN -> new BlueGreenStrategy(context);
            case PLATFORM -> new ProviderManagedStrategy(context);
        };
        return context.spec().isRolling() || context.spec().scope().include().isEmpty()
                ? own
                : new IncludedFirst(context, new RollingStrategy(context), own);
    }

    /** The stage to record when the upgrade begins, given one that holds only the control plane's part. */
    Stage begin(Stage stage);

    /** The stage from which a resumed run goes on. */
    default Stage resume(Stage stage) {
        return stage;
    }

    StrategyStep next();

    /** Takes the place of {@link #next} once the user has asked for a rollback. */
    StrategyStep rollback();

    NodeMarks.Resting restingMarks();

    /** Whether no step may be proposed until every node has its resting marks. */
    default boolean needsMarksFirst() {
        return false;
    }
}
