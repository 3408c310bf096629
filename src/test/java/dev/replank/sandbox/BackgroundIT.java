package dev.replank.sandbox;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.replank.kube.client.UserFolders;
import java.io.IOException;
import java.net.Proxy;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** These start control planes of their own, since how one ends is what they test. */
@Tag("long")
class BackgroundIT {
    @TempDir
    Path state;

    @AfterEach
    void stop() {
        new BackgroundSandbox(state).down();
    }

    @Test
    void servesTheShopUntilItIsTakenDown() throws IOException {
        var background = new BackgroundSandbox(state);
        var lines = background.up(2, Timings.QUICK, Sandbox.VERSION, UserFolders.cache(System.getenv()));

        var cart = URI.create(value(lines, "# Service shop/cart: ")).toURL();
        await().ignoreExceptions()
                .untilAsserted(
                        () -> assertThat(cart.openConnection(Proxy.NO_PROXY).getInputStream())
                                .asString(StandardCharsets.UTF_8)
                                .startsWith("cart-"));
        assertThatThrownBy(() -> background.up(2, Timings.QUICK, Sandbox.VERSION, UserFolders.cache(System.getenv())))
                .hasMessageContaining("up already");
        assertThat(new BackgroundSandbox(state).env()).isEqualTo(lines);
        var programs = controlPlaneOf(background);
        assertThat(background.down()).isTrue();
        assertThatThrownBy(background::env).hasMessageContaining("No sandbox is up");

        assertThat(programs).noneMatch(BackgroundIT::isRunning);
        assertThat(folderOf(lines)).doesNotExist();
        assertThat(background.down()).isFalse();
    }

    @Test
    void leavesNothingBehindWhenItsJvmIsKilled() {
        var background = new BackgroundSandbox(state);
        Path folder = folderOf(background.up(1, Timings.QUICK, Sandbox.VERSION, UserFolders.cache(System.getenv())));
        var programs = controlPlaneOf(background);
        assertThat(folder).exists();

        background.process().orElseThrow().destroyForcibly();

        await().atMost(Duration.ofSeconds(30))
                .until(() -> programs.stream().noneMatch(BackgroundIT::isRunning) && !Files.exists(folder));
        assertThat(background.down()).isFalse();
    }

    private static List<ProcessHandle> controlPlaneOf(BackgroundSandbox background) {
        var programs = background
                .process()
                .orElseThrow()
                .descendants()
                .filter(process -> process.info().command().orElse("").matches(".*/(etcd|kube-[a-z-]+)"))
                .toList();
        assertThat(programs).hasSize(4);
        return programs;
    }

    // A process that nobody has reaped counts as alive, but has no command.
    private static boolean isRunning(ProcessHandle process) {
        return process.isAlive() && process.info().command().isPresent();
    }

    private static Path folderOf(List<String> lines) {
        return Path.of(value(lines, "export KUBECONFIG=").replace("'", "")).getParent();
    }

    private static String value(List<String> lines, String prefix) {
        return lines.stream()
                .filter(line -> line.startsWith(prefix))
                .findFirst()
                .orElseThrow()
                .substring(prefix.length());
    }
}
