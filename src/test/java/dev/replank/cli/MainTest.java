package dev.replank.cli;

import static dev.replank.cli.InProcess.replank;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.sandbox.Subprocess.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

class MainTest {
    @TempDir
    Path folder;

    @Test
    void theVersionIsTheBuilds() {
        assertThat(replank("--version").stdout()).matches("replank \\d+\\.\\d+\\.\\d+\\R");
        assertThat(replank("drain", "--version")).isEqualTo(replank("--version"));
    }

    @Test
    void everyCommandHasHelpWithExamplesAndExitCodes() {
        var commands = Main.everyCommand().getSubcommands().keySet().stream().map(name -> name + " --help");

        assertThat(Stream.concat(Stream.of("--help", "sandbox up --help"), commands))
                .allSatisfy(line -> {
                    var help = replank(line.split(" ", -1));
                    assertThat(help.exitCode()).isZero();
                    assertThat(help.stderr()).isEmpty();
                    assertThat(help.stdout())
                            .contains("Usage: replank", "Example", "Exit codes:", "--verbose")
                            .doesNotContain("\033");
                });
    }

    @Test
    void noCommandGetsTheUsage() {
        assertThat(replank()).isEqualTo(new Result(2, "", replank("--help").stdout()));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            drian node-1                | 2 | unknown command "drian". Did you mean "drain"?
            upgrade --dry-run=server    | 2 | run 'replank plan'
            status -w --contexts a      | 2 | --watch follows one cluster.
            frobnicate                  | 2 | unknown command "frobnicate". See 'replank --help'.
            --verbos                    | 2 | unknown flag "--verbos". Did you mean "--verbose"?
            demo --boot-time soon       | 2 | "soon" is not a duration
            drain a --ignore-daemonset  | 1 | Did you mean "--ignore-daemonsets"?
            drain a --token=secret      | 1 | unknown flag "--token". See
            drain a --force=maybe       | 1 | "maybe" is neither true nor false.
            drain a --dry-run=maybe     | 1 | Use none, client or server.
            drain a --chunk-size=-1     | 1 | --chunk-size is -1.
            drain a --pod-selector a=b= | 1 | "a=b=" is not a label selector
            drain                       | 1 | no node was named.
            cordon --selector=          | 1 | no node was named.
            cordon a -l x=y             | 1 | cannot specify both
            uncordon pod/a              | 1 | "pod/a" does not name a node.
            """)
    void aMistakeGetsOneLine(String line, int exitCode, String message) {
        var result = replank(Stream.concat(Stream.of("--kubeconfig", missing("any")), Stream.of(line.split(" ", -1)))
                .toArray(String[]::new));

        assertThat(result.exitCode()).isEqualTo(exitCode);
        assertThat(result.stdout()).isEmpty();
        assertThat(result.stderr()).hasLineCount(1).startsWith("error: ").contains(message);
    }

    @Test
    void theKubeconfigMayStandOnEitherSideOfTheCommandAndTheLaterCounts() {
        assertThat(replank("--kubeconfig", missing("early"), "cordon", "a").stderr())
                .hasLineCount(1)
                .contains(missing("early"));
        assertThat(replank("--kubeconfig", missing("early"), "cordon", "a", "--kubeconfig", missing("late"))
                        .stderr())
                .hasLineCount(1)
                .contains(missing("late"));
    }

    @Test
    void verboseAddsTheStackTraceWhereverItStands() {
        assertThat(replank("--verbose", "cordon", "a", "--kubeconfig", missing("any"))
                        .stderr())
                .contains("at dev.replank.");
        assertThat(replank("cordon", "a", "--kubeconfig", missing("any"), "--verbose")
                        .stderr())
                .contains("at dev.replank.");
    }

    @Test
    void anArgumentIsNeverReadFromAFile() throws IOException {
        Path file = Files.writeString(folder.resolve("arguments"), "--version");

        assertThat(replank("@" + file).stderr()).contains("unknown command \"@" + file);
    }

    private String missing(String name) {
        return folder.resolve(name).toString();
    }

    @Test
    void helpAndVersionAreCommandsTooAsInKubectl() {
        assertThat(replank("version")).isEqualTo(replank("--version"));
        assertThat(replank("help")).isEqualTo(replank("--help"));
        assertThat(replank("help", "upgrade")).isEqualTo(replank("upgrade", "--help"));
        assertThat(replank("help", "sandbox", "env").stdout()).startsWith("Usage: replank sandbox env");
        assertThat(replank("help", "upgarde").stderr()).contains("Did you mean \"upgrade\"?");
    }

    @Test
    void helpGroupsCommandsByPurposeAndFlagsByTopic() {
        assertThat(replank("--help").stdout())
                .doesNotContain("Commands:")
                .containsSubsequence(
                        "Plan and upgrade:", "  plan ", "Steer and recover:", "  rollback ", "Cluster:", "--context");
        assertThat(replank("upgrade", "--help").stdout())
                .containsSubsequence(
                        "\nFlags:",
                        "--to=",
                        "--yes",
                        "Timeouts:",
                        "--ready-timeout=",
                        "Blue-green:",
                        "--soak=",
                        "--help");
        assertThat(replank("resume", "--help").stdout())
                .containsSubsequence("--hooks=", "Fixed since the upgrade began:", "--to=", "--pool,");
    }

    @Test
    void theLayoutNamesEachFlagOnceAndLeavesFewUnsorted() {
        var commands = Main.everyCommand().getSubcommands().values().stream()
                .map(CommandLine::getCommandSpec)
                .toList();
        assertThat(HelpLayout.TOPICS.stream().flatMap(topic -> topic.names().stream()))
                .filteredOn(name -> !name.equals(HelpLayout.FIXED))
                .doesNotHaveDuplicates()
                .isSubsetOf(commands.stream()
                        .flatMap(command -> command.optionsMap().keySet().stream())
                        .toList());
        assertThat(commands)
                .allSatisfy(command -> assertThat(HelpLayout.flags(command).getOrDefault("Flags", List.of()))
                        .hasSizeLessThanOrEqualTo(12));
    }
}
