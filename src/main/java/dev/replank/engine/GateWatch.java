package dev.replank.engine;

import dev.replank.cluster.Ref;
import java.time.Duration;

/**
 * Holds a run, as harm does, unless Prometheus has lately found every gate clear. A gate that goes on failing halts the
 * run within seconds. Silence gets longer, as Prometheus may itself be moving.
 */
public final class GateWatch {
    private static final Duration TO_CONFIRM = Duration.ofSeconds(5);
    public static final Ref GATES = new Ref("Gate", "", "Prometheus");
    private static final Timer FAILING = Timer.ofRun(Timer.Purpose.FAILING_GATE, GATES);
    private static final Timer UNKNOWN = Timer.ofRun(Timer.Purpose.UNANSWERED_GATE, GATES);

    private GateWatch() {}

    /** Says whether the run may go on. Only a clear reading resets the timers, so failures between silences add up. */
    public static boolean awaitClear(DecisionBuilder decision, Duration silence) {
        GateReading reading = decision.observations().gates();
        if (reading.isClearAt(decision.now())) {
            decision.cancel(FAILING);
            decision.cancel(UNKNOWN);
            decision.wakeAt(reading.validUntil());
            return true;
        }
        if (reading.verdict() != GateReading.Verdict.FAILING) {
            String cause = reading.cause().isEmpty() ? "its last answer is too old" : reading.cause();
            decision.await(new Wait(UNKNOWN, "", GATES, "Prometheus to answer for the gates: " + cause, silence));
        } else {
            // follow goes on after its halt, with every hold shut.
            decision.await(new Wait(
                    FAILING, "", GATES, "Prometheus to find the gates clear: " + reading.cause(), Wait.UNLIMITED));
            if (decision.runTimer(FAILING, TO_CONFIRM)) {
                decision.halt(Halt.failure(reading.cause()));
            }
        }
        return false;
    }
}
