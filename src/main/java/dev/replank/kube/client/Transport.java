package dev.replank.kube.client;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.client.internal.SSLUtils;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.net.UnknownHostException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.net.http.HttpTimeoutException;
import java.nio.channels.UnresolvedAddressException;
import java.nio.charset.StandardCharsets;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import javax.net.ssl.TrustManager;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends a request once, and once more only if the answer was 401 and there is a newer credential. */
final class Transport implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Transport.class);
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(5);

    /**
     * One request.
     *
     * @param timeout for the reply to begin
     * @param idleTimeout the longest pause within the reply
     */
    record Call(
            String method,
            String path,
            String contentType,
            @Nullable JsonNode content,
            Duration timeout,
            Duration idleTimeout) {}

    /** A reply whose body is still to be read. */
    record Response(int code, InputStream body, List<String> warnings, String date) {}

    private final ServerConfig config;
    private final TrustManager[] trust;
    private final ExecutorService threads = Executors.newCachedThreadPool(new DaemonThreads("http"));

    /** By the certificate that a plugin issued. The client of an earlier certificate may still carry watches. */
    private final Map<String, HttpClient> clients = new HashMap<>();

    private volatile List<X509Certificate> served = List.of();

    Transport(ServerConfig config) {
        this.config = config;
        trust = RecordingTrust.around(config.trustManagers(), chain -> served = chain);
    }

    /** The chain of the latest handshake, the server's own certificate first. */
    List<X509Certificate> served() {
        return served;
    }

    Response open(Call call) {
        Credential credential = config.credentials().get();
        Response response = send(call, credential);
        if (response.code() != 401) {
            return response;
        }
        Reply rejection = read(response);
        // An admission webhook may choose 401 as the code of its denial.
        if (rejection.isDenial()) {
            return new Response(
                    401,
                    new ByteArrayInputStream(rejection.text().getBytes(StandardCharsets.UTF_8)),
                    rejection.warnings(),
                    response.date());
        }
        Credential newer = config.credentials().insteadOf(credential);
        if (!newer.equals(credential)) {
            response = send(call, newer);
            if (response.code() != 401) {
                return response;
            }
            read(response);
        }
        throw new ClusterError(
                server() + " does not accept your credentials. Sign in again, or check the kubeconfig's user.", 401);
    }

    Reply read(Response response) {
        try (InputStream body = response.body()) {
            return new Reply(response.code(), body.readAllBytes(), response.warnings(), response.date());
        } catch (IOException e) {
            throw unreachable(e);
        }
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }

    private Response send(Call call, Credential credential) {
        Moment began = Moment.now();
        try {
            var response = await(
                    client(credential).sendAsync(request(call, credential), BodyHandlers.ofPublisher()),
                    call.timeout());
            LOG.debug("api {} {}: {} in {}ms", call.method(), call.path(), response.statusCode(), began.ageMillis());
            if (response.statusCode() == Proxies.LOGIN_REQUIRED && config.proxy() != null) {
                throw new ClusterError(
                        server() + " cannot be reached: the proxy does not let you in. " + Proxies.LOGIN_ADVICE);
            }
            var body = new ResponseBody(call.idleTimeout());
            response.body().subscribe(body);
            boolean gzip = response.headers().allValues("Content-Encoding").contains("gzip");
            return new Response(
                    response.statusCode(),
                    gzip ? body.gunzipped() : body,
                    response.headers().allValues("Warning"),
                    response.headers().firstValue("Date").orElse(""));
        } catch (IllegalArgumentException | RejectedExecutionException e) {
            throw new ClusterError("The request for " + call.path() + " could not be sent to " + config.server() + ".");
        } catch (ExecutionException | TimeoutException | IOException e) {
            LOG.debug("api {} {}: {} in {}ms", call.method(), call.path(), why(e), began.ageMillis());
            throw unreachable(e);
        } catch (InterruptedException e) {
            throw ClusterError.interrupted();
        }
    }

    /** Cancels the request if its reply does not begin in time. The body has a timeout of its own. */
    private static <T> T await(Future<T> reply, Duration timeout)
            throws ExecutionException, InterruptedException, TimeoutException {
        try {
            return reply.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
        } catch (TimeoutException | InterruptedException e) {
            reply.cancel(true);
            throw e;
        }
    }

    private HttpRequest request(Call call, Credential credential) {
        HttpRequest.Builder request = Proxies.request(URI.create(config.server() + call.path()), config.proxy())
                .header("User-Agent", "replank")
                .header("Accept", "application/json, */*");
        if (!call.path().contains("watch=true")) {
            request.header("Accept-Encoding", "gzip");
        }
        if (!credential.authorization().isEmpty()) {
            request.header("Authorization", credential.authorization());
        }

        config.headers().forEach((name, values) -> values.forEach(value -> request.header(name, value)));
        if (call.content() != null) {
            request.header("Content-Type", call.contentType());
            request.method(call.method(), BodyPublishers.ofString(call.content().toString()));
        }
        return request.build();
    }

    private synchronized HttpClient client(Credential credential) {
        return clients.computeIfAbsent(credential.certificate(), unused -> {
            HttpClient.Builder client = Proxies.client(config.proxy())
                    .executor(threads)
                    .connectTimeout(CONNECT_TIMEOUT)
                    .sslContext(config.withServerName(SSLUtils.sslContext(config.keyManagers(credential), trust)));
            return (config.proxy() == null ? client.proxy(HttpClient.Builder.NO_PROXY) : client).build();
        });
    }

    ClusterError unreachable(Throwable failure) {
        if (causedBy(failure, CertificateException.class)) {
            return new ClusterError(
                    server()
                            + " has a certificate that is expired, for another name or from another authority. Check the kubeconfig's server and certificate-authority.");
        }
        return new ClusterError(server() + " cannot be reached: " + why(failure)
                + ". Check that the cluster is up and that this is the right context.");
    }

    private static String why(Throwable failure) {
        if (causedBy(failure, TimeoutException.class, HttpTimeoutException.class, SocketTimeoutException.class)) {
            return "it did not answer in time";
        }
        if (causedBy(failure, UnresolvedAddressException.class, UnknownHostException.class)) {
            return "its name is not known";
        }
        if (causedBy(failure, SSLException.class)) {
            return "the TLS connection failed";
        }
        return causedBy(failure, ConnectException.class) ? "the connection was refused" : "the connection broke";
    }

    private static boolean causedBy(@Nullable Throwable failure, Class<?>... types) {
        return failure != null
                && (Stream.of(types).anyMatch(type -> type.isInstance(failure)) || causedBy(failure.getCause(), types));
    }

    private String server() {
        return "The API server " + config.server() + " (context \"" + config.context() + "\")";
    }
}
