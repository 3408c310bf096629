package dev.replank.cli.render;

import dev.replank.journal.Journal;
import dev.replank.journal.JournalFile;
import dev.replank.report.Report;
import dev.replank.text.BadInput;
import dev.replank.text.ShellCommand;
import dev.replank.upgrade.RunJournal;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Puts a report on disk. */
public final class ReportFile {
    private ReportFile() {}

    public static void checkWritable(Path file) {
        String fault = whyNotWritable(file);
        if (fault != null) {
            throw refusal(file, fault);
        }
    }

    /** Null if nothing speaks against writing the file. */
    public static @Nullable String whyNotWritable(Path file) {
        Path folder = file.toAbsolutePath().getParent();
        if (folder == null || Files.isDirectory(file)) {
            return "it is a folder";
        } else if (!Files.isDirectory(folder)) {
            return "there is no folder " + folder;
        } else if (file.toString().endsWith(".jsonl")) {
            return "that is the name of a journal";
        }
        return Files.isWritable(Files.exists(file) ? file : folder) ? null : "permission is denied";
    }

    private static BadInput refusal(Path file, String fault) {
        return new BadInput("Cannot write the report to " + file + ": " + fault + ". Name another file.");
    }

    private static void write(Journal journal, Path file, Consumer<String> tell) throws IOException {
        byte[] page = Report.of(journal).getBytes(StandardCharsets.UTF_8);
        OutputStream out = Files.newOutputStream(file);
        try (out) {
            out.write(page);
        } catch (IOException e) {
            // A browser would show half a report as if it were whole.
            if (Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
                Files.delete(file);
            }
            throw e;
        }
        tell.accept("The report is in " + file + ".");
    }

    public static void writeOrRefuse(Journal journal, Path file, Consumer<String> tell) {
        try {
            write(journal, file, tell);
        } catch (IOException e) {
            throw refusal(file, RunJournal.causeOf(e));
        }
    }

    /** Draws every run of an upgrade so far. A failure is printed and not thrown, as the run's own exit code comes first. */
    public static boolean tryWrite(JournalFile journal, Path file, Consumer<String> tell) {
        try {
            write(journal.read(), file, tell);
            return true;
        } catch (IOException e) {
            tell.accept("error: cannot write the report to " + file + " (" + RunJournal.causeOf(e)
                    + "). Try again with "
                    + ShellCommand.of("replank", "report", journal.path().toString(), "-o", "FILE") + ".");
        } catch (RuntimeException e) {
            tell.accept("error: no report was written. " + e.getMessage());
        }
        return false;
    }
}
