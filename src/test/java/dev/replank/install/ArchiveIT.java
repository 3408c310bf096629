package dev.replank.install;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.sandbox.Programs;
import dev.replank.sandbox.Sandbox;
import dev.replank.sandbox.Subprocess.Result;
import dev.replank.sandbox.TestSandbox;
import dev.replank.sandbox.User;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The archive that {@code mvn package} makes, unpacked elsewhere on a machine with only a Java runtime. */
class ArchiveIT {
    private static final List<String> TOOLS = List.of(
            "sh",
            "env",
            "basename",
            "cat",
            "cksum",
            "cut",
            "dirname",
            "ls",
            "mkdir",
            "mktemp",
            "mv",
            "readlink",
            "rm",
            "sleep");

    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    @Test
    void runsThePluginAndTheDemoThroughSymbolicLinks() throws IOException {
        String name = new User(sandbox).run("--version").stdout().strip().replace(' ', '-');
        Path place = Files.createDirectory(sandbox.home().resolve("my programs"));
        Result unpacked = sandbox.start(
                        List.of(
                                "tar",
                                "-xzf",
                                Path.of("target", name + ".tar.gz")
                                        .toAbsolutePath()
                                        .toString(),
                                "-C",
                                place.toString()),
                        Map.of())
                .awaitExit();
        assertThat(unpacked.exitCode()).as(unpacked.stderr()).isZero();
        Path root = place.resolve(name);
        Path bin = barePath(root);
        var runtime = Map.of("PATH", bin.toString(), "JAVA_HOME", "");

        sandbox.given(cluster().nodes(1).with(deployment("cart").minAvailable(1)));
        String kubectl = TestSandbox.programs(Sandbox.VERSION).path("kubectl").toString();
        Result upgraded = sandbox.start(
                        List.of(
                                kubectl,
                                "replank",
                                "upgrade",
                                "--to",
                                "1.34",
                                "--yes",
                                "--hooks",
                                sandbox.hooksFolder()),
                        runtime)
                .awaitExit();
        assertThat(upgraded.exitCode()).as(upgraded.stderr()).isZero();
        assertThat(new User(sandbox).versions()).containsExactly("v1.34.3");

        var logged = new HashMap<>(runtime);
        logged.put("REPLANK_JAVA_OPTS", "-Xlog:class+load");
        assertThat(sandbox.start(List.of(bin.resolve("replank").toString(), "plan", "--to=1.34"), logged)
                        .awaitExit()
                        .stdout())
                .contains("SSLEngineImpl source: shared objects file (top)", "up to date")
                .as("detection loads no SDK")
                .doesNotContain("software.amazon", "com.google.auth");

        // A runtime has none of the JDK's tools among its modules.
        logged.put(
                "REPLANK_JAVA_OPTS",
                "--limit-modules java.se,jdk.httpserver,jdk.crypto.ec,jdk.unsupported -XX:TieredStopAtLevel=1");
        Result demo = sandbox.start(
                        List.of(
                                bin.resolve("replank").toString(),
                                "demo",
                                "--nodes=1",
                                "--boot-time=300ms",
                                "--pod-start-time=300ms",
                                "--pod-stop-time=1500ms"),
                        logged)
                .awaitExit();
        assertThat(demo.exitCode()).as(demo.stdout() + demo.stderr()).isZero();
        assertThat(demo.stdout()).containsPattern("(?m)^[1-9]\\d* requests, 0 failed$");
        assertThat(sandbox.home().resolve("replank-demo.html")).content().contains("node-1", "shop/cart");

        assertThat(root.resolve("examples/hooks/add-node")).isExecutable();
        assertThat(completions(root, bin.resolve("replank") + " upgrade --max-s"))
                .isEqualTo("--max-surge");
    }

    private String completions(Path root, String line) {
        String script =
                "source \"$0\"; COMP_LINE=$1 COMP_WORDS=($1); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _complete_replank; echo \"${COMPREPLY[*]}\"";
        return sandbox.start(
                        List.of(
                                "bash",
                                "-c",
                                script,
                                root.resolve("completion/replank.bash").toString(),
                                line),
                        Map.of())
                .awaitExit()
                .stdout()
                .strip();
    }

    private Path barePath(Path root) throws IOException {
        Path bin = Files.createDirectory(sandbox.home().resolve("bin"));
        var machine = new Programs(Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
                .map(Path::of)
                .toList());
        for (String tool : TOOLS) {
            Files.createSymbolicLink(bin.resolve(tool), machine.path(tool));
        }
        Files.createSymbolicLink(bin.resolve("java"), Path.of(System.getProperty("java.home"), "bin", "java"));
        for (String launcher : List.of("replank", "kubectl-replank")) {
            Files.createSymbolicLink(
                    bin.resolve(launcher), bin.relativize(root.resolve("bin").resolve(launcher)));
        }
        return bin;
    }
}
