package dev.replank.install;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.replank.sandbox.Programs;
import dev.replank.sandbox.Sandbox;
import dev.replank.sandbox.Subprocess.Result;
import dev.replank.sandbox.TestSandbox;
import dev.replank.sandbox.User;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The archives that {@code mvn package} makes, unpacked elsewhere and run through symbolic links on a bare PATH. */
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
    void theOneWithARuntimeRunsThePluginAndTheDemoWithNoJava() throws IOException, GeneralSecurityException {
        assumeFalse(Boolean.getBoolean("runtime.skip"), "the build made no runtime");
        Path root = install("-*-*");
        var noJava = Map.of("JAVA_HOME", "/nonexistent");

        sandbox.given(cluster().nodes(1).with(deployment("cart").minAvailable(1)));
        output(noJava, kubectl(), "replank", "upgrade", "--to", "1.34", "--yes", "--hooks", sandbox.hooksFolder());
        assertThat(new User(sandbox).versions()).containsExactly("v1.34.3");
        assertThat(planFromArchivedClasses()).contains("up to date");

        String demo = output(
                Map.of("REPLANK_JAVA_OPTS", "-XX:TieredStopAtLevel=1"),
                replank(),
                "demo",
                "--nodes=1",
                "--boot-time=300ms",
                "--pod-start-time=300ms",
                "--pod-stop-time=1500ms");
        assertThat(demo).containsPattern("(?m)^[1-9]\\d* requests, 0 failed$");
        assertThat(sandbox.home().resolve("replank-demo.html")).content().contains("node-1", "shop/cart");

        assertThat(KeyStore.getInstance(
                                root.resolve("libexec/runtime/lib/security/cacerts")
                                        .toFile(),
                                (char[]) null)
                        .size())
                .as("authorities to trust for a cloud's API")
                .isPositive();
        try (var files = Files.walk(root)) {
            assertThat(files.filter(Files::isSymbolicLink))
                    .as("krew refuses an archive with a link")
                    .isEmpty();
        }
    }

    @Test
    void theOneWithoutUsesTheMachinesJava() throws IOException {
        Path root = install("");
        Result withoutJava = run(Map.of(), replank(), "--version");
        assertThat(withoutJava.exitCode()).isEqualTo(2);
        assertThat(withoutJava.stderr()).contains("cannot find java");

        Files.createSymbolicLink(bin().resolve("java"), Path.of(System.getProperty("java.home"), "bin", "java"));
        sandbox.given(cluster().nodes(2));
        assertThat(output(Map.of(), kubectl(), "replank", "status")).contains("v1.33");
        assertThat(planFromArchivedClasses()).contains("2 nodes to upgrade");

        assertThat(root.resolve("examples/hooks/add-node")).isExecutable();
        assertThat(root.resolve("completion/_replank")).hasSameBinaryContentAs(root.resolve("completion/replank.bash"));
        assertThat(completions(root, "replank upgrade --max-s")).isEqualTo("--max-surge");
        assertThat(output(Map.of(), kubectl(), "__complete", "replank", "upgrade", "--max-s"))
                .startsWith("--max-surge");
    }

    private String planFromArchivedClasses() {
        String plan = output(Map.of("REPLANK_JAVA_OPTS", "-Xlog:class+load"), replank(), "plan", "--to=1.34");
        assertThat(plan)
                .contains("SSLEngineImpl source: shared objects file (top)")
                .as("detection loads no SDK")
                .doesNotContain("software.amazon", "com.google.auth");
        return plan;
    }

    private String completions(Path root, String line) throws IOException {
        String script =
                "source \"$0\"; COMP_LINE=$1 COMP_WORDS=($1); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _complete_replank; echo \"${COMPREPLY[*]}\"";
        return output(
                        Map.of(),
                        machine().path("bash").toString(),
                        "-c",
                        script,
                        root.resolve("completion/replank.bash").toString(),
                        line)
                .strip();
    }

    /** Unpacks the archive whose name has this glob after the version, and links its programs into {@link #bin}. */
    private Path install(String platform) throws IOException {
        String name = new User(sandbox).run("--version").stdout().strip().replace(' ', '-');
        Path place = Files.createDirectory(sandbox.home().resolve("my programs"));
        try (var archives = Files.newDirectoryStream(Path.of("target").toAbsolutePath(), name + platform + ".tar.gz")) {
            var tar = List.of("tar", "-xzf", archives.iterator().next().toString(), "-C", place.toString());
            Result unpacked = sandbox.start(tar, Map.of()).awaitExit();
            assertThat(unpacked.exitCode()).as(unpacked.stderr()).isZero();
        }
        Path root = place.resolve(name);
        Files.createDirectory(bin());
        for (String tool : TOOLS) {
            Files.createSymbolicLink(bin().resolve(tool), machine().path(tool));
        }
        for (String program : List.of("replank", "kubectl-replank", "kubectl_complete-replank")) {
            Files.createSymbolicLink(
                    bin().resolve(program), bin().relativize(root.resolve("bin").resolve(program)));
        }
        return root;
    }

    private String output(Map<String, String> variables, String... command) {
        Result result = run(variables, command);
        assertThat(result.exitCode()).as(result.stdout() + result.stderr()).isZero();
        return result.stdout();
    }

    private Result run(Map<String, String> variables, String... command) {
        var environment = new HashMap<>(Map.of("PATH", bin().toString(), "JAVA_HOME", ""));
        environment.putAll(variables);
        return sandbox.start(List.of(command), environment).awaitExit();
    }

    private Path bin() {
        return sandbox.home().resolve("bin");
    }

    private String replank() {
        return bin().resolve("replank").toString();
    }

    private static String kubectl() {
        return TestSandbox.programs(Sandbox.VERSION).path("kubectl").toString();
    }

    private static Programs machine() {
        return new Programs(Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
                .map(Path::of)
                .toList());
    }
}
