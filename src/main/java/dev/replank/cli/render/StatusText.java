package dev.replank.cli.render;

import dev.replank.api.ControlPlaneStatus;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodRelease;
import dev.replank.engine.Wait;
import dev.replank.provider.AvailableVersions;
import dev.replank.rules.Finding;
import dev.replank.text.PlainText;
import dev.replank.text.Words;
import dev.replank.upgrade.ClusterStatus;
import dev.replank.upgrade.ProviderReport;
import java.io.PrintWriter;
import org.jspecify.annotations.Nullable;

/** What {@code status} prints for people. */
public record StatusText(PrintWriter out) {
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
        Upgrade upgrade = status.upgrade();
        if (upgrade != null) {
            UpgradeStatus upgradeStatus = upgrade.status();
            say(upgrade.ref() + " (" + Commands.job(upgrade.spec())
                    + ") is " + Words.of(upgradeStatus.phase())
                    + (upgradeStatus.message().isEmpty() ? "." : ": " + upgradeStatus.message()));
            if (upgradeStatus.rollingBack()) {
                say("  It is being rolled back.");
            }
            if (upgrade.spec().controls().paused() && upgradeStatus.phase() != UpgradeStatus.Phase.PAUSED) {
                say("  It has been paused, and starts on no further node.");
            }
            upgradeStatus.forced().forEach(pod -> say("  Deleted by force: " + pod));
            if (upgradeStatus.stage().blueGreen() != null) {
                UpgradeText.blueGreen(status.view(), upgrade).forEach(this::say);
            }
            ControlPlaneStatus controlPlane = upgradeStatus.openControlPlaneUpgrade();
            if (controlPlane != null) {
                say("  control plane: " + Words.of(controlPlane.step()));
            }
            upgradeStatus.turns().forEach(open -> say("  " + open.node() + ": " + Words.of(open.step())));
            status.waits().forEach(wait -> say("  Waiting for " + reasonOf(wait)));
        }
        for (Pod pod : status.view().releasedPods()) {
            PodRelease release = PodRelease.of(pod);
            say("Released: " + pod.ref() + " on " + pod.node()
                    + (release == null ? "" : ", by " + release.actor() + " until " + release.deadline()));
        }
    }

    static String reasonOf(Wait wait) {
        Finding finding = wait.finding();
        return wait.reason() + (finding == null ? "" : ". " + finding.message());
    }

    private void say(String line) {
        out.println(PlainText.line(line));
    }
}
