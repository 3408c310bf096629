package dev.replank.provider.anthos;

import dev.replank.api.BlueGreenSpec;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Node;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Version;
import dev.replank.kube.Machine;
import dev.replank.provider.ProviderContext;
import dev.replank.provider.ProviderError;
import dev.replank.provider.support.PlatformFindings;
import dev.replank.rules.Finding;
import dev.replank.rules.VersionSkew;
import dev.replank.rules.disruption.Drainer;
import dev.replank.text.Durations;
import dev.replank.text.ShellCommand;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** What would go wrong with an upgrade that has not begun, found before the control plane moves for good. */
final class AnthosPreflight {
    private final AnthosDiscovery discovery;
    private final ClusterResource cluster;
    private final Bmctl bmctl;
    private final ProviderContext context;
    private final UpgradeSpec spec;
    private final Version server;
    private final PlatformFindings findings = new PlatformFindings();

    /** The version is the one that the cluster's API server reports. */
    AnthosPreflight(AnthosDiscovery discovery, Bmctl bmctl, ProviderContext context, Version server) {
        this.discovery = discovery;
        this.cluster = discovery.cluster();
        this.bmctl = bmctl;
        this.context = context;
        this.spec = context.spec();
        this.server = server;
    }

    List<Finding> findings() throws InterruptedException {
        Version to = spec.target().to();
        boolean controlPlane =
                to != null && to.isNewerThan(server) && spec.scope().only() != UpgradeSpec.Part.NODES;
        Map<String, List<Machine>> outdated = context.machines().stream()
                .filter(this::isOutdatedWorker)
                .collect(Collectors.groupingBy(AnthosPreflight::poolOf, TreeMap::new, Collectors.toList()));
        if (!controlPlane && outdated.isEmpty()) {
            return List.of();
        }
        checkAtRest();
        outdated.forEach(this::checkPool);
        if (spec.isBlueGreen()) {
            checkGreen(outdated.keySet());
        } else {
            outdated.keySet().forEach(name -> discovery.pool(name).ifPresent(this::checkConcurrency));
        }
        // For a longer jump the plan gives the steps, each of which has its own bmctl.
        if (to != null && !VersionSkew.skipsMinor(to, server) && (controlPlane || !spec.isBlueGreen())) {
            checkBmctl(to, controlPlane, outdated.keySet());
            Drainer drainer = cluster.drainer(to);
            findings.warnOfRisk(
                    cluster.ref("Drain"),
                    "Anthos drains the nodes that it upgrades itself, "
                            + (drainer.has(Drainer.Trait.SKIPS_EVICTION)
                                    ? "by a taint that removes all their pods at once, budgets or not."
                                    : "and goes on after "
                                            + Durations.format(Objects.requireNonNull(
                                                    drainer.patience().limit()))
                                            + " whatever pods are left, budgets or not."),
                    controlPlane && spec.isBlueGreen()
                            ? "Keep workloads off the nodes of the control plane and the load balancer."
                            : "Use --strategy blue-green for workloads that may take longer to move.");
        }
        return findings.list();
    }

    private boolean isOutdatedWorker(Machine machine) {
        UpgradeSpec.Scope scope = spec.scope();
        Version to = spec.target().to();
        Node node = machine.node();
        boolean inScope = scope.only().covers(node)
                && (scope.pools().isEmpty() || scope.pools().contains(poolOf(machine)));
        boolean outdated = context.takesAnyway(node) || (to != null && !to.isSatisfiedBy(node.kubelet()));
        return !node.isControlPlane() && inScope && outdated;
    }

    private void checkAtRest() {
        Ref ref = cluster.ref("Cluster");
        String state = " (" + cluster.trouble() + ").";
        if (!cluster.isAskedFor(cluster.running()) || cluster.isStalled()) {
            String fix = "Let that end, or finish it with bmctl upgrade cluster.";
            findings.block(ref, "Anthos has not finished an earlier change to it" + state, fix);
        } else if (!cluster.isAtRest()) {
            findings.warn(ref, "Anthos is reconciling it" + state, "The upgrade will wait for that to end.");
        }
    }

    private void checkPool(String name, List<Machine> nodes) {
        NodePool pool =
                discovery.pool(name).filter(each -> each.belongsTo(cluster)).orElse(null);
        Version running = nodes.get(0).node().kubelet().withoutSuffix();
        Version wanted = Objects.requireNonNullElse(spec.target().to(), running);
        boolean balances = nodes.stream().map(Machine::node).anyMatch(new AnthosProvider()::carriesLoadBalancer);
        if (pool == null || !nodes.stream().allMatch(node -> ClusterResource.isAmong(node, pool.addresses()))) {
            findings.block(
                    Ref.pool(name),
                    "The admin cluster has no NodePool of this name with the addresses of its nodes.",
                    "Delete the Nodes that are left over, or name other pools with --pool.");
        } else if (spec.isBlueGreen() && (!pool.isWorkerOf(cluster) || balances)) {
            findings.block(
                    Ref.pool(name),
                    "It carries the load balancer, which is part of the Cluster resource, so replank cannot make a green pool for it.",
                    "Anthos upgrades it in place with the control plane: run --only control-plane first, or use --strategy platform.");
        } else if (!wanted.isNewerThan(server) && !wanted.withoutSuffix().isSatisfiedBy(server)) {
            findings.block(
                    Ref.pool(name),
                    "Anthos takes a pool only to the cluster's own version, " + server + ", and not to " + wanted + ".",
                    "Use --to " + server.majorMinor() + ".");
        }
    }

    private void checkConcurrency(NodePool pool) {
        if (pool.concurrentNodes() > 1) {
            findings.blockAsRisk(
                    Ref.pool(pool.name()),
                    "Anthos upgrades " + pool.concurrentNodes()
                            + " of its nodes at once, and a parallel upgrade does not honour disruption budgets.",
                    "Set its spec.upgradeStrategy.parallelUpgrade.concurrentNodes to 1, or use --strategy blue-green.");
        }
    }

    private void checkGreen(Set<String> outdatedPools) {
        BlueGreenSpec green = spec.green();
        List<String> blues = outdatedPools.stream()
                .filter(blue -> discovery.worker(blue).isPresent())
                .toList();
        for (String blue : blues) {
            String name = green.nameBeside(blue);
            boolean adopted =
                    context.machines().stream().map(AnthosPreflight::poolOf).anyMatch(name::equals);
            if (!SafeNames.isValid(name) || (!adopted && discovery.pool(name).isPresent())) {
                findings.block(
                        new Ref("NodePool", "", name),
                        SafeNames.isValid(name) ? "It exists, but has no nodes." : "Anthos allows no such name.",
                        "Name blue with --pool, and give --green another name.");
            } else if (!adopted
                    && discovery.pool(blue).filter(NodePool::usesK8sIp).isPresent()) {
                findings.block(
                        new Ref("NodePool", cluster.namespace(), name),
                        "The nodes of " + blue + " have a k8sIP, and --green-address cannot give green's theirs.",
                        "Run --only control-plane, then make this NodePool by hand. replank adopts it once it has nodes.");
            }
        }
        try {
            List<String> idle = new ArrayList<>(green.addresses());
            SpareMachines.assign(discovery, blues, green).values().forEach(idle::removeAll);
            if (!idle.isEmpty()) {
                String message =
                        "No new pool will get " + String.join(", ", idle) + ", as green is made as large as blue.";
                findings.warn(cluster.ref("Spares"), message, "Leave out what is not needed.");
            }
        } catch (ProviderError error) {
            findings.block(
                    cluster.ref("Spares"),
                    error.reason(),
                    "Give spare machines that no pool uses with --green-address, one for each node, or use --strategy platform to upgrade in place.");
        }
    }

    /** Whether the bmctl on the PATH can take the pools to the version, and the control plane if that moves too. */
    private void checkBmctl(Version to, boolean controlPlane, Set<String> outdatedPools) throws InterruptedException {
        Ref ref = cluster.ref("Bmctl");
        AnthosRelease running = cluster.running();
        String needed = controlPlane ? "a release with Kubernetes " + to : "release " + running;
        String fix = "Put the bmctl of " + needed + " first on the PATH.";
        AnthosRelease release;
        try {
            release = bmctl.release();
        } catch (ProviderError error) {
            findings.block(ref, error.reason(), fix);
            return;
        }
        if (!release.carries(to)) {
            String carried = release.kubernetes()
                    .map(version -> "Kubernetes " + version)
                    .orElse("a Kubernetes that replank does not know");
            findings.block(ref, "bmctl " + release + " carries " + carried + ", not " + to + ".", fix);
        } else if (controlPlane ? !running.isOlderThan(release) : !running.equals(release)) {
            findings.block(ref, "bmctl is " + release + ", and the cluster runs " + running + ".", fix);
        } else {
            checkFile(release, controlPlane, outdatedPools);
            if (controlPlane) {
                discovery.adminBehind(release).ifPresent(admin -> blockOnAdmin(admin, to, release));
                checkControlPlane(to, release);
                checkUserClusters(release);
            }
        }
    }

    private void checkFile(AnthosRelease release, boolean controlPlane, Set<String> outdatedPools) {
        // A pool that is half upgraded cannot be held back, so it has to move first and alone.
        List<NodePool> halves =
                discovery.workers().stream().filter(NodePool::isHalfUpgraded).toList();
        String first = halves.isEmpty() ? "" : halves.get(0).name();
        if (controlPlane && !halves.isEmpty()) {
            // checkControlPlane reports these pools.
            return;
        }
        if (halves.size() > 1 || (halves.size() == 1 && !Set.of(first).containsAll(outdatedPools))) {
            String message = "Its nodes run more than one release, so it cannot be held back while another pool moves.";
            String how = halves.size() > 1 ? "bmctl upgrade cluster." : "--pool " + first + ".";
            halves.forEach(pool -> findings.block(pool.ref(), message, "Finish it first, with " + how));
            return;
        }
        Ref ref = cluster.ref("Workspace");
        Path path = bmctl.file();
        try {
            discovery.prepare(ClusterFile.read(path), release, first);
            if (!Files.isWritable(path) || !Files.isWritable(path.resolveSibling(""))) {
                findings.block(
                        ref, path + " or its folder cannot be written.", "Run replank as the user who runs bmctl.");
            }
        } catch (ProviderError error) {
            String fix =
                    "bmctl upgrades the cluster to what that file says. Bring it up to date, or check --workspace.";
            findings.block(ref, error.reason(), fix);
        }
    }

    private void checkControlPlane(Version to, AnthosRelease release) throws InterruptedException {
        BmctlBackup backup = new BmctlBackup(discovery, bmctl, release);
        if (backup.program().isEmpty()) {
            findings.add(backup.noBackup());
        }
        for (NodePool pool : discovery.workers()) {
            if (pool.isHalfUpgraded() || !release.tolerates(pool.heldAt(cluster))) {
                ShellCommand command = context.invocation().onPlatform("upgrade", "--to", server.majorMinor());
                String message = "Its nodes run " + pool.releases() + ", where a cluster at " + release
                        + " cannot hold them back.";
                findings.block(pool.ref(), message, "Bring it up to date first: " + command);
            } else if (!release.canHoldPools()) {
                findings.blockAsRisk(
                        pool.ref(),
                        "Releases before 1.16 may not hold a pool back, and then Anthos upgrades it in place with the control plane.",
                        "Use --strategy platform, and accept this.");
            }
        }
        if (to.hasPatch()) {
            String message = "bmctl does not say which patch of Kubernetes " + release + " carries. If it is not " + to
                    + ", the run halts after the control plane has moved.";
            String or = to.sameMinor(server) ? "." : ", or use --to " + to.majorMinor() + ".";
            findings.blockAsRisk(cluster.ref("Bmctl"), message, "Look it up in the release notes and accept this" + or);
        }
    }

    private void checkUserClusters(AnthosRelease release) {
        for (ClusterResource user : discovery.clusters()) {
            if (cluster.managesOthers() && !user.managesItself()) {
                user.installed()
                        .filter(running -> !release.tolerates(running))
                        .ifPresent(running -> findings.block(
                                user.ref("UserCluster"),
                                "It runs " + running + ", which is too old for an admin cluster at " + release
                                        + " to manage.",
                                "Upgrade it first, with the bmctl of " + cluster.running()
                                        + " or an earlier release."));
            }
        }
    }

    private void blockOnAdmin(ClusterResource admin, Version to, AnthosRelease release) {
        String kubeconfig = bmctl.adminKubeconfig().toString();
        boolean needsPatch = admin.running().carries(to) && !to.hasPatch();
        String version = needsPatch ? to.majorMinor() + ".PATCH" : to.toString().substring(1);
        ShellCommand command = ShellCommand.of("replank", "upgrade", "--to", version, "--only", "control-plane")
                .with("--kubeconfig", kubeconfig, "--admin-kubeconfig", kubeconfig)
                .with("--cluster-name", SafeNames.checked(admin.name()))
                .with("--workspace", bmctl.workspace().folder().toString());
        String patch = needsPatch ? ", with the Kubernetes patch that the release notes give" : "";
        findings.block(
                admin.ref("AdminCluster"),
                "It runs " + admin.running() + ", and must reach " + release + " before the clusters that it manages.",
                "Upgrade it first" + patch + ":\n" + command);
    }

    private static String poolOf(Machine machine) {
        return machine.label(AnthosProvider.POOL_LABEL);
    }
}
