package dev.replank.cli.options;

import dev.replank.text.BadInput;
import dev.replank.text.Globs;
import dev.replank.text.ShellCommand;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code --contexts}: which clusters a command is for, and what the other flags mean for each. */
@SuppressWarnings("NullAway.Init") // picocli sets the annotated fields.
public final class FleetOptions {
    private static final String PLACEHOLDER = "{context}";

    /** Each with the reason why no fleet can take it. */
    private static final Map<String, String> REFUSED = Map.of(
            "--from", "plans a dump and reads no cluster",
            "--commands", "lists the commands of one cluster",
            "--green-address", "names the spare machines of one cluster",
            "--watch", "follows one run");

    /** No two clusters can share the value of one of these. */
    private static final List<String> OF_ONE_CLUSTER = List.of("--cluster-name", "--out", "--plan", "--report");

    /** These name a file that is read once for each context. */
    private static final List<String> READ_BY_EACH = List.of("--filename", "--kubeconfig");

    /** These are neither paths nor URLs, and so take a context's name as it is. */
    private static final Set<String> VERBATIM = Set.of("--cluster-name", "--gate-query", "--gate-alerts");

    @Spec(Spec.Target.MIXEE)
    CommandSpec command;

    @Option(
            names = "--contexts",
            paramLabel = "CONTEXT,...",
            description = "Run for each of these contexts, in the order given. Takes globs. {context} in another "
                    + "flag's value stands for the context's name.")
    List<String> lists = new ArrayList<>();

    public boolean isGiven() {
        return !lists.isEmpty();
    }

    /** Throws {@link BadInput} for a flag that cannot serve several clusters. */
    public void checkOtherFlags() {
        REFUSED.forEach((flag, reason) -> {
            if (given(flag) != null) {
                throw new BadInput(flag + " " + reason + ", so it cannot go with --contexts. Use --context.");
            }
        });
        if ("request".equals(given("--output"))) {
            throw new BadInput("-o request prints one manifest, so it cannot go with --contexts. Use --context.");
        }
        for (String flag : OF_ONE_CLUSTER) {
            if (isShared(flag)) {
                throw new BadInput(flag + " is for one cluster. With --contexts, put " + PLACEHOLDER
                        + " in its value, which stands for each context's name.");
            }
        }
        for (String flag : READ_BY_EACH) {
            String file = Objects.requireNonNullElse(given(flag), "");
            Path path = Path.of(file);
            if (file.equals(SpecFile.STDIN)
                    || (Files.exists(path) && !Files.isRegularFile(path) && !Files.isDirectory(path))) {
                throw new BadInput(
                        flag + " is read once for each context, which a pipe does not allow. Give it a file.");
            }
        }
    }

    public boolean isGiven(String flag) {
        return given(flag) != null;
    }

    /** Whether the flag is given, with one value for all contexts. */
    public boolean isShared(String flag) {
        String value = given(flag);
        return value != null && !value.contains(PLACEHOLDER);
    }

    /**
     * The contexts that the globs match, each at the first glob that does. One that is named in full has that place instead, so that
     * {@code *,prod} ends with prod. Throws {@link BadInput} for a glob that matches nothing.
     */
    public List<String> choose(List<String> known, ShellCommand listing) {
        List<String> globs = lists.stream()
                .flatMap(list -> Stream.of(list.split(",", -1)))
                .map(String::strip)
                .toList();
        Set<String> chosen = new LinkedHashSet<>();
        for (String glob : globs) {
            if (glob.isEmpty()) {
                throw new BadInput("--contexts has an empty entry. Give names or globs, with commas between.");
            }
            List<String> matches = known.contains(glob)
                    ? List.of(glob)
                    : known.stream().filter(Globs.of(glob).asMatchPredicate()).toList();
            if (matches.isEmpty()) {
                throw new BadInput("--contexts \"" + glob + "\" matches no context. See " + listing + ".");
            }
            matches.stream()
                    .filter(name -> name.equals(glob) || !globs.contains(name))
                    .forEach(chosen::add);
        }
        checkApart(chosen);
        return List.copyOf(chosen);
    }

    /** The command line of one context. */
    public List<String> argumentsFor(String context) {
        List<String> words = new ArrayList<>();
        String previous = "";
        for (String word : command.commandLine().getParseResult().originalArgs()) {
            String flag = word.startsWith("--") ? word.split("=", 2)[0] : previous;
            words.add(word.replace(PLACEHOLDER, VERBATIM.contains(flag) ? context : fileName(context)));
            previous = word;
        }
        words.removeIf("--"::equals);
        words.add("--context=" + context);
        if (given("--hooks") != null && given("--hooks-use-context") == null) {
            words.add("--hooks-use-context");
        }
        return words;
    }

    /** A context's name as one harmless part of a path or a URL. An ARN has colons and a slash. */
    public static String fileName(String context) {
        return context.replaceAll("^[-.]|[^-\\w.]", "_");
    }

    private void checkApart(Set<String> contexts) {
        if (command.commandLine().getParseResult().originalArgs().stream()
                .noneMatch(word -> word.contains(PLACEHOLDER))) {
            return;
        }
        Map<String, String> byFileName = new HashMap<>();
        for (String context : contexts) {
            String other = byFileName.put(fileName(context), context);
            if (other != null) {
                throw new BadInput(PLACEHOLDER + " would be " + fileName(context) + " for both context " + other
                        + " and context " + context + ". Rename one of them.");
            }
        }
    }

    /** The flag's value as text; null if the command has no such flag, or it is not given. */
    private @Nullable String given(String flag) {
        OptionSpec option = command.findOption(flag);
        Object value = option == null ? null : option.getValue();
        // picocli does not count a flag with a parameterConsumer as matched.
        boolean given = value instanceof List<?> values
                ? !values.isEmpty()
                : command.commandLine().getParseResult().hasMatchedOption(flag);
        return given ? String.valueOf(value) : null;
    }
}
