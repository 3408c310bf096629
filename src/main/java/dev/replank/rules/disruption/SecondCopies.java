package dev.replank.rules.disruption;

import dev.replank.cluster.Annotations;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodStatus;
import dev.replank.cluster.cache.View;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.Replicas;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Workloads whose second copy may never turn ready beside the first, as behind a leader lock. During a move that looks just
 * like a bad node, so whatever follows from it is a guess.
 */
public final class SecondCopies {
    private static final String ANNOTATE = "annotate it " + Annotations.MOVE + ": evict-first.";

    private SecondCopies() {}

    /** Warns where the cluster hints at it. The function names a Lease that a pod holds, or gives null. */
    public static List<Finding> foreseen(
            View view, List<Pod> moving, Instant now, Function<Pod, @Nullable String> leaseOf) {
        List<Finding> found = new ArrayList<>();
        for (Pod pod : moving) {
            Replicas replicas = Replicas.of(view, pod);
            if (pod.serving() && replicas.serving() == 1 && SurgeEligibility.ruledOut(view, pod, replicas) == null) {
                boolean hasStandby = replicas.count(other -> isRunningUnready(other)
                                && other.status().restarts() == 0
                                && other.meta()
                                        .created()
                                        .plus(Pod.LONGEST_START)
                                        .isBefore(now))
                        > 0;
                String lease = hasStandby ? null : leaseOf.apply(pod);
                if (hasStandby || lease != null) {
                    found.add(Finding.warning(
                            FindingCode.SECOND_COPY,
                            replicas.ref(),
                            (hasStandby
                                            ? "Its other pods run without being ready, as standbys do."
                                            : "Its only ready pod holds the Lease " + lease + ".")
                                    + " If only the leader turns ready, its replacement cannot start first, and the move may halt.",
                            "If so, " + ANNOTATE));
                }
            }
        }
        return found;
    }

    /** Whether the released pod is the only one that answers, and its replacement runs but is not ready. */
    public static boolean isSuspected(Pod released, Replicas replicas) {
        return released.serving()
                && replicas.serving() == 1
                && replicas.count(other -> !other.released() && isRunningUnready(other))
                        >= Math.max(1, replicas.wanted());
    }

    /** Whether the workload's own rollout would stop the old pod without waiting for the new one. */
    public static boolean mayAllBeDown(Replicas replicas) {
        return replicas.workload() != null
                && replicas.workload().rollout().maxUnavailable().roundedDown(replicas.wanted()) >= replicas.wanted();
    }

    /** What it costs to evict the released pod all the same. */
    public static Finding downtime(View view, Pod released, Replicas replicas) {
        return Downtime.of(
                        view,
                        released,
                        replicas,
                        "its replacement does not turn ready beside it, as behind a leader lock, though a bad node would look the same")
                .withFix("If the replacement's node is sound, accept this, or " + ANNOTATE);
    }

    public static Finding advice(Replicas replicas) {
        return Finding.warning(
                FindingCode.SECOND_COPY,
                replicas.ref(),
                "Its replacement runs, but does not turn ready. Either its node is bad, or only one copy can be ready, as behind a leader lock.",
                "In the second case, " + ANNOTATE);
    }

    private static boolean isRunningUnready(Pod pod) {
        return pod.unready() && pod.status().phase() == PodStatus.Phase.RUNNING;
    }
}
