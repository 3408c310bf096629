package dev.replank.cli;

import dev.replank.engine.Driver;
import dev.replank.engine.UpgradeEngine;
import dev.replank.kube.Connection;
import dev.replank.kube.DriverLease;
import dev.replank.kube.LeaseHeld;
import dev.replank.kube.Lister;
import dev.replank.kube.Upgrades;
import dev.replank.live.LiveWorld;
import dev.replank.loop.Loop;
import dev.replank.model.Durations;
import dev.replank.model.Ending;
import dev.replank.model.Kind;
import dev.replank.model.Request;
import dev.replank.model.Upgrade;
import dev.replank.model.Version;
import dev.replank.platform.Platform;
import java.io.PrintWriter;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Drives one upgrade from the command line, under the Lease.
 *
 * @param again the command that carries on after a halt
 */
record UpgradeRun(Connection connection, Platform platform, PrintWriter out, PrintWriter err, String again) {
    private static final int CHUNK = 500;

    int run(Request request, Version controlPlane) {
        try (DriverLease lease = DriverLease.acquire(
                connection,
                holder -> err.println(Terminal.plain("Checking whether " + holder + " is still at work...")))) {
            Upgrades upgrades = new Upgrades(connection);
            upgrades.install();
            // Read again, as another driver may have come and gone since the plan.
            Upgrade unfinished = new Lister(connection, CHUNK)
                    .read(Set.of(Kind.UPGRADE), Set.of())
                    .unfinishedUpgrade()
                    .orElse(null);
            if (unfinished != null && !unfinished.request().sameJobAs(request)) {
                return refuseBeside(err, unfinished);
            }
            Upgrade upgrade =
                    unfinished == null ? upgrades.create(request) : upgrades.replaceRequest(unfinished, request);
            err.println((unfinished == null ? "Starting " : "Resuming ") + upgrade.ref() + ".");
            return drive(upgrade, controlPlane, lease);
        } catch (LeaseHeld held) {
            err.println(Terminal.plain(
                    "Blocked: " + held.holder() + " is upgrading this cluster now. Follow it with replank status."));
            return ExitCode.BLOCKED;
        }
    }

    static int refuseBeside(PrintWriter err, Upgrade unfinished) {
        err.println(Terminal.plain("Blocked: " + unfinished.ref() + " is unfinished, and asks for something else."));
        List<String> words = new ArrayList<>(List.of("upgrade"));
        words.addAll(Commands.job(unfinished.request()));
        err.println("  To finish it: " + Commands.line(words) + " --hooks DIR");
        err.println("  To give it up: kubectl delete upgrade " + Terminal.quoted(unfinished.name()));
        return ExitCode.BLOCKED;
    }

    @SuppressWarnings("try") // Interrupts works by being open.
    private int drive(Upgrade upgrade, Version controlPlane, DriverLease lease) {
        Instant began = Instant.now();
        Ending ending;
        try (LiveWorld world = LiveWorld.open(
                        connection, UpgradeEngine.KINDS, UpgradeEngine.OPTIONAL_KINDS, CHUNK, platform, lease);
                Interrupts unused = new Interrupts(world::interrupt);
                ProgressPrinter progress = new ProgressPrinter(err)) {
            ending = new Loop(world, world.store(), progress)
                    .run(new UpgradeEngine(upgrade.name(), Driver.plain(controlPlane, false)));
        }
        if (ending.halt() != null) {
            HaltReport.print(err, ending, again);
            err.println("To carry on: " + again);
            return ExitCode.FAILED;
        }
        Duration took = Duration.between(began, Instant.now()).truncatedTo(ChronoUnit.SECONDS);
        out.println(upgrade.ref() + " is complete, after " + Durations.format(took) + ".");
        return ExitCode.DONE;
    }
}
