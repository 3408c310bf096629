package dev.replank.operator;

import dev.replank.kube.Ticket;
import dev.replank.model.Progress;
import dev.replank.model.Request;
import dev.replank.model.Upgrade;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The unfinished Upgrades in the order of their turns, and whether the first one wants a driver. One that is being deleted is not among them. */
record Docket(List<Ticket> unfinished) {
    /** The message of a halt that is nobody's fault and nobody's wish, so that the next replica carries on. */
    static final String HANDED_OVER = "its operator stopped, and the next one carries on";

    static Docket of(List<Ticket> tickets) {
        return new Docket(tickets.stream()
                .filter(ticket -> !ticket.finished() && !ticket.deleting())
                .sorted(Comparator.comparing((Ticket ticket) -> !ticket.begun())
                        .thenComparing(Ticket::created)
                        .thenComparing(Ticket::ref))
                .toList());
    }

    /** One that cannot be understood keeps its place only if it has begun. */
    @Nullable
    Ticket first() {
        return unfinished.stream()
                .filter(ticket -> ticket.upgrade() != null || ticket.begun())
                .findFirst()
                .orElse(null);
    }

    @Nullable
    Ticket due() {
        Ticket first = first();
        Upgrade upgrade = first == null ? null : first.upgrade();
        return first != null && upgrade != null && wantsDriver(upgrade, first.changed()) ? first : null;
    }

    /** The actors of the upgrades that a driver may be carrying out, and whose released pods are therefore its own. */
    Set<String> actorsAtWork() {
        return unfinished.stream()
                .filter(ticket -> ticket.begun() && ticket.upgrade() != null)
                .map(ticket -> Upgrade.ACTOR + ticket.ref().name())
                .collect(Collectors.toSet());
    }

    /** A run that has stopped is taken up again only for a reason that it did not have then. */
    static boolean wantsDriver(Upgrade upgrade, boolean changed) {
        Request.Steering steering = upgrade.request().steering();
        Progress progress = upgrade.progress();
        boolean asked = changed || (steering.rollback() && !progress.rollingBack() && !upgrade.isPastReturn());
        // The messages cover a spec that changed while the run was stopping, which its last write counts as seen.
        return switch (progress.phase()) {
            case RUNNING, FINISHING -> true;
            case PENDING -> !steering.paused();
            case HALTED -> progress.message().equals(HANDED_OVER) || (asked && !steering.paused());
            case PAUSED -> !steering.paused() && (asked || progress.message().equals("paused"));
            case WAITING ->
                !steering.paused()
                        && (asked || (steering.complete() && progress.message().equals("waiting for complete")));
            case COMPLETE, ROLLED_BACK -> false;
        };
    }
}
