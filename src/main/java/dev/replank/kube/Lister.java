package dev.replank.kube;

import com.fasterxml.jackson.databind.JsonNode;
import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Selector;
import dev.replank.cluster.cache.Store;
import dev.replank.engine.Signal;
import dev.replank.kube.client.ApiPaths;
import dev.replank.kube.client.ClusterError;
import dev.replank.kube.client.Connection;
import dev.replank.kube.client.DaemonThreads;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** Reads whole kinds, each as of one moment, in pages. A chunk size of 0 reads each kind in one piece. */
public record Lister(Connection connection, int chunkSize) {
    public static final int DEFAULT_CHUNK_SIZE = 500;

    private static final int KINDS_AT_ONCE = 4;
    private static final int PAGED_ATTEMPTS = 2;

    record Items<T>(List<T> items, long version) {}

    public Lister(Connection connection) {
        this(connection, DEFAULT_CHUNK_SIZE);
    }

    /** An optional kind that is forbidden, or not served, stays unknown. */
    public Store read(Set<Kind> required, Set<Kind> optional) {
        return read(connection, required, optional, kind -> listed(kind, item -> connection.read(kind, item)));
    }

    /** The same, with only this namespace's objects of the kinds that have one. */
    public Store readIn(String namespace, Set<Kind> required, Set<Kind> optional) {
        return read(connection, required, optional, kind -> {
            Items<ClusterObject> found =
                    within(kind.isNamespaced() ? namespace : "", kind, item -> connection.read(kind, item));
            return new Signal.Listed(kind, found.items(), found.version());
        });
    }

    static Store read(
            Connection connection, Set<Kind> required, Set<Kind> optional, Function<Kind, Signal.Listed> list) {
        var all = Stream.concat(required.stream(), optional.stream());
        List<Kind> kinds = all.distinct().sorted().toList();
        Function<Kind, Optional<Signal.Listed>> listIfAllowed = kind -> {
            try {
                return Optional.of(list.apply(kind));
            } catch (ClusterError e) {
                if (!e.isForbiddenOrNotServed() || required.contains(kind)) {
                    throw e;
                }
                return Optional.empty();
            }
        };
        Store store = new Store(connection.invocation());
        for (var found : new DaemonThreads("list").map(KINDS_AT_ONCE, kinds, listIfAllowed)) {
            found.ifPresent(listed -> listed.applyTo(store));
        }
        return store;
    }

    /** Maps each object's JSON, for a caller that needs fields that replank's records leave out. */
    public <T> List<T> list(Kind kind, Function<JsonNode, T> reader) {
        return within("", kind, reader).items();
    }

    Signal.Listed listed(Kind kind, Function<JsonNode, ClusterObject> reader) {
        Items<ClusterObject> found = within("", kind, reader);
        return new Signal.Listed(kind, found.items(), found.version());
    }

    public List<Pod> podsOn(String node) {
        return pods("", "&fieldSelector=" + ApiPaths.escape("spec.nodeName=" + node))
                .items();
    }

    Items<Pod> podsMatching(String namespace, Selector selector) {
        return pods(namespace, "&labelSelector=" + ApiPaths.escape(selector.toString()));
    }

    /** The present version of all pods, at the cost of reading this one. */
    long versionOfPods(Pod any) {
        return pods(any.namespace(), "&fieldSelector=" + ApiPaths.escape("metadata.name=" + any.name()))
                .version();
    }

    private Items<Pod> pods(String namespace, String filter) {
        return list(Kind.POD, namespace, filter, item -> (Pod) connection.read(Kind.POD, item));
    }

    /** An empty namespace means all. A kind whose CRD is not installed is an empty list of version 0. */
    private <T> Items<T> within(String namespace, Kind kind, Function<JsonNode, T> reader) {
        try {
            return list(kind, namespace, "", reader);
        } catch (ClusterError e) {
            if (kind.isCustom() && e.code() == 404) {
                return new Items<>(List.of(), 0);
            }
            throw e;
        }
    }

    private <T> Items<T> list(Kind kind, String namespace, String filter, Function<JsonNode, T> reader) {
        for (int attempt = 0; attempt < PAGED_ATTEMPTS; attempt++) {
            try {
                return pages(kind, namespace, filter, chunkSize, reader);
            } catch (ClusterError e) {
                if (e.code() != 410) {
                    throw e;
                }
            }
        }
        // The server forgets a list faster than its pages are read. A list in one piece cannot expire.
        return pages(kind, namespace, filter, 0, reader);
    }

    private <T> Items<T> pages(Kind kind, String namespace, String filter, int limit, Function<JsonNode, T> reader) {
        String doing = "list " + ApiPaths.resource(kind)
                + (namespace.isEmpty() || !filter.isEmpty() ? "" : " in namespace " + namespace);
        String path = ApiPaths.collection(kind, namespace) + "?limit=" + limit + filter;
        List<T> objects = new ArrayList<>();
        String next = "";
        while (true) {
            String continuation = next.isEmpty() ? "" : "&continue=" + ApiPaths.escape(next);
            JsonNode page = connection.get(path + continuation).require(doing);
            long version = page.path("metadata").path("resourceVersion").asLong();
            if (!page.has("items") || version == 0) {
                throw new ClusterError("Cannot " + doing
                        + ": the answer is not a list. Check what stands between you and the API server.");
            }
            page.path("items").forEach(item -> objects.add(reader.apply(item)));
            next = page.path("metadata").path("continue").asText("");
            if (next.isEmpty()) {
                return new Items<>(List.copyOf(objects), version);
            }
        }
    }
}
