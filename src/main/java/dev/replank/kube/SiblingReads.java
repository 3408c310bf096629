package dev.replank.kube;

import dev.replank.cluster.Pod;
import dev.replank.cluster.Selector;
import dev.replank.engine.EvictionPrecondition;
import dev.replank.kube.client.Connection;
import dev.replank.kube.client.Moment;
import dev.replank.text.Durations;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The live reads that show, just before an eviction, whether the pods that it counts on still serve. */
final class SiblingReads {
    /** About what a list takes from a server that is some way off, and so the age of what the list shows. */
    private static final Duration USUAL_AGE = Duration.ofMillis(250);

    private static final Duration GREATEST_AGE = Duration.ofSeconds(1);

    private record Query(String namespace, Selector selector) {}

    private final Map<Query, CompletableFuture<List<Pod>>> underWay = new ConcurrentHashMap<>();
    private final Connection connection;
    private final @Nullable WatchedPods watched;
    private volatile Duration lastTook;

    SiblingReads(Connection connection, @Nullable WatchedPods watched) {
        this(connection, watched, Duration.ZERO);
    }

    SiblingReads(Connection connection, @Nullable WatchedPods watched, Duration lastTook) {
        this.lastTook = lastTook;
        this.connection = connection;
        this.watched = watched;
    }

    /**
     * Whether the watch shows that the precondition holds, and is about as recent as a new read would be when its reply came.
     *
     * <p>An API server that cannot list by label from its cache reads the whole namespace from etcd. So where lists are slow, the
     * watch is first given a moment to reach the present version.
     */
    boolean isShownByWatch(Pod leaving, EvictionPrecondition precondition) {
        if (watched == null) {
            return false;
        }
        if (!isRecent(watched.whenHeld(precondition)) && lastTook.compareTo(USUAL_AGE) > 0) {
            Moment sent = Moment.now();
            long version = new Lister(connection).versionOfPods(leaving);
            watched.answered(sent, version);
            watched.await(version, greatestAge());
        }
        return isRecent(watched.whenHeld(precondition));
    }

    private boolean isRecent(@Nullable Moment moment) {
        return moment != null && !moment.isOlderThan(greatestAge());
    }

    private Duration greatestAge() {
        return Durations.shorter(GREATEST_AGE, Durations.longer(USUAL_AGE, lastTook));
    }

    List<Pod> read(String namespace, Selector selector) {
        if (selector.equals(Selector.NOTHING)) {
            return List.of();
        }
        Moment began = Moment.now();
        Lister.Items<Pod> live = new Lister(connection).podsMatching(namespace, selector);
        lastTook = Duration.ofMillis(began.ageMillis());
        answered(began, live.version());
        return live.items();
    }

    void answered(Moment sent, long version) {
        if (watched != null) {
            watched.answered(sent, version);
        }
    }

    /**
     * Joins the same read if it is under way, so that evictions which go side by side cost one. A reply that is over
     * is never used again. The joined read may have begun before the last replacement was ready, so only a yes is taken
     * from it.
     */
    List<Pod> readTogether(String namespace, EvictionPrecondition precondition) {
        Query query = new Query(namespace, precondition.selector());
        CompletableFuture<List<Pod>> own = new CompletableFuture<>();
        CompletableFuture<List<Pod>> other = underWay.putIfAbsent(query, own);
        if (other != null) {
            List<Pod> joined = other.join();
            return precondition.holdsAmong(joined) ? joined : read(namespace, query.selector());
        }
        List<Pod> live = List.of();
        try {
            live = read(namespace, query.selector());
            return live;
        } finally {
            underWay.remove(query);
            own.complete(live);
        }
    }
}
