package dev.replank.operator;

import dev.replank.api.HaltReason;
import dev.replank.api.Upgrade;
import dev.replank.engine.Action;
import dev.replank.engine.Halt;
import dev.replank.engine.Outcome;
import dev.replank.engine.RunEvent;
import dev.replank.engine.RunResult;
import dev.replank.kube.UpgradeResource;
import dev.replank.kube.codec.UpgradeJson;
import dev.replank.text.Words;
import dev.replank.upgrade.ActiveRun;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/** Counts what this replica's runs do, and adds gauges of the unfinished Upgrades. */
final class OperatorMetrics {
    private final AtomicLong runs = new AtomicLong();
    private final AtomicLong halts = new AtomicLong();
    private final AtomicLong releases = new AtomicLong();
    private final AtomicLong evictions = new AtomicLong();

    void count(ActiveRun run) {
        runs.incrementAndGet();
        run.onEvent(event -> {
            if (event instanceof RunEvent.Ended ended && ended.outcome().is(Outcome.Result.DONE)) {
                if (ended.action() instanceof Action.ReleasePod) {
                    releases.incrementAndGet();
                } else if (ended.action() instanceof Action.Evict) {
                    evictions.incrementAndGet();
                }
            }
        });
    }

    void count(RunResult result) {
        Halt halt = result.halt();
        if (halt != null && !halt.isPause() && halt.reason() != HaltReason.HANDED_OVER) {
            halts.incrementAndGet();
        }
    }

    List<Metric> collect(UpgradeQueue queue, boolean leader, long overdue) {
        Map<String, Long> phases = new HashMap<>();
        Map<String, Long> blocked = new HashMap<>();
        Map<String, Long> started = new HashMap<>();
        Map<String, Long> open = new HashMap<>();
        for (UpgradeResource resource : queue.unfinished()) {
            String label = "upgrade=\"" + resource.ref().name() + "\"";
            blocked.put(label, UpgradeJson.blockedFor(resource.json()).isEmpty() ? 0L : 1L);
            Upgrade upgrade = resource.upgrade();
            if (upgrade != null) {
                phases.put(label + ",phase=\"" + Words.of(upgrade.status().phase()) + "\"", 1L);
                started.put(label, (long) upgrade.status().turnsStarted());
                open.put(label, (long) upgrade.status().turns().size());
            }
        }
        return List.of(
                Metric.of("replank_leader", "1 while this replica holds the Lease.", leader ? 1 : 0),
                new Metric("replank_upgrade_phase", "1 for the phase of each unfinished Upgrade.", phases),
                new Metric("replank_upgrade_blocked", "1 while the Upgrade has the condition Blocked.", blocked),
                new Metric("replank_upgrade_turns_started", "Nodes whose upgrade has begun.", started),
                new Metric("replank_upgrade_turns_open", "Nodes whose upgrade is under way.", open),
                Metric.of("replank_pods_overdue", "Released pods that are past their deadline.", overdue),
                Metric.of("replank_runs_total", "Times that this replica began or resumed an upgrade.", runs.get()),
                Metric.of("replank_halts_total", "Runs of this replica that halted.", halts.get()),
                Metric.of(
                        "replank_pods_released_total",
                        "Pods whose replacement this replica started first.",
                        releases.get()),
                Metric.of("replank_pods_evicted_total", "Pods that this replica evicted.", evictions.get()));
    }
}
