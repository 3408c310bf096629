package dev.replank.upgrade;

import dev.replank.api.Strategy;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.backup.BackupFailure;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.cluster.PodRelease;
import dev.replank.cluster.cache.View;
import dev.replank.engine.Engine;
import dev.replank.engine.RunResult;
import dev.replank.engine.follow.FollowRequest;
import dev.replank.engine.node.RunnerInfo;
import dev.replank.engine.strategy.UpgradeEngine;
import dev.replank.kube.Driver;
import dev.replank.kube.DriverLease;
import dev.replank.kube.LeaseHeld;
import dev.replank.kube.Lister;
import dev.replank.kube.NodeEvents;
import dev.replank.kube.Notes;
import dev.replank.kube.Upgrades;
import dev.replank.kube.client.Connection;
import dev.replank.plan.Plan;
import dev.replank.prometheus.Prometheus;
import dev.replank.rules.Acceptance;
import dev.replank.rules.OutdatedNodes;
import dev.replank.rules.Pools;
import dev.replank.rules.disruption.Expiry;
import dev.replank.rules.disruption.Protection;
import dev.replank.text.BadInput;
import dev.replank.upgrade.providers.CallRouter;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs one upgrade under the Lease. It checks the request again, takes the backup, stores the spec, and drives the engine
 * with the journal, the probes and the nodes' Events attached.
 */
public record UpgradeRunner(
        Connection connection, CallRouter calls, @Nullable Prometheus prometheus, RunListener listener) {
    /**
     * Takes the Lease, and writes the spec to the unfinished Upgrade or to a new one.
     *
     * @param start the preflight's result for a {@code START}; else null
     */
    public RunOutcome run(Transitions.Request request, UpgradeSpec spec, @Nullable StartPlan start) {
        try (DriverLease lease = acquireLease(connection, listener::notice)) {
            // Another driver may have come and gone while the user was reading the plan.
            Transitions.Verdict verdict = check(request, spec);
            Upgrade unfinished = verdict.upgrade();
            Refused refused = verdict instanceof Refused no ? no : backUp(unfinished, start, lease);
            if (refused != null) {
                return refused;
            }
            Upgrades upgrades = new Upgrades(connection);
            Instant heldUntil = upgrades.install();
            Supplier<Upgrade> store = () ->
                    unfinished == null ? upgrades.create(spec, heldUntil) : upgrades.replaceSpec(unfinished, spec);
            return replanning(spec).drive(store, unfinished != null, start, lease);
        } catch (LeaseHeld held) {
            return Refused.because(Refused.Reason.LEASE_HELD, held.holder());
        }
    }

    /** The same for an Upgrade whose spec is stored already, and a caller that holds the Lease. */
    public RunOutcome runStored(Upgrade upgrade, @Nullable StartPlan start, DriverLease lease) {
        Transitions.Verdict verdict = check(Transitions.requestOf(upgrade), upgrade.spec());
        if (verdict instanceof Refused refused) {
            return refused;
        }
        // The engine follows the stored spec, so an edit during the planning would run without a plan.
        Upgrade now = verdict.upgrade();
        if (now == null
                || !now.uid().equals(upgrade.uid())
                || (start != null && !now.spec().equals(upgrade.spec()))) {
            return new Refused(Refused.Reason.SPEC_CHANGED, upgrade);
        }
        Refused refused = backUp(now, start, lease);
        return refused != null
                ? refused
                : replanning(upgrade.spec()).drive(() -> upgrade, upgrade.hasBegun(), start, lease);
    }

    /** Needs no Lease, as the run that holds the Lease sees the change. An allowed verdict has the Upgrade as written. */
    public static Transitions.Verdict pause(Connection connection) {
        Transitions.Request request = Transitions.Request.PAUSE;
        Transitions.Verdict verdict = Transitions.check(Transitions.read(connection, request), request);
        return verdict instanceof Refused
                ? verdict
                : new Transitions.Allowed(new Upgrades(connection).pause(Objects.requireNonNull(verdict.upgrade())));
    }

    static DriverLease acquireLease(Connection connection, Consumer<String> notices) {
        return DriverLease.acquire(connection, holder -> notices.accept(checkingOn(holder)));
    }

    static String checkingOn(String holder) {
        return "Checking whether " + holder + " is still at work...";
    }

    private Transitions.Verdict check(Transitions.Request request, UpgradeSpec spec) {
        Transitions.Verdict verdict = Transitions.check(Transitions.read(connection, request), request);
        return verdict instanceof Refused ? verdict : Transitions.checkSpec(verdict.upgrade(), spec);
    }

    /** Takes the backup that the plan calls for. Returns null if that succeeded and the Lease is still held. */
    private @Nullable Refused backUp(@Nullable Upgrade unfinished, @Nullable StartPlan start, DriverLease lease) {
        try {
            if (start != null
                    && start.backup() instanceof BackupPolicy.Take backup
                    && (unfinished == null || !unfinished.hasBegun())) {
                backup.take(connection, listener::notice);
            }
        } catch (BackupFailure | BadInput failed) {
            return Refused.because(Refused.Reason.BACKUP_FAILED, String.valueOf(failed.getMessage()));
        }
        // A plan and a backup can take minutes.
        return lease.held() ? null : new Refused(Refused.Reason.LEASE_LOST, unfinished);
    }

    private UpgradeRunner replanning(UpgradeSpec spec) {
        return new UpgradeRunner(
                connection, calls.with(new ReplanGate(connection, spec, calls.providerReport())), prometheus, listener);
    }

    /** Lists the cluster before it stores the spec, since a CRD that has just been installed takes no object for a moment. */
    private RunOutcome drive(Supplier<Upgrade> store, boolean resumes, @Nullable StartPlan start, DriverLease lease) {
        Instant began = Instant.now();
        Plan plan = start == null ? null : start.plan();
        LiveWorld world = new LiveWorld(
                connection, UpgradeEngine.KINDS, UpgradeEngine.OPTIONAL_KINDS, Lister.DEFAULT_CHUNK_SIZE, calls, lease);
        try (ActiveRun run = new ActiveRun(world);
                NodeEvents events = new NodeEvents(connection)) {
            Upgrade upgrade = store.get();
            UpgradeSpec spec = upgrade.spec();
            listener.notice((spec.controls().rollback() ? "Rolling back " : resumes ? "Resuming " : "Starting ")
                    + upgrade.ref() + ".");
            calls.takeOver().run();
            new Notes(connection).put(Driver.NOTE, lease.holder());
            world.listAgain(new Lister(connection), Kind.UPGRADE);
            RunJournal journal = new RunJournal(run, upgrade, connection.contextName(), plan, listener::notice);
            run.onEvent(events);
            listener.running(run, upgrade, plan);
            RunnerInfo runner =
                    new RunnerInfo(connection.serverVersion(), false, calls.capabilities(), OwnPod.of(System.getenv()));
            run.watchGates(upgrade, prometheus);
            RunResult result;
            try (ProbeMonitor probes = run.startProbes(spec)) {
                Engine engine = new UpgradeEngine(upgrade.name(), runner);
                result = spec.rollingUpdate().strategy() == Strategy.PLATFORM
                        ? run.follow(toFollow(upgrade, run.view(), plan == null), engine)
                        : run.drive(engine);
                if (result.halt() == null) {
                    probes.finish();
                }
            }
            return new RunOutcome.Ended(
                    upgrade, result, run.view(), Duration.between(began, Instant.now()), journal.end(result));
        }
    }

    /** The actor is the same for each process that drives this upgrade, so a resumed run takes the holds over at once. */
    private FollowRequest toFollow(Upgrade upgrade, View view, boolean unplanned) {
        UpgradeSpec spec = upgrade.spec();
        Protection protection = new ProtectionCheck(connection, view, spec).forPlatform(calls.providerReport());
        if (unplanned && !protection.budgets()) {
            listener.notice("Warning: " + PermissionChecks.withoutBudgets().message());
        }
        List<Node> outdated = view.nodes().stream()
                .filter(OutdatedNodes.of(view, upgrade)::includes)
                .filter(node -> !Pools.isIncluded(node, spec.scope()))
                .toList();
        return new FollowRequest(
                PodRelease.FOLLOW_ACTOR + upgrade.name(),
                spec,
                protection,
                outdated,
                Acceptance.of(spec),
                Expiry.lifeIn(view));
    }
}
