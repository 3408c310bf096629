package dev.replank.cli.options;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.replank.api.Capabilities;
import dev.replank.cli.InProcess;
import dev.replank.cluster.IntOrPercent;
import dev.replank.cluster.Version;
import dev.replank.cluster.cache.Store;
import dev.replank.kube.snapshot.Dumps;
import dev.replank.plan.Plan;
import dev.replank.plan.SimulationListener;
import dev.replank.sandbox.Subprocess.Result;
import dev.replank.upgrade.Preflight;
import dev.replank.upgrade.SavedPlan;
import dev.replank.upgrade.providers.ProviderReport;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

/** What a saved plan lets through, on dumps of a cluster before and after it has changed. */
class SavedPlanTest {
    private static final String SAMPLE = "src/test/resources/dev/replank/plan/format-1.yaml";
    private static final String SYSTEM = """
            ---
            {apiVersion: v1, kind: Namespace, metadata: {name: kube-system, uid: first}}
            """;
    private static final String API = """
            ---
            {apiVersion: v1, kind: Service, metadata: {name: kubernetes, namespace: default, uid: api}, spec: {}}
            """;
    private static final String NODES = node("node-1") + node("node-2");
    private static final String DB = deployment("db", "a", "Recreate", "node-1");
    private static final String SHOP =
            SYSTEM + NODES + DB + deployment("cart", "a", "RollingUpdate", "node-1", "node-2");

    @TempDir
    Path folder;

    @Test
    void ordinaryChurnIsNotNew() throws IOException {
        SavedPlan saved = save(SHOP, "--accept=single-replica");
        String later = SYSTEM
                + NODES
                + node("node-3")
                + deployment("db", "b", "Recreate", "node-3")
                + deployment("cart", "b", "RollingUpdate", "node-2")
                + deployment("search", "a", "RollingUpdate", "node-1", "node-3");

        assertThat(saved.newIn(fresh(saved, later))).isEmpty();
        assertThat(fresh(saved, later).verdict()).isEqualTo(Plan.Verdict.READY);
    }

    @Test
    void aBroadAcceptanceIsSavedByNameAndCoversNothingNew() throws IOException {
        SavedPlan saved = save(SHOP, "--accept=*");
        Plan later = fresh(saved, SYSTEM + NODES + DB + deployment("cart", "a", "Recreate", "node-1"));

        assertThat(saved.request().accept()).containsExactly("downtime:shop/db", "single-replica:shop/db");
        assertThat(saved.newIn(later)).singleElement().asString().startsWith("Deployment shop/cart (single-replica).");
    }

    @Test
    void harmThatNeedsNoFlagIsNewAllTheSame() throws IOException {
        SavedPlan saved = save(SHOP, "--accept=single-replica");
        String byItsOwner = deployment("mail", "a", "Recreate", "node-1")
                .replace("{name: mail,", "{name: mail, annotations: {replank.dev/accept: single-replica},");
        Plan later = fresh(saved, SHOP + byItsOwner + unserved("worker"));

        assertThat(later.verdict()).isEqualTo(Plan.Verdict.READY);
        assertThat(saved.newIn(later)).map(line -> line.split(" ", -1)[1]).containsExactly("shop/mail", "shop/worker");
    }

    @Test
    void aWarningThatHasBecomeABlockerIsNew() throws IOException {
        SavedPlan saved = save(SYSTEM + NODES + unserved("db"), "--accept=*");

        assertThat(saved.request().accept()).isEmpty();
        assertThat(saved.newIn(fresh(saved, SYSTEM + NODES + unserved("db")))).isEmpty();
        assertThat(saved.newIn(fresh(saved, SYSTEM + NODES + DB)))
                .singleElement()
                .asString()
                .contains("shop/db");
    }

    @Test
    void aCacheThatIsScaledToOneReplicaIsNotNewState() throws IOException {
        UnaryOperator<String> cached =
                yaml -> yaml.replace("containers:", "volumes: [{name: tmp, emptyDir: {}}], containers:");
        SavedPlan saved =
                save(SYSTEM + NODES + cached.apply(deployment("cart", "a", "RollingUpdate", "node-1", "node-2")));
        String later = SYSTEM
                + NODES
                + cached.apply(deployment("cart", "a", "RollingUpdate", "node-1")
                        + deployment("search", "a", "RollingUpdate", "node-1", "node-2")
                        + deployment("redis", "a", "RollingUpdate", "node-1"));

        assertThat(saved.newIn(fresh(saved, later)))
                .singleElement()
                .asString()
                .startsWith("Deployment shop/redis (empty-dir-state)");
    }

    @Test
    void aCronJobsNextJobIsAcceptedAsItsLastWas() throws IOException {
        SavedPlan saved =
                save(SYSTEM + NODES + job("backup-29970000"), "--accept=do-not-disrupt", "--accept=running-job");

        assertThat(saved.request().accept()).contains("running-job:shop/backup-????????");
        Plan later = fresh(saved, SYSTEM + NODES + job("backup-29970060"));
        assertThat(later.verdict()).isEqualTo(Plan.Verdict.READY);
        assertThat(saved.newIn(later)).isEmpty();
    }

    @Test
    void aControlPlaneUpgradeOrAnyWorkThatThePlanLackedIsNew() throws IOException {
        SavedPlan saved = save(SYSTEM + NODES.replace("v1.33.4", "v1.34.3"));
        Plan later = new Preflight(view(SYSTEM + NODES), Version.parse("v1.33.4"), Instant.EPOCH, null)
                .forReview(saved.request(), ProviderReport.of(Capabilities.ASSUMED), SimulationListener.NOBODY);

        assertThat(String.join("\n", saved.newIn(later)))
                .contains("had nothing to do", "control plane would be upgraded from v1.33.4");
    }

    @Test
    void theClusterIsKnownByWhatOutlastsItsNodes() throws IOException {
        SavedPlan full = save(SYSTEM + API + NODES);
        assertThat(full.differenceFrom(view(SYSTEM + node("node-9")))).isNull();
        assertThat(full.differenceFrom(view(API + NODES)))
                .as("with no right to list namespaces")
                .isNull();
        assertThat(full.differenceFrom(view(SYSTEM.replace("first", "second") + API + NODES)))
                .contains("second here, and first in the plan");

        SavedPlan partial = save(NODES + DB, "--accept=*");
        assertThat(file()).content().containsSubsequence("verdict:", "doubt:", "cluster:");
        assertThat(partial.differenceFrom(view(SYSTEM + node("node-9") + DB))).isNull();
        assertThat(partial.differenceFrom(view(SYSTEM + (NODES + DB).replace("uid: ", "uid: other-"))))
                .contains("Node node-1");
    }

    @Test
    void aDumpWithNoUidCannotBeBound() throws IOException {
        Result result = plan(NODES.replaceAll(", uid: [-\\w]+", ""));

        assertThat(result.exitCode()).isEqualTo(2);
        assertThat(result.stderr()).contains("no metadata.uid");
        assertThat(file()).doesNotExist();
    }

    @Test
    void aProbesQueryIsWithheldAndMustBeGivenAgain() throws IOException {
        String secret = "http://127.0.0.1:1/health?token=hunter2";
        String plain = "http://127.0.0.1:1/plain";
        SavedPlan saved = save(SYSTEM + NODES, "--probe", secret, "--probe", plain);

        assertThat(file()).content().doesNotContain("hunter2");
        assertThat(saved.requestWith(List.of(secret)).safety().probes()).containsExactly(secret, plain);
        assertThat(saved.requestWith(List.of(plain, secret)).safety().probes()).containsExactly(secret, plain);
        assertRefused(2, "Give the whole URL again");
        assertThat(assertRefused(2, "not one of the plan's", "--probe", secret, "--probe", plain + "r?key=hunter3"))
                .doesNotContain("hunter");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "--to=1.34",
                "--accept=downtime",
                "--max-surge=2",
                "--pool=a",
                "-l=a",
                "-f=x",
                "--no-probes",
                "--window=",
                "--green-label=a=b"
            })
    void aFlagThatChangesTheRequestIsRefused(String flag) throws IOException {
        save(SYSTEM + NODES);
        assertRefused(2, flag.split("=", -1)[0] + " would change", flag);
    }

    @Test
    void everyFlagOfTheRequestIsRefused() throws IOException {
        assertThat(CommandLine.Model.CommandSpec.forAnnotatedObject(new SpecOptions())
                        .options())
                .filteredOn(option -> Stream.of(option.names()).noneMatch(SavedPlanOptions::changesRequest))
                .map(CommandLine.Model.OptionSpec::longestName)
                .containsExactly("--probe");
    }

    @Test
    void aBlockedPlanReplacesTheEarlierOneAndNeverRuns() throws IOException {
        save(SYSTEM + NODES);
        assertThat(plan(SHOP).exitCode()).isEqualTo(3);
        assertRefused(3, "was not ready: Deployment shop/db (single-replica)");

        assertThat(plan(SHOP, "--accept=*", "--fail-on=no-pre-stop").exitCode()).isEqualTo(3);
        assertRefused(3, "was not ready: --fail-on no-pre-stop");
    }

    @Test
    void eachCommandTakesOnlyWhatItCanKeepTo() throws IOException {
        SavedPlan saved = save(SYSTEM + NODES, "--drainer=eks", "--max-surge=2");
        assertThat(saved.drainer().pace().surge()).isEqualTo(IntOrPercent.of(2));
        assertRefused(2, "replank follow --plan");

        save(SYSTEM + NODES, "--canary=5m");
        assertThat(InProcess.replank("follow", "--plan", file().toString()).stderr())
                .contains("only replank upgrade can keep to");
        assertThat(InProcess.replank("follow", "--plan", file().toString(), "--drainer=gke")
                        .stderr())
                .contains("--drainer would change");
        assertThat(plan(SHOP, "-f", SAMPLE).stderr()).contains("goes with upgrade --plan");
        assertThat(plan(SHOP, "-n", "shop").stderr()).contains("--out is about the whole cluster");
    }

    @Test
    void aBlueGreenRequestIsSavedWhole() throws IOException {
        String[] flags = {
            "--strategy=blue-green",
            "--batch=2",
            "--by-zone",
            "--soak=1h",
            "--window=Sat 02:00-06:00 Asia/Tokyo",
            "-o",
            "request"
        };
        Path manifest = Files.writeString(
                folder.resolve("request.yaml"), plan(SYSTEM + NODES, flags).stdout());

        assertThat(PlanFile.read(file().toString()).plan().request()).isEqualTo(SpecFile.read(manifest.toString()));
    }

    @Test
    void formatOneIsReadHoweverItWasSavedAgain() throws IOException {
        PlanFile sample = PlanFile.read(SAMPLE);
        assertThat(sample.plan().request().accept()).containsExactly("single-replica:shop/db");
        assertThat(sample.plan().differenceFrom(view(SHOP))).isNull();
        assertThat(sample.plan().newIn(fresh(sample.plan(), SHOP))).isEmpty();

        String text = Files.readString(Path.of(SAMPLE));
        String windows = "\uFEFF# Approved in CHG-1\r\n" + text.replace("\n", "\r\n");
        String json = new YAMLMapper().readTree(text).toPrettyString();
        for (byte[] bytes : List.of(
                windows.getBytes(UTF_8),
                windows.getBytes(UTF_16LE),
                windows.getBytes(UTF_16BE),
                json.getBytes(UTF_8))) {
            assertThat(PlanFile.read(Files.write(file(), bytes).toString())).isEqualTo(sample);
        }
    }

    @Test
    void aFileThatIsNotAsItWasWrittenIsRefused() throws IOException {
        String text = Files.readString(Path.of(SAMPLE));
        Map<String, String> complaints = Map.of(
                text.replace("single-replica:shop/db", "single-replica"),
                "checksum does not match",
                text.substring(0, text.indexOf("harm:")),
                "checksum is missing",
                text.replace("formatVersion: 1", "formatVersion: 2"),
                "format 2, and this replank reads format 1",
                text + "verdict: ready\n",
                "a field is given twice",
                "kind: Upgrade\n",
                "goes with -f",
                "",
                "0 documents, not one saved plan");
        for (var each : complaints.entrySet()) {
            Files.writeString(file(), each.getKey());
            assertThat(assertRefused(2, each.getValue())).contains(file().toString());
        }
    }

    /** None of these refusals needs a cluster, and the kubeconfig does not exist. */
    private String assertRefused(int exitCode, String complaint, String... flags) {
        Result result = run(
                flags,
                "upgrade",
                "--yes",
                "--plan",
                file().toString(),
                "--kubeconfig",
                folder.resolve("none").toString());
        assertThat(result.stderr()).contains(complaint);
        assertThat(result.exitCode()).isEqualTo(exitCode);
        return result.stderr();
    }

    private SavedPlan save(String cluster, String... flags) throws IOException {
        Result result = plan(cluster, flags);
        assertThat(result.exitCode()).as(result.stdout() + result.stderr()).isZero();
        PlanFile saved = PlanFile.read(file().toString());
        assertThat(result.stderr()).contains(saved.checksum());
        return saved.plan();
    }

    private Result plan(String cluster, String... flags) throws IOException {
        return run(flags, "plan", "--to=1.34", "--from", dump(cluster), "--out", file().toString());
    }

    private static Result run(String[] flags, String... words) {
        return InProcess.replank(
                Stream.concat(Stream.of(words), Stream.of(flags)).toArray(String[]::new));
    }

    private Plan fresh(SavedPlan saved, String cluster) throws IOException {
        return read(cluster)
                .forReview(saved.request(), ProviderReport.of(Capabilities.ASSUMED), SimulationListener.NOBODY);
    }

    private Store view(String cluster) throws IOException {
        return read(cluster).view();
    }

    private Preflight read(String cluster) throws IOException {
        return Preflight.of(Dumps.read(List.of(dump(cluster)), InputStream.nullInputStream()));
    }

    private String dump(String cluster) throws IOException {
        return Files.writeString(folder.resolve("dump.yaml"), cluster).toString();
    }

    private Path file() {
        return folder.resolve("plan.yaml");
    }

    private static String node(String name) {
        return """
                ---
                apiVersion: v1
                kind: Node
                metadata: {name: NAME, uid: NAME}
                status:
                  allocatable: {cpu: "4", memory: 8Gi, pods: "110"}
                  conditions: [{type: Ready, status: "True"}]
                  nodeInfo: {kubeletVersion: v1.33.4}
                """.replace("NAME", name);
    }

    /** With no Service, its downtime is only a warning. */
    private static String unserved(String name) {
        return deployment(name, "a", "Recreate", "node-1")
                .replace("spec: {selector: {app: " + name, "spec: {selector: {app: none");
    }

    private static String deployment(String name, String revision, String strategy, String... nodes) {
        String yaml = """
                ---
                {apiVersion: v1, kind: Service, metadata: {name: APP-in, namespace: shop}, spec: {selector: {app: APP}, ports: [{port: 80}]}}
                ---
                apiVersion: apps/v1
                kind: Deployment
                metadata: {name: APP, namespace: shop, uid: APP}
                spec:
                  replicas: COUNT
                  strategy: {type: STRATEGY}
                  selector: {matchLabels: {app: APP}}
                  template: {metadata: {labels: {app: APP}}, spec: {containers: [{name: main}]}}
                ---
                apiVersion: apps/v1
                kind: ReplicaSet
                metadata:
                  name: APP-REV
                  namespace: shop
                  uid: APP-REV
                  ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: APP, uid: APP, controller: true}]
                spec:
                  replicas: COUNT
                  selector: {matchLabels: {app: APP, pod-template-hash: REV}}
                  template: {metadata: {labels: {app: APP, pod-template-hash: REV}}, spec: {containers: [{name: main}]}}
                """;
        for (String node : nodes) {
            yaml += pod(
                    "APP-REV-" + node,
                    node,
                    "apps/v1, kind: ReplicaSet, name: APP-REV, uid: APP-REV",
                    "labels: {app: APP, pod-template-hash: REV}");
        }
        return yaml.replace("APP", name)
                .replace("REV", revision)
                .replace("STRATEGY", strategy)
                .replace("COUNT", "" + nodes.length);
    }

    private static String job(String name) {
        return "---\n{apiVersion: batch/v1, kind: Job, metadata: {name: " + name
                + ", namespace: shop}, spec: {template: {spec: {containers: [{name: main}]}}}}\n"
                + pod(
                        name + "-x",
                        "node-1",
                        "batch/v1, kind: Job, name: " + name,
                        "annotations: {karpenter.sh/do-not-disrupt: \"true\"}");
    }

    private static String pod(String name, String node, String owner, String marks) {
        return """
                ---
                apiVersion: v1
                kind: Pod
                metadata: {name: %s, namespace: shop, ownerReferences: [{apiVersion: %s, controller: true}], %s}
                spec: {nodeName: %s, containers: [{name: main}]}
                status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
                """.formatted(name, owner, marks, node);
    }

    @ParameterizedTest
    @ValueSource(strings = {"--include=karpenter", "--include=fargate", "--addons"})
    void followRefusesAPlanOfWorkThatOnlyUpgradeDoes(String flag) throws IOException {
        save(
                SYSTEM + NODES.replace("metadata: {", "metadata: {labels: {eks.amazonaws.com/nodegroup: apps}, "),
                "--platform=eks",
                "--strategy=platform",
                flag);

        Result result = InProcess.replank(
                "follow",
                "--plan",
                file().toString(),
                "--kubeconfig",
                folder.resolve("none").toString());

        assertThat(result.stderr()).contains("only replank upgrade");
        assertThat(result.exitCode()).isEqualTo(2);
    }
}
