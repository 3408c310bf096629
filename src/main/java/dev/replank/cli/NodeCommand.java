package dev.replank.cli;

import dev.replank.cli.render.ExitCode;
import dev.replank.cluster.Node;
import dev.replank.cluster.Selector;
import dev.replank.engine.Outcome;
import dev.replank.kube.Writer;
import dev.replank.kube.client.Connection;
import dev.replank.text.BadInput;
import dev.replank.text.PlainText;
import dev.replank.upgrade.NodeSelection;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Stack;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.IParameterPreprocessor;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** A drop-in for one of kubectl's commands on nodes. Like kubectl, it exits 1 for bad usage too. */
@Command(
        exitCodeOnInvalidInput = ExitCode.FAILED,
        exitCodeList = {"0:Done.", "1:Anything else, bad usage included, as with kubectl."})
abstract class NodeCommand extends ClusterCommand {
    private static final Pattern ARGUMENT = Pattern.compile("(?:(?i:no|nodes?)/)?([A-Za-z0-9][-\\w.]*)");

    @Parameters(paramLabel = "NODE", description = "A node's name, or node/NAME.")
    List<String> arguments = new ArrayList<>();

    @Option(
            names = {"-l", "--selector"},
            paramLabel = "SELECTOR",
            description = "Choose the nodes by label instead of by name.")
    Selector selector = Selector.EVERYTHING;

    @Option(
            names = "--dry-run",
            arity = "0..1",
            paramLabel = "none|client|server",
            preprocessor = DryRun.ValueAfterEquals.class,
            description = "Change nothing. client, which --dry-run alone means, prints what would be done; server "
                    + "also has the API server check each request. Default: none.")
    DryRun dryRun = DryRun.NONE;

    /** Nodes have no namespace, but kubectl takes the flag, and aliases pass it. */
    @Option(
            names = {"-n", "--namespace"},
            hidden = true)
    @Nullable
    String namespace;

    /** Whether all of it was done. */
    abstract boolean run(Connection connection, NodeSelection selection);

    @Override
    public Integer call() {
        // An empty selector, as from an unset shell variable, must not mean every node.
        boolean byLabel = !selector.equals(Selector.EVERYTHING);
        if (arguments.isEmpty() && !byLabel) {
            throw new BadInput("no node was named. Give one or more names, or a selector with -l.");
        }
        if (!arguments.isEmpty() && byLabel) {
            throw new BadInput("cannot specify both a node name and a --selector option");
        }
        var selection = new NodeSelection(
                arguments.stream().map(NodeCommand::nameIn).distinct().toList(), selector);
        try (Connection connection = connect()) {
            return run(connection, selection) ? ExitCode.DONE : ExitCode.FAILED;
        } catch (NodeSelection.UnknownNode e) {
            err().println(e.getMessage());
            return ExitCode.FAILED;
        }
    }

    /** Sets or removes each cordon, going on after a failure, and returns whether there was none. */
    final boolean setCordons(Connection connection, Iterable<Node> chosen, boolean cordoned) {
        Writer writer = new Writer(connection, dryRun == DryRun.SERVER);
        String verb = cordoned ? "cordon" : "uncordon";
        boolean all = true;
        for (Node node : chosen) {
            boolean already = node.cordoned() == cordoned;
            Outcome outcome = already || dryRun == DryRun.CLIENT ? Outcome.DONE : writer.cordon(node, cordoned);
            if (outcome.is(Outcome.Result.DONE)) {
                out().println(dryRun.mark("node/" + node.name() + (already ? " already " : " ") + verb + "ed"));
            } else {
                tell("error: unable to " + verb + " node \"" + node.name() + "\": " + outcome.detail());
                all = false;
            }
        }
        return all;
    }

    private static String nameIn(String argument) {
        Matcher parts = ARGUMENT.matcher(argument);
        if (!parts.matches()) {
            throw new BadInput("\"" + argument + "\" does not name a node. Write NAME or node/NAME.");
        }
        return parts.group(1);
    }

    @Command(
            name = "cordon",
            description = "Mark nodes as unschedulable, as kubectl cordon does.",
            footer = {"  replank cordon node-1", "  replank cordon -l pool=old --dry-run=client"})
    static final class Cordon extends NodeCommand {
        @Override
        boolean run(Connection connection, NodeSelection selection) {
            return setCordons(connection, selection.find(connection, NodeSelection.DEFAULT_CHUNK_SIZE), true);
        }
    }

    @Command(
            name = "uncordon",
            description = "Mark nodes as schedulable, as kubectl uncordon does.",
            footer = {"  replank uncordon node-1", "  replank uncordon -l pool=old --dry-run=client"})
    static final class Uncordon extends NodeCommand {
        @Override
        boolean run(Connection connection, NodeSelection selection) {
            return setCordons(connection, selection.find(connection, NodeSelection.DEFAULT_CHUNK_SIZE), false);
        }
    }

    /** kubectl's {@code --dry-run}. */
    enum DryRun {
        NONE,
        CLIENT,
        SERVER;

        static DryRun parse(String text) {
            return switch (text) {
                case "none", "false" -> NONE;
                case "client", "true" -> CLIENT;
                case "server" -> SERVER;
                default -> throw new BadInput("\"" + text + "\" is not a kind of dry run. Use none, client or server.");
            };
        }

        /** A line of output, marked if what it tells did not happen. */
        String mark(String line) {
            return PlainText.line(line) + (this == NONE ? "" : this == CLIENT ? " (dry run)" : " (server dry run)");
        }

        /** The value counts only after an equals sign, so that {@code --dry-run node-1} names a node. */
        static final class ValueAfterEquals implements IParameterPreprocessor {
            @Override
            public boolean preprocess(
                    Stack<String> words, CommandSpec command, ArgSpec flag, Map<String, Object> info) {
                if (!"=".equals(info.get("separator"))) {
                    words.push("client");
                }
                return false;
            }
        }
    }
}
