package dev.replank.kube;

import java.time.Duration;
import java.util.concurrent.ThreadFactory;

/** Makes named threads that never keep the process alive. */
public record Daemons(String name) implements ThreadFactory {
    @Override
    public Thread newThread(Runnable work) {
        Thread thread = new Thread(work, "replank-" + name);
        thread.setDaemon(true);
        return thread;
    }

    Thread start(Runnable work) {
        Thread thread = newThread(work);
        thread.start();
        return thread;
    }

    static void pause(Duration time) {
        try {
            Thread.sleep(time.toMillis());
        } catch (InterruptedException e) {
            throw ClusterError.interrupted();
        }
    }
}
