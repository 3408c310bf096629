package dev.replank.provider.eks;

import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.DriftStatus;
import dev.replank.cluster.IntOrPercent;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Version;
import dev.replank.kube.Machine;
import dev.replank.provider.Inventory;
import dev.replank.provider.PlatformRecord;
import dev.replank.provider.ProviderContext;
import dev.replank.provider.support.PlatformFindings;
import dev.replank.rules.Finding;
import dev.replank.rules.disruption.Drainer;
import dev.replank.text.ShellCommand;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import software.amazon.awssdk.services.eks.model.Cluster;
import software.amazon.awssdk.services.eks.model.ClusterStatus;
import software.amazon.awssdk.services.eks.model.Nodegroup;
import software.amazon.awssdk.services.eks.model.NodegroupStatus;
import software.amazon.awssdk.services.eks.model.NodegroupUpdateConfig;
import software.amazon.awssdk.services.eks.model.NodegroupUpdateStrategies;

/** Takes one inventory: which nodes lack the image, and what stands in the spec's way. */
final class EksPreflight {
    private final ProviderContext context;
    private final EksApi cluster;
    private final NodeGroupTargets targets;
    private final boolean begun;
    private final Set<String> ownGreens;
    private final Map<String, List<Machine>> machines;
    private final Map<String, DriftStatus> drift = new HashMap<>();
    private final PlatformFindings found = new PlatformFindings();

    EksPreflight(ProviderContext context, EksApi cluster, NodeGroupTargets targets) {
        this.context = context;
        this.cluster = cluster;
        this.targets = targets;
        this.begun = context.cluster().note(PlatformRecord.PLATFORM).isPresent();
        this.ownGreens = EksCheckpoints.GREENS.all(context.cluster()).keySet();
        this.machines = context.machines().stream()
                .filter(machine -> !machine.label(EksProvider.GROUP_LABEL).isEmpty())
                .collect(Collectors.groupingBy(machine -> machine.label(EksProvider.GROUP_LABEL)));
    }

    Inventory take() throws InterruptedException {
        Cluster described = cluster.describe();
        List<Nodegroup> groups = cluster.groups();
        String minor = checkControlPlane(described, groups);
        GreenGroupChecks greens = new GreenGroupChecks(cluster, described, minor, targets, groups, found);
        List<Nodegroup> due = new ArrayList<>();
        for (Nodegroup group : groups) {
            if (!ownGreens.contains(group.nodegroupName()) && assessDrift(group)) {
                due.add(group);
                checkGroup(group, greens);
            }
        }
        long newGreens = due.stream()
                .map(group -> context.spec().green().nameBeside(group.nodegroupName()))
                .filter(green -> !ownGreens.contains(green) && machinesOf(green).isEmpty())
                .count();
        if (context.spec().isBlueGreen() && newGreens > 0) {
            greens.checkTogether((int) newGreens, context.spec().green().labels());
        }
        checkTemplates(due);
        checkSelfManagedNodes(groups);
        List<Inventory.Group> bounds = groups.stream().map(this::groupOf).toList();
        // Only one of each code is kept for an object, and that must be the gravest.
        List<Finding> findings = found.list().stream()
                .sorted(Comparator.comparing(Finding::severity))
                .toList();
        return new Inventory(cluster.title(), drift, bounds, findings);
    }

    /** EKS adds two nodes for each zone, or as many as it drains at a time if that is more, and drains as many again at the end. */
    private Inventory.Group groupOf(Nodegroup group) {
        List<Machine> own = machinesOf(group.nodegroupName());
        int zones = (int) Math.max(
                1, own.stream().map(machine -> machine.node().zone()).distinct().count());
        Drainer.Pace usual = EksProvider.DRAINER.pace();
        NodegroupUpdateConfig config = updateConfigOf(group);
        IntOrPercent unavailable = config.maxUnavailablePercentage() != null
                ? new IntOrPercent(config.maxUnavailablePercentage(), true)
                : config.maxUnavailable() != null ? IntOrPercent.of(config.maxUnavailable()) : usual.unavailable();
        int surge = isMinimal(group)
                ? 0
                : Math.max(usual.surge().value(), (unavailable.roundedUp(own.size()) + zones - 1) / zones);
        Drainer drainer =
                EksProvider.DRAINER.with(new Drainer.Pace(IntOrPercent.of(surge), unavailable, usual.pause()));
        // Its subnets may be in more zones than its nodes are.
        int added = surge * Math.max(zones, group.subnets().size());
        var sizes = group.scalingConfig();
        return new Inventory.Group(group.nodegroupName(), sizes.minSize(), sizes.maxSize())
                .updatedBy(drainer, own.size() + added);
    }

    private static NodegroupUpdateConfig updateConfigOf(Nodegroup group) {
        return group.updateConfig() != null
                ? group.updateConfig()
                : NodegroupUpdateConfig.builder().build();
    }

    private static boolean isMinimal(Nodegroup group) {
        return updateConfigOf(group).updateStrategy() == NodegroupUpdateStrategies.MINIMAL;
    }

    private void checkSurge(Nodegroup group) {
        if (isMinimal(group)) {
            NodegroupUpdateConfig config = updateConfigOf(group);
            String pace = config.maxUnavailablePercentage() != null
                    ? "maxUnavailablePercentage=" + config.maxUnavailablePercentage()
                    : "maxUnavailable=" + Objects.requireNonNullElse(config.maxUnavailable(), 1);
            found.blockAsRisk(
                    new Ref("UpdateConfig", "", group.nodegroupName()),
                    "Its strategy is MINIMAL, with " + pace
                            + ", so EKS ends old nodes before it starts new ones, and replacements may have no room.",
                    "Have EKS add nodes first: "
                            + cluster.groupCommand(
                                    "update-nodegroup-config",
                                    group,
                                    "--update-config",
                                    pace + ",updateStrategy=DEFAULT"));
        }
    }

    /** The version that it will have when the nodes' time comes. */
    private String checkControlPlane(Cluster described, List<Nodegroup> groups) throws InterruptedException {
        Version to = targets.to();
        if (described.status() != ClusterStatus.ACTIVE && described.status() != ClusterStatus.UPDATING) {
            found.block(
                    Ref.PLATFORM,
                    "EKS says that the cluster is " + described.statusAsString() + ".",
                    "Wait until it is ACTIVE.");
        }
        if (to != null && context.spec().target().addons() && !to.isNewerThan(Version.parse(described.version()))) {
            checkAddOnsAlone(described.version(), to);
        }
        if (to == null
                || !to.isNewerThan(Version.parse(described.version()))
                || context.spec().scope().only() == UpgradeSpec.Part.NODES) {
            return described.version();
        }
        if (new ControlPlaneChecks(cluster)
                .checkStep(described.version(), to.majorMinor(), context.invocation(), found)) {
            AddOnChecks addOns = new AddOnChecks(cluster, described.version(), to.majorMinor(), found);
            if (context.spec().target().addons()) {
                addOns.planUpdates(begun);
            } else {
                addOns.checkSupport();
            }
            new UpgradeInsights(cluster, found).check(to.majorMinor(), begun);
        }
        groups.forEach(group -> checkLag(group, described.version()));
        return to.majorMinor();
    }

    private void checkAddOnsAlone(String running, Version to) throws InterruptedException {
        if (running.equals(to.majorMinor())) {
            new AddOnChecks(cluster, running, running, found).planUpdates(begun);
        } else {
            found.block(
                    Ref.PLATFORM,
                    "Add-ons follow the control plane, which runs " + running + " and not " + to.majorMinor() + ".",
                    "Use --to " + running + ", or leave out --addons.");
        }
    }

    /** UpdateClusterVersion's reference asks this of every group, but the user guide allows three minor versions. A refusal changes nothing. */
    private void checkLag(Nodegroup group, String running) {
        String name = group.nodegroupName();
        if (running.equals(group.version())) {
            return;
        }
        String command = machinesOf(name).isEmpty()
                ? updateCommand(group)
                : context.invocation().onPlatform("upgrade", "--to", running, "--pool", name)
                        + (NodeGroupTargets.hasCustomAmi(group) ? " --image ami-…" : "");
        found.warnOfRisk(
                new Ref("NodeGroup", "", name),
                "EKS has it at " + group.version()
                        + ", and may refuse to move the control plane until every group is at " + running + ".",
                "If it does, update the group first: " + command);
    }

    private String updateCommand(Nodegroup group) {
        ShellCommand command = cluster.groupCommand("update-nodegroup-version", group);
        return NodeGroupTargets.hasCustomAmi(group) && group.launchTemplate() != null
                ? command.with(
                                "--launch-template",
                                "id=" + group.launchTemplate().id() + ",version=N")
                        + " (N is a version that names the new AMI)"
                : command.toString();
    }

    /** Notes which of the group's nodes have drifted, and says whether the spec has work there. */
    private boolean assessDrift(Nodegroup group) throws InterruptedException {
        String name = group.nodegroupName();
        List<Machine> own = machinesOf(name);
        boolean covered = context.coversWorkers(name);
        if (!covered && !isGreenOfCovered(name)) {
            return false;
        }
        boolean leaving = group.status() == NodegroupStatus.DELETING;
        if (own.isEmpty()
                && covered
                && !leaving
                && !(targets.minorOf(group).equals(group.version()) && targets.areMetBy(group, own))) {
            found.warn(
                    Ref.pool(name),
                    "It has no nodes, so it stays at " + group.releaseVersion()
                            + ", and so will any that it starts later.",
                    "Update it afterwards: " + updateCommand(group));
        }
        boolean due = false;
        for (Machine machine : own) {
            boolean lacksImage = targets.lacksImage(machine, group);
            if (lacksImage) {
                drift.put(machine.node().uid(), DriftStatus.DRIFTED);
            }
            due |= lacksImage || isDueAnyway(machine);
        }
        return covered && due;
    }

    private void checkGroup(Nodegroup group, GreenGroupChecks greens) throws InterruptedException {
        String name = group.nodegroupName();
        new ImageChecks(targets, group, machinesOf(name)).check().ifPresent(found::add);
        // Once an upgrade has begun, a group's state may be its doing.
        if (!begun) {
            checkState(group);
        }
        if (context.spec().rollingUpdate().strategy() == Strategy.PLATFORM) {
            checkSurge(group);
            new ImageChecks(targets, group, machinesOf(name))
                    .checkOwnUpdate(greens.minor())
                    .ifPresent(found::add);
        }
        String green = context.spec().green().nameBeside(name);
        if (context.spec().isBlueGreen() && !ownGreens.contains(green)) {
            if (machinesOf(green).isEmpty()) {
                greens.checkNew(group, green);
                if (greens.looksMadeByTerraform(group)) {
                    found.warnOfTerraform(name, context);
                }
            } else {
                greens.checkAdopted(group, green);
            }
        }
    }

    private void checkState(Nodegroup group) {
        Ref pool = Ref.pool(group.nodegroupName());
        NodegroupStatus status = group.status();
        if (status == NodegroupStatus.DEGRADED) {
            found.blockAsRisk(
                    pool,
                    "EKS says that it is DEGRADED: " + EksApi.issuesOf(group) + ".",
                    "Mend that first, as new nodes may suffer from it too.");
        } else if (status != NodegroupStatus.ACTIVE
                && (status != NodegroupStatus.UPDATING || context.spec().isBlueGreen())) {
            found.block(
                    pool,
                    "EKS says that it is " + group.statusAsString() + ".",
                    "Wait until it is ACTIVE, or name the other groups with --pool.");
        }
    }

    private void checkTemplates(List<Nodegroup> due) {
        long templates = due.stream()
                .filter(group -> group.launchTemplate() != null)
                .map(group -> group.launchTemplate().id())
                .distinct()
                .count();
        if (targets.image().form() == EksImage.Form.TEMPLATE && templates > 1) {
            found.block(
                    Ref.PLATFORM,
                    "The groups have different launch templates, so version "
                            + targets.image().value() + " is a different thing for each.",
                    "Take them one at a time, with --pool.");
        }
    }

    /** Self-managed nodes are sometimes given EKS's label. */
    private void checkSelfManagedNodes(List<Nodegroup> groups) {
        Set<String> known = groups.stream().map(Nodegroup::nodegroupName).collect(Collectors.toSet());
        machines.forEach((name, own) -> {
            if (!begun
                    && !known.contains(name)
                    && context.coversWorkers(name)
                    && own.stream().anyMatch(this::isDueAnyway)) {
                found.block(
                        Ref.pool(name),
                        "Its nodes have EKS's label, but " + cluster.title()
                                + " has no managed node group of this name.",
                        "Name the other groups with --pool.");
            }
        });
    }

    /** A green that is adopted must have the image too. */
    private boolean isGreenOfCovered(String name) {
        return context.spec().isBlueGreen()
                && context.spec().scope().pools().stream()
                        .anyMatch(blue -> context.coversWorkers(blue)
                                && context.spec().green().nameBeside(blue).equals(name));
    }

    private boolean isDueAnyway(Machine machine) {
        return targets.isBehind(machine) || context.takesAnyway(machine.node());
    }

    private List<Machine> machinesOf(String group) {
        return machines.getOrDefault(group, List.of());
    }
}
