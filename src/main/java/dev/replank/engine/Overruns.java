package dev.replank.engine;

import dev.replank.model.Action;
import dev.replank.model.Code;
import dev.replank.model.Durations;
import dev.replank.model.Finding;
import dev.replank.model.Pod;
import dev.replank.model.Ref;
import dev.replank.model.Request;
import dev.replank.rules.Replicas;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** What {@code --on-timeout} does with a drain that has run out of time, short of halting. */
final class Overruns {
    private final Agenda agenda;
    private final Census census;
    private final Request.OnTimeout choice;
    private final Set<String> unskippable;
    private final Set<String> skipped = new HashSet<>();

    Overruns(Agenda agenda, Census census, Request.OnTimeout choice, Set<String> unskippable) {
        this.agenda = agenda;
        this.census = census;
        this.choice = choice;
        this.unskippable = unskippable;
    }

    /** Every overrun halts the run. */
    static Overruns halting(Agenda agenda, Census census) {
        return new Overruns(agenda, census, Request.OnTimeout.HALT, Set.of());
    }

    boolean skips(String node) {
        return skipped.contains(node);
    }

    /** Returns whether it has dealt with the drain. A new node or pod that is not ready is never overridden. */
    boolean handle(Drain drain, Deadline deadline) {
        if (choice == Request.OnTimeout.HALT
                || drain.pods().isEmpty()
                || !drain.mayEvict()
                || !agenda.hasRun(deadline.timer(), deadline.limit())
                || drain.pods().stream().anyMatch(this::awaitsReplacement)) {
            return false;
        }
        String overrun = "The drain of " + drain.node() + " made no progress for " + Durations.format(deadline.limit());
        if (choice == Request.OnTimeout.SKIP) {
            if (unskippable.contains(drain.node())) {
                return false;
            }
            skipped.add(drain.node());
            agenda.warn(Finding.warning(
                    Code.SKIPPED,
                    Ref.node(drain.node()),
                    overrun + ", so it stays as it is, with "
                            + drain.pods().get(0).ref() + " on it.",
                    "Run the same command to try it again."));
            return true;
        }
        List<Pod> left = drain.pods().stream().filter(pod -> !pod.terminating()).toList();
        for (Pod pod : left) {
            Action delete = new Action.DeletePod(pod, null, null);
            if (!census.isLeaving(pod) && agenda.act(delete, drain.node(), deadline.limit())) {
                census.note(delete);
                agenda.warn(Finding.warning(
                        Code.FORCED,
                        pod.ref(),
                        overrun + ", so it is deleted, past any budget.",
                        "Check its workload."));
            }
        }
        return !left.isEmpty();
    }

    private boolean awaitsReplacement(Pod pod) {
        Replicas replicas = census.of(pod);
        return census.isReleased(pod)
                && census.available(replicas).stream().filter(census::stays).count() < census.needed(replicas, 0);
    }
}
