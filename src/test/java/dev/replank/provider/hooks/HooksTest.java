package dev.replank.provider.hooks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.replank.api.Capability;
import dev.replank.cluster.Version;
import dev.replank.engine.Call;
import dev.replank.engine.Calls;
import dev.replank.engine.Outcome;
import dev.replank.engine.Wait;
import dev.replank.provider.Sessions;
import dev.replank.provider.support.ProcessRun;
import dev.replank.text.BadInput;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(60)
class HooksTest {
    private static final String STUBBORN = "trap '' TERM; sleep 100 & echo $! >pid.new; mv pid.new pid; wait";

    @TempDir
    Path dir;

    private Hooks hooks(String addNode) throws IOException {
        Path file =
                Files.writeString(dir.resolve("add-node"), "#!/bin/sh\ncd \"$(dirname \"$0\")\"\n" + addNode + "\n");
        assertThat(file.toFile().setExecutable(true)).isTrue();
        return new Hooks(dir, new ProcessRun.Bounds(Duration.ofMillis(500), 4 << 20));
    }

    private static Call add(Duration limit) {
        return Calls.of(Capability.ADD_NODE, "id-1", "n1", "a b; $(id)", "", Version.parse("1.34.3"), "", limit);
    }

    private Outcome run(String addNode) throws Exception {
        return Sessions.outcomeOf(hooks(addNode), add(Wait.UNLIMITED));
    }

    private void awaitChildGone() throws IOException {
        long pid = Long.parseLong(Files.readString(dir.resolve("pid")).strip());
        // A zombie has no command, and may never be reaped in a container.
        await().until(() ->
                ProcessHandle.of(pid).flatMap(child -> child.info().command()).isEmpty());
    }

    @Test
    void isToldItsContextAndKeepsItsKubeconfigUnlessAsked() throws Exception {
        List<Path> files = List.of(dir.resolve("a"), dir.resolve("b"));
        Sessions.outcomeOf(hooks("env >seen").in(new HookContext("x/y", files, false)), add(Wait.UNLIMITED));
        assertThat(Files.readAllLines(dir.resolve("seen")))
                .contains("REPLANK_CONTEXT=x/y", "REPLANK_KUBECONFIG=" + dir + "/a:" + dir + "/b")
                .noneMatch(line -> line.startsWith("KUBECONFIG=") && line.contains(dir.toString()));

        Sessions.outcomeOf(
                hooks("echo \"${KUBECONFIG%%:*}\" >first; cat \"$(cat first)\" >seen")
                        .in(new HookContext("x/y", files, true)),
                add(Wait.UNLIMITED));
        assertThat(dir.resolve("seen")).content().contains("\"current-context\":\"x/y\"");
        assertThat(Path.of(Files.readString(dir.resolve("first")).strip())).doesNotExist();
    }

    @Test
    void getsEveryVariableVerbatimAndNoInput() throws Exception {
        assertThat(run("cat; env >seen")).isEqualTo(Outcome.DONE);
        assertThat(Files.readAllLines(dir.resolve("seen")))
                .contains(
                        "REPLANK_POOL=a b; $(id)",
                        "REPLANK_VERSION=v1.34.3",
                        "REPLANK_IMAGE=",
                        "REPLANK_ZONE=",
                        "REPLANK_NODE=n1",
                        "REPLANK_REQUEST_ID=id-1");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            printf 'starting\\nnode/ip-1.ec2.internal\\r\\n\\n' | ip-1.ec2.internal
            printf n2; echo later >&2 | n2
            seq 200000; echo n2 | n2
            echo n2; echo All done. | ''
            printf %0300d 1 | ''
            """)
    void theLastLineNamesTheNode(String script, String name) throws Exception {
        assertThat(run(script))
                .extracting(Outcome::result, Outcome::addedNode)
                .containsExactly(Outcome.Result.DONE, name);
    }

    @Test
    void aFailureShowsTheEndOfWhatWasPrinted() throws Exception {
        assertThat(run("seq 9; printf '\\033[31mno quota\\033[0m\\n' >&2; exit 7"))
                .isEqualTo(new Outcome(
                        Outcome.Result.FAILED,
                        "hook add-node exited with code 7",
                        "5 | 6 | 7 | 8 | 9 | no quota",
                        null));
    }

    @Test
    void aHookThatOutlivesItsLimitGetsTermAndItsChildrenGoToo() throws Exception {
        Outcome outcome = Sessions.outcomeOf(
                hooks("trap 'echo got TERM; exit' TERM; sleep 100 & echo $! >pid; wait; sleep 100"),
                add(Duration.ofSeconds(2)));
        assertThat(outcome.result()).isEqualTo(Outcome.Result.FAILED);
        assertThat(outcome.detailWithOutput()).contains("still running after 2s", "got TERM");
        awaitChildGone();
    }

    @Test
    void anInterruptKillsEvenWhatIgnoresTerm() throws Exception {
        FutureTask<Outcome> call = new FutureTask<>(() -> run(STUBBORN));
        Thread caller = new Thread(call);
        caller.start();
        await().until(() -> Files.exists(dir.resolve("pid")));
        caller.interrupt();
        assertThatThrownBy(call::get).hasCauseInstanceOf(InterruptedException.class);
        awaitChildGone();
    }

    @Test
    void aBackgroundChildIsNeitherAwaitedNorHarmed() throws Exception {
        String child =
                "for i in $(seq 1200); do [ -e go ] && break; sleep 0.05; done; echo late && echo late >&2 && touch lived";
        assertThat(run("(" + child + ") &\necho n2").addedNode()).isEqualTo("n2");
        Files.createFile(dir.resolve("go"));
        await().until(() -> Files.exists(dir.resolve("lived")));
    }

    @Test
    void aHookThatFloodsIsEnded() throws Exception {
        assertThat(run("head -c 5000000 /dev/zero; exec sleep 100").detailWithOutput())
                .startsWith("hook add-node printed more than 4 MiB")
                .hasSizeLessThan(500);
    }

    @Test
    void aMissingInterpreterIsAFailure() throws Exception {
        Hooks hooks = hooks("");
        Files.writeString(dir.resolve("add-node"), "#!/no/such/shell\n");
        assertThat(Sessions.outcomeOf(hooks, add(Wait.UNLIMITED)).detailWithOutput())
                .contains("add-node could not be run", "#! line");
    }

    @Test
    void whatIsMissingIsSaidInOneLine() throws Exception {
        assertThatThrownBy(() -> new Hooks(dir.resolve("nowhere")))
                .isInstanceOf(BadInput.class)
                .hasMessageContaining("nowhere does not exist");
        Hooks hooks = hooks("");
        Files.createFile(dir.resolve("remove-node"));
        assertThat(hooks.operations()).containsExactly(Capability.ADD_NODE);
        hooks.require(hooks.operations());
        assertThatThrownBy(() -> hooks.require(Set.of(Capability.values())))
                .isInstanceOf(BadInput.class)
                .hasMessageContainingAll("remove-node is not executable", "upgrade-node is missing")
                .hasMessageNotContaining("\n");
    }
}
