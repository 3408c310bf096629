package dev.replank.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.cli.options.FleetOptions;
import dev.replank.sandbox.Subprocess.Result;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What {@code --contexts} does with no cluster: every context leads to a closed port. */
class FleetTest {
    static final String ARN = "arn:aws:eks:eu-west-1:111122223333:cluster/prod-eu";

    @TempDir
    Path folder;

    Path kubeconfig;

    @BeforeEach
    void writeKubeconfig() throws IOException {
        int port;
        try (var closed = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = closed.getLocalPort();
        }
        kubeconfig = Files.writeString(folder.resolve("config"), """
current-context: staging
clusters: [{name: gone, cluster: {server: "https://127.0.0.1:%d"}}]
contexts:
- {name: staging, context: {cluster: gone}}
- {name: prod-b, context: {cluster: gone}}
- {name: prod-a, context: {cluster: gone}}
- {name: "%s", context: {cluster: gone}}
- {name: "x/y", context: {cluster: gone}}
- {name: "x:y", context: {cluster: undefined}}
""".formatted(port, ARN));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
staging,prod-*        | staging prod-a prod-b
prod-*,prod-a         | prod-b prod-a
prod-b,prod-?,prod-b  | prod-b prod-a
*-b,prod-*            | prod-b prod-a
arn:*/prod-*          | arn:aws:eks:eu-west-1:111122223333:cluster/prod-eu
""")
    void contextsAreTakenOnceEachInTheOrderGiven(String globs, String expected) {
        Result result = replank("status --contexts " + globs);
        assertThat(result.stdout().lines().skip(1).map(line -> line.split(" ", -1)[0]))
                .containsExactly(expected.split(" ", -1));
    }

    @ParameterizedTest
    @CsvSource({"status", "check", "plan --to 1.34", "upgrade --to 1.34 --yes"})
    void aClusterThatCannotBeReadIsARowAndTheExitCodeIsTheWorst(String command) {
        Result result = replank(command + " --contexts staging,x:y");
        assertThat(result.stdout().lines().skip(1))
                .satisfiesExactly(
                        line -> assertThat(line).contains("staging", "unreachable", "127.0.0.1"),
                        line -> assertThat(line).contains("x:y", "error", "has no cluster"));
        assertThat(result.exitCode()).isEqualTo(2);
        assertThat(replank(command + " --contexts staging").exitCode()).isEqualTo(1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
status --contexts staging,prd-*                            | "prd-*" matches no context
status --contexts prod.a                                   | matches no context
status --contexts [(                                       | matches no context
upgrade --to 1.34 --contexts=                              | empty entry
upgrade --to 1.34 --contexts staging,                      | empty entry
--context staging check --contexts prod-*                  | Leave one of them out
plan --contexts prod-* --to 1.34 --from dump.yaml          | --from plans a dump
plan --contexts prod-* --to 1.34 -o request                | one manifest
plan --contexts prod-* --to 1.34 -o yaml                   | not a known output format
plan --contexts prod-* --to 1.34 --out plan.yaml           | --out is for one cluster
plan --contexts prod-* -f -                                | a pipe
plan --contexts x* --to 1.34 --out {context}.yaml          | would be x_y for both
upgrade --contexts prod-* --plan plan.yaml                 | --plan is for one cluster
upgrade --contexts prod-* --to 1.34 --report r.html        | --report is for one cluster
upgrade --contexts prod-* --to 1.34 --cluster-name prod    | --cluster-name is for one cluster
upgrade --contexts prod-* --to 1.34 --max-failed=-1        | --max-failed is -1
""")
    void aMistakeGetsOneLineForAllContexts(String line, String message) {
        Result result = replank(line);
        assertThat(result.exitCode()).isEqualTo(2);
        assertThat(result.stdout()).isEmpty();
        assertThat(result.stderr()).hasLineCount(1).startsWith("error: ").contains(message);
    }

    @Test
    void aContextsNameIsOnePartOfAPath() {
        Result result = replank("upgrade --contexts staging,arn* --plan " + folder + "/{context}.yaml");
        assertThat(result.stdout())
                .contains(
                        folder + "/staging.yaml", folder + "/arn_aws_eks_eu-west-1_111122223333_cluster_prod-eu.yaml");
        assertThat(FleetOptions.fileName("../up")).isEqualTo("_._up");
    }

    private Result replank(String line) {
        return InProcess.replank(
                Stream.concat(Stream.of("--kubeconfig", kubeconfig.toString()), Stream.of(line.split(" ", -1)))
                        .toArray(String[]::new));
    }
}
