package dev.replank.upgrade;

import dev.replank.api.MetricGates;
import dev.replank.api.ResourceField;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Ref;
import dev.replank.engine.GateReading;
import dev.replank.engine.GateWatch;
import dev.replank.engine.Signal;
import dev.replank.kube.client.DaemonThreads;
import dev.replank.prometheus.MetricGate;
import dev.replank.prometheus.Prometheus;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.text.BadInput;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Asks Prometheus about a run's gates every few seconds, and tells the loop each reading. {@link GateWatch} acts on them. */
public final class GateMonitor {
    private static final Duration INTERVAL = Duration.ofSeconds(2);

    /** Counted from the question, so that neither a slow answer nor a suspended process passes for present health. */
    private static final Duration FRESH = Duration.ofSeconds(15);

    private final @Nullable Prometheus prometheus;
    private final Consumer<Signal> loop;
    private MetricGates gates = MetricGates.NONE;
    private @Nullable Thread poller;

    GateMonitor(@Nullable Prometheus prometheus, Consumer<Signal> loop) {
        this.prometheus = prometheus;
        this.loop = loop;
    }

    /** A rollback has no gates, as it may be their cure. */
    public static MetricGates gatesOf(UpgradeSpec spec) {
        return spec.controls().rollback() ? MetricGates.NONE : spec.safety().gates();
    }

    /** A blocker for each gate that is not clear before anything is changed. */
    static List<Finding> tryGates(UpgradeSpec spec, @Nullable Prometheus prometheus) {
        List<MetricGate> gates = MetricGate.of(gatesOf(spec));
        if (gates.isEmpty()) {
            return List.of();
        }
        if (prometheus == null) {
            return List.of(Finding.warning(
                    FindingCode.NOT_CHECKED,
                    GateWatch.GATES,
                    "The gates on metrics were not tried, and the run will need Prometheus' URL.",
                    "A plan of a whole live cluster tries them, given --prometheus URL or REPLANK_PROMETHEUS."));
        }
        return prometheus.ask(gates).stream().map(GateMonitor::blocker).toList();
    }

    private static Finding blocker(Prometheus.Objection objection) {
        MetricGate gate = objection.gate();
        return gate == null
                ? Finding.blocker(
                        FindingCode.GATE_FAILS,
                        GateWatch.GATES,
                        "Prometheus cannot say whether the gates are clear: " + objection.cause() + ".",
                        "Mend Prometheus, or the way to it.")
                : Finding.blocker(
                        FindingCode.GATE_FAILS,
                        new Ref("Gate", "", gate.title()),
                        "It " + objection.cause() + ".",
                        "A gate must return nothing while all is well. Mend the fault, or the gate.");
    }

    /** Takes up the spec's gates, if they have changed. The run is held until their first answer. */
    synchronized void watch(UpgradeSpec spec) {
        MetricGates wanted = gatesOf(spec);
        if (wanted.equals(gates)) {
            return;
        }
        stop();
        gates = wanted;
        if (wanted.equals(MetricGates.NONE)) {
            loop.accept(new Signal.Gated(GateReading.UNGATED));
        } else if (prometheus == null) {
            loop.accept(new Signal.Gated(GateReading.unknown("replank was started without its URL")));
        } else {
            loop.accept(new Signal.Gated(GateReading.unknown("it has only just been asked")));
            poller = new DaemonThreads("gates").start(() -> poll(prometheus, wanted));
        }
    }

    synchronized void stop() {
        if (poller != null) {
            poller.interrupt();
            poller = null;
        }
    }

    private void poll(Prometheus server, MetricGates asked) {
        try {
            while (tell(read(server, asked))) {
                Thread.sleep(INTERVAL.toMillis());
            }
        } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
        }
    }

    private static GateReading read(Prometheus server, MetricGates asked) {
        Instant validUntil = Instant.now().plus(FRESH);
        try {
            return server.ask(MetricGate.of(asked)).stream()
                    .findFirst()
                    .map(gravest -> new GateReading(gravest.verdict(), gravest.sentence(), validUntil))
                    .orElse(new GateReading(GateReading.Verdict.CLEAR, "", validUntil));
        } catch (BadInput editedInMidRun) {
            return new GateReading(
                    GateReading.Verdict.FAILING,
                    ResourceField.namingFields(String.valueOf(editedInMidRun.getMessage())),
                    validUntil);
        }
    }

    /** Returns false, and drops the reading, if it is of gates that have been replaced meanwhile. */
    private synchronized boolean tell(GateReading reading) {
        boolean current = Thread.currentThread().equals(poller);
        if (current) {
            loop.accept(new Signal.Gated(reading));
        }
        return current;
    }
}
