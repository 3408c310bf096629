package dev.replank.upgrade;

import dev.replank.api.ResourceField;
import dev.replank.api.StrategyFlags;
import dev.replank.api.UpgradeSpec;
import dev.replank.probe.ProbeUrl;
import dev.replank.prometheus.MetricGate;
import dev.replank.rules.Acceptance;
import dev.replank.text.BadInput;
import java.time.Duration;
import java.util.stream.Stream;

/** Refuses a spec that cannot work, whether it comes from flags or from a resource. */
public final class SpecValidator {
    private SpecValidator() {}

    /** As {@link #checked}, for the author of a manifest: the message names fields instead of flags. */
    public static void checkResource(UpgradeSpec spec) {
        try {
            checked(spec);
        } catch (BadInput refused) {
            throw new BadInput(ResourceField.namingFields(String.valueOf(refused.getMessage())), refused);
        }
    }

    public static UpgradeSpec checked(UpgradeSpec spec) {
        Acceptance.check(spec.accept());
        Stream.of(spec.target().image(), spec.controls().rollbackImage())
                .filter(image -> !image.isEmpty())
                .forEach(SpecValidator::checkedImage);
        UpgradeSpec.SafetyOptions safety = spec.safety();
        for (ProbeUrl address : ProbeUrl.parse(safety.probes())) {
            if (address.hasLogin()) {
                throw new BadInput(
                        "the probe " + address
                                + " has a user name or password, which would be stored in the cluster. Use a URL that needs none.");
            }
        }
        if (safety.maxFailed() != null && safety.probes().isEmpty()) {
            throw new BadInput(
                    "--max-failed counts the failed requests of probes. Give --probe a URL, or leave --max-failed out.");
        }
        MetricGate.of(safety.gates());
        UpgradeSpec.Timeouts limits = spec.timeouts();
        requireDeadline("--node-timeout", limits.node());
        requireDeadline("--ready-timeout", limits.ready());
        requireDeadline("--drain-timeout", limits.drain());
        requireDeadline("--control-plane-timeout", limits.controlPlane());
        return StrategyFlags.checked(spec);
    }

    public static String checkedImage(String image) {
        if (!image.matches("\\p{Graph}{1,512}")) {
            throw new BadInput("\"" + image + "\" is not an image's id: it must be one word.");
        }
        return image;
    }

    private static void requireDeadline(String flag, Duration limit) {
        if (limit.toMillis() == 0) {
            throw new BadInput(flag + " must be more than 0, as every wait has a deadline. For long waits, try 24h.");
        }
    }
}
