package dev.replank.platform.hooks;

import dev.replank.model.Durations;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * One run of an executable, to its end.
 *
 * @param failure as it reads after the hook's name; empty if it exited with 0
 * @param out the last lines of its stdout, as {@code err} is of its stderr
 */
record HookRun(String failure, List<String> out, List<String> err) {
    private static final int LINES_KEPT = 5;
    private static final Duration OUTPUT_CHECK = Duration.ofMillis(200);

    /**
     * What any hook is allowed.
     *
     * @param grace between TERM and KILL
     * @param outputBytes past which a hook is ended before it fills the disk
     */
    record Bounds(Duration grace, long outputBytes) {
        static final Bounds USUAL = new Bounds(Duration.ofSeconds(5), 1L << 30);
    }

    static HookRun of(Path hook, Map<String, String> variables, Duration limit, Bounds bounds)
            throws IOException, InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        try (Capture out = new Capture();
                Capture err = new Capture()) {
            ProcessBuilder builder = new ProcessBuilder(hook.toString())
                    .redirectOutput(out.redirect())
                    .redirectError(err.redirect());
            builder.environment().putAll(variables);
            Process process = builder.start();
            String failure;
            try {
                process.getOutputStream().close();
                out.unlink();
                err.unlink();
                failure = watch(process, out, err, limit, bounds);
            } finally {
                if (process.isAlive()) {
                    ProcessTree.end(process, bounds.grace());
                }
            }
            return new HookRun(failure, out.lastLines(LINES_KEPT), err.lastLines(LINES_KEPT));
        }
    }

    private static String watch(Process process, Capture out, Capture err, Duration limit, Bounds bounds)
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
}
