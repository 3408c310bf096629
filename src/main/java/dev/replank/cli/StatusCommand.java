package dev.replank.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.engine.Driver;
import dev.replank.engine.UpgradeEngine;
import dev.replank.kube.Connection;
import dev.replank.kube.Lister;
import dev.replank.loop.Memory;
import dev.replank.model.Finding;
import dev.replank.model.Kind;
import dev.replank.model.Lift;
import dev.replank.model.Node;
import dev.replank.model.Pod;
import dev.replank.model.Progress;
import dev.replank.model.Release;
import dev.replank.model.Request;
import dev.replank.model.Ruling;
import dev.replank.model.Selector;
import dev.replank.model.Shift;
import dev.replank.model.Store;
import dev.replank.model.Turn;
import dev.replank.model.Upgrade;
import dev.replank.model.Version;
import dev.replank.model.View;
import dev.replank.model.Wait;
import dev.replank.model.Words;
import dev.replank.rules.Outdated;
import dev.replank.rules.PoolState;
import dev.replank.rules.Pools;
import java.io.PrintWriter;
import java.time.Instant;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** {@code replank status}. */
@Command(
        name = "status",
        description = {
            "Show the pools, and any upgrade under way.",
            "A node needs an update if it is behind the flags' target; with none, behind the unfinished upgrade's;"
                    + " with none, behind the control plane."
        },
        footerHeading = "%nExamples:%n",
        footer = {
            "  replank status",
            "  replank status --available",
            "  replank status --to 1.34 --pool-label team/pool -o json"
        })
@SuppressWarnings("NullAway.Init") // picocli sets the annotated fields.
final class StatusCommand implements Callable<Integer> {

    /** What it found. The waits are the engine's own, asked of the cluster as it is. */
    private record Status(
            View view,
            Version controlPlane,
            List<PoolState> pools,
            @Nullable Upgrade upgrade,
            List<Wait> waits,
            List<Pod> released) {}

    @Spec
    CommandSpec spec;

    @Mixin
    ClusterOptions cluster;

    @Mixin
    TargetOptions nodes;

    @Mixin
    AvailableOptions available = new AvailableOptions();

    @Mixin
    OutputOptions output;

    @Override
    public Integer call() {
        boolean json = output.isJson();
        try (Connection connection = cluster.connect()) {
            AvailableOptions.Answer platform = available.ask(connection, nodes);
            Status status = read(connection, platform.advice());
            PrintWriter out = spec.commandLine().getOut();
            if (json) {
                OutputOptions.print(out, platform.fill(json(connection.contextName(), status)));
            } else {
                print(out, connection.contextName(), status);
                platform.print(out);
            }
        }
        return ExitCode.DONE;
    }

    private Status read(Connection connection, Advice advice) {
        Version controlPlane = connection.serverVersion();
        Lister lister = new Lister(connection);
        Store view = lister.read(Set.of(Kind.NODE), Set.of(Kind.UPGRADE, Kind.POD));
        List<Wait> waits = List.of();
        if (view.unfinishedUpgrade().isPresent()) {
            view = lister.read(Set.of(Kind.NODE), EnumSet.allOf(Kind.class));
        }
        Upgrade upgrade = view.unfinishedUpgrade().orElse(null);
        if (upgrade != null && UpgradeEngine.KINDS.stream().allMatch(view::knows)) {
            // A halted upgrade waits for nothing, but what it would wait for is what the user wants to know.
            if (upgrade.progress().phase() == Progress.Phase.HALTED) {
                view.put(new Upgrade(
                        upgrade.meta(), upgrade.request(), upgrade.progress().in(Progress.Phase.RUNNING, "")));
            }
            waits = new UpgradeEngine(upgrade.name(), Driver.watching(upgrade, controlPlane))
                    .decide(view, new Memory(), Instant.now())
                    .waits();
        }
        Request.Scope scope = nodes.scope();
        if (!scope.equals(Request.Scope.ALL)) {
            Pools.check(view, scope);
        } else if (upgrade != null) {
            scope = new Request.Scope(
                    List.of(), Selector.EVERYTHING, upgrade.request().scope().poolLabel());
        }
        Predicate<Node> outdated = node -> controlPlane.isNewerThan(node.kubelet())
                || Ruling.on(node) == Ruling.DUE
                || Ruling.on(node) == Ruling.SURPLUS;
        if (nodes.hasTarget()) {
            outdated = Outdated.now(view, nodes.target(), scope)::includes;
        } else if (upgrade != null) {
            outdated = Outdated.of(view, upgrade)::includes;
        }
        return new Status(
                view,
                controlPlane,
                advice.describe(PoolState.of(view, scope, outdated)),
                upgrade,
                waits,
                view.releasedPods());
    }

    private static void print(PrintWriter out, String context, Status status) {
        PoolTable.print(out, status.pools());
        out.println();
        out.println(Terminal.plain("Control plane: " + status.controlPlane() + " (context " + context + ")"));
        Upgrade upgrade = status.upgrade();
        if (upgrade != null) {
            Progress progress = upgrade.progress();
            out.println(Terminal.plain(upgrade.ref() + " (" + Commands.job(upgrade.request())
                    + ") is " + Words.of(progress.phase())
                    + (progress.message().isEmpty() ? "." : ": " + progress.message())));
            if (progress.rollingBack()) {
                out.println("  It is being rolled back.");
            }
            if (upgrade.request().steering().paused() && progress.phase() != Progress.Phase.PAUSED) {
                out.println("  It has been paused, and starts no more turns.");
            }
            progress.forced().forEach(pod -> out.println("  " + Terminal.plain("Deleted by force: " + pod)));
            if (progress.stage().shift() != null) {
                ColourText.print(out, status.view(), upgrade);
            }
            Lift lift = progress.openLift();
            if (lift != null) {
                out.println("  control plane: " + Words.of(lift.step()));
            }
            for (Turn turn : progress.turns()) {
                out.println("  " + Terminal.plain(turn.node() + ": " + Words.of(turn.step())));
            }
            status.waits().forEach(wait -> out.println("  " + Terminal.plain("Waiting for " + reasonOf(wait))));
        }
        for (Pod pod : status.released()) {
            Release release = Release.of(pod);
            out.println(Terminal.plain("Released: " + pod.ref() + " on " + pod.node()
                    + (release == null ? "" : ", by " + release.actor() + " until " + release.deadline())));
        }
    }

    private static String reasonOf(Wait wait) {
        Finding finding = wait.finding();
        return wait.reason() + (finding == null ? "" : ". " + finding.message());
    }

    private static ObjectNode json(String context, Status status) {
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        json.put("context", context).put("controlPlane", status.controlPlane().toString());
        PoolTable.fill(json.putArray("pools"), status.pools());
        Upgrade upgrade = status.upgrade();
        if (upgrade == null) {
            json.putNull("upgrade");
        } else {
            Progress progress = upgrade.progress();
            ObjectNode entry = json.putObject("upgrade")
                    .put("name", upgrade.name())
                    .put("phase", Words.of(progress.phase()))
                    .put("message", progress.message())
                    .put("paused", upgrade.request().steering().paused())
                    .put("rollingBack", progress.rollingBack());
            Lift lift = progress.stage().lift();
            entry.put("controlPlane", lift == null ? null : Words.of(lift.step()));
            Shift shift = progress.stage().shift();
            if (shift != null) {
                ColourText.fill(entry.putObject("blueGreen"), status.view(), upgrade, shift);
            }
            ArrayNode forced = entry.putArray("forced");
            progress.forced().forEach(pod -> forced.add(pod.path()));
            ArrayNode turns = entry.putArray("turns");
            progress.turns()
                    .forEach(turn -> turns.addObject().put("node", turn.node()).put("step", Words.of(turn.step())));
            ArrayNode waits = entry.putArray("waits");
            status.waits()
                    .forEach(wait -> waits.addObject()
                            .put("node", wait.node())
                            .put("object", wait.subject().toString())
                            .put("reason", reasonOf(wait)));
        }
        ArrayNode released = json.putArray("released");
        status.released()
                .forEach(
                        pod -> released.addObject().put("pod", pod.ref().path()).put("node", pod.node()));
        return json;
    }
}
