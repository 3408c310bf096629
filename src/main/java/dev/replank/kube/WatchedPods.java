package dev.replank.kube;

import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Pod;
import dev.replank.engine.EvictionPrecondition;
import dev.replank.engine.Signal;
import dev.replank.kube.client.ClusterError;
import dev.replank.kube.client.Moment;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The serving pods as the watch has shown them, and how recent that is known to be. Any thread may use it.
 *
 * <p>A list or a write answers with a version that no earlier change exceeds, and a watch shows changes in order. So once
 * the watch has reached that version, it is as good as a read made when that request was sent.
 */
public final class WatchedPods {
    private final Set<String> serving = new HashSet<>();
    /** When each request was sent whose version the watch has yet to reach, by that version. */
    private final NavigableMap<Long, Moment> unreached = new TreeMap<>();

    private long version;
    private @Nullable Moment currentAt;

    /** Takes in the list that the watch began from. Signals that come while that list is being made wait for it. */
    public synchronized Watches follow(Supplier<Watches> opening) {
        Watches watches = opening.get();
        replaceWith(watches.store().all(Kind.POD, Pod.class));
        return watches;
    }

    /** Takes in a signal of the watch, and never one from a reply. */
    public synchronized void accept(Signal signal) {
        if (signal instanceof Signal.Changed changed && changed.object() instanceof Pod pod) {
            put(pod);
            reach(pod.meta().version());
        } else if (signal instanceof Signal.Removed removed) {
            serving.remove(removed.uid());
        } else if (signal instanceof Signal.Listed listed && listed.kind() == Kind.POD) {
            replaceWith(listed.objects());
            reach(listed.version());
        }
    }

    /** Takes in the version of a live list of pods, or of a write that changed a pod. */
    synchronized void answered(Moment sent, long answer) {
        unreached.put(answer, sent);
        reach(version);
    }

    /** Returns once the watch has reached the version, or the time is up. It moves on only when some pod changes. */
    synchronized void await(long wanted, Duration limit) {
        Moment began = Moment.now();
        try {
            while (version < wanted && !began.isOlderThan(limit)) {
                wait(Math.max(1, limit.toMillis() - began.ageMillis()));
            }
        } catch (InterruptedException e) {
            throw ClusterError.interrupted();
        }
    }

    /** A moment at which, or after which, the precondition held; null if none is known. */
    synchronized @Nullable Moment whenHeld(EvictionPrecondition precondition) {
        return precondition.uids().stream().filter(serving::contains).count() >= precondition.needed()
                ? currentAt
                : null;
    }

    private void replaceWith(List<? extends ClusterObject> pods) {
        serving.clear();
        pods.forEach(pod -> put((Pod) pod));
    }

    private void put(Pod pod) {
        if (pod.serving()) {
            serving.add(pod.uid());
        } else {
            serving.remove(pod.uid());
        }
    }

    private void reach(long shown) {
        version = shown;
        Map<Long, Moment> reached = unreached.headMap(shown, true);
        for (Moment sent : reached.values()) {
            if (currentAt == null || sent.nanos() - currentAt.nanos() > 0) {
                currentAt = sent;
            }
        }
        reached.clear();
        notifyAll();
    }
}
