package dev.replank.kube.snapshot;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Version;
import dev.replank.text.BadInput;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Folders, globs and archives, laid out as kubectl, troubleshoot.sh and must-gather write them. */
class DumpFoldersTest {
    private static final String NODES = """
{"kind": "NodeList", "apiVersion": "v1", "items": [{"metadata": {"name": "n1"}}]}""";
    private static final String POD = """
{"metadata": {"name": "dns", "namespace": "kube-system"}}""";
    private static final String PODS = "{\"kind\": \"PodList\", \"apiVersion\": \"v1\", \"items\": [%s]}";

    /** Older bundles have bare arrays, or lists with no kind. */
    private static final Map<String, String> BUNDLE = new TreeMap<>(Map.ofEntries(
            entry(
                    "b/version.yaml",
                    "apiVersion: troubleshoot.sh/v1beta2\nkind: SupportBundle\nspec: {versionNumber: 1}\n"),
            entry("b/analysis.json", "[{\"involvedObject\": {\"kind\": \"Pod\"}}]"),
            entry("b/app/never-applied.yaml", "kind: Pod\nmetadata: {name: draft}\n"),
            entry(
                    "b/cluster-info/cluster_version.json",
                    "{\"info\": {\"gitVersion\": \"v1.33.4\"}, \"string\": \"v1.33.4\"}"),
            entry("b/cluster-resources/nodes.json", NODES),
            entry("b/cluster-resources/nodes-errors.json", "null"),
            entry(
                    "b/cluster-resources/resources.json",
                    "[{\"kind\": \"APIResourceList\", \"resources\": [{\"kind\": \"Pod\"}]}]"),
            entry(
                    "b/cluster-resources/custom-resources/nodes.longhorn.io/a.json",
                    "[{\"metadata\": {\"name\": \"disk\"}}]"),
            entry("b/cluster-resources/pods/kube-system.json", "[" + POD + "]"),
            entry("b/cluster-resources/pods/._kube-system.json", "\0\5\26\7"),
            entry("b/cluster-resources/pods/logs/kube-system/dns/dns.log", "{\"kind\": \"Pod\""),
            entry("b/cluster-resources/resource-quota/kube-system.json", "null"),
            entry(
                    "b/cluster-resources/pod-disruption-budgets/kube-system.json",
                    "{\"metadata\": {}, \"items\": [{\"metadata\": {\"name\": \"keep\"}}]}"),
            entry("b/cluster-resources/pod-disruption-budgets-errors.json", "{\"shop\": \"forbidden\"}")));

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"folder", "glob", "tar.gz", "zip"})
    void readsASupportBundle(String form) throws IOException {
        Dump dump = read(
                switch (form) {
                    case "folder" -> write(BUNDLE);
                    case "glob" -> write(BUNDLE) + "/b/*";
                    default -> pack(form).toString();
                });

        assertThat(names(dump)).containsExactly("n1", "dns", "keep");
        assertThat(dump.controlPlane()).isEqualTo(Version.parse("v1.33.4"));
        assertThat(dump.store().knows(Kind.QUOTA)).isTrue();
        assertThat(dump.store().gaps()).containsExactly("the poddisruptionbudgets that the bundle failed to list");
    }

    @ParameterizedTest
    @ValueSource(strings = {"tar.gz", "zip"})
    void refusesAnArchiveThatIsCut(String form) throws IOException {
        Path archive = pack(form);
        byte[] whole = Files.readAllBytes(archive);
        for (int length = 10; length < whole.length - 22; length += 13) {
            Files.write(archive, Arrays.copyOf(whole, length));

            assertThatThrownBy(() -> read(archive.toString()))
                    .isInstanceOf(BadInput.class)
                    .hasMessageContaining("cut short");
        }
    }

    @Test
    void readsAClusterInfoFolderAndSaysIfItHasOnlySomeNamespaces() throws IOException {
        String dump = write(Map.of(
                "nodes.json",
                NODES,
                "kube-system/pods.json",
                PODS.formatted(POD),
                "kube-system/replication-controllers.json",
                "{\"kind\": \"ReplicationControllerList\", \"items\": []}",
                "kube-system/dns/logs.txt",
                "==== START logs for container dns of pod kube-system/dns ====\n",
                "default/pods.json",
                PODS.formatted("")));

        assertThat(names(read(dump))).containsExactly("n1", "dns");
        assertThat(read(dump).store().gaps()).singleElement().asString().contains("other than kube-system", "-A");

        write(Map.of("kube-public/pods.json", PODS.formatted("")));
        assertThat(read(dump).store().gaps()).isEmpty();
    }

    @Test
    void readsAMustGatherFolder() throws IOException {
        Dump dump = read(write(Map.of(
                "image/cluster-scoped-resources/core/nodes/n1.yaml",
                        "---\napiVersion: v1\nkind: Node\nmetadata: {name: n1}\n",
                "image/namespaces/kube-system/core/pods.yaml",
                        "---\napiVersion: v1\nitems:\n- " + POD + "\nkind: PodList\n",
                "image/namespaces/kube-system/apps/daemonsets.yaml",
                        "---\napiVersion: apps/v1\nitems: null\nkind: DaemonSetList\n",
                "timestamp", "2026-01-01")));

        assertThat(names(dump)).containsExactly("n1", "dns");
        assertThat(dump.store().gaps()).containsExactly("namespaces other than kube-system");
    }

    @Test
    void passesOverWhatIsUnrelatedButNotADumpUnderAnyName() throws IOException {
        Dump dump = read(write(Map.of(
                "nodes.json", NODES,
                "saved.txt", "Warning: old\n" + PODS.formatted(POD),
                "nodes.txt", "NAME STATUS\nn1 Ready\n",
                "README.md", "Write\nkind: Pod\n",
                "values.yaml", "a: &b c\nd: *b\n",
                "kubeconfig.yaml", "apiVersion: v1\nkind: Config\n",
                "empty.json", "",
                ".git/pods.json", "{")));

        assertThat(names(dump)).containsExactly("n1", "dns");
        assertThat(dump.store().gaps()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
pdb.yaml | ''
out.json | {"kind": "PodList", "items": [
out.yaml | apiVersion: v1~items:~- apiVersion: pol
out.yaml | Error from server (Forbidden)
out.txt  | kind: Pod~metadata: a: b
""")
    void refusesABrokenManifestAmongOthers(String name, String text) throws IOException {
        String dump = write(Map.of("nodes.json", NODES, name, text.replace('~', '\n')));

        assertThatThrownBy(() -> read(dump)).isInstanceOf(BadInput.class).hasMessageContaining(name + ", line ");
    }

    @Test
    void refusesAFileWhoseFlawHidesALaterManifest() throws IOException {
        String dump = write(Map.of(
                "nodes.json",
                NODES,
                "all.yaml",
                "a: b\n" + "# padding\n".repeat(500) + "---\nkind: PodDisruptionBudget\n"));

        assertThatThrownBy(() -> read(dump)).hasMessageContaining("all.yaml, line 1");
    }

    @Test
    void expandsAQuotedGlobAndNamesAMatchThatIsNoDump() throws IOException {
        String dump = write(Map.of("nodes.json", NODES, "a/b/pods.json", PODS.formatted(POD), "notes.txt", "Hello"));

        assertThat(names(read(dump + "/*.json"))).containsExactly("n1");
        assertThat(names(read(dump + "/**/*.json"))).containsExactly("n1", "dns");
        assertThat(read(dump + "/*").store().gaps()).containsExactly(dump + "/notes.txt (not a dump)");
        assertThatThrownBy(() -> read(dump + "/*.yaml")).hasMessageContaining("no file matches");
    }

    @Test
    void aRefusalOfManyFilesNamesFew() throws IOException {
        var files = new ArrayList<String>();
        for (int i = 0; i < 100; i++) {
            files.add(write(Map.of(i + ".json", PODS.formatted(""))) + "/" + i + ".json");
        }

        assertThatThrownBy(() -> read(files.toArray(String[]::new)))
                .hasMessageContaining("1.json and 98 more: there are no nodes");
    }

    private static Dump read(String... words) {
        return Dumps.read(List.of(words), InputStream.nullInputStream());
    }

    private static List<String> names(Dump dump) {
        return DumpsTest.objects(dump.store()).stream().map(ClusterObject::name).toList();
    }

    private String write(Map<String, String> files) throws IOException {
        for (var file : files.entrySet()) {
            Path path = folder.resolve(file.getKey());
            Files.createDirectories(path.getParent());
            Files.writeString(path, file.getValue());
        }
        return folder.toString();
    }

    private Path pack(String form) throws IOException {
        Path archive = folder.resolve("bundle." + form);
        OutputStream bytes = Files.newOutputStream(archive);
        try (var zip = form.equals("zip") ? new ZipOutputStream(bytes) : null;
                var tar = zip == null ? new TarArchiveOutputStream(new GZIPOutputStream(bytes)) : null) {
            for (var file : BUNDLE.entrySet()) {
                byte[] text = file.getValue().getBytes(StandardCharsets.UTF_8);
                if (zip != null) {
                    zip.putNextEntry(new ZipEntry(file.getKey()));
                    zip.write(text);
                } else {
                    var entry = new TarArchiveEntry(file.getKey());
                    entry.setSize(text.length);
                    tar.putArchiveEntry(entry);
                    tar.write(text);
                    tar.closeArchiveEntry();
                }
            }
        }
        return archive;
    }
}
