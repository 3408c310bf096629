package dev.replank.platform.eks;

import dev.replank.model.Action;
import dev.replank.model.Durations;
import dev.replank.platform.cloud.Patience;
import java.time.Duration;

/** One call's limit, which all of its waits share. */
record TimeLimit(Duration whole, long beganNanos) {
    static TimeLimit of(Action.Call call) {
        return new TimeLimit(call.limit(), System.nanoTime());
    }

    <T> T await(String awaited, Patience.Look<T> look) throws InterruptedException {
        Duration left = whole.minusSeconds(
                Duration.ofNanos(System.nanoTime() - beganNanos).toSeconds());
        return Patience.until(Durations.longer(left, Duration.ZERO), awaited, look);
    }
}
