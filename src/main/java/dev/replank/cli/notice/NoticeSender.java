package dev.replank.cli.notice;

import dev.replank.kube.client.DaemonThreads;
import dev.replank.kube.client.Proxies;
import dev.replank.text.BadInput;
import dev.replank.text.Durations;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.Base64;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Posts notices to one URL, in order, from a thread of its own. A notice that fails is tried again before the next is sent.
 *
 * <p>Any part of the URL may be the secret, the host too. So no message names it, and none quotes the receiver or an exception.
 */
public final class NoticeSender implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(NoticeSender.class);
    private static final Duration TIMEOUT = Duration.ofSeconds(10);
    private static final Duration LONGEST_BACKOFF = Duration.ofSeconds(30);
    private static final int MOST_QUEUED = 100;
    private static final int QUIET_TRIES = 3;

    /**
     * How long a notice is given.
     *
     * @param backoff before the second try. It doubles, until the process is about to exit
     * @param perNotice from its first try to its last
     * @param atExit for all that are left
     */
    record Patience(Duration backoff, Duration perNotice, Duration atExit) {
        static final Patience USUAL =
                new Patience(Duration.ofMillis(500), Duration.ofMinutes(10), Duration.ofSeconds(5));
    }

    private record Failure(String cause, boolean retryable, Duration retryAfter) {}

    private final HttpRequest.Builder request;
    private final HttpClient client;
    private final Patience patience;
    private final Consumer<String> warnings;
    private final BlockingQueue<Runnable> queue = new ArrayBlockingQueue<>(MOST_QUEUED);
    private final ExecutorService sender = new ThreadPoolExecutor(
            1,
            1,
            0,
            TimeUnit.SECONDS,
            queue,
            new DaemonThreads("notices"),
            new ThreadPoolExecutor.DiscardOldestPolicy());
    private final CountDownLatch closing = new CountDownLatch(1);
    private final AtomicBoolean warned = new AtomicBoolean();
    private volatile @Nullable Failure failure;

    /** Throws {@link BadInput}, naming the flag or variable that is the URL's source, if the URL cannot be used. */
    public NoticeSender(String url, String source, Consumer<String> warnings) {
        this(url, source, warnings, Patience.USUAL);
    }

    NoticeSender(String url, String source, Consumer<String> warnings, Patience patience) {
        URI address = parse(url, source);
        URI proxy = Proxies.choose(address, System.getenv());
        URI withoutLogin = URI.create(address.toString().replaceFirst("^(\\w+://)[^/?#]*@", "$1"));
        request = Proxies.request(withoutLogin, proxy).timeout(TIMEOUT).header("Content-Type", "application/json");
        if (address.getUserInfo() != null) {
            String login = address.getUserInfo() + (address.getRawUserInfo().contains(":") ? "" : ":");
            request.header(
                    "Authorization",
                    "Basic " + Base64.getEncoder().encodeToString(login.getBytes(StandardCharsets.UTF_8)));
        }
        client =
                Proxies.client(proxy).followRedirects(HttpClient.Redirect.NEVER).build();
        this.warnings = warnings;
        this.patience = patience;
    }

    /** Returns at once. */
    void post(String json) {
        sender.execute(() -> {
            try {
                deliver(json);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        });
    }

    /** Waits a short time for the notices that are left. */
    @Override
    public void close() {
        closing.countDown();
        sender.shutdown();
        try {
            if (!sender.awaitTermination(patience.atExit().toMillis(), TimeUnit.MILLISECONDS)) {
                Failure last = failure;
                warn(last == null ? "the receiver has not answered" : last.cause());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            sender.shutdownNow();
        }
    }

    private void deliver(String json) throws InterruptedException {
        long deadline = System.nanoTime() + patience.perNotice().toNanos();
        Duration backoff = patience.backoff();
        for (int tries = 1; ; tries++) {
            Failure failed = send(json);
            failure = failed;
            if (failed == null) {
                warned.set(false);
                return;
            }
            Duration pause =
                    Durations.shorter(Durations.longer(failed.retryAfter(), patience.backoff()), patience.perNotice());
            boolean givesUp = !failed.retryable() || System.nanoTime() - deadline > 0;
            if (givesUp || tries >= QUIET_TRIES || pause.compareTo(LONGEST_BACKOFF) > 0) {
                warn(failed.cause());
            }
            if (failed.retryable()) {
                // An exit cuts the backoff short, but not the pause that the receiver asked for, which binds the next
                // notice too.
                Thread.sleep(pause.toMillis());
            }
            if (givesUp) {
                return;
            }
            var unused = closing.await(backoff.minus(pause).toMillis(), TimeUnit.MILLISECONDS);
            backoff = Durations.shorter(backoff.multipliedBy(2), LONGEST_BACKOFF);
        }
    }

    /** Returns null if the receiver took the notice. */
    private @Nullable Failure send(String json) throws InterruptedException {
        try {
            HttpResponse<InputStream> response = client.send(
                    request.copy()
                            .POST(HttpRequest.BodyPublishers.ofString(json))
                            .build(),
                    HttpResponse.BodyHandlers.ofInputStream());
            // The body is not read, as it may never end.
            response.body().close();
            int status = response.statusCode();
            LOG.debug("notice POST: {}", status);
            String cause = "the receiver answered HTTP " + status
                    + (status / 100 == 3 ? ", and replank follows no redirect" : "");
            Duration retryAfter =
                    retryAfter(response.headers().firstValue("Retry-After").orElse(""), Instant.now());
            return status / 100 == 2
                    ? null
                    : new Failure(cause, status == 408 || status == 429 || status >= 500, retryAfter);
        } catch (IOException | IllegalArgumentException e) {
            String kind = e.getClass().getSimpleName();
            LOG.debug("notice POST: {}", kind);
            return new Failure("the receiver did not answer (" + kind + ")", true, Duration.ZERO);
        }
    }

    /** The header holds seconds or a date. Anything else asks for no pause. */
    static Duration retryAfter(String header, Instant now) {
        try {
            return header.matches("\\d{1,18}")
                    ? Duration.ofSeconds(Long.parseLong(header))
                    : Duration.between(now, DateTimeFormatter.RFC_1123_DATE_TIME.parse(header, Instant::from));
        } catch (DateTimeParseException e) {
            return Duration.ZERO;
        }
    }

    /** Once, until a notice gets through again. */
    private void warn(String cause) {
        if (!warned.getAndSet(true)) {
            warnings.accept("Warning: notices are not getting through: " + cause
                    + ". The run is not affected. Check the URL of --notify or REPLANK_NOTIFY.");
        }
    }

    private static URI parse(String url, String source) {
        BadInput unusable = new BadInput(
                source
                        + " is not an http:// or https:// URL. Copy the webhook's whole address; it is not shown here, as it is a secret.");
        try {
            // A Secret that was made from a file ends in a line break.
            URI address = new URI(url.strip());
            if (address.getHost() == null
                    || address.getPort() > 65535
                    || !address.toString().matches("https?://.*")) {
                throw unusable;
            }
            return address;
        } catch (URISyntaxException quotesTheUrl) {
            throw unusable;
        }
    }
}
