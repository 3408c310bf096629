package dev.replank.kube.client;

import com.fasterxml.jackson.databind.JsonNode;
import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Invocation;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Version;
import dev.replank.kube.codec.ObjectReader;
import dev.replank.text.BadInput;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One cluster's API server, for any number of threads. Paths begin with a slash. A request that gets no answer, or
 * whose credentials are rejected, throws {@link ClusterError}; any other answer is a {@link Reply}.
 */
public final class Connection implements AutoCloseable {
    /** Admission webhooks may take 30 s between them. */
    private static final Duration TIMEOUT = Duration.ofSeconds(35);

    /** For what a healthy server answers at once. */
    private static final Duration SHORT_TIMEOUT = Duration.ofSeconds(8);

    private static final String JSON = "application/json";

    public enum Patch {
        STRATEGIC("application/strategic-merge-patch+json"),
        MERGE("application/merge-patch+json"),
        JSON("application/json-patch+json"),
        APPLY("application/apply-patch+yaml");

        private final String contentType;

        Patch(String contentType) {
            this.contentType = contentType;
        }
    }

    private final ServerConfig config;
    private final Invocation invocation;
    private final Transport transport;
    private final ObjectReader reader = new ObjectReader();

    Connection(ServerConfig config, Invocation invocation) {
        this.config = config;
        this.invocation = invocation;
        transport = new Transport(config);
    }

    /** Finds the cluster as kubectl does, and makes sure that it answers. */
    public static Connection open(@Nullable Path kubeconfig, @Nullable String context) {
        return untried(kubeconfig, context, Invocation.NONE).tried();
    }

    /** Like {@link #open}, but sends nothing, for a caller that reports an unreachable cluster itself. */
    public static Connection untried(@Nullable Path kubeconfig, @Nullable String context, Invocation invocation) {
        return new Connection(new Kubeconfig().find(kubeconfig, context), invocation);
    }

    /** The names of the kubeconfig's contexts, sorted. */
    public static List<String> contexts(@Nullable Path kubeconfig) {
        return new Kubeconfig().contexts(kubeconfig);
    }

    /** Makes sure that the cluster answers, and closes the connection if it does not. */
    public Connection tried() {
        try {
            send("GET", "/version", null, SHORT_TIMEOUT);
            return this;
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    /** Builds the commands that replank suggests, with the flags that reach this cluster. */
    public Invocation invocation() {
        return invocation;
    }

    public String contextName() {
        return config.context();
    }

    /** The context's namespace, or {@code default}. */
    public String namespace() {
        String named = config.tls().getNamespace();
        return named == null || named.isEmpty() ? "default" : named;
    }

    public String server() {
        return config.server().toString();
    }

    public KubeconfigContext kubeconfigContext() {
        return config.kubeconfigContext();
    }

    public Version serverVersion() {
        String doing = "read the version of " + server();
        JsonNode version = send("GET", "/version", null, SHORT_TIMEOUT).require(doing);
        return Version.read(version.path("gitVersion").asText())
                .orElseThrow(() -> new ClusterError(
                        "Cannot " + doing + ": it reports none that replank knows. Check the context."));
    }

    /** The API server's clock, which stamps its objects, to the second. Behind a proxy that drops the Date header, this machine's. */
    public Instant serverTime() {
        Reply reply = transport.read(
                transport.open(new Transport.Call("GET", "/version", JSON, null, SHORT_TIMEOUT, SHORT_TIMEOUT)));
        reply.require("read the time of " + server());
        return Objects.requireNonNullElseGet(reply.date(), () -> Instant.now().truncatedTo(ChronoUnit.SECONDS));
    }

    /** The kubeconfig's, and those that the server showed last, even if they were then rejected. */
    public Certificates certificates() {
        return config.certificates(transport.served());
    }

    public Reply get(String path) {
        return send("GET", path, null, TIMEOUT);
    }

    public Reply post(String path, JsonNode object) {
        return send("POST", path, object, TIMEOUT);
    }

    /** Empty if the API server says that the object does not exist. */
    public Optional<JsonNode> find(Kind kind, String namespace, String name) {
        Reply reply = get(ApiPaths.of(kind, namespace, name));
        return reply.isAbsence()
                ? Optional.empty()
                : Optional.of(reply.require("read " + Ref.of(kind, namespace, name)));
    }

    public Reply put(String path, JsonNode object) {
        return send("PUT", path, object, TIMEOUT);
    }

    public Reply patch(String path, Patch type, JsonNode patch) {
        return transport.read(
                transport.open(new Transport.Call("PATCH", path, type.contentType, patch, TIMEOUT, TIMEOUT)));
    }

    /** The options are a {@code DeleteOptions}, which may be empty. */
    public Reply delete(String path, JsonNode options) {
        return send("DELETE", path, options, TIMEOUT);
    }

    @Override
    public void close() {
        transport.close();
    }

    public Reply send(String method, String path, @Nullable JsonNode content, Duration timeout) {
        return transport.read(transport.open(new Transport.Call(method, path, JSON, content, timeout, timeout)));
    }

    /** The body of a successful reply, as it arrives. */
    public InputStream stream(String path, Duration idleTimeout, String doing) {
        return stream(new Transport.Call("GET", path, JSON, null, SHORT_TIMEOUT, idleTimeout), doing);
    }

    /** Hands over a successful reply line by line, so that a large one is never held whole. */
    public void lines(String path, String doing, Consumer<String> each) {
        try (InputStream body = stream(new Transport.Call("GET", path, JSON, null, TIMEOUT, TIMEOUT), doing)) {
            new BufferedReader(new InputStreamReader(body, StandardCharsets.UTF_8))
                    .lines()
                    .forEach(each);
        } catch (IOException | UncheckedIOException e) {
            throw transport.unreachable(e);
        }
    }

    private InputStream stream(Transport.Call call, String doing) {
        Transport.Response response = transport.open(call);
        if (response.code() != 200) {
            throw transport.read(response).error(doing);
        }
        return response.body();
    }

    /** An object that cannot be understood is an error, since leaving it out could make a node look empty. */
    public ClusterObject read(Kind kind, JsonNode object) {
        Ref ref = refOf(kind, object);
        if (ref.name().isEmpty()) {
            throw new ClusterError(
                    "The API server sent a " + kind.title() + " with no name. Check what stands between you and it.");
        }
        try {
            return reader.read(kind, object);
        } catch (BadInput e) {
            throw new ClusterError("Cannot understand " + e.getMessage());
        } catch (RuntimeException e) {
            throw new ClusterError(
                    "Cannot understand " + ref + ": " + e.getClass().getSimpleName() + ".");
        }
    }

    public static Ref refOf(Kind kind, JsonNode object) {
        String name = object.at("/metadata/name").asText();
        return Ref.of(kind, object.at("/metadata/namespace").asText(), name);
    }
}
