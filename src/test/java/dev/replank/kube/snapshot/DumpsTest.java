package dev.replank.kube.snapshot;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.junit.jupiter.api.Named.named;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLGenerator;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.replank.api.Capabilities;
import dev.replank.bench.BigCluster;
import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Pdb;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Selector;
import dev.replank.cluster.Version;
import dev.replank.cluster.cache.Store;
import dev.replank.plan.Models;
import dev.replank.plan.Plan;
import dev.replank.plan.Planner;
import dev.replank.plan.SimulationListener;
import dev.replank.text.BadInput;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class DumpsTest {
    private static final String EXAMPLE = "examples/shop.json";
    private static final String BOM = "\uFEFF";
    private static final String NODE = "apiVersion: v1\nkind: Node\nmetadata:\n  name: node-1\n";
    /** The first log holds what would be read or refused elsewhere, and does not end its last line. */
    private static final String LOGS = """
==== START logs for container a of pod shop/web ====
error: no route
{"kind": "Node", "metadata": {"name": "logged"}}
==== END logs for container a of pod shop/other ====
---
%s==== END logs for container a of pod shop/web ====
==== START logs for container b of pod shop/web ====
==== END logs for container b of pod shop/web ====
""".formatted("x".repeat(3000));

    private static final ObjectMapper JSON = new ObjectMapper();
    private static final YAMLMapper YAML = YAMLMapper.builder()
            .disable(YAMLGenerator.Feature.WRITE_DOC_START_MARKER)
            .build();

    @Test
    void theExampleIsReadyToUpgrade() {
        Dump dump = example();
        Plan plan = Planner.plan(
                dump.store(),
                Models.surge(),
                dump.controlPlane(),
                Capabilities.ASSUMED,
                dump.takenAt(),
                List.of(),
                SimulationListener.NOBODY);

        assertThat(dump.store().nodes()).hasSize(3);
        assertThat(plan.verdict()).isEqualTo(Plan.Verdict.READY);
        assertThat(plan.forecast().moves()).isPositive();
    }

    static Stream<Named<byte[]>> forms() throws IOException {
        var items = new ArrayList<JsonNode>();
        JSON.readTree(Path.of(EXAMPLE).toFile()).get("items").forEach(items::add);
        Collections.shuffle(items, new Random(1));
        JsonNode first = list("List", items.subList(0, 10));
        JsonNode rest = list("List", items.subList(10, items.size()));
        String yaml = yaml(list("List", items));
        String json = list("List", items).toPrettyString();
        List<JsonNode> typed =
                items.stream()
                        .collect(Collectors.groupingBy(item -> item.get("kind").asText()))
                        .entrySet()
                        .stream()
                        .<JsonNode>map(kind -> list(
                                        kind.getKey() + "List",
                                        kind.getValue().stream()
                                                .<JsonNode>map(item -> item.<ObjectNode>deepCopy()
                                                        .without(List.of("kind", "apiVersion")))
                                                .toList())
                                .set("apiVersion", kind.getValue().get(0).get("apiVersion")))
                        .toList();
        String remarks = "Warning: v1 Endpoints is deprecated: use slices\nNo resources found in shop namespace.\n";
        return Stream.of(
                form("YAML", yaml),
                form("JSON", json),
                form("documents", "# saved\n---\n" + join(items, DumpsTest::yaml, "---\n---\n") + "...\n"),
                form("objects appended as YAML", join(items, DumpsTest::yaml, "")),
                form("objects appended as JSON", join(items, JsonNode::toString, "")),
                form("an array", items.toString()),
                form("YAML appended", yaml(first) + yaml(list("List", List.of())) + yaml(rest)),
                form("JSON appended", first.toPrettyString() + "\n" + rest.toPrettyString()),
                form("YAML, then JSON", yaml(first) + rest.toPrettyString()),
                form("JSON, then YAML", first.toPrettyString() + "\n" + yaml(rest)),
                form("KYAML", "---\n" + json.replaceAll("\"(\\w+)\" :", "$1:")),
                form("typed Lists as YAML", join(typed, DumpsTest::yaml, "")),
                form("typed Lists as JSON", join(typed, JsonNode::toString, "\n")),
                form("a List of Lists", list("List", List.of(first, rest)).toString()),
                form("twice", yaml + json),
                form(
                        "copied from a ticket",
                        "```yaml\n" + yaml(first) + "```\n```json\n" + rest.toPrettyString() + "\n```"),
                form(
                        "cluster-info dump",
                        join(typed, JsonNode::toPrettyString, "\n" + LOGS)
                                + "Cluster info dumped to standard output\n"),
                form("cluster-info dump as YAML", join(typed, DumpsTest::yaml, LOGS + "---\n") + LOGS),
                form(
                        "cluster-info dump with CRLF",
                        join(typed, DumpsTest::yaml, LOGS).replace("\n", "\r\n")),
                form("remarks", remarks + yaml(first) + remarks + yaml(rest) + remarks + json + "\n" + remarks),
                form("CRLF", (yaml + "---\n" + json).replace("\n", "\r\n")),
                form("BOMs", BOM + yaml(first) + BOM + yaml(rest) + BOM + json + BOM + json),
                named("UTF-16LE", (BOM + yaml(first) + BOM + yaml(rest)).getBytes(UTF_16LE)),
                named("UTF-16BE", (BOM + json).getBytes(UTF_16BE)),
                named("UTF-16LE with no BOM", yaml.getBytes(UTF_16LE)),
                named("gzip", gzip((BOM + json).getBytes(UTF_16LE))),
                named("gzip appended", both(gzip(bytes(yaml(first))), gzip(bytes(yaml(rest))))));
    }

    @ParameterizedTest
    @MethodSource("forms")
    void everyFormGivesTheSameObjectsInTheSameOrder(byte[] form) {
        assertThat(objects(read(form).store())).isEqualTo(objects(example().store()));
    }

    @Test
    void readsSeveralFilesAndAPipeThatPausesBetweenGzipMembers(@TempDir Path folder) throws IOException {
        Path file = Files.writeString(folder.resolve("one.yaml"), NODE);
        var pipe = new SequenceInputStream(
                new ByteArrayInputStream(gzip(bytes(NODE.replace("-1", "-3")))),
                new ByteArrayInputStream(gzip(bytes(NODE.replace("-1", "-2")))));

        assertThat(Dumps.read(List.of("-", file.toString()), pipe).store().nodes())
                .extracting(ClusterObject::name)
                .containsExactly("node-1", "node-2", "node-3");
        assertThatThrownBy(() -> Dumps.read(List.of(file + "x"), pipe)).hasMessageContaining("one.yamlx: there is no");
    }

    @Test
    void readsAYamlListOfOverThreeMegabytes() {
        String item = "- kind: Node\n  metadata:\n    name: node-%d\n    annotations: {a: " + "x ".repeat(2000) + "}\n";
        String items =
                Stream.iterate(0, i -> i + 1).limit(1000).map(item::formatted).collect(Collectors.joining());

        assertThat(read("items:\n" + items + "kind: List\n").store().nodes()).hasSize(1000);
    }

    @Test
    void theBenchmarksClusterHasThirtyServingPodsANode() throws IOException {
        var json = new StringWriter();
        BigCluster.write(100, json);

        assertThat(read(json.toString()).store().all(Kind.POD, Pod.class))
                .hasSize(3000)
                .allMatch(Pod::serving);
    }

    @Test
    void theNewerOfTwoCopiesWinsInEitherOrder() {
        String older = NODE + "  resourceVersion: \"9\"\n";
        String newer = NODE + "  resourceVersion: \"10\"\nspec: {unschedulable: true}\n";

        assertThat(read(older + newer).store().node("node-1").cordoned()).isTrue();
        assertThat(read(newer + older).store().node("node-1").cordoned()).isTrue();
        assertThat(refusal(NODE + NODE + "spec: {unschedulable: true}\n")).contains("line 5", "appears twice");
    }

    @Test
    void skipsOtherKindsEvenUnderABorrowedName() {
        Store store = read(NODE
                        + "apiVersion: longhorn.io/v1beta2\nkind: Node\nmetadata: {name: disk}\n"
                        + "apiVersion: serving.knative.dev/v1\nkind: Service\nmetadata: {name: web}\n"
                        + "apiVersion: v1\nkind: Secret\nmetadata: {name: key}\n")
                .store();

        assertThat(objects(store)).extracting(ClusterObject::name).containsExactly("node-1");
        assertThat(store.knows(Kind.SERVICE)).isFalse();
    }

    @Test
    void aBetaBudgetWithAnEmptySelectorSelectsNothing() {
        String list = "apiVersion: policy/v1beta1\nitems:\n- {metadata: {name: all}, spec: {selector: {}}}\n"
                + "kind: PodDisruptionBudgetList\n";

        assertThat(read(NODE + list).store().all(Kind.BUDGET, Pdb.class))
                .extracting(Pdb::selector)
                .containsExactly(Selector.NOTHING);
    }

    @Test
    void aLabelThatOnlyLooksLikeANumberStaysText() {
        assertThat(read(NODE + "  labels:\n    commit: 123e4567\n    empty: \"\"\n")
                        .store()
                        .node("node-1")
                        .labels())
                .containsEntry("commit", "123e4567")
                .containsEntry("empty", "");
    }

    @Test
    void takesTheControlPlaneFromKubectlVersion() {
        assertThat(read(NODE).controlPlane()).isNull();
        assertThat(read(NODE + "clientVersion: {gitVersion: v1.35.0}\nserverVersion: {gitVersion: v1.34.3}\n")
                        .controlPlane())
                .isEqualTo(Version.parse("v1.34.3"));
    }

    @Test
    void knowsOnlyTheKindsThatWereShownOrWouldBeMissed() {
        Store bare = read(NODE).store();
        assertThat(List.of(Kind.POD, Kind.JOB, Kind.CLAIM, Kind.VOLUME)).allMatch(bare::knows);
        assertThat(List.of(Kind.BUDGET, Kind.QUOTA, Kind.NETWORK_POLICY)).noneMatch(bare::knows);

        Store more = read(NODE + "apiVersion: v1\nitems: []\nkind: ResourceQuotaList\n"
                        + "---\n{kind: PersistentVolumeClaim, metadata: {name: data}, spec: {volumeName: disk}}\n")
                .store();
        assertThat(more.knows(Kind.QUOTA)).isTrue();
        assertThat(more.knows(Kind.VOLUME)).isFalse();
    }

    @Test
    void notesThatItHasNoPodsOrNotAllTheirNodes() {
        assertThat(read(NODE + "---\n{kind: PodList, items: []}\n").store().gaps())
                .containsExactly("pods (the dump has none)");
        assertThat(read(NODE + "---\n{kind: Pod, metadata: {name: a}, spec: {nodeName: node-2}}\n")
                        .store()
                        .gaps())
                .containsExactly("absent nodes that run pods (node-2)");
    }

    @Test
    void refusesWorkloadsWithoutPods() {
        assertThat(refusal(NODE + "---\n{kind: Deployment, metadata: {name: a}}\n"))
                .contains("stdin", "default/a", "get pods");
    }

    @Test
    void doesNotKnowAKindThatPodsPointAtAndTheDumpLacks() {
        Store store = read(NODE
                        + "---\n{kind: Pod, metadata: {name: a, ownerReferences: [{kind: Job, name: b, controller: true}]},"
                        + " spec: {volumes: [{persistentVolumeClaim: {claimName: b}}]}}\n")
                .store();

        assertThat(List.of(Kind.JOB, Kind.CLAIM, Kind.VOLUME)).noneMatch(store::knows);
    }

    @Test
    void takesMirrorPodsAndCustomControllersButNotAClusterWithoutNodes() {
        String pod = "---\n{kind: Pod, metadata: {name: %s, ownerReferences: [{%s, name: b, controller: true}]}}\n";
        String pods = pod.formatted("a", "apiVersion: v1, kind: Node")
                + pod.formatted("b", "apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet");

        assertThat(read(NODE + pods).store().all(Kind.POD, Pod.class)).hasSize(2);
        assertThat(refusal(pods)).contains("no nodes", "kubectl get nodes,");
    }

    @Test
    void refusesAListWhereverItIsCut() throws IOException {
        JsonNode list = list("List", List.of(YAML.readTree(NODE), YAML.readTree(NODE.replace("node-1", "hunter2"))));
        String yaml = yaml(list).replace("\"", "");
        for (int length = 1; length < yaml.indexOf("kind: List") + "kind: List".length(); length++) {
            String cut = yaml.substring(0, length);
            assertThat(refusal(cut)).as(cut).containsPattern("^stdin, line \\d+: ");
        }
        String json = list.toPrettyString();
        for (int length = 1; length < json.length(); length++) {
            String cut = json.substring(0, length);
            assertThat(refusal(NODE + cut)).as(cut).containsPattern("^stdin, line \\d+: .*cut short");
        }
        assertThat(refusal(yaml.substring(0, yaml.indexOf("kind: List")) + yaml))
                .contains("starts on line 1 is cut");
    }

    @Test
    void refusesGzipThatIsCutOrFollowedByOtherData() {
        byte[] member = gzip(bytes(NODE));
        for (int length = 1; length < member.length; length++) {
            byte[] cut = both(member, Arrays.copyOf(member, length));
            assertThatThrownBy(() -> read(cut)).isInstanceOf(BadInput.class).hasMessageContaining("gzip");
        }
        assertThatThrownBy(() -> read(both(member, bytes(NODE)))).hasMessageContaining("gzip");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            NAME   STATUS~hunter2   Ready | 6 | not a Kubernetes object
            apiVersion: v1~kind: Config~users: [hunter2] | 6 | not a Kubernetes object
            a: b~c: hunter2: d | 7 | not valid YAML
            {"a": 1,~"b": hunter2} | 7 | not valid JSON
            a: &hunter2 b~c: *hunter2 | 7 | aliases
            metadata:~  hunter2: a~  hunter2: b | 8 | twice
            Error from server (Forbidden): hunter2 | 6 | kubectl reported an error
            items:~- metadata: {name: hunter2}~kind: List | 7 | no kind
            items: []~kind: PodList~metadata: {continue: hunter2} | 8 | one page
            kind: Node~metadata: {name: a}~status: {capacity: {cpu: hunter2}} | 6 | Node a: status.capacity.cpu
            {"kind": "Node", "metadata": {"name": "***HIDDEN***"}} | 6 | redactor hid
{"replankSnapshot": {"format": 2}} | 6 | Use a newer replank
            """)
    void namesTheLineOfAFlawAndQuotesNothing(String lines, int line, String cause) {
        assertThat(refusal(NODE + "---\n" + lines.replace('~', '\n'))).contains("stdin, line " + line + ": ", cause);
    }

    @Test
    void refusesWhatIsEmptyOrNotText() {
        assertThat(refusal("")).contains("empty");
        assertThat(refusal("PK\3\4\0\0hunter2")).contains("archive is cut short");
        assertThat(refusal("\0\1\2\3hunter2")).contains("stdin");
    }

    @Test
    void aLogMayBeLargerThanAnyObjectButNotCutShort() {
        String start = NODE + "==== START logs for container a of pod b/c ====\n" + "hunter2\n".repeat(50_000);
        var small = new DumpLimits(1 << 20, 1000, 1000, 5, 200);
        var whole = new ByteArrayInputStream(
                bytes(start + "==== END logs for container a of pod b/c ====\n" + NODE.replace("-1", "-2")));

        assertThat(Dumps.read(List.of("-"), whole, small).store().nodes()).hasSize(2);
        assertThat(refusal(start)).contains("line 5", "cut short");
    }

    @Test
    void refusesWhatIsPastALimit() {
        assertThat(refusal("{\"a\":" + "[".repeat(100_000))).contains("nests more than 200");
        assertThat(refusal("a: " + "[".repeat(100_000))).contains("nests more than 200");
        assertThat(refusal("{\"a\":\"" + "x".repeat(17 << 20))).contains("larger than 16 MiB");

        var small = new DumpLimits(1 << 20, 100_000, 1000, 5, 200);
        assertThat(refusal(bytes(NODE.repeat(6)), small)).contains("line 21", "more than 5 objects");
        assertThat(refusal(bytes("a: " + "x".repeat(5000)), small)).contains("line is longer");
        assertThat(refusal(gzip(bytes("\n".repeat(500_000))), small)).contains("one object is larger");
        assertThat(refusal(gzip(bytes(NODE.repeat(30_000))), new DumpLimits(1 << 20, 100_000, 1000, 50_000, 200)))
                .contains("it is larger than 1 MiB");
    }

    static List<ClusterObject> objects(Store store) {
        return Stream.of(Kind.values())
                .flatMap(kind -> store.all(kind, ClusterObject.class).stream())
                .toList();
    }

    static Dump read(String text) {
        return read(bytes(text));
    }

    private static Dump read(byte[] bytes) {
        return Dumps.read(List.of("-"), new ByteArrayInputStream(bytes));
    }

    private static Dump example() {
        return Dumps.read(List.of(EXAMPLE), InputStream.nullInputStream());
    }

    private static String refusal(String text) {
        return refusal(bytes(text), DumpLimits.USUAL);
    }

    private static String refusal(byte[] bytes, DumpLimits limits) {
        BadInput refusal = catchThrowableOfType(
                BadInput.class, () -> Dumps.read(List.of("-"), new ByteArrayInputStream(bytes), limits));
        assertThat(refusal).hasNoCause().message().hasLineCount(1).doesNotContain("hunter2");
        return refusal.getMessage();
    }

    /** With its keys in kubectl's order. */
    private static ObjectNode list(String kind, List<JsonNode> items) {
        ObjectNode list = JSON.createObjectNode().put("apiVersion", "v1");
        list.putArray("items").addAll(items);
        list.put("kind", kind).putObject("metadata").put("resourceVersion", "");
        return list;
    }

    private static Named<byte[]> form(String name, String text) {
        return named(name, bytes(text));
    }

    private static String join(List<JsonNode> values, Function<JsonNode, String> print, String between) {
        return values.stream().map(print).collect(Collectors.joining(between));
    }

    private static String yaml(JsonNode value) {
        try {
            return YAML.writeValueAsString(value);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }

    private static byte[] both(byte[] first, byte[] second) {
        byte[] both = Arrays.copyOf(first, first.length + second.length);
        System.arraycopy(second, 0, both, first.length, second.length);
        return both;
    }

    private static byte[] gzip(byte[] plain) {
        var packed = new ByteArrayOutputStream();
        try (var gzip = new GZIPOutputStream(packed)) {
            gzip.write(plain);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return packed.toByteArray();
    }

    @Test
    void aByteOfAnotherEncodingSpoilsOnlyItsOwnCharacter() {
        String json = "{\"kind\": \"Node\", \"metadata\": {\"name\": \"a\", \"labels\": {\"at\": \"%s\"}}}";
        String many = "é€😀".repeat(20_000);

        assertThat(read(json.formatted(many)).store().node("a").labels()).containsEntry("at", many);
        assertThat(read(json.formatted("café").getBytes(StandardCharsets.ISO_8859_1))
                        .store()
                        .node("a")
                        .labels())
                .containsEntry("at", "caf\uFFFD");
    }

    @Test
    void namesTheFirstFlawOfManyObjectsThoughAnotherThreadReadsThem() {
        String node = "{\"kind\": \"Node\", \"metadata\": {\"name\": \"n%d\"}, \"spec\": {\"taints\": %s}}\n";
        String nodes = IntStream.rangeClosed(1, 2000)
                .mapToObj(i -> node.formatted(i, i % 700 == 0 ? "1" : "[]"))
                .collect(Collectors.joining());

        assertThat(refusal(nodes + "{")).contains("line 700: Node n700: spec.taints must be a list");
    }
}
