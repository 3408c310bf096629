package dev.replank.cli.render;

import dev.replank.api.MetricGates;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Invocation;
import dev.replank.text.ShellCommand;
import dev.replank.upgrade.GateMonitor;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What to paste to carry an unfinished upgrade on, or to take it back. Every message that suggests a next command gets it here.
 *
 * @param forward a line of shell
 * @param back null if it is too late for a rollback, or the upgrade is being rolled back
 * @param finishes whether going forward gives up the old pool of a blue-green upgrade
 * @param asksPrometheus whether going forward needs a URL that no printed command may hold
 */
public record NextSteps(String forward, @Nullable String back, boolean finishes, boolean asksPrometheus) {
    public static final String NEEDS_PROMETHEUS = "Its gates need REPLANK_PROMETHEUS set, or --prometheus URL added.";

    /** For an upgrade that the command line drives. The invocation has the flags that reach its cluster and platform. */
    public static NextSteps of(Upgrade upgrade, Invocation invocation) {
        boolean waiting = isWaiting(upgrade);
        ShellCommand forward = invocation.steer(waiting ? "complete" : goesBack(upgrade) ? "rollback" : "resume");
        if (!upgrade.hasBegun() && !goesBack(upgrade)) {
            // It has to pass a plan, which resume does not make.
            forward = invocation
                    .steer("upgrade")
                    .with(Commands.job(upgrade.spec()).words());
        }
        return new NextSteps(
                forward.toString(),
                mayGoBack(upgrade) ? invocation.steer("rollback").toString() : null,
                waiting,
                !GateMonitor.gatesOf(upgrade.spec()).equals(MetricGates.NONE));
    }

    /** For an upgrade that the operator drives. It has the platform's credentials, and tries again on any change of the spec. */
    public static NextSteps throughOperator(Upgrade upgrade, Invocation invocation) {
        UpgradeSpec.Controls controls = upgrade.spec().controls();
        boolean waiting = isWaiting(upgrade);
        String unpaused = "\"paused\":false";
        String also = controls.paused() ? "," + unpaused : "";
        String forward;
        if (waiting && !controls.complete()) {
            forward = patch(upgrade, invocation, "\"complete\":true" + also);
        } else {
            forward = (controls.paused() ? "" : patch(upgrade, invocation, "\"paused\":true") + " && ")
                    + patch(upgrade, invocation, unpaused);
        }
        return new NextSteps(
                forward,
                mayGoBack(upgrade) ? patch(upgrade, invocation, "\"rollback\":true" + also) : null,
                waiting,
                false);
    }

    public List<String> lines() {
        String first = (finishes ? "To finish:   " : "To carry on: ") + forward;
        String note = asksPrometheus ? "  " + NEEDS_PROMETHEUS : null;
        return Stream.of(first, note, back == null ? null : "To go back:  " + back)
                .filter(Objects::nonNull)
                .toList();
    }

    private static boolean isWaiting(Upgrade upgrade) {
        return upgrade.status().phase() == UpgradeStatus.Phase.WAITING && !goesBack(upgrade);
    }

    private static boolean goesBack(Upgrade upgrade) {
        return upgrade.status().rollingBack() || (upgrade.spec().controls().rollback() && !isPastReturn(upgrade));
    }

    private static boolean mayGoBack(Upgrade upgrade) {
        return !goesBack(upgrade) && !isPastReturn(upgrade);
    }

    private static boolean isPastReturn(Upgrade upgrade) {
        return upgrade.isIrreversible() || upgrade.status().phase() == UpgradeStatus.Phase.FINISHING;
    }

    private static String patch(Upgrade upgrade, Invocation invocation, String fields) {
        return invocation
                .kubectlOn("patch", "upgrade", upgrade.ref(), "--type", "merge", "-p", "{\"spec\":{" + fields + "}}")
                .toString();
    }
}
