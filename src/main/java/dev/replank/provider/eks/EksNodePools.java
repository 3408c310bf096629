package dev.replank.provider.eks;

import dev.replank.engine.Call;
import dev.replank.kube.Machine;
import dev.replank.provider.CallDeadline;
import dev.replank.provider.ProviderContext;
import dev.replank.provider.ProviderError;
import dev.replank.provider.eks.EksCheckpoints.GreenGroup;
import dev.replank.provider.eks.EksCheckpoints.Reference;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.eks.model.CreateNodegroupRequest;
import software.amazon.awssdk.services.eks.model.LaunchTemplateSpecification;
import software.amazon.awssdk.services.eks.model.Nodegroup;
import software.amazon.awssdk.services.eks.model.NodegroupStatus;
import software.amazon.awssdk.services.eks.model.Update;
import software.amazon.awssdk.services.eks.model.UpdateNodegroupConfigRequest;

/**
 * Makes and removes the node groups of a blue-green upgrade. A green group carries the id of the call that made it, and
 * its minimum is its whole size until the upgrade ends, so that no autoscaler shrinks it while it is empty.
 */
record EksNodePools(ProviderContext context, EksApi cluster, NodeGroupTargets targets) {
    static final String MADE_BY = "replank.dev/made-by";

    int add(Call.AddPool call, CallDeadline deadline) throws InterruptedException {
        String name = call.pool();
        Optional<Nodegroup> there = cluster.findGroup(name);
        if (there.isPresent() && !isMadeBy(call, there.get())) {
            throw ProviderError.terminal("a node group " + name
                    + " exists, which this upgrade did not make. Roll back, and give --green another name");
        }
        String failed = EksCheckpoints.FAILED_GROUPS
                .get(context.cluster(), name)
                .map(Reference::id)
                .orElse("");
        boolean broken = there.filter(
                        group -> group.nodegroupArn().equals(failed) && group.status() != NodegroupStatus.ACTIVE)
                .isPresent();
        if (broken && !machinesOf(name).isEmpty()) {
            throw ProviderError.terminal(
                    "node group " + name
                            + " failed, but some of its nodes joined and may have pods. Roll back, which drains and removes it");
        }
        if (broken) {
            delete(there.get(), deadline);
        }
        if (broken || there.isEmpty()) {
            create(call, AwsClients.token(call.id() + failed));
        }
        Nodegroup green = made(name, deadline);
        if (green.status() != NodegroupStatus.ACTIVE && green.status() != NodegroupStatus.UPDATING) {
            if (green.status() == NodegroupStatus.CREATE_FAILED) {
                EksCheckpoints.FAILED_GROUPS.put(context.cluster(), name, new Reference(green.nodegroupArn()));
            }
            throw ProviderError.terminal("EKS says that node group " + name + " is " + green.statusAsString() + ": "
                    + EksApi.issuesOf(green));
        }
        return green.scalingConfig().minSize();
    }

    void remove(Call.RemovePool call, CallDeadline deadline) throws InterruptedException {
        String name = call.pool();
        Nodegroup group = cluster.findGroup(name).orElse(null);
        if (group == null) {
            return;
        }
        if (!call.origin().isEmpty() && !isMadeBy(call, group)) {
            // Told that it has gone, the engine would delete its Nodes.
            if (!machinesOf(name).isEmpty()) {
                throw ProviderError.terminal(
                        "node group " + name
                                + " was not made by this upgrade, so it is not removed. Delete it yourself, and roll back again");
            }
            context.tell().accept("Node group " + name + " was not made by this upgrade, and is left as it is.");
            return;
        }
        if (group.status() == NodegroupStatus.CREATING) {
            made(name, deadline);
            throw ProviderError.stale("node group " + name + " was still being made");
        }
        delete(group, deadline);
    }

    /** Only the minimum is sent, so no machine ends. */
    void restore(Call call, CallDeadline deadline) throws InterruptedException {
        for (var green : EksCheckpoints.GREENS.all(context.cluster()).entrySet()) {
            String name = green.getKey();
            int minimum = green.getValue().minimum();
            if (isHeldAbove(name, minimum)) {
                new EksUpdates(cluster, context, name, null, call.id() + "-" + name, deadline)
                        .run(token -> isHeldAbove(name, minimum) ? setMinimum(name, minimum, token) : null);
            }
        }
    }

    private Update setMinimum(String name, int minimum, String token) throws InterruptedException {
        var request = UpdateNodegroupConfigRequest.builder()
                .clusterName(cluster.name())
                .nodegroupName(name)
                .clientRequestToken(token)
                .scalingConfig(sizes -> sizes.minSize(minimum));
        return EksApi.change("eks:UpdateNodegroupConfig", () -> cluster.eks().updateNodegroupConfig(request.build()))
                .update();
    }

    private void create(Call.AddPool call, String token) throws InterruptedException {
        Nodegroup blue = cluster.group(call.origin());
        int most = blue.scalingConfig().maxSize();
        // EKS learns late of what an autoscaler does.
        int nodes = machinesOf(call.origin()).size();
        int size = Math.min(most, Math.max(1, Math.max(blue.scalingConfig().desiredSize(), nodes)));
        NodeGroupTargets.Goal goal = targets.prepare(blue, call.id());
        Map<String, String> labels = new TreeMap<>(blue.labels());
        labels.replace(GroupLabels.EKSCTL_NAME, call.pool());
        // The engine puts the others on the nodes itself.
        context.spec().green().labels().entrySet().stream()
                .filter(label -> GroupLabels.fits(label.getKey(), label.getValue()))
                .forEach(label -> labels.put(label.getKey(), label.getValue()));

        CreateNodegroupRequest.Builder green = CreateNodegroupRequest.builder()
                .clusterName(cluster.name())
                .nodegroupName(call.pool())
                .clientRequestToken(token)
                .scalingConfig(sizes -> sizes.minSize(size).desiredSize(size).maxSize(most))
                .version(goal.version())
                .releaseVersion(goal.release())
                .launchTemplate(goal.template())
                .amiType(NodeGroupTargets.hasCustomAmi(blue) ? null : blue.amiTypeAsString())
                .capacityType(blue.capacityTypeAsString())
                .instanceTypes(
                        blue.instanceTypes().isEmpty() || namesInstanceType(goal.template())
                                ? null
                                : blue.instanceTypes())
                .subnets(blue.subnets())
                .nodeRole(blue.nodeRole())
                .labels(labels)
                .taints(blue.taints())
                .tags(tagsOf(blue, call.pool(), call.id()))
                .updateConfig(blue.updateConfig())
                .nodeRepairConfig(blue.nodeRepairConfig())
                .warmPoolConfig(
                        blue.warmPoolConfig() == null
                                        || Boolean.FALSE.equals(
                                                blue.warmPoolConfig().enabled())
                                ? null
                                : blue.warmPoolConfig());
        if (goal.template() == null) {
            green.diskSize(blue.diskSize()).remoteAccess(blue.remoteAccess());
        }
        var checkpoint = new GreenGroup(blue.scalingConfig().minSize());
        EksCheckpoints.GREENS.put(context.cluster(), call.pool(), checkpoint);
        EksApi.change("eks:CreateNodegroup", () -> cluster.eks().createNodegroup(green.build()));
    }

    /** Blue's, but for those that only AWS may set. */
    static Map<String, String> tagsOf(Nodegroup blue, String green, String call) {
        Map<String, String> tags = new TreeMap<>(blue.tags());
        tags.keySet().removeIf(key -> key.regionMatches(true, 0, "aws:", 0, 4));
        tags.replace(GroupLabels.EKSCTL_NAME, green);
        tags.put(MADE_BY, call);
        return tags;
    }

    /** EKS refuses instance types beside a template that has one. A role that may not read the template leaves that to EKS. */
    private boolean namesInstanceType(@Nullable LaunchTemplateSpecification template) throws InterruptedException {
        try {
            return template != null
                    && targets.templates()
                            .version(template.id(), template.version())
                            .map(data -> data.instanceTypeAsString())
                            .isPresent();
        } catch (ProviderError error) {
            error.throwIfRetryable();
            return false;
        }
    }

    private Nodegroup made(String name, CallDeadline deadline) throws InterruptedException {
        return deadline.await(
                "EKS to make node group " + name,
                () -> cluster.findGroup(name).filter(group -> group.status() != NodegroupStatus.CREATING));
    }

    private void delete(Nodegroup group, CallDeadline deadline) throws InterruptedException {
        String name = group.nodegroupName();
        if (group.status() != NodegroupStatus.DELETING) {
            EksApi.unlessMissing(
                    "eks:DeleteNodegroup",
                    () -> cluster.eks()
                            .deleteNodegroup(
                                    ask -> ask.clusterName(cluster.name()).nodegroupName(name)));
        }
        deadline.await("EKS to delete node group " + name, () -> {
            Optional<Nodegroup> left = cluster.findGroup(name);
            if (left.isPresent() && left.get().status() == NodegroupStatus.DELETE_FAILED) {
                throw ProviderError.terminal(
                        "EKS failed to delete node group " + name + ": " + EksApi.issuesOf(left.get()));
            }
            return left.isEmpty() ? Optional.of(name) : Optional.empty();
        });
    }

    private List<Machine> machinesOf(String group) {
        return context.listMachines(EksProvider.GROUP_LABEL, group);
    }

    private boolean isHeldAbove(String name, int minimum) throws InterruptedException {
        return cluster.findGroup(name)
                .filter(group -> group.tags().containsKey(MADE_BY)
                        && group.scalingConfig().minSize() > minimum)
                .isPresent();
    }

    private static boolean isMadeBy(Call call, Nodegroup group) {
        return call.id().equals(group.tags().get(MADE_BY));
    }
}
