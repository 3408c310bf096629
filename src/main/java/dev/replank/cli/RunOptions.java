package dev.replank.cli;

import dev.replank.kube.Connection;
import dev.replank.model.BadInput;
import dev.replank.model.Invocation;
import dev.replank.model.Request;
import dev.replank.model.Strategy;
import dev.replank.platform.Platform;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The flags of every command that drives an upgrade, and the question that comes before the first change. */
@SuppressWarnings("NullAway.Init") // picocli sets the annotated fields.
final class RunOptions {
    @Spec(Spec.Target.MIXEE)
    CommandSpec command;

    @Mixin
    PlatformOptions platforms = new PlatformOptions();

    @Option(
            names = {"-y", "--yes"},
            description = "Do not ask. With no terminal and no --yes, nothing is changed.")
    boolean yes;

    @Option(names = "--interactive", description = "Ask before each node.")
    boolean interactive;

    @Option(names = "--report", paramLabel = "FILE", description = "Write the run's report as HTML, also after a halt.")
    @Nullable
    Path report;

    /** Refuses what cannot work, before the cluster is read. */
    void check() {
        if (interactive && !Terminal.isOnStdin()) {
            throw new BadInput("--interactive needs a terminal. To hold each node otherwise, use a before-drain hook.");
        }
        if (report != null) {
            RunRecord.checkWritable(report);
        }
    }

    WaysOn waysOn(Maker maker, ClusterOptions cluster) {
        Invocation given = cluster.invocation();
        return new WaysOn(
                given.platform().isEmpty() && maker.name() == PlatformName.HOOKS
                        ? new Invocation(given.cluster(), List.of("--hooks", "DIR"), given.run())
                        : given);
    }

    /** These flags but for the platform's, for a command that the user can paste. */
    List<String> arguments() {
        List<String> words = new ArrayList<>();
        if (yes) {
            words.add("--yes");
        }
        if (interactive) {
            words.add("--interactive");
        }
        Commands.add(words, "--report", Objects.toString(report, ""));
        return words;
    }

    /**
     * Asks, and then drives the request.
     *
     * @param unasked the exit code if there is no way to ask
     */
    int run(Connection connection, ClusterOptions cluster, Request request, String question, int unasked) {
        check();
        try (Maker maker = platforms.choose(connection)) {
            maker.check(request);
            return run(connection, maker, cluster, request, question, unasked, null);
        }
    }

    /** The same, for the command that may begin an upgrade. */
    int run(
            Connection connection,
            Maker maker,
            ClusterOptions cluster,
            Request request,
            String question,
            int unasked,
            UpgradeRun.@Nullable Prelude prelude) {
        PrintWriter err = command.commandLine().getErr();
        if (!yes && !Terminal.isOnStdin()) {
            err.println("Nothing was changed. To go ahead without a terminal, add --yes.");
            return unasked;
        }
        if (interactive && request.pace().strategy() == Strategy.PLATFORM) {
            throw new BadInput("--strategy platform cannot stop before each node. Leave out --interactive.");
        }
        Platform platform = new RehearsingPlatform(maker.open(request), connection, request);
        if (!yes && !Prompt.confirms(err, question)) {
            err.println("Nothing was changed.");
            return ExitCode.BLOCKED;
        }
        int exitCode = new UpgradeRun(
                        connection,
                        interactive ? new AskingPlatform(platform, err) : platform,
                        command.commandLine().getOut(),
                        err,
                        waysOn(maker, cluster),
                        report)
                .run(request, prelude);
        maker.lastWords().forEach(line -> command.commandLine().getOut().println(Terminal.plain(line)));
        return exitCode;
    }
}
