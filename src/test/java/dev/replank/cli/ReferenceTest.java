package dev.replank.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.replank.api.ResourceField;
import dev.replank.kube.codec.UpgradeJson;
import dev.replank.rules.FindingCode;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.UsageMessageSpec;

/** Generates the pages of docs/reference that the code determines, and fails if those in the checkout differ. */
class ReferenceTest {
    private static final String REGENERATE = "mvn test -Dtest=ReferenceTest -Dregenerate=true";

    private final StringBuilder page = new StringBuilder();
    private final CommandSpec root = Main.everyCommand().getCommandSpec();

    @Test
    void commands() throws IOException {
        block("""
            # Commands

            Every command and flag, as `replank help COMMAND` shows them. A flag's value follows a space or `=`. A `DURATION` is written as
            for kubectl, such as `90s` or `1h30m`, and may also have `d` for 24 hours. Of a flag that is given twice and is not repeatable, the last counts.
            """);
        describe(root);
        check("commands.md", "the annotations in dev.replank.cli");
    }

    private void describe(CommandSpec command) {
        UsageMessageSpec usage = command.usageMessage();
        block("## " + command.qualifiedName());
        block("    " + command.commandLine().getHelp().abbreviatedSynopsis());
        block(markdown(String.join(" ", usage.description())));
        var children = HelpLayout.commands(command);
        children.forEach((purpose, group) -> table(
                purpose + " | Does",
                group.stream()
                        .map(child -> link(child) + " | "
                                + markdown(child.usageMessage().description()[0]))));
        table("Argument | Meaning", command.positionalParameters().stream().map(ReferenceTest::row));
        flags(command);
        CommandSpec parent = command.parent();
        if (parent != null && usage.exitCodeList().equals(parent.usageMessage().exitCodeList())) {
            block("The exit codes are those of " + link(root) + ".");
        } else {
            table(
                    "Exit code | Meaning",
                    usage.exitCodeList().entrySet().stream()
                            .map(code -> code.getKey() + " | " + markdown(code.getValue())));
        }
        if (parent == null
                || !Arrays.equals(usage.footer(), parent.usageMessage().footer())) {
            var examples = Stream.of(usage.footer())
                    .map(line -> line.formatted().strip().replaceFirst("(  +)", "$1# "));
            block(examples.collect(Collectors.joining("\n", "```sh\n", "\n```")));
        }
        children.values().forEach(group -> group.forEach(this::describe));
    }

    /** Topics that are the same as for {@code replank} or {@code upgrade} are described there, and only named here. */
    private void flags(CommandSpec command) {
        CommandSpec upgrade = root.subcommands().get("upgrade").getCommandSpec();
        Map<CommandSpec, List<String>> elsewhere = new LinkedHashMap<>();
        HelpLayout.flags(command).forEach((topic, flags) -> {
            List<String> rows = flags.stream().map(ReferenceTest::row).toList();
            Stream.of(root, upgrade)
                    .takeWhile(other -> !other.equals(command))
                    .filter(other -> !topic.equals("Flags")
                            && other.options().stream()
                                    .map(ReferenceTest::row)
                                    .toList()
                                    .containsAll(rows))
                    .findFirst()
                    .ifPresentOrElse(
                            other -> flags.forEach(flag -> elsewhere
                                    .computeIfAbsent(other, key -> new ArrayList<>())
                                    .add(code(flag.longestName()))),
                            () -> table(topic + " | Meaning", rows.stream()));
        });
        elsewhere.forEach((other, names) -> block("As for " + link(other) + ": " + String.join(", ", names) + "."));
    }

    private static String row(ArgSpec argument) {
        String usage = argument.paramLabel() + (argument.splitRegex().isEmpty() ? "" : ",...");
        if (argument instanceof OptionSpec flag) {
            usage = String.join(", ", flag.names())
                    + (flag.arity().max() == 0 ? "" : flag.arity().min() == 0 ? "[=" + usage + "]" : " " + usage);
        }
        return code(usage).replace("|", "\\|") + " | " + markdown(String.join(" ", argument.description()));
    }

    private static String link(CommandSpec command) {
        return "[" + code(command.qualifiedName()) + "](#" + command.qualifiedName("-") + ")";
    }

    @Test
    void upgradeResource() throws IOException {
        JsonNode crd = UpgradeJson.crd().path("spec");
        JsonNode version = crd.at("/versions/0");
        JsonNode fields = version.at("/schema/openAPIV3Schema/properties");
        block("""
            # The Upgrade resource

            An `Upgrade` holds one upgrade's request and its progress. `replank upgrade` creates one, and the [operator](../guides/operator.md) carries out
            those that you apply. Either installs the CustomResourceDefinition (CRD), `upgrades.replank.dev`. Upgrades are cluster-scoped, and at most one runs at a time.

            ```yaml
            apiVersion: %s/%s
            kind: Upgrade
            metadata: {name: to-1-34}
            spec: {to: "1.34", maxSurge: 2}
            ```

            `replank plan -o request` prints the manifest for the flags that you give it, and `replank upgrade -f FILE` runs one.

            ## spec

            A field with a flag does what [that flag of `replank upgrade`](commands.md#replank-upgrade) does. Once the upgrade has begun, the API server refuses
            a change to a fixed field. A duration is a string such as `90s`, `1h30m` or `30d`.
            """.formatted(crd.path("group").asText(), version.path("name").asText()));
        Map<String, String> flags = new HashMap<>();
        root.subcommands().get("upgrade").getCommandSpec().optionsMap().keySet().stream()
                .filter(flag -> flag.startsWith("--"))
                .forEach(flag -> ResourceField.setBy(flag).ifPresent(field -> flags.put(field, code(flag))));
        List<String> fixed =
                ResourceField.IMMUTABLE.stream().map(ResourceField::name).toList();
        table(
                "Field | Type | Flag | Fixed | Meaning",
                fields.at("/spec/properties").properties().stream()
                        .map(field -> String.join(
                                " | ",
                                code(field.getKey()),
                                typeOf(field.getValue()),
                                flags.getOrDefault(field.getKey(), ""),
                                fixed.contains(field.getKey()) ? "yes" : "",
                                meaningOf(field.getValue()))));
        block("## status");
        block(meaningOf(fields.path("status"))
                + " `kubectl explain upgrade.status --recursive` shows the fields within these.");
        table(
                "Field | Type | Meaning",
                fields.at("/status/properties").properties().stream()
                        .map(field -> String.join(
                                " | ", code(field.getKey()), typeOf(field.getValue()), meaningOf(field.getValue()))));
        block("## Columns of kubectl get");
        table(
                "Column | From | Shown",
                version.path("additionalPrinterColumns")
                        .valueStream()
                        .map(column -> String.join(
                                " | ",
                                column.path("name").asText(),
                                code(column.path("jsonPath").asText()),
                                column.has("priority") ? "with `-o wide`" : "always")));
        check("upgrade-resource.md", "the CRD");
    }

    private static String typeOf(JsonNode schema) {
        if (schema.has("enum")) {
            return schema.path("enum")
                    .valueStream()
                    .map(value -> code(value.asText()))
                    .collect(Collectors.joining(", "));
        }
        if (schema.has("items")) {
            return "list of " + typeOf(schema.path("items")).replaceFirst("^\\w+$", "$0s");
        }
        if (schema.has("x-kubernetes-int-or-string")) {
            return "integer or percentage";
        }
        return "1h30m".matches(schema.path("pattern").asText())
                ? "duration"
                : schema.path("type").asText();
    }

    private static String meaningOf(JsonNode schema) {
        return markdown(schema.path("description").asText());
    }

    @Test
    void findings() throws IOException {
        block("""
            # Findings

            A finding is a blocker or a warning, with a stable code. `replank plan` reports them, and `replank upgrade` refuses to start on a blocker.
            If a pod meets a blocker during a run, the run waits for it to go away, and halts at `--drain-timeout`. `replank drain` warns of the blockers that
            can be accepted, and goes on.
            """);
        List<FindingCode> codes = Stream.of(FindingCode.values())
                .sorted(Comparator.comparing(FindingCode::toString))
                .toList();
        Map<String, String> byKind = codes.stream()
                .collect(Collectors.groupingBy(
                        ReferenceTest::kindOf,
                        TreeMap::new,
                        Collectors.mapping(
                                code -> "[" + code(code.toString()) + "](#" + code + ")", Collectors.joining(", "))));
        table("Kind | Codes", byKind.entrySet().stream().map(kind -> kind.getKey() + " | " + kind.getValue()));
        block("""
            ## Accepting a blocker

                replank upgrade --to 1.34 --accept single-replica:shop/db

            `--accept CODE` lifts every blocker of that code. `--accept CODE:NAMESPACE/NAME` lifts it for one object, and `CODE:NAME` for a node or pool.
            Both parts take `*` and `?`. An owner can do the same with the annotation `replank.dev/accept: CODE,…` on a pod, its workload or a node.
            A blocker cannot be accepted if going ahead could not work. An `--accept` that lifts nothing gets the warning [`unused-accept`](#unused-accept).

            ## Behind a blocker of the control plane

            With `version-skew` or `etcd-quorum`, the plan simulates the workers as if the control plane had reached the target. So it still says which
            workloads would block or go down. For a jump of several minor versions it simulates one pass over the nodes. It simulates nothing while another
            upgrade is unfinished, or for a target that is too old or more than six minor versions ahead.

            ## Codes
            """);
        for (FindingCode code : codes) {
            block("### " + code);
            block("*" + kindOf(code) + ".* " + code.meaning());
            block("**Fix:** " + code.fix());
        }
        check("findings.md", "FindingCode");
    }

    private static String kindOf(FindingCode code) {
        return switch (code.level()) {
            case BLOCKER ->
                code.isAboutBudgets()
                        ? "Blocker that can be accepted with `--on-timeout skip` or `force`"
                        : "Blocker that cannot be accepted";
            case ACCEPTABLE_BLOCKER -> "Blocker that can be accepted";
            case WARNING_OR_BLOCKER -> "Warning that can become a blocker";
            case WARNING -> "Warning";
        };
    }

    /** Sets the flags, variables, paths and patterns of a plain sentence as code. */
    private static String markdown(String plain) {
        String word = "(?:[^\\s,;]*[^\\s,;.:)])?";
        return plain.replaceAll("(?<![^\\s(])(?:--[a-z]|-[a-z]\\b|[$~{*?]|\\.?/[a-z]|https?://|tcp://)" + word, "`$0`")
                .replace("|", "\\|");
    }

    private static String code(String text) {
        return "`" + text + "`";
    }

    private void block(String text) {
        page.append('\n').append(text.stripTrailing()).append('\n');
    }

    private void table(String head, Stream<String> rows) {
        String body = rows.map(row -> "| " + row + " |\n").collect(Collectors.joining());
        if (!body.isEmpty()) {
            block("| " + head + " |\n|" + head.replaceAll("[^|]+", "---") + "|\n" + body);
        }
    }

    private void check(String name, String source) throws IOException {
        Path file = Path.of("docs/reference", name);
        String generated = "<!-- Generated from " + source + " by: " + REGENERATE + " -->\n" + page;
        if (Boolean.getBoolean("regenerate")) {
            Files.writeString(file, generated);
        }
        assertThat(file)
                .as("%s is stale. Run: %s", file, REGENERATE)
                .usingCharset(StandardCharsets.UTF_8)
                .hasContent(generated);
    }
}
