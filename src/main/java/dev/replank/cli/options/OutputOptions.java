package dev.replank.cli.options;

import com.fasterxml.jackson.databind.JsonNode;
import dev.replank.text.BadInput;
import java.io.PrintWriter;
import java.util.Locale;
import picocli.CommandLine.Option;

/** The choice between text for people and JSON for programs. */
public final class OutputOptions {
    @Option(
            names = {"-o", "--output"},
            paramLabel = "text|json",
            description = "The format of stdout. Default: text.")
    String format = "text";

    public boolean isJson() {
        if (!format.equals("text") && !format.equals("json")) {
            throw new BadInput("\"" + format + "\" is not an output format. Use -o json or -o text.");
        }
        return format.equals("json");
    }

    /** Controls that JSON allows as they are, but that a terminal would obey, are escaped too. */
    public static void print(PrintWriter out, JsonNode json) {
        printEscaped(out, json.toPrettyString());
    }

    /** As {@link #print}, on one line. */
    public static void printLine(PrintWriter out, JsonNode json) {
        printEscaped(out, json.toString());
        out.flush();
    }

    private static void printEscaped(PrintWriter out, String json) {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < json.length(); i++) {
            char c = json.charAt(i);
            text.append(c < 0x7f ? String.valueOf(c) : String.format(Locale.ROOT, "\\u%04x", (int) c));
        }
        out.println(text);
    }
}
