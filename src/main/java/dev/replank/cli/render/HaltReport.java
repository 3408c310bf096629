package dev.replank.cli.render;

import dev.replank.api.HaltReason;
import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Workload;
import dev.replank.cluster.cache.View;
import dev.replank.engine.Halt;
import dev.replank.engine.RunResult;
import dev.replank.engine.Wait;
import dev.replank.kube.Events;
import dev.replank.kube.client.Connection;
import dev.replank.rules.Acceptance;
import dev.replank.rules.Finding;
import dev.replank.rules.disruption.Expiry;
import dev.replank.text.Durations;
import dev.replank.text.PlainText;
import dev.replank.text.ShellCommand;
import dev.replank.text.Words;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Says why a run stopped short, what stood in its way, and what it left behind. */
public final class HaltReport {
    private static final int MOST_OBJECTS = 4;

    private HaltReport() {}

    /** Prints nothing for a run that did its whole job. */
    public static void print(PrintWriter err, RunResult result, ShellCommand settleCommand) {
        List<String> lines = new ArrayList<>();
        Halt halt = result.halt();
        if (halt != null) {
            String reason = "Halted: " + halt.messageWithOutput() + "\n" + String.join("\n", halt.activity());
            PlainText.lines(reason).forEach(line -> lines.add(lines.isEmpty() ? line : "  " + line));
            halt.waits().stream()
                    .filter(wait -> !halt.message().endsWith(" for " + wait.reason()))
                    .map(HaltReport::expired)
                    .distinct()
                    .forEach(lines::add);
            Stream<Finding> findings = halt.waits().stream().map(Wait::finding).filter(Objects::nonNull);
            findings.distinct().forEach(finding -> {
                lines.addAll(lines(finding));
                if (finding.blocks() && finding.code().acceptable()) {
                    lines.add(
                            "  To go ahead anyway, add: --accept " + ShellCommand.quote(Acceptance.tokenFor(finding)));
                }
            });
        }
        List<Pod> released = result.released();
        if (!released.isEmpty()) {
            lines.add("Left released, with no ReplicaSet in charge: " + Words.count(released.size(), "pod") + ".");
            released.forEach(pod -> lines.add("  " + pod.ref() + " on " + pod.node()));
            lines.add("  To settle this, run: " + settleCommand);
        }
        lines.forEach(line -> err.println(PlainText.line(line)));
    }

    /** The object, the cause and the way out, a line each. */
    public static List<String> lines(Finding finding) {
        List<String> lines = new ArrayList<>();
        lines.add(PlainText.line(
                (finding.blocks() ? "Blocked: " : "Warning: ") + finding.object() + " (" + finding.code() + ")."));
        PlainText.lines(finding.message() + "\n" + finding.fix()).forEach(line -> lines.add("  " + line));
        return lines;
    }

    private static String expired(Wait wait) {
        String limit = wait.limit().equals(Wait.UNLIMITED) ? "" : " (limit " + Durations.format(wait.limit()) + ")";
        return "  " + WaitNotices.sentence("Waited", wait) + limit;
    }

    /** What the user of a halted upgrade should look at: the Events of what the run waited for, and the nodes left cordoned. */
    public static void printDiagnostics(Consumer<String> tell, Connection connection, View view, Halt halt) {
        List<ClusterObject> holds = Expiry.bearers(view, any -> true);
        if (!holds.isEmpty() && halt.reason() != HaltReason.HANDED_OVER) {
            tell.accept("Temporary budgets or taints remain: "
                    + Words.some(
                            holds.stream().map(hold -> hold.ref().toString()).toList(), MOST_OBJECTS)
                    + ". To remove those that nobody renews, run: "
                    + view.invocation().replank("repair"));
        }
        if (halt.reason() == HaltReason.CUT_OFF) {
            return;
        }
        // After Ctrl-C the process should end at once, so no Events are read.
        if (!halt.reason().isShutdown()) {
            Events events = new Events(connection);
            Stream<Ref> awaited = halt.waits().stream().flatMap(wait -> eventSources(view, wait.subject()));
            Stream<Ref> objects =
                    Stream.concat(awaited, halt.suspects().stream().map(Ref::node));
            for (Ref object : objects.distinct().limit(MOST_OBJECTS).toList()) {
                ClusterObject now = view.get(object);
                events.about(object, now == null ? null : now.uid())
                        .forEach(event -> tell.accept("  Event of " + object + ": " + event));
            }
        }
        for (Node node : view.nodes()) {
            if (NodeMark.on(node).contains(NodeMark.CORDON) && !NodeMark.VACATED.holdsFor(node)) {
                boolean suspect = halt.suspects().contains(node.name());
                String why = suspect ? " for inspection." : ", as its machine may be on its way down.";
                tell.accept(node.ref() + " stays cordoned" + why);
            }
        }
    }

    /** A pod that cannot be created is reported on the ReplicaSet, and not on its Deployment. */
    private static Stream<Ref> eventSources(View view, Ref subject) {
        return view.get(subject) instanceof Workload workload && workload.kind().ownsReplicaSets()
                ? view.replicaSetsOf(workload).stream()
                        .filter(set -> set.replicas() > 0)
                        .map(Workload::ref)
                : Stream.of(subject);
    }
}
