package dev.replank.simulation;

import static dev.replank.simulation.Oracle.require;

import dev.replank.model.Action;
import dev.replank.model.Budget;
import dev.replank.model.ClusterObject;
import dev.replank.model.Kind;
import dev.replank.model.Pod;
import dev.replank.model.Share;
import dev.replank.model.Workload;
import java.time.Instant;

/**
 * The model's scheduler and API server are built on the engine's own rules, so a mistake in those would go unseen. This
 * holds each placement and each eviction to arithmetic of its own.
 */
final class ModelOracle implements Oracle {
    private final Picture truth;

    ModelOracle(Stage stage) {
        truth = stage.truth;
    }

    @Override
    public void changed(ClusterObject before, ClusterObject after) {
        if (after instanceof Pod pod && before instanceof Pod was && pod.scheduled() && !was.scheduled()) {
            require(
                    Placements.fits(truth, pod, truth.node(pod.node())),
                    "model",
                    () -> pod.name() + " was placed on " + pod.node() + ", where it does not fit");
        }
    }

    @Override
    public void performed(Action action, Instant read) {
        if (action instanceof Action.Evict evict && evict.target().serving()) {
            String app = Picture.appOf(evict.target());
            Budget budget = truth.get(Kind.BUDGET, Budget.class, app);
            Workload workload = truth.workload(app);
            if (budget != null && workload != null) {
                int required = requiredBy(budget, workload.replicas());
                require(
                        truth.serving(app) >= required,
                        "1",
                        () -> "evicting " + evict.target().name() + " left " + truth.serving(app)
                                + " ready pods, and the budget requires " + required);
            }
        }
    }

    private static int requiredBy(Budget budget, int replicas) {
        Share share = budget.maxUnavailable() != null ? budget.maxUnavailable() : budget.minAvailable();
        int count = share.percent() ? (int) Math.ceil(share.value() * replicas / 100.0) : share.value();
        return budget.maxUnavailable() != null ? replicas - count : count;
    }
}
