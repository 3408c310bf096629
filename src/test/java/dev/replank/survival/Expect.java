package dev.replank.survival;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.replank.sandbox.Subprocess.Result;
import dev.replank.sandbox.User;
import java.io.IOException;
import java.io.UncheckedIOException;

/** What a user may expect of a command, and of the cluster afterwards. */
record Expect(User user) {
    /** Returns all that the command printed. */
    String exit(int code, Result result) {
        String printed = result.stdout() + result.stderr();
        assertThat(result.exitCode()).as(printed).isEqualTo(code);
        return printed;
    }

    /** This many nodes at this version, a machine for each and no other, and no trace of replank. */
    void settled(int nodes, String version) {
        var sandbox = user.sandbox();
        assertThat(user.versions()).hasSize(nodes).containsOnly(version);
        assertThat(sandbox.nodes())
                .allSatisfy(
                        node -> assertThat(node.getSpec().getUnschedulable()).isNotEqualTo(true))
                .extracting(node -> node.getMetadata().getName())
                .containsExactlyInAnyOrderElementsOf(sandbox.machines().names());
        assertThat(sandbox.machines().interruptions()).isEmpty();
        assertThat(user.leftovers()).isEmpty();
        assertThat(status().path("upgrade").isNull())
                .as("no upgrade is unfinished")
                .isTrue();
    }

    JsonNode status() {
        try {
            return new ObjectMapper().readTree(user.run("status", "-o", "json").stdout());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
