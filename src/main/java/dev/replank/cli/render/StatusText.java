package dev.replank.cli.render;

import dev.replank.api.ControlPlaneStatus;
import dev.replank.api.Strategy;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodRelease;
import dev.replank.engine.Wait;
import dev.replank.provider.AvailableVersions;
import dev.replank.rules.Finding;
import dev.replank.text.PlainText;
import dev.replank.text.Words;
import dev.replank.upgrade.ClusterStatus;
import dev.replank.upgrade.Handover;
import dev.replank.upgrade.providers.ProviderReport;
import java.io.PrintWriter;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What {@code status} prints for people. */
public record StatusText(PrintWriter out) {
    private static final int MOST_NODES = 20;

    public void printAvailable(ProviderReport report, @Nullable AvailableVersions available) {
        PlanText.printPlatform(out, report.where());
        if (available != null) {
            printAny("Available for the control plane: ", String.join(", ", available.controlPlane()));
            printAny("Available for nodes: ", String.join(", ", available.nodes()));
            available.images().forEach((pool, image) -> printAny("Latest image for " + pool + ": ", image));
            printAny("", available.remark());
        }
    }

    private void printAny(String heading, String text) {
        if (!text.isEmpty()) {
            say(heading + text);
        }
    }

    public void print(String context, ClusterStatus status) {
        PoolTable.print(out, status.pools());
        out.println();
        say("Control plane: " + status.controlPlane() + " (context " + context + ")");
        lines(status).forEach(this::say);
    }

    /** All that follows the pools. The next command comes last. */
    static List<String> lines(ClusterStatus status) {
        Upgrade upgrade = status.upgrade();
        Handover handover = status.handover();
        if (upgrade == null || handover == null) {
            return leftBehind(status);
        }
        HandoverText text = new HandoverText(upgrade, handover, status.view().invocation());
        List<String> lines = new ArrayList<>();
        lines.add(upgrade.ref() + " (" + Commands.title(upgrade.spec()) + ") is " + state(upgrade, handover));
        Stream.concat(text.driver().stream(), progress(status, upgrade, handover).stream())
                .forEach(line -> lines.add("  " + line));
        lines.addAll(leftBehind(status));
        lines.addAll(text.advice());
        return lines;
    }

    private static String state(Upgrade upgrade, Handover handover) {
        UpgradeStatus status = upgrade.status();
        String phase = Words.of(status.phase());
        return switch (status.phase()) {
            case RUNNING, FINISHING -> handover.driver().isAbsent() ? "unfinished, and nobody drives it." : phase + ".";
            // The stored message may be out of date, as after a migrate, so the lines below say what is so now.
            case WAITING -> "waiting for you.";
            default ->
                phase + (status.message().isEmpty() || status.message().equals(phase) ? "." : ": " + status.message());
        };
    }

    private static List<String> progress(ClusterStatus cluster, Upgrade upgrade, Handover handover) {
        UpgradeStatus status = upgrade.status();
        boolean stopped = handover.driver().isAbsent() || status.phase() == UpgradeStatus.Phase.HALTED;
        List<String> lines = new ArrayList<>();
        if (!handover.haltedAt().isEmpty()) {
            lines.add("It stopped at " + handover.haltedAt() + ".");
        }
        if (status.rollingBack()) {
            lines.add(stopped ? "Its rollback is unfinished." : "It is being rolled back.");
        }
        if (upgrade.spec().controls().paused() && status.phase() != UpgradeStatus.Phase.PAUSED) {
            lines.add("It has been paused, and starts on no further node.");
        }
        status.forced().forEach(pod -> lines.add("Deleted by force: " + pod));
        if (status.stage().blueGreen() != null) {
            lines.addAll(UpgradeText.blueGreen(cluster.view(), upgrade));
        } else if (upgrade.hasBegun() && upgrade.spec().isRolling()) {
            lines.add("Nodes not yet begun: " + NodesLeft.of(cluster.view(), upgrade) + ".");
        }
        String left = stopped ? " (stopped at this step)" : "";
        ControlPlaneStatus controlPlane = status.openControlPlaneUpgrade();
        if (controlPlane != null) {
            lines.add("control plane: " + Words.of(controlPlane.step()) + left);
        }
        status.turns().forEach(open -> lines.add(open.node() + ": " + Words.of(open.step()) + left));
        cluster.waits()
                .forEach(wait ->
                        lines.add((stopped ? "A resumed run would wait for " : "Waiting for ") + reasonOf(wait)));
        if (stopped && upgrade.hasBegun() && upgrade.spec().rollingUpdate().strategy() == Strategy.PLATFORM) {
            lines.add("An update that the platform has begun goes on without replank.");
        }
        return lines;
    }

    private static List<String> leftBehind(ClusterStatus status) {
        List<String> lines = new ArrayList<>();
        Map<Boolean, List<String>> cordoned = status.cordoned().stream()
                .collect(Collectors.partitioningBy(
                        StatusText::isCordonedByReplank, Collectors.mapping(Node::name, Collectors.toList())));
        for (boolean own : List.of(true, false)) {
            List<String> names = cordoned.getOrDefault(own, List.of());
            if (!names.isEmpty()) {
                lines.add((own ? "Cordoned by the upgrade: " : "Cordoned, and no upgrade will uncordon: ")
                        + Words.some(names, MOST_NODES));
            }
        }
        boolean abandoned = !cordoned.getOrDefault(true, List.of()).isEmpty();
        for (Pod pod : status.view().releasedPods()) {
            PodRelease release = PodRelease.of(pod);
            abandoned |= release != null && (release.isByUpgrade() || release.isOverdue(Instant.now()));
            lines.add("Released: " + pod.ref() + " on " + pod.node()
                    + (release == null ? "" : ", by " + release.actor() + " until " + release.deadline()));
        }
        if (abandoned && status.upgrade() == null && status.view().knows(Kind.UPGRADE)) {
            lines.add("No upgrade is unfinished. To settle what was left: "
                    + status.view().invocation().replank("repair"));
        }
        return lines;
    }

    static boolean isCordonedByReplank(Node node) {
        return NodeMark.on(node).contains(NodeMark.CORDON);
    }

    static String reasonOf(Wait wait) {
        Finding finding = wait.finding();
        return wait.reason() + (finding == null ? "" : ". " + finding.message());
    }

    private void say(String line) {
        out.println(PlainText.line(line));
    }
}
