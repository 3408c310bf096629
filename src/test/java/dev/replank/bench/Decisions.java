package dev.replank.bench;

import dev.replank.api.Capabilities;
import dev.replank.api.Strategy;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.cache.Store;
import dev.replank.engine.Decision;
import dev.replank.engine.RunEvent;
import dev.replank.engine.RunResult;
import dev.replank.engine.loop.Loop;
import dev.replank.engine.node.RunnerInfo;
import dev.replank.engine.strategy.UpgradeEngine;
import dev.replank.plan.Assumptions;
import dev.replank.plan.Models;
import dev.replank.plan.sim.ModelCluster;
import dev.replank.plan.sim.ModelWorld;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.LongSummaryStatistics;
import java.util.concurrent.atomic.LongAdder;

/** The engine's decisions in one whole upgrade on the model, and the processor time that they took. */
record Decisions(long count, Duration time, long moves) {

    static Decisions of(Store snapshot, int surge) {
        var cluster =
                new ModelCluster(snapshot, Models.CONTROL_PLANE, Models.NOW, new Assumptions(snapshot, Models.NOW));
        cluster.store()
                .put(new Upgrade(
                        cluster.store().newMeta("", "bench"),
                        Models.request(Strategy.SURGE, surge, 0),
                        UpgradeStatus.NONE));
        var engine =
                new UpgradeEngine("bench", new RunnerInfo(Models.CONTROL_PLANE, false, Capabilities.ASSUMED, null));
        var world = new ModelWorld(cluster);
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        var nanos = new LongSummaryStatistics();
        var moves = new LongAdder();
        RunResult result = new Loop(world, world.store(), event -> {
                    if (event instanceof RunEvent.Gone) {
                        moves.increment();
                    }
                })
                .run((view, observations, now) -> {
                    long began = threads.getCurrentThreadCpuTime();
                    Decision decision = engine.decide(view, observations, now);
                    nanos.accept(threads.getCurrentThreadCpuTime() - began);
                    return decision;
                });
        if (!result.equals(RunResult.DONE)) {
            throw new IllegalStateException("The upgrade did not end well: " + result);
        }
        return new Decisions(nanos.getCount(), Duration.ofNanos(nanos.getSum()), moves.sum());
    }

    double microsEach() {
        return time.toNanos() / 1e3 / count;
    }

    double microsAMove() {
        return time.toNanos() / 1e3 / moves;
    }
}
