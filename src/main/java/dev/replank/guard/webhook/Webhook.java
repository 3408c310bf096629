package dev.replank.guard.webhook;

import dev.replank.kube.client.ClusterError;
import dev.replank.kube.client.Connection;
import dev.replank.kube.client.DaemonThreads;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * The validating webhook on evictions. It checks its registration periodically, repairs it, and renews its
 * certificate. Replicas need no shared secret: each adds its own certificate to those that the API server trusts.
 */
public final class Webhook implements AutoCloseable {
    /** How long a decision may take: half of the time that the API server gives the webhook. */
    public static final Duration DECISION_TIMEOUT = Duration.ofMillis(1500);

    private static final Duration CHECK_EVERY = Duration.ofSeconds(15);

    private final InstantSource clock;
    private final Consumer<String> log;
    private final ServingCertificate certificate;
    private final Registration registration;
    private final WebhookServer server;
    private final ScheduledExecutorService checks =
            Executors.newSingleThreadScheduledExecutor(new DaemonThreads("guard-registration"));
    private volatile boolean registered;
    private boolean closed;

    private Webhook(
            Connection connection,
            WebhookEndpoint endpoint,
            AdmissionReviews reviews,
            Consumer<String> log,
            InstantSource clock) {
        this.clock = clock;
        this.log = log;
        certificate = new ServingCertificate(endpoint.host(), clock.instant());
        registration = new Registration(connection, endpoint);
        server = new WebhookServer(endpoint.bind(), certificate.context(), reviews);
    }

    /**
     * Listens and registers. The API server starts to call a moment later.
     *
     * @param decider called on many threads; gives the message of a denial, or the empty string to allow
     * @throws BadInput if it cannot listen
     * @throws ClusterError if it cannot register
     */
    public static Webhook open(
            Connection connection,
            WebhookEndpoint endpoint,
            Function<EvictionRequest, CompletableFuture<String>> decider,
            Consumer<String> log) {
        return open(connection, endpoint, decider, log, InstantSource.system(), CHECK_EVERY);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A check logs its own failure.
    static Webhook open(
            Connection connection,
            WebhookEndpoint endpoint,
            Function<EvictionRequest, CompletableFuture<String>> decider,
            Consumer<String> log,
            InstantSource clock,
            Duration checkEvery) {
        var webhook = new Webhook(connection, endpoint, new AdmissionReviews(decider, log, clock), log, clock);
        try {
            webhook.register();
        } catch (RuntimeException e) {
            webhook.server.close();
            throw e;
        }
        webhook.checks.scheduleWithFixedDelay(
                webhook::check, checkEvery.toMillis(), checkEvery.toMillis(), TimeUnit.MILLISECONDS);
        return webhook;
    }

    /** Whether the last check left the registration in order. */
    public boolean isRegistered() {
        return registered;
    }

    private synchronized boolean register() {
        Instant now = clock.instant();
        boolean written = registration.ensure(certificate.certificates(now), now);
        registered = true;
        return written;
    }

    private synchronized void check() {
        if (closed) {
            return;
        }
        boolean wasRegistered = registered;
        try {
            if (register()) {
                log.accept("The guard brought its registration up to date.");
            } else if (!wasRegistered) {
                log.accept("The guard's registration is in order again.");
            } else if (certificate.rotate()) {
                // An earlier check registered the new certificate, so every API server has had time to trust it.
                log.accept("The guard renewed its certificate.");
            }
        } catch (RuntimeException e) {
            registered = false;
            if (wasRegistered && !checks.isShutdown()) {
                log.accept("The guard cannot check its registration, and keeps trying. " + e.getMessage());
            }
        }
    }

    @Override
    public void close() {
        checks.shutdownNow();
        synchronized (this) {
            if (closed) {
                return;
            }
            closed = true;
            registered = false;
            server.close();
            try {
                registration.unregister(clock.instant());
            } catch (ClusterError e) {
                log.accept("The guard's registration stays behind, and lets evictions pass. " + e.reason());
            }
        }
    }
}
