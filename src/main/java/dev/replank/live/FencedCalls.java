package dev.replank.live;

import dev.replank.kube.Fence;
import dev.replank.model.Action;
import dev.replank.model.Action.Call.Verb;
import dev.replank.model.Node;
import dev.replank.model.Outcome;
import dev.replank.model.Role;
import dev.replank.model.Signal;
import dev.replank.model.View;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;

/** The platform calls under way, which it interrupts when the Lease is in doubt or lost. */
final class FencedCalls {
    private final BooleanSupplier leaseHeld;

    /** Each call's fence, and whether the call outlasts a doubt. */
    private final Map<Fence, Boolean> running = new ConcurrentHashMap<>();

    FencedCalls(BooleanSupplier leaseHeld) {
        this.leaseHeld = leaseHeld;
    }

    /**
     * Work on the control plane takes the API server away, and with it the Lease's renewal. To kill that work half-way
     * could leave the server down for good, so only another holder interrupts it. A question changes nothing.
     */
    static boolean outlastsDoubt(Action.Call call, View view) {
        Node node = view.node(call.node());
        return call.verb().isQuestion()
                || call.verb() == Verb.UPGRADE_CONTROL_PLANE
                || call.verb() == Verb.REPLACE_CONTROL_PLANE_NODE
                || (!call.verb().isGate() && node != null && Role.of(node) != Role.NODE);
    }

    Outcome make(Fence.Call call, boolean outlastsDoubt) throws InterruptedException {
        Fence fence = new Fence(leaseHeld);
        running.put(fence, outlastsDoubt);
        try {
            return fence.around(call);
        } finally {
            running.remove(fence);
        }
    }

    /** Takes the Lease's own signals. */
    void hear(Signal signal) {
        running.forEach((fence, outlastsDoubt) -> {
            if (signal instanceof Signal.Superseded || (signal instanceof Signal.Away && !outlastsDoubt)) {
                fence.interrupt();
            }
        });
    }
}
