package dev.replank.cli.render;

import dev.replank.cluster.Node;
import dev.replank.cluster.Version;
import dev.replank.cluster.cache.View;
import dev.replank.plan.Plan;
import dev.replank.provider.kubeadm.KubeadmScripts;
import dev.replank.rules.ControlPlanes;
import dev.replank.rules.VersionSkew;
import dev.replank.text.PlainText;
import java.io.PrintWriter;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** What {@code plan --commands} adds: each command that {@code --platform kubeadm} would run, node by node. */
public final class KubeadmCommands {
    private KubeadmCommands() {}

    public static void print(PrintWriter out, View view, Plan plan, KubeadmScripts kubeadm) {
        List<Node> nodes = plan.forecast().order().values().stream()
                .flatMap(List::stream)
                .distinct()
                .flatMap(name -> Stream.ofNullable(view.node(name)))
                .sorted(Comparator.comparing(node -> !node.isControlPlane()))
                .toList();
        if (nodes.isEmpty()) {
            return;
        }
        Version to = plan.spec().target().to();
        Version version = to == null
                ? Version.UNKNOWN
                : plan.controlPlane() == null ? to : VersionSkew.resolve(view, to, plan.controlPlane());
        Predicate<Node> arrived = node -> version.isSatisfiedBy(node.kubelet());
        boolean applies = to != null
                && (plan.controlPlane() == null || plan.upgradesControlPlane())
                && ControlPlanes.nodes(view).stream().noneMatch(arrived);
        out.println();
        out.println("Commands, run as root over ssh. Each node runs either the [apt] or the [dnf] lines."
                + (plan.verdict() == Plan.Verdict.BLOCKED ? " The list ends where the plan is blocked." : ""));
        if (!version.hasPatch()) {
            out.println("The first node settles the patch. On the others, $version is that very version.");
        }
        for (Node node : nodes) {
            boolean first = node.equals(nodes.get(0));
            out.println();
            out.println(PlainText.line(node.name()) + ":");
            kubeadm.beforeDrain(first && applies && node.isControlPlane(), version, first)
                    .forEach(line -> out.println("  " + line));
            out.println("  # replank cordons and drains the node");
            kubeadm.forNode(node.name(), view.due())
                    .afterDrain(version, first)
                    .forEach(line -> out.println("  " + line));
            out.println("  # replank waits for the node, and uncordons it");
        }
    }
}
