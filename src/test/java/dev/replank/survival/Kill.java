package dev.replank.survival;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.replank.sandbox.Subprocess;
import dev.replank.sandbox.TestSandbox;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Kills a command at the worst moment: its hook has acted, and has not yet said so. */
final class Kill {
    private Kill() {}

    static void inside(TestSandbox sandbox, String hook, Supplier<Subprocess> command, Runnable first) {
        var reached = new CompletableFuture<Void>();
        var killed = new CompletableFuture<Void>();
        sandbox.hooks().beforeReply(call -> {
            if (call.hook().equals(hook)) {
                reached.complete(null);
                killed.join();
            }
        });
        try (Subprocess run = command.get()) {
            await().atMost(Duration.ofMinutes(2)).until(() -> reached.isDone() || !run.isAlive());
            assertThat(run.isAlive()).as(run.stderr()).isTrue();
            first.run();
        } finally {
            killed.complete(null);
        }
    }
}
