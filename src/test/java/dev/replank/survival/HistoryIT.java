package dev.replank.survival;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.replank.sandbox.Observation;
import dev.replank.sandbox.TestSandbox;
import dev.replank.sandbox.User;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The record of past upgrades, and the way back from one that has finished. */
class HistoryIT {
    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    final User user = new User(sandbox);
    final Expect expect = new Expect(user);

    @Test
    @Tag("long")
    void rollsAFinishedUpgradeBackByItsNameThroughAKillWithNothingDark() throws IOException {
        sandbox.setTimings(TestSandbox.GRACEFUL);
        sandbox.given(cluster()
                .nodes(2)
                .with(deployment("web").replicas(2), deployment("cart").minAvailable(1)));
        expect.exit(0, user.upgrade("--to", "1.34", "--image", "image-2"));
        String name = history().at("/0/name").asText();
        String record = sandbox.kubectl("get", "upgrade", name, "-o", "json").stdout();
        assertThat(expect.exit(2, user.rollback())).contains("replank rollback " + name);
        assertThat(expect.exit(2, user.rollback(name))).contains("--to-image");
        String shown =
                expect.exit(2, user.run("rollback", name, "--to-image", "image-1", "--hooks", sandbox.hooksFolder()));
        assertThat(shown)
                .contains(
                        "returns to v1.33.4 on image-1: 2 of 2 nodes",
                        "What cannot be undone",
                        "Down: nothing",
                        "--yes");
        assertThat(history()).hasSize(1);
        var observer = sandbox.observe();

        user.start("rollback", name, "--to-image", "image-1")
                .awaitLine("released on")
                .sigkill()
                .awaitExit();
        user.dropLease();
        assertThat(expect.exit(0, user.rollback(name, "--to-image", "image-1"))).contains("is rolled back");

        Observation seen = observer.finish();
        assertThat(seen.unavailableSeconds()).isZero();
        assertThat(seen.workload("web").lowestReady()).isEqualTo(2);
        assertThat(seen.requests().sent()).isPositive();
        assertThat(seen.requests().failed()).isZero();
        assertThat(seen.peakExtraNodes()).isEqualTo(1);
        expect.settled(2, "v1.33.4");
        assertThat(sandbox.nodes())
                .allSatisfy(node ->
                        assertThat(node.getMetadata().getAnnotations()).containsEntry("replank.dev/image", "image-1"));
        assertThat(sandbox.kubectl("get", "upgrade", name, "-o", "json").stdout())
                .isEqualTo(record);
        JsonNode history = history();
        assertThat(history.at("/0/rolledBackBy")).isEqualTo(history.at("/1/name"));
        assertThat(history.at("/1/rollbackOf").asText()).isEqualTo(name);
        assertThat(expect.exit(0, user.rollback(name))).contains("rolled back already");
    }

    @Test
    void prunesOnlyWhatTheCommandLineMadeAndResumesARollbackThatHasNotBegun() throws IOException {
        sandbox.given(cluster().nodes(1));
        assertThat(expect.exit(0, user.run("history"))).contains("no record");
        expect.exit(0, user.upgrade("--image", "image-2"));
        expect.exit(0, user.upgrade("--image", "image-3"));
        String first = history().at("/0/name").asText();
        String second = history().at("/1/name").asText();
        assertThat(expect.exit(2, user.rollback(first))).contains("not the latest", second);
        // Its name is like those that the command line gives.
        Path manifest = Files.writeString(sandbox.home().resolve("back.yaml"), """
                apiVersion: replank.dev/v1alpha1
                kind: Upgrade
                metadata: {generateName: rollback-20260101-}
                spec: {image: image-3, rollbackOf: %s}
                """.formatted(second));
        expect.exit(0, sandbox.kubectl("create", "-f", manifest.toString()));

        assertThat(expect.exit(2, user.run("history", "--prune", "0")))
                .contains(first, "--yes")
                .doesNotContain(second);
        assertThat(history()).hasSize(3);
        assertThat(expect.exit(0, user.resume()))
                .contains("returns to v1.33.4 on image-2", "1 node to take back", "is rolled back");

        expect.exit(2, user.run("history", "--prune", "-1"));
        expect.exit(0, user.run("history", "--prune", "2", "--yes"));
        assertThat(history().findValuesAsText("madeBy")).containsExactly("command", "manifest");
        assertThat(history().at("/0/name").asText()).isEqualTo(second);
        expect.exit(0, user.run("history", "--prune", "0", "--yes"));
        assertThat(history().findValuesAsText("madeBy")).containsExactly("manifest");
    }

    private JsonNode history() throws IOException {
        return new ObjectMapper()
                .readTree(user.run("history", "-o", "json").stdout())
                .path("upgrades");
    }
}
