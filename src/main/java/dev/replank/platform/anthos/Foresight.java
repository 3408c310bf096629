package dev.replank.platform.anthos;

import dev.replank.kube.Machine;
import dev.replank.model.Code;
import dev.replank.model.Finding;
import dev.replank.model.Green;
import dev.replank.model.Invocation;
import dev.replank.model.Ref;
import dev.replank.model.Request;
import dev.replank.model.Version;
import dev.replank.platform.cloud.CloudError;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** What would go wrong with a request that has not begun, found before the control plane moves, as that cannot be undone. */
final class Foresight {
    private final Fleet fleet;
    private final Invocation invocation;
    private final ClusterResource cluster;
    private final Bmctl bmctl;
    private final Request request;
    private final List<Machine> machines;
    private final Version server;
    private final List<Finding> found = new ArrayList<>();

    /** The version is the one that the cluster's API server reports. */
    Foresight(
            Fleet fleet, Bmctl bmctl, Request request, List<Machine> machines, Version server, Invocation invocation) {
        this.fleet = fleet;
        this.invocation = invocation;
        this.cluster = fleet.cluster();
        this.bmctl = bmctl;
        this.request = request;
        this.machines = machines;
        this.server = server;
    }

    List<Finding> findings() throws InterruptedException {
        Version to = request.target().to();
        boolean lifts = to != null && to.isNewerThan(server) && request.scope().only() != Request.Part.NODES;
        Map<String, List<Machine>> outdated = outdated();
        if (!lifts && outdated.isEmpty()) {
            return List.of();
        }
        checkRest();
        outdated.forEach(this::checkPool);
        if (request.isBlueGreen()) {
            checkGreen(outdated);
        } else {
            outdated.keySet().forEach(name -> fleet.pool(name).ifPresent(this::checkPace));
        }
        if (to != null && (lifts || !request.isBlueGreen())) {
            found.addAll(new BmctlFit(fleet, bmctl, outdated.keySet(), server, invocation).findings(to, lifts));
            found.add(Finding.warning(
                    Code.PLATFORM_RISK,
                    ref("Drain"),
                    "Anthos drains the nodes that it upgrades itself, and goes on after 20 minutes whatever pods are left, budgets or not.",
                    lifts && request.isBlueGreen()
                            ? "Keep workloads off the nodes of the control plane and the load balancer."
                            : "Use --strategy blue-green for workloads that may take longer to move."));
        }
        return List.copyOf(found);
    }

    private Map<String, List<Machine>> outdated() {
        Request.Scope scope = request.scope();
        Version to = request.target().to();
        return machines.stream()
                .filter(machine ->
                        !machine.node().isControlPlane() && scope.only().covers(machine.node()))
                .filter(machine -> scope.pools().isEmpty() || scope.pools().contains(machine.label(Anthos.POOL_LABEL)))
                .filter(machine -> request.target().replaceAll()
                        || (to != null && !to.isSatisfiedBy(machine.node().kubelet())))
                .collect(Collectors.groupingBy(
                        machine -> machine.label(Anthos.POOL_LABEL), TreeMap::new, Collectors.toList()));
    }

    private void checkRest() {
        if (!cluster.isAskedFor(cluster.running()) || cluster.isStalled()) {
            block(
                    ref("Cluster"),
                    "Anthos has not finished an earlier change to it (" + cluster.trouble() + ").",
                    "Let that end, or finish it with bmctl upgrade cluster.");
        } else if (!cluster.isAtRest()) {
            found.add(Finding.warning(
                    Code.PLATFORM,
                    ref("Cluster"),
                    "Anthos is reconciling it (" + cluster.trouble() + ").",
                    "The upgrade will wait for that to end."));
        }
    }

    private void checkPool(String name, List<Machine> nodes) {
        NodePool pool = fleet.pool(name).filter(each -> each.belongsTo(cluster)).orElse(null);
        Version wanted = Objects.requireNonNullElse(
                request.target().to(), nodes.get(0).node().kubelet().withoutSuffix());
        if (pool == null || !nodes.stream().allMatch(node -> ClusterResource.isAmong(node, pool.addresses()))) {
            block(
                    Ref.pool(name),
                    "The admin cluster has no NodePool of this name with the addresses of its nodes.",
                    "Delete the Nodes that are left over, or name other pools with --pool.");
        } else if (request.isBlueGreen()
                && (!pool.isWorkerOf(cluster)
                        || nodes.stream()
                                .anyMatch(node ->
                                        node.label(Anthos.LOAD_BALANCER_LABEL).equals("true")))) {
            block(
                    Ref.pool(name),
                    "It carries the load balancer, which is part of the Cluster resource, so replank cannot make a green pool for it.",
                    "Anthos upgrades it in place with the control plane: run --only control-plane first, or use --strategy platform.");
        } else if (!wanted.isNewerThan(server) && !wanted.withoutSuffix().isSatisfiedBy(server)) {
            block(
                    Ref.pool(name),
                    "Anthos takes a pool only to the cluster's own version, " + server + ", and not to " + wanted + ".",
                    "Use --to " + server.majorMinor() + ".");
        }
    }

    private void checkPace(NodePool pool) {
        if (pool.concurrentNodes() > 1) {
            found.add(
                    Finding.blocker(
                            Code.PLATFORM_RISK,
                            Ref.pool(pool.name()),
                            "Anthos upgrades " + pool.concurrentNodes()
                                    + " of its nodes at once, and a parallel upgrade does not honour disruption budgets.",
                            "Set its spec.upgradeStrategy.parallelUpgrade.concurrentNodes to 1, or use --strategy blue-green."));
        }
    }

    private void checkGreen(Map<String, List<Machine>> outdated) {
        Green green = request.green();
        List<String> blues = outdated.keySet().stream()
                .filter(blue -> fleet.pool(blue)
                        .filter(pool -> pool.isWorkerOf(cluster))
                        .isPresent())
                .toList();
        for (String blue : blues) {
            String name = green.nameBeside(blue);
            boolean adopted = machines.stream()
                    .anyMatch(machine -> machine.label(Anthos.POOL_LABEL).equals(name));
            if (!Names.isValid(name) || (!adopted && fleet.pool(name).isPresent())) {
                block(
                        new Ref("NodePool", "", name),
                        Names.isValid(name) ? "It exists, but has no nodes." : "Anthos allows no such name.",
                        "Name blue with --pool, and give --green another name.");
            } else if (!adopted && fleet.pool(blue).filter(NodePool::usesK8sIp).isPresent()) {
                block(
                        new Ref("NodePool", cluster.namespace(), name),
                        "The nodes of " + blue + " have a k8sIP, and --green-address cannot give green's theirs.",
                        "Run --only control-plane, then make this NodePool by hand. replank adopts it once it has nodes.");
            }
        }
        try {
            List<String> idle = new ArrayList<>(green.addresses());
            Spares.deal(fleet, blues, green).values().forEach(idle::removeAll);
            if (!idle.isEmpty()) {
                found.add(Finding.warning(
                        Code.PLATFORM,
                        ref("Spares"),
                        "No new pool will get " + String.join(", ", idle) + ", as green is made as large as blue.",
                        "Leave out what is not needed."));
            }
        } catch (CloudError error) {
            block(
                    ref("Spares"),
                    error.reason(),
                    "Give spare machines that no pool uses with --green-address, one for each node, or use --strategy platform to upgrade in place.");
        }
    }

    private Ref ref(String kind) {
        return new Ref(kind, "", cluster.name());
    }

    private void block(Ref object, String message, String fix) {
        found.add(Finding.blocker(Code.PLATFORM, object, message, fix));
    }
}
