package dev.replank.cli;

import dev.replank.backup.BackupFailure;
import dev.replank.engine.Driver;
import dev.replank.engine.UpgradeEngine;
import dev.replank.kube.Connection;
import dev.replank.kube.DriverLease;
import dev.replank.kube.LeaseHeld;
import dev.replank.kube.Lister;
import dev.replank.kube.Upgrades;
import dev.replank.live.LiveWorld;
import dev.replank.live.OwnPod;
import dev.replank.loop.Loop;
import dev.replank.model.BadInput;
import dev.replank.model.Durations;
import dev.replank.model.Ending;
import dev.replank.model.Halt;
import dev.replank.model.Progress;
import dev.replank.model.Request;
import dev.replank.model.Shift;
import dev.replank.model.Upgrade;
import dev.replank.model.View;
import dev.replank.platform.Platform;
import dev.replank.rules.Colours;
import java.io.PrintWriter;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;

/** Drives one upgrade from the command line, under the Lease. */
record UpgradeRun(Connection connection, Platform platform, PrintWriter out, PrintWriter err, WaysOn ways) {

    /** Carries on the unfinished upgrade, which must be the same job, or starts one if it may. */
    int run(Request request, boolean mayStart, Runnable backup) {
        try (DriverLease lease = DriverLease.acquire(
                connection,
                holder -> err.println(Terminal.plain("Checking whether " + holder + " is still at work...")))) {
            Upgrades upgrades = new Upgrades(connection);
            // Read again, as another driver may have come and gone since the plan.
            Upgrade unfinished = upgrades.unfinished();
            if (unfinished == null && !mayStart) {
                out.println("The upgrade has finished meanwhile: nothing to do.");
                return ExitCode.DONE;
            }
            if (unfinished != null && !unfinished.isCarriedOnBy(request)) {
                return ways.refuseBeside(err, unfinished);
            }
            if ((unfinished == null || unfinished.progress().start() == null) && !backedUp(backup, lease)) {
                return ExitCode.BLOCKED;
            }
            upgrades.install();
            Upgrade upgrade =
                    unfinished == null ? upgrades.create(request) : upgrades.replaceRequest(unfinished, request);
            String verb =
                    request.steering().rollback() ? "Rolling back " : unfinished == null ? "Starting " : "Resuming ";
            err.println(verb + upgrade.ref() + ".");
            return drive(upgrade, lease);
        } catch (LeaseHeld held) {
            err.println(Terminal.plain("Blocked: " + held.holder()
                    + " is upgrading this cluster now. Follow it with replank status, or stop it with replank pause."));
            return ExitCode.BLOCKED;
        }
    }

    private boolean backedUp(Runnable backup, DriverLease lease) {
        try {
            backup.run();
        } catch (BackupFailure | BadInput failed) {
            err.println(Terminal.plain("Blocked: " + failed.getMessage()
                    + " Nothing was changed. To upgrade without a backup, add --no-backup."));
            return false;
        }
        // A backup can take minutes.
        if (!lease.held()) {
            err.println(
                    "Blocked: the Lease was lost before the upgrade began. Nothing was changed. Run the same command again.");
            return false;
        }
        return true;
    }

    @SuppressWarnings("try") // Interrupts works by being open.
    private int drive(Upgrade upgrade, DriverLease lease) {
        Instant began = Instant.now();
        Driver driver = new Driver(connection.serverVersion(), false, platform.verbs(), OwnPod.of(System.getenv()));
        Ending ending;
        View view;
        try (LiveWorld world = LiveWorld.open(
                        connection,
                        UpgradeEngine.KINDS,
                        UpgradeEngine.OPTIONAL_KINDS,
                        Lister.USUAL_CHUNK,
                        platform,
                        lease);
                Interrupts unused = new Interrupts(world::interrupt);
                ProgressPrinter progress = new ProgressPrinter(err)) {
            view = world.store();
            ending = new Loop(world, world.store(), progress).run(new UpgradeEngine(upgrade.name(), driver));
        }
        Upgrade last = view.get(upgrade.ref(), Upgrade.class);
        boolean back = last != null && last.progress().rollingBack();
        Halt halt = ending.halt();
        Shift shift = last == null ? null : last.progress().stage().shift();
        if (last != null && shift != null) {
            ColourText.print(out, view, last);
        }
        if (halt == null && shift != null && shift.step() == Shift.Step.LEAVING) {
            out.println(Terminal.plain("Pool " + Colours.of(upgrade.request()).blue()
                    + " is empty and stays cordoned. It is yours to remove."));
        }
        if (halt == null) {
            Duration took = Duration.between(began, Instant.now()).truncatedTo(ChronoUnit.SECONDS);
            out.println(upgrade.ref() + (back ? " is rolled back" : " is complete") + ", after "
                    + Durations.format(took) + ".");
            // It was too late, if the last marks were being lifted already.
            return upgrade.request().steering().rollback() && !back ? ExitCode.FAILED : ExitCode.DONE;
        }
        boolean paused = halt.cause() == Halt.Cause.PAUSE && ending.released().isEmpty();
        if (paused && last != null && last.progress().phase() == Progress.Phase.WAITING) {
            err.println(upgrade.ref() + " waits for you. Blue stays, cordoned.");
            ways.printChoice(err);
            return ExitCode.PAUSED;
        }
        if (paused) {
            err.println(upgrade.ref() + " is paused.");
        } else {
            HaltReport.print(err, ending, ways.command("resume"));
            Aftermath.print(err, connection, view, halt);
        }
        if (last != null) {
            ways.print(err, back);
        }
        return paused ? ExitCode.PAUSED : ExitCode.FAILED;
    }
}
