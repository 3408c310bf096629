package dev.replank.cli;

import dev.replank.cli.render.ExitCode;
import dev.replank.cluster.Invocation;
import dev.replank.cluster.Node;
import dev.replank.cluster.Selector;
import dev.replank.kube.client.Connection;
import dev.replank.kube.client.DaemonThreads;
import dev.replank.rules.FindingCode;
import dev.replank.rules.Pools;
import dev.replank.text.BadInput;
import dev.replank.text.Durations;
import dev.replank.upgrade.NodeSelection;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/**
 * Says what the last word of a command line could become, for {@code completion.sh} and for kubectl, in Cobra's protocol. The label
 * of a flag's value, such as {@code POOL} or {@code text|json}, decides what is offered for it.
 */
final class Completer {
    static final String VERB = "__complete";

    private static final String OFFER_FILES = ":0";
    private static final String OFFER_NO_FILES = ":4";
    private static final Duration PLUGIN_STOP = Duration.ofMillis(300);

    /** What no shell would expand or split. Other names are left out, as kubectl's own script may evaluate them. */
    private static final Pattern PLAIN_WORD = Pattern.compile("[-\\w][-\\w.,:/@+=]*");

    private static final Pattern VARIABLE = Pattern.compile("^~(?=/)|\\$\\{?(\\w+)}?");

    private final Map<String, String> environment;
    private CommandSpec command;

    /** The last value of each flag, by its longest name. */
    private final Map<String, String> given = new HashMap<>();

    private Completer(CommandSpec root, Map<String, String> environment) {
        this.environment = environment;
        command = root;
    }

    /** The words are those after {@code replank}, as typed. The last is the one to complete, and may be empty. */
    static int print(PrintWriter out, List<String> typed, Map<String, String> environment) {
        List<String> words = new ArrayList<>(
                typed.stream().map(word -> word.replaceAll("[\"'\\\\]", "")).toList());
        String last = words.isEmpty() ? "" : words.remove(words.size() - 1);
        CommandSpec root = Main.parser(out, out, words.toArray(String[]::new)).getCommandSpec();
        List<String> candidates = new Completer(root, environment).complete(words, last);
        if (candidates != null) {
            candidates.stream().filter(PLAIN_WORD.asMatchPredicate()).distinct().forEach(out::println);
        }
        out.println(candidates == null ? OFFER_FILES : OFFER_NO_FILES);
        return ExitCode.DONE;
    }

    /** Null where a file's name fits. picocli is not asked to parse the line, since it would stop at the first mistake. */
    private @Nullable List<String> complete(List<String> before, String last) {
        OptionSpec awaiting = null;
        for (String word : before) {
            String[] parts = word.split("=", 2);
            OptionSpec flag = command.optionsMap().get(parts[0]);
            CommandLine child = command.subcommands().get(word);
            if (awaiting != null) {
                given.put(awaiting.longestName(), word);
                awaiting = null;
            } else if (word.equals("--")) {
                return null;
            } else if (flag != null && parts.length == 2) {
                given.put(flag.longestName(), parts[1]);
            } else if (flag != null && flag.arity().min() > 0) {
                awaiting = flag;
            } else if (child != null) {
                command = child.getCommandSpec();
            }
        }
        String[] parts = last.split("=", 2);
        if (awaiting != null) {
            return valuesOf(awaiting, last);
        }
        if (last.startsWith("-") && parts.length == 2) {
            OptionSpec flag = command.optionsMap().get(parts[0]);
            return flag == null ? List.of() : valuesOf(flag, parts[1]);
        }
        if (!last.startsWith("-") && !command.positionalParameters().isEmpty()) {
            return valuesOf(command.positionalParameters().get(0), last);
        }
        Stream<String> names = last.startsWith("-") || command.subcommands().isEmpty()
                ? command.options().stream().filter(flag -> !flag.hidden()).flatMap(flag -> Stream.of(flag.names()))
                : Stream.concat(
                        command.subcommands().keySet().stream(),
                        before.isEmpty() ? Main.VERBS.stream() : Stream.empty());
        return names.filter(name -> name.startsWith(last)).toList();
    }

    private @Nullable List<String> valuesOf(ArgSpec argument, String typed) {
        String label = argument.paramLabel();
        if (label.matches("FILE|DIR|.*JOURNAL")) {
            return null;
        }
        boolean isList = !argument.splitRegex().isEmpty() || label.endsWith(",...");
        String earlier = isList ? typed.substring(0, typed.lastIndexOf(',') + 1) : "";
        Stream<String> values = switch (label) {
            case "CONTEXT", "CONTEXT,..." -> inTime(() -> Connection.contexts(kubeconfig()));
            case "NODE" -> inTime(this::nodes).map(Node::name);
            case "POOL" -> inTime(this::nodes).map(new Pools(given.getOrDefault("--pool-label", ""), true)::groupOf);
            case "CODE" -> Stream.of(FindingCode.values()).map(FindingCode::toString);
            case "CODE[:NS/NAME]" ->
                Stream.of(FindingCode.values())
                        .filter(code -> code.acceptable() || code.isAboutBudgets())
                        .map(FindingCode::toString);
            default -> choicesOf(argument);
        };
        return values.map(value -> earlier + value)
                .filter(value -> value.startsWith(typed))
                .toList();
    }

    private static Stream<String> choicesOf(ArgSpec argument) {
        if (argument.paramLabel().matches("[-a-z|]+")) {
            return Stream.of(argument.paramLabel().split("\\|", -1));
        }
        Iterable<String> listed = argument.completionCandidates();
        return listed == null ? Stream.empty() : StreamSupport.stream(listed.spliterator(), false);
    }

    private List<Node> nodes() {
        // With --contexts or --from, the current context is not the cluster that is meant.
        if (given.containsKey("--contexts") || given.containsKey("--from")) {
            return List.of();
        }
        try (Connection connection = Connection.untried(kubeconfig(), value("--context"), Invocation.NONE)) {
            return new NodeSelection(List.of(), Selector.EVERYTHING).find(connection, NodeSelection.DEFAULT_CHUNK_SIZE);
        }
    }

    private @Nullable Path kubeconfig() {
        String file = value("--kubeconfig");
        return file == null ? null : Path.of(file);
    }

    /** The shell has expanded nothing yet. A variable that it does not export stays as typed, and so names no cluster. */
    private @Nullable String value(String flag) {
        String value = VARIABLE.matcher(given.getOrDefault(flag, "")).replaceAll(variable -> {
            String name = Objects.requireNonNullElse(variable.group(1), "HOME");
            return Matcher.quoteReplacement(environment.getOrDefault(name, variable.group()));
        });
        return value.isEmpty() ? null : value;
    }

    /** Nothing, if the reading fails or is slow. */
    private <T> Stream<T> inTime(Callable<List<T>> reading) {
        FutureTask<List<T>> task = new FutureTask<>(reading);
        Thread reader = new DaemonThreads("completion").start(task);
        try {
            try {
                Duration patience = Durations.parse(environment.getOrDefault("REPLANK_COMPLETION_TIMEOUT", "3s"));
                return task.get(patience.toMillis(), TimeUnit.MILLISECONDS).stream();
            } finally {
                // The reader stops a credential plugin on its way out.
                reader.interrupt();
                reader.join(PLUGIN_STOP.toMillis());
            }
        } catch (ExecutionException | TimeoutException | InterruptedException | BadInput silent) {
            return Stream.empty();
        }
    }
}
