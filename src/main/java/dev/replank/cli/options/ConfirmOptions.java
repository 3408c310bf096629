package dev.replank.cli.options;

import dev.replank.cli.render.ExitCode;
import dev.replank.cli.render.Terminal;
import java.io.PrintWriter;
import picocli.CommandLine.Option;

/** {@code --yes}, and the question that it answers. */
public final class ConfirmOptions {
    @Option(
            names = {"-y", "--yes"},
            description = "Do not ask for confirmation. With no terminal and no --yes, nothing is changed.")
    boolean yes;

    private boolean agreed;

    /** The user has said yes to a question that covers this one. */
    public void agree() {
        agreed = true;
    }

    /** Whether there can be an answer, from the flag or from a terminal. */
    public boolean isAnswerable() {
        return yes || agreed || Terminal.isOnStdin();
    }

    /** Returns {@link ExitCode#DONE} for a yes. Otherwise it says that nothing was changed, and returns the code to exit with. */
    public int ask(PrintWriter err, String question) {
        if (!isAnswerable()) {
            err.println("Nothing was changed. To go ahead without a terminal, add --yes.");
            return ExitCode.USAGE;
        }
        if (!yes && !agreed && !Terminal.ask(err, question)) {
            err.println("Nothing was changed.");
            return ExitCode.BLOCKED;
        }
        return ExitCode.DONE;
    }
}
