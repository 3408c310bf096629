package dev.replank.plan.world;

import dev.replank.model.Kind;
import dev.replank.model.Pod;
import dev.replank.model.Ref;
import dev.replank.rules.Replicas;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Counts what happens in the model from its changes alone: pod moves, and the time that each workload is dark. */
public final class Tally {
    private final State state;
    private final Map<String, Ref> ownersOfServing = new HashMap<>();
    private final Map<Ref, Integer> serving = new HashMap<>();
    private final Map<Ref, Instant> darkSince = new HashMap<>();
    private final Map<Ref, Duration> dark = new TreeMap<>();
    private final Set<String> newPods = new HashSet<>();
    private int moves;
    private int repeatMoves;

    public Tally(State state) {
        this.state = state;
        state.view().all(Kind.POD, Pod.class).forEach(pod -> count(pod, pod.serving()));
        state.watch((before, after) -> {
            if (after instanceof Pod pod) {
                if (before == null) {
                    newPods.add(pod.uid());
                } else if (before instanceof Pod was && was.active() && pod.terminating() && !pod.belongsToNode()) {
                    moves++;
                    repeatMoves += newPods.contains(pod.uid()) ? 1 : 0;
                }
                count(pod, pod.serving());
            } else if (before instanceof Pod pod) {
                count(pod, false);
                newPods.remove(pod.uid());
            }
        });
    }

    public int moves() {
        return moves;
    }

    /** The moves of pods that were themselves replacements. */
    public int repeatMoves() {
        return repeatMoves;
    }

    /** The workloads that have had no ready pod for a time, with how long until now. */
    public Map<Ref, Duration> dark() {
        Map<Ref, Duration> all = new TreeMap<>(dark);
        darkSince.forEach((ref, since) ->
                all.merge(ref, Duration.between(since, state.timeline().now()), Duration::plus));
        return all;
    }

    private void count(Pod pod, boolean serves) {
        Instant now = state.timeline().now();
        if (!serves) {
            Ref owner = ownersOfServing.remove(pod.uid());
            if (owner != null && serving.merge(owner, -1, Integer::sum) == 0) {
                darkSince.put(owner, now);
            }
        } else if (!ownersOfServing.containsKey(pod.uid()) && !pod.belongsToNode() && !pod.isTask()) {
            Ref owner = Replicas.ownerOf(state.view(), pod);
            if (!owner.equals(pod.ref())) {
                ownersOfServing.put(pod.uid(), owner);
                serving.merge(owner, 1, Integer::sum);
                Instant since = darkSince.remove(owner);
                if (since != null) {
                    dark.merge(owner, Duration.between(since, now), Duration::plus);
                }
            }
        }
    }
}
