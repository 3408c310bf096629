package dev.replank.cli;

import dev.replank.cli.render.Commands;
import dev.replank.cli.render.DebugLog;
import dev.replank.cli.render.ExitCode;
import dev.replank.cli.render.ReportFile;
import dev.replank.cli.render.StackTraces;
import dev.replank.cli.render.Table;
import dev.replank.kube.client.UserFolders;
import dev.replank.sandbox.Installer;
import dev.replank.sandbox.Observation;
import dev.replank.sandbox.Sandbox;
import dev.replank.sandbox.SandboxException;
import dev.replank.sandbox.Shop;
import dev.replank.text.Words;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.function.Function;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "demo",
        description = "Upgrade a local cluster under traffic, and count the requests that fail.",
        footer = "  replank demo --nodes 5 --boot-time 1s")
final class DemoCommand extends Subcommand {
    @Mixin
    SandboxCommand.Shape shape = new SandboxCommand.Shape();

    @Option(
            names = "--compare",
            description = "Then run the same upgrade evicting first, as kubectl drain does, and print both results.")
    boolean compare;

    @Option(
            names = "--report",
            paramLabel = "FILE",
            description = "Where to write the report. Default: replank-demo.html.")
    Path report = Path.of("replank-demo.html");

    private record Run(boolean finished, Observation seen) {}

    @Override
    public Integer call() {
        shape.check(command);
        ReportFile.checkWritable(report);
        // Without these handlers, Ctrl-C would run the shutdown hook that stops the sandbox while this thread still
        // uses it.
        try (var interrupts = new Interrupts(Thread.currentThread()::interrupt)) {
            try {
                return run(interrupts);
            } catch (RuntimeException e) {
                if (!interrupts.received()) {
                    throw e;
                }
                tell("Stopped. The demo leaves nothing running.");
                return ExitCode.FAILED;
            }
        } catch (SandboxException e) {
            err().println("error: " + e.getMessage());
            return ExitCode.FAILED;
        }
    }

    private int run(Interrupts interrupts) {
        Run first = upgradeTheShop(true, interrupts);
        printResult(first.seen());
        boolean finished = first.finished();
        if (compare && finished) {
            err().println();
            Run second = upgradeTheShop(false, interrupts);
            printComparison(first.seen(), second.seen());
            finished = second.finished();
        }
        return finished && first.seen().requests().failed() == 0 ? ExitCode.DONE : ExitCode.FAILED;
    }

    /** On a sandbox of its own. */
    private Run upgradeTheShop(boolean startFirst, Interrupts interrupts) {
        var programs = Installer.of(System.getenv(), UserFolders.cache(System.getenv()), this::tell)
                .programs(Sandbox.VERSION);
        tell("Starting a Kubernetes control plane on this machine, with simulated nodes.");
        try (var sandbox = Sandbox.start(programs, shape.timings())) {
            var services = Shop.open(sandbox, shape.nodes);
            if (interrupts.received()) {
                throw new CancellationException();
            }
            List<String> words = new ArrayList<>(List.of("upgrade", "--to", "1.34", "--yes"));
            // A demo is no news for the channel that REPLANK_NOTIFY names.
            words.add("--notify=");
            Commands.add(words, "--kubeconfig", sandbox.kubeconfig());
            Commands.add(words, "--hooks", sandbox.hooks().folder());
            words.add("--verbose=" + StackTraces.areShown());
            words.add("--log-level=" + Words.of(DebugLog.level()));
            tell("The shop is serving: " + String.join(", ", services.keySet()) + ". Upgrading it under traffic.");
            if (startFirst) {
                words.addAll(List.of("--report", report.toString()));
                services.values().forEach(url -> words.addAll(List.of("--probe", url.toString())));
            } else {
                tell("This time each pod is evicted first. The PodDisruptionBudgets of "
                        + String.join(" and ", Shop.forceEvictFirst(sandbox))
                        + " would hang that for ever, so they are deleted.");
                words.addAll(List.of("--accept", "single-replica"));
            }
            err().println();
            var observer = sandbox.observe(true);
            int exitCode = Main.run(out(), err(), words.toArray(String[]::new));
            if (exitCode != ExitCode.DONE) {
                tell("error: the upgrade did not finish; it exited with " + exitCode + ".");
            }
            return new Run(exitCode == ExitCode.DONE, observer.finish());
        }
    }

    private void printResult(Observation seen) {
        print("");
        print(seen.requests().sent() + " requests, " + seen.requests().failed() + " failed");
        print("Pod moves:   " + seen.moves().size() + " (" + seen.repeatMoves().size() + " repeated)");
        print("Extra nodes: " + seen.peakExtraNodes() + " at most");
        print("Time:        " + seen.elapsed().toSeconds() + "s");
        for (var workload : seen.workloads()) {
            long failed = workload.requests().failed();
            if (workload.unavailableSeconds() > 0 || failed > 0) {
                print(workload.namespace() + "/" + workload.name() + " had no ready pod for "
                        + seconds(workload.unavailableSeconds()) + " and failed " + failed + " requests");
            }
        }
    }

    private static long wentDown(Observation seen) {
        return seen.workloads().stream()
                .filter(each -> each.unavailableSeconds() > 0)
                .count();
    }

    private void printComparison(Observation startFirst, Observation evictFirst) {
        Map<String, Function<Observation, Object>> rows = new LinkedHashMap<>();
        rows.put("Requests", seen -> seen.requests().sent());
        rows.put("Failed requests", seen -> seen.requests().failed());
        rows.put("Workloads that went down", DemoCommand::wentDown);
        rows.put("Time down", seen -> seconds(seen.unavailableSeconds()));
        rows.put("Pod moves", seen -> seen.moves().size());
        rows.put("Time", seen -> seen.elapsed().toSeconds() + "s");
        Table table = new Table("RESULT", "START-FIRST", "EVICT-FIRST");
        rows.forEach((name, figure) -> table.row(name, figure.apply(startFirst), figure.apply(evictFirst)));
        print("");
        table.print(out());
    }

    private static String seconds(double time) {
        return String.format(Locale.ROOT, "%.1fs", time);
    }
}
