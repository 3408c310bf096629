package dev.replank.install;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.replank.sandbox.CondaPackage;
import dev.replank.sandbox.Subprocess;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The chart as {@code helm template} renders it, with Helm's home in a test's folder. */
record Chart(Path home) {
    /** The objects, by Kind/name. */
    Map<String, JsonNode> render(String... flags) throws IOException {
        Subprocess.Result result = template(flags);
        assertThat(result.exitCode()).as(result.stderr()).isZero();
        return new YAMLMapper()
                .readerFor(JsonNode.class).<JsonNode>readValues(result.stdout()).readAll().stream()
                        .collect(Collectors.toMap(
                                each -> each.path("kind").asText() + "/"
                                        + each.at("/metadata/name").asText(),
                                each -> each));
    }

    String refusal(String... flags) throws IOException {
        Subprocess.Result result = template(flags);
        assertThat(result.exitCode()).as(result.stdout()).isNotZero();
        return result.stderr();
    }

    private Subprocess.Result template(String... flags) throws IOException {
        var command = new ArrayList<>(List.of(
                CondaPackage.program("helm", "kubernetes-helm").toString(),
                "template",
                Path.of("charts/replank").toAbsolutePath().toString()));
        command.addAll(List.of(flags));
        try (Subprocess helm = new Subprocess(command, home, Map.of())) {
            return helm.awaitExit();
        }
    }
}
