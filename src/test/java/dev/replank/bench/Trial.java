package dev.replank.bench;

import dev.replank.kube.client.UserFolders;
import dev.replank.sandbox.ClusterBuilder;
import dev.replank.sandbox.Installer;
import dev.replank.sandbox.InstrumentedSandbox;
import dev.replank.sandbox.Observation;
import dev.replank.sandbox.Programs;
import dev.replank.sandbox.Sandbox;
import dev.replank.sandbox.TempFolder;
import dev.replank.sandbox.Timings;
import dev.replank.sandbox.WorkloadBuilder;
import io.fabric8.kubernetes.api.model.rbac.PolicyRuleBuilder;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** One upgrade by one contestant, on a sandbox of its own, as an onlooker measured it. */
record Trial(Duration time, int pods, Observation seen, int extraMachines, ApiCalls calls, Footprint footprint) {
    static final String LAUNCHER = Path.of("replank").toAbsolutePath().toString();

    /** The command is given the hooks' folder. Its time includes its own start. */
    static Trial of(ClusterBuilder cluster, Timings timings, boolean large, Function<String, List<String>> command)
            throws Exception {
        Programs programs = Installer.of(System.getenv(), UserFolders.cache(System.getenv()), System.err::println)
                .programs(Sandbox.VERSION);
        Path home = Files.createTempDirectory("replank-bench-");
        try (InstrumentedSandbox sandbox = open(programs, cluster)) {
            sandbox.setTimings(timings);
            Path kubeconfig = sandbox.kubeconfigAllowing(
                    new PolicyRuleBuilder()
                            .withApiGroups("*")
                            .withResources("*")
                            .withVerbs("*")
                            .build(),
                    new PolicyRuleBuilder()
                            .withNonResourceURLs("*")
                            .withVerbs("*")
                            .build());
            Path log = home.resolve("log");
            var builder = new ProcessBuilder(
                            command.apply(sandbox.hooks().folder().toString()))
                    .redirectErrorStream(true)
                    .redirectOutput(log.toFile());
            builder.environment()
                    .putAll(Map.of(
                            "KUBECONFIG",
                            kubeconfig.toString(),
                            "XDG_STATE_HOME",
                            home.toString(),
                            "KUBECACHEDIR",
                            home.toString(),
                            "PATH",
                            programs.path("kubectl").getParent() + File.pathSeparator + System.getenv("PATH")));
            int nodes = cluster.machines().size();
            var observer = sandbox.observe(!large);
            long began = System.nanoTime();
            Process process = builder.start();
            Footprint footprint = large
                    ? Footprint.follow(
                            process, () -> (double) sandbox.machines().made() / nodes)
                    : Footprint.NONE;
            int exitCode = process.waitFor();
            Duration time = Duration.ofNanos(System.nanoTime() - began);
            if (exitCode != 0
                    || sandbox.machines().made() != nodes
                    || !sandbox.machines().interruptions().isEmpty()) {
                throw new IllegalStateException(
                        "The upgrade did not end well, with exit code " + exitCode + ". See " + log);
            }
            // Whoever waits for nothing may leave workloads that are still down.
            sandbox.awaitReady();
            var trial = new Trial(
                    time,
                    cluster.workloads().stream()
                            .mapToInt(WorkloadBuilder::replicas)
                            .sum(),
                    observer.finish(),
                    sandbox.machines().peak() - nodes,
                    ApiCalls.read(sandbox.controlPlane().auditLog()),
                    footprint);
            TempFolder.delete(home);
            return trial;
        }
    }

    static InstrumentedSandbox open(Programs programs, ClusterBuilder cluster) {
        InstrumentedSandbox sandbox = new InstrumentedSandbox(programs, Timings.QUICK);
        cluster.machines().forEach(sandbox.machines()::addRunning);
        sandbox.awaitReady();
        cluster.workloads().forEach(workload -> sandbox.apply(workload.objects()));
        sandbox.awaitReady();
        return sandbox;
    }

    static List<String> replank(String hooks, int surge) {
        return List.of(
                LAUNCHER, "upgrade", "--to", "1.34", "--yes", "--hooks", hooks, "--max-surge", Integer.toString(surge));
    }

    double seconds() {
        return time.toMillis() / 1000.0;
    }

    int moves() {
        return seen.moves().size();
    }

    double movesAPod() {
        return (double) moves() / pods;
    }

    /** Each eviction has a pod made, also that of a replacement which had not started. */
    double podsMadeAMove() {
        return (double) calls.evictions() / moves();
    }

    double callsAMove() {
        return (double) calls.total() / moves();
    }
}
