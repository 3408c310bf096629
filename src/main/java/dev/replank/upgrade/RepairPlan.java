package dev.replank.upgrade;

import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodRelease;
import dev.replank.cluster.cache.View;
import dev.replank.engine.node.RepairEngine;
import dev.replank.provider.HeldMachine;
import dev.replank.rules.disruption.Expiry;
import dev.replank.text.Words;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** What {@code repair} finds in a cluster: what it would settle, and what it leaves and why. */
public final class RepairPlan {
    /** Released pods whose actor has gone, or is overdue. */
    final List<Pod> abandoned = new ArrayList<>();

    /** Released pods that an unfinished upgrade may be moving. Only the Lease tells whether a process drives it. */
    final List<Pod> ofUpgrade = new ArrayList<>();

    final List<Node> marked = new ArrayList<>();

    /** The temporary budgets and tainted nodes of a {@code follow} that has died. */
    final List<ClusterObject> holds = new ArrayList<>();

    /** The machines that a replank asked for, and did not live to see join. */
    final List<HeldMachine> machines = new ArrayList<>();

    /** A sentence for each pod, node and machine. */
    public final List<String> lines = new ArrayList<>();
    /** Whether a pod has a release that this replank cannot read. */
    public boolean unreadable;

    private final View view;

    RepairPlan(View view, List<HeldMachine> held, Set<String> stoppedActors, Instant now) {
        this.view = view;

        boolean upgrading =
                !view.knows(Kind.UPGRADE) || view.unfinishedUpgrade().isPresent();
        view.releasedPods().stream()
                .sorted(Comparator.comparing(Pod::ref))
                .forEach(pod -> examine(pod, upgrading, stoppedActors, now));
        Predicate<Expiry> dead = expiry -> expiry.isOver(now) || stoppedActors.contains(expiry.actor());
        Expiry.bearers(view, dead).stream()
                .sorted(Comparator.comparing(ClusterObject::ref))
                .forEach(hold -> {
                    holds.add(hold);
                    lines.add((hold instanceof Node ? "Remove the taint from " : "Delete ") + hold.ref() + ", left by "
                            + actorOf(hold) + ".");
                });
        Expiry.bearers(view, dead.negate()).stream()
                .collect(Collectors.groupingBy(RepairPlan::actorOf, TreeMap::new, Collectors.counting()))
                .forEach((actor, count) -> lines.add(
                        "Leave " + Words.count(count, "hold") + " of " + actor + ", which is still at work."));

        List<Node> nodes = view.nodes().stream()
                .filter(node -> !NodeMark.on(node).isEmpty() && Expiry.of(node) == null)
                .sorted(Comparator.comparing(Node::name))
                .toList();
        if (!upgrading) {
            nodes.forEach(this::examine);
            held.forEach(this::examine);
            return;
        }
        String why = view.unfinishedUpgrade()
                .map(upgrade -> "they belong to " + upgrade.ref() + ", which is unfinished.")
                .orElse("an upgrade may be unfinished, and your role may not list Upgrades.");
        if (!nodes.isEmpty()) {
            lines.add("Leave the marks on " + Words.count(nodes.size(), "node") + ": " + why);
        }
        if (!held.isEmpty()) {
            lines.add("Leave the holds on " + Words.count(held.size(), "new machine") + ": " + why);
        }
    }

    public boolean isEmpty() {
        return abandoned.isEmpty() && ofUpgrade.isEmpty() && marked.isEmpty() && holds.isEmpty() && machines.isEmpty();
    }

    private static String actorOf(ClusterObject hold) {
        return Objects.requireNonNull(Expiry.of(hold)).actor();
    }

    private void examine(Pod pod, boolean upgrading, Set<String> stoppedActors, Instant now) {
        PodRelease release = PodRelease.of(pod);
        String what = pod.ref() + " on " + pod.node();
        if (release == null) {
            unreadable = true;
            lines.add(
                    "Leave " + what + ": this replank cannot read its release. Use the one that made it, or evict it.");
            return;
        }
        String whose = what + ", released by " + release.actor();
        if (release.isByUpgrade() && upgrading) {
            ofUpgrade.add(pod);
            lines.add("Settle " + whose + ", unless that upgrade is running.");
        } else if (release.isByUpgrade() || release.isOverdue(now) || stoppedActors.contains(release.actor())) {
            abandoned.add(pod);
            lines.add("Settle " + whose + ".");
        } else {
            lines.add("Leave " + whose + ", which has until " + release.deadline() + ". If that has stopped: "
                    + view.invocation().replank("repair", "--actor=" + release.actor()));
        }
    }

    private void examine(HeldMachine machine) {
        machines.add(machine);
        lines.add(
                machine.hasJoined()
                        ? "Remove the hold from " + machine.ref() + "."
                        : "Delete " + machine.ref() + ", which an upgrade asked for and which has not joined.");
    }

    private void examine(Node node) {
        Set<NodeMark> kept = RepairEngine.marksToKeep(view, node);
        Set<NodeMark> removed = NodeMark.on(node);
        removed.removeAll(kept);
        if (!removed.isEmpty()) {
            marked.add(node);
            lines.add("Remove from " + node.ref() + ": "
                    + removed.stream().map(Words::of).collect(Collectors.joining(", ")) + ".");
        }
        if (!kept.isEmpty()) {
            lines.add("Leave " + node.ref() + " cordoned: its machine may be going down. If it is not, run "
                    + view.invocation().replank("uncordon", node.name()) + " and repair again.");
        }
    }
}
