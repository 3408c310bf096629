package dev.replank.cli;

import com.fasterxml.jackson.databind.JsonNode;
import dev.replank.cli.notice.Announcer;
import dev.replank.cli.options.ConfirmOptions;
import dev.replank.cli.options.NotifyOptions;
import dev.replank.cli.options.OutputOptions;
import dev.replank.cli.render.ExitCode;
import dev.replank.cli.render.RunPrinter;
import dev.replank.kube.client.Connection;
import dev.replank.text.BadInput;
import dev.replank.text.Words;
import dev.replank.upgrade.Refused;
import java.io.PrintWriter;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.ParseResult;

/** A command whose run is told to {@code --notify} and {@code -o json}. */
abstract class AnnouncedCommand extends ClusterCommand {
    @Mixin
    NotifyOptions notify = new NotifyOptions();

    @Mixin
    OutputOptions output = new OutputOptions();

    Announcer announcer = new Announcer(null, line -> {});

    /** With {@code -o json}, {@link #out} is stderr, and this is where the lines of JSON go. */
    @Nullable
    PrintWriter jsonOut;

    /** Runs any command line, and sees that a command of this kind ends with a result, whichever way it ends. */
    static int execute(ParseResult parsed) {
        List<CommandLine> commands = parsed.asCommandLineList();
        IntSupplier run = () -> new CommandLine.RunLast().execute(parsed);
        Integer helped = CommandLine.executeHelpRequest(parsed);
        if (helped != null) {
            return helped;
        }
        return commands.get(commands.size() - 1).getCommand() instanceof AnnouncedCommand announced
                ? announced.announcing(run)
                : run.getAsInt();
    }

    final int announcing(IntSupplier run) {
        CommandLine line = command.commandLine();
        int exitCode;
        try {
            PrintWriter stdout = out();
            boolean json = output.isJson();
            Consumer<JsonNode> lines = json ? event -> OutputOptions.printLine(stdout, event) : event -> {};
            if (json) {
                jsonOut = stdout;
                line.setOut(err());
            }
            // The first one gives the result if the URL is refused.
            announcer = new Announcer(null, lines);
            announcer = new Announcer(notify.open(this::tell), lines);
            exitCode = run.getAsInt();
        } catch (BadInput | CommandLine.ExecutionException thrown) {
            Exception error =
                    thrown instanceof CommandLine.ExecutionException && thrown.getCause() instanceof Exception cause
                            ? cause
                            : thrown;
            exitCode = ErrorLines.failure(error, line);
            announcer.failed(ErrorLines.summary(error));
        }
        announcer.finish(exitCode);
        return exitCode;
    }

    @Override
    final Connection connect() {
        Connection connection = untried();
        announcer.aimAt(connection.contextName(), invocation());
        return connection.tried();
    }

    @Override
    final int refuse(Refused refused) {
        return refuse(new RunPrinter(out(), err(), invocation()), refused);
    }

    final int refuse(RunPrinter printer, Refused refused) {
        int exitCode = printer.print(refused);
        boolean blocked = exitCode != ExitCode.DONE;
        announcer.notRun(
                blocked ? "blocked" : "nothing-to-do",
                Words.of(refused.reason()),
                blocked ? printer.cause(refused) : "");
        return exitCode;
    }

    /** Asks as {@link ConfirmOptions#ask} does. */
    final int ask(ConfirmOptions confirm, String question) {
        int answer = confirm.ask(err(), question);
        if (answer != ExitCode.DONE) {
            announcer.notRun(
                    "not-confirmed",
                    "",
                    confirm.isAnswerable() ? "The answer was no." : "There is no terminal and no --yes.");
        }
        return answer;
    }
}
