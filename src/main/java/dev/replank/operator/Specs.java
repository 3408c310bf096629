package dev.replank.operator;

import dev.replank.evidence.probe.Address;
import dev.replank.model.BadInput;
import dev.replank.model.Request;
import dev.replank.rules.Acceptance;
import java.util.stream.Stream;

/** Refuses in a resource what the command line refuses in its flags, and the schema lets through. */
final class Specs {
    private Specs() {}

    static void check(Request request) {
        request.checked();
        Acceptance.check(request.accept());
        if (Address.parse(request.caution().probes()).stream().anyMatch(Address::hasLogin)) {
            throw new BadInput("a URL in spec.probe has a user name or password. Use one that needs none.");
        }
        if (request.caution().maxFailed() != null && request.caution().probes().isEmpty()) {
            throw new BadInput("spec.maxFailed counts the failed requests of probes. Set spec.probe too.");
        }
        Request.Timeouts limits = request.timeouts();
        if (Stream.of(limits.node(), limits.ready(), limits.drain(), limits.controlPlane())
                .anyMatch(limit -> limit.toMillis() == 0)) {
            throw new BadInput("a timeout must be more than 0, as every wait has a deadline. For long waits, try 24h.");
        }
    }
}
