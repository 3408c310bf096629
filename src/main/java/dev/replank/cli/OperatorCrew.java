package dev.replank.cli;

import dev.replank.backup.BackupFailure;
import dev.replank.engine.UpgradeEngine;
import dev.replank.kube.ClusterError;
import dev.replank.kube.Connection;
import dev.replank.kube.DriverLease;
import dev.replank.kube.Lister;
import dev.replank.kube.Upgrades;
import dev.replank.live.Oversight;
import dev.replank.model.BadInput;
import dev.replank.model.Finding;
import dev.replank.model.Progress;
import dev.replank.model.Request;
import dev.replank.model.Upgrade;
import dev.replank.model.Window;
import dev.replank.operator.Crew;
import dev.replank.plan.Plan;
import dev.replank.platform.Platform;
import dev.replank.platform.cloud.CloudError;
import dev.replank.rules.Acceptance;
import java.io.PrintWriter;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Does for the operator what {@code upgrade} and {@code resume} do for a user.
 *
 * @param backups null to take none
 */
record OperatorCrew(
        Connection connection,
        PlatformOptions platforms,
        @Nullable BackupOptions backups,
        WaysOn ways,
        PrintWriter log) implements Crew {
    private static final int MOST_BLOCKERS = 5;

    @Override
    public void carryOut(Upgrade upgrade, DriverLease lease, Oversight oversight) {
        try (Maker maker = platforms.choose(connection)) {
            carryOut(upgrade, maker, lease, oversight);
            maker.lastWords().forEach(line -> log.println(Terminal.plain(line)));
        } catch (CloudError error) {
            throw error.isPassing() ? new ClusterError(error.reason()) : new Refusal("Platform", error.reason());
        }
    }

    private void carryOut(Upgrade upgrade, Maker maker, DriverLease lease, Oversight oversight) {
        Request request = upgrade.request();
        Stream.of(request.target().image(), request.steering().rollbackImage())
                .filter(image -> !image.isEmpty())
                .forEach(TargetOptions::checked);
        Platform platform = new RehearsingPlatform(maker.open(request), connection, request);
        boolean back = request.steering().rollback();
        boolean begun = upgrade.hasBegun();
        Plan plan = begun || back ? null : prepare(upgrade, maker.consult(request, false));
        if (!back
                && request.isBlueGreen()
                && request.steering().complete()
                && upgrade.progress().phase() == Progress.Phase.WAITING) {
            refuse(ColourText.pins(new Lister(connection).read(UpgradeEngine.KINDS, Set.of()), upgrade), request);
        }
        // A plan and a backup can take minutes.
        if (!lease.held()) {
            throw new ClusterError("The Lease was lost before the run began.");
        }
        log.println((back ? "Rolling back " : begun ? "Resuming " : "Starting ") + upgrade.ref() + ".");
        new UpgradeRun(connection, platform, log, log, ways, null).drive(upgrade, lease, plan, oversight);
    }

    private Plan prepare(Upgrade upgrade, Advice advice) {
        Request request = upgrade.request();
        PlanSource source = PlanSource.of(connection);
        Plan plan = source.beforeRun(connection, request, advice, false);
        refuse(plan.blockers(), request);
        // The plan and the backup must not be days old when the first step is taken.
        Window window = request.caution().window();
        if (window != null && window.opens(source.now()).isAfter(source.now())) {
            throw new Refusal("OutsideWindow", "It has no blocker, and waits for the window " + window + ".");
        }
        plan.findings().forEach(finding -> HaltReport.lines(finding).forEach(log::println));
        // Planning takes time, and the run would take up a spec that has not been planned.
        Upgrade now = new Upgrades(connection).unfinished();
        if (now == null || !now.uid().equals(upgrade.uid()) || !now.request().equals(request)) {
            throw new ClusterError("It changed while it was being planned.");
        }
        try {
            if (backups != null) {
                backups.announce(plan, source.view(), platforms, connection, log)
                        .run();
            }
        } catch (BackupFailure | BadInput failed) {
            throw new Refusal("BackupFailed", "The control plane could not be backed up. " + failed.getMessage());
        }
        return plan;
    }

    private static void refuse(List<Finding> blockers, Request request) {
        if (!blockers.isEmpty()) {
            throw new Refusal(
                    "Findings",
                    blockers.stream()
                                    .limit(MOST_BLOCKERS)
                                    .map(blocker -> describe(blocker, request))
                                    .collect(Collectors.joining(" "))
                            + (blockers.size() > MOST_BLOCKERS
                                    ? " replank plan shows " + (blockers.size() - MOST_BLOCKERS) + " more."
                                    : ""));
        }
    }

    private static String describe(Finding blocker, Request request) {
        return Terminal.plain(blocker.object() + " (" + blocker.code() + "): " + blocker.message() + " " + blocker.fix()
                + (Acceptance.of(request).canAccept(blocker.code())
                        ? " To go ahead anyway, add \"" + Acceptance.tokenFor(blocker) + "\" to spec.accept."
                        : ""));
    }
}
