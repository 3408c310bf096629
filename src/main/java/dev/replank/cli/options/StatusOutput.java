package dev.replank.cli.options;

import dev.replank.text.BadInput;
import java.util.Set;
import picocli.CommandLine.Option;

/** The formats of {@code status}, which has one more than other commands. */
public final class StatusOutput {

    @Option(
            names = {"-o", "--output"},
            paramLabel = "text|wide|json",
            description = "wide adds each node's image, kernel and age. Default: text.")
    String format = "text";

    public boolean isJson() {
        if (!Set.of("text", "wide", "json").contains(format)) {
            throw new BadInput(
                    "\"" + format + "\" is not an output format. Use -o json or -o text, or -o wide to see each node.");
        }
        return format.equals("json");
    }

    public boolean isWide() {
        return format.equals("wide");
    }
}
