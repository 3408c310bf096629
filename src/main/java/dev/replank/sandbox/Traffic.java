package dev.replank.sandbox;

import dev.replank.sandbox.Observation.Requests;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Steady HTTP requests to each Service, counted. */
final class Traffic implements AutoCloseable {
    private static final Duration PAUSE = Duration.ofMillis(25);

    private final Threads threads = new Threads("traffic", 2);
    private final Map<String, Requests> counts = new ConcurrentHashMap<>();

    Traffic(Map<String, URI> services) {
        services.forEach((service, url) -> {
            // The first is sent here, so that even the shortest observation has tried every Service.
            send(service, url);
            threads.every(PAUSE, () -> send(service, url));
        });
    }

    Map<String, Requests> counts() {
        return Map.copyOf(counts);
    }

    private void send(String service, URI url) {
        counts.merge(service, new Requests(1, succeeds(url) ? 0 : 1), Requests::plus);
    }

    private static boolean succeeds(URI url) {
        try {
            var connection = (HttpURLConnection) url.toURL().openConnection(Proxy.NO_PROXY);
            connection.setConnectTimeout(4000);
            connection.setReadTimeout(4000);
            boolean ok = connection.getResponseCode() == 200;
            try (InputStream body = ok ? connection.getInputStream() : connection.getErrorStream()) {
                if (body != null) {
                    body.readAllBytes();
                }
            }
            return ok;
        } catch (IOException e) {
            return false;
        }
    }

    @Override
    public void close() {
        threads.close();
    }
}
