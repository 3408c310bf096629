package dev.replank.simulation;

import dev.replank.model.ClusterObject;
import dev.replank.model.Event;
import dev.replank.model.Kind;
import dev.replank.model.Mark;
import dev.replank.model.Node;
import dev.replank.model.Pod;
import dev.replank.model.Progress;
import dev.replank.model.Upgrade;
import dev.replank.model.Wait;
import dev.replank.model.Workload;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One line for each thing that happens in a simulation, for replaying a seed. */
final class Trace {
    private Trace() {}

    /** The scenario, and a line for each object of its cluster. */
    static String of(Scenario scenario) {
        Stream<String> objects = Stream.of(Kind.NODE, Kind.DEPLOYMENT, Kind.STATEFUL_SET, Kind.BUDGET, Kind.POD)
                .flatMap(kind -> scenario.cluster().all(kind, ClusterObject.class).stream())
                .map(object -> object instanceof Pod ? of(null, object) : object.toString());
        return Stream.concat(Stream.of(scenario.toString()), objects).collect(Collectors.joining("\n"));
    }

    static String of(Event event) {
        if (event instanceof Event.Began began) {
            return "> " + began.action().describe();
        } else if (event instanceof Event.Ended ended) {
            return "< " + ended.action().describe() + ": " + ended.outcome().result() + " "
                    + ended.outcome().detail();
        } else if (event instanceof Event.Waiting waiting) {
            return "waiting for " + waiting.waits().stream().map(Wait::reason).toList();
        } else if (event instanceof Event.Stopping stopping) {
            return "STOPPING: " + stopping.halt().reason();
        } else if (event instanceof Event.Gone gone) {
            return "sees " + gone.pod().name() + " gone";
        }
        return event.toString();
    }

    static String of(ClusterObject before, ClusterObject after) {
        if (after instanceof Pod pod) {
            return pod.name() + " on " + pod.node() + (pod.status().ready() ? " ready" : "")
                    + (pod.released() ? " released" : "") + (pod.terminating() ? " terminating" : "")
                    + (pod.status().restarts() > 0 ? " restarts=" + pod.status().restarts() : "") + " "
                    + pod.status().trouble();
        } else if (after instanceof Node node) {
            return node.name() + " " + node.readiness() + " " + node.kubelet() + " " + node.zone()
                    + (node.cordoned() ? " cordoned " : " ") + Mark.on(node);
        } else if (after instanceof Workload workload) {
            return workload.ref() + " wants " + workload.replicas();
        } else if (after instanceof Upgrade upgrade) {
            Progress progress = upgrade.progress();
            return progress.phase()
                    + (progress.rollingBack() ? " back " : " ")
                    + progress.turns().stream()
                            .map(turn -> turn.node() + " " + turn.route() + " " + turn.step() + " " + turn.replacement()
                                    + turn.flags())
                            .toList();
        }
        return after == null ? before.ref() + " gone" : after.ref() + " written";
    }
}
