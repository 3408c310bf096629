package dev.replank.plan;

import dev.replank.engine.Driver;
import dev.replank.engine.UpgradeEngine;
import dev.replank.model.Action;
import dev.replank.model.Code;
import dev.replank.model.Durations;
import dev.replank.model.Finding;
import dev.replank.model.Kind;
import dev.replank.model.Node;
import dev.replank.model.Request;
import dev.replank.model.Strategy;
import dev.replank.model.Upgrade;
import dev.replank.model.Version;
import dev.replank.model.View;
import dev.replank.plan.checks.Check;
import dev.replank.plan.checks.Survey;
import dev.replank.rules.Acceptance;
import dev.replank.rules.Outdated;
import dev.replank.rules.PoolState;
import dev.replank.rules.Pools;
import dev.replank.rules.Skew;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Makes a plan from the checks and a rehearsal. It reads the view, and nothing else. */
public final class Planner {
    private static final Forecast NOTHING = new Forecast(List.of(), Map.of(), 0, 0, 0, Duration.ZERO, Map.of());
    private static final Comparator<Finding> ORDER =
            Comparator.comparing(Finding::severity).thenComparing(Finding::code).thenComparing(Finding::object);

    private Planner() {}

    /**
     * An unfinished upgrade in the view is carried on, if it is the same job as the request.
     *
     * @param verbs what the platform can do
     * @param extra what the caller has found, which is taken as it is, and only if there is something to do
     * @throws BadInput if the request names what the cluster does not have
     */
    public static Plan plan(
            View view,
            Request request,
            @Nullable Version controlPlane,
            Set<Action.Call.Verb> verbs,
            Instant now,
            List<Finding> extra) {
        return plan(view, request, controlPlane, verbs, now, extra, Spectator.NOBODY);
    }

    /** The same, with a spectator at the rehearsal of the request, if there is one. */
    public static Plan plan(
            View view,
            Request request,
            @Nullable Version controlPlane,
            Set<Action.Call.Verb> verbs,
            Instant now,
            List<Finding> extra,
            Spectator spectator) {
        Upgrade unfinished = view.unfinishedUpgrade()
                .filter(upgrade -> upgrade.isCarriedOnBy(request))
                .orElse(null);
        if (unfinished == null && !isOnGreen(view, request)) {
            Pools.check(view, request.scope());
        }
        Outdated outdated = unfinished != null
                ? Outdated.of(view, unfinished)
                : Outdated.now(view, request.target(), request.scope());
        Survey survey = Survey.of(view, request, controlPlane, outdated);
        List<PoolState> pools = PoolState.of(view, request.scope(), outdated::includes);
        boolean hasWork = unfinished != null
                || survey.liftsControlPlane()
                || !survey.nodes().isEmpty()
                || verbs.contains(Action.Call.Verb.REPLACE_BASTIONS)
                || UpgradeEngine.hasLeftovers(view);

        Version assumed = controlPlane != null
                ? controlPlane
                : assumedControlPlane(view, request.target().to());
        Finding bar = barTo(view, request, assumed, verbs);
        Version to = request.target().to();
        if (to != null && bar == null && unfinished == null && hasWork) {
            // A patch that cannot be told is the request's fault, and no finding about the cluster.
            Skew.resolve(view, to, assumed);
        }
        Assumptions assumptions = new Assumptions(view, now);
        Driver driver = new Driver(
                assumed,
                true,
                verbs.stream()
                        .filter(verb -> !verb.isGate() && !verb.isQuestion())
                        .collect(Collectors.toSet()),
                null);
        Function<Request, Forecast> rehearse = each -> Rehearsal.of(view, each, driver, now, assumptions);
        List<Finding> checked = Check.ALL.stream()
                .flatMap(check -> check.on(survey).stream())
                // A platform that replaces control plane nodes itself hands each one's etcd member to its successor.
                .filter(finding -> finding.code() != Code.ETCD_MEMBERSHIP
                        || !verbs.contains(Action.Call.Verb.REPLACE_CONTROL_PLANE_NODE))
                .toList();
        // A turn that etcd cannot spare would only bring the rehearsal to a stand.
        boolean mayBegin = bar == null
                && request.pace().strategy() != Strategy.PLATFORM
                && checked.stream().noneMatch(finding -> finding.code() == Code.ETCD_QUORUM);
        Forecast forecast =
                hasWork && mayBegin ? Rehearsal.of(view, request, driver, now, assumptions, spectator) : NOTHING;

        List<Finding> found = new ArrayList<>();
        Acceptance acceptance = Acceptance.of(request);
        forecast.findings().forEach(finding -> found.add(acceptance.apply(view, finding, null)));
        if (bar != null) {
            found.add(bar);
        }

        checked.forEach(finding -> found.add(acceptance.apply(view, finding, null)));
        if (hasWork) {
            found.addAll(extra);
        }
        List<Finding> findings = gravestOfEach(found);
        boolean blocked = findings.stream().anyMatch(Finding::blocks);
        return new Plan(
                blocked ? Plan.Verdict.BLOCKED : hasWork ? Plan.Verdict.READY : Plan.Verdict.UP_TO_DATE,
                request,
                controlPlane,
                unfinished,
                pools,
                findings,
                forecast,
                (survey.liftsControlPlane() && !Skew.liftsOnNodes(verbs)
                                ? "the control plane takes " + Durations.format(Assumptions.CONTROL_PLANE) + ", "
                                : "")
                        + assumptions.describe(),
                blocked || survey.nodes().isEmpty() || !request.goesByTurns()
                        ? null
                        : Faster.than(forecast, view, request, pools, rehearse));
    }

    /** What would stop a run before its first step, so that there is nothing to rehearse; else null. */
    private static @Nullable Finding barTo(
            View view, Request request, Version controlPlane, Set<Action.Call.Verb> verbs) {
        Upgrade unfinished = view.unfinishedUpgrade().orElse(null);
        if (unfinished != null && !unfinished.isCarriedOnBy(request)) {
            return Finding.blocker(
                    Code.OTHER_UPGRADE,
                    unfinished.ref(),
                    "It is unfinished, and asks for something else.",
                    "Finish it with " + view.invocation().steer("resume") + " or "
                            + view.invocation().steer("rollback") + ", or give it up: "
                            + view.invocation().kubectlOn("delete", "upgrade", unfinished.ref()));
        }
        return UpgradeEngine.barTo(view, request, controlPlane, verbs);
    }

    /** Whether this very request has been completed, so that its blue pool is no more. */
    private static boolean isOnGreen(View view, Request request) {
        return request.isBlueGreen()
                && view.all(Kind.UPGRADE, Upgrade.class).stream()
                        .anyMatch(upgrade -> upgrade.request().sameJobAs(request));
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

    private static List<Finding> gravestOfEach(List<Finding> found) {
        Set<List<Object>> seen = new HashSet<>();
        List<Finding> kept = new ArrayList<>();
        for (Finding finding : found.stream().sorted(ORDER).toList()) {
            if (seen.add(List.of(finding.code(), finding.object()))) {
                kept.add(finding);
            }
        }
        return List.copyOf(kept);
    }
}
