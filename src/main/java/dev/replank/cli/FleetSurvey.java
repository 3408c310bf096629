package dev.replank.cli;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.cli.options.OutputOptions;
import dev.replank.cli.render.FleetRow;
import dev.replank.cli.render.PlanMarkdown;
import dev.replank.text.PlainText;
import java.io.PrintWriter;
import java.util.List;

/** Runs a command that only reads on several clusters side by side, and prints one table or one JSON document. */
record FleetSurvey(List<FleetMember> members, PrintWriter out, PrintWriter err) {
    /** For commands that mostly wait for an API server. */
    static final int READS_AT_ONCE = 8;

    /** A plan holds a whole cluster in memory, and keeps a core busy. */
    static final int PLANS_AT_ONCE = 4;

    /** The format is a value of {@code -o} that the command has accepted. */
    int run(int atOnce, String format) {
        FleetMember.sideBySide(atOnce, members, FleetMember::run);
        switch (format) {
            case "json" -> OutputOptions.print(out, json());
            case "markdown" -> printMarkdown();
            default -> printText(format.equals("wide"));
        }
        members.forEach(member -> member.stderr()
                .lines()
                .forEach(line -> err.println(PlainText.line("Context " + member.context + ": ") + line)));
        return FleetMember.worst(members);
    }

    private void printText(boolean everyDetail) {
        FleetRow.print(out, FleetMember.rows(members));
        for (FleetMember member : members) {
            if (!member.failed() && (everyDetail || member.row().needsDetail())) {
                out.println();
                member.printHeading(out, "");
                out.print(member.stdout());
            }
        }
    }

    private void printMarkdown() {
        FleetRow.printMarkdown(out, FleetMember.rows(members));
        for (FleetMember member : members) {
            if (!member.failed()) {
                new PlanMarkdown(out).printContext(member.context);
                out.print(member.stdout());
            }
        }
    }

    private ObjectNode json() {
        ObjectMapper mapper = new ObjectMapper();
        ObjectNode document = mapper.createObjectNode();
        ArrayNode entries = document.putArray("contexts");
        for (FleetMember member : members) {
            ObjectNode entry =
                    entries.addObject().put("context", member.context).put("exitCode", member.exitCode());
            if (member.failed()) {
                entry.put("error", member.row().note());
                continue;
            }
            try {
                entry.setAll(mapper.readValue(member.stdout(), ObjectNode.class));
            } catch (JsonProcessingException e) {
                throw new IllegalStateException("the output for context " + member.context + " is not JSON", e);
            }
        }
        return document;
    }
}
