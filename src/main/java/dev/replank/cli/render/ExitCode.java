package dev.replank.cli.render;

import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** The exit codes that users script against. */
public final class ExitCode {
    /** Done, or nothing to do. */
    public static final int DONE = 0;

    /** Failed or halted part-way; the cluster is safe, and the same command resumes. */
    public static final int FAILED = 1;

    /** Bad usage or input. */
    public static final int USAGE = 2;

    /** Blocked, with no node or pod changed. */
    public static final int BLOCKED = 3;

    /** Paused, or waiting for the user. */
    public static final int PAUSED = 4;

    private static final List<Integer> BEST_FIRST = List.of(DONE, PAUSED, BLOCKED, FAILED, USAGE);

    private ExitCode() {}

    /** A command that could not do its job is worse than one that found a blocker. */
    public static int worst(Stream<Integer> codes) {
        return codes.max(Comparator.comparingInt(BEST_FIRST::indexOf)).orElse(DONE);
    }
}
