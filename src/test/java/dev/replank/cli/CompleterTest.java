package dev.replank.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.replank.sandbox.Subprocess;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CompleterTest {
    @TempDir
    Path home;

    /** What is offered for the line's last word, and then the directive. */
    static String complete(String line, Map<String, String> environment) {
        var variables = new HashMap<>(environment);
        variables.putIfAbsent("REPLANK_COMPLETION_TIMEOUT", "1m");
        var out = new StringWriter();
        Completer.print(new PrintWriter(out), List.of(line.split(" ", -1)), variables);
        return String.join(" ", out.toString().lines().toList());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            re                                  | resume repair report :4
            he                                  | help :4
            help sandbox e                      | env :4
            --context plan upg                  | upgrade :4
            upgrade --typo --max-s              | --max-surge :4
            drain --n                           | :4
            'plan --strategy '                  | surge in-place blue-green platform :4
            plan --on-timeout=s                 | skip :4
            plan -o m                           | markdown :4
            plan --include karpenter,f          | karpenter,fargate :4
            plan --platform ku                  | kubeadm :4
            plan --accept no-                   | no-controller no-boot-id :4
            plan --fail-on no-p                 | no-pre-stop :4
            drain --dry-run=s                   | server :4
            'upgrade --to '                     | :4
            upgrade --hooks ./h                 | :0
            follow -- terraform --              | :0
            """)
    void offersCommandsFlagsAndChoices(String line, String offered) {
        assertThat(complete(line, Map.of())).isEqualTo(offered);
    }

    @Test
    void offersTheContextsOfTheKubeconfigOnTheLineThatAreSafeToType() throws IOException {
        Files.writeString(home.resolve("config"), """
                contexts: [{name: prod}, {name: "arn:aws:eks:r:1:cluster/a"}, {name: "$(touch x)"}, {name: "a b"}, {name: "a\\nb"}, {name: ":0"}]
                """);
        var environment = Map.of("HOME", home.toString());
        assertThat(complete("--kubeconfig ~/config status --context ", environment))
                .isEqualTo("arn:aws:eks:r:1:cluster/a prod :4");
        assertThat(complete("status --kubeconfig=\"$HOME/config\" --contexts a,p", environment))
                .isEqualTo("a,prod :4");
        assertThat(complete("status --kubeconfig $UNSET/config --context ", environment))
                .isEqualTo(":4");
    }

    @Test
    void givesUpOnASlowCredentialPluginAndStopsIt() throws IOException {
        try (var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            Files.writeString(home.resolve("config"), """
                    current-context: a
                    contexts: [{name: a, context: {cluster: a, user: a}}]
                    clusters: [{name: a, cluster: {server: "https://127.0.0.1:%d"}}]
                    users: [{name: a, user: {exec: {apiVersion: client.authentication.k8s.io/v1, command: sleep, args: ["987"]}}}]
                    """.formatted(server.getLocalPort()));
            var offered = CompletableFuture.supplyAsync(() -> complete(
                    "drain --kubeconfig ~/config ",
                    Map.of("HOME", home.toString(), "REPLANK_COMPLETION_TIMEOUT", "2s")));

            // The plugin's own limit is a minute.
            assertThat(offered).succeedsWithin(Duration.ofSeconds(40)).isEqualTo(":4");
            await().until(() -> ProcessHandle.current()
                    .children()
                    .noneMatch(child -> child.info().commandLine().orElse("").endsWith("sleep 987")));
        }
    }

    /** bash has split the line into these words, and replaces the last. This replank offers back what it was asked. */
    @Test
    void theScriptRejoinsWhatBashSplitsAndEvaluatesNothing() throws IOException {
        Files.writeString(
                home.resolve("replank.bash"),
                InProcess.replank("completion", "bash").stdout());
        String script = """
                source replank.bash
                replank() { printf '%s\\n' "$@" >asked; printf '%s\\n' arn:aws:eks '$(touch offered)' :4; }
                COMP_LINE='replank --to $(touch typed) --context=arn:a'
                COMP_WORDS=(replank --to '$(touch typed)' --context = arn : a) COMP_CWORD=7
                _complete_replank replank a :
                echo "${COMPREPLY[0]}"
                """;
        try (var bash = new Subprocess(List.of("bash", "-c", script), home, Map.of())) {
            assertThat(bash.awaitExit().stdout()).isEqualToIgnoringNewLines("aws:eks");
        }
        assertThat(Files.readAllLines(home.resolve("asked")))
                .containsExactly("__complete", "--to", "$(touch typed)", "--context=arn:a");
        assertThat(List.of("typed", "offered")).noneMatch(name -> Files.exists(home.resolve(name)));
    }
}
