package dev.replank.sandbox;

import io.fabric8.kubernetes.api.model.NodeStatus;
import java.time.Instant;

/** A machine in one boot. Until the boot ends, its Node goes on showing what it ran before. */
record Machine(MachineSpec spec, String bootId, Instant upAt, State state, MachineSpec earlier, String earlierBootId) {
    enum State {
        ON,
        /** Running, but cut off from the control plane and from traffic. */
        UNREACHABLE,
        GONE
    }

    boolean isUp() {
        return state == State.ON
                && !Instant.now().isBefore(upAt)
                && !spec.image().equals(MachineSpec.IMAGE_NEVER_BOOTS);
    }

    Machine in(State next) {
        return new Machine(spec, bootId, upAt, next, earlier, earlierBootId);
    }

    NodeStatus status() {
        if (state != State.ON) {
            return spec.status("Unknown", bootId);
        }
        return isUp() ? spec.status("True", bootId) : earlier.status("False", earlierBootId);
    }
}
