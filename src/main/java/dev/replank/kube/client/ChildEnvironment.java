package dev.replank.kube.client;

import java.io.IOException;
import java.util.Set;

/** Keeps the variables that hold replank's own secrets from the programs that it starts. */
public final class ChildEnvironment {
    private static final Set<String> SECRET = Set.of("REPLANK_NOTIFY", "REPLANK_PROMETHEUS");

    private ChildEnvironment() {}

    public static Process start(ProcessBuilder program) throws IOException {
        SECRET.forEach(program.environment()::remove);
        return program.start();
    }
}
