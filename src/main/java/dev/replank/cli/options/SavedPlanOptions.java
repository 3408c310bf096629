package dev.replank.cli.options;

import dev.replank.api.ResourceField;
import dev.replank.api.UpgradeSpec;
import dev.replank.text.BadInput;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The flag that runs a saved plan. */
@SuppressWarnings("NullAway.Init") // picocli sets the annotated fields.
public final class SavedPlanOptions {
    /** These change the request without setting a field of their own name. */
    private static final Set<String> ALSO_OF_THE_REQUEST =
            Set.of("--filename", "--no-probes", "--no-gates", "--drainer");

    @Spec(Spec.Target.MIXEE)
    CommandSpec command;

    @Option(
            names = "--plan",
            paramLabel = "FILE",
            description = "Run the plan that plan --out saved. Exits 3 on another cluster, or if there is harm that "
                    + "the saved plan did not show.")
    @Nullable
    String file;

    /** Null without the flag. Throws {@link BadInput} for a flag beside it that would change the request. */
    public @Nullable PlanFile read() {
        if (file == null) {
            return null;
        }
        List<String> refused = command.commandLine().getParseResult().matchedOptions().stream()
                .filter(option -> Stream.of(option.names()).anyMatch(SavedPlanOptions::changesRequest))
                .map(option -> option.names()[0])
                .distinct()
                .toList();
        if (!refused.isEmpty()) {
            throw new BadInput("--plan runs exactly the saved request, which " + String.join(" and ", refused)
                    + " would change. Give such flags to replank plan --out, and not here.");
        }
        return PlanFile.read(file);
    }

    /** The saved request, with the queries that only {@code --probe} can give back. */
    public UpgradeSpec request(PlanFile saved) {
        return saved.plan().requestWith(command.findOption("--probe").getValue());
    }

    static boolean changesRequest(String flag) {
        return ALSO_OF_THE_REQUEST.contains(flag)
                || (!flag.equals("--probe") && ResourceField.setBy(flag).isPresent());
    }
}
