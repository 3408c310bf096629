package dev.replank.plan.checks;

import dev.replank.api.MaintenanceWindow;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Ref;
import dev.replank.cluster.cache.View;
import dev.replank.rules.Acceptance;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.text.Durations;
import dev.replank.text.Words;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Checks of the request against the plan that it gave. */
public final class RequestChecks {
    private static final int NAMED = 3;

    private RequestChecks() {}

    public static List<Finding> findings(View view, UpgradeSpec spec, List<Finding> found, Duration time) {
        return Stream.concat(
                        spec.accept().stream().flatMap(text -> unusedAccept(text, view, found).stream()),
                        outlastedWindow(spec.safety().window(), time).stream())
                .toList();
    }

    /** A warning counts as a match, since some become blockers in the run. */
    private static Optional<Finding> unusedAccept(String text, View view, List<Finding> found) {
        List<Finding> named = Acceptance.namedBy(text, view, found);
        if (!named.stream().allMatch(Finding::blocks)) {
            return Optional.empty();
        }
        Ref flag = new Ref("Acceptance", "", text);
        if (!named.isEmpty()) {
            return Optional.of(Finding.warning(
                    FindingCode.UNUSED_ACCEPT,
                    flag,
                    "It lifts nothing, as " + named.get(0).code() + " cannot be accepted for this run.",
                    "Put the blocker right, and leave this --accept out."));
        }
        List<String> alike = found.stream()
                .filter(finding -> finding.blocks() && finding.code().acceptable())
                .map(Acceptance::tokenFor)
                .toList();
        return Optional.of(Finding.warning(
                FindingCode.UNUSED_ACCEPT,
                flag,
                "It matches no blocker of this plan.",
                alike.isEmpty()
                        ? "Check the name, or leave this --accept out."
                        : "Check the name. These can be accepted: " + Words.some(alike, NAMED) + "."));
    }

    private static Optional<Finding> outlastedWindow(@Nullable MaintenanceWindow window, Duration time) {
        return Optional.ofNullable(window)
                .flatMap(MaintenanceWindow::longestOpening)
                .filter(open -> time.compareTo(open) > 0)
                .map(open -> Finding.warning(
                        FindingCode.OUTLASTS_WINDOW,
                        new Ref("Window", "", String.valueOf(window)),
                        "It is open for " + Durations.format(open) + " at a time, and the upgrade takes about "
                                + Durations.format(
                                        Duration.ofMinutes(time.plusSeconds(59).toMinutes()))
                                + ". What has begun by its close goes on past it, and the rest waits for the next window.",
                        "Widen --window, take more nodes at a time, or take one pool a window with --pool."));
    }
}
