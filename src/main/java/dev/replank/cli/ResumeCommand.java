package dev.replank.cli;

import dev.replank.kube.Connection;
import dev.replank.kube.Upgrades;
import dev.replank.model.Request;
import dev.replank.model.Upgrade;
import dev.replank.model.Words;
import java.io.PrintWriter;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** {@code replank resume}. */
@Command(
        name = "resume",
        description = {
            "Carry on the cluster's unfinished upgrade or rollback, after a pause, a halt or a crash.",
            "Flags may change its pace, its timeouts and what it accepts, but not its target."
        },
        footerHeading = "%nExamples:%n",
        footer = {"  replank resume --hooks ./hooks", "  replank resume --hooks ./hooks --ready-timeout 30m --yes"})
@SuppressWarnings("NullAway.Init") // picocli sets the annotated fields.
final class ResumeCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Mixin
    RunOptions run;

    @Mixin
    RequestOptions options;

    @Mixin
    ClusterOptions cluster;

    @Override
    public Integer call() {
        PrintWriter out = spec.commandLine().getOut();
        try (Connection connection = cluster.connect()) {
            Upgrade upgrade = new Upgrades(connection).unfinished();
            if (upgrade == null) {
                return WaysOn.nothingToSteer(out);
            }
            Request.Steering was = upgrade.isPastReturn()
                    ? Request.Steering.NONE
                    : upgrade.request().steering();
            Request request = options.amending(upgrade.request())
                    .steered(new Request.Steering(false, was.rollback(), was.rollbackImage()));

            String what = upgrade.ref() + " (" + Commands.job(request) + ")";
            out.println(
                    Terminal.plain(what + " is " + Words.of(upgrade.progress().phase()) + "."));
            String question = (was.rollback() ? "Carry on rolling back " : "Resume ") + upgrade.ref() + " in context "
                    + connection.contextName() + "? "
                    + (upgrade.progress().isPastReturn() ? "The rest of blue is given up." : Prompt.stakeOf(request));
            return run.run(connection, cluster, request, question, ExitCode.USAGE);
        }
    }
}
