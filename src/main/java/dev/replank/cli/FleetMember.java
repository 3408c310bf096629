package dev.replank.cli;

import dev.replank.cli.render.ExitCode;
import dev.replank.cli.render.FleetRow;
import dev.replank.cli.render.StackTraces;
import dev.replank.kube.client.ClusterError;
import dev.replank.kube.client.DaemonThreads;
import dev.replank.text.BadInput;
import dev.replank.text.PlainText;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.Writer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One context of {@code --contexts}: the usual command for that cluster alone, and what has come of it. */
final class FleetMember {
    final String context;
    final ClusterCommand command;

    private final StringWriter out = new StringWriter();
    private final StringWriter err = new StringWriter();
    private @Nullable FleetRow row;
    private @Nullable Exception failure;
    private int exitCode = ExitCode.DONE;

    private FleetMember(String context, ClusterCommand command) {
        this.context = context;
        this.command = command;
    }

    /** Its output is kept until {@link #printTo} is called. */
    static FleetMember of(String context, List<String> arguments) {
        String[] words = arguments.toArray(String[]::new);
        PrintWriter nowhere = new PrintWriter(Writer.nullWriter());
        ClusterCommand command = Main.parser(nowhere, nowhere, words)
                .parseArgs(words)
                .subcommand()
                .commandSpec()
                .commandLine()
                .getCommand();
        FleetMember member = new FleetMember(context, command);
        member.printTo(new PrintWriter(member.out), new PrintWriter(member.err));
        command.member = member;
        return member;
    }

    /** Does the work for so many at a time. If the flags are at fault, every member says the same, and that is thrown once. */
    static void sideBySide(int atOnce, List<FleetMember> members, Consumer<FleetMember> work) {
        new DaemonThreads("fleet").map(atOnce, members, member -> {
            work.accept(member);
            return member;
        });
        if (members.get(0).failure instanceof BadInput first
                && members.stream()
                        .allMatch(each -> each.failure instanceof BadInput other
                                && Objects.equals(other.getMessage(), first.getMessage()))) {
            throw first;
        }
    }

    static Map<String, FleetRow> rows(List<FleetMember> members) {
        Map<String, FleetRow> rows = new LinkedHashMap<>();
        members.forEach(member -> rows.put(member.context, member.row()));
        return rows;
    }

    static int worst(List<FleetMember> members) {
        return ExitCode.worst(members.stream().map(FleetMember::exitCode));
    }

    void printTo(PrintWriter newOut, PrintWriter newErr) {
        command.command.commandLine().setOut(newOut).setErr(newErr);
    }

    void run() {
        attempt(command);
    }

    /** A failure becomes this member's row and exit code, and ends no other member. */
    void attempt(Callable<Integer> work) {
        try {
            exitCode = work.call();
        } catch (Exception error) {
            failure = error;
            exitCode = error instanceof BadInput ? ExitCode.USAGE : ExitCode.FAILED;
            boolean unanswered = error instanceof ClusterError cluster && cluster.code() == 0;
            row = FleetRow.of(unanswered ? "unreachable" : "error", ErrorLines.summary(error));
            StackTraces.of(error).forEach(command.err()::println);
        }
    }

    void show(FleetRow shown) {
        row = shown;
    }

    /** A command that ended before it had a row has said why, in its first line. */
    FleetRow row() {
        return row != null
                ? row
                : FleetRow.of(
                        exitCode == ExitCode.DONE ? "done" : "blocked",
                        (stderr() + stdout()).lines().findFirst().orElse("").replaceFirst("^Blocked: ", ""));
    }

    int exitCode() {
        return exitCode;
    }

    /** Whether it ended with an error, which its row holds. */
    boolean failed() {
        return failure != null;
    }

    String stdout() {
        return out.toString();
    }

    String stderr() {
        return err.toString();
    }

    void printHeading(PrintWriter to, String rest) {
        to.println(PlainText.line("== Context " + context + rest + " =="));
    }
}
