package dev.replank.engine;

import dev.replank.model.Action;
import dev.replank.model.Pod;
import dev.replank.model.Ref;
import dev.replank.model.Release;
import dev.replank.model.Request;
import dev.replank.model.Upgrade;
import dev.replank.model.Witness;
import dev.replank.rules.Acceptance;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The terms on which pods are moved.
 *
 * @param actor the name that releases carry
 * @param jobWait how long a running Job is given
 * @param lenient whether to go ahead, with a warning, despite any finding that could be accepted
 * @param missing the replicas that workloads lacked to begin with, which are not waited for
 * @param deletes whether pods are deleted, past their budgets, instead of evicted
 * @param grace null for each pod's own
 * @param self replank's own pod, if it runs in the cluster
 */
record MovePolicy(
        String actor,
        Request.Timeouts timeouts,
        Duration jobWait,
        Acceptance acceptance,
        boolean lenient,
        Map<Ref, Integer> missing,
        boolean deletes,
        @Nullable Duration grace,
        @Nullable Ref self) {

    /** Evicts within budgets and accepts nothing, with one limit for every wait. */
    static MovePolicy plain(String actor, Duration limit, Map<Ref, Integer> missing) {
        return new MovePolicy(
                actor,
                new Request.Timeouts(limit, limit, limit),
                Duration.ZERO,
                new Acceptance(List.of()),
                false,
                missing,
                false,
                null,
                null);
    }

    /** Only one upgrade runs at a time, so it answers for what any other left behind. */
    boolean answersFor(Release release) {
        return release.actor().equals(actor) || (release.isByUpgrade() && actor.startsWith(Upgrade.ACTOR));
    }

    Action.Write removal(Pod pod, @Nullable Witness witness) {
        return deletes ? new Action.DeletePod(pod, witness, grace) : new Action.Evict(pod, witness, grace);
    }
}
