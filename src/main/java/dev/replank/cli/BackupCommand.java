package dev.replank.cli;

import dev.replank.backup.BackupFile;
import dev.replank.backup.BackupSource;
import dev.replank.backup.ControlPlaneLayout;
import dev.replank.backup.LocalMachine;
import dev.replank.backup.Manifest;
import dev.replank.backup.Verification;
import dev.replank.cli.options.LayoutOptions;
import dev.replank.cli.options.SshOptions;
import dev.replank.cli.render.ExitCode;
import dev.replank.kube.client.Connection;
import dev.replank.text.BadInput;
import dev.replank.upgrade.BackupPolicy;
import java.nio.file.Path;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "backup",
        description = {
            "Save an etcd snapshot and the control plane's files in one archive, or verify one.",
            "The archive holds the cluster's keys and Secrets. Only its owner may read it."
        },
        exitCodeList = {
            "0:Written, or sound.",
            "1:The backup failed and no file was left, or the archive is damaged.",
            "2:Bad usage or input, or an archive of a newer format."
        },
        footer = {
            "  sudo replank backup before.tar.gz",
            "  replank backup --platform kubeadm --ssh-user ubuntu",
            "  replank backup --verify before.tar.gz"
        })
final class BackupCommand extends ClusterCommand {
    @Parameters(
            arity = "0..1",
            paramLabel = "FILE",
            description = "The archive. Default: a new one in $XDG_STATE_HOME/replank/backups.")
    @Nullable
    Path file;

    @Option(names = "--verify", description = "Check the archive FILE instead of writing it. Needs no cluster.")
    boolean verify;

    @Option(
            names = "--platform",
            paramLabel = "kubeadm",
            description = "Back up a control plane node over SSH. Default: back up this machine.")
    @Nullable
    String platform;

    @Option(
            names = "--node",
            paramLabel = "NODE",
            description = "With --platform kubeadm: the control plane node to back up. Default: the first ready one "
                    + "whose etcd is healthy.")
    @Nullable
    String node;

    @Mixin
    SshOptions ssh = new SshOptions();

    @Mixin
    LayoutOptions layouts = new LayoutOptions();

    @Override
    public Integer call() {

        if (file != null && file.toString().equals("-")) {
            throw new BadInput("a backup goes through no pipe. Name a file.");
        }
        if (verify) {
            if (file == null) {
                throw new BadInput("--verify needs the archive's name.");
            }
            Manifest manifest = Verification.of(file);
            print(file + " is sound: " + BackupPolicy.contents(manifest) + ", taken at " + manifest.takenAt() + " from "
                    + manifest.source() + ".");
            return ExitCode.DONE;
        }
        BackupFile named = file == null ? null : new BackupFile(file);
        BackupSource source = source();
        BackupFile target = named != null ? named : BackupFile.in(BackupPolicy.defaultFolder(), Instant.now());
        BackupPolicy.write(source, target, this::tell);
        print(target.path().toString());
        return ExitCode.DONE;
    }

    private BackupSource source() {
        ControlPlaneLayout layout = layouts.layout();
        if (platform == null) {
            // Ignoring these flags would back up this machine, and not the cluster that the user named.
            if (node != null
                    || !given(SshOptions.class).isEmpty()
                    || !invocation().cluster().isEmpty()) {
                throw new BadInput(
                        "without --platform kubeadm it is this machine that is backed up, so no flag may name a cluster, a node or a login.");
            }
            return new LocalMachine(layout);
        }
        if (!platform.equals("kubeadm")) {
            throw new BadInput("--platform " + platform + " cannot be backed up. Only kubeadm can.");
        }
        BackupPolicy.Take backup = new BackupPolicy.Take(ssh.ssh(), layout, BackupPolicy.defaultFolder());
        try (Connection connection = connect()) {
            return backup.source(connection, node);
        }
    }
}
