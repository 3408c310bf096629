package dev.replank.provider.support;

import dev.replank.kube.LeaseFence;
import dev.replank.kube.client.ChildEnvironment;
import dev.replank.kube.client.Moment;
import dev.replank.provider.ProviderError;
import dev.replank.text.Durations;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One run of an executable, to its end.
 *
 * @param failure as it reads after the program's name; empty if it exited with 0
 * @param exitCode -1 if it had to be ended, and -2 if it never ran
 * @param out the last lines of its stdout, as {@code err} is of its stderr
 */
public record ProcessRun(String failure, int exitCode, List<String> out, List<String> err) {
    private static final Logger LOG = LoggerFactory.getLogger(ProcessRun.class);
    private static final int ENDED = -1;
    static final int NOT_RUN = -2;
    private static final int LONGEST_LINE = 300;
    private static final Pattern COLOUR = Pattern.compile("\\e\\[[0-9;]*m");
    private static final Pattern CONTROL = Pattern.compile("\\p{Cc}");
    private static final int LINES_KEPT = 5;
    private static final Duration OUTPUT_CHECK = Duration.ofMillis(200);

    /**
     * What any program is allowed.
     *
     * @param grace between TERM and KILL
     * @param outputBytes past which a program is ended before it fills the disk
     */
    public record Bounds(Duration grace, long outputBytes) {
        public static final Bounds USUAL = new Bounds(Duration.ofSeconds(5), 1L << 30);
    }

    /** Runs the command with a short input. Its stdout is kept here, unless the command sends it to a file. */
    public static ProcessRun of(ProcessBuilder command, String input, Duration limit, Bounds bounds)
            throws IOException, InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        LeaseFence.beforeChange();
        try (OutputCapture out = new OutputCapture();
                OutputCapture err = new OutputCapture()) {
            if (command.redirectOutput().equals(ProcessBuilder.Redirect.PIPE)) {
                command.redirectOutput(out.redirect());
            }
            Process process = ChildEnvironment.start(command.redirectError(err.redirect()));
            // The arguments may hold a secret, so the process id is what tells two runs apart.
            String name = new File(command.command().get(0)).getName() + " (pid " + process.pid() + ")";
            Moment began = Moment.now();
            LOG.debug("run {}", name);
            String failure;
            int exitCode;
            try {
                feed(process, input);
                out.unlink();
                err.unlink();
                failure = watch(process, out, err, limit, bounds);
                exitCode = process.isAlive() ? ENDED : process.exitValue();
            } finally {
                String end = process.isAlive() ? "stopped" : "exit " + process.exitValue();
                LOG.debug("run {}: {} in {}ms", name, end, began.ageMillis());
                if (process.isAlive()) {
                    ProcessTree.end(process, bounds.grace());
                }
            }
            return new ProcessRun(failure, exitCode, out.lastLines(LINES_KEPT), err.lastLines(LINES_KEPT));
        }
    }

    public boolean wasEnded() {
        return exitCode == ENDED;
    }

    /** The failure and the output, as one line for the terminal. */
    public String describe() {
        return output().isEmpty() ? failure + "; it printed nothing" : failure + ": " + output();
    }

    /** The failure of the program that is so called, with its output kept apart. */
    public ProviderError error(String program) {
        return ProviderError.terminal(program + " " + (output().isEmpty() ? describe() : failure), output());
    }

    /** The last lines that it printed, as one line of plain text. */
    public String output() {
        return Stream.concat(out.stream(), err.stream())
                .map(line ->
                        CONTROL.matcher(COLOUR.matcher(line).replaceAll("")).replaceAll(" "))
                .map(ProcessRun::shortened)
                .collect(Collectors.joining(" | "));
    }

    /** A wrapped error says what failed at its start, and why at its end. */
    private static String shortened(String line) {
        int half = LONGEST_LINE / 2;
        return line.length() > LONGEST_LINE
                ? line.substring(0, half) + "..." + line.substring(line.length() - half)
                : line;
    }

    private static void feed(Process process, String input) {
        try (var stdin = process.getOutputStream()) {
            stdin.write(input.getBytes(StandardCharsets.UTF_8));
        } catch (IOException ignored) {
            // It has ended without reading, and its exit code says why.
        }
    }

    private static String watch(Process process, OutputCapture out, OutputCapture err, Duration limit, Bounds bounds)
            throws IOException, InterruptedException {
        long began = System.nanoTime();
        Duration left = limit;
        while (!process.waitFor(Collections.min(List.of(left, OUTPUT_CHECK)).toNanos(), TimeUnit.NANOSECONDS)) {
            left = limit.minusNanos(System.nanoTime() - began);
            if (left.isNegative()) {
                return "was still running after " + Durations.format(limit) + ", and was ended";
            }
            if (out.size() + err.size() > bounds.outputBytes()) {
                return "printed more than " + (bounds.outputBytes() >> 20) + " MiB, and was ended";
            }
        }
        return process.exitValue() == 0 ? "" : "exited with code " + process.exitValue();
    }

    /** The answer on its last line. Throws {@link ProviderError} if it failed, or said anything else. */
    public boolean yesOrNo(String title) {
        if (!failure.isEmpty()) {
            // A mirror's address may hold a password.
            throw ProviderError.terminal(title + " " + describe().replaceAll("[^\\s/]+@", ""));
        }
        String last = out.isEmpty() ? "" : out.get(out.size() - 1).strip();
        if (!last.equals("yes") && !last.equals("no")) {
            throw ProviderError.terminal(title + " printed neither yes nor no as its last line");
        }
        return last.equals("yes");
    }
}
