package dev.replank.cli;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;

/** Writes the shell completion into the given file, for the build. */
public final class Completion {
    private Completion() {}

    public static void main(String[] args) throws IOException {
        try (PrintWriter file = new PrintWriter(Files.newBufferedWriter(Path.of(args[0])))) {
            Main.run(file, file, "completion");
        }
    }
}
