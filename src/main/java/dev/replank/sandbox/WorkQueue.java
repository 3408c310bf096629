package dev.replank.sandbox;

import io.fabric8.kubernetes.client.KubernetesClientException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;

/** Reconciles keys on a few threads: one call at a time for each key, and again later if the API server fails it. */
final class WorkQueue implements AutoCloseable {
    private static final Duration RETRY = Duration.ofMillis(250);

    private final Threads threads;
    private final Consumer<String> reconcile;
    private final Set<String> wanted = new HashSet<>();
    private final Set<String> running = new HashSet<>();

    WorkQueue(String name, int threads, Consumer<String> reconcile) {
        this.threads = new Threads(name, threads);
        this.reconcile = reconcile;
    }

    synchronized void add(String key) {
        if (wanted.add(key) && !running.contains(key)) {
            threads.after(Duration.ZERO, () -> run(key));
        }
    }

    void addAt(Instant time, String key) {
        threads.after(Duration.between(Instant.now(), time), () -> add(key));
    }

    synchronized boolean isIdle() {
        return wanted.isEmpty() && running.isEmpty();
    }

    private void run(String key) {
        synchronized (this) {
            wanted.remove(key);
            running.add(key);
        }
        try {
            reconcile.accept(key);
        } catch (KubernetesClientException e) {
            addAt(Instant.now().plus(RETRY), key);
        } finally {
            synchronized (this) {
                running.remove(key);
                if (wanted.remove(key)) {
                    add(key);
                }
            }
        }
    }

    @Override
    public void close() {
        threads.close();
    }
}
