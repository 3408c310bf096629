package dev.replank.plan;

import dev.replank.api.Capabilities;
import dev.replank.api.Capability;
import dev.replank.api.Strategy;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Version;
import dev.replank.cluster.cache.View;
import dev.replank.engine.node.RunnerInfo;
import dev.replank.engine.strategy.UpgradeEngine;
import dev.replank.plan.checks.CheckContext;
import dev.replank.rules.Acceptance;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.OutdatedNodes;
import dev.replank.rules.PoolState;
import dev.replank.rules.Pools;
import dev.replank.rules.VersionSkew;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Makes a plan from the checks and a simulation. It reads the view, and nothing else. */
public final class Planner {

    private Planner() {}

    /**
     * If the view holds an unfinished upgrade for the same job as the spec, the plan resumes it.
     *
     * @param capabilities what the platform can do
     * @param extra what the caller has found, which is taken as it is, and only if there is something to do
     * @throws BadInput if the spec names what the cluster does not have
     */
    public static Plan plan(
            View view,
            UpgradeSpec spec,
            @Nullable Version controlPlane,
            Capabilities capabilities,
            Instant now,
            List<Finding> extra,
            SimulationListener listener) {
        Upgrade unfinished = view.unfinishedUpgrade()
                .filter(upgrade -> upgrade.isCarriedOnBy(spec))
                .orElse(null);
        if (unfinished == null && !isOnGreen(view, spec) && !spec.target().isLateRollback()) {
            Pools.check(view, spec.scope());
        }
        OutdatedNodes outdated = unfinished != null
                ? OutdatedNodes.of(view, unfinished)
                : OutdatedNodes.now(view, spec.target(), spec.scope());
        CheckContext context = CheckContext.of(
                view,
                spec,
                controlPlane,
                capabilities,
                view.nodes().stream().filter(outdated::includes).toList());
        List<PoolState> pools = PoolState.of(view, spec.scope(), outdated::includes);
        boolean hasWork = unfinished != null
                || context.upgradesControlPlane()
                || !context.nodes().isEmpty()
                || (spec.target().addons() && extra.stream().anyMatch(Planner::leavesAddOnsOpen))
                || capabilities.has(Capability.REPLACE_BASTIONS)
                || UpgradeEngine.hasLeftovers(view);

        Version assumed = controlPlane != null
                ? controlPlane
                : assumedControlPlane(view, spec.target().to());
        Finding blocker = blockerOf(view, spec, assumed, capabilities);
        Version to = spec.target().to();
        if (to != null && blocker == null && unfinished == null && hasWork) {
            // Throws if --to needs a patch version. That is bad input, and no finding about the cluster.
            VersionSkew.resolve(view, to, assumed);
        }
        Assumptions assumptions = new Assumptions(view, now);
        RunnerInfo runner = new RunnerInfo(assumed, true, capabilities.withoutGates(), null);
        Function<UpgradeSpec, Forecast> simulate = each -> UpgradeSimulation.of(view, each, runner, now, assumptions);
        List<Finding> checked = context.runChecks();
        // The simulation would only stall at a node that etcd cannot spare.
        boolean mayBegin = blocker == null
                && spec.rollingUpdate().strategy() != Strategy.PLATFORM
                && checked.stream().noneMatch(finding -> finding.code() == FindingCode.ETCD_QUORUM);
        Forecast forecast = !hasWork
                ? Forecast.NOTHING
                : mayBegin
                        ? new UpgradeSimulation(view, spec, runner, now, assumptions).run(listener)
                        : ofWorkers(context, runner, now, assumptions, listener);

        List<Finding> found = new ArrayList<>();
        Acceptance acceptance = Acceptance.of(spec);
        forecast.findings().forEach(finding -> found.add(acceptance.apply(view, finding, null)));
        if (blocker != null) {
            found.add(blocker);
        }

        // A pod with no room beside itself is evicted first after all.
        checked.stream()
                .filter(finding -> !finding.code().isAboutSecondCopy()
                        || !forecast.downtime().containsKey(finding.object()))
                .forEach(finding -> found.add(acceptance.apply(view, finding, null)));
        if (hasWork) {
            found.addAll(extra);
        }
        boolean blocked = found.stream().anyMatch(Finding::blocks);
        Plan.Verdict verdict = hasWork ? Plan.Verdict.READY : Plan.Verdict.UP_TO_DATE;
        String basis =
                assumptions.describe(context.upgradesControlPlane() && !capabilities.upgradesControlPlaneOnNodes());
        boolean rolls = !blocked && !context.nodes().isEmpty() && spec.isRolling();
        SpeedUp speedUp = rolls ? SpeedUp.than(forecast, view, spec, pools, simulate) : null;
        return new Plan(verdict, spec, controlPlane, unfinished, pools, List.of(), forecast, basis, speedUp, null)
                .adding(found);
    }

    /** Whether the platform has add-ons to update, objects to one, or could not say. */
    private static boolean leavesAddOnsOpen(Finding finding) {
        return finding.object().kind().startsWith("AddOn") || finding.object().equals(Ref.PLATFORM);
    }

    /** A blocker of the control plane must not hide what the workloads need, so the workers are simulated as if it had moved. Under a platform's own update, only the included pools are. */
    private static Forecast ofWorkers(
            CheckContext context,
            RunnerInfo runner,
            Instant now,
            Assumptions assumptions,
            SimulationListener listener) {
        UpgradeSpec asked = context.spec();
        boolean byPlatform = asked.rollingUpdate().strategy() == Strategy.PLATFORM;
        List<String> included = context.nodes().stream()
                .filter(node -> Pools.isIncluded(node, context.spec().scope()))
                .map(Pools.shown(asked.scope())::groupOf)
                .distinct()
                .toList();
        if (byPlatform) {
            asked = asked.forIncluded().withNodes(asked.target(), asked.scope().withPools(included));
        }
        Version to = asked.target().to();
        if ((byPlatform && included.isEmpty())
                || context.view()
                        .unfinishedUpgrade()
                        .filter(upgrade -> !(byPlatform
                                && upgrade.isCarriedOnBy(context.spec())
                                && !upgrade.status().rollingBack()))
                        .isPresent()
                || asked.target().isLateRollback()
                || context.nodes().stream().allMatch(Node::isControlPlane)
                || (to != null && VersionSkew.isFarAhead(to, runner.controlPlane()))) {
            return Forecast.NOTHING;
        }
        UpgradeSpec spec = asked.withNodes(asked.target(), asked.scope().withOnly(UpgradeSpec.Part.NODES));
        Version moved = to != null && to.isNewerThan(runner.controlPlane()) ? to.orFirstPatch() : runner.controlPlane();
        if (UpgradeEngine.blockerOf(context.view(), spec, moved, runner.capabilities()) != null) {
            return Forecast.NOTHING;
        }
        RunnerInfo afterwards = new RunnerInfo(moved, true, runner.capabilities(), null);
        Forecast workers = new UpgradeSimulation(context.view(), spec, afterwards, now, assumptions).run(listener);
        return context.upgradesControlPlane() ? workers.after(Assumptions.CONTROL_PLANE) : workers;
    }

    /** What would stop a run before its first step; else null. */
    private static @Nullable Finding blockerOf(
            View view, UpgradeSpec spec, Version controlPlane, Capabilities capabilities) {
        Upgrade unfinished = view.unfinishedUpgrade().orElse(null);
        if (unfinished != null && !unfinished.isCarriedOnBy(spec)) {
            return Finding.blocker(
                    FindingCode.OTHER_UPGRADE,
                    unfinished.ref(),
                    "It is unfinished, and asks for something else.",
                    "Finish it with " + view.invocation().steer("resume") + " or "
                            + view.invocation().steer("rollback") + ", or give it up: "
                            + view.invocation().kubectlOn("delete", "upgrade", unfinished.ref()));
        }
        return UpgradeEngine.blockerOf(view, spec, controlPlane, capabilities);
    }

    /** Whether this blue-green upgrade has been run before, so that the blue pool that it names may be gone. */
    private static boolean isOnGreen(View view, UpgradeSpec spec) {
        return spec.isBlueGreen()
                && view.all(Kind.UPGRADE, Upgrade.class).stream()
                        .anyMatch(upgrade -> upgrade.spec().sameJobAs(spec));
    }

    private static Version assumedControlPlane(View view, @Nullable Version to) {
        if (to != null) {
            return to.orFirstPatch();
        }
        return view.nodes().stream()
                .map(Node::kubelet)
                .max(Version.OLDEST_FIRST)
                .orElse(Version.UNKNOWN);
    }
}
