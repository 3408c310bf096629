package dev.replank.engine.node;

import dev.replank.engine.Call;
import dev.replank.engine.Deadline;
import dev.replank.engine.Observations;
import dev.replank.engine.Outcome;
import dev.replank.engine.Outcome.Result;
import dev.replank.engine.Timer;
import dev.replank.text.Words;
import org.jspecify.annotations.Nullable;

/** Makes calls to the provider and to hooks, and tells what has become of each. */
public record ProviderCalls(UpgradeContext context) {
    /**
     * Requests the call until the provider has accepted it. A failure halts the run.
     *
     * @param node the node whose upgrade waits for the call; else empty
     */
    public boolean awaitDone(Call call, String node) {
        if (result(call) != null) {
            return true;
        }
        if (context.decision().request(call, node, call.timeout())) {
            // This wait only shows the call. The world ends the call at its timeout, and that failure names the cause.
            Deadline deadline = new Deadline(node, Timer.of(Timer.Purpose.CALL, call), call.timeout());
            context.decision().awaitElapsed(deadline.waitFor(call.subject(), "the platform to " + call.describe()));
        }
        return false;
    }

    public boolean awaitIfOffered(Call optional) {
        return !isPending(optional) || awaitDone(optional, "");
    }

    /** Runs an optional hook again and again, until it passes or its time is up. */
    public boolean awaitHook(Call hook, String node) {
        if (!isPending(hook)) {
            return true;
        }
        Observations.Attempt last = context.observations().lastAttempt(hook.key());
        context.decision().keepRequesting(hook);
        String reason = "the hook " + Words.of(hook.capability()) + " to pass"
                + (hook instanceof Call.OnNode onNode ? " for " + onNode.node() : "")
                + (last == null ? "" : ": " + last.outcome().detail());
        Deadline deadline = new Deadline(node, Timer.of(Timer.Purpose.HOOK, hook), hook.timeout());
        context.decision().await(deadline.waitFor(hook.subject(), reason));
        return false;
    }

    /** Whether this run can make an optional call, and the call is not done yet. */
    public boolean isPending(Call optional) {
        return context.runner().offers(optional.capability()) && result(optional) == null;
    }

    /** Null until the call is done. */
    public @Nullable Outcome result(Call call) {
        return context.decision().outcome(call.key(), Result.DONE);
    }

    public boolean hasFailed(Call call) {
        return context.decision().outcome(call.key(), Result.FAILED) != null;
    }

    /** Whether this run has ever made the call, whatever came of it. */
    public boolean wasTried(Call call) {
        return context.observations().isUnderWay(call.key())
                || context.observations().lastAttempt(call.key()) != null;
    }

    boolean leftNoMachine(Call call) {
        Observations.Attempt last = context.observations().lastAttempt(call.key());
        return !isUnderWayOrDone(call) && last != null && last.outcome().value() instanceof Outcome.NoMachine;
    }

    boolean isUnderWayOrDone(Call call) {
        return context.observations().isUnderWay(call.key()) || result(call) != null;
    }
}
