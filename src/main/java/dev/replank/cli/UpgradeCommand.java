package dev.replank.cli;

import dev.replank.engine.UpgradeEngine;
import dev.replank.kube.Connection;
import dev.replank.kube.Lister;
import dev.replank.model.Finding;
import dev.replank.model.Node;
import dev.replank.model.Request;
import dev.replank.model.Strategy;
import dev.replank.model.Upgrade;
import dev.replank.model.Version;
import dev.replank.model.View;
import dev.replank.platform.Platform;
import dev.replank.rules.Outdated;
import dev.replank.rules.PoolState;
import dev.replank.rules.Pools;
import dev.replank.rules.Skew;
import dev.replank.rules.TurnOrder;
import java.io.PrintWriter;
import java.util.List;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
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
            "It shows the plan and asks first. After a halt or a crash, the same command carries on."
        },
        footerHeading = "%nExamples:%n",
        footer = {
            "  replank upgrade --to 1.34 --hooks ./hooks",
            "  replank upgrade --image ami-0abc --pool workers --max-surge 25%% --hooks ./hooks --yes",
            "  replank upgrade --to v1.34.3 --strategy in-place --hooks ./hooks"
        })
@SuppressWarnings("NullAway.Init") // picocli sets the annotated fields.
final class UpgradeCommand implements Callable<Integer> {
    private static final int CHUNK = 500;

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
            Version controlPlane = connection.serverVersion();
            View view = new Lister(connection, CHUNK).read(UpgradeEngine.KINDS, Set.of());
            Upgrade unfinished = view.unfinishedUpgrade().orElse(null);
            if (unfinished != null && !unfinished.request().sameJobAs(request)) {
                return UpgradeRun.refuseBeside(err, unfinished);
            }
            if (unfinished == null) {
                Pools.check(view, request.scope());
            }
            Version to = request.target().to();
            Finding skew = to == null ? null : Skew.objection(to, controlPlane);
            if (skew != null) {
                err.println(Terminal.plain("error: " + skew.object() + ": " + skew.message() + " " + skew.fix()));
                return ExitCode.BLOCKED;
            }
            Outdated outdated = unfinished != null
                    ? Outdated.of(view, unfinished)
                    : Outdated.now(view, request.target(), request.scope());
            NavigableMap<String, NavigableSet<Node>> groups = view.nodesBy(outdated);
            if (to != null && !groups.isEmpty()) {
                Skew.resolve(view, to, controlPlane);
            }
            PoolTable.print(out, PoolState.of(view, request.scope(), outdated::includes));
            out.println();
            if (unfinished == null && groups.isEmpty() && !UpgradeEngine.hasLeftovers(view)) {
                out.println("Every node is up to date: nothing to do.");
                return ExitCode.DONE;
            }
            for (String pool : TurnOrder.ofPools(groups)) {
                List<Node> order = TurnOrder.first(
                        view, Objects.requireNonNull(groups.get(pool)), node -> true, Integer.MAX_VALUE);
                out.println(Terminal.plain("Order in " + pool + ": "
                        + order.stream().map(Node::name).collect(Collectors.joining(", "))));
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
            return new UpgradeRun(connection, platform, out, err, again).run(request, controlPlane);
        }
    }

    private static String question(Request request, String context) {
        return "Upgrade the nodes of context " + context + "? "
                + (request.pace().strategy() == Strategy.IN_PLACE
                        ? "Each machine is taken down in its turn."
                        : "The old machines will be destroyed, which cannot be undone.");
    }
}
