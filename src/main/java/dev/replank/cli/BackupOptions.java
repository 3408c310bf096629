package dev.replank.cli;

import dev.replank.backup.BackupFile;
import dev.replank.backup.KubeadmNode;
import dev.replank.backup.Layout;
import dev.replank.backup.Manifest;
import dev.replank.backup.Origin;
import dev.replank.kube.Connection;
import dev.replank.kube.Lister;
import dev.replank.model.Kind;
import dev.replank.model.Ruling;
import dev.replank.model.View;
import dev.replank.plan.Plan;
import dev.replank.rules.ControlPlanes;
import dev.replank.rules.Outdated;
import dev.replank.sandbox.Installer;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Instant;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The backup that {@code upgrade} takes before it touches the control plane. */
final class BackupOptions {
    @Option(names = "--no-backup", description = "Upgrade the control plane without backing it up first.")
    boolean declined;

    @Option(
            names = "--backup-dir",
            paramLabel = "DIR",
            description = "Where that backup goes (default: $XDG_STATE_HOME/replank/backups).")
    @Nullable
    Path folder;

    @Mixin
    LayoutOptions layouts = new LayoutOptions();

    /** Says what will happen, for the user to read before the question. Returns what to do after a yes. */
    Runnable announce(Plan plan, View view, PlatformOptions platforms, Connection connection, PrintWriter err) {
        boolean begun = plan.resumes() != null && plan.resumes().hasBegun();
        if (begun || !touchesControlPlane(plan, view)) {
            return () -> {};
        }
        if (platforms.named() != PlatformName.KUBEADM
                && ControlPlanes.nodes(view).stream().allMatch(node -> Ruling.on(node) == Ruling.FOLLOWS)
                && Ruling.areGiven(view)) {
            // The platform keeps the control plane, and its backups.
            return () -> {};
        }
        if (declined || platforms.named() != PlatformName.KUBEADM) {
            err.println(
                    declined
                            ? "No backup of the control plane will be taken (--no-backup)."
                            : "No backup of the control plane will be taken, as only --platform kubeadm can take one. See that you have your own.");
            return () -> {};
        }
        Layout layout = layouts.layout();
        Path place = folder != null ? folder : usualFolder();
        err.println(Terminal.plain("The control plane will be backed up first, into " + place + "."));
        return () -> {
            // Read again, as the question may have stood for long.
            String node = KubeadmNode.choose(new Lister(connection).read(EnumSet.of(Kind.NODE, Kind.POD), Set.of()));
            take(
                    new KubeadmNode(platforms.ssh.ssh().in(connection), node, layout),
                    BackupFile.in(place, Instant.now()),
                    err);
        };
    }

    private static boolean touchesControlPlane(Plan plan, View view) {
        Outdated outdated =
                Outdated.now(view, plan.request().target(), plan.request().scope());
        return plan.liftsControlPlane() || ControlPlanes.nodes(view).stream().anyMatch(outdated::includes);
    }

    static void take(Origin origin, BackupFile target, PrintWriter err) {
        err.println(Terminal.plain("Backing up " + origin.name() + "..."));
        Manifest manifest = target.write(origin, Instant.now());
        err.println(Terminal.plain("Wrote and verified " + target.path() + ": " + contents(manifest)
                + ". It holds the cluster's keys and Secrets."));
    }

    static String summary(Manifest manifest) {
        return contents(manifest) + ", taken at " + manifest.takenAt() + " from " + manifest.source();
    }

    private static String contents(Manifest manifest) {
        return String.format(
                Locale.ROOT,
                "an etcd snapshot of %.1f MiB and %d %s",
                manifest.snapshotBytes() / 1048576.0,
                manifest.files(),
                manifest.files() == 1 ? "file" : "files");
    }

    static Path usualFolder() {
        return Installer.userFolder(System.getenv(), "XDG_STATE_HOME", ".local/state")
                .resolve("backups");
    }
}
