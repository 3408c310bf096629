package dev.replank.cli.notice;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.replank.cli.InProcess;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Command lines that end before any cluster is reached. */
class ResultLineTest {
    @Test
    void anErrorIsTheOnlyLineOfStdout() throws IOException {
        for (String command : List.of("upgrade", "resume", "rollback", "complete", "follow")) {
            var result = InProcess.replank(command, "-o", "json", "--notify", "s3cret");
            assertThat(result.stdout()).hasLineCount(1);
            JsonNode line = new ObjectMapper().readTree(result.stdout());
            assertThat(line.path("state").asText()).isEqualTo("error");
            assertThat(line.path("cause").asText()).startsWith("--notify is not");
            assertThat(line.path("exitCode").asInt())
                    .isEqualTo(result.exitCode())
                    .isEqualTo(2);
        }
    }

    @Test
    void aSlipOfTheHandDoesNotShowTheUrl() {
        String url = "http://127.0.0.1:1/s3cret";
        for (String line : List.of(
                "upgrade --report --notify=",
                "upgrade --gate-query --prometheus=",
                "upgrade --canary --prometheus=",
                "upgrade --max-surge --notfy=",
                "upgrade --notfy=",
                "upgrade --notfy ",
                "upgrade --notify= ",
                "status --notify ",
                "operator --port --notify=")) {
            var result = InProcess.replank((line + url).split(" "));
            assertThat(result.exitCode()).isEqualTo(2);
            assertThat(result.toString()).doesNotContain("s3cret");
        }
    }
}
