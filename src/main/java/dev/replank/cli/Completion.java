package dev.replank.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import picocli.AutoComplete;

/** Writes the shell completion into the given file, for the build. */
public final class Completion {
    private Completion() {}

    public static void main(String[] args) throws IOException {
        Files.writeString(Path.of(args[0]), AutoComplete.bash("replank", Main.everyCommand()));
    }
}
