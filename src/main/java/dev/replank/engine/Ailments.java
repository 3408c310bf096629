package dev.replank.engine;

import dev.replank.model.Code;
import dev.replank.model.Durations;
import dev.replank.model.Finding;
import dev.replank.model.Ref;
import dev.replank.model.Timer;
import dev.replank.model.Wait;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Holds a run while anything is unwell, and halts it over whatever stays so. Each object has its own timer, so many
 * short faults never add up to a halt.
 *
 * <p>Among thousands of pods one is always unready for a moment, and the run would never go on. So once a hold has
 * lasted for {@link #BRIEF}, which shows that one fault passes as the next comes, only faults that are older than that,
 * that keep coming back, or that are a whole node's, still hold it.
 */
final class Ailments {
    static final Duration BRIEF = Duration.ofMinutes(2);

    /**
     * Something that is unwell now.
     *
     * @param subject the object whose status and events show the cause
     * @param reason as it reads after "waiting for"
     * @param limit how long it may stay unwell
     * @param grave whether it is never taken for noise
     */
    record Ailment(Finding finding, Ref subject, String reason, Duration limit, boolean grave) {}

    private Ailments() {}

    static Finding harm(Ref object, String message) {
        return Finding.blocker(Code.UNHEALTHY, object, message, "Roll back, or put that right and resume.");
    }

    /** Whether the run is held. The timer measures the hold as a whole, and its owner owns each object's timer too. */
    static boolean hold(Agenda agenda, Timer hold, List<Ailment> ailments) {
        Set<Ref> unwell = ailments.stream().map(each -> each.finding().object()).collect(Collectors.toSet());
        agenda.cancelAll(timer -> timer.purpose() == hold.purpose()
                && (timer.equals(hold) ? unwell.isEmpty() : !unwell.contains(timer.subject())));
        boolean held = false;
        for (Ailment ailment : ailments) {
            Timer own = hold.holder().timer(hold.purpose(), ailment.finding().object());
            Duration brief = Durations.shorter(BRIEF, ailment.limit().dividedBy(2));
            boolean noisy = agenda.hasRun(hold, brief);
            if (agenda.hasRun(own, brief) || ailment.grave() || !noisy) {
                agenda.await(
                        new Wait(own, "", ailment.subject(), ailment.reason(), ailment.limit(), ailment.finding()));
                held = true;
            }
        }
        return held;
    }
}
