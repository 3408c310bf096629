package dev.replank.cli;

import dev.replank.cli.render.ExitCode;
import dev.replank.cli.render.ReportFile;
import dev.replank.journal.Journal;
import dev.replank.journal.Journals;
import dev.replank.report.Report;
import dev.replank.text.BadInput;
import dev.replank.upgrade.RunJournal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "report",
        description = {
            "Write the report of an upgrade as one HTML file, from its journal.",
            "It needs no cluster, and works during a run and after a halt or a crash."
        },
        exitCodeList = {"0:The report was written, however the upgrade went.", "2:Bad usage or input."},
        footer = {
            "  replank report                      The latest upgrade from this machine",
            "  replank report run.jsonl -o run.html"
        })
final class ReportCommand extends Subcommand {
    @Parameters(
            arity = "0..1",
            paramLabel = "UPGRADE|JOURNAL",
            description = "An upgrade's name or a journal's file. Default: the latest.")
    String which = "";

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "Where to write the report, or - for stdout. Default: replank-report.html.")
    Path output = Path.of("replank-report.html");

    @Override
    public Integer call() {
        Journal journal = read();
        if (output.toString().equals("-")) {
            out().print(Report.of(journal));
        } else {
            ReportFile.checkWritable(output);
            ReportFile.writeOrRefuse(journal, output, this::tell);
            if (output.toString().matches("json|yaml|text|wide|html|markdown")) {
                tell("Warning: -o names the report's file here, not a format, so \"" + output
                        + "\" holds HTML. For JSON, use replank status -o json, or read the journal in "
                        + RunJournal.journals().folder() + ".");
            }
        }
        return ExitCode.DONE;
    }

    private Journal read() {
        Journals journals = RunJournal.journals();
        try {
            Path file = find(journals);
            if (Files.exists(output) && Files.isSameFile(file, output)) {
                throw new BadInput(
                        "The report would overwrite its own journal, " + file + ". Name another file with -o.");
            }
            Journal journal = Journal.read(file);
            if (!journal.hasRun()) {
                throw new BadInput(
                        file + " is not a journal, as it records no run. Journals are in " + journals.folder() + ".");
            }
            return journal;
        } catch (IOException e) {
            throw new BadInput("Cannot read the journal "
                    + (which.isEmpty() ? "in " + journals.folder() : which) + ": " + RunJournal.causeOf(e)
                    + ". Name another.");
        }
    }

    private Path find(Journals journals) throws IOException {
        if (Files.isRegularFile(Path.of(which))) {
            return Path.of(which);
        }
        String missing =
                which.isEmpty() ? "There is no journal" : which + " is neither a file nor an upgrade with a journal";
        String hint = "A journal is kept on the machine where the upgrade ran: copy it here, and name the file.";
        return journals.latest(which)
                .orElseThrow(() -> new BadInput(missing + " in " + journals.folder() + ". " + hint));
    }
}
