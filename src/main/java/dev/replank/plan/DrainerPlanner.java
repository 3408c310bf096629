package dev.replank.plan;

import dev.replank.api.Capabilities;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Node;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Selector;
import dev.replank.cluster.Version;
import dev.replank.cluster.cache.View;
import dev.replank.plan.checks.CheckContext;
import dev.replank.plan.checks.ForeignDrains;
import dev.replank.rules.Acceptance;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.OutdatedNodes;
import dev.replank.rules.PoolState;
import dev.replank.rules.Pools;
import dev.replank.rules.disruption.Drainer;
import dev.replank.rules.disruption.Protection;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Plans the part of an upgrade in which another tool drains the nodes. It reads the view, and nothing else. */
public record DrainerPlanner(View view, Protection protection, Instant now) {

    /** The whole plan of {@code follow}. The other tool answers for versions and for the control plane. */
    public Plan toFollow(
            UpgradeSpec spec, @Nullable Version controlPlane, List<Finding> extra, SimulationListener listener) {
        Pools.check(view, spec.scope());
        List<Node> nodes = protection.outdated(view, spec);
        CheckContext context = CheckContext.of(view, spec, controlPlane, Capabilities.ASSUMED, nodes);
        List<PoolState> pools = PoolState.of(view, spec.scope(), Set.copyOf(nodes)::contains);
        Plan.Verdict verdict = nodes.isEmpty() ? Plan.Verdict.UP_TO_DATE : Plan.Verdict.READY;
        Plan bare = new Plan(
                verdict,
                spec.withNodes(spec.target(), spec.scope().withOnly(UpgradeSpec.Part.NODES)),
                controlPlane,
                null,
                pools,
                List.of(),
                Forecast.NOTHING,
                new Assumptions(view, now).describe(false),
                null,
                null);
        return withDrains(
                        bare.adding(accepted(spec, context.runChecksOfAnyDrain()))
                                .adding(extra),
                        nodes,
                        listener)
                .withRequestChecked(view);
    }

    /** Adds the platform's own update to a plan of {@code --strategy platform}. */
    public Plan withPlatformUpdate(Plan plan, SimulationListener listener) {
        UpgradeSpec spec = plan.spec();
        OutdatedNodes outdated = plan.resumes() != null
                ? OutdatedNodes.of(view, plan.resumes())
                : OutdatedNodes.now(view, spec.target(), spec.scope());
        return withDrains(
                plan,
                view.nodes().stream()
                        .filter(node -> outdated.includes(node) && !Pools.isIncluded(node, spec.scope()))
                        .toList(),
                listener);
    }

    /** Adds the outdated nodes that Karpenter replaces by itself. No upgrade of replank's waits for them, so they block nothing. */
    public Plan withKarpenter(Plan plan) {
        UpgradeSpec spec = plan.spec();
        OutdatedNodes outdated = OutdatedNodes.now(view, spec.target(), spec.scope());
        // A new minor version drifts Karpenter's nodes, whichever of them the request names.
        Version to = spec.target().to();
        Version running = plan.controlPlane();
        boolean driftsAll = plan.upgradesControlPlane() && to != null && running != null && !to.sameMinor(running);
        List<Node> nodes = view.nodes().stream()
                .filter(node -> (outdated.isBehind(node) || driftsAll)
                        && !outdated.includes(node)
                        && protection.drainerOf(node).has(Drainer.Trait.AVOIDS_SHUT_BUDGETS))
                .toList();
        if (nodes.isEmpty()) {
            return plan;
        }
        UpgradeSpec everywhere = spec.withNodes(
                spec.target(),
                new UpgradeSpec.Scope(
                        List.of(), Selector.EVERYTHING, spec.scope().poolLabel(), UpgradeSpec.Part.BOTH, Set.of()));
        DrainerForecast drains = simulate(driftsAll ? everywhere : spec, nodes, SimulationListener.NOBODY);
        Set<Node> behind = Set.copyOf(nodes);
        List<PoolState> all =
                PoolState.of(view, spec.scope(), node -> outdated.includes(node) || behind.contains(node));
        Plan.Verdict verdict = plan.verdict() == Plan.Verdict.UP_TO_DATE ? Plan.Verdict.READY : plan.verdict();
        Plan both = new Plan(
                verdict,
                spec,
                plan.controlPlane(),
                plan.resumes(),
                all,
                plan.findings(),
                plan.forecast().beside(drains.without()),
                plan.assumptions(),
                plan.speedUp(),
                plan.drainer() != null ? plan.drainer() : drains);
        return both.adding(findingsOf(spec, nodes, protection.none(), drains.without()).stream()
                .map(Finding::asWarning)
                .toList());
    }

    private Plan withDrains(Plan plan, List<Node> nodes, SimulationListener listener) {
        if (nodes.isEmpty()) {
            return plan;
        }
        UpgradeSpec spec = plan.spec();
        DrainerForecast drains = simulate(spec, nodes, listener);
        // The included pools have been simulated already, after the control plane.
        Forecast before = plan.forecast().time().isZero() && plan.upgradesControlPlane()
                ? Forecast.NOTHING.after(Assumptions.CONTROL_PLANE)
                : plan.forecast();
        Forecast forecast = before.then(drains.with());
        return new Plan(
                        plan.verdict(),
                        spec,
                        plan.controlPlane(),
                        plan.resumes(),
                        plan.pools(),
                        plan.findings(),
                        forecast,
                        plan.assumptions(),
                        null,
                        drains)
                .adding(accepted(spec, findingsOf(spec, nodes, protection, drains.with())));
    }

    private DrainerForecast simulate(UpgradeSpec spec, List<Node> nodes, SimulationListener listener) {
        Assumptions assumptions = new Assumptions(view, now);
        return new DrainerForecast(
                nodes.stream().map(protection::drainerOf).distinct().toList(),
                nodes.size(),
                new DrainerSimulation(view, spec, protection, nodes, now, assumptions).run(listener),
                new DrainerSimulation(view, spec, protection.none(), nodes, now, assumptions)
                        .run(SimulationListener.NOBODY));
    }

    /** A stall is left out where a check has named the budget that causes it. */
    private List<Finding> findingsOf(UpgradeSpec spec, List<Node> nodes, Protection given, Forecast forecast) {
        List<Finding> found = new ArrayList<>(
                ForeignDrains.findings(CheckContext.of(view, spec, null, Capabilities.ASSUMED, nodes), given, now));
        Set<Ref> explained = found.stream()
                .filter(finding -> finding.code().isAboutBudgets())
                .map(Finding::object)
                .collect(Collectors.toSet());
        forecast.findings().stream()
                .filter(finding -> finding.code() != FindingCode.DRAIN_STALLS || !explained.contains(finding.object()))
                .forEach(found::add);
        return found;
    }

    private List<Finding> accepted(UpgradeSpec spec, List<Finding> findings) {
        return findings.stream()
                .map(finding -> Acceptance.of(spec).apply(view, finding, null))
                .toList();
    }
}
