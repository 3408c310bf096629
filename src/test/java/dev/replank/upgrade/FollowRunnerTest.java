package dev.replank.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class FollowRunnerTest {
    @Test
    void aCommandWhoseOutputGoesToStderrGetsEveryVariable() throws IOException {
        ProcessBuilder command = new ProcessBuilder(FollowRunner.commandLine(List.of("env"), true));
        command.environment().clear();
        command.environment().putAll(Map.of("PATH", "/usr/bin:/bin", "TF_VAR_node-count", "9"));

        Process process = command.start();

        assertThat(process.getErrorStream()).asString(StandardCharsets.UTF_8).contains("TF_VAR_node-count=9");
        assertThat(process.getInputStream()).isEmpty();
    }

    @Test
    void noShellGetsToQuoteAnAssignment() {
        List<String> command = List.of("TOKEN=s3cret", "terraform");

        assertThat(FollowRunner.commandLine(command, true)).isEqualTo(command);
    }
}
