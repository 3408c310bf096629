package dev.replank.sandbox;

import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Polls for what sends no event, up to a deadline. */
final class Wait {
    private Wait() {}

    static void until(Duration limit, BooleanSupplier condition, Supplier<String> what) {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - start > limit.toNanos()) {
                throw new SandboxException("The sandbox waited " + limit.toSeconds() + "s for " + what.get() + ".");
            }
            try {
                Thread.sleep(25);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new SandboxException("Interrupted while waiting for " + what.get() + ".", e);
            }
        }
    }
}
