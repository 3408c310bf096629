package dev.replank.cli.notice;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.barePod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.replank.sandbox.Subprocess;
import dev.replank.sandbox.Subprocess.Result;
import dev.replank.sandbox.TestSandbox;
import dev.replank.sandbox.User;
import dev.replank.text.ShellCommand;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What a channel and a script are told of runs on the sandbox. */
class NoticeIT {
    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    final User user = new User(sandbox);
    final Channel channel = new Channel();

    @AfterEach
    void stop() {
        channel.close();
    }

    @Test
    @Tag("long")
    void aHaltAndItsEndAreToldAndTheUrlGoesNowhereElse() throws IOException {
        sandbox.given(cluster().nodes(1));
        Path hook = Files.writeString(
                Path.of(sandbox.hooksFolder(), "before-drain"), "#!/bin/sh\nenv > \"$HOME/hook-env\"\n");
        assertThat(hook.toFile().setExecutable(true)).isTrue();
        sandbox.hooks().refuse("add-node", "token=hunter2");
        channel.replies.add(Channel.reply(503));

        Result halted = user.upgrade("--to=1.34", "--notify", channel.url(), "-o", "json");
        assertThat(events(halted)).containsExactly("start started", "halt halted", "result halted");
        assertThat(channel.field("event")).containsExactly("start", "start", "halt");
        assertThat(channel.field("text").get(2))
                .contains("add-node", "replank resume --hooks", "--context")
                .doesNotContain("hunter2");
        assertThat(events(user.upgrade("--to=1.33", "--replace-all", "-o", "json")))
                .containsExactly("result blocked");

        sandbox.hooks().allow("add-node");
        Result resumed = start(
                        "resume",
                        "--yes",
                        "--hooks",
                        sandbox.hooksFolder(),
                        "-o=json",
                        "--log-level=debug",
                        "--report=report.html")
                .awaitExit();
        assertThat(events(resumed)).containsExactly("start resumed", "end complete", "result complete");
        assertThat(channel.field("event")).endsWith("halt", "start", "end");
        assertThat(events(user.upgrade("--to=1.34", "-o=json"))).containsExactly("result up-to-date");
        assertThat(events(user.resume("-o=json"))).containsExactly("result nothing-to-do");

        assertThat(sandbox.home().resolve("hook-env")).content().contains("REPLANK_");
        assertThat(halted
                        + sandbox.kubectl("get", "upgrades,nodes,events", "-A", "-o=json")
                                .stdout())
                .doesNotContain(Channel.SECRET);
        try (Stream<Path> files = Files.walk(sandbox.home())) {
            assertThat(files.filter(Files::isRegularFile))
                    .allSatisfy(file -> assertThat(file)
                            .content(StandardCharsets.ISO_8859_1)
                            .doesNotContain(Channel.SECRET));
        }
    }

    @Test
    void followKeepsStdoutAndTheUrlFromItsCommand() throws IOException {
        sandbox.given(cluster().nodes(1));
        Result result = start("follow", "--yes", "-o=json", "--", "sh", "-c", "env; exit 7")
                .awaitExit();
        assertThat(events(result)).containsExactly("start started", "halt halted", "result halted");
        assertThat(result.stderr()).contains("KUBECONFIG=").doesNotContain(Channel.SECRET);
        assertThat(channel.field("cause").get(1)).contains("sh exited with code 7");
    }

    @Test
    @Tag("long")
    void aQuestionAPauseAndBlueGreenAreWaits() throws IOException {
        assumeTrue(
                OS.LINUX.isCurrentOs() && Files.isExecutable(Path.of("/usr/bin/script")),
                "no script(1) to lend a terminal");
        sandbox.given(cluster().nodes(1));
        var asking = new ShellCommand(Subprocess.replank(
                sandbox.home(),
                "upgrade",
                "--to=1.34",
                "--yes",
                "--interactive",
                "--hooks",
                sandbox.hooksFolder(),
                "--notify",
                channel.url()));
        sandbox.start(List.of("sh", "-c", "echo n | script -qec \"$0\" /dev/null", asking.toString()), Map.of())
                .awaitExit();
        assertThat(channel.field("state")).containsExactly("started", "waiting-for-you", "paused");
        assertThat(channel.field("cause").get(1)).contains("node-1");
        assertThat(events(user.rollback("-o=json")))
                .containsExactly("start rolling-back", "end rolled-back", "result rolled-back");

        Result waiting =
                user.upgrade("--to=1.34", "--strategy=blue-green", "--pool=workers", "--green=next", "-o=json");
        assertThat(events(waiting)).containsExactly("start started", "wait waiting-for-you", "result waiting-for-you");
        assertThat(waiting.stdout()).contains("replank complete");
        assertThat(events(user.complete("-o=json"))).endsWith("end complete", "result complete");
    }

    @Test
    @Tag("long")
    void theOperatorTellsOfABlockerAndAHaltOnce() {
        sandbox.given(cluster().nodes(1).with(barePod("lone")));
        sandbox.hooks().refuse("add-node", "out of stock");
        Subprocess operator = start("operator", "--port=0", "--replan-every=1s", "--hooks", sandbox.hooksFolder())
                .awaitLine("Watching Upgrades");
        sandbox.applyYaml("apiVersion: replank.dev/v1alpha1\nkind: Upgrade\nmetadata: {name: up}\nspec: {to: v1.34}");
        awaitOnly("blocked");
        sandbox.kubectl("patch", "upgrade", "up", "--type=merge", "-p", "{\"spec\":{\"accept\":[\"no-controller\"]}}");
        awaitOnly("blocked", "started", "halted");
        assertThat(channel.field("text").get(2)).contains("kubectl patch upgrade up");
        assertThat(operator.sigterm().awaitExit().stderr()).doesNotContain(Channel.SECRET);
    }

    private void awaitOnly(String... states) {
        await().atMost(Duration.ofMinutes(1))
                .during(Duration.ofSeconds(3))
                .untilAsserted(() -> assertThat(channel.field("state")).containsExactly(states));
    }

    private Subprocess start(String... words) {
        return sandbox.start(Subprocess.replank(sandbox.home(), words), Map.of("REPLANK_NOTIFY", channel.url()));
    }

    /** Each line of stdout must be JSON, and the last must have the exit code. */
    private static List<String> events(Result result) throws IOException {
        List<JsonNode> lines = new ArrayList<>();
        for (String line : result.stdout().lines().toList()) {
            lines.add(new ObjectMapper().readTree(line));
        }
        assertThat(lines)
                .as(result.stderr())
                .last()
                .matches(last -> last.path("exitCode").asInt(-1) == result.exitCode());
        return lines.stream()
                .map(line ->
                        line.path("event").asText() + " " + line.path("state").asText())
                .toList();
    }
}
