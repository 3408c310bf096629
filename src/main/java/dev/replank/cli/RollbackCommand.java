package dev.replank.cli;

import dev.replank.kube.Connection;
import dev.replank.kube.Lister;
import dev.replank.model.BadInput;
import dev.replank.model.Kind;
import dev.replank.model.Progress;
import dev.replank.model.Request;
import dev.replank.model.Upgrade;
import dev.replank.model.View;
import java.io.PrintWriter;
import java.util.Comparator;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code replank rollback}. */
@Command(
        name = "rollback",
        description = {
            "Take the unfinished upgrade back: each pool that it touched returns to its recorded version and image.",
            "Pods move as they do in an upgrade, and the machines that it added are removed."
        },
        footerHeading = "%nExamples:%n",
        footer = {"  replank rollback --hooks ./hooks", "  replank rollback --hooks ./hooks --to-image ami-0123 --yes"})
@SuppressWarnings("NullAway.Init") // picocli sets the annotated fields.
final class RollbackCommand implements Callable<Integer> {

    @Spec
    CommandSpec spec;

    @Mixin
    RunOptions run;

    @Option(names = "--to-image", paramLabel = "ID", description = "The image to go back to, where none was recorded.")
    @Nullable
    String image;

    @Mixin
    RequestOptions options;

    @Mixin
    ClusterOptions cluster;

    @Override
    public Integer call() {
        PrintWriter out = spec.commandLine().getOut();
        try (Connection connection = cluster.connect()) {
            View view = new Lister(connection).read(Set.of(Kind.NODE, Kind.UPGRADE), Set.of());
            Upgrade upgrade = view.unfinishedUpgrade().orElse(null);
            if (upgrade == null
                    || (upgrade.progress().phase() == Progress.Phase.FINISHING
                            && !upgrade.progress().rollingBack())) {
                return withNothingUnfinished(out, view);
            }
            if (upgrade.isPastReturn() && !upgrade.request().isBlueGreen()) {
                throw new BadInput(
                        upgrade.ref() + " is the platform's own update, which replank cannot take back. Finish it with "
                                + view.invocation().steer("resume") + ", or give it up: "
                                + view.invocation().kubectlOn("delete", "upgrade", upgrade.ref()));
            }
            if (upgrade.isPastReturn()) {
                throw new BadInput(
                        upgrade.ref() + " has begun to give up its blue pool, so there is no way back. Finish it with "
                                + view.invocation().steer("complete") + ".");
            }
            String back = image != null
                    ? TargetOptions.checked(image)
                    : upgrade.request().steering().rollbackImage();
            Request request = options.amending(upgrade.request()).steered(new Request.Steering(false, true, back));

            RollbackText.print(out, view, upgrade, request);
            String question = "Roll back " + upgrade.ref() + " in context " + connection.contextName() + "?";
            return run.run(connection, cluster, request, question, ExitCode.USAGE);
        }
    }

    /** Whoever asks to undo a complete upgrade must not be told that all is well. */
    private static int withNothingUnfinished(PrintWriter out, View view) {
        Upgrade last = view.all(Kind.UPGRADE, Upgrade.class).stream()
                .max(Comparator.comparing((Upgrade upgrade) -> upgrade.meta().created())
                        .thenComparingLong(upgrade -> upgrade.meta().version()))
                .orElse(null);
        Progress.Start start = last == null ? null : last.progress().start();
        if (last == null
                || start == null
                || start.pools().isEmpty()
                || last.progress().rollingBack()) {
            return WaysOn.nothingToSteer(out);
        }
        throw new BadInput(last.ref() + " has upgraded every node, and only an unfinished upgrade can be rolled back."
                + " To go back, upgrade to what the pools had, with --accept downgrade: "
                + start.pools().stream()
                        .map(pool -> pool.name() + " ran " + pool.version()
                                + (pool.image().isEmpty() ? "" : " on " + pool.image()))
                        .collect(Collectors.joining("; "))
                + ".");
    }
}
