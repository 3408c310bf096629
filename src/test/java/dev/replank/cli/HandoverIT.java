package dev.replank.cli;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Version;
import dev.replank.kube.Events;
import dev.replank.kube.Upgrades;
import dev.replank.kube.client.Connection;
import dev.replank.sandbox.Subprocess;
import dev.replank.sandbox.Subprocess.Result;
import dev.replank.sandbox.TestSandbox;
import dev.replank.sandbox.Timings;
import dev.replank.sandbox.User;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What a colleague on another machine learns of a run from the cluster alone. */
class HandoverIT {
    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    final User user = new User(sandbox);

    @Test
    @Tag("long")
    void afterAKillStatusSaysThatNobodyDrivesAndItsCommandFinishesTheRun() throws IOException {
        sandbox.given(cluster().nodes(2).with(deployment("cart").on("node-1").minAvailable(1)));
        sandbox.setTimings(new Timings(Duration.ZERO, Duration.ofMinutes(1), Duration.ZERO, Duration.ZERO));
        Subprocess driver = user.start("upgrade", "--to", "1.34", "--ready-timeout", "2m", "--drain-timeout", "2m")
                .awaitLine("released on");

        assertThat(user.run("status").stdout())
                .containsPattern("Driven by .+@.+ \\(pid \\d+\\).*, which is alive")
                .contains("is running", "Waiting for Pod")
                .doesNotContain("To carry on");

        driver.sigkill().awaitExit();
        // A clock that runs ahead would make the Lease look fresh for a day.
        sandbox.kubectl(
                "patch",
                "lease",
                "replank",
                "-n",
                "kube-system",
                "--type",
                "merge",
                "-p",
                "{\"spec\":{\"renewTime\":\"2099-01-01T00:00:00.000000Z\"}}");
        String status = user.run("status").stdout();
        assertThat(status)
                .contains(
                        "nobody drives it",
                        "node-1: draining (stopped at this step)",
                        "CORDONED",
                        "Cordoned by the upgrade: node-1",
                        "Released: Pod default/cart",
                        "Fill in --hooks DIR")
                .containsPattern("last alive \\d+s ago")
                .doesNotContain("is running", "Waiting for", "2099", sandbox.hooksFolder());
        assertThat(user.run("pause").stdout())
                .contains("Left half done: node-1", "is dead or cut off", "To carry on: replank resume --hooks DIR")
                .doesNotContain("under way");
        System.out.println(status);

        sandbox.setTimings(Timings.QUICK);
        sandbox.pods("cart").stream()
                .filter(pod -> !"node-1".equals(pod.getSpec().getNodeName()))
                .forEach(pod -> sandbox.client().resource(pod).delete());
        Result resumed = paste(status);
        assertThat(resumed.exitCode()).as(resumed.stderr()).isZero();
        assertThat(resumed.stdout()).containsPattern("is complete, after \\w+, \\w+ of that in this run");
        assertThat(user.versions()).containsExactly("v1.34.3", "v1.34.3");
        assertThat(user.leftovers()).isEmpty();
    }

    @Test
    @Tag("long")
    void aWatchEndsAsTheRunDoesAndTheReportFollowsTheRunToItsEnd() throws IOException {
        sandbox.given(cluster().nodes(1));
        Path hooks = Files.createDirectory(sandbox.home().resolve("own-hooks"));
        Path open = hooks.resolveSibling("open");
        Path report = hooks.resolveSibling("report.html");
        hook(hooks, "upgrade-node", "exit 1");
        Result halted = user.run(
                "upgrade",
                "--to",
                "1.34",
                "--strategy",
                "in-place",
                "--yes",
                "--hooks",
                hooks.toString(),
                "--report",
                report.toString());
        assertThat(report).content().contains("Halted");

        Result stopped = user.run("status", "-w");
        System.out.println(halted.stderr() + stopped.stdout());
        assertThat(stopped.exitCode()).isEqualTo(1);
        assertThat(stopped.stdout())
                .contains(
                        "is halted: ",
                        "upgrade-node",
                        "Its last driver was",
                        "It stopped at 20",
                        "Cordoned by the upgrade: node-1",
                        "To go back:  replank rollback --hooks DIR")
                .doesNotContain("Waiting for");
        JsonNode json =
                new ObjectMapper().readTree(user.run("status", "-o", "json").stdout());
        assertThat(json.at("/upgrade/driver/state").asText()).isEqualTo("none");
        assertThat(json.at("/upgrade/reason").asText()).isEqualTo("failure");
        assertThat(json.at("/upgrade/next/forward").asText()).startsWith("replank resume --hooks DIR --kubeconfig ");
        assertThat(json.at("/cordoned/0/node").asText()).isEqualTo("node-1");

        hook(
                hooks,
                "upgrade-node",
                "until [ -e '" + open + "' ]; do sleep 0.1; done; exec '" + sandbox.hooksFolder() + "/upgrade-node'");
        var resumed = CompletableFuture.supplyAsync(() -> paste(halted.stderr()), work -> new Thread(work).start());
        await().atMost(Duration.ofSeconds(30))
                .until(() -> user.run("status").stdout().contains("is running"));
        Subprocess watch = sandbox.startReplank("status", "--watch").awaitLine("node-1: upgrading");
        Files.createFile(open);

        Result watched = watch.awaitExit();
        System.out.println(watched);
        assertThat(watched.exitCode()).as(watched.stderr()).isZero();
        assertThat(watched.stderr()).containsOnlyOnce("which is alive");
        assertThat(watched.stdout()).contains("v1.34.3", "is complete.");
        assertThat(resumed.join().exitCode()).isZero();
        assertThat(report).content().contains("Complete", "between its 2 runs");
    }

    @Test
    void kubectlShowsWhatEachUpgradeAimsAt() {
        try (var connection = Connection.open(sandbox.kubeconfig(), null)) {
            var upgrades = new Upgrades(connection);
            upgrades.install();
            upgrades.create(UpgradeSpec.DEFAULT.withNodes(
                    new UpgradeSpec.Target(null, "image-2", false), UpgradeSpec.Scope.ALL));
            upgrades.create(UpgradeSpec.DEFAULT.withNodes(
                    new UpgradeSpec.Target(Version.parse("1.34"), "", false), UpgradeSpec.Scope.ALL));
        }

        assertThat(sandbox.kubectl("get", "upgrade").stdout())
                .containsPattern("STARTED +AGE +TARGET +REASON")
                .containsPattern("\\ds +image-2")
                .containsPattern("\\ds +v?1.34");
    }

    /** Runs the command that the text suggests, with the hooks' folder for its placeholder. */
    private Result paste(String text) {
        String command = text.lines()
                .filter(line -> line.startsWith("To carry on: replank "))
                .findFirst()
                .orElseThrow();
        return InProcess.replank(
                (command.replace("To carry on: replank ", "").replace(" DIR ", " " + sandbox.hooksFolder() + " ")
                                + " --yes")
                        .split(" ", -1));
    }

    private static void hook(Path folder, String name, String script) throws IOException {
        Path file = Files.writeString(folder.resolve(name), "#!/bin/sh\n" + script + "\n");
        assertThat(file.toFile().setExecutable(true)).isTrue();
    }

    @Test
    void theEventsOfAPodAreNotThoseOfAnEarlierOneOfItsName() {
        try (var connection = Connection.open(sandbox.kubeconfig(), null)) {
            for (String uid : List.of("earlier", "later")) {
                connection
                        .post(
                                "/api/v1/namespaces/default/events",
                                new ObjectMapper()
                                        .valueToTree(Map.of(
                                                "metadata",
                                                Map.of("generateName", "db-"),
                                                "involvedObject",
                                                Map.of(
                                                        "kind",
                                                        "Pod",
                                                        "namespace",
                                                        "default",
                                                        "name",
                                                        "handover-0",
                                                        "uid",
                                                        uid),
                                                "type",
                                                "Warning",
                                                "reason",
                                                "BackOff",
                                                "message",
                                                uid)))
                        .require("post an event");
            }
            var events = new Events(connection);
            Ref pod = Ref.of(Kind.POD, "default", "handover-0");

            assertThat(events.about(pod, "later")).containsExactly("BackOff: later");
            assertThat(events.about(pod, null)).containsExactly("BackOff: later");
            assertThat(events.about(pod, "newest")).isEmpty();
        }
    }
}
