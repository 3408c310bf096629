package dev.replank.platform.asg;

import dev.replank.kube.Machine;
import dev.replank.model.Code;
import dev.replank.model.Finding;
import dev.replank.model.Node;
import dev.replank.model.Ref;
import dev.replank.model.Request;
import dev.replank.model.Role;
import dev.replank.model.Ruling;
import dev.replank.model.Selector;
import dev.replank.model.ShellCommand;
import dev.replank.model.Version;
import dev.replank.model.Words;
import dev.replank.rules.Pools;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** What would go wrong with a request, or be left undone, as far as the groups show it beforehand. */
record Hazards(Scaling scaling, Keeper keeper, Fleet fleet, Request request, Map<String, Ruling> rulings) {
    List<Finding> findings() throws InterruptedException {
        List<Finding> findings = new ArrayList<>();
        for (Group group : fleet.groups()) {
            if (fleet.nodesOf(group).stream().anyMatch(this::isReplaced)
                    || (replacesBastions() && !Bastions.outdatedIn(group).isEmpty())) {
                group.impediment()
                        .ifPresent(why -> findings.add(Finding.blocker(
                                Code.PLATFORM,
                                refOf(group),
                                "It cannot replace an instance, as " + why + ".",
                                "Change that, or leave its nodes out with --pool or -l.")));
                staleTemplate(group).ifPresent(findings::add);
                staleWarmPool(group).ifPresent(findings::add);
                if (group.zones() > 1 && !group.isBastion()) {
                    findings.add(
                            Finding.warning(
                                    Code.PLATFORM_RISK,
                                    refOf(group),
                                    "It spans " + group.zones()
                                            + " zones and chooses one for each new machine, while the plan assumes the old machine's.",
                                    "See that pods with zonal volumes have room in their zones, or keep one group for each zone."));
                }
            }
            group.live().stream()
                    .filter(member -> !group.isBastion()
                            && group.isOutdated(member)
                            && !fleet.nodes().containsKey(member.id()))
                    .forEach(member ->
                            findings.add(stray(member.id(), "It is an outdated instance of group " + group.name())));
        }
        fleet.detached().forEach((instance, group) -> {
            if (!fleet.nodes().containsKey(instance)) {
                findings.add(stray(instance, "kops detached it from group " + group));
            }
        });
        brokenSequence().ifPresent(findings::add);
        return findings;
    }

    boolean replacesBastions() {
        Request.Scope scope = request.scope();
        return keeper == Keeper.KOPS
                && scope.covers(Role.BASTION)
                && scope.only() == Request.Part.BOTH
                && scope.pools().isEmpty()
                && scope.selector().equals(Selector.EVERYTHING)
                && fleet.groups().stream()
                        .anyMatch(group -> !Bastions.outdatedIn(group).isEmpty());
    }

    private boolean isReplaced(Node node) {
        return isInScope(node)
                && (isBehind(node) || request.target().replaceAll() || rulings.get(node.uid()) == Ruling.DUE);
    }

    private boolean isInScope(Node node) {
        return request.scope().only().covers(node) && Pools.inScope(node, request.scope());
    }

    private boolean isBehind(Node node) {
        Version to = request.target().to();
        return to != null && !to.isSatisfiedBy(node.kubelet());
    }

    /** Acceptable for a plain group, whose template may look its image or its version up at each launch. */
    private Optional<Finding> staleTemplate(Group group) {
        Version to = request.target().to();
        if (to == null) {
            return Optional.empty();
        }
        String fix = keeper.howToLaunch(to, fleet.nodes().values(), fleet.cluster())
                + (keeper == Keeper.KOPS && liftsMinor()
                        ? " To leave the workers for later, give --instance-group-roles control-plane,apiserver."
                        : "");
        return group.live().stream()
                .filter(member -> !group.isOutdated(member))
                .flatMap(member -> Stream.ofNullable(fleet.nodes().get(member.id())))
                .map(Machine::node)
                .filter(node -> isInScope(node) && isBehind(node))
                .findFirst()
                .map(node -> Finding.blocker(
                        keeper == Keeper.KOPS ? Code.PLATFORM : Code.PLATFORM_RISK,
                        new Ref("LaunchTemplate", "", group.name()),
                        node.name() + " came from the group's current template and runs " + node.kubelet()
                                + ", so its successor would not run "
                                + to + ".",
                        fix));
    }

    private Optional<Finding> staleWarmPool(Group group) throws InterruptedException {
        List<String> stale = group.hasWarmPool()
                ? scaling.warmPool(group.name()).stream()
                        .filter(member -> !member.state().contains("Terminat") && group.isOutdated(member))
                        .map(Group.Member::id)
                        .toList()
                : List.of();
        return stale.isEmpty()
                ? Optional.empty()
                : Optional.of(Finding.blocker(
                        Code.PLATFORM,
                        new Ref("WarmPool", "", group.name()),
                        "It has " + Words.count(stale.size(), "outdated instance")
                                + ", which the group would bring in as new.",
                        "End them first: "
                                + ShellCommand.of("aws", "ec2", "terminate-instances", "--instance-ids")
                                        .with(stale)
                                        .with("--region", scaling.region())));
    }

    private Optional<Finding> brokenSequence() {
        List<String> early = fleet.groups().stream()
                .filter(group -> fleet.nodesOf(group).stream().anyMatch(node -> Role.of(node) == Role.NODE))
                .filter(group -> group.live().stream().anyMatch(group::isOutdated))
                .map(Group::name)
                .toList();
        return keeper != Keeper.KOPS || !liftsMinor() || early.isEmpty()
                ? Optional.empty()
                : Optional.of(
                        Finding.warning(
                                Code.PLATFORM_RISK,
                                Ref.CONTROL_PLANE,
                                "The workers' templates have changed before it has rolled (" + String.join(", ", early)
                                        + "). A worker that starts meanwhile may be newer than the control plane.",
                                "Go on without delay. Next time give both kops update cluster and replank upgrade the flag --instance-group-roles control-plane,apiserver first."));
    }

    private boolean liftsMinor() {
        Version to = request.target().to();
        return to != null
                && fleet.nodes().values().stream()
                        .map(Machine::node)
                        .anyMatch(node -> Role.of(node) != Role.NODE
                                && to.isNewerThan(node.kubelet())
                                && !to.sameMinor(node.kubelet()));
    }

    private static Finding stray(String instance, String what) {
        return Finding.warning(
                Code.PLATFORM,
                new Ref("Instance", "", instance),
                what + ", and it has no Node, so it is left as it is.",
                "End it yourself, if nothing runs there.");
    }

    private static Ref refOf(Group group) {
        return new Ref("AutoScalingGroup", "", group.name());
    }
}
