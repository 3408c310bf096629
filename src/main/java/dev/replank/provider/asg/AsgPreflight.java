package dev.replank.provider.asg;

import dev.replank.api.DueNodes;
import dev.replank.api.InstanceGroupRole;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.DriftStatus;
import dev.replank.cluster.Node;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Selector;
import dev.replank.cluster.Version;
import dev.replank.kube.Machine;
import dev.replank.provider.ProviderError;
import dev.replank.provider.support.PlatformFindings;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.Pools;
import dev.replank.text.ShellCommand;
import dev.replank.text.Words;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What would go wrong with a spec, or be left undone, as far as the groups show it beforehand. */
record AsgPreflight(
        AsgApi api,
        TemplateOwner templateOwner,
        AsgDiscovery discovery,
        UpgradeSpec spec,
        Map<String, DriftStatus> drift,
        DueNodes due) {
    List<Finding> findings() throws InterruptedException {
        PlatformFindings found = new PlatformFindings();
        for (Group group : discovery.groups()) {
            if (discovery.nodesOf(group).stream().anyMatch(this::isReplaced)
                    || (replacesBastions() && !Bastions.outdatedIn(group).isEmpty())) {
                checkGroup(group, found);
            }
            group.live().stream()
                    .filter(member -> !group.isBastion() && group.isOutdated(member))
                    .forEach(member ->
                            checkHasNode(member.id(), "It is an outdated instance of group " + group.name(), found));
        }
        discovery
                .detached()
                .forEach((instance, group) -> checkHasNode(instance, "kops detached it from group " + group, found));
        checkOrderOfRoles(found);
        return found.list();
    }

    boolean replacesBastions() {
        UpgradeSpec.Scope scope = spec.scope();
        return templateOwner == TemplateOwner.KOPS
                && scope.covers(InstanceGroupRole.BASTION)
                && scope.only() == UpgradeSpec.Part.BOTH
                && scope.pools().isEmpty()
                && scope.selector().equals(Selector.EVERYTHING)
                && discovery.groups().stream()
                        .anyMatch(group -> !Bastions.outdatedIn(group).isEmpty());
    }

    private void checkGroup(Group group, PlatformFindings found) throws InterruptedException {
        Ref ref = new Ref("AutoScalingGroup", "", group.name());
        String leaveOut = "Change that, or leave its nodes out with --pool or -l.";
        group.impediment()
                .ifPresent(why -> found.block(ref, "It cannot replace an instance, as " + why + ".", leaveOut));
        checkTemplate(group, found);
        checkOtherHands(group, found);
        checkBalancers(group, found);
        if (group.hasWarmPool()) {
            checkWarmPool(group, found);
        }
        if (group.zones() > 1 && !group.isBastion()) {
            found.warnOfRisk(
                    ref,
                    "It spans " + group.zones()
                            + " zones and chooses one for each new machine, while the plan assumes the old machine's.",
                    "See that pods with zonal volumes have room in their zones, or keep one group for each zone.");
        }
    }

    /** What else would end the group's instances, with no drain. */
    private void checkOtherHands(Group group, PlatformFindings found) throws InterruptedException {
        try {
            if (api.isRefreshing(group.name())) {
                ShellCommand cancel = ShellCommand.of(
                                "aws", "autoscaling", "cancel-instance-refresh", "--region", api.region())
                        .with("--auto-scaling-group-name", group.name());
                found.block(
                        new Ref("InstanceRefresh", "", group.name()),
                        "It is under way, and ends instances that have not been drained.",
                        "Wait for its end, or run: " + cancel);
            }
            List<String> scalers = api.scalers(group);
            if (!scalers.isEmpty()) {
                found.warnOfRisk(
                        new Ref("ScalingPolicy", "", group.name()),
                        "The group is scaled by " + String.join(", ", scalers)
                                + ", which may take a surge back by ending a machine that has not been drained.",
                        "Suspend its processes AlarmNotification and ScheduledActions for the upgrade.");
            }
        } catch (ProviderError error) {
            notChecked(
                    error,
                    new Ref("InstanceRefresh", "", group.name()),
                    "replank cannot tell whether a refresh, a policy or a schedule would end instances",
                    found);
        }
    }

    private void checkBalancers(Group group, PlatformFindings found) throws InterruptedException {
        Group.Balancing balancing = group.balancing();
        Ref ref = new Ref("LoadBalancers", "", group.name());
        List<String> kept = Stream.concat(
                        balancing.others().stream(),
                        balancing.targetGroups().stream().filter(each -> balancing.decidesHealth()))
                .toList();
        if (!kept.isEmpty() && !group.isBastion()) {
            found.warnOfRisk(
                    ref,
                    "Each instance stays behind " + String.join(", ", kept)
                            + " until it is terminated, so a pod that is reached by its node may lose requests.",
                    "replank takes instances only out of ELB target groups, and only if the group's health check type is EC2. Give such pods a preStop delay that outlasts the health checks.");
        }
        try {
            if (!balancing.leavable().isEmpty() && !group.live().isEmpty()) {
                api.target(balancing.leavable().get(0), group.liveIds().get(0));
            }
        } catch (ProviderError error) {
            notChecked(
                    error,
                    ref,
                    "replank may be unable to take instances out of their target groups before their pods leave",
                    found);
        }
    }

    /** A role that was made for an earlier release lacks these permissions, and must go on working. */
    private static void notChecked(ProviderError error, Ref object, String what, PlatformFindings found) {
        error.throwIfRetryable();
        found.add(Finding.warning(
                FindingCode.NOT_CHECKED,
                object,
                what + ": " + error.reason(),
                "The upgrade can go ahead without that."));
    }

    /** Acceptable for a plain group, whose template may look its image or its version up at each launch. */
    private void checkTemplate(Group group, PlatformFindings found) {
        Version to = spec.target().to();
        Node behind = group.live().stream()
                .filter(member -> !group.isOutdated(member))
                .flatMap(member -> Stream.ofNullable(discovery.nodes().get(member.id())))
                .map(Machine::node)
                .filter(node -> isInScope(node) && isBehind(node))
                .findFirst()
                .orElse(null);
        if (to == null || behind == null) {
            return;
        }
        Ref template = new Ref("LaunchTemplate", "", group.name());
        String message = behind.name() + " came from the group's current template and runs " + behind.kubelet()
                + ", so its successor would not run " + to + ".";
        String fix = templateOwner.howToLaunch(to, discovery.nodes().values(), discovery.cluster());
        if (templateOwner == TemplateOwner.KOPS) {
            String later = " To leave the workers for later, give --instance-group-roles control-plane,apiserver.";
            found.block(template, message, raisesMinor() ? fix + later : fix);
        } else {
            found.blockAsRisk(template, message, fix);
        }
    }

    private void checkWarmPool(Group group, PlatformFindings found) throws InterruptedException {
        List<String> stale = api.warmPool(group.name()).stream()
                .filter(member -> !member.state().contains("Terminat") && group.isOutdated(member))
                .map(Group.Member::id)
                .toList();
        if (!stale.isEmpty()) {
            ShellCommand terminate = ShellCommand.of("aws", "ec2", "terminate-instances", "--instance-ids");
            found.block(
                    new Ref("WarmPool", "", group.name()),
                    "It has " + Words.count(stale.size(), "outdated instance")
                            + ", which the group would bring in as new.",
                    "End them first: " + terminate.with(stale).with("--region", api.region()));
        }
    }

    /** kops update cluster holds the workers' templates at the version that the control plane runs, if it can reach the cluster. */
    private void checkOrderOfRoles(PlatformFindings found) {
        List<Group> early = discovery.groups().stream()
                .filter(group -> discovery.nodesOf(group).stream().anyMatch(AsgPreflight::isWorker))
                .filter(group -> group.live().stream().anyMatch(group::isOutdated))
                .toList();
        if (templateOwner != TemplateOwner.KOPS || !raisesMinor() || early.isEmpty()) {
            return;
        }
        String message = "The workers' templates have changed before it has rolled ("
                + early.stream().map(Group::name).collect(Collectors.joining(", "))
                + "). They either still launch the old version, or one that is newer than the control plane.";
        String fix = "Upgrade with --instance-group-roles control-plane,apiserver first. Then run "
                + TemplateOwner.kops(discovery.cluster(), "update", "cluster", "--yes")
                + " again, and upgrade the rest.";
        if (early.stream().flatMap(group -> discovery.nodesOf(group).stream()).anyMatch(this::isReplaced)) {
            found.blockAsRisk(Ref.CONTROL_PLANE, message, fix);
        } else {
            found.warnOfRisk(Ref.CONTROL_PLANE, message, fix);
        }
    }

    private void checkHasNode(String instance, String what, PlatformFindings found) {
        if (!discovery.nodes().containsKey(instance)) {
            String message = what + ", and it has no Node, so it is left as it is.";
            found.warn(new Ref("Instance", "", instance), message, "End it yourself, if nothing runs there.");
        }
    }

    private boolean isReplaced(Node node) {
        return isInScope(node)
                && (isBehind(node) || due.takes(node, spec.target()) || drift.get(node.uid()) == DriftStatus.DRIFTED);
    }

    private boolean isInScope(Node node) {
        return spec.scope().only().covers(node) && Pools.inScope(node, spec.scope());
    }

    private boolean isBehind(Node node) {
        Version to = spec.target().to();
        return to != null && !to.isSatisfiedBy(node.kubelet());
    }

    private boolean raisesMinor() {
        Version to = spec.target().to();
        return to != null
                && discovery.nodes().values().stream()
                        .map(Machine::node)
                        .anyMatch(node ->
                                !isWorker(node) && to.isNewerThan(node.kubelet()) && !to.sameMinor(node.kubelet()));
    }

    private static boolean isWorker(Node node) {
        return InstanceGroupRole.of(node) == InstanceGroupRole.NODE;
    }
}
