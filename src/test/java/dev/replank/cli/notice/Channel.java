package dev.replank.cli.notice;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;

/** A webhook's receiver on loopback. It answers 200 once it has given the replies that a test queued. */
public final class Channel implements AutoCloseable {
    public static final String SECRET = "T0-s3cret";

    public record Post(String path, Headers headers, JsonNode body, long nanos) {}

    public final List<Post> posts = new CopyOnWriteArrayList<>();
    final Queue<HttpHandler> replies = new ConcurrentLinkedQueue<>();
    private final HttpServer server;

    public Channel() {
        try {
            server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        server.createContext("/", exchange -> {
            posts.add(new Post(
                    exchange.getRequestURI().toString(),
                    exchange.getRequestHeaders(),
                    new ObjectMapper().readTree(exchange.getRequestBody()),
                    System.nanoTime()));
            Objects.requireNonNullElse(replies.poll(), reply(200)).handle(exchange);
        });
        server.start();
    }

    static HttpHandler reply(int status, String... header) {
        return exchange -> {
            if (header.length > 0) {
                exchange.getResponseHeaders().add(header[0], header[1]);
            }
            exchange.sendResponseHeaders(status, -1);
            exchange.close();
        };
    }

    public String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort() + "/services/" + SECRET;
    }

    public List<String> field(String name) {
        return posts.stream().map(post -> post.body().path(name).asText()).toList();
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
