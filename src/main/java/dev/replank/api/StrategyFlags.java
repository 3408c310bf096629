package dev.replank.api;

import dev.replank.cluster.IntOrPercent;
import dev.replank.cluster.Selector;
import dev.replank.text.BadInput;
import java.util.List;

/** The flags that each strategy cannot honour. */
public final class StrategyFlags {
    private StrategyFlags() {}

    /** Returns the spec, or refuses what only makes sense for another strategy. */
    public static UpgradeSpec checked(UpgradeSpec spec) {
        if (!spec.isBlueGreen() && !spec.green().equals(BlueGreenSpec.DEFAULT)) {
            throw new BadInput(
                    "--green, --green-label, --green-address, --batch, --by-zone, --batch-soak and --soak are for --strategy blue-green.");
        }
        if (!spec.isRolling() && !spec.scope().selector().equals(Selector.EVERYTHING)) {
            throw new BadInput("--strategy " + spec.rollingUpdate().strategy()
                    + " replaces whole pools. Name them with --pool, and give no -l.");
        }
        if (spec.isBlueGreen()) {
            checkBlueGreen(spec);
        } else if (spec.rollingUpdate().strategy() == Strategy.PLATFORM) {
            checkPlatform(spec);
        }
        return spec;
    }

    private static void checkBlueGreen(UpgradeSpec spec) {
        BlueGreenSpec green = spec.green();
        List<String> pools = spec.scope().pools();
        if (pools.size() != 1 && !green.pool().isEmpty()) {
            throw new BadInput("--green names the successor of one pool. Name that one with --pool.");
        }
        if (pools.contains(green.pool())) {
            throw new BadInput("--green names the blue pool, " + green.pool() + ". Give green a name of its own.");
        }
        if (!hasUsualPace(spec) || green.batch().value() == 0) {
            throw new BadInput(
                    "--strategy blue-green takes its pace from --batch, which must be more than 0, and not from --max-surge or --max-unavailable.");
        }
        if (spec.safety().onTimeout() == UpgradeSpec.OnTimeout.SKIP) {
            throw new BadInput("--strategy blue-green must empty every node, so --on-timeout cannot be skip.");
        }
    }

    private static void checkPlatform(UpgradeSpec spec) {
        UpgradeSpec.SafetyOptions asked = spec.safety();
        UpgradeSpec.SafetyOptions usual = UpgradeSpec.SafetyOptions.DEFAULT;
        refuseUnless(hasUsualPace(spec), "--max-surge or --max-unavailable");
        refuseUnless(!spec.target().replaceAll(), "--replace-all");
        refuseUnless(spec.target().olderThan().isZero(), "--older-than");
        refuseUnless(!spec.target().ifRebootRequired(), "--if-reboot-required");
        refuseUnless(asked.onTimeout() == usual.onTimeout(), "--on-timeout");
        refuseUnless(asked.jobWait().equals(usual.jobWait()), "--job-wait");

        refuseUnless(asked.canary().equals(usual.canary()), "--canary");
    }

    private static void refuseUnless(boolean honoured, String flag) {
        if (!honoured) {
            throw new BadInput("--strategy platform leaves the nodes to the platform's own update, which cannot honour "
                    + flag + ". Leave that out, or use another strategy.");
        }
    }

    private static boolean hasUsualPace(UpgradeSpec spec) {
        UpgradeSpec.RollingUpdate asked = spec.rollingUpdate();
        // The surge is for the included pools.
        IntOrPercent surge = spec.scope().include().isEmpty() ? null : asked.maxSurge();
        return asked.equals(new UpgradeSpec.RollingUpdate(asked.strategy(), surge, null));
    }
}
