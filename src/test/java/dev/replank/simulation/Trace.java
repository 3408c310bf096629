package dev.replank.simulation;

import dev.replank.model.ClusterObject;
import dev.replank.model.Event;
import dev.replank.model.Mark;
import dev.replank.model.Node;
import dev.replank.model.Pod;
import dev.replank.model.Progress;
import dev.replank.model.Upgrade;
import dev.replank.model.Wait;
import dev.replank.model.Workload;

/** One line for each thing that happens in a simulation, for replaying a seed. */
final class Trace {
    private Trace() {}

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
        }
        return event.toString();
    }

    static String of(ClusterObject before, ClusterObject after) {
        if (after instanceof Pod pod) {
            return pod.name() + " on " + pod.node() + (pod.status().ready() ? " ready" : "")
                    + (pod.released() ? " released" : "") + (pod.terminating() ? " terminating" : "");
        } else if (after instanceof Node node) {
            return node.name() + " " + node.readiness() + " " + node.kubelet() + " " + Mark.on(node);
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
        return before.ref() + " gone";
    }
}
