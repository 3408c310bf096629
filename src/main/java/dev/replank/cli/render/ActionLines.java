package dev.replank.cli.render;

import dev.replank.api.NodeUpgrade;
import dev.replank.api.StepDescriptions;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Ref;
import dev.replank.engine.Action;
import dev.replank.engine.Call;
import dev.replank.engine.Outcome;
import dev.replank.text.Words;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** What an action means to whoever watches a run. Bookkeeping has no line. */
final class ActionLines {
    private ActionLines() {}

    /** Only a platform call takes long enough for its beginning to need a line. */
    static List<String> began(Action action, boolean blueGreen) {
        return action instanceof Call.Operation call ? about(call, doing(call, blueGreen)) : List.of();
    }

    private static String doing(Call.Operation operation, boolean blueGreen) {
        if (operation instanceof Call.AddNode call) {
            return "adding a replacement machine at " + call.version() + (blueGreen ? " to pool " + call.pool() : "");
        } else if (operation instanceof Call.PrepareNode call) {
            return (call.upgradesControlPlane() ? "upgrading the control plane to " : "preparing the node for ")
                    + call.version();
        } else if (operation instanceof Call.UpgradeNode call) {
            return "upgrading the machine to " + call.version();
        } else if (operation instanceof Call.UpgradeControlPlane call) {
            return "upgrading to " + call.version();
        } else if (operation instanceof Call.AddPool call) {
            return "creating the pool as a copy of " + call.origin() + ", at " + call.version();
        } else if (operation instanceof Call.RollPool call) {
            return "the platform is updating the pool to " + call.version();
        }
        return switch (operation.capability()) {
            case REMOVE_NODE -> "removing the machine";
            case DEREGISTER_NODE -> "taking the machine out of any target groups of its pool";
            case REPLACE_CONTROL_PLANE_NODE -> "terminating the machine, for the platform to replace";
            case REPLACE_BASTIONS -> "replacing the bastions";
            case REMOVE_POOL -> "removing the pool";
            default -> "restoring the pools' settings";
        };
    }

    static List<String> done(Action action, Outcome outcome, boolean blueGreen) {
        if (action instanceof Action.SaveProgress save) {
            return nodeUpgrades(save.target().status().turns(), save.status().turns());
        }
        String result = action instanceof Call call ? resultOf(call, outcome, blueGreen) : resultOf(action, outcome);
        return result.isEmpty() ? List.of() : about(action, result);
    }

    private static String resultOf(Call call, Outcome outcome, boolean blueGreen) {
        if (call instanceof Call.AddNode add && !outcome.addedNode().isEmpty()) {
            String where = blueGreen ? " to " + add.pool() : "";
            return outcome.addedNode() + " was added" + where + " to replace "
                    + add.subject().name();
        } else if (call.capability().isHookGate()) {
            return "the hook " + Words.of(call.capability()) + " passed";
        } else if (call instanceof Call.Replan) {
            return "Ready, and everything fits";
        }
        return call instanceof Call.OnPool ? "the platform has finished" : "";
    }

    private static String resultOf(Action action, Outcome outcome) {
        if (action instanceof Action.ReleasePod release) {
            return "released on " + release.target().node() + "; its replacement starts while it serves";
        } else if (action instanceof Action.SetReady set) {
            return set.ready() ? "back in its Services" : "taken out of its Services";
        } else if (action instanceof Action.HandBack) {
            return "handed back to its ReplicaSet";
        } else if (action instanceof Action.Evict evict) {
            Pod pod = evict.target();
            return "evicted from " + pod.node() + (pod.isStarting() ? " before it had started" : "");
        } else if (action instanceof Action.DeletePod delete) {
            return "deleted from " + delete.target().node();
        } else if (action instanceof Action.EditNode edit
                && edit.target().cordoned() != edit.changed().cordoned()) {
            return edit.changed().cordoned() ? "cordoned" : "uncordoned";
        } else if (action instanceof Action.CreateBudget create) {
            return "created, with " + create.budget().terms();
        } else if (action instanceof Action.DeleteNode || action instanceof Action.DeleteBudget) {
            return "deleted";
        }
        return action instanceof Action.Examine ? "ready at " + outcome.serverVersion() : "";
    }

    private static List<String> nodeUpgrades(List<NodeUpgrade> before, List<NodeUpgrade> after) {
        List<String> lines = new ArrayList<>();
        for (NodeUpgrade ended : absent(before, after)) {
            String result = StepDescriptions.result(ended);
            lines.add(title(ended) + " ended" + (result.isEmpty() ? "" : "; " + result));
        }
        for (NodeUpgrade begun : absent(after, before)) {
            String pool = begun.old().pool();
            String aim = switch (begun.procedure()) {
                case COPY -> "to add its replacement to pool " + pool;
                case VACATE -> "to move its pods off pool " + pool;
                case WITHDRAW, RETIRE -> "to remove the node";
                case RENEW -> "to renew its pod";
                default -> "at " + begun.old().kubelet();
            };
            lines.add(title(begun) + " began, " + aim);
        }
        return lines;
    }

    /** The nodes that another tool has marked for a drain, and those that it is done with. */
    static List<String> drains(List<NodeUpgrade> before, List<NodeUpgrade> after) {
        return Stream.concat(
                        absent(before, after).stream()
                                .map(ended -> Ref.node(ended.node()) + ": gone, or back in service"),
                        absent(after, before).stream().map(begun -> Ref.node(begun.node()) + ": marked for a drain"))
                .toList();
    }

    private static String title(NodeUpgrade nodeUpgrade) {
        return Ref.node(nodeUpgrade.node()) + ": node upgrade " + nodeUpgrade.number();
    }

    private static List<NodeUpgrade> absent(List<NodeUpgrade> these, List<NodeUpgrade> from) {
        return these.stream()
                .filter(nodeUpgrade -> from.stream().noneMatch(other -> other.number() == nodeUpgrade.number()))
                .toList();
    }

    private static List<String> about(Action action, String text) {
        return List.of(action.subject() + ": " + text);
    }
}
