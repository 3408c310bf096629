package dev.replank.cli;

import dev.replank.backup.BackupFailure;
import dev.replank.engine.Driver;
import dev.replank.engine.UpgradeEngine;
import dev.replank.kube.Connection;
import dev.replank.kube.DriverLease;
import dev.replank.kube.LeaseHeld;
import dev.replank.kube.Lister;
import dev.replank.kube.NodeEvents;
import dev.replank.kube.Upgrades;
import dev.replank.live.LiveWorld;
import dev.replank.live.Oversight;
import dev.replank.live.OwnPod;
import dev.replank.live.Probing;
import dev.replank.loop.Loop;
import dev.replank.model.BadInput;
import dev.replank.model.Durations;
import dev.replank.model.Ending;
import dev.replank.model.Halt;
import dev.replank.model.Progress;
import dev.replank.model.Request;
import dev.replank.model.Shift;
import dev.replank.model.Strategy;
import dev.replank.model.Upgrade;
import dev.replank.model.View;
import dev.replank.plan.Plan;
import dev.replank.platform.Platform;
import dev.replank.rules.Colours;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Drives one upgrade under the Lease, for the command line or the operator. */
record UpgradeRun(
        Connection connection,
        Platform platform,
        PrintWriter out,
        PrintWriter err,
        WaysOn ways,
        @Nullable Path report) {
    /** What only the command {@code upgrade} brings, and with it the right to begin one. */
    record Prelude(Plan plan, Runnable backup) {}

    /** Carries on the unfinished upgrade, which must be the same job, or starts one if it may. */
    int run(Request request, @Nullable Prelude prelude) {
        int exitCode = runUnderLease(request, prelude);
        if (exitCode == ExitCode.BLOCKED) {
            logVerdict("The upgrade is blocked, and nothing was changed.");
        }
        return exitCode;
    }

    private int runUnderLease(Request request, @Nullable Prelude prelude) {
        StandardStreams.neverWait();
        try (DriverLease lease = DriverLease.acquire(
                connection,
                holder -> err.println(Terminal.plain("Checking whether " + holder + " is still at work...")))) {
            Upgrades upgrades = new Upgrades(connection);
            // Read again, as another driver may have come and gone since the plan.
            Upgrade unfinished = upgrades.unfinished();
            if (unfinished == null && prelude == null) {
                out.println("The upgrade has finished meanwhile: nothing to do.");
                return ExitCode.DONE;
            }
            if (unfinished != null && !unfinished.isCarriedOnBy(request)) {
                return ways.refuseBeside(err, unfinished);
            }
            if (prelude == null
                    && unfinished != null
                    && unfinished.progress().phase() == Progress.Phase.PENDING
                    && !request.steering().rollback()) {
                err.println(
                        "Blocked: " + unfinished.ref() + " has not begun, so it must pass a plan first. Begin it with "
                                + ways.invocation()
                                        .steer("upgrade")
                                        .with(Commands.job(request).words()));
                return ExitCode.BLOCKED;
            }
            if (prelude != null
                    && (unfinished == null || !unfinished.hasBegun())
                    && !backedUp(prelude.backup(), lease)) {
                return ExitCode.BLOCKED;
            }
            upgrades.install();
            Upgrade upgrade =
                    unfinished == null ? upgrades.create(request) : upgrades.replaceRequest(unfinished, request);
            String verb =
                    request.steering().rollback() ? "Rolling back " : unfinished == null ? "Starting " : "Resuming ";
            err.println(verb + upgrade.ref() + ".");
            return drive(upgrade, lease, prelude == null ? null : prelude.plan(), UpgradeRun::untilInterrupted);
        } catch (LeaseHeld held) {
            err.println(Terminal.plain("Blocked: " + held.holder() + " is upgrading this cluster now. Follow it with "
                    + ways.invocation().replank("status") + ", or stop it with "
                    + ways.invocation().replank("pause") + "."));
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

    @SuppressWarnings("try") // It works by being open.
    private static Ending untilInterrupted(LiveWorld world, Supplier<Ending> loop) {
        try (Interrupts interrupts = new Interrupts(world::interrupt)) {
            return loop.get();
        }
    }

    /** Drives an upgrade that is stored already, for a caller that holds the Lease. */
    int drive(Upgrade upgrade, DriverLease lease, @Nullable Plan plan, Oversight oversight) {
        Instant began = Instant.now();
        platform.takeOver();
        try (LiveWorld world = LiveWorld.open(
                        connection,
                        UpgradeEngine.KINDS,
                        UpgradeEngine.OPTIONAL_KINDS,
                        Lister.USUAL_CHUNK,
                        platform,
                        lease);
                RunRecord record = RunRecord.open(upgrade, connection.contextName(), world.store(), plan, err)) {
            Ending ending = oversight.during(
                    world,
                    () -> loop(
                            upgrade,
                            world,
                            record,
                            plan == null ? null : plan.forecast().time(),
                            oversight));
            record.end(ending);
            int exitCode = conclude(upgrade, world.store(), ending, began);
            boolean reported = report == null || record.report(report);
            return reported || exitCode != ExitCode.DONE ? exitCode : ExitCode.FAILED;
        }
    }

    private Ending loop(
            Upgrade upgrade, LiveWorld world, RunRecord record, @Nullable Duration foreseen, Oversight oversight) {
        Driver driver = new Driver(connection.serverVersion(), false, platform.verbs(), OwnPod.of(System.getenv()));
        try (NodeEvents events = new NodeEvents(connection);
                RunDisplay display = RunDisplay.open(err, world.store(), upgrade, foreseen);
                Probing probing = Probing.start(upgrade.request(), world::tell, sample -> {
                    display.sample(sample);
                    record.sample(sample);
                })) {
            Ending ending = new Loop(world, world.store(), List.of(display, record, events, oversight::saw))
                    .run(new UpgradeEngine(upgrade.name(), driver));
            if (ending.halt() == null) {
                probing.finish();
            }
            return ending;
        } finally {
            // A hook that is still running must have ended before the user is told how things stand.
            world.close();
        }
    }

    /** Says how the run ended, and returns the exit code. */
    private int conclude(Upgrade upgrade, View view, Ending ending, Instant began) {
        Upgrade last = view.get(upgrade.ref(), Upgrade.class);
        boolean back = last != null && last.progress().rollingBack();
        Halt halt = ending.halt();
        Shift shift = last == null ? null : last.progress().stage().shift();
        if (last != null && shift != null) {
            ColourText.print(out, view, last);
        }
        if (halt == null && shift != null && shift.step() == Shift.Step.LEAVING) {
            out.println(Terminal.plain(
                    "Pool " + Colours.of(Objects.requireNonNull(last)).title(Colours.Side.BLUE)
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
            logVerdict(upgrade.ref() + " waits for you.");
            return ExitCode.PAUSED;
        }
        if (paused) {
            err.println(upgrade.ref() + " is paused.");
        } else {
            HaltReport.print(err, ending, ways.invocation().replank("repair").toString());
            Aftermath.print(err, connection, view, halt);
        }
        if (last != null) {
            if (!paused && last.request().pace().strategy() == Strategy.PLATFORM) {
                err.println("An update that the platform has begun goes on without replank.");
            }
            ways.print(err, last, back);
        }
        logVerdict(upgrade.ref()
                + (paused
                        ? " is paused."
                        : " is halted: " + halt.reason().lines().findFirst().orElse("")));
        return paused ? ExitCode.PAUSED : ExitCode.FAILED;
    }

    /** Repeats on stdout how the run ended, for a log that keeps no stderr. */
    private void logVerdict(String verdict) {
        if (!out.equals(err) && !Terminal.interactive()) {
            out.println(Terminal.plain(verdict));
        }
    }
}
