package dev.replank.cli;

import dev.replank.api.ResourceField;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Help;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.UsageMessageSpec;

/**
 * Lays {@code --help} out: commands by purpose, and flags by topic. It only sorts what is shown, where picocli's argument groups
 * would also change how flags are parsed.
 */
final class HelpLayout {
    private static final int WIDTH = 100;
    private static final int FLAG_WIDTH = 28;

    /** Stands for the flags that {@code resume} and its like take, but only with the values that are recorded. */
    static final String FIXED = "(fixed)";

    record Section(String heading, List<String> names) {
        Section(String heading, String names) {
            this(heading, List.of(names.split(" ", -1)));
        }
    }

    /** The first section of each table also takes whatever the table does not name. */
    static final List<Section> PURPOSES = List.of(
            new Section("Commands", List.of()),
            new Section("Plan and upgrade", "status check plan upgrade follow"),
            new Section("Steer and recover", "pause resume rollback complete history repair"),
            new Section("Move pods", "drain cordon uncordon migrate"),
            new Section("Measure and save", "probe report snapshot backup"),
            new Section("Try and set up", "demo sandbox operator completion"));

    static final List<Section> TOPICS = List.of(
            new Section("Flags", "--to --pool --selector --strategy --max-surge --platform --hooks --accept"),
            new Section(
                    "Which nodes",
                    "--image --replace-all --older-than --if-reboot-required --drifted --include --only --addons"
                            + " --instance-group-roles --pool-label"),
            new Section("Pace", "--max-unavailable --canary --window --interactive"),
            new Section(
                    "Moving pods",
                    "--pod-selector --evict-first --disable-eviction --grace-period --lb-wait --withdraw"),
            new Section(
                    "Timeouts",
                    "--timeout --ready-timeout --drain-timeout --on-timeout --job-wait --node-timeout"
                            + " --control-plane-timeout --skip-wait-for-delete-timeout"),
            new Section(
                    "Probes and gates",
                    "--probe --max-failed --no-probes --gate-query --gate-alerts --no-gates --prometheus"
                            + " --prometheus-token-file --prometheus-ca-file"),
            new Section("Simulation", "--from --drainer --fail-on --exhaustive"),
            new Section("Files and notices", "--filename --out --plan --report --notify"),
            new Section("Guard", "--guard --guard-url --guard-service --guard-port --hold-timeout"),
            new Section("Blue-green", "--green --green-label --green-address --batch --by-zone --batch-soak --soak"),
            new Section("Clouds", "--cluster-name --region --project --admin-kubeconfig --workspace"),
            new Section("kubeadm", "--ssh-user --ssh-config --ssh-address --reboot --kubeadm-arg --commands"),
            new Section(
                    "Control plane backup",
                    "--no-backup --backup-dir --kubernetes-dir --etcdctl --etcd-endpoint --etcd-cacert"
                            + " --etcd-cert --etcd-key"),
            new Section("Fixed since the upgrade began", FIXED),
            new Section("Cluster", "--kubeconfig --context --contexts --hooks-use-context --chunk-size"),
            new Section("Help and debugging", "--verbose --log-level --help --version"));

    private HelpLayout() {}

    /** Lays out the command and those below it. Each gets its parent's examples and exit codes unless it has its own. */
    static void apply(CommandSpec command) {
        UsageMessageSpec usage = command.usageMessage()
                .width(WIDTH)
                .longOptionsMaxWidth(FLAG_WIDTH)
                .abbreviateSynopsis(true)
                .sortOptions(false)
                .commandListHeading("")
                .exitCodeListHeading("%nExit codes:%n");
        CommandSpec parent = command.parent();
        if (parent != null && usage.exitCodeList().isEmpty()) {
            usage.exitCodeList(parent.usageMessage().exitCodeList());
        }
        if (parent != null && usage.footer().length == 0) {
            usage.footer(parent.usageMessage().footer());
        }
        usage.footerHeading(usage.footer().length == 1 ? "%nExample:%n" : "%nExamples:%n");
        // The commands take the place of the flags, which picocli would put first.
        usage.sectionMap()
                .put(
                        UsageMessageSpec.SECTION_KEY_OPTION_LIST,
                        help -> render(commands(command), each -> table(help, each)));
        usage.sectionMap()
                .put(
                        UsageMessageSpec.SECTION_KEY_COMMAND_LIST,
                        help -> render(flags(command), help::optionListExcludingGroups));
        command.subcommands().values().forEach(child -> apply(child.getCommandSpec()));
    }

    static Map<String, List<CommandSpec>> commands(CommandSpec parent) {
        var children = parent.subcommands().values().stream().map(CommandLine::getCommandSpec);
        return sort(PURPOSES, children, child -> List.of(child.name()));
    }

    static Map<String, List<OptionSpec>> flags(CommandSpec command) {
        return sort(
                TOPICS,
                command.options().stream().filter(flag -> !flag.hidden()),
                flag -> command.userObject() instanceof CarryOnCommand && isFixed(flag)
                        ? List.of(FIXED)
                        : List.of(flag.names()));
    }

    private static boolean isFixed(OptionSpec flag) {
        return Stream.of(flag.names())
                .flatMap(name -> ResourceField.setBy(name).stream())
                .anyMatch(name -> ResourceField.IMMUTABLE.stream()
                        .anyMatch(field -> field.name().equals(name)));
    }

    private static <T> Map<String, List<T>> sort(
            List<Section> table, Stream<T> items, Function<T, List<String>> names) {
        List<T> left = new ArrayList<>(items.toList());
        Map<String, List<T>> sections = new LinkedHashMap<>();
        for (Section section : table) {
            List<T> named = section.names().stream()
                    .flatMap(name ->
                            left.stream().filter(item -> names.apply(item).contains(name)))
                    .toList();
            left.removeAll(named);
            sections.put(section.heading(), new ArrayList<>(named));
        }
        sections.values().iterator().next().addAll(left);
        sections.values().removeIf(List::isEmpty);
        return sections;
    }

    private static <T> String render(Map<String, List<T>> sections, Function<List<T>, String> table) {
        StringBuilder text = new StringBuilder();
        sections.forEach(
                (heading, items) -> text.append("%n%s:%n".formatted(heading)).append(table.apply(items)));
        return text.toString();
    }

    private static String table(Help help, List<CommandSpec> commands) {
        Map<String, String> rows = new LinkedHashMap<>();
        commands.forEach(command -> rows.put(
                "%-10s".formatted(command.name()), command.usageMessage().description()[0]));
        return help.createTextTable(rows).toString();
    }
}
