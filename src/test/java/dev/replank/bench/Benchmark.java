package dev.replank.bench;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static dev.replank.sandbox.WorkloadBuilder.statefulSet;

import dev.replank.cluster.cache.Store;
import dev.replank.kube.client.UserFolders;
import dev.replank.plan.Models;
import dev.replank.sandbox.ClusterBuilder;
import dev.replank.sandbox.Installer;
import dev.replank.sandbox.Sandbox;
import dev.replank.sandbox.Timings;
import dev.replank.sandbox.WorkloadBuilder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** What {@code bench/run} runs. Each target is a ratio or a count, and all but the floor are taken within one run. */
public final class Benchmark {
    private static final Timings TIMINGS =
            new Timings(Duration.ofSeconds(3), Duration.ofSeconds(2), Duration.ofSeconds(1), Duration.ofMillis(50));
    private static final int NODES = 12;
    private static final int SURGE = 3;
    private static final int PODS_A_NODE = 20;
    private static final int USUAL_RUNS = 3;
    private static final List<String> CASES = List.of("reference", "no-budgets", "status", "decisions", "scale");

    private final int runs;
    private final List<String> missed = new ArrayList<>();

    Benchmark(int runs) {
        this.runs = runs;
    }

    public static void main(String[] args) throws Exception {
        String asked = System.getenv().getOrDefault("RUNS", Integer.toString(USUAL_RUNS));
        if (!CASES.containsAll(List.of(args)) || !asked.matches("[1-9][0-9]?")) {
            System.err.println("error: the cases are " + String.join(", ", CASES) + ", and RUNS is from 1 to 99.");
            System.exit(2);
        }
        int runs = Integer.parseInt(asked);
        System.out.println((runs == 1 ? "Each figure is of one run" : "Each figure is the median of " + runs + " runs")
                + (runs == USUAL_RUNS ? "." : ", as RUNS asks, and not the usual median of " + USUAL_RUNS + "."));
        var benchmark = new Benchmark(runs);
        for (String name : args.length == 0 ? CASES : List.of(args)) {
            switch (name) {
                case "scale" -> benchmark.scale(20, 200);
                case "decisions" -> benchmark.decisions();
                case "status" -> benchmark.status();
                default -> benchmark.againstTheLoop(name.equals("reference"));
            }
        }
        System.out.println();
        benchmark.missed.forEach(target -> System.out.println("Missed: " + target));
        System.exit(benchmark.missed.isEmpty() ? 0 : 1);
    }

    private void againstTheLoop(boolean budgets) throws Exception {
        ClusterBuilder cluster = reference(budgets);
        Table<Trial> table = Table.of(
                runs,
                List.of(
                        () -> Trial.of(cluster, TIMINGS, false, hooks -> Trial.replank(hooks, SURGE)),
                        () -> Trial.of(
                                cluster,
                                TIMINGS,
                                false,
                                hooks ->
                                        List.of("bench/loop", hooks, Integer.toString(SURGE), "v" + Sandbox.VERSION))));
        long floor = TIMINGS.boot()
                .plus(TIMINGS.podStart())
                .plus(TIMINGS.podStop())
                .multipliedBy(NODES / SURGE)
                .toSeconds();
        String name = budgets ? "reference" : "no-budgets";

        table.heading(name.toUpperCase(Locale.ROOT), "REPLANK", "LOOP");
        table.row("Seconds (the floor is " + floor + ")", Trial::seconds);
        table.row("Times the floor", trial -> trial.seconds() / floor);
        table.row("Unavailable seconds", trial -> trial.seen().unavailableSeconds());
        table.row(
                "Workloads that went down",
                trial -> trial.seen().workloads().stream()
                        .filter(each -> each.unavailableSeconds() > 0)
                        .count());
        table.row("Requests", trial -> trial.seen().requests().sent());
        table.row("Failed requests", trial -> trial.seen().requests().failed());
        table.row("Pods", Trial::pods);
        table.row("Moves", Trial::moves);
        table.row("Extra nodes", Trial::extraMachines);
        table.row("API calls", trial -> trial.calls().total());

        atMost(
                0,
                table.worst(0, trial -> trial.seen().unavailableSeconds()),
                name + ": unavailable seconds, in the worst run");
        atMost(
                0,
                table.worst(0, trial -> Math.abs(trial.moves() - trial.pods())),
                name + ": moves other than one a pod, in the worst run");
        atMost(SURGE, table.worst(0, Trial::extraMachines), name + ": extra nodes, in the worst run");
        if (budgets) {
            atMost(1.25, table.median(0, Trial::seconds) / floor, name + ": times the floor");
            atLeast(6, table.ratio(1, 0, Trial::seconds), name + ": times the loop's speed");
        } else {
            atMost(1.3, table.ratio(0, 1, Trial::seconds), name + ": times the loop's time");
        }
    }

    void scale(int few, int many) throws Exception {
        Table<Trial> table = Table.of(
                runs, List.of(() -> atScale(few, false), () -> atScale(many, false), () -> atScale(many, true)));

        table.heading("SCALE, 20 PODS A NODE, SURGE 10%", few + " NODES", many + " NODES", "ONE NAMESPACE");
        table.row("Seconds", Trial::seconds);
        table.row("Unavailable seconds", trial -> trial.seen().unavailableSeconds());
        table.row("Moves a pod", Trial::movesAPod);
        table.row("Pods made a move", Trial::podsMadeAMove);
        table.row("Most requests at once", trial -> trial.calls().mostAtOnce());
        table.row(
                "Live heap in MiB, at most",
                trial ->
                        trial.footprint().liveHeap().stream().max(Long::compare).orElse(0L));
        table.row("API calls a move", Trial::callsAMove);
        for (String kind : table.columns().get(1).get(0).calls().byKind().keySet()) {
            ToDoubleFunction<Trial> share =
                    trial -> (double) trial.calls().byKind().getOrDefault(kind, 0) / trial.moves();
            if (table.median(1, share) >= 0.01) {
                table.row("  " + kind, share);
            }
        }

        for (int column = 0; column < table.columns().size(); column++) {
            atMost(
                    0,
                    table.worst(column, trial -> trial.seen().unavailableSeconds()),
                    "scale: unavailable seconds, in the worst run of column " + (column + 1));
        }
        atMost(1.1, table.median(1, Trial::movesAPod), "scale: moves a pod");
        atMost(1.1, table.median(1, Trial::podsMadeAMove), "scale: pods made a move");
        atMost(4, table.median(1, Trial::callsAMove), "scale: API calls a move");
        atMost(1, table.ratio(1, 0, Trial::callsAMove), "scale: times the calls a move of the smaller cluster");
        atMost(1.25, table.median(1, trial -> trial.footprint().growth()), "scale: times the first live heap");
        atMost(1.25, table.ratio(2, 1, Trial::seconds), "scale: times the time, in one namespace");
        atMost(1.25, table.ratio(2, 1, Trial::callsAMove), "scale: times the calls a move, in one namespace");
    }

    private static Trial atScale(int nodes, boolean oneNamespace) throws Exception {
        var cluster = cluster().nodes(nodes);
        IntStream.range(0, nodes).forEach(i -> cluster.with(app(i, oneNamespace)));
        return Trial.of(cluster, TIMINGS, true, hooks -> Trial.replank(hooks, nodes / 10));
    }

    /** The surge is the same at both sizes, so as much changes at a time in each. */
    private void decisions() throws Exception {
        int surge = 10;
        Store small = modelOf(100, false);
        Store large = modelOf(1_000, false);
        Store crowded = modelOf(1_000, true);
        // Left cold, the compiler would make the small cluster look dear.
        Decisions.of(small, surge);
        Table<Decisions> table = Table.of(
                runs,
                List.of(
                        () -> Decisions.of(small, surge),
                        () -> Decisions.of(large, surge),
                        () -> Decisions.of(crowded, surge)));

        table.heading("DECISIONS, ON THE MODEL, SURGE " + surge, "100 NODES", "1000 NODES", "ONE NAMESPACE");
        table.row("Moves", Decisions::moves);
        table.row("Decisions", Decisions::count);
        table.row("Microseconds a decision", Decisions::microsEach);
        table.row("Microseconds a move", Decisions::microsAMove);

        atMost(
                1.5,
                table.ratio(1, 0, Decisions::microsEach),
                "decisions: times the cost of one, at ten times the size");
        atMost(
                1.5,
                table.ratio(1, 0, Decisions::microsAMove),
                "decisions: times the cost a move, at ten times the size");
        atMost(1.25, table.ratio(2, 1, Decisions::microsAMove), "decisions: times the cost a move, in one namespace");
    }

    /** Each Deployment's pods are spread evenly over the nodes. */
    private static Store modelOf(int nodes, boolean oneNamespace) {
        var cluster = cluster().nodes(nodes);
        IntStream.range(0, nodes)
                .forEach(i -> cluster.with(app(i, oneNamespace)
                        .on(IntStream.range(0, PODS_A_NODE)
                                .mapToObj(pod -> "node-" + (1 + (i + pod * nodes / PODS_A_NODE) % nodes))
                                .toArray(String[]::new))));
        return Models.snapshot(cluster);
    }

    private static WorkloadBuilder app(int number, boolean oneNamespace) {
        return deployment("app-" + number)
                .in("team-" + (oneNamespace ? 0 : number / 5))
                .replicas(PODS_A_NODE)
                .cpu("100m")
                .maxUnavailable("25%")
                .withoutService();
    }

    private void status() throws Exception {
        try (Sandbox sandbox = Trial.open(
                Installer.of(System.getenv(), UserFolders.cache(System.getenv()), System.err::println)
                        .programs(Sandbox.VERSION),
                reference(true))) {
            double archived = medianStatus(sandbox, "");
            double plain = medianStatus(
                    sandbox,
                    "-XX:SharedArchiveFile=" + Path.of(System.getProperty("java.home"), "lib/server/classes.jsa"));
            System.out.printf("%nstatus takes %.2f s, and %.2f s without the archive of classes.%n", archived, plain);
            require(archived < plain, "status: a quicker start with the archive");
        }
    }

    private static double medianStatus(Sandbox sandbox, String options) throws Exception {
        var times = new ArrayList<Double>();
        for (int i = 0; i < 7; i++) {
            var command = new ProcessBuilder(
                            Trial.LAUNCHER,
                            "status",
                            "--kubeconfig",
                            sandbox.kubeconfig().toString())
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD);
            command.environment().put("REPLANK_JAVA_OPTS", options);
            long began = System.nanoTime();
            if (command.start().waitFor() != 0) {
                throw new IllegalStateException("status failed");
            }
            times.add((System.nanoTime() - began) / 1e9);
        }
        return Table.median(times.stream().mapToDouble(Double::doubleValue));
    }

    private static ClusterBuilder reference(boolean budgets) {
        var web = deployment("web").replicas(36);
        var api = deployment("api").replicas(20);
        var db = statefulSet("db").replicas(3).onePerHost();
        var cluster = cluster()
                .nodes(NODES)
                .with(
                        budgets ? web.maxUnavailable(1) : web,
                        budgets ? api.maxUnavailable("25%") : api,
                        budgets ? db.maxUnavailable(1) : db);
        IntStream.rangeClosed(1, 8).forEach(i -> cluster.with(deployment("single-" + i)));
        return cluster;
    }

    private void atMost(double limit, double figure, String what) {
        require(
                figure <= limit,
                what + ": " + Table.format(figure) + ", and at most " + Table.format(limit) + " is the target");
    }

    private void atLeast(double limit, double figure, String what) {
        require(
                figure >= limit,
                what + ": " + Table.format(figure) + ", and at least " + Table.format(limit) + " is the target");
    }

    private void require(boolean met, String target) {
        System.out.println((met ? "met     " : "MISSED  ") + target);
        if (!met) {
            missed.add(target);
        }
    }
}
