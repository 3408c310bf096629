package dev.replank.provider.gke;

import com.fasterxml.jackson.databind.JsonNode;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Version;
import dev.replank.kube.Machine;
import dev.replank.provider.ProviderContext;
import dev.replank.provider.UpgradeProgress;
import dev.replank.provider.support.PlatformFindings;
import dev.replank.rules.Finding;
import dev.replank.rules.VersionSkew;
import dev.replank.text.ShellCommand;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What GKE would refuse later, or do unasked, found before the control plane moves. */
final class GkePreflight {
    private final ProviderContext context;
    private final UpgradeSpec spec;
    private final GkeVersions versions;
    private final GkeCluster cluster;
    private final PlatformFindings found = new PlatformFindings();

    /** The green pools that the unfinished upgrade has begun to make. Neither they nor their blues are checked again. */
    private final Set<String> ownGreens;

    GkePreflight(ProviderContext context, GkeVersions versions) {
        this.context = context;
        this.spec = context.spec();
        this.versions = versions;
        this.cluster = versions.cluster();
        this.ownGreens = GkeCheckpoints.GREENS.all(context.cluster()).keySet();
    }

    List<Finding> findings() {
        if (spec.target().equals(UpgradeSpec.Target.NONE)) {
            return List.of();
        }
        Version to = spec.target().to();
        boolean upgradesControlPlane = VersionSkew.upgradesControlPlane(spec, cluster.master());
        Map<String, List<Machine>> outdated = outdatedPools();
        if (to != null && upgradesControlPlane) {
            checkControlPlane(to);
        } else if (to != null && !to.isNewerThan(cluster.master()) && !outdated.isEmpty()) {
            checkNodeVersion(to);
        }
        if (upgradesControlPlane || !outdated.isEmpty()) {
            checkCluster();
        }
        if (to != null && (!outdated.isEmpty() || (upgradesControlPlane && !to.sameMinor(cluster.master())))) {
            checkEmulation(to);
        }
        outdated.forEach(this::checkPool);
        for (GkePool pool : cluster.pools()) {
            if (to != null && covers(pool.name()) && isEmpty(pool) && !to.isSatisfiedBy(pool.version())) {
                found.warnOfRisk(
                        Ref.pool(pool.name()),
                        "It has no nodes, so it is left at " + pool.version() + ", which any that it gets will run.",
                        "Afterwards run: " + gcloudClusters("upgrade").with("--node-pool", pool.name()));
            }
        }
        return found.list();
    }

    private void checkCluster() {
        String status = cluster.json().path("status").asText();
        if (status.equals("RECONCILING")) {
            found.warnOfRisk(
                    Ref.PLATFORM,
                    "GKE is at work on the cluster, and runs one operation at a time. The upgrade will wait for it.",
                    "See " + gcloud("operations", "list") + ".");
        } else if (!status.equals("RUNNING")) {
            found.blockAsRisk(
                    Ref.PLATFORM,
                    "GKE says that the cluster is " + status + ".",
                    "See its conditions in " + gcloudClusters("describe") + ", and mend that first.");
        }
    }

    /** Only the user may end the emulation, as the control plane cannot be rolled back afterwards. */
    private void checkEmulation(Version to) {
        Version.read(cluster.json().path("currentEmulatedVersion").asText())
                .filter(emulated -> emulated.minor() < to.minor())
                .ifPresent(emulated -> found.block(
                        Ref.CONTROL_PLANE,
                        "It runs " + cluster.master() + " but still emulates " + emulated
                                + ". Until that ends, GKE takes no node past that minor version, and begins no other minor upgrade.",
                        "Wait for GKE to end it, or give up the chance to roll the control plane back with: "
                                + gcloudClusters("complete-control-plane-upgrade")));
    }

    private void checkControlPlane(Version to) {
        if (cluster.json().path("enableKubernetesAlpha").asBoolean()) {
            found.block(
                    Ref.CONTROL_PLANE, "It is an alpha cluster's, which GKE cannot upgrade.", "Make a new cluster.");
        } else if (versions.forMaster(to).isEmpty()) {
            blockAsNotOffered(to, "the control plane");
        }
        if (cluster.isZonal()) {
            found.warnOfRisk(
                    Ref.CONTROL_PLANE,
                    "The cluster is zonal, so its API is away for about ten minutes while it is upgraded. Pods keep running, but none is started or replaced.",
                    "Deploy nothing meanwhile.");
        }
        String behind = cluster.pools().stream()
                .filter(pool -> pool.version().major() == to.major()
                        && to.minor() - pool.version().minor() > GkeVersions.MAX_SKEW)
                .map(GkePool::name)
                .collect(Collectors.joining(", "));
        // For a longer jump, the plan gives the steps.
        if (!behind.isEmpty() && !VersionSkew.skipsMinor(to, cluster.master())) {
            found.blockAsRisk(
                    refOf(to),
                    "GKE keeps nodes within two minor versions of the control plane, and these pools would be further behind: "
                            + behind + ".",
                    "Upgrade them first, with --to " + cluster.master().majorMinor() + ".");
        }
    }

    private void checkNodeVersion(Version to) {
        Version master = cluster.master();
        if (to.hasPatch() && GkeVersions.ORDER.compare(to, master) > 0) {
            found.block(
                    refOf(to),
                    "Nodes would be newer than the control plane, which runs " + master
                            + ". replank does not move that for a new suffix alone.",
                    "First run: "
                            + gcloudClusters("upgrade").with("--master", "--cluster-version", GkeVersions.spell(to)));
        } else if (versions.forNodes(to).isEmpty()) {
            blockAsNotOffered(to, "nodes");
        }
    }

    private void checkPool(String name, List<Machine> nodes) {
        GkePool pool = cluster.pool(name).orElse(null);
        if (pool == null) {
            found.block(
                    Ref.pool(name),
                    "Nodes carry its label, but GKE has no such pool.",
                    "Delete those Nodes if their machines are gone, or name the other pools with --pool.");
            return;
        }
        // Once an upgrade has begun, the upgrade itself may have left the pool in this state.
        if ((pool.hasFailed() || pool.status().equals("STOPPING"))
                && context.cluster()
                        .progress()
                        .filter(UpgradeProgress::hasBegun)
                        .isEmpty()) {
            found.blockAsRisk(
                    new Ref("NodePool", "", name),
                    "GKE says that it is " + pool.condition() + ".",
                    "Mend that first, as new nodes may suffer from it too, or name the other pools with --pool.");
        }
        if (pool.hasSpecificReservation() && (spec.isBlueGreen() || pool.updateAddsMachines())) {
            found.warnOfRisk(
                    Ref.pool(name),
                    "Its machines come from a specific reservation, and the new ones need room there before the old ones go.",
                    "Enlarge the reservation first, or set the pool's maxSurge to 0 and use --strategy platform.");
        }
        if (spec.isBlueGreen()) {
            checkGreen(pool, nodes);
        } else {
            found.warnOfRisk(
                    Ref.pool(name),
                    "GKE's own update waits only so long for a node's PodDisruptionBudgets, an hour as a rule, and then removes its pods regardless.",
                    "Use --strategy blue-green, which halts instead.");
        }
    }

    private void checkGreen(GkePool blue, List<Machine> nodes) {
        String name = spec.green().nameBeside(blue.name());
        Ref green = Ref.pool(name);
        GkePool existing = cluster.pool(name).orElse(null);
        if (existing != null) {
            // A green pool that has nodes is adopted as it is.
            if (isEmpty(existing)) {
                found.block(green, "It exists already, and has no nodes.", "Delete it, or give --green another name.");
            }
            return;
        }
        if (!GkePool.isValidName(name)) {
            found.block(green, GkePool.NAME_RULE, "Give a shorter one: --pool " + blue.name() + " --green NAME");
        }
        JsonNode json = blue.json();
        Ref ref = Ref.pool(blue.name());
        if (Stream.of(json.at("/config/resourceLabels"), cluster.json().path("resourceLabels"))
                .anyMatch(labels -> labels.has("goog-terraform-provisioned"))) {
            found.warnOfTerraform(blue.name(), context);
        }
        if (Stream.of("/queuedProvisioning/enabled", "/config/flexStart")
                .anyMatch(field -> json.at(field).asBoolean())) {
            found.block(
                    ref,
                    "Only the autoscaler can make its nodes, so a copy cannot be given any.",
                    "Name the other pools with --pool, or use --strategy platform.");
        } else if (spec.target().to() == null
                && versions.forNodes(blue.version()).isEmpty()) {
            found.block(
                    ref,
                    "GKE no longer offers its version, " + blue.version() + ", for a new pool.",
                    "Give a version with --to.");
        }
        int size = new PoolCopy(blue, nodes).nodesPerZone() * blue.zones();
        if (size > nodes.size()) {
            found.warnOfRisk(
                    ref,
                    "Its zones differ in size, and GKE makes a pool with the same count in each. So " + name + " gets "
                            + size + " nodes, not " + nodes.size() + ".",
                    "Check that the project's quota allows that.");
        }
        if (blue.autoscales()) {
            found.warnOfRisk(
                    ref,
                    "It stops autoscaling once " + name
                            + " is made, which gets its limits. A rollback gives them back only after the pods have returned.",
                    "If " + name + " has grown by then, resize " + blue.name() + " before you roll back.");
        }
        checkPodRange(json.path("networkConfig"));
    }

    private void checkPodRange(JsonNode network) {
        String name = network.path("podRange").asText();
        Ref range = new Ref("PodRange", "", name.isEmpty() ? "default" : name);
        double used = network.path("podIpv4RangeUtilization").asDouble();
        if (!name.isEmpty() && !cluster.hasPodRange(name)) {
            // The API does not say who made a range.
            found.blockAsRisk(
                    range,
                    "It is a pool's own, and green would share it. If GKE made it with that pool, it may try to delete it with the pool too.",
                    "Accept this if you made the range yourself. Otherwise make green yourself, or use --strategy platform.");
        } else if (used > 0.5) {
            found.warnOfRisk(
                    range,
                    "It is " + Math.round(used * 100)
                            + "% used, and green's nodes need addresses from it beside blue's.",
                    "Take one pool at a time with --pool, or use --strategy platform.");
        }
    }

    /** The pools that have an outdated node, each with all its nodes. */
    private Map<String, List<Machine>> outdatedPools() {
        Version to = spec.target().to();
        Map<String, List<Machine>> pools = new TreeMap<>();
        for (Machine machine : context.machines()) {
            String pool = machine.label(GkeProvider.POOL_LABEL);
            if (covers(pool) && !machine.node().name().startsWith(GkeProvider.AUTOPILOT_PREFIX)) {
                pools.computeIfAbsent(pool, name -> new ArrayList<>()).add(machine);
            }
        }
        Predicate<Machine> current = machine ->
                (to == null || to.isSatisfiedBy(machine.node().kubelet())) && !context.takesAnyway(machine.node());
        pools.values().removeIf(nodes -> nodes.stream().allMatch(current));
        return pools;
    }

    private boolean covers(String pool) {
        return !cluster.isAutopilot()
                && context.coversWorkers(pool)
                && !ownGreens.contains(pool)
                && !ownGreens.contains(spec.green().nameBeside(pool));
    }

    private boolean isEmpty(GkePool pool) {
        return pool.among(context.machines()).isEmpty();
    }

    private void blockAsNotOffered(Version version, String use) {
        String message = "GKE does not offer it for " + use + ": it is not among " + versions.source() + ".";
        found.block(
                refOf(version),
                message,
                "Choose one that " + context.invocation().available() + " lists.");
    }

    private ShellCommand gcloudClusters(String verb) {
        return gcloud("clusters", verb, cluster.address().name());
    }

    private ShellCommand gcloud(String... words) {
        GkeCluster.Address address = cluster.address();
        return ShellCommand.of("gcloud", "container")
                .with(words)
                .with("--project", address.project(), "--location", address.location());
    }

    private static Ref refOf(Version version) {
        return new Ref("Version", "", version.toString());
    }
}
