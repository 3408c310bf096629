package dev.replank.survival;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.replank.sandbox.Subprocess.Result;
import dev.replank.sandbox.User;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** A command that runs in this JVM while the test goes on. If the test fails, the next reset ends its upgrade. */
final class Meanwhile {
    private final User user;
    private final CompletableFuture<Result> result;

    Meanwhile(User user, Supplier<Result> command) {
        this.user = user;
        result = CompletableFuture.supplyAsync(command, work -> new Thread(work, "replank").start());
    }

    /** Fails if the command ends first. */
    void until(Callable<Boolean> condition) {
        await().pollInterval(Duration.ofMillis(250))
                .atMost(Duration.ofMinutes(1))
                .until(() -> result.isDone() || condition.call());
        assertThat(result.getNow(null)).as("it should still be running").isNull();
    }

    void untilStatusSays(String text) {
        until(() -> user.run("status").stdout().contains(text));
    }

    Result end() {
        return result.orTimeout(2, TimeUnit.MINUTES).join();
    }
}
