package dev.replank.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.kube.Connection;
import dev.replank.model.BadInput;
import dev.replank.model.Request;
import dev.replank.platform.cloud.Offer;
import java.io.PrintWriter;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code status --available}, which is the only way that {@code status} asks a platform anything. */
final class AvailableOptions {

    /** The offer is null unless it was asked for. */
    record Answer(Advice advice, @Nullable Offer offer) {

        void print(PrintWriter out) {
            advice.printWhere(out);
            if (offer != null) {
                line(out, "Available for the control plane: ", String.join(", ", offer.controlPlane()));
                line(out, "Available for nodes: ", String.join(", ", offer.nodes()));
                offer.images().forEach((pool, image) -> line(out, "Latest image for " + pool + ": ", image));
                line(out, "", offer.remark());
            }
        }

        ObjectNode fill(ObjectNode status) {
            if (offer != null) {
                ObjectNode json = status.putObject("available")
                        .put("platform", advice.where())
                        .put("remark", offer.remark());
                offer.controlPlane().forEach(json.putArray("controlPlane")::add);
                offer.nodes().forEach(json.putArray("nodes")::add);
                offer.images().forEach(json.putObject("images")::put);
            }
            return status;
        }

        private static void line(PrintWriter out, String heading, String text) {
            if (!text.isEmpty()) {
                out.println(Terminal.plain(heading + text));
            }
        }
    }

    @Option(
            names = "--available",
            description = "Also ask the platform for its versions, its pools' sizes and what it counts as outdated.")
    boolean available;

    @Option(
            names = "--platform",
            paramLabel = "NAME",
            description = "eks, kops, asg, gke, iks or anthos. Default: detected.")
    @Nullable
    String platform;

    @Mixin
    SiteOptions site = new SiteOptions();

    Answer ask(Connection connection, TargetOptions nodes) {
        if (!available) {
            return new Answer(Advice.of(Set.of()), null);
        }
        PlatformOptions flags = new PlatformOptions();
        flags.platform = platform;
        flags.site = site;
        try (Maker maker = flags.choose(connection)) {
            if (!(maker instanceof CloudMaker cloud)) {
                throw new BadInput("--available asks EKS, kops, GKE, IBM Cloud or Anthos, and context "
                        + connection.contextName() + " looks like none of them. Leave it out.");
            }
            Request request = new Request(
                    nodes.target(),
                    nodes.scope(),
                    Request.Pace.of(cloud.defaults().strategy(), null, null),
                    Request.Timeouts.DEFAULT,
                    List.of());
            return new Answer(cloud.consult(request, false), cloud.offer());
        }
    }
}
