package dev.replank.platform.asg;

import static dev.replank.platform.asg.Imagined.machineOf;
import static dev.replank.sandbox.MachineSpec.machine;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.replank.kube.Machine;
import dev.replank.model.Action.Call.Verb;
import dev.replank.model.Finding;
import dev.replank.model.Labels;
import dev.replank.model.Ref;
import dev.replank.model.Request;
import dev.replank.model.Role;
import dev.replank.model.Ruling;
import dev.replank.model.Selector;
import dev.replank.plan.Models;
import dev.replank.platform.cloud.Inventory;
import dev.replank.sandbox.MachineSpec;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FleetTest {
    private static final String ON_AWS = "aws:///eu-west-1a/i-9";
    private static final Request TO_1_34 = Models.surge();
    private static final Request BY_TEMPLATE = request(Request.Target.NONE, Request.Scope.ALL);

    private final Imagined aws = new Imagined();

    FleetTest() {
        aws.standing = new Cluster.Standing(false, false, Set.of(), Set.of());
    }

    @Test
    void kopsIsRecognisedOnAwsAlone() {
        MachineSpec kops = machine("a").label(Kops.INSTANCE_GROUP, "nodes");

        assertThat(List.of(
                        machineOf(kops, ON_AWS),
                        machineOf(kops.label("topology.kubernetes.io/region", "eu-west-1"), "")))
                .allMatch(new Kops()::recognises);
        assertThat(List.of(
                        machineOf(kops, "gce://p/z/a"),
                        machineOf(kops.label("topology.kubernetes.io/region", "us-central1"), ""),
                        machineOf(kops.label("karpenter.sh/nodepool", "x"), ON_AWS),
                        machineOf(machine("a"), ON_AWS)))
                .noneMatch(new Kops()::recognises);
    }

    @Test
    void aPlainGroupsNodeIsOneThatNothingElseManages() {
        assertThat(new Asg().recognises(machineOf(machine("a"), ON_AWS))).isTrue();
        assertThat(Stream.of(
                                "eks.amazonaws.com/nodegroup",
                                "karpenter.sh/nodepool",
                                "eks.amazonaws.com/compute-type",
                                Kops.INSTANCE_GROUP)
                        .map(label -> machineOf(machine("a").label(label, "fargate"), ON_AWS)))
                .noneMatch(new Asg()::recognises);
    }

    @Test
    void anImageIsRefusedWithTheWayToSetIt() {
        Request image = request(new Request.Target(null, "ami-1", false), Request.Scope.ALL);

        assertThatThrownBy(() -> new Kops().check(image)).hasMessageContaining("kops edit instancegroup");
        assertThatThrownBy(() -> new Asg().check(image)).hasMessageContaining("launch template");
    }

    @Test
    void eachNodeIsRuledByItsInstance() throws Exception {
        aws.members.remove(0);
        aws.detached.add("i-1");
        aws.desired = 3;
        aws.fill();
        Machine marked = aws.machines.remove(3);
        aws.machines.add(new Machine(marked.node(), marked.providerId(), "", Map.of("kops.k8s.io/needs-update", "")));
        aws.machines.add(machineOf(machine("lone"), ON_AWS));

        assertThat(rulings(BY_TEMPLATE))
                .containsExactly(Ruling.SURPLUS, Ruling.DUE, Ruling.CURRENT, Ruling.DUE, Ruling.FOREIGN);
        assertThat(rulings(TO_1_34))
                .containsExactly(Ruling.SURPLUS, Ruling.CURRENT, Ruling.CURRENT, Ruling.CURRENT, Ruling.FOREIGN);
    }

    @Test
    void aTemplateThatWasNotUpdatedBlocksOnlyTheBeginning() throws Exception {
        assertThat(inventory(TO_1_34).findings()).isEmpty();
        aws.launch = "lt:1";
        assertThat(inventory(TO_1_34).findings())
                .singleElement()
                .matches(Finding::blocks)
                .extracting(Finding::fix)
                .asString()
                .contains("kops update cluster");

        aws.standing = new Cluster.Standing(true, false, Set.of(), Set.of());
        assertThat(inventory(TO_1_34).findings()).singleElement().matches(finding -> !finding.blocks());
    }

    @Test
    void aTargetBelowTheControlPlaneNeverAdvisesLoweringTheVersionOfKops() throws Exception {
        aws.launch = "lt:1";
        aws.machines.add(
                machineOf(machine("master").label(Labels.CONTROL_PLANE, "").version("v1.35.0"), ON_AWS));

        assertThat(inventory(TO_1_34).findings())
                .singleElement()
                .extracting(Finding::fix)
                .asString()
                .contains("Do not lower kubernetesVersion", "--to 1.35")
                .doesNotContain("kops edit cluster");
    }

    @Test
    void workersTemplatesThatChangedBeforeTheControlPlaneRolledAreWarnedOf() throws Exception {
        aws.machines.add(machineOf(machine("master").label(Labels.CONTROL_PLANE, ""), ON_AWS));

        assertThat(inventory(TO_1_34).findings())
                .singleElement()
                .extracting(Finding::object)
                .isEqualTo(Ref.CONTROL_PLANE);
    }

    @Test
    void soAreThoseThatChangedBeforeTheApiServersRolled() throws Exception {
        aws.machines.add(machineOf(machine("api").label("node-role.kubernetes.io/api-server", ""), ON_AWS));

        assertThat(inventory(TO_1_34).findings())
                .singleElement()
                .extracting(Finding::fix)
                .asString()
                .contains("--instance-group-roles control-plane,apiserver");
    }

    @Test
    void aGroupThatCannotLaunchOrWouldBringInAnOldInstanceBlocks() throws Exception {
        aws.suspended.add("Launch");
        aws.warm.add(new Group.Member("i-8", "Warmed:Stopped", "lt:1", aws.zone));

        assertThat(inventory(BY_TEMPLATE).findings())
                .allMatch(Finding::blocks)
                .extracting(finding -> finding.object().kind())
                .containsExactly("AutoScalingGroup", "WarmPool");
    }

    @Test
    void bastionsAreAChoreOnlyWhenOutdatedAndInScope() throws Exception {
        aws.tags.put("k8s.io/role/bastion", "1");
        assertThat(inventory(BY_TEMPLATE).chores()).containsExactly(Verb.REPLACE_BASTIONS);
        assertThat(inventory(BY_TEMPLATE).groups()).containsExactly(new Inventory.Group("nodes", 2, 2, 2, 2));
        for (Request.Scope scope : List.of(
                new Request.Scope(List.of("nodes"), Selector.EVERYTHING, ""),
                new Request.Scope(List.of(), Selector.parse("a=b"), ""),
                new Request.Scope(List.of(), Selector.EVERYTHING, "", Request.Part.CONTROL_PLANE),
                new Request.Scope(List.of(), Selector.EVERYTHING, "", Request.Part.BOTH, Set.of(Role.NODE)))) {
            assertThat(inventory(request(Request.Target.NONE, scope)).chores()).isEmpty();
        }
        aws.launch = "lt:1";
        assertThat(inventory(BY_TEMPLATE).chores()).isEmpty();
    }

    @Test
    void anotherClustersNameOrAccountIsRefused() {
        assertThatThrownBy(new GroupCloud(aws, aws, Keeper.KOPS, TO_1_34, aws.machines(), "other")::inventory)
                .hasMessageContaining("of cluster shop, not other");
        assertThatThrownBy(new GroupCloud(aws, aws, Keeper.USER, TO_1_34, aws.machines(), "other")::inventory)
                .hasMessageContaining("not tagged");
        aws.members.clear();
        assertThatThrownBy(() -> inventory(TO_1_34)).hasMessageContaining("Check the credentials");
    }

    private List<Ruling> rulings(Request request) throws InterruptedException {
        Map<String, Ruling> rulings = inventory(request).rulings();
        return aws.machines.stream()
                .map(machine -> rulings.get(machine.node().uid()))
                .toList();
    }

    private Inventory inventory(Request request) throws InterruptedException {
        return new GroupCloud(aws, aws, Keeper.KOPS, request, aws.machines(), "").inventory();
    }

    private static Request request(Request.Target target, Request.Scope scope) {
        return new Request(target, scope, TO_1_34.pace(), TO_1_34.timeouts(), List.of());
    }
}
