package dev.replank.cli;

import dev.replank.kube.Connection;
import dev.replank.kube.Events;
import dev.replank.model.Halt;
import dev.replank.model.Kind;
import dev.replank.model.Mark;
import dev.replank.model.Node;
import dev.replank.model.Ref;
import dev.replank.model.View;
import dev.replank.model.Workload;
import java.io.PrintWriter;
import java.util.stream.Stream;

/** What a halted upgrade's user should look at: the events of what it waited for, and the nodes left cordoned. */
final class Aftermath {
    private static final int MOST_OBJECTS = 4;

    private Aftermath() {}

    static void print(PrintWriter err, Connection connection, View view, Halt halt) {
        if (halt.cause() == Halt.Cause.CUT_OFF) {
            return;
        }
        // An interrupt should end the process at once.
        if (halt.cause() != Halt.Cause.INTERRUPT) {
            Events events = new Events(connection);
            Stream.concat(
                            halt.waits().stream().flatMap(wait -> sources(view, wait.subject())),
                            halt.suspects().stream().map(Ref::node))
                    .distinct()
                    .limit(MOST_OBJECTS)
                    .forEach(object -> events.about(object)
                            .forEach(event -> err.println("  " + Terminal.plain("Event of " + object + ": " + event))));
        }
        for (Node node : view.nodes()) {
            if (Mark.on(node).contains(Mark.CORDON) && !Mark.VACATED.holdsFor(node)) {
                err.println(Terminal.plain(node.ref() + " stays cordoned"
                        + (halt.suspects().contains(node.name())
                                ? " for inspection."
                                : ", as its machine may be on its way down.")));
            }
        }
    }

    /** It is a Deployment's ReplicaSet that reports a pod which cannot be created. */
    private static Stream<Ref> sources(View view, Ref subject) {
        return view.get(subject) instanceof Workload workload && workload.kind() == Kind.DEPLOYMENT
                ? view.replicaSetsOf(workload).stream()
                        .filter(set -> set.replicas() > 0)
                        .map(Workload::ref)
                : Stream.of(subject);
    }
}
