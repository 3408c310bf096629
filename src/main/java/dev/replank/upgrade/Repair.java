package dev.replank.upgrade;

import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.cluster.Pod;
import dev.replank.cluster.cache.View;
import dev.replank.engine.DecisionBuilder;
import dev.replank.engine.RunResult;
import dev.replank.engine.node.RepairEngine;
import dev.replank.kube.DriverLease;
import dev.replank.kube.LeaseHeld;
import dev.replank.kube.Lister;
import dev.replank.kube.Machine;
import dev.replank.kube.client.ClusterError;
import dev.replank.kube.client.Connection;
import dev.replank.provider.HeldMachine;
import dev.replank.rules.disruption.Expiry;
import dev.replank.upgrade.providers.ProviderRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Settles the released pods, temporary budgets, node marks and held machines that a dead replank left.
 *
 * @param stoppedActors those whose pods are settled before they are overdue
 * @param running is given the run just before its loop starts
 */
public record Repair(
        Connection connection, Set<String> stoppedActors, Duration readyTimeout, Consumer<ActiveRun> running) {
    /** The lease holder is the driver of a running upgrade, whose pods were left alone; else null. */
    public record Result(RunResult run, @Nullable String leaseHolder) {}

    /** A {@code follow} that has just died looks like a living one, so this waits until each has renewed an expiry or let it pass. */
    public RepairPlan plan(Consumer<String> notices) {
        List<HeldMachine> held = heldMachines();
        View view = read();
        Map<String, Instant> inDoubt = latestDeadlines(view);
        inDoubt.entrySet()
                .removeIf(each ->
                        stoppedActors.contains(each.getKey()) || each.getValue().isBefore(Instant.now()));
        if (inDoubt.isEmpty()) {
            return planOf(held, view);
        }

        inDoubt.forEach((actor, deadline) -> notices.accept(
                "Checking whether " + actor + " is still at work, until " + deadline + " at the latest..."));
        Set<Kind> kinds =
                view.knows(Kind.BUDGET) ? Set.of(Kind.NODE, Kind.POD, Kind.BUDGET) : Set.of(Kind.NODE, Kind.POD);
        try (ActiveRun run =
                new ActiveRun(new LiveWorld(connection, kinds, Set.of(), Lister.DEFAULT_CHUNK_SIZE, null, null))) {
            run.drive((watched, seen, now) -> {
                DecisionBuilder decision = new DecisionBuilder(watched, seen, now);
                Map<String, Instant> latest = latestDeadlines(watched);
                inDoubt.entrySet()
                        .removeIf(each -> !each.getValue().equals(latest.get(each.getKey()))
                                || each.getValue().isBefore(now));
                inDoubt.values().forEach(deadline -> decision.wakeAt(deadline.plusMillis(1)));
                return inDoubt.isEmpty() ? decision.end(RunResult.DONE) : decision.build();
            });
        }
        return planOf(held, read());
    }

    private View read() {
        return new Lister(connection).read(Set.of(Kind.NODE, Kind.POD), Set.of(Kind.UPGRADE, Kind.BUDGET));
    }

    /** Read them before the Upgrades, or a machine of an upgrade that began in between would look abandoned. */
    public List<HeldMachine> heldMachines() {
        return ProviderRegistry.BUILT_IN.providers().stream()
                .flatMap(provider -> provider.heldMachines(connection).stream())
                .toList();
    }

    private RepairPlan planOf(List<HeldMachine> held, View view) {
        return new RepairPlan(view, held, stoppedActors, Instant.now());
    }

    private static Map<String, Instant> latestDeadlines(View view) {
        return Stream.concat(Expiry.bearers(view, any -> true).stream(), view.releasedPods().stream())
                .flatMap(object -> Stream.ofNullable(Expiry.of(object)))
                .collect(Collectors.toMap(
                        Expiry::actor,
                        Expiry::deadline,
                        BinaryOperator.maxBy(Comparator.naturalOrder()),
                        TreeMap::new));
    }

    /** Takes the Lease only if an unfinished upgrade has released pods. */
    public Result apply(RepairPlan agreed, Consumer<String> notices) {
        if (agreed.ofUpgrade.isEmpty()) {
            return new Result(settleAgreed(agreed, null), null);
        }
        try (DriverLease lease = UpgradeRunner.acquireLease(connection, notices)) {
            return new Result(settleAgreed(agreed, lease), null);
        } catch (LeaseHeld held) {
            return new Result(settleAgreed(agreed, null), held.holder());
        }
    }

    /** For a caller that has chosen the pods and the holds itself. It takes no Lease. */
    public RunResult settle(List<Pod> pods, List<ClusterObject> holds) {
        return run(pods, List.of(), holds, null);
    }

    /** For a caller that knows that no upgrade is unfinished. The marks go from the machines' nodes too. */
    public RunResult settle(List<HeldMachine> machines) {
        return run(List.of(), release(machines), List.of(), null);
    }

    /** Returns their nodes, which may have joined only now. */
    private List<Node> release(List<HeldMachine> machines) {
        List<Node> nodes = new ArrayList<>();
        try {
            for (HeldMachine machine : machines) {
                machine.settle()
                        .flatMap(name -> Machine.get(connection, name))
                        .map(Machine::node)
                        .ifPresent(nodes::add);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw ClusterError.interrupted();
        }
        return nodes;
    }

    /** Looks again, as an upgrade may have begun while the user was being asked, and changes only what was agreed to. */
    private RunResult settleAgreed(RepairPlan agreed, @Nullable DriverLease lease) {
        Set<String> uids = Stream.of(agreed.abandoned, agreed.ofUpgrade, agreed.marked, agreed.holds)
                .flatMap(List::stream)
                .map(ClusterObject::uid)
                .collect(Collectors.toSet());
        RepairPlan now = planOf(agreed.machines, read());
        List<Pod> pods = new ArrayList<>(now.abandoned);
        if (lease != null) {
            pods.addAll(now.ofUpgrade);
        }
        pods.removeIf(pod -> !uids.contains(pod.uid()));
        now.marked.removeIf(node -> !uids.contains(node.uid()));
        now.holds.removeIf(hold -> !uids.contains(hold.uid()));
        for (Node joined : release(now.machines)) {
            now.marked.removeIf(node -> node.uid().equals(joined.uid()));
            now.marked.add(joined);
        }
        return run(pods, now.marked, now.holds, lease);
    }

    private RunResult run(List<Pod> pods, List<Node> nodes, List<ClusterObject> holds, @Nullable DriverLease lease) {
        try (ActiveRun run = new ActiveRun(new LiveWorld(
                connection, RepairEngine.KINDS, Set.of(Kind.ROLLOUT), Lister.DEFAULT_CHUNK_SIZE, null, lease))) {
            running.accept(run);
            return run.drive(RepairEngine.of(pods, nodes, holds, readyTimeout));
        }
    }
}
