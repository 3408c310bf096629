package dev.replank.install;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.replank.sandbox.Subprocess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.commons.codec.digest.DigestUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The script that writes a release's krew manifest, Homebrew formula and checksums. */
class ManifestsTest {
    private static final String HOME = "https://example.com/shop/replank";
    private static final List<String> PLATFORMS = List.of("darwin-arm64", "darwin-amd64", "linux-arm64", "linux-amd64");

    private final Path folder;

    ManifestsTest(@TempDir Path folder) {
        this.folder = folder;
    }

    @Test
    void eachPlatformGetsItsOwnArchiveAndChecksum() throws IOException {
        for (String platform : PLATFORMS) {
            Files.writeString(folder.resolve(archive(platform)), platform);
        }
        Files.writeString(folder.resolve("replank-1.2.3.tar.gz"), "no runtime");
        Files.writeString(folder.resolve("replank-1.2.3.tgz"), "chart");
        Files.writeString(folder.resolve("replank-1.2.2-linux-amd64.tar.gz"), "an older version");
        assertThat(manifests(HOME + "/", "1.2.3").exitCode()).isZero();

        JsonNode plugin = new YAMLMapper()
                .readTree(folder.resolve("replank.yaml").toFile())
                .path("spec");
        assertThat(plugin.path("version").asText()).isEqualTo("v1.2.3");
        assertThat(plugin.path("platforms")).hasSameSizeAs(PLATFORMS).allSatisfy(entry -> {
            String platform = entry.at("/selector/matchLabels/os").asText() + "-"
                    + entry.at("/selector/matchLabels/arch").asText();
            assertThat(entry.path("uri").asText()).isEqualTo(url(platform));
            assertThat(entry.path("sha256").asText()).isEqualTo(DigestUtils.sha256Hex(platform));
        });
        assertThat(folder.resolve("replank.rb"))
                .content()
                .containsIgnoringWhitespaces(
                        "on_macos do on_arm do %s end on_intel do %s end end on_linux do on_arm do %s end on_intel do %s end end"
                                .formatted(PLATFORMS.stream()
                                        .map(platform -> "url \"%s\" sha256 \"%s\""
                                                .formatted(url(platform), DigestUtils.sha256Hex(platform)))
                                        .toArray()));
        assertThat(Files.readAllLines(folder.resolve("SHA256SUMS")))
                .hasSize(8)
                .contains(
                        DigestUtils.sha256Hex("chart") + "  replank-1.2.3.tgz",
                        DigestUtils.sha256Hex("linux-arm64") + "  " + archive("linux-arm64"));
    }

    @Test
    void badInputIsNamedAndWritesNothing() {
        assertThat(manifests(HOME, "1.2.3").stderr()).contains("has no archive named replank-1.2.3-OS-ARCH.tar.gz");
        assertThat(manifests(HOME, "v1.2.3").stderr()).contains("v1.2.3 is not a version");
        assertThat(manifests("shop/replank", "1.2.3").stderr()).contains("shop/replank is not a repository's URL");
        assertThat(folder).isDirectoryNotContaining("glob:**/replank.*");
    }

    private static String archive(String platform) {
        return "replank-1.2.3-" + platform + ".tar.gz";
    }

    private static String url(String platform) {
        return HOME + "/releases/download/v1.2.3/" + archive(platform);
    }

    private Subprocess.Result manifests(String home, String version) {
        var command = List.of(Path.of("src/dist/manifests").toAbsolutePath().toString(), home, version, ".");
        try (var script = new Subprocess(command, folder, Map.of())) {
            return script.awaitExit();
        }
    }
}
