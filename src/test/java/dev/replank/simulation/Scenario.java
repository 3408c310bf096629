package dev.replank.simulation;

import dev.replank.model.Action;
import dev.replank.model.Annotations;
import dev.replank.model.Budget;
import dev.replank.model.Green;
import dev.replank.model.Kind;
import dev.replank.model.Labels;
import dev.replank.model.Meta;
import dev.replank.model.Node;
import dev.replank.model.Owner;
import dev.replank.model.Placement;
import dev.replank.model.Pod;
import dev.replank.model.PodSpec;
import dev.replank.model.PodStatus;
import dev.replank.model.Request;
import dev.replank.model.Resources;
import dev.replank.model.Selector;
import dev.replank.model.Service;
import dev.replank.model.Share;
import dev.replank.model.Store;
import dev.replank.model.Strategy;
import dev.replank.model.Version;
import dev.replank.model.Workload;
import dev.replank.plan.Models;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;

/** What a seed picks: a small cluster with room to spare, a request, and how badly things go. */
record Scenario(
        Store cluster,
        Request request,
        Version controlPlane,
        Set<Action.Call.Verb> verbs,
        boolean namesNodes,
        boolean badImage,
        double faultRate,
        Duration watchLag,
        Duration stormLasts) {
    static final Version OLD = Version.parse("v1.33.4");
    static final String POOL = "sandbox.replank.dev/pool";

    private static final Instant MADE = Models.NOW.minus(Duration.ofDays(1));
    private static final PodSpec SMALL = new PodSpec(
            new Resources(100, 1 << 20, 1, Map.of()),
            Resources.NONE,
            Placement.ANYWHERE,
            0,
            "",
            PodSpec.DEFAULT_SCHEDULER,
            Duration.ofSeconds(30),
            List.of(),
            Set.of());

    static Scenario of(Random random) {
        Request request = random.nextInt(4) == 0 ? blueGreen(random, request(random)) : request(random);
        Store store = new Store();
        for (Kind kind : Kind.values()) {
            store.replace(kind, List.of(), 0);
        }
        // One node may vanish, and pods still need somewhere to go.
        int nodes = request.pace().maxUnavailable().value() + 2 + random.nextInt(2);
        boolean twoPools = random.nextInt(4) == 0;
        for (int i = 0; i < nodes; i++) {
            store.put(node("node-" + i, twoPools && i == 0 ? "system" : "workers", "zone-" + random.nextInt(2)));
        }
        for (int i = random.nextInt(3); i >= 0; i--) {
            workload(store, random, Kind.DEPLOYMENT, "app" + i);
        }
        if (random.nextBoolean()) {
            workload(store, random, Kind.STATEFUL_SET, "db");
        }
        if (random.nextInt(3) == 0) {
            workload(store, random, Kind.DAEMON_SET, "agent");
        }
        if (random.nextInt(5) == 0) {
            store.put(new Service(meta("default", "front"), Selector.NOTHING, List.of(), true));
        }
        Set<Action.Call.Verb> verbs = EnumSet.of(Action.Call.Verb.ADD_NODE, Action.Call.Verb.REMOVE_NODE);
        Stream.of(Action.Call.Verb.values())
                .filter(verb -> verb.isGate() && random.nextInt(5) == 0)
                .forEach(verbs::add);
        boolean lifts = request.target().to() != null && random.nextInt(3) == 0;
        if (lifts) {
            verbs.add(Action.Call.Verb.UPGRADE_CONTROL_PLANE);
        }
        if (lifts && request.pace().strategy() == Strategy.IN_PLACE && random.nextBoolean()) {
            verbs.add(Action.Call.Verb.PREPARE_NODE);
            store.nodes().stream()
                    .limit(3)
                    .toList()
                    .forEach(node -> store.put(node.withMeta(node.meta().withLabel(Labels.CONTROL_PLANE, ""))));
        }
        return new Scenario(
                store,
                request,
                lifts ? OLD : Models.CONTROL_PLANE,
                verbs,
                random.nextInt(4) > 0,
                request.target().to() != null && random.nextInt(8) == 0,
                pick(random, 0.0, 0.01, 0.03, 0.1),
                Duration.ofMillis(pick(random, 1, 50, 2_000, 20_000)),
                Duration.ofMinutes(pick(random, 5, 20, 90)));
    }

    @SafeVarargs
    static <T> T pick(Random random, T... choices) {
        return choices[random.nextInt(choices.length)];
    }

    private static Request request(Random random) {
        Request.Pace pace = random.nextInt(3) == 0
                ? Request.Pace.of(Strategy.IN_PLACE, null, Share.of(1 + random.nextInt(2)))
                : Request.Pace.of(
                        Strategy.SURGE, Share.of(random.nextInt(3)), random.nextInt(4) == 0 ? Share.of(1) : null);
        Request.Target target = switch (random.nextInt(5)) {
            case 0 -> new Request.Target(null, "image-2", false);
            case 1 -> new Request.Target(null, "", true);
            default -> new Request.Target(Version.parse("1.34"), "", false);
        };
        Request.Caution usual = Request.Caution.DEFAULT;
        Duration canary = Duration.ofMinutes(random.nextInt(5) == 0 ? 2 : 0);
        Request.OnTimeout onTimeout = random.nextInt(5) == 0 ? Request.OnTimeout.SKIP : Request.OnTimeout.HALT;
        return new Request(target, Request.Scope.ALL, pace, Request.Timeouts.DEFAULT, List.of("single-replica"))
                .withCaution(new Request.Caution(onTimeout, usual.jobWait(), usual.lbWait(), canary));
    }

    private static Request blueGreen(Random random, Request like) {
        Request.Caution caution = like.caution();
        return new Request(
                like.target(),
                new Request.Scope(List.of("workers"), Selector.EVERYTHING, ""),
                Request.Pace.of(Strategy.BLUE_GREEN, null, null),
                like.timeouts(),
                like.accept(),
                new Request.Caution(Request.OnTimeout.HALT, caution.jobWait(), caution.lbWait(), caution.canary()),
                new Green(
                        "",
                        Map.of(),
                        Share.of(1 + random.nextInt(3)),
                        random.nextBoolean(),
                        Duration.ofMinutes(random.nextInt(2)),
                        Duration.ofMinutes(5L * random.nextInt(2))),
                Request.Steering.NONE);
    }

    private static Node node(String name, String pool, String zone) {
        Meta meta = meta("", name)
                .withLabels(Map.of(POOL, pool, Labels.HOSTNAME, name, Labels.ZONE, zone))
                .withAnnotation(Annotations.IMAGE, "image-1");
        Resources size = new Resources(16_000, 1L << 34, 110, Map.of());
        return new Node(meta, false, List.of(), size, OLD, "boot", Node.Readiness.READY, List.of());
    }

    private static void workload(Store store, Random random, Kind kind, String name) {
        List<Node> nodes = store.nodes();
        boolean daemon = kind == Kind.DAEMON_SET;
        int replicas = daemon ? nodes.size() : 1 + random.nextInt(4);
        boolean recreate = kind == Kind.DEPLOYMENT && random.nextInt(5) == 0;
        Map<String, String> labels = Map.of("app", name);
        Workload workload = new Workload(
                kind,
                meta("default", name),
                daemon ? 0 : replicas,
                Selector.of(labels),
                new Workload.Template(labels, Map.of(), "", SMALL),
                Duration.ofSeconds(!daemon && random.nextInt(5) == 0 ? 10 : 0),
                new Workload.Rollout(recreate, Share.of(1 + random.nextInt(2)), random.nextBoolean(), false, false));
        store.put(workload);
        Workload owner = kind == Kind.DEPLOYMENT ? Models.revision(workload, 1, replicas) : workload;
        store.put(owner);
        for (int i = 0; i < replicas; i++) {
            Meta meta = meta("default", name + "-" + i)
                    .withLabels(owner.template().labels())
                    .withOwners(List.of(new Owner("apps/v1", owner.kind().title(), owner.name(), owner.uid(), true)));
            String node = nodes.get(daemon ? i : random.nextInt(nodes.size())).name();
            store.put(new Pod(meta, node, SMALL, new PodStatus(PodStatus.Phase.RUNNING, true, MADE, false, 0, "")));
        }
        int budget = daemon ? 0 : random.nextInt(3);
        if (budget > 0) {
            boolean byMinimum = budget == 2 && kind == Kind.DEPLOYMENT && !recreate;
            store.put(new Budget(
                    meta("default", name + "-budget"),
                    workload.selector(),
                    byMinimum ? Share.of(1) : null,
                    byMinimum ? null : Share.of(budget),
                    false,
                    false));
        }
    }

    private static Meta meta(String namespace, String name) {
        return Meta.of(namespace, name, "uid-" + name, MADE);
    }
}
