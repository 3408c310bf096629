package dev.replank.cli;

import dev.replank.api.InstanceGroupRole;
import dev.replank.api.Provisioner;
import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
import dev.replank.cli.render.DebugLog;
import dev.replank.cli.render.DebugLog.LogLevel;
import dev.replank.cli.render.ExitCode;
import dev.replank.cli.render.StackTraces;
import dev.replank.cli.render.StandardStreams;
import dev.replank.cli.render.Terminal;
import dev.replank.cluster.IntOrPercent;
import dev.replank.cluster.Selector;
import dev.replank.cluster.Version;
import dev.replank.kube.client.Proxies;
import dev.replank.text.BadInput;
import dev.replank.text.Durations;
import dev.replank.text.Words;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.security.Security;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Help;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.TypeConversionException;

/** The entry point, and what every command has in common. */
@Command(
        name = "replank",
        description = "Upgrade the nodes of a Kubernetes cluster while its applications keep serving.",
        synopsisSubcommandLabel = "COMMAND",
        exitCodeList = {
            "0:Done, or nothing to do.",
            "1:Failed or halted part-way. The cluster is safe, and the same command resumes.",
            "2:Bad usage or input.",
            "3:Blocked, with no node or pod changed.",
            "4:Paused, or waiting for you."
        },
        footer = {
            "  replank demo                                See it work on a local cluster",
            "  replank status                              Show pools and their versions",
            "  replank plan --to 1.34                      Simulate an upgrade, changing nothing",
            "  replank upgrade --to 1.34                   Replace every outdated node",
            "  replank follow -- terraform apply           Make another tool's drains start-first",
            "  replank drain node-1 --ignore-daemonsets    Empty a node, starting replacements first",
            "  replank help upgrade                        Show a command's flags",
            "  replank version                             Show the version"
        })
public final class Main extends ClusterCommand {

    /** As in kubectl, {@code help COMMAND} and {@code version} stand for the flags. */
    static final List<String> VERBS = List.of("help", "version");

    private static final List<Class<?>> COMMANDS = List.of(
            StatusCommand.class,
            CheckCommand.class,
            PlanCommand.class,
            UpgradeCommand.class,
            FollowCommand.class,
            PauseCommand.class,
            CarryOnCommand.Resume.class,
            CarryOnCommand.Rollback.class,
            CarryOnCommand.Complete.class,
            HistoryCommand.class,
            RepairCommand.class,
            OperatorCommand.class,
            ReportCommand.class,
            NodeCommand.Cordon.class,
            NodeCommand.Uncordon.class,
            DrainCommand.class,
            MigrateCommand.class,
            ProbeCommand.class,
            BackupCommand.class,
            SnapshotCommand.class,
            DemoCommand.class,
            SandboxCommand.class,
            CompletionCommand.class);

    @Option(
            names = "--verbose",
            scope = ScopeType.INHERIT,
            description = "Show the stack trace of an error or a defect.")
    void verbose(boolean verbose) {
        StackTraces.show(verbose);
    }

    @Option(
            names = "--log-level",
            paramLabel = "info|debug",
            scope = ScopeType.INHERIT,
            description = "debug prints a line on stderr for each API and platform call. Default: info.")
    void logLevel(LogLevel level) {
        DebugLog.setLevel(level);
    }

    private Main() {}

    public static void main(String[] args) {
        // The JVM would remember one failed lookup for 10 s, and a probe would take that for an outage.
        Security.setProperty("networkaddress.cache.negative.ttl", "0");
        Security.setProperty("networkaddress.cache.ttl", "1");
        Proxies.allowPasswords();
        StandardStreams.install();
        int exitCode = ExitCode.FAILED;
        try {
            exitCode = run(StandardStreams.OUT, StandardStreams.ERR, args);
        } catch (Error fatal) {
            // Left to the JVM, the trace would be queued just as the process ends.
            fatal.printStackTrace(StandardStreams.ERR);
        }
        exitCode = StandardStreams.finish(exitCode);
        // The JVM would wait 300 ms for the thread of each HTTP client, which Java 17 has no other way to close.
        Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().matches("HttpClient-.*-SelectorManager"))
                .forEach(Thread::interrupt);
        System.exit(exitCode);
    }

    /** Runs one command line and returns its exit code. */
    public static int run(PrintWriter out, PrintWriter err, String... args) {
        args = withoutVerbs(args);
        StackTraces.show(false);
        DebugLog.setLevel(LogLevel.INFO);
        DebugLog.printTo(err::println);
        try {
            return args.length > 0 && args[0].equals(Completer.VERB)
                    ? Completer.print(out, List.of(args).subList(1, args.length), System.getenv())
                    : parser(out, err, args).execute(args);
        } finally {
            out.flush();
            err.flush();
        }
    }

    /** Fresh commands, with no flag set, that can read this command line. */
    static CommandLine parser(PrintWriter out, PrintWriter err, String... args) {
        // Reading the flags of every command would take longer than the quicker ones do.
        String first = args.length > 0 ? args[0] : "";
        List<Class<?>> named = COMMANDS.stream()
                .filter(command -> command.getAnnotation(Command.class).name().equals(first))
                .toList();
        return new Main()
                .with(named.isEmpty() ? COMMANDS : named)
                .setOut(out)
                .setErr(err)
                .setColorScheme(Help.defaultColorScheme(Terminal.colours() ? Help.Ansi.ON : Help.Ansi.OFF))
                .setExpandAtFiles(false)
                .setExecutionStrategy(AnnouncedCommand::execute)
                // As with kubectl, the last of a repeated flag counts, so that an alias can be overruled.
                .setOverwrittenOptionsAllowed(true)
                .registerConverter(Duration.class, converter(Durations::parse))
                .registerConverter(Version.class, converter(Version::parse))
                .registerConverter(IntOrPercent.class, converter(IntOrPercent::parse))
                .registerConverter(Selector.class, converter(Selector::parse))
                .registerConverter(Strategy.class, converter(Strategy::parse))
                .registerConverter(UpgradeSpec.Part.class, converter(UpgradeSpec.Part::parse))
                .registerConverter(InstanceGroupRole.class, converter(InstanceGroupRole::parse))
                .registerConverter(Provisioner.class, converter(Provisioner::parse))
                .registerConverter(NodeCommand.DryRun.class, converter(NodeCommand.DryRun::parse))
                .registerConverter(UpgradeSpec.OnTimeout.class, converter(UpgradeSpec.OnTimeout::parse))
                .registerConverter(LogLevel.class, converter(word -> Words.parse(LogLevel.class, word, "log level")))
                .registerConverter(boolean.class, converter(Main::truth))
                .setParameterExceptionHandler((error, unused) -> ErrorLines.misuse(error))
                .setExecutionExceptionHandler((error, command, parsed) -> ErrorLines.failure(error, command));
    }

    private static String[] withoutVerbs(String[] args) {
        if (args.length == 0 || !VERBS.contains(args[0])) {
            return args;
        }
        if (args[0].equals("help")
                && args.length > 1
                && !args[1].startsWith("-")
                && !everyCommand().getSubcommands().containsKey(args[1])) {
            // With --help, picocli would pass over the mistyped command.
            return new String[] {args[1]};
        }
        return Stream.concat(Stream.of(args).skip(1), Stream.of("--" + args[0])).toArray(String[]::new);
    }

    static CommandLine everyCommand() {
        return new Main().with(COMMANDS);
    }

    private CommandLine with(List<Class<?>> commands) {
        CommandLine line = new CommandLine(this);
        commands.forEach(line::addSubcommand);
        addHelpFlags(line.getCommandSpec());
        HelpLayout.apply(line.getCommandSpec());
        return line;
    }

    @Override
    public Integer call() {
        command.commandLine().usage(err());
        return ExitCode.USAGE;
    }

    private static void addHelpFlags(CommandSpec command) {
        command.mixinStandardHelpOptions(true).versionProvider(Main::version);
        command.subcommands().values().forEach(child -> addHelpFlags(child.getCommandSpec()));
    }

    private static String[] version() throws IOException {
        try (InputStream file = Objects.requireNonNull(Main.class.getResourceAsStream("version.txt"))) {
            return new String[] {"replank " + new String(file.readAllBytes(), StandardCharsets.UTF_8).strip()};
        }
    }

    /** The spellings that kubectl takes in {@code --flag=VALUE}. */
    private static boolean truth(String text) {
        return switch (text) {
            case "true", "True", "TRUE", "t", "T", "1" -> true;
            case "false", "False", "FALSE", "f", "F", "0" -> false;
            default -> throw new BadInput("\"" + text + "\" is neither true nor false.");
        };
    }

    private static <T> ITypeConverter<T> converter(Function<String, T> parse) {
        return text -> {
            try {
                return parse.apply(text);
            } catch (BadInput e) {
                throw new TypeConversionException(e.getMessage());
            }
        };
    }
}
