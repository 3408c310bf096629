package dev.replank.engine;

import dev.replank.model.Finding;
import dev.replank.model.Pod;
import dev.replank.model.Ref;
import dev.replank.model.Timer;
import dev.replank.model.Wait;
import java.time.Duration;

/** A timer and its limit, which several waits of one node may share. */
record Deadline(String node, Timer timer, Duration limit) {
    Wait waitFor(Ref subject, String reason) {
        return new Wait(timer, node, subject, reason, limit);
    }

    Wait blockedBy(Finding finding, Pod pod) {
        return new Wait(
                timer, node, pod.ref(), "a way to move " + pod.ref() + " (" + finding.code() + ")", limit, finding);
    }
}
