package dev.replank.cli;

import dev.replank.cli.render.ExitCode;
import dev.replank.cli.render.StandardStreams;
import dev.replank.kube.client.Connection;
import dev.replank.kube.snapshot.Snapshot;
import dev.replank.kube.snapshot.SnapshotFile;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "snapshot",
        description = {
            "Save the cluster's state to a file, for plan --from.",
            "It keeps names, labels and what decides where pods run. It leaves out environment values, commands and"
                    + " other places for secrets."
        },
        footer = {"  replank snapshot cluster.json.gz", "  replank snapshot | replank plan --from - --to 1.34"})
final class SnapshotCommand extends ClusterCommand {
    private static final String STDOUT = "-";

    @Parameters(
            arity = "0..1",
            paramLabel = "FILE",
            description = "Where to write it; compressed if the name ends in .gz. Default: stdout.")
    String file = STDOUT;

    @Override
    public Integer call() throws IOException {
        SnapshotFile target = file.equals(STDOUT) ? null : new SnapshotFile(Path.of(file));
        Snapshot snapshot;
        try (Connection connection = connect()) {
            snapshot = Snapshot.take(connection, Instant.now());
        }

        if (!snapshot.unread().isEmpty()) {
            tell("warning: cannot list " + String.join(", ", snapshot.unread())
                    + ", so a plan from this snapshot will not check them.");
        }
        if (target != null) {
            target.write(snapshot);
            tell("Wrote " + snapshot.size() + " objects to " + file + ".");
            return ExitCode.DONE;
        }
        StandardStreams.requireReader();
        snapshot.writeTo(out());
        return ExitCode.DONE;
    }
}
