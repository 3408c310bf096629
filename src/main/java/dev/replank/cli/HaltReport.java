package dev.replank.cli;

import dev.replank.model.Durations;
import dev.replank.model.Ending;
import dev.replank.model.Finding;
import dev.replank.model.Halt;
import dev.replank.model.Pod;
import dev.replank.model.ShellCommand;
import dev.replank.model.Wait;
import dev.replank.model.Words;
import dev.replank.rules.Acceptance;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Says why a run stopped short, what stood in its way, and what it left behind. */
final class HaltReport {
    private HaltReport() {}

    /** Prints nothing for a run that did its whole job. */
    static void print(PrintWriter err, Ending ending, String settleCommand) {
        Halt halt = ending.halt();
        if (halt != null) {
            List<String> reason = Terminal.plainLines("Halted: " + halt.reason());
            err.println(reason.get(0));
            reason.stream().skip(1).forEach(line -> err.println("  " + line));
            halt.waits().stream().map(HaltReport::expired).distinct().forEach(err::println);
            halt.waits().stream()
                    .map(Wait::finding)
                    .filter(Objects::nonNull)
                    .distinct()
                    .forEach(finding -> {
                        lines(finding).forEach(err::println);
                        if (finding.blocks() && finding.code().acceptable()) {
                            err.println("  To go ahead anyway, add: --accept "
                                    + ShellCommand.quote(Acceptance.tokenFor(finding)));
                        }
                    });
        }
        if (!ending.released().isEmpty()) {
            err.println("Left released, with no ReplicaSet in charge: "
                    + Words.count(ending.released().size(), "pod") + ".");
            for (Pod pod : ending.released()) {
                err.println("  " + Terminal.plain(pod.ref() + " on " + pod.node()));
            }
            err.println("  To settle this, run: " + Terminal.plain(settleCommand));
        }
    }

    /** The object, the cause and the way out, a line each. */
    static List<String> lines(Finding finding) {
        List<String> lines = new ArrayList<>();
        lines.add(Terminal.plain(
                (finding.blocks() ? "Blocked: " : "Warning: ") + finding.object() + " (" + finding.code() + ")."));
        Terminal.plainLines(finding.message() + "\n" + finding.fix()).forEach(line -> lines.add("  " + line));
        return lines;
    }

    private static String expired(Wait wait) {
        String limit = wait.limit().equals(Wait.UNLIMITED) ? "" : " (limit " + Durations.format(wait.limit()) + ")";
        return "  " + Terminal.plain(WaitNotices.sentence("Waited", wait) + limit);
    }
}
