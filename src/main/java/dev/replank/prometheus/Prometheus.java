package dev.replank.prometheus;

import dev.replank.engine.GateReading.Verdict;
import dev.replank.kube.client.Moment;
import dev.replank.kube.client.Proxies;
import dev.replank.probe.Authorities;
import dev.replank.text.BadInput;
import dev.replank.text.Durations;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.channels.UnresolvedAddressException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A server with Prometheus' query API. Any part of its URL may be a secret, so no message holds one, nor quotes an
 * exception or a body that is not the API's own. It follows no redirect, which would take the credentials elsewhere.
 */
public final class Prometheus {
    private static final Logger LOG = LoggerFactory.getLogger(Prometheus.class);
    private static final Duration TIMEOUT = Duration.ofSeconds(10);
    private static final int MOST_BYTES = 1 << 18;
    private static final int LONGEST_ERROR = 200;

    /** Returns a series while Prometheus is taking in samples. One that is not would pass every gate. */
    private static final String HAS_FRESH_SAMPLES = "time() - max(timestamp(up)) < 180";

    /**
     * Why a gate is not clear.
     *
     * @param gate null if it is about them all
     * @param cause as it reads after the gate's name or, with no gate, by itself
     */
    public record Objection(@Nullable MetricGate gate, Verdict verdict, String cause) {
        public String sentence() {
            return gate == null ? cause : "the gate " + gate.title() + " " + cause;
        }
    }

    /** The failure is empty if the server has answered. */
    private record Reply(int status, Answer answer, String failure) {
        static Reply failed(String failure) {
            return new Reply(0, new Answer(new byte[0]), failure);
        }
    }

    private final URI url;
    private final @Nullable Path tokenFile;
    private final @Nullable URI proxy;
    private final HttpClient client;
    private final Duration timeout;

    /** Throws {@link BadInput} for what can never work. It does not call the server. */
    public Prometheus(String url, @Nullable Path tokenFile, @Nullable Path caFile) {
        this(url, tokenFile, caFile, TIMEOUT);
    }

    Prometheus(String url, @Nullable Path tokenFile, @Nullable Path caFile, Duration timeout) {
        this.url = parse(url);
        this.tokenFile = tokenFile;
        this.timeout = timeout;
        if (tokenFile != null && this.url.getUserInfo() != null) {
            throw new BadInput("Prometheus' URL has a login, and --prometheus-token-file is given too. Keep one.");
        }
        credential();
        proxy = Proxies.choose(this.url, System.getenv());
        HttpClient.Builder builder = Proxies.client(proxy);
        client = (caFile == null ? builder : builder.sslContext(Authorities.trusting("--prometheus-ca-file", caFile)))
                .build();
    }

    private static URI parse(String text) {
        BadInput malformed = new BadInput(
                "Prometheus' URL is malformed. Write it as https://[USER:PASSWORD@]HOST[:PORT][/PREFIX], with any special character percent-encoded.");
        try {
            URI url = new URI(text.strip());
            if (url.getHost() == null
                    || url.getPort() == 0
                    || url.getPort() > 65_535
                    || url.getFragment() != null
                    || !("http".equals(url.getScheme()) || "https".equals(url.getScheme()))) {
                throw malformed;
            }
            return url;
        } catch (URISyntaxException quotesTheUrl) {
            throw malformed;
        }
    }

    /** Asks about the gates side by side, and returns the objections, the gravest first. With none, all are clear. */
    public List<Objection> ask(List<MetricGate> gates) {
        CompletableFuture<Reply> fresh = query(HAS_FRESH_SAMPLES);
        List<CompletableFuture<Reply>> replies =
                gates.stream().map(gate -> query(gate.query())).toList();
        List<Objection> objections = IntStream.range(0, gates.size())
                .mapToObj(at -> judge(gates.get(at), replies.get(at).join()))
                .flatMap(Optional::stream)
                .distinct()
                .sorted(Comparator.comparing(Objection::verdict).reversed())
                .toList();
        Reply samples = fresh.join();
        if (!objections.isEmpty() || samples.answer().hasSeries()) {
            return objections;
        }
        return List.of(
                doubt(samples)
                        .orElse(
                                unknown(
                                        "it has no sample of the metric up from the last 3 minutes, so an empty result shows nothing")));
    }

    /** A series counts even in a partial answer. Only its absence needs a whole one. */
    private Optional<Objection> judge(MetricGate gate, Reply reply) {
        Answer answer = reply.answer();
        String fault;
        if (answer.hasSeries()) {
            fault = (gate.ofAlerts() ? "matches " : "returns ") + answer.describe(gate.ofAlerts());
        } else if (answer.rejectsQuery()) {
            fault = "is not valid: " + quote(answer.error());
        } else if (answer.succeeded() && !answer.isOfSeries()) {
            fault = "returns a scalar or a string, which is never empty, instead of series";
        } else {
            return doubt(reply);
        }
        return Optional.of(new Objection(gate, Verdict.FAILING, fault));
    }

    private Optional<Objection> doubt(Reply reply) {
        Answer answer = reply.answer();
        if (!reply.failure().isEmpty()) {
            return Optional.of(unknown(reply.failure()));
        }
        if (reply.status() != 200) {
            String detail = !answer.error().isEmpty()
                    ? ": " + quote(answer.error())
                    : switch (reply.status()) {
                        case 401, 403 -> ", so check the credentials";
                        case 301, 302, 303, 307, 308, 404 ->
                            ", so check that the URL is that of the server, without /api/v1";
                        default -> "";
                    };
            return Optional.of(unknown("it answers HTTP " + reply.status() + detail));
        }
        return answer.succeeded()
                ? Optional.ofNullable(answer.gap()).map(gap -> unknown("its answer is partial: " + quote(gap)))
                : Optional.of(unknown("its answer is cut short, or is not that of Prometheus' query API"));
    }

    private static Objection unknown(String cause) {
        return new Objection(null, Verdict.UNKNOWN, cause);
    }

    /** Never completes with an exception. The time limit covers the body too, which the JDK's own does not. */
    private CompletableFuture<Reply> query(String query) {
        HttpRequest request;
        try {
            request = request(query);
        } catch (BadInput noToken) {
            return CompletableFuture.completedFuture(Reply.failed(String.valueOf(noToken.getMessage())));
        }
        Moment began = Moment.now();
        CompletableFuture<Reply> reply = new CompletableFuture<>();
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        CompletableFuture<?> exchange = client.sendAsync(
                request,
                head -> HttpResponse.BodySubscribers.ofByteArrayConsumer(chunk -> {
                    chunk.ifPresent(body::writeBytes);
                    if (!reply.isDone() && (chunk.isEmpty() || body.size() > MOST_BYTES)) {
                        reply.complete(new Reply(head.statusCode(), new Answer(body.toByteArray()), ""));
                    }
                }));
        var unused = exchange.whenComplete((response, error) -> reply.complete(Reply.failed(causeOf(error))));
        return reply.completeOnTimeout(
                        Reply.failed("it gave no answer in " + Durations.format(timeout)),
                        timeout.toMillis(),
                        TimeUnit.MILLISECONDS)
                .thenApply(ended -> {
                    if (ended.status() == 0 || body.size() > MOST_BYTES) {
                        exchange.cancel(true);
                    }
                    LOG.debug(
                            "Prometheus query {}: {} in {}ms",
                            Answer.excerpt(query, LONGEST_ERROR),
                            ended.status() == 0 ? ended.failure() : ended.status(),
                            began.ageMillis());
                    return ended;
                });
    }

    /** Thanos takes {@code partial_response}, and the others ignore it. */
    private HttpRequest request(String query) {
        String address = url.getScheme() + "://" + url.getHost() + (url.getPort() < 0 ? "" : ":" + url.getPort())
                + url.getRawPath().replaceFirst("/+$", "") + "/api/v1/query?"
                + (url.getRawQuery() == null ? "" : url.getRawQuery() + "&")
                + "partial_response=false&query=" + URLEncoder.encode(query, StandardCharsets.UTF_8);
        HttpRequest.Builder request = Proxies.request(URI.create(address), proxy)
                .header("Accept", "application/json")
                .header("Cache-Control", "no-store");
        String credential = credential();
        if (!credential.isEmpty()) {
            request.header("Authorization", (tokenFile == null ? "Basic " : "Bearer ") + credential);
        }
        return request.build();
    }

    /** Empty if there is none. The file is read each time, as a projected token is rotated during a run. */
    private String credential() {
        if (tokenFile == null) {
            String login = url.getUserInfo();
            return login == null
                    ? ""
                    : Base64.getEncoder()
                            .encodeToString(
                                    (login.contains(":") ? login : login + ":").getBytes(StandardCharsets.UTF_8));
        }
        try {
            String token = Files.readString(tokenFile).strip();
            if (!token.matches("\\p{Graph}+")) {
                throw new BadInput("--prometheus-token-file must hold the token alone, on one line.");
            }
            return token;
        } catch (IOException e) {
            // The path is not quoted, in case the token itself was given.
            throw new BadInput("--prometheus-token-file names no file that can be read. Check the path.");
        }
    }

    /** A gateway may repeat the request in an error. Parts as short as {@code v1} are no secret, and would garble it. */
    private String quote(String text) {
        List<String> secrets = new ArrayList<>();
        Stream.of(
                        url.getUserInfo(),
                        url.getRawUserInfo(),
                        url.getPath(),
                        url.getRawPath(),
                        url.getQuery(),
                        url.getRawQuery())
                .filter(Objects::nonNull)
                .forEach(part -> secrets.addAll(List.of(part.split("[:/&=]", -1))));
        try {
            secrets.add(credential());
        } catch (BadInput noToken) {
            return "(withheld)";
        }
        secrets.removeIf(secret -> secret.length() < 4);
        secrets.sort(Comparator.comparingInt(String::length).reversed());
        return Answer.excerpt(
                secrets.stream().reduce(text, (rest, secret) -> rest.replace(secret, "***")), LONGEST_ERROR);
    }

    private static String causeOf(@Nullable Throwable error) {
        for (Throwable cause = error; cause != null; cause = cause.getCause()) {
            if (cause instanceof SSLException) {
                return "TLS failed, so check its certificate, its name and --prometheus-ca-file";
            } else if (cause instanceof ConnectException) {
                return cause.getCause() instanceof UnresolvedAddressException
                        ? "its host is not known"
                        : "it takes no connection";
            }
        }
        return "the connection broke";
    }
}
