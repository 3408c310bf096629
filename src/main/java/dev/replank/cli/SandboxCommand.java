package dev.replank.cli;

import dev.replank.cli.render.ExitCode;
import dev.replank.cli.render.Terminal;
import dev.replank.kube.client.UserFolders;
import dev.replank.sandbox.BackgroundSandbox;
import dev.replank.sandbox.Installer;
import dev.replank.sandbox.Sandbox;
import dev.replank.sandbox.SandboxException;
import dev.replank.sandbox.Timings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

@Command(
        name = "sandbox",
        description = "Run a local cluster with simulated machines, to practise on.",
        subcommands = {SandboxCommand.Up.class, SandboxCommand.Env.class, SandboxCommand.Down.class},
        footer = {
            "  eval \"$(replank sandbox up)\"",
            "  replank upgrade --to 1.34 --hooks \"$SANDBOX_HOOKS\"",
            "  replank sandbox down"
        })
final class SandboxCommand extends Subcommand {
    @Override
    public Integer call() {
        throw new ParameterException(command.commandLine(), "sandbox needs 'up', 'env' or 'down'.");
    }

    /** The size and pace of a sandbox that runs the shop. */
    static final class Shape {
        @Option(
                names = "--nodes",
                paramLabel = "N",
                description = "How many nodes to start with, each at v1.33.4 with 4 CPUs, 16Gi and 110 pod slots. "
                        + "Default: 3.")
        int nodes = 3;

        @Option(
                names = "--boot-time",
                paramLabel = "DURATION",
                description = "How long a new or upgraded machine takes to turn Ready. Default: 3s.")
        Duration boot = Timings.WATCHABLE.boot();

        @Option(
                names = "--pod-start-time",
                paramLabel = "DURATION",
                description = "How long a pod takes to turn ready. Default: 2s.")
        Duration podStart = Timings.WATCHABLE.podStart();

        @Option(
                names = "--pod-stop-time",
                paramLabel = "DURATION",
                description = "How long a terminating pod goes on answering, within its grace period. Default: 2s.")
        Duration podStop = Timings.WATCHABLE.podStop();

        @Option(
                names = "--endpoint-lag",
                paramLabel = "DURATION",
                description = "How long a Service takes to learn of a change to its endpoints. Default: 100ms.")
        Duration endpointLag = Timings.WATCHABLE.endpointLag();

        void check(CommandSpec command) {
            if (nodes < 1 || nodes > 500) {
                throw new ParameterException(
                        command.commandLine(), "--nodes must be from 1 to 500, not " + nodes + ".");
            }
        }

        Timings timings() {
            return new Timings(boot, podStart, podStop, endpointLag);
        }
    }

    @Command(
            name = "up",
            description = "Start a sandbox with a small shop in the background, and print shell lines that select it.")
    static final class Up extends Subcommand {
        @Mixin
        Shape shape = new Shape();

        @Option(
                names = "--old-control-plane",
                description = "Start the control plane at v1.33.4 too, not v1.34.3, with a hook that upgrades it.")
        boolean old;

        @Override
        public Integer call() {
            shape.check(command);
            try {
                // Done here first, where the user can see its progress.
                String version = old ? Sandbox.OLD_VERSION : Sandbox.VERSION;
                Path cache = UserFolders.cache(System.getenv());
                Stream.of(Sandbox.VERSION, version).forEach(Installer.of(System.getenv(), cache, this::tell)::programs);
                tell("Starting the sandbox.");
                List<String> lines = background().up(shape.nodes, shape.timings(), version, cache);
                lines.forEach(out()::println);
                if (!Terminal.interactive()) {
                    // An eval swallows the comments, which hold the URLs.
                    lines.stream().filter(line -> line.startsWith("# ")).forEach(line -> tell(line.substring(2)));
                }
            } catch (SandboxException e) {
                err().println("error: " + e.getMessage());
                return ExitCode.FAILED;
            }
            tell("The sandbox is up. With its export lines in your shell, try:");
            tell("  replank status");
            tell("  replank upgrade --to 1.34 --hooks \"$SANDBOX_HOOKS\"");
            tell("  replank sandbox env");
            tell("  replank sandbox down");
            return ExitCode.DONE;
        }
    }

    @Command(
            name = "env",
            description = "Print the running sandbox's shell lines and its Services' URLs again.",
            footer = "  eval \"$(replank sandbox env)\"")
    static final class Env extends Subcommand {
        @Override
        public Integer call() {
            try {
                background().env().forEach(out()::println);
                return ExitCode.DONE;
            } catch (SandboxException e) {
                err().println("error: " + e.getMessage());
                return ExitCode.FAILED;
            }
        }
    }

    @Command(name = "down", description = "Stop the sandbox and delete its files.")
    static final class Down extends Subcommand {
        @Override
        public Integer call() {
            try {
                tell(background().down() ? "The sandbox is down." : "No sandbox is up.");
                return ExitCode.DONE;
            } catch (SandboxException e) {
                err().println("error: " + e.getMessage());
                return ExitCode.FAILED;
            }
        }
    }

    private static BackgroundSandbox background() {
        return new BackgroundSandbox(UserFolders.state(System.getenv()).resolve("sandbox"));
    }
}
