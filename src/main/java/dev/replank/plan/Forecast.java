package dev.replank.plan;

import dev.replank.cluster.Ref;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.text.Durations;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * What happened in a simulated upgrade.
 *
 * @param order the nodes of each pool, in the order in which their upgrades began
 * @param repeatMoves the moves of pods that had been moved already
 * @param downtime how long each workload that went down had no ready pod
 * @param skippedNodes the nodes whose pods were judged, but whose upgrades were not played event by event
 */
public record Forecast(
        List<Finding> findings,
        Map<String, List<String>> order,
        int moves,
        int repeatMoves,
        int peakExtraNodes,
        Duration time,
        Map<Ref, Duration> downtime,
        int skippedNodes) {
    static final Forecast NOTHING = new Forecast(List.of(), Map.of(), 0, 0, 0, Duration.ZERO, Map.of(), 0);

    /** The same, begun after a step that takes so long. */
    Forecast after(Duration step) {
        return new Forecast(
                findings, order, moves, repeatMoves, peakExtraNodes, step.plus(time), downtime, skippedNodes);
    }

    /** Both, with the other on its own nodes at the same time. */
    Forecast beside(Forecast other) {
        return with(other, findings, peakExtraNodes + other.peakExtraNodes, Durations.longer(time, other.time));
    }

    /** This, and afterwards the other. */
    Forecast then(Forecast other) {
        return with(
                other,
                Stream.concat(findings.stream(), other.findings.stream()).toList(),
                Math.max(peakExtraNodes, other.peakExtraNodes),
                time.plus(other.time));
    }

    private Forecast with(Forecast other, List<Finding> found, int extraNodes, Duration total) {
        Map<String, List<String>> pools = new LinkedHashMap<>(order);
        pools.putAll(other.order);
        Map<Ref, Duration> down = new TreeMap<>(downtime);
        other.downtime.forEach((workload, more) -> down.merge(workload, more, Duration::plus));
        return new Forecast(
                found,
                pools,
                moves + other.moves,
                repeatMoves + other.repeatMoves,
                extraNodes,
                total,
                down,
                skippedNodes + other.skippedNodes);
    }

    /** The workloads that would hold another tool's drain up to its limit. */
    public List<Ref> stalls() {
        return findings.stream()
                .filter(finding -> finding.code() == FindingCode.DRAIN_STALLS)
                .map(Finding::object)
                .toList();
    }
}
