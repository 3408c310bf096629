package dev.replank.upgrade;

import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Ref;
import dev.replank.engine.Signal;
import dev.replank.probe.Probe;
import dev.replank.probe.ProbeRequest;
import dev.replank.probe.ProbeUrl;
import dev.replank.probe.Sample;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Probes an upgrade's URLs while it runs, and tells the loop when to hold back and when to halt. */
final class ProbeMonitor implements AutoCloseable {
    private static final Duration INTERVAL = Duration.ofMillis(250);
    private static final int IN_A_ROW = 3;

    private record Streak(int length, String failure) {}

    private final Consumer<Signal> loop;
    private final Consumer<Sample> samples;
    private final @Nullable Integer maxFailed;
    private final List<Probe> probes = new ArrayList<>();
    private final Map<String, Streak> failing = new LinkedHashMap<>();
    private long failed;
    private String reportedFailure = "";
    private boolean alarmed;

    private ProbeMonitor(@Nullable Integer maxFailed, Consumer<Signal> loop, Consumer<Sample> samples) {
        this.maxFailed = maxFailed;
        this.loop = loop;
        this.samples = samples;
    }

    /**
     * Returns once each URL has been tried, so that no drain starts ahead of the first result. The consumers are called
     * from other threads, one call at a time. Failures never halt a rollback, which may be their cure.
     */
    @SuppressWarnings("FutureReturnValueIgnored") // The callback is the handling.
    static ProbeMonitor start(UpgradeSpec spec, Consumer<Signal> loop, Consumer<Sample> samples) {
        ProbeMonitor monitor =
                new ProbeMonitor(spec.safety().maxFailed(), spec.controls().rollback() ? signal -> {} : loop, samples);
        List<CompletableFuture<Boolean>> firsts = new ArrayList<>();
        for (ProbeUrl address : ProbeUrl.parse(spec.safety().probes())) {
            CompletableFuture<Boolean> first = new CompletableFuture<>();
            Probe probe = Probe.start(address, ProbeRequest.USUAL, INTERVAL, Probe.ENDLESS, sample -> {
                monitor.add(sample);
                first.complete(true);
            });
            probe.ended().whenComplete((unused, error) -> {
                if (error != null) {
                    monitor.alarm("probe " + address + " can no longer be watched: " + error);
                }
                first.complete(true);
            });
            monitor.probes.add(probe);
            firsts.add(first);
        }
        firsts.forEach(CompletableFuture::join);
        return monitor;
    }

    /** A blocker for each probe that fails before anything is changed, as it could not show harm that is done later. */
    static List<Finding> tryProbes(UpgradeSpec spec) {
        Map<String, Sample> failures = new ConcurrentSkipListMap<>();
        List<Probe> probes = ProbeUrl.parse(spec.safety().probes()).stream()
                .map(address -> Probe.start(address, ProbeRequest.USUAL, INTERVAL, IN_A_ROW, sample -> {
                    if (sample.failed()) {
                        failures.putIfAbsent(sample.url(), sample);
                    }
                }))
                .toList();
        try {
            probes.forEach(probe -> probe.ended().join());
        } finally {
            probes.forEach(Probe::close);
        }
        String fix = "Fix the service or the URL, or leave this --probe out. replank probe URL shows each request.";
        return failures.values().stream()
                .map(sample -> Finding.blocker(
                        FindingCode.PROBE_FAILS,
                        new Ref("Probe", "", sample.url()),
                        "It fails before anything has been changed: " + sample.failure() + ".",
                        fix))
                // A rollback may be the cure.
                .map(finding -> spec.controls().rollback() ? finding.asWarning() : finding)
                .toList();
    }

    private synchronized void add(Sample sample) {
        String url = sample.url();
        if (sample.failed()) {
            failed++;
            Streak before = failing.get(url);
            int length = before == null ? 1 : before.length() + 1;
            failing.put(url, new Streak(length, sample.failure()));
            if (length >= IN_A_ROW) {
                alarm("probe " + url + " failed " + length + " times in a row: " + sample.failure() + ".");
            } else if (maxFailed != null && failed > maxFailed) {
                alarm("probe " + url + " failed: " + sample.failure() + ". That makes " + failed
                        + " in all, and --max-failed is " + maxFailed + ".");
            }
        } else {
            failing.remove(url);
        }
        String failure = failing.entrySet().stream()
                .findFirst()
                .map(each -> each.getKey() + ": " + each.getValue().failure())
                .orElse("");
        if (!failure.equals(reportedFailure)) {
            reportedFailure = failure;
            loop.accept(new Signal.Probed(failure));
        }
        samples.accept(sample);
    }

    private synchronized void alarm(String reason) {
        if (!alarmed) {
            alarmed = true;
            loop.accept(new Signal.Alarm(reason));
        }
    }

    /** Sends no more, and waits for the open requests, so that a request that hangs at the very end is still recorded. */
    void finish() {
        probes.forEach(Probe::stop);
        probes.forEach(probe -> probe.ended().exceptionally(reported -> true).join());
    }

    @Override
    public void close() {
        probes.forEach(Probe::close);
    }
}
