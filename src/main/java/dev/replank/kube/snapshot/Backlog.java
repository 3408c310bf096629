package dev.replank.kube.snapshot;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/**
 * Does the second half of reading on another thread, a batch at a time and in order, while the first thread parses on.
 * A small file never fills a batch, and so starts no thread.
 */
final class Backlog {
    private static final int BATCH = 256;

    @FunctionalInterface
    interface Step {
        void run() throws MalformedDump;
    }

    private List<Step> waiting = new ArrayList<>();
    private CompletableFuture<Optional<MalformedDump>> running = CompletableFuture.completedFuture(Optional.empty());

    void add(Step step) throws MalformedDump {
        waiting.add(step);
        if (waiting.size() == BATCH) {
            List<Step> batch = next();
            running = CompletableFuture.supplyAsync(() -> run(batch));
        }
    }

    /** Returns once every step has run, or throws what the first to fail did. */
    void finish() throws MalformedDump {
        for (Step step : next()) {
            step.run();
        }
    }

    private List<Step> next() throws MalformedDump {
        Optional<MalformedDump> failure;
        try {
            failure = running.join();
        } catch (CompletionException failed) {
            // Running out of memory has its own message, which goes by the type.
            if (failed.getCause() instanceof Error error) {
                throw error;
            }
            throw failed;
        }
        if (failure.isPresent()) {
            throw failure.get();
        }
        List<Step> batch = waiting;
        waiting = new ArrayList<>();
        return batch;
    }

    private static Optional<MalformedDump> run(List<Step> batch) {
        try {
            for (Step step : batch) {
                step.run();
            }
            return Optional.empty();
        } catch (MalformedDump malformed) {
            return Optional.of(malformed);
        }
    }
}
