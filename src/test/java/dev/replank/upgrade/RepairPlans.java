package dev.replank.upgrade;

import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.cache.View;
import dev.replank.engine.Engine;
import dev.replank.engine.node.RepairEngine;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** What {@code repair} would do with a view, for tests that have no API server. */
public final class RepairPlans {
    private RepairPlans() {}

    /** The pods, nodes and budgets that it would change. */
    public static List<ClusterObject> targets(View view, Instant now) {
        RepairPlan plan = new RepairPlan(view, List.of(), Set.of(), now);
        return Stream.of(plan.abandoned, plan.marked, plan.holds)
                .<ClusterObject>flatMap(List::stream)
                .toList();
    }

    public static Engine engine(View view, Instant now) {
        RepairPlan plan = new RepairPlan(view, List.of(), Set.of(), now);
        return RepairEngine.of(plan.abandoned, plan.marked, plan.holds, UpgradeSpec.Timeouts.DEFAULT.ready());
    }
}
