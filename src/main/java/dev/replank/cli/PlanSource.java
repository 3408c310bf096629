package dev.replank.cli;

import dev.replank.engine.UpgradeEngine;
import dev.replank.kube.Access;
import dev.replank.kube.ClusterError;
import dev.replank.kube.Connection;
import dev.replank.kube.Lister;
import dev.replank.kube.dump.Dump;
import dev.replank.model.ClusterObject;
import dev.replank.model.Code;
import dev.replank.model.Ending;
import dev.replank.model.Event;
import dev.replank.model.Finding;
import dev.replank.model.Kind;
import dev.replank.model.Pod;
import dev.replank.model.Ref;
import dev.replank.model.Request;
import dev.replank.model.Store;
import dev.replank.model.Upgrade;
import dev.replank.model.Version;
import dev.replank.model.View;
import dev.replank.plan.Plan;
import dev.replank.plan.Planner;
import dev.replank.plan.Spectator;
import dev.replank.rules.Acceptance;
import dev.replank.rules.Outdated;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The cluster that a plan is made of.
 *
 * @param controlPlane null if a dump does not say
 * @param live null for a dump; else it must stay open until the plan is made
 */
record PlanSource(
        View view,
        @Nullable Version controlPlane,
        Instant now,
        @Nullable Connection live) {

    /** The role {@code view} and its like leave some of these out. The plan says which it had to do without. */
    private static final Set<Kind> DISPENSABLE =
            Set.of(Kind.NAMESPACE, Kind.UPGRADE, Kind.CLAIM, Kind.VOLUME, Kind.QUOTA, Kind.NETWORK_POLICY);

    static PlanSource of(Connection connection) {
        Set<Kind> required = EnumSet.copyOf(UpgradeEngine.KINDS);
        required.removeAll(DISPENSABLE);
        Version controlPlane = connection.serverVersion();
        View view = new Lister(connection).read(required, EnumSet.allOf(Kind.class));
        return new PlanSource(view, controlPlane, Instant.now(), connection);
    }

    /** A dump is planned as of its own time, so that it gives the same plan on any day. */
    static PlanSource of(Dump dump) {
        Instant taken = dump.takenAt();
        return new PlanSource(
                dump.store(), dump.controlPlane(), taken != null ? taken : newestTime(dump.store()), null);
    }

    Plan plan(Request request, Advice advice, List<Finding> extra) {
        return plan(request, advice, extra, Spectator.NOBODY);
    }

    Plan plan(Request request, Advice advice, List<Finding> extra, Spectator spectator) {
        List<Finding> found = new ArrayList<>(extra);
        Acceptance acceptance = Acceptance.of(request);
        advice.findings().forEach(finding -> found.add(acceptance.apply(view, finding, null)));
        new ServerFindings(view, live)
                .on(request, controlPlane)
                .forEach(finding -> found.add(acceptance.apply(view, finding, null)));
        Plan plan = Planner.plan(view, request, controlPlane, advice.verbs(), now, found, showingDefects(spectator));
        return plan.withPools(advice.describe(plan.pools()));
    }

    /** The plan that decides whether a run may begin, which also asks the user's role and the probes. */
    Plan beforeRun(Connection connection, Request request, Advice advice, boolean writesSpec) {
        List<Finding> found = new ArrayList<>(permissions(connection, request, writesSpec));
        found.addAll(probes(request));
        // A plan is lenient with an upgrade that it carries on, which one that has yet to begin does not deserve.
        if (view instanceof Store store
                && view.unfinishedUpgrade()
                        .filter(first -> first.progress().start() == null)
                        .isPresent()) {
            view.all(Kind.UPGRADE, Upgrade.class).stream()
                    .filter(upgrade -> !upgrade.finished())
                    .toList()
                    .forEach(upgrade -> store.remove(upgrade.ref(), upgrade.uid()));
        }
        return plan(request, advice, found);
    }

    /** What the request's probes say now. A plan of a dump sends nothing. */
    List<Finding> probes(Request request) {
        return live == null ? List.of() : ProbeFindings.of(request);
    }

    /** What the user's role lacks for the run, as one finding or none. */
    List<Finding> permissions(Connection connection, Request request) {
        return permissions(connection, request, true);
    }

    private List<Finding> permissions(Connection connection, Request request, boolean writesSpec) {
        Ref user = new Ref("User", "", "current");
        Outdated outdated = Outdated.now(view, request.target(), request.scope());
        List<Pod> moving = view.nodes().stream()
                .filter(outdated::includes)
                .flatMap(node -> view.podsOn(node.name()).stream())
                .filter(pod -> !pod.belongsToNode())
                .toList();
        Set<String> namespaces = moving.stream().map(Pod::namespace).collect(Collectors.toCollection(TreeSet::new));
        Map<String, List<String>> lacking;
        try {
            lacking = new Access(connection).lacking(UpgradeEngine.KINDS, request, namespaces);
        } catch (ClusterError e) {
            return List.of(Finding.warning(
                    Code.NOT_CHECKED,
                    user,
                    "Its permissions were not checked. " + e.reason(),
                    "Compare " + connection.invocation().kubectl("auth", "can-i", "--list")
                            + " with the rights that an upgrade needs."));
        }
        if (!writesSpec) {
            lacking.computeIfPresent("upgrades.replank.dev", (resource, all) -> {
                all.removeAll(List.of("create", "patch"));
                return all.isEmpty() ? null : all;
            });
        }
        String verbs = lacking.entrySet().stream()
                .map(entry -> String.join(", ", entry.getValue()) + " " + entry.getKey())
                .collect(Collectors.joining("; "));
        return lacking.isEmpty()
                ? new ReleaseTrial(connection, view).among(moving).stream().toList()
                : List.of(Finding.blocker(
                        Code.MISSING_PERMISSIONS,
                        user,
                        "The run needs verbs that your role lacks: " + verbs + ".",
                        "Ask for them, or have someone who has them run the upgrade."));
    }

    private static Instant newestTime(View view) {
        Stream<Instant> made = Arrays.stream(Kind.values())
                .flatMap(kind -> view.all(kind, ClusterObject.class).stream())
                .map(object -> object.meta().created());
        Stream<Instant> changed = view.all(Kind.POD, Pod.class).stream()
                .flatMap(pod -> Stream.ofNullable(pod.status().since()));
        return Stream.concat(made, changed).max(Comparator.naturalOrder()).orElse(Instant.EPOCH);
    }

    private static Spectator showingDefects(Spectator spectator) {
        return new Spectator() {
            @Override
            public void begin(Upgrade upgrade, View view, InstantSource clock) {
                spectator.begin(upgrade, view, clock);
            }

            @Override
            public void see(Event event) {
                if (event instanceof Event.Defect defect) {
                    StackTraces.of(defect.cause()).forEach(System.err::println);
                }
                spectator.see(event);
            }

            @Override
            public void end(Ending ending) {
                spectator.end(ending);
            }
        };
    }
}
