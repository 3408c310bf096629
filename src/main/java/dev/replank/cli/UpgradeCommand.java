package dev.replank.cli;

import dev.replank.kube.Connection;
import dev.replank.model.Finding;
import dev.replank.model.Request;
import dev.replank.model.Strategy;
import dev.replank.model.Upgrade;
import dev.replank.plan.Plan;
import dev.replank.platform.Platform;
import java.io.PrintWriter;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code replank upgrade}. */
@Command(
        name = "upgrade",
        description = {
            "Bring outdated nodes up to date, starting each pod's replacement before evicting it.",
            "It shows the plan, refuses on a blocker, and asks first. After a halt or a crash, the same command carries on."
        },
        footerHeading = "%nExamples:%n",
        footer = {
            "  replank upgrade --to 1.34 --hooks ./hooks",
            "  replank upgrade --image ami-0abc --pool workers --max-surge 25%% --hooks ./hooks --yes",
            "  replank upgrade --to v1.34.3 --strategy in-place --hooks ./hooks"
        })
@SuppressWarnings("NullAway.Init") // picocli sets the annotated fields.
final class UpgradeCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Mixin
    RequestOptions options;

    @Mixin
    PlatformOptions platforms;

    @Option(
            names = {"-y", "--yes"},
            description = "Do not ask. With no terminal and no --yes, it only plans.")
    boolean yes;

    @Mixin
    ClusterOptions cluster;

    @Override
    public Integer call() {
        PrintWriter out = spec.commandLine().getOut();
        PrintWriter err = spec.commandLine().getErr();
        Request request = options.request();
        platforms.find(request);
        try (Connection connection = cluster.connect()) {
            PlanSource source = PlanSource.of(connection);
            Upgrade unfinished = source.view().unfinishedUpgrade().orElse(null);
            if (unfinished != null && !unfinished.request().sameJobAs(request)) {
                return UpgradeRun.refuseBeside(err, unfinished);
            }
            Plan plan = source.plan(request, source.permissions(connection, request));
            PlanText.beforeRun(out).print(plan);
            if (plan.verdict() == Plan.Verdict.UP_TO_DATE) {
                return ExitCode.DONE;
            }
            if (!plan.refusals().isEmpty()) {
                return refuse(err, plan.refusals());
            }
            if (!plan.blockers().isEmpty()) {
                err.println("An unfinished upgrade may be resumed all the same. It will halt where it is blocked.");
            }
            if (!yes && !Terminal.interactive()) {
                err.println("Nothing was changed. To go ahead without a terminal, add --yes.");
                return ExitCode.DONE;
            }
            Platform platform = platforms.require(request);
            if (!yes && !Prompt.confirms(err, question(request, connection.contextName()))) {
                err.println("Nothing was changed.");
                return ExitCode.BLOCKED;
            }
            String again = Commands.line(
                    spec.commandLine().getParent().getParseResult().originalArgs());
            return new UpgradeRun(connection, platform, out, err, again)
                    .run(request, Objects.requireNonNull(source.controlPlane()));
        }
    }

    /** Names a cause, for a log that keeps only stderr. */
    private static int refuse(PrintWriter err, List<Finding> blockers) {
        Finding first = blockers.get(0);
        String others = blockers.size() == 1 ? "" : " The plan shows " + (blockers.size() - 1) + " more.";
        err.println(Terminal.plain("Blocked: " + first.object() + " (" + first.code() + "). " + first.message() + others
                + " Nothing was changed."));
        return ExitCode.BLOCKED;
    }

    private static String question(Request request, String context) {
        return "Upgrade the nodes of context " + context + "? "
                + (request.pace().strategy() == Strategy.IN_PLACE
                        ? "Each machine is taken down in its turn."
                        : "The old machines will be destroyed, which cannot be undone.");
    }
}
