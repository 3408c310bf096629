package dev.replank.engine.follow;

import dev.replank.cluster.Pod;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Workload;
import dev.replank.cluster.cache.View;
import dev.replank.engine.DecisionBuilder;
import dev.replank.engine.Observations;
import dev.replank.engine.Timer;
import dev.replank.engine.UnreadyDeadlines;
import dev.replank.engine.drain.PodStability;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.Replicas;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/** How each workload was when a drain first came to it, and whether it is worse off since. */
final class Baselines {
    /**
     * @param pods as they were before any had moved
     * @param failing how many of those were not ready or not steady, and so how many new ones may be
     */
    private record Before(List<Pod> pods, int failing) {
        boolean isReplacedBy(Pod pod) {
            return pods.stream().noneMatch(old -> old.uid().equals(pod.uid()))
                    && pods.stream().anyMatch(old -> old.revision().equals(pod.revision()));
        }
    }

    private final Map<Ref, Before> before = new HashMap<>();
    private final Map<Ref, Integer> missing = new HashMap<>();

    /** The workloads as they were when their missing replicas were last counted afresh. */
    private final Map<Ref, Workload> counted = new HashMap<>();

    /** The replicas that each workload lacked, which no move waits for. The map follows every later revision. */
    Map<Ref, Integer> missing() {
        return missing;
    }

    /** From now on the workload is held to the pods that it has. */
    void touch(Replicas replicas, Observations seen) {
        revise(replicas);
        before.computeIfAbsent(
                replicas.ref(),
                ref -> new Before(
                        replicas.pods(),
                        replicas.count(pod -> pod.unready() || seen.relapses().containsKey(pod.uid()))));
    }

    /** Once touched, a workload's count of missing replicas only falls, unless its owner scales it or rolls it out. */
    void revise(Replicas replicas) {
        Workload is = replicas.workload();
        Workload was = is == null ? null : counted.put(replicas.ref(), is);
        boolean changed = was != null
                && is != null
                && (was.replicas() != is.replicas() || !was.template().equals(is.template()));
        int lacking = Math.max(0, replicas.wanted() - replicas.serving());
        missing.merge(
                replicas.ref(),
                lacking,
                (known, now) -> changed || !before.containsKey(replicas.ref()) ? now : Math.min(known, now));
    }

    /** Waits for each replacement that has been ready and then failed, and says whether there is none. */
    boolean awaitNoHarm(DecisionBuilder decision, FollowRequest request) {
        View view = decision.view();
        PodStability stability =
                new PodStability(decision, request.spec().timeouts().ready());
        Map<Ref, List<Pod>> failing = new TreeMap<>();
        for (Observations.Relapse relapse : decision.observations().relapses().values()) {
            if (view.get(relapse.pod()) instanceof Pod pod && pod.active() && !stability.isHealthy(pod, false)) {
                Ref owner = Replicas.ownerOf(view, pod);
                if (before.containsKey(owner) && before.get(owner).isReplacedBy(pod)) {
                    failing.computeIfAbsent(owner, unused -> new ArrayList<>()).add(pod);
                }
            }
        }

        List<UnreadyDeadlines.Unready> harms = new ArrayList<>();
        failing.forEach((owner, pods) -> {
            Pod pod = pods.get(0);
            Finding harm = request.acceptance()
                    .apply(
                            view,
                            Finding.blocker(
                                    FindingCode.UNHEALTHY,
                                    owner,
                                    "Its pod " + pod.name()
                                            + " has failed since its move. replank holds every eviction that it can until that pod is steady, and cannot stop "
                                            + request.drainers() + ".",
                                    "Put that right, or stop the update with its own tool."),
                            pod);
            if (pods.size() > Objects.requireNonNull(before.get(owner)).failing()
                    && request.acceptance().isHeldBy(harm)) {
                decision.warn(harm);
                harms.add(stability.unreadinessOf(pod, harm, stability.keepsRestarting(pod)));
            }
        });
        return UnreadyDeadlines.awaitNone(decision, Timer.ofRun(Timer.Purpose.FOLLOWED_HARM, Ref.PLATFORM), harms);
    }
}
