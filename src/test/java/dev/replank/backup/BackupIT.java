package dev.replank.backup;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static dev.replank.sandbox.WorkloadBuilder.statefulSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.replank.cli.Main;
import dev.replank.sandbox.EtcdSeed;
import dev.replank.sandbox.InstrumentedSandbox;
import dev.replank.sandbox.Programs;
import dev.replank.sandbox.Subprocess;
import dev.replank.sandbox.Subprocess.Result;
import dev.replank.sandbox.TestSandbox;
import dev.replank.sandbox.Timings;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class BackupIT {
    private static final String SECRET = "not-for-any-log";

    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    @Test
    @Tag("long")
    void theDocumentedRestoreBringsTheWorkloadsBackInAFreshSandbox() throws IOException {
        sandbox.given(cluster()
                .nodes(2)
                .with(deployment("cart").in("shop").replicas(2).minAvailable(1), statefulSet("db")));
        List<String> before = workloads(sandbox.client());
        Path home = sandbox.home();
        Path archive = home.resolve("before.tar.gz");

        Result taken = backup(archive.toString());
        assertThat(taken.exitCode()).as(taken.stderr()).isZero();
        assertThat(taken.stdout()).isEqualTo(archive + "\n");
        assertThat(taken.stderr()).contains("3 files").doesNotContain(SECRET);
        assertThat(mode(archive)).isEqualTo("rw-------");
        sandbox.client()
                .apps()
                .deployments()
                .inNamespace("shop")
                .withName("cart")
                .delete();

        Path files = home.resolve("restored");
        Files.writeString(Files.createDirectories(files.resolve("manifests")).resolve("etcd.yaml"), "upgraded");
        Programs programs = sandbox.controlPlane().programs();
        Path etcdctl = programs.path("etcdctl");
        Path etcdutl = Files.exists(etcdctl.resolveSibling("etcdutl")) ? etcdctl.resolveSibling("etcdutl") : etcdctl;
        EtcdSeed restore = (data, member, peer) -> {
            var command = List.of(
                    "sh",
                    "-ec",
                    "replank() { \"$java\" -cp \"$classes\" dev.replank.cli.Main \"$@\"; }\n" + documentedSteps());
            Result steps = sandbox.start(
                            command,
                            Map.of(
                                    "java",
                                    Subprocess.replank(home).get(0),
                                    "classes",
                                    System.getProperty("java.class.path"),
                                    "BACKUP",
                                    archive.toString(),
                                    "KUBE",
                                    files.toString(),
                                    "DATA",
                                    data.toString(),
                                    "NAME",
                                    member,
                                    "PEER",
                                    peer,
                                    "MEMBERS",
                                    member + "=" + peer,
                                    "ETCDUTL",
                                    etcdutl.toString(),
                                    "BUMP",
                                    ""))
                    .awaitExit();
            assertThat(steps.exitCode()).as(steps.stderr()).isZero();
            assertThat(steps.stdout()).contains("is sound");
        };
        try (InstrumentedSandbox fresh = new InstrumentedSandbox(programs, Timings.QUICK, restore)) {
            assertThat(workloads(fresh.client())).hasSize(6).isEqualTo(before);
            // It is a working cluster, whose controllers know the restored objects.
            var cart = fresh.client().apps().deployments().inNamespace("shop").withName("cart");
            cart.scale(3);
            await().until(() ->
                    fresh.client().pods().inNamespace("shop").list().getItems().size() == 3);
        }
        assertThat(files.resolve("pki/ca.key")).hasContent(SECRET);
        assertThat(mode(files.resolve("pki/ca.key"))).isEqualTo("rw-------");
        assertThat(files.resolve("manifests/etcd.yaml")).hasContent("original");
        assertThat(files.resolve("linked.conf")).hasContent("elsewhere");
        assertThat(Files.isSymbolicLink(files.resolve("linked.conf"))).isFalse();
        assertThat(files.resolve("tmp")).doesNotExist();
    }

    @Test
    void whatCannotBeBackedUpIsExplainedAndLeavesNoFile() throws IOException {
        Path folder = Files.createDirectory(sandbox.home().resolve("out"));
        String file = folder.resolve("b.tar.gz").toString();
        String absent = sandbox.home().resolve("absent").toString();

        assertRefused(backup(file, "--etcdctl", absent), 2, "name it with --etcdctl");
        assertRefused(backup(file, "--etcdctl", "false"), 1, "etcdctl endpoint status exited with code 1");
        assertRefused(backup(file, "--kubernetes-dir", absent), 2, "is not a folder");
        assertRefused(backup(file, "--kubernetes-dir", folder.toString()), 2, "would be inside");
        assertRefused(
                backup(file, "--etcd-endpoint", sandbox.controlPlane().etcdUrl().replace("http:", "https:")),
                2,
                "ca.crt. Run this as root");
        assertRefused(backup(file, "--context", "other"), 2, "it is this machine that is backed up");
        assertRefused(backup(sandbox.kubeconfig().toString()), 2, "replaces nothing");
        assertRefused(backup("--verify", sandbox.kubeconfig().toString()), 1, "is not a sound backup");
        assertRefused(backup("--verify", absent), 2, "cannot read");
        assertThat(folder).isEmptyDirectory();
    }

    private static void assertRefused(Result result, int exitCode, String cause) {
        assertThat(result.stderr()).contains(cause);
        assertThat(result.exitCode()).isEqualTo(exitCode);
        assertThat(result.stdout()).isEmpty();
    }

    /** The flags come last, so they overrule the sandbox's. */
    private Result backup(String... flags) throws IOException {
        Path files = sandbox.home().resolve("kubernetes");
        if (!Files.exists(files)) {
            for (String each : List.of("pki", "manifests", "tmp")) {
                Files.createDirectories(files.resolve(each));
            }
            Files.setPosixFilePermissions(
                    Files.writeString(files.resolve("pki/ca.key"), SECRET),
                    PosixFilePermissions.fromString("rw-------"));
            Files.writeString(files.resolve("manifests/etcd.yaml"), "original");
            Files.writeString(files.resolve("tmp/old-etcd"), "large");
            Files.createSymbolicLink(
                    files.resolve("linked.conf"),
                    Files.writeString(sandbox.home().resolve("target"), "elsewhere"));
        }
        var words = new ArrayList<>(List.of(
                "backup",
                "--kubernetes-dir",
                files.toString(),
                "--etcd-endpoint",
                sandbox.controlPlane().etcdUrl(),
                "--etcdctl",
                sandbox.controlPlane().programs().path("etcdctl").toString()));
        words.addAll(List.of(flags));
        var out = new StringWriter();
        var err = new StringWriter();
        int exitCode = Main.run(new PrintWriter(out), new PrintWriter(err), words.toArray(String[]::new));
        return new Result(exitCode, out.toString(), err.toString());
    }

    private static String documentedSteps() throws IOException {
        List<String> steps = Pattern.compile("```sh\n(.*?)```", Pattern.DOTALL)
                .matcher(Files.readString(Path.of("docs/guides/backup.md")))
                .results()
                .map(block -> block.group(1))
                .toList();
        assertThat(steps).hasSize(4);
        return String.join("\n", steps);
    }

    private static List<String> workloads(KubernetesClient client) {
        return Stream.of(
                        client.apps().deployments().inAnyNamespace().list().getItems(),
                        client.apps().statefulSets().inAnyNamespace().list().getItems(),
                        client.policy()
                                .v1()
                                .podDisruptionBudget()
                                .inAnyNamespace()
                                .list()
                                .getItems(),
                        client.pods().inAnyNamespace().list().getItems())
                .<HasMetadata>flatMap(List::stream)
                .map(object -> object.getMetadata().getName() + " "
                        + object.getMetadata().getUid())
                .toList();
    }

    private static String mode(Path file) throws IOException {
        return PosixFilePermissions.toString(Files.getPosixFilePermissions(file));
    }
}
