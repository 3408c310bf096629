package dev.replank.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the plan says of partial dumps, and of dumps with storage, placeholders and hosted pools. */
class DumpCasesTest {
    private static final Path CASES = Path.of("src/test/resources/cases");

    private final StringWriter out = new StringWriter();

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
attach-limit-plan        | in-place | 3 | (no-room)~too few free volume slots
bundle-without-daemonsets | surge   | 0 | DaemonSets (their pods stay~Pod moves: 1.
cluster-info-dump        | surge    | 0 | Pod moves: 1.~namespaces other than apps
hostpath-data            | surge    | 3 | Blocked: StatefulSet apps/ledger (local-volume)~Blocked: Deployment apps/notes (local-volume)
placeholder-pods-plan    | in-place | 0 | Down: nothing~Ready: 3 nodes
shared-volume-singleton  | surge    | 0 | apps/repo (two-writers)~replank.dev/move: evict-first
vendor-pool-label        | surge    | 0 | Pool big (managed-elsewhere)~DigitalOcean makes its machines~Likewise Pool small~Another tool makes
""")
    void eachCaseGetsItsPlanHoweverItWasSaved(String name, String strategy, int exit, String phrases)
            throws IOException {
        assertThat(plan(
                        "--strategy",
                        strategy,
                        "--from",
                        CASES.resolve(name + ".yaml").toString()))
                .isEqualTo(exit);
        String plan = out.toString();
        assertThat(plan).contains(phrases.split("~", -1));

        Files.writeString(folder.resolve("saved.txt"), text(name).replace("\n", "\r\n"), StandardCharsets.UTF_16);
        assertThat(plan("--strategy", strategy, "--from", folder.toString())).isEqualTo(exit);
        assertThat(out).hasToString(plan);
    }

    @Test
    void absentBudgetsAreNamedInTheVerdict() {
        assertThat(plan("--from", CASES.resolve("not-checked-hidden.yaml").toString()))
                .isZero();
        assertThat(out.toString())
                .doesNotContain("Likewise Plan")
                .contains("EKS was not asked", "quotas", "Down: nothing, as far as was checked.")
                .containsPattern("Ready: .*Not checked.*PodDisruptionBudgets");
    }

    @Test
    void aWholeSnapshotGetsAPlainVerdict() {
        assertThat(plan("--from", "examples/shop.json")).isZero();
        assertThat(out.toString()).doesNotContain("as far as", "able to change");
    }

    @ParameterizedTest
    @CsvSource({
        "shared-volume-singleton, Deployment",
        "shared-volume-singleton, ReplicaSet",
        "hostpath-data, Deployment|ReplicaSet|StatefulSet",
        "primary-only-budget, StatefulSet",
        "placeholder-pods-plan, Deployment|ReplicaSet"
    })
    void absentOwnersAreInferredAndThePlanSaysSo(String name, String kinds) throws IOException {
        int exit = plan("--from", CASES.resolve(name + ".yaml").toString());
        List<String> whole = gist();

        assertThat(plan("--from", without(name, kinds))).isEqualTo(exit);
        assertThat(gist()).isEqualTo(whole);
        assertThat(out.toString()).contains("inferred from pods");
    }

    @Test
    void anAbsentClaimIsTakenForADiskAndThePlanSaysSo() throws IOException {
        assertThat(plan("--from", without("shared-volume-singleton", "PersistentVolume.*")))
                .isEqualTo(3);
        assertThat(out.toString())
                .contains("its volume repo cannot be seen")
                .containsPattern("change the verdict: .*persistent volumes");
    }

    @Test
    void takesTheWordsOfAShellsGlob() throws IOException {
        String nodes = without("hostpath-data", "(?!Node).*");
        assertThat(plan("--from", nodes)).isZero();
        assertThat(out.toString()).containsPattern("Ready: .*pods \\(the dump has none\\)");

        assertThat(plan("--from", nodes, without("hostpath-data", "Node"), "--strategy", "surge"))
                .isEqualTo(3);
        assertThat(plan("--from", "--strategy", "surge")).isEqualTo(2);
    }

    @Test
    void aHostedPoolCanBeChosenAndDefaultStillMeansThemAll() throws IOException {
        Path dump = Files.writeString(
                folder.resolve("a.yaml"), text("vendor-pool-label").replace("node-pool: big", "node-pool: default"));
        for (var pool :
                Map.of("small", 2, "default-digitalocean", 1, "default", 3).entrySet()) {
            assertThat(plan("--pool", pool.getKey(), "--from", dump.toString())).isZero();
            assertThat(out.toString()).contains("Ready: " + pool.getValue() + " node");
        }
    }

    @Test
    void anUpgradeThatRecordedHostedNodesAsPoolDefaultResumes() throws IOException {
        Path dump = Files.writeString(folder.resolve("a.yaml"), text("vendor-pool-label") + """
---
apiVersion: replank.dev/v1alpha1
kind: Upgrade
metadata: {name: upgrade-1, uid: upgrade-1}
spec: {to: v1.34}
status:
  formatVersion: 1
  phase: Running
  start:
    version: v1.34.3
    horizon: {newest: "1970-01-01T00:00:00Z", known: []}
    pools: [{name: default, size: 3, version: v1.33.4}]
""");

        assertThat(plan("--from", dump.toString())).isZero();
        assertThat(out.toString())
                .contains("Ready to resume", "Order in big: big-1", "Order in small: small-1, small-2")
                .doesNotContain("stalls");
    }

    @Test
    void anOkePoolIsNamedByTheEndOfItsId() throws IOException {
        String annotated = text("vendor-pool-label")
                .replaceAll(
                        ", doks.digitalocean.com/node-pool: (...).*}",
                        "}\n    annotations: {oci.oraclecloud.com/node-pool-id: ocid1.nodepool.oc1.iad.aaaan2345678$1}");

        assertThat(plan(
                        "--from",
                        Files.writeString(folder.resolve("a.yaml"), annotated).toString()))
                .isZero();
        assertThat(out.toString()).contains("Pool n2345678big", "Pool n2345678sma", "OKE makes its machines");
    }

    /** The blockers, the moves, and who goes down. */
    private List<String> gist() {
        return out.toString()
                .lines()
                .filter(line -> line.matches("(Blocked|Pod moves|Down).*"))
                .map(line -> line.replace(", as far as was checked", ""))
                .toList();
    }

    private String without(String name, String kinds) throws IOException {
        ObjectNode list = (ObjectNode) new YAMLMapper().readTree(text(name));
        list.withArray("items").removeIf(item -> item.path("kind").asText().matches(kinds));
        return Files.writeString(Files.createTempFile(folder, "part", ".json"), list.toString())
                .toString();
    }

    private static String text(String name) throws IOException {
        return Files.readString(CASES.resolve(name + ".yaml"));
    }

    private int plan(String... flags) {
        out.getBuffer().setLength(0);
        var printer = new PrintWriter(out, true);
        return Main.run(
                printer,
                printer,
                Stream.concat(Stream.of("plan", "--to", "1.34"), Stream.of(flags))
                        .toArray(String[]::new));
    }
}
