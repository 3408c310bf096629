package dev.replank.upgrade;

import dev.replank.api.MaintenanceWindow;
import dev.replank.api.Strategy;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Version;
import dev.replank.cluster.cache.Store;
import dev.replank.cluster.cache.View;
import dev.replank.engine.strategy.UpgradeEngine;
import dev.replank.kube.Lister;
import dev.replank.kube.client.ClusterError;
import dev.replank.kube.client.Connection;
import dev.replank.kube.snapshot.Dump;
import dev.replank.plan.DrainerPlanner;
import dev.replank.plan.NamespaceScope;
import dev.replank.plan.Plan;
import dev.replank.plan.Planner;
import dev.replank.plan.SimulationListener;
import dev.replank.prometheus.Prometheus;
import dev.replank.rules.Acceptance;
import dev.replank.rules.Finding;
import dev.replank.rules.LateRollback;
import dev.replank.rules.Pools;
import dev.replank.rules.disruption.Drainer;
import dev.replank.rules.disruption.Protection;
import dev.replank.upgrade.providers.ProviderReport;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Plans an upgrade. To the planner's own findings it adds those of the platform, the API server, the user's role and the
 * probes.
 *
 * @param controlPlane null if a dump does not say
 * @param connection null for a dump; else it must stay open until the plan is made
 * @param prometheus null if the gates on metrics cannot be tried
 */
public record Preflight(
        Store view,
        @Nullable Version controlPlane,
        Instant now,
        @Nullable Connection connection,
        @Nullable Prometheus prometheus) {
    /** The ClusterRole {@code view} leaves some of these out. The plan says which it had to do without. */
    private static final Set<Kind> OPTIONAL_KINDS =
            Set.of(Kind.NAMESPACE, Kind.UPGRADE, Kind.CLAIM, Kind.VOLUME, Kind.QUOTA, Kind.NETWORK_POLICY);

    /** A plan of {@code follow}, and what it has counted on. */
    public record FollowPlan(Plan plan, Protection protection) {}

    /** Who starts an upgrade. Both differences between the two are in {@link #beforeStart}. */
    public enum FrontEnd {
        /** It writes the Upgrade's spec. It starts in a closed window, and the engine waits for the window to open. */
        COMMAND_LINE,
        /** It only reads the spec. It waits with the start, so that the plan and the backup are fresh when the window opens. */
        OPERATOR
    }

    public Preflight(Store view, @Nullable Version controlPlane, Instant now, @Nullable Connection connection) {
        this(view, controlPlane, now, connection, null);
    }

    public Preflight asking(@Nullable Prometheus server) {
        return new Preflight(view, controlPlane, now, connection, server);
    }

    public static Preflight of(Connection connection) {
        Version controlPlane = connection.serverVersion();
        return new Preflight(read(connection), controlPlane, Instant.now(), connection);
    }

    /**
     * Reads the whole cluster if the role allows, and else the namespace and whatever it may of the rest. The plan is then
     * made as from a dump, since the team's own rights and reach say nothing of those of whoever runs the upgrade.
     */
    public static Preflight of(Connection connection, NamespaceScope scope) {
        Store store;
        try {
            store = read(connection);
        } catch (ClusterError e) {
            if (e.code() != 403) {
                throw e;
            }
            Set<Kind> required = requiredKinds();
            required.remove(Kind.NODE);
            store = new Lister(connection).readIn(scope.namespace(), required, EnumSet.allOf(Kind.class));
        }
        return new Preflight(store, connection.serverVersion(), Instant.now(), null);
    }

    /** A dump is planned as of its own time, so that it gives the same plan on any day. */
    public static Preflight of(Dump dump) {
        Instant taken = dump.takenAt();
        return new Preflight(dump.store(), dump.controlPlane(), taken != null ? taken : newestTime(dump.store()), null);
    }

    /** Decides whether the upgrade may start now, and whether a backup comes first. */
    public static StartPlan beforeStart(
            Connection connection,
            UpgradeSpec spec,
            ProviderReport providerReport,
            FrontEnd frontEnd,
            BackupPolicy backup,
            @Nullable Prometheus prometheus,
            SimulationListener listener) {
        Version controlPlane = connection.serverVersion();
        Store store = read(connection);
        providerReport.applyTo(store, Instant.now());
        // The planner waives some blockers on a resume, so an Upgrade that has not begun is planned as a new one.
        if (store.unfinishedUpgrade().filter(first -> !first.hasBegun()).isPresent()) {
            store.all(Kind.UPGRADE, Upgrade.class).stream()
                    .filter(upgrade -> !upgrade.finished())
                    .forEach(upgrade -> store.remove(upgrade.ref(), upgrade.uid()));
        }
        LateRollback.markForPlan(store, spec);
        Instant now = Instant.now();
        List<Finding> found = new ArrayList<>(
                new PermissionChecks(connection, store).forUpgrade(spec, frontEnd == FrontEnd.COMMAND_LINE));
        found.addAll(ProbeMonitor.tryProbes(spec));
        Preflight preflight = new Preflight(store, controlPlane, now, connection, prometheus);
        Plan plan = preflight.plan(spec, providerReport, found, listener);
        MaintenanceWindow window = spec.safety().window();
        Refused refused = null;
        if (!plan.refusals().isEmpty()) {
            refused = new Refused(Refused.Reason.BLOCKERS, plan.resumes(), plan.refusals(), "");
        } else if (frontEnd == FrontEnd.OPERATOR
                && window != null
                && !spec.controls().rollback()
                && window.opens(now).isAfter(now)) {
            refused = Refused.because(Refused.Reason.OUTSIDE_WINDOW, window.toString());
        }
        return new StartPlan(
                plan.withPools(providerReport.describe(plan.pools())), backup.applyTo(plan, store), refused, () -> {
                    Plan whole = plan.upgradesControlPlane() ? preflight.withKarpenter(plan) : plan;
                    return whole.withPools(providerReport.describe(whole.pools()));
                });
    }

    /** The plan of {@code replank plan}. Someone else may run the upgrade, so missing permissions can be accepted. */
    public Plan forReview(UpgradeSpec spec, ProviderReport providerReport, SimulationListener listener) {
        providerReport.applyTo(view, now);
        LateRollback.markForPlan(view, spec);
        List<Finding> found = new ArrayList<>();
        if (connection != null) {
            Acceptance acceptance = new Acceptance(spec.accept());
            new PermissionChecks(connection, view)
                    .forUpgrade(spec, true)
                    .forEach(finding -> found.add(acceptance.apply(view, finding, null)));
            found.addAll(ProbeMonitor.tryProbes(spec));
        }
        Plan plan = withKarpenter(plan(spec, providerReport, found, listener));
        return plan.withPools(providerReport.describe(plan.pools()));
    }

    private Plan withKarpenter(Plan plan) {
        if (view.nodes().stream().noneMatch(node -> Pools.managerOf(node) != null)) {
            return plan;
        }
        Protection protection = new ProtectionCheck(connection, view, plan.spec()).forFollow(UnaryOperator.identity());
        return new DrainerPlanner(view, protection, now).withKarpenter(plan);
    }

    /**
     * The plan of {@code follow}. It asks no platform.
     *
     * @param forReview whether someone else may run it, so that missing permissions can be accepted
     */
    public FollowPlan toFollow(
            UpgradeSpec spec, UnaryOperator<Drainer> overrule, boolean forReview, SimulationListener listener) {
        Protection protection = new ProtectionCheck(connection, view, spec).forFollow(overrule);
        List<Node> outdated = protection.outdated(view, spec);
        List<Finding> found =
                new ArrayList<>(protection.budgets() ? List.of() : List.of(PermissionChecks.withoutBudgets()));
        found.addAll(new ServerFindings(view, connection, now).secondCopies(outdated));
        found.addAll(GateMonitor.tryGates(spec, prometheus));
        if (connection != null) {
            Acceptance acceptance = forReview ? Acceptance.of(spec) : Acceptance.NONE;
            new PermissionChecks(connection, view)
                    .forFollow(spec, outdated)
                    .forEach(finding -> found.add(acceptance.apply(view, finding, null)));
            found.addAll(ProbeMonitor.tryProbes(spec));
        }
        return new FollowPlan(
                new DrainerPlanner(view, protection, now).toFollow(spec, controlPlane, found, listener), protection);
    }

    Plan plan(UpgradeSpec spec, ProviderReport providerReport, List<Finding> extra, SimulationListener listener) {
        List<Finding> found = new ArrayList<>(extra);
        found.addAll(GateMonitor.tryGates(spec, prometheus));
        Acceptance acceptance = Acceptance.of(spec);
        // The providers judge the way to the target, and a late rollback leaves it.
        Stream.concat(
                        spec.target().isLateRollback() ? Stream.empty() : providerReport.findings().stream(),
                        new ServerFindings(view, connection, now).on(spec, controlPlane).stream())
                .forEach(finding -> found.add(acceptance.apply(view, finding, null)));
        Protection protection = spec.rollingUpdate().strategy() == Strategy.PLATFORM
                ? new ProtectionCheck(connection, view, spec).forPlatform(providerReport)
                : null;
        if (protection != null && !protection.budgets()) {
            found.add(PermissionChecks.withoutBudgets());
        }
        Plan plan = Planner.plan(view, spec, controlPlane, providerReport.capabilities(), now, found, listener);
        return (protection == null
                        ? plan
                        : new DrainerPlanner(view, protection, now).withPlatformUpdate(plan, listener))
                .withRequestChecked(view);
    }

    private static Store read(Connection connection) {
        return new Lister(connection).read(requiredKinds(), EnumSet.allOf(Kind.class));
    }

    private static Set<Kind> requiredKinds() {
        Set<Kind> required = EnumSet.copyOf(UpgradeEngine.KINDS);
        required.removeAll(OPTIONAL_KINDS);
        return required;
    }

    private static Instant newestTime(View view) {
        Stream<Instant> made = Arrays.stream(Kind.values())
                .flatMap(kind -> view.all(kind, ClusterObject.class).stream())
                .map(object -> object.meta().created());
        Stream<Instant> changed = view.all(Kind.POD, Pod.class).stream()
                .flatMap(pod -> Stream.ofNullable(pod.status().since()));
        return Stream.concat(made, changed).max(Comparator.naturalOrder()).orElse(Instant.EPOCH);
    }
}
