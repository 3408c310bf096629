package dev.replank.cli;

import static dev.replank.cli.InProcess.replank;
import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.replank.api.Capabilities;
import dev.replank.cli.render.PlanText;
import dev.replank.plan.Models;
import dev.replank.plan.Planner;
import dev.replank.plan.SimulationListener;
import dev.replank.sandbox.Subprocess.Result;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The command's flags and output, on a dump of two nodes and two pods that nothing would replace. */
class PlanCommandTest {
    private static final String MANIFEST = "apiVersion: replank.dev/v1alpha1\nkind: Upgrade\nspec:\n";

    @TempDir
    Path folder;

    Path dump;

    @BeforeEach
    void writeDump() throws IOException {
        String part = """
                ---
                apiVersion: v1
                kind: Node
                metadata: {name: node-N}
                status:
                  allocatable: {cpu: "4", memory: 8Gi, pods: "110"}
                  conditions: [{type: Ready, status: "True"}]
                  nodeInfo: {kubeletVersion: v1.33.4}
                ---
                apiVersion: v1
                kind: Pod
                metadata: {name: debug-N, namespace: shop}
                spec: {nodeName: node-N, containers: [{name: main}], volumes: [{name: tmp, emptyDir: {}}]}
                status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
                """;
        dump = Files.writeString(folder.resolve("dump.yaml"), part.replace("-N", "-1") + part.replace("-N", "-2"));
    }

    @Test
    void printsBlockersFirstWithTheFlagThatLiftsThem() {
        Result blocked = plan("--to", "1.34");

        assertThat(blocked.exitCode()).as(blocked.stderr()).isEqualTo(3);
        assertThat(blocked.stdout())
                .containsSubsequence(
                        "Blocked: Pod shop/debug-1",
                        "--accept no-controller:shop/debug-1",
                        "--accept no-controller:shop/debug-2",
                        "Warning: Pod shop/debug-1 (empty-dir)",
                        "Order in default: node-1, node-2",
                        "Not ready: 2 blockers.");
        Result accepted = plan("--to", "1.34", "--accept", "no-controller:shop/*");
        assertThat(accepted.exitCode()).isZero();
        assertThat(accepted.stdout()).contains("Accepted: Pod shop/debug-2", "With --max-surge 2", "Ready: 2 nodes");
    }

    @Test
    void jsonMergesWarningsAndMarksWhatWasAccepted() throws IOException {
        JsonNode json = new ObjectMapper()
                .readTree(plan("--to", "1.34", "--accept", "no-controller:*-1", "-o", "json")
                        .stdout());

        assertThat(json.path("verdict").asText()).isEqualTo("blocked");
        assertThat(json.path("moves").asInt()).isEqualTo(2);
        assertThat(json.path("peakExtraNodes").asInt()).isEqualTo(1);
        assertThat(json.path("estimatedSeconds").asInt()).isGreaterThanOrEqualTo(360);
        assertThat(json.at("/pools/0/outdated").asInt()).isEqualTo(2);
        assertThat(json.path("findings"))
                .extracting(each -> String.join(
                        " ",
                        each.path("severity").asText(),
                        each.path("code").asText(),
                        each.path("object").asText(),
                        each.path("accepted").asText()))
                .containsExactly(
                        "blocker no-controller Pod shop/debug-2 false",
                        "warning no-controller Pod shop/debug-1 true",
                        "warning empty-dir Pod shop/debug-1 false",
                        "warning not-checked Plan input false",
                        "warning not-checked Plan verdict false");
        assertThat(json.at("/findings/2/objects"))
                .extracting(JsonNode::asText)
                .containsExactly("Pod shop/debug-1", "Pod shop/debug-2");
        assertThat(plan("--to", "1.33", "-o", "json").stdout()).contains("\"up-to-date\"");
    }

    @Test
    void aPrintedManifestReadsBackInAnyEncoding() throws IOException {
        Files.writeString(dump, Files.readString(dump).replace("v1.33.4", "v1.39.4"));
        Result printed = plan(
                "--to",
                "1.40",
                "--max-surge",
                "50%",
                "--ready-timeout",
                "1h",
                "--accept",
                "no-controller",
                "-o",
                "request");
        assertThat(printed.exitCode()).as(printed.stderr()).isZero();
        String yaml = printed.stdout();
        assertThat(yaml)
                .contains("to: \"v1.40\"", "50%", "drainTimeout: \"1h\"", "no-controller")
                .doesNotContain("image");

        for (byte[] content : List.of(
                yaml.getBytes(StandardCharsets.UTF_8),
                ("\uFEFF---\n" + yaml + "---\n").replace("\n", "\r\n").getBytes(StandardCharsets.UTF_8),
                ("\uFEFF" + yaml).getBytes(StandardCharsets.UTF_16LE),
                new YAMLMapper()
                        .readTree(yaml)
                        .toPrettyString()
                        .replace("  ", "\t")
                        .getBytes(StandardCharsets.UTF_8))) {
            Result again =
                    plan("-f", Files.write(folder.resolve("request"), content).toString(), "-o", "request");
            assertThat(again.stdout()).as(again.stderr()).isEqualTo(yaml);
        }
    }

    @Test
    void flagsOverruleTheFileAndAcceptancesAddUp() throws IOException {
        String file = write(plan("--to", "1.34", "--node-timeout", "5m", "--accept", "downtime", "-o", "request")
                .stdout());

        assertThat(plan("-f", file, "--to", "1.35", "--strategy", "in-place", "--accept", "downgrade", "-o", "request")
                        .stdout())
                .contains(
                        "v1.35",
                        "in-place",
                        "maxSurge: 0",
                        "maxUnavailable: 1",
                        "nodeTimeout: \"5m\"",
                        "downtime",
                        "downgrade");
        assertThat(plan("-f", file, "--max-surge", "0", "-o", "request").stdout())
                .contains("v1.34", "maxSurge: 0", "maxUnavailable: 1");
    }

    @Test
    void refusesABadManifestInOneLineThatNamesIt() throws IOException {
        var complaints = Map.of(
                "",
                "0 documents",
                "kind: Secret\n",
                "not an Upgrade",
                "kind: Upgrade\ntoken: [hunter2\n",
                "not valid YAML",
                MANIFEST + "  to: 1.30\n",
                "quotes",
                MANIFEST + "  to: v1.34\n  pools: [a]\n",
                "spec.pools",
                MANIFEST + "  to: v1.34\n  to: v1.35\n",
                "line 5",
                MANIFEST + "  to: v1.34\n  accept: [nonsense]\n",
                "names no finding",
                MANIFEST + "  maxSurge: 2\n",
                "nothing to upgrade to",
                MANIFEST + "---\n" + MANIFEST,
                "2 documents");

        for (var complaint : complaints.entrySet()) {
            Result result = plan("-f", write(complaint.getKey()));
            assertThat(result.exitCode()).as(result.stderr()).isEqualTo(2);
            assertThat(result.stderr())
                    .hasLineCount(1)
                    .contains("upgrade.yaml: ", complaint.getValue())
                    .doesNotContain("hunter2");
        }
        assertThat(plan("-f", folder.resolve("absent").toString()).stderr()).contains("absent: there is no such file");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "pool: [workers] | pool is not a field",
                "metadata: {name: a, pool: [workers]} | metadata.pool is not a field",
                "Spec: {pool: [workers]} | Spec is not a field",
                "status: {pool: [workers]} | status.pool belongs under spec",
                "metadata: {name: &image a}~  image: *image | YAML aliases",
                "metadata: {name: a}~  image: !Ref Image | YAML tag"
            })
    void refusesAManifestThatItWouldMisread(String lines, String complaint) throws IOException {
        String[] aboveAndInSpec = (lines + "~").split("~", -1);

        Result result = plan("-f", write(aboveAndInSpec[0] + "\n" + MANIFEST + "  to: v1.34\n" + aboveAndInSpec[1]));

        assertThat(result.exitCode()).as(result.stdout()).isEqualTo(2);
        assertThat(result.stderr()).hasLineCount(1).contains("upgrade.yaml: ", complaint);
    }

    @Test
    void readsAManifestAsKubectlGetPrintsIt() throws IOException {
        String stored = MANIFEST + """
          to: !!str 1.34
          accept: [no-controller]
        metadata:
          name: a
          uid: b
          creationTimestamp: "2026-01-01T10:00:00Z"
          generation: 1
          resourceVersion: "7"
          annotations: {team: shop}
        status: {phase: Halted, formatVersion: 1, pools: []}
        """;

        assertThat(plan("-f", write(stored)).stdout()).contains("Ready: ");
    }

    @Test
    void aHealthyPlanFitsOneScreenHoweverLargeTheCluster() {
        var cluster = cluster();
        for (int i = 0; i < 30; i++) {
            String name = "team-" + i;
            cluster.nodes(4, each -> each.pool(name)).with(deployment(name).replicas(i % 2 == 0 ? 3 : 1));
        }
        var text = new StringWriter();

        PlanText.forReading(new PrintWriter(text))
                .print(Planner.plan(
                        Models.snapshot(cluster),
                        Models.surge(),
                        Models.CONTROL_PLANE,
                        Capabilities.ASSUMED,
                        Models.NOW,
                        List.of(),
                        SimulationListener.NOBODY));

        assertThat(text.toString()).contains("Ready: 120 nodes", "24 more pools", "and 25 more");
        assertThat(text.toString().lines()).hasSizeLessThanOrEqualTo(24).allMatch(line -> line.length() < 240);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "eks.amazonaws.com/nodegroup | --max-surge 3 | --max-surge",
                "eks.amazonaws.com/nodegroup | --strategy in-place | EKS",
                "cloud.google.com/gke-nodepool | --image latest | GKE"
            })
    void refusesWhatUpgradeWouldOnADetectedPlatformUnlessHooksOverruleIt(String label, String flags, String complaint)
            throws IOException {
        Files.writeString(
                dump, Files.readString(dump).replace("{name: node-", "{labels: {" + label + ": a}, name: node-"));
        String line = "--to 1.34 --accept no-controller " + flags;
        Result refused = plan(line.split(" "));
        assertThat(refused.exitCode()).as(refused.stdout()).isEqualTo(2);
        assertThat(refused.stderr()).hasLineCount(1).contains(complaint);

        Path hooks = Files.createDirectory(folder.resolve("hooks"));
        for (String hook : List.of("add-node", "remove-node", "upgrade-node")) {
            assertThat(Files.createFile(hooks.resolve(hook)).toFile().setExecutable(true))
                    .isTrue();
        }
        Result overruled = plan((line.replace("latest", "img-2") + " --hooks " + hooks).split(" "));
        assertThat(overruled.exitCode()).as(overruled.stderr()).isZero();
    }

    @Test
    void failOnMakesAWarningExit3() throws IOException {
        Result failed =
                plan("--to", "1.34", "--accept", "no-controller", "--fail-on", "no-pre-stop,empty-dir", "-o", "json");
        assertThat(failed.exitCode()).isEqualTo(3);
        assertThat(failed.stderr()).contains("warns of empty-dir (--fail-on)");
        assertThat(new ObjectMapper().readTree(failed.stdout()).path("failedOn"))
                .extracting(JsonNode::asText)
                .containsExactly("empty-dir");

        assertThat(plan(
                                "--to",
                                "1.34",
                                "--accept",
                                "no-controller",
                                "--fail-on",
                                "no-pre-stop",
                                "--fail-on",
                                "runs-twice")
                        .exitCode())
                .isZero();

        Result misspelt = plan("--to", "1.34", "--fail-on", "no-prestop");
        assertThat(misspelt.exitCode()).isEqualTo(2);
        assertThat(misspelt.stderr()).hasLineCount(1).contains("nearest are: no-pre-stop");
    }

    @Test
    void markdownSetsTextFromTheClusterAsCode() throws IOException {
        String hostile = "a|b``` @team <img src=x> [c](http://localhost)";
        Files.writeString(
                dump,
                Files.readString(dump)
                        .replace("name: debug-1", "name: \"" + hostile + "\\n# d\"")
                        .replace("{name: node-", "{labels: {pool: '" + hostile + "'}, name: node-"));

        Result result = plan("--to", "1.34", "--pool-label", "pool", "-o", "markdown");

        assertThat(result.exitCode()).as(result.stderr()).isEqualTo(3);
        assertThat(result.stdout())
                .startsWith("## Upgrade plan: blocked")
                .contains("### Blockers", "### Warnings", "### Forecast", hostile, "| ```` a\\|b``` @team");
        String prose = result.stdout()
                .replaceAll("(?ms)^(`{3,})text$.*?^\\1$", "")
                .replaceAll("(?<!`)(`+)(?!`).*?(?<!`)\\1(?!`)", "");
        assertThat(prose).contains("**no-controller**").doesNotContain("@", "<", "http", "`", "# d");
    }

    @Test
    void aNamespaceGetsOnlyItsOwnFindingsAndVerdict() throws IOException {
        Files.writeString(dump, Files.readString(dump).replace("debug-2, namespace: shop", "debug-2, namespace: bank"));

        for (String format : List.of("text", "json", "markdown")) {
            Result shop = plan("--to", "1.34", "--accept", "no-controller:shop/*", "-n", "shop", "-o", format);
            assertThat(shop.exitCode()).as(shop.stderr()).isZero();
            assertThat(shop.stdout()).contains("shop/debug-1").doesNotContain("bank", "node-2");
        }
        Result bank = plan("--to", "1.34", "--accept", "no-controller:shop/*", "-n", "bank");
        assertThat(bank.exitCode()).isEqualTo(3);
        assertThat(bank.stdout()).contains("1 blocker for namespace bank").doesNotContain("shop");

        Result misspelt = plan("--to", "1.34", "-n", "shpo");
        assertThat(misspelt.exitCode()).isEqualTo(2);
        assertThat(misspelt.stderr()).contains("namespace shpo has no pods");
    }

    @Test
    void aNamespaceIsNotReadyWhenNothingCouldBeSimulated() throws IOException {
        Files.writeString(dump, "---\nserverVersion: {gitVersion: v1.33.4}\n", StandardOpenOption.APPEND);
        Result result = plan("--to", "1.43", "--accept", "no-controller", "-n", "shop");
        assertThat(result.exitCode()).as(result.stderr()).isEqualTo(3);
        assertThat(result.stdout()).contains("version-skew").doesNotContain("Down");
    }

    private String write(String text) throws IOException {
        return Files.writeString(folder.resolve("upgrade.yaml"), text).toString();
    }

    private Result plan(String... flags) {
        return replank(Stream.concat(Stream.of("plan", "--from", dump.toString()), Stream.of(flags))
                .toArray(String[]::new));
    }

    @Test
    void aLargeClusterIsFastForwardedUnlessThePlanIsExhaustive() throws IOException {
        String node = Files.readString(dump).split("---")[1];
        Files.writeString(
                dump,
                IntStream.range(0, 60)
                        .mapToObj(i -> "---" + node.replace("node-1", "node-" + i))
                        .collect(Collectors.joining()));

        assertThat(plan("--to", "1.34").stdout())
                .contains("Simulated: every event of 1 node,", "the other 59. --exhaustive", "Ready: 60 nodes");
        assertThat(plan("--to", "1.34", "--exhaustive").stdout())
                .contains("Simulated: every event.", "Ready: 60 nodes");
        JsonNode json =
                new ObjectMapper().readTree(plan("--to", "1.34", "-o", "json").stdout());
        assertThat(json.path("simulation").asText()).isEqualTo("fast");
        assertThat(json.path("skippedNodes").asInt()).isEqualTo(59);
    }
}
