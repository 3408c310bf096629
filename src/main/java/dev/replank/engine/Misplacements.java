package dev.replank.engine;

import dev.replank.model.Action;
import dev.replank.model.Mark;
import dev.replank.model.Node;
import dev.replank.model.Outcome;
import dev.replank.model.Pod;
import dev.replank.model.Ref;
import dev.replank.model.View;
import dev.replank.rules.Allowance;
import dev.replank.rules.Fit;
import dev.replank.rules.Replicas;
import dev.replank.rules.Scene;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * In a large cluster the scheduler weighs only a sample of the nodes, which may hold no upgraded one, and then the soft taint
 * steers nothing. A replacement that has just landed on an outdated node serves nobody yet, so it is evicted at once, and its
 * successor gets the next sample. That takes no capacity from the cluster, as a hard taint would.
 */
final class Misplacements {
    /** The scheduler weighs every node of a cluster up to this size. */
    private static final int SAMPLE = 100;

    /** After this, to start afresh would waste more than a second move costs. */
    private static final Duration YOUNG = Duration.ofSeconds(30);

    private final Agenda agenda;
    private final View view;
    private final Census census;
    private final Evictions evictions;

    Misplacements(Agenda agenda, Census census, Evictions evictions) {
        this.agenda = agenda;
        this.view = agenda.view();
        this.census = census;
        this.evictions = evictions;
    }

    void correct() {
        List<Pod> released = view.releasedPods();
        if (released.isEmpty() || view.nodes().size() <= SAMPLE) {
            return;
        }
        Set<Ref> seen = new HashSet<>();
        for (Pod pod : released) {
            Replicas replicas = census.of(pod);
            if (census.isReleased(pod) && seen.add(replicas.ref())) {
                replicas.unsettled().stream().filter(this::isMisplaced).forEach(this::sendAway);
            }
        }
    }

    private boolean isMisplaced(Pod pod) {

        // Before this report, it would change the pod under the eviction. With any other, an init container may be at
        // work.
        boolean reported = pod.status().trouble().equals("ContainerCreating");
        Node node = reported && pod.isStarting() && census.stays(pod) ? view.node(pod.node()) : null;
        return node != null
                && Mark.TAINT.holdsFor(node)
                && agenda.seen().hasSecondChance(pod)
                && pod.meta().created().plus(YOUNG).isAfter(agenda.now())
                && new Fit(new Scene(view).without(List.of(pod)), pod)
                        .best()
                        .filter(better -> !Mark.TAINT.holdsFor(better))
                        .isPresent();
    }

    /** It is only an economy, so it waits for no budget, and a refusal ends it. */
    private void sendAway(Pod pod) {
        Allowance allowance = evictions.allowanceFor(pod);
        Action action = new Action.Evict(pod, null, null);
        Observations.Attempt last = agenda.seen().lastAttempt(action.key());
        if ((allowance == null || allowance.lets(pod))
                && (last == null || last.outcome().is(Outcome.Result.STALE))) {
            agenda.insist(action);
        }
    }
}
