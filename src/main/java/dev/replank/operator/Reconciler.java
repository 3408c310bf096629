package dev.replank.operator;

import dev.replank.api.MetricGates;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.kube.DriverLease;
import dev.replank.kube.client.ClusterError;
import dev.replank.kube.client.Connection;
import dev.replank.plan.Plan;
import dev.replank.provider.ProviderError;
import dev.replank.rules.Acceptance;
import dev.replank.rules.Finding;
import dev.replank.text.BadInput;
import dev.replank.text.PlainText;
import dev.replank.upgrade.ActiveRun;
import dev.replank.upgrade.GateMonitor;
import dev.replank.upgrade.Preflight;
import dev.replank.upgrade.Refused;
import dev.replank.upgrade.RunListener;
import dev.replank.upgrade.RunOutcome;
import dev.replank.upgrade.SpecValidator;
import dev.replank.upgrade.StartPlan;
import dev.replank.upgrade.Transitions;
import dev.replank.upgrade.UpgradeRunner;
import dev.replank.upgrade.providers.CallRouter;
import dev.replank.upgrade.providers.ProviderRegistry;
import dev.replank.upgrade.providers.ProviderReport;
import dev.replank.upgrade.providers.Providers;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Carries out one Upgrade, as {@code upgrade} and {@code resume} do for a user. Any thread may stop it. */
final class Reconciler implements RunListener {
    static final String OUTSIDE_WINDOW = "OutsideWindow";
    private static final int MOST_BLOCKERS = 5;

    /** The reason and the message of the condition {@code Blocked}. */
    record Blocked(String reason, String message) {}

    private final Connection connection;
    private final Operator.Config config;
    private final OperatorMetrics metrics;
    private final Operator.Listener log;
    private @Nullable ActiveRun current;
    private boolean stopping;

    Reconciler(Connection connection, Operator.Config config, OperatorMetrics metrics, Operator.Listener log) {
        this.connection = connection;
        this.config = config;
        this.metrics = metrics;
        this.log = log;
    }

    /** Returns null once the run has ended, or why there was no run. Throws {@link ClusterError} if another try may succeed. */
    @Nullable
    Blocked reconcile(Upgrade upgrade, DriverLease lease) {
        try {
            return run(upgrade, lease) instanceof Refused refused ? conditionOf(refused, upgrade.spec()) : null;
        } catch (BadInput invalid) {
            return new Blocked("Invalid", String.valueOf(invalid.getMessage()));
        } catch (ProviderError error) {
            if (error.isRetryable()) {
                throw new ClusterError(error.reason());
            }
            return new Blocked("Platform", error.reason());
        }
    }

    /** Returns whether a run was under way. Any later run stops before its first step. */
    synchronized boolean stop() {
        stopping = true;
        setCurrent(current);
        return current != null;
    }

    @Override
    public void notice(String line) {
        log.notice(line);
    }

    @Override
    public void running(ActiveRun run, Upgrade upgrade, @Nullable Plan plan) {
        log.running(run, upgrade, plan);
        metrics.count(run);
        run.onClose(() -> setCurrent(null));
        setCurrent(run);
    }

    private synchronized void setCurrent(@Nullable ActiveRun run) {
        current = run;
        if (stopping && run != null) {
            run.handOver();
        }
    }

    private RunOutcome run(Upgrade upgrade, DriverLease lease) {
        UpgradeSpec spec = upgrade.spec();
        SpecValidator.checkResource(spec);
        if (config.prometheus() == null && !GateMonitor.gatesOf(spec).equals(MetricGates.NONE)) {
            throw new BadInput(
                    "it has gates on metrics, and the operator has no URL of Prometheus. Start the operator with --prometheus or REPLANK_PROMETHEUS, or remove spec.gateQuery and spec.gateAlerts.");
        }
        try (Providers providers = ProviderRegistry.BUILT_IN.resolve(config.platform(), connection)) {
            CallRouter calls = providers.open(spec);
            StartPlan start = null;
            if (Transitions.requestOf(upgrade) == Transitions.Request.START) {
                ProviderReport report = providers.consult(spec, false);
                start = Preflight.beforeStart(
                        connection,
                        spec,
                        report,
                        Preflight.FrontEnd.OPERATOR,
                        config.backup(),
                        config.prometheus(),
                        log);
                if (start.refused() != null) {
                    return start.refused();
                }
                log.planned(start.plan());
            }
            RunOutcome outcome =
                    new UpgradeRunner(connection, calls, config.prometheus(), this).runStored(upgrade, start, lease);
            if (outcome instanceof RunOutcome.Ended ended) {
                metrics.count(ended.result());
                log.ended(ended);
                providers.notices().forEach(log::notice);
            }
            return outcome;
        }
    }

    private static Blocked conditionOf(Refused refused, UpgradeSpec spec) {
        return switch (refused.reason()) {
            case BLOCKERS, PINNED -> new Blocked("Findings", describe(refused.findings(), spec));
            case OUTSIDE_WINDOW ->
                new Blocked(OUTSIDE_WINDOW, "It has no blocker, and waits for the window " + refused.detail() + ".");
            case BACKUP_FAILED ->
                new Blocked("BackupFailed", "The control plane could not be backed up. " + refused.detail());
            case LEASE_LOST -> throw new ClusterError("The Lease was lost before the run began.");
            // The spec chose the request, so any other refusal means that the Upgrade has changed since it was read.
            default -> throw new ClusterError("The Upgrade changed before its run began.");
        };
    }

    private static String describe(List<Finding> blockers, UpgradeSpec spec) {
        Acceptance acceptance = Acceptance.of(spec);
        List<String> sentences = new ArrayList<>();
        for (Finding blocker : blockers.subList(0, Math.min(blockers.size(), MOST_BLOCKERS))) {
            sentences.add(blocker.object() + " (" + blocker.code() + "): " + blocker.message() + " " + blocker.fix());
            if (acceptance.canAccept(blocker.code())) {
                sentences.add("To go ahead anyway, add \"" + Acceptance.tokenFor(blocker) + "\" to spec.accept.");
            }
        }
        String shown = String.join(" ", sentences);
        int more = blockers.size() - MOST_BLOCKERS;
        return PlainText.line(more > 0 ? shown + " replank plan shows " + more + " more." : shown);
    }
}
