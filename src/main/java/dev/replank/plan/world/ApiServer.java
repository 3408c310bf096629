package dev.replank.plan.world;

import dev.replank.model.Action;
import dev.replank.model.Outcome;
import dev.replank.model.Version;
import java.time.Duration;
import java.util.List;

/** The model's control plane, which is always ready and takes its time to change version. */
final class ApiServer {
    private final State state;
    private Version version;

    ApiServer(State state, Version version) {
        this.state = state;
        this.version = version;
    }

    Version version() {
        return version;
    }

    Outcome examine(Action.Examine examine) {
        return examine.judge(version, List.of());
    }

    /** On its own nodes it is upgraded by the time that the call returns. */
    void upgrade(Action.Call call) {
        Duration time = call.node().isEmpty() ? state.behaviour().boot(call) : Duration.ZERO;
        if (time != null && call.version().isNewerThan(version)) {
            state.timeline().after(time, () -> version = call.version().orFirstPatch());
        }
    }
}
