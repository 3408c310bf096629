package dev.replank.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.api.Capabilities;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Workload;
import dev.replank.cluster.cache.Store;
import dev.replank.cluster.cache.View;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.sandbox.ClusterBuilder;
import dev.replank.sandbox.Seeds;
import dev.replank.sandbox.WorkloadBuilder;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the fast plan to the exhaustive one. {@code -Dseeds=1-300} picks the generated clusters. */
class FastPlanTest {
    /** All that a change board would go by. */
    private record Answer(Plan.Verdict verdict, Set<String> blockers, Set<Ref> dark) {
        static Answer of(Plan plan) {
            return new Answer(
                    plan.verdict(),
                    plan.blockers().stream()
                            .map(each -> each.code() + " " + each.object())
                            .collect(Collectors.toCollection(TreeSet::new)),
                    plan.forecast().downtime().keySet());
        }
    }

    @Test
    void agreesWithTheExhaustivePlanOnGeneratedClusters() {
        List<Long> differing = new ArrayList<>();
        int skipped = 0;
        for (long seed : Seeds.chosen("4,21,1204")) {
            var generated = new LargeCluster(seed);
            View view = Models.snapshot(generated.cluster());
            Plan fast = Models.plan(view, generated.spec());
            Plan full = exhaustive(view, generated.spec());
            System.out.printf(
                    "seed %d: %s, %d dark, skipped %d of %d nodes, moves %d against %d, time %d s against %d s. %s%n",
                    seed,
                    full.verdict(),
                    full.forecast().downtime().size(),
                    fast.forecast().skippedNodes(),
                    view.nodes().size(),
                    fast.forecast().moves(),
                    full.forecast().moves(),
                    fast.forecast().time().toSeconds(),
                    full.forecast().time().toSeconds(),
                    generated);
            assertThat(full.forecast().skippedNodes()).isZero();
            skipped += fast.forecast().skippedNodes();
            if (!Answer.of(fast).equals(Answer.of(full))) {
                differing.add(seed);
                System.out.println(
                        "  only fast: " + lacking(fast, full) + "\n  only exhaustive: " + lacking(full, fast));
            }
        }
        assertThat(differing).as("seeds on which the plans differ").isEmpty();
        assertThat(skipped).as("nodes that were fast-forwarded").isPositive();
    }

    @Test
    void theModelMakesOnlySomeOfAHugeShortfall() {
        Store view = Store.copyOf(
                Models.snapshot(ClusterBuilder.cluster().nodes(2).with(WorkloadBuilder.deployment("cart"))));
        for (Kind kind : List.of(Kind.DEPLOYMENT, Kind.REPLICA_SET)) {
            view.all(kind, Workload.class)
                    .forEach(each -> view.put(new Workload(
                            kind,
                            each.meta(),
                            100_000,
                            each.selector(),
                            each.template(),
                            each.minReady(),
                            each.rollout())));
        }
        List<View> model = new ArrayList<>();

        Plan plan = Planner.plan(
                view,
                Models.surge(),
                Models.CONTROL_PLANE,
                Capabilities.ASSUMED,
                Models.NOW,
                List.of(),
                new SimulationListener() {
                    @Override
                    public void begin(Upgrade upgrade, View ofModel, InstantSource clock) {
                        model.add(ofModel);
                    }
                });

        assertThat(Models.named(plan, FindingCode.UNHEALTHY)).contains("cart");
        assertThat(model.get(0).all(Kind.POD, Pod.class)).hasSizeBetween(100, 200);
    }

    private static List<String> lacking(Plan plan, Plan other) {
        Set<List<Object>> shared = other.blockers().stream().map(Finding::key).collect(Collectors.toSet());
        return Stream.concat(
                        plan.blockers().stream()
                                .filter(each -> !shared.contains(each.key()))
                                .map(each -> each.code() + " " + each.object() + ": " + each.message()),
                        plan.forecast().downtime().keySet().stream()
                                .filter(each -> !other.forecast().downtime().containsKey(each))
                                .map(each -> each + " is dark"))
                .toList();
    }

    private static Plan exhaustive(View view, UpgradeSpec spec) {
        return Planner.plan(
                view,
                spec,
                Models.CONTROL_PLANE,
                Capabilities.ASSUMED,
                Models.NOW,
                List.of(),
                new SimulationListener() {
                    @Override
                    public boolean needsEveryEvent() {
                        return true;
                    }
                });
    }
}
