package dev.replank.live;

import dev.replank.evidence.probe.Address;
import dev.replank.model.BadInput;
import dev.replank.model.Request;
import dev.replank.rules.Acceptance;
import java.time.Duration;

/** Refuses a request that cannot work, whether it comes from flags or from a resource, whose fields are named after them. */
public final class Requests {
    private Requests() {}

    public static Request checked(Request request) {
        Acceptance.check(request.accept());
        Request.Caution caution = request.caution();
        for (Address address : Address.parse(caution.probes())) {
            if (address.hasLogin()) {
                throw new BadInput(
                        "the probe " + address
                                + " has a user name or password, which would be stored in the cluster. Use a URL that needs none.");
            }
        }
        Integer maxFailed = caution.maxFailed();
        if (maxFailed != null && (maxFailed < 0 || caution.probes().isEmpty())) {
            throw new BadInput(
                    "--max-failed counts the failed requests of probes. Give it 0 or more, with --probe URL.");
        }
        Request.Timeouts limits = request.timeouts();
        requireDeadline("--node-timeout", limits.node());
        requireDeadline("--ready-timeout", limits.ready());
        requireDeadline("--drain-timeout", limits.drain());
        requireDeadline("--control-plane-timeout", limits.controlPlane());
        return request.checked();
    }

    private static void requireDeadline(String flag, Duration limit) {
        if (limit.toMillis() == 0) {
            throw new BadInput(flag + " must be more than 0, as every wait has a deadline. For long waits, try 24h.");
        }
    }
}
