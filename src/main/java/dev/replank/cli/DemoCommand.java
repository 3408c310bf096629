package dev.replank.cli;

import dev.replank.sandbox.Installer;
import dev.replank.sandbox.Observation;
import dev.replank.sandbox.Sandbox;
import dev.replank.sandbox.SandboxException;
import dev.replank.sandbox.Shop;
import java.io.PrintWriter;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(
        name = "demo",
        description = "Upgrade a local cluster under traffic, and count the requests that fail.",
        mixinStandardHelpOptions = true,
        footerHeading = "%nExample:%n",
        footer = "  replank demo --nodes 5 --boot-time 1s")
@SuppressWarnings("NullAway.Init") // picocli sets the annotated fields.
final class DemoCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Mixin
    SandboxCommand.Shape shape = new SandboxCommand.Shape();

    @Override
    public Integer call() {
        shape.check(spec);
        PrintWriter err = spec.commandLine().getErr();
        // Left to itself, the JVM would take the sandbox down under this thread. The upgrade catches signals itself.
        try (var interrupts = new Interrupts(Thread.currentThread()::interrupt)) {
            try {
                return run(interrupts, err);
            } catch (RuntimeException e) {
                if (interrupts.received()) {
                    return stopped(err);
                }
                throw e;
            }
        } catch (SandboxException e) {
            err.println("error: " + e.getMessage());
            return ExitCode.FAILED;
        }
    }

    private int run(Interrupts interrupts, PrintWriter err) {
        var programs = Installer.of(System.getenv(), err::println).programs(Sandbox.VERSION);
        err.println("Starting a Kubernetes control plane on this machine, with simulated nodes.");
        try (var sandbox = Sandbox.start(programs, shape.timings())) {
            var services = Shop.open(sandbox, shape.nodes);
            if (interrupts.received()) {
                return stopped(err);
            }
            err.println(
                    "The shop is serving: " + String.join(", ", services.keySet()) + ". Upgrading it under traffic.");
            return upgradeUnderTraffic(sandbox, spec.commandLine().getOut(), err);
        }
    }

    private static int stopped(PrintWriter err) {
        err.println("Stopped. The demo leaves nothing running.");
        return ExitCode.FAILED;
    }

    private static int upgradeUnderTraffic(Sandbox sandbox, PrintWriter out, PrintWriter err) {
        err.println();
        var observer = sandbox.observe();
        int exitCode = Main.run(
                out,
                err,
                "upgrade",
                "--kubeconfig",
                sandbox.kubeconfig().toString(),
                "--hooks",
                sandbox.hooks().folder().toString(),
                "--to",
                "1.34",
                "--yes");
        Observation seen = observer.finish();
        report(seen, out);
        if (exitCode != ExitCode.DONE) {
            err.println("error: the upgrade did not finish; it exited with " + exitCode + ".");
        }
        return exitCode == ExitCode.DONE && seen.requests().failed() == 0 ? ExitCode.DONE : ExitCode.FAILED;
    }

    private static void report(Observation seen, PrintWriter out) {
        out.println();
        out.println(seen.requests().sent() + " requests, " + seen.requests().failed() + " failed");
        out.println("Pod moves:   " + seen.moves().size() + " ("
                + seen.repeatMoves().size() + " repeated)");
        out.println("Extra nodes: " + seen.peakExtraNodes() + " at most");
        out.println("Time:        " + seen.elapsed().toSeconds() + "s");
        for (var workload : seen.workloads()) {
            if (workload.darkSeconds() > 0 || workload.requests().failed() > 0) {
                out.println(String.format(
                        Locale.ROOT,
                        "%s/%s was dark for %.1fs and failed %d requests",
                        workload.namespace(),
                        workload.name(),
                        workload.darkSeconds(),
                        workload.requests().failed()));
            }
        }
    }
}
