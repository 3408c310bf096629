package dev.replank.plan.sim;

import dev.replank.cluster.Kind;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Ref;
import dev.replank.rules.Placeholders;
import dev.replank.rules.Replicas;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;

/** Counts pod moves and each workload's downtime, from the model's changes alone. */
public final class MoveCounter {
    private final ModelStore store;
    private final Map<String, Ref> ownersOfServing = new HashMap<>();
    private final Map<Ref, Integer> serving = new HashMap<>();
    private final Map<Ref, Instant> downSince = new HashMap<>();
    private final Map<Ref, Duration> downtime = new TreeMap<>();
    private final Set<String> newPods = new HashSet<>();
    private int moves;
    private int repeatMoves;

    public MoveCounter(ModelStore store) {
        this.store = store;
        store.view().all(Kind.POD, Pod.class).forEach(pod -> count(pod, pod.serving()));
        store.watch((before, after) -> {
            if (after instanceof Pod pod) {
                if (before == null) {
                    newPods.add(pod.uid());
                } else if (before instanceof Pod was && was.active() && pod.terminating() && !pod.belongsToNode()) {
                    countMove(pod);
                }
                count(pod, pod.serving());
            } else if (before instanceof Pod pod) {
                count(pod, false);
                newPods.remove(pod.uid());
            }
        });
    }

    /** Counts a move that is not played. A pod that goes dark is down until its replacement has started. */
    public void countSkipped(Pod pod, boolean goesDark) {
        countMove(pod);
        Ref owner = goesDark ? ownersOfServing.get(pod.uid()) : null;
        if (owner != null) {
            // Only a ReplicaSet replaces a pod that is still stopping.
            Duration stop = ReplicaSets.controls(pod)
                    ? Duration.ZERO
                    : store.behaviour().stop(pod);
            downtime.merge(
                    owner,
                    stop.plus(Objects.requireNonNullElse(store.behaviour().start(pod, store.view()), Duration.ZERO)),
                    Duration::plus);
        }
    }

    public int moves() {
        return moves;
    }

    /** The moves of pods that were themselves replacements. */
    public int repeatMoves() {
        return repeatMoves;
    }

    /** The workloads that have had no ready pod for a time, with how long until now. */
    public Map<Ref, Duration> downtime() {
        Map<Ref, Duration> all = new TreeMap<>(downtime);
        downSince.forEach((ref, since) ->
                all.merge(ref, Duration.between(since, store.clock().now()), Duration::plus));
        return all;
    }

    private void countMove(Pod pod) {
        moves++;
        repeatMoves += newPods.contains(pod.uid()) ? 1 : 0;
    }

    private void count(Pod pod, boolean serves) {
        Instant now = store.clock().now();
        if (!serves) {
            Ref owner = ownersOfServing.remove(pod.uid());
            if (owner != null && serving.merge(owner, -1, Integer::sum) == 0) {
                downSince.put(owner, now);
            }
        } else if (!ownersOfServing.containsKey(pod.uid())
                && !pod.belongsToNode()
                && !pod.isTask()
                && !Placeholders.includes(store.view(), pod)) {
            Ref owner = Replicas.ownerOf(store.view(), pod);
            if (!owner.equals(pod.ref())) {
                ownersOfServing.put(pod.uid(), owner);
                serving.merge(owner, 1, Integer::sum);
                Instant since = downSince.remove(owner);
                if (since != null) {
                    downtime.merge(owner, Duration.between(since, now), Duration::plus);
                }
            }
        }
    }
}
