package dev.replank.cli.render;

import dev.replank.text.PlainText;
import java.io.BufferedReader;
import java.io.Console;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** What the user's terminal can do. */
public final class Terminal {

    private static final BufferedReader INPUT =
            new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));

    private Terminal() {}

    /** Whether both stdin and stdout are a terminal. */
    @SuppressWarnings("SystemConsoleNull") // Runtimes before and after Java 22 are both handled.
    public static boolean interactive() {
        Console console = System.console();
        try {
            // From Java 22 there may be a console without a terminal, and this method tells them apart.
            return console != null
                    && (boolean) Console.class.getMethod("isTerminal").invoke(console);
        } catch (ReflectiveOperationException beforeJava22) {
            return true;
        }
    }

    /** Whether there is a user to ask, wherever the output goes. */
    public static boolean isOnStdin() {
        return isOn(0);
    }

    /** Asks the shell, as Java only says whether stdin and stdout are both a terminal. */
    private static boolean isOn(int descriptor) {
        try {
            ProcessBuilder test = new ProcessBuilder("sh", "-c", "test -t " + descriptor).inheritIO();
            return test.start().onExit().join().exitValue() == 0;
        } catch (IOException noShell) {
            return interactive();
        }
    }

    /** Whether this is the process's own stderr, and the terminal, if there is one, can move its cursor. */
    @SuppressWarnings("ReferenceEquality") // No other writer is known to reach the terminal.
    static boolean mayRedraw(PrintWriter err) {
        return err == StandardStreams.ERR
                && !List.of("", "dumb").contains(System.getenv().getOrDefault("TERM", ""));
    }

    public static boolean colours() {
        return System.getenv().getOrDefault("NO_COLOR", "").isEmpty()
                && !"dumb".equals(System.getenv("TERM"))
                && interactive();
    }

    /** Asks the user. Anything but yes is no. */
    public static boolean ask(PrintWriter err, String question) {
        String prompt = PlainText.line(question) + " [y/N] ";
        StandardStreams.drain();
        try {
            // If stderr is a file or a pipe, the user might never see the question there, so it goes to the terminal.
            if (isOn(2)) {
                err.print(prompt);
                err.flush();
            } else {
                Files.writeString(Path.of("/dev/tty"), prompt, StandardOpenOption.WRITE);
            }
            String answer = INPUT.readLine();
            return answer != null && Set.of("y", "yes").contains(answer.strip().toLowerCase(Locale.ROOT));
        } catch (IOException unreadable) {
            return false;
        }
    }
}
