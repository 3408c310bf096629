package dev.replank.cli;

import dev.replank.backup.BackupFailure;
import dev.replank.cli.render.ExitCode;
import dev.replank.cli.render.StackTraces;
import dev.replank.kube.client.ClusterError;
import dev.replank.provider.ProviderError;
import dev.replank.text.BadInput;
import dev.replank.text.PlainText;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.TypeConversionException;
import picocli.CommandLine.UnmatchedArgumentException;

/** Turns whatever ended a command into a line on stderr and an exit code. Bad input exits as that command declares. */
final class ErrorLines {
    private static final int MOST_EDITS = 2;
    private static final int SHORTEST = 4;

    /** picocli quotes the flag that it finds in the place of another's value. It may be misspelt. */
    private static final String SECRET_VALUE = "(--notify|--prometheus|--[\\w-]+(?==\\w+://))=\\S*[^\\s'\".:]";

    private ErrorLines() {}

    static int misuse(ParameterException error) {
        CommandLine command = error.getCommandLine();
        CommandSpec spec = command.getCommandSpec();
        String help = "See '" + spec.qualifiedName() + " --help'.";
        if (error instanceof UnmatchedArgumentException unmatched
                && !unmatched.getUnmatched().isEmpty()) {
            String typed = unmatched.getUnmatched().get(0);
            boolean flag = typed.startsWith("-");
            // A flag's value is left out, as that of kubectl's --token is a secret.
            String word = flag ? typed.split("=", 2)[0] : typed.replaceFirst("(?s)://.*", "://...");
            String what =
                    flag ? "unknown flag" : spec.subcommands().isEmpty() ? "unexpected argument" : "unknown command";
            Set<String> known = (flag ? spec.optionsMap() : spec.subcommands()).keySet();
            Optional<String> guess = nearest(word, known).map(meant -> "Did you mean \"" + meant + "\"?");
            if (word.equals("--dry-run") && spec.name().matches("upgrade|follow")) {
                guess = Optional.of("To simulate it and change nothing, run 'replank plan' with the same target.");
            }
            print(command, what + " \"" + word + "\". " + guess.orElse(help));
        } else {
            String message = messageOf(error).replaceFirst("^Error: ", "").replaceAll(SECRET_VALUE, "$1");
            boolean explained = error.getCause() instanceof TypeConversionException;
            print(command, (message.endsWith(".") ? message : message + ".") + (explained ? "" : " " + help));
        }
        return spec.exitCodeOnInvalidInput();
    }

    /** For a notice or a result. A defect's own message is left out, as it may quote anything. */
    static String summary(Exception error) {
        return isExpected(error)
                ? messageOf(error)
                : "unexpected " + error.getClass().getName();
    }

    private static boolean isExpected(Exception error) {
        return error instanceof BadInput
                || error instanceof ClusterError
                || error instanceof ProviderError
                || error instanceof BackupFailure;
    }

    static int failure(Exception error, CommandLine command) {

        String hint = StackTraces.areShown() ? "" : ". Run it with --verbose to see where.";
        print(command, isExpected(error) ? messageOf(error) : "unexpected " + error + hint);
        StackTraces.of(error).forEach(command.getErr()::println);
        return error instanceof BadInput ? command.getCommandSpec().exitCodeOnInvalidInput() : ExitCode.FAILED;
    }

    private static String messageOf(Exception error) {
        return Objects.requireNonNullElse(error.getMessage(), error.toString());
    }

    private static void print(CommandLine command, String message) {
        command.getErr().println("error: " + PlainText.line(message));
    }

    /** What a mistyped word may have meant. picocli's own guess for a flag looks at its first two letters alone. */
    private static Optional<String> nearest(String typed, Collection<String> known) {
        return known.stream()
                .filter(word -> typed.length() >= SHORTEST && word.length() >= SHORTEST)
                .filter(word -> word.startsWith(typed) || edits(typed, word) <= MOST_EDITS)
                .min(Comparator.comparingInt(word -> edits(typed, word)));
    }

    /** The few known words that are most like this one, those that hold it first. */
    static List<String> closest(String typed, Stream<String> known) {
        return known.sorted(Comparator.comparing((String word) -> !word.contains(typed))
                        .thenComparingInt(word -> edits(typed, word)))
                .limit(3)
                .toList();
    }

    /** The Levenshtein distance. */
    private static int edits(String from, String to) {
        int[] above = IntStream.rangeClosed(0, to.length()).toArray();
        for (int i = 1; i <= from.length(); i++) {
            int[] row = new int[above.length];
            row[0] = i;
            for (int j = 1; j < row.length; j++) {
                int replaced = above[j - 1] + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
                row[j] = Math.min(replaced, Math.min(above[j], row[j - 1]) + 1);
            }
            above = row;
        }
        return above[to.length()];
    }
}
