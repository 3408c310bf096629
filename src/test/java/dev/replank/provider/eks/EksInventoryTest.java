package dev.replank.provider.eks;

import static dev.replank.api.Strategy.BLUE_GREEN;
import static dev.replank.api.Strategy.PLATFORM;
import static dev.replank.provider.eks.PaperCluster.kubeconfig;
import static dev.replank.provider.eks.PaperCluster.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.DriftStatus;
import dev.replank.cluster.IntOrPercent;
import dev.replank.provider.Inventory;
import dev.replank.provider.PlatformRecord;
import dev.replank.provider.ProviderSession;
import dev.replank.rules.disruption.Drainer;
import dev.replank.text.BadInput;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class EksInventoryTest {
    private PaperCluster paper;

    @BeforeEach
    void start() throws Exception {
        paper = new PaperCluster();
        paper.eks.given("apps", group -> {});
    }

    @AfterEach
    void stop() {
        paper.close();
    }

    @Test
    void aClusterIsKnownByItsEndpointOrItsInstancesAndNeverByANameAlone() throws Exception {
        var direct = new EksDiscovery(
                paper.clients,
                kubeconfig("other.eu-west-1.eksctl.io", "https://abc123.eks.invalid:443"),
                paper.machines());
        var tunnelled = new EksDiscovery(paper.clients, kubeconfig("", "https://tunnel.invalid"), paper.machines());

        assertThat(direct.find("").name()).isEqualTo("prod");
        assertThat(tunnelled.find("prod").name()).isEqualTo("prod");
        assertThatThrownBy(() -> direct.find("other"))
                .isInstanceOf(BadInput.class)
                .hasMessageContaining("is not the one that context mine reaches");
        assertThatThrownBy(() -> direct.find("absent")).hasMessageContaining("EKS has no cluster absent");
        assertThatThrownBy(() -> tunnelled.find("")).hasMessageContaining("give --cluster-name");
        paper.mishaps.deny("DescribeCluster");
        assertThatThrownBy(() -> direct.find("")).hasMessageContaining("eks:DescribeCluster");
    }

    @Test
    void nodesAreDueOnlyForAnImageThatTheirGroupLacks() throws Exception {
        paper.eks.given("fresh", group -> group.releaseVersion("1.33.5-20251209"));
        ProviderSession cloud = paper.open(request(BLUE_GREEN, "", "latest"));

        Inventory inventory = cloud.inventory();

        assertThat(inventory.drift()).isEqualTo(Map.of("ip-10-0-0-1", DriftStatus.DRIFTED));
        assertThat(inventory.findings()).isEmpty();
        assertThat(inventory.groups())
                .extracting(Inventory.Group::name, Inventory.Group::min, Inventory.Group::max)
                .containsExactly(tuple("apps", 0, 3), tuple("fresh", 0, 3));
        assertThat(paper.notes).isEmpty();
        assertThat(paper.open(request(BLUE_GREEN, "1.34", "")).inventory().drift())
                .isEmpty();
        assertThat(cloud.available().controlPlane()).containsExactly("1.35", "1.34");
    }

    @Test
    void addOnsAndEmptyGroupsThatWouldStayBehindAreNamed() throws Exception {
        paper.eks.addOns.install("vpc-cni", "v1.17.1-eksbuild.1");
        paper.eks.given(
                "spare",
                group -> group.scalingConfig(
                        sizes -> sizes.minSize(0).desiredSize(0).maxSize(1)));

        assertThat(findings(request(BLUE_GREEN, "1.34", "")))
                .satisfiesExactly(
                        addOn -> assertThat(addOn)
                                .startsWith("BLOCKER PLATFORM_RISK AddOn vpc-cni")
                                .endsWith(
                                        "--addon-version v1.19.2-eksbuild.1 --resolve-conflicts PRESERVE --region eu-west-1"),
                        empty -> assertThat(empty).startsWith("WARNING PLATFORM Pool spare: It has no nodes"));
        assertOnly(request(BLUE_GREEN, "1.36", "", "apps"), "EKS does not offer 1.36");
    }

    @Test
    void anEmptyGroupWithACustomAmiStaysBehindToo() throws Exception {
        String template = paper.eks.template("own", paper.eks.ami("own-1.33.4", "x86_64"), "");
        paper.eks.given(
                "own",
                group -> group.launchTemplate(spec -> spec.id(template).version("1"))
                        .scalingConfig(sizes -> sizes.minSize(0).desiredSize(0).maxSize(1)));

        assertOnly(request(PLATFORM, "1.34", ""), "Pool own: It has no nodes");
        assertOnly(request(PLATFORM, "1.34", ""), "--launch-template id=" + template + ",version=N");
    }

    @Test
    void aGroupThatCannotTakeTheImageBlocksBeforehand() throws Exception {
        paper.givenCustom("own", "");
        paper.eks.given("old", group -> group.amiType("AL2_x86_64"));
        paper.eks.given("rocket", group -> group.amiType("BOTTLEROCKET_x86_64"));
        String ami = paper.eks.ami("next-1.34.3", "x86_64");

        assertOnly(request(PLATFORM, "1.34", "", "own"), "BLOCKER PLATFORM Pool own: Its custom AMI");
        assertOnly(request(PLATFORM, "1.34", "template:1", "own"), "cannot follow --to alone");
        assertOnly(request(PLATFORM, "1.34", "template:7", "own"), "has no version 7");
        assertOnly(request(PLATFORM, "1.34", "latest", "own"), "EKS has no release for it");
        assertOnly(request(PLATFORM, "1.34", "ami-00000000", "own"), "has no ami-00000000");
        assertOnly(request(PLATFORM, "1.34", paper.eks.ami("arm-1.34.3", "arm64"), "own"), "Its machines are amd64");
        assertOnly(request(PLATFORM, "1.34", ami, "apps"), "user data");
        assertOnly(request(PLATFORM, "1.34", "template:2", "apps"), "no launch template");
        assertOnly(
                request(PLATFORM, "1.34", "1.33.5-20251209", "apps"),
                "is not a release of AL2023_x86_64_STANDARD for 1.34");
        assertOnly(request(PLATFORM, "1.34", "1.34.3-20251209", "rocket"), "is not a release of BOTTLEROCKET");
        assertOnly(request(PLATFORM, "1.34", "latest", "rocket"), "no recommended release");
        assertOnly(request(PLATFORM, "1.34", "", "old"), "Amazon Linux 2");
        assertOnly(request(PLATFORM, "1.32", "", "apps"), "takes no group back");
        assertThat(findings(request(PLATFORM, "1.34", ami, "own"))).isEmpty();
    }

    @Test
    void oneNumberIsNotAppliedToSeveralTemplates() throws Exception {
        paper.givenCustom("one", "");
        paper.givenCustom("two", "");

        assertThat(findings(request(PLATFORM, "", "template:2", "one", "two")))
                .anyMatch(finding -> finding.contains("different launch templates"));
    }

    @Test
    void whatASiblingWouldLoseOrCannotBeIsForeseen() throws Exception {
        paper.eks.runs("1.34");
        assertOnly(request(BLUE_GREEN, "", "latest"), "only at the control plane's version, 1.34");

        paper.givenCustom("own", "--node-labels=eks.amazonaws.com/nodegroup=own");
        assertOnly(
                request(BLUE_GREEN, "1.34", paper.eks.ami("next-1.34.3", "x86_64"), "own"),
                "would pass for another group's");

        paper.eks.behindLoadBalancers.add("apps");
        assertOnly(request(BLUE_GREEN, "1.34", "", "apps"), "targetgroup/shop");
        assertThat(findings(request(PLATFORM, "1.34", "", "apps"))).isEmpty();

        paper.eks.behindLoadBalancers.clear();
        paper.eks.given(
                "apps-green",
                group -> group.scalingConfig(
                        sizes -> sizes.minSize(0).desiredSize(0).maxSize(1)));
        assertOnly(request(BLUE_GREEN, "1.34", "", "apps"), "exists, and has no nodes");
    }

    @Test
    void anAdoptedGreenWithAnotherRoleLeavesBluesUnmapped() throws Exception {
        paper.eks.given(
                "apps-green", group -> group.nodeRole(FakeEks.ROLE + "-2").releaseVersion("1.33.5-20251209"));

        assertOnly(request(BLUE_GREEN, "", "latest", "apps"), "out of aws-auth");
    }

    @Test
    void anAdoptedGreenMustBeBehindBluesLoadBalancers() throws Exception {
        paper.eks.given("apps-green", group -> group.releaseVersion("1.33.5-20251209"));
        paper.eks.behindLoadBalancers.add("apps");
        assertOnly(request(BLUE_GREEN, "", "latest", "apps"), "BLOCKER PLATFORM_RISK AutoScalingGroup eks-apps:");

        paper.eks.behindLoadBalancers.add("apps-green");

        assertThat(findings(request(BLUE_GREEN, "", "latest", "apps"))).isEmpty();
    }

    @Test
    void everyGroupThatLagsIsWarnedOfOnlyIfTheControlPlaneMoves() throws Exception {
        paper.eks.given("old", group -> group.version("1.32").releaseVersion("1.32.9-20251209"));
        paper.eks.given(
                "spare",
                group -> group.version("1.32")
                        .scalingConfig(sizes -> sizes.minSize(0).desiredSize(0).maxSize(1)));

        assertThat(findings(request(BLUE_GREEN, "1.34", "", "apps")))
                .satisfiesExactlyInAnyOrder(
                        old -> assertThat(old)
                                .startsWith("WARNING PLATFORM_RISK NodeGroup old")
                                .endsWith("replank upgrade --to 1.33 --pool old --context 'my prod'"),
                        empty -> assertThat(empty)
                                .startsWith("WARNING PLATFORM_RISK NodeGroup spare")
                                .endsWith("--nodegroup-name spare --region eu-west-1"));
        assertThat(findings(request(BLUE_GREEN, "1.33", "", "old"))).isEmpty();
    }

    @Test
    void aRoleLabelOnBlueBlocksItsCopy() throws Exception {
        paper.eks.given("web", group -> group.labels(Map.of("node-role.kubernetes.io/web", "true", "tier", "web")));

        assertOnly(request(BLUE_GREEN, "1.34", "", "web"), "BLOCKER PLATFORM_RISK NodeGroupLabels web");
        assertOnly(
                request(BLUE_GREEN, "1.34", "", "web"),
                "removeLabels=node-role.kubernetes.io/web --region eu-west-1 and");
    }

    @Test
    void aGroupsStateBlocksOnlyAnUpgradeThatHasNotBegun() throws Exception {
        paper.eks.groups.mark("apps", "DEGRADED");
        assertOnly(request(BLUE_GREEN, "1.34", ""), "NodeCreationFailure");
        paper.eks.groups.mark("apps", "DELETING");
        assertOnly(request(BLUE_GREEN, "1.34", ""), "it is DELETING");

        paper.note(PlatformRecord.PLATFORM, "eks");

        assertThat(findings(request(BLUE_GREEN, "1.34", ""))).isEmpty();
    }

    @Test
    void aGroupsUpdateConfigSetsItsPaceAndTheScaleInCountsTowardsItsLimit() throws Exception {
        paper.eks.given("third", group -> group.updateConfig(config -> config.maxUnavailablePercentage(33)));
        paper.eks.given("wide", group -> group.updateConfig(config -> config.maxUnavailable(5)));
        Duration minute = Duration.ofMinutes(1);
        assertThat(paper.open(request(PLATFORM, "1.34", "")).inventory().groups())
                .extracting(Inventory.Group::name, group -> group.drainer().pace(), Inventory.Group::longestUpdate)
                .containsExactlyInAnyOrder(
                        tuple(
                                "apps",
                                new Drainer.Pace(IntOrPercent.of(2), IntOrPercent.of(1), minute),
                                Duration.ofMinutes(60 + 5 * 31)),
                        tuple(
                                "third",
                                new Drainer.Pace(IntOrPercent.of(2), new IntOrPercent(33, true), minute),
                                Duration.ofMinutes(60 + 5 * 31)),
                        tuple(
                                "wide",
                                new Drainer.Pace(IntOrPercent.of(5), IntOrPercent.of(5), minute),
                                Duration.ofMinutes(60 + 11 * 31)));
    }

    @Test
    void aMinimalUpdateHasNoSurgeAndBlocksOnlyEkssOwnUpdate() throws Exception {
        paper.eks.given(
                "lean",
                group -> group.updateConfig(config -> config.maxUnavailable(2).updateStrategy("MINIMAL")));
        assertOnly(request(PLATFORM, "1.34", ""), "BLOCKER PLATFORM_RISK UpdateConfig lean");
        assertOnly(request(PLATFORM, "1.34", ""), "--update-config maxUnavailable=2,updateStrategy=DEFAULT --region");
        assertThat(findings(request(BLUE_GREEN, "1.34", ""))).isEmpty();
        assertThat(paper.open(request(PLATFORM, "1.34", "")).inventory().groups())
                .filteredOn(group -> group.name().equals("lean"))
                .extracting(group -> group.drainer().pace().surge())
                .containsExactly(IntOrPercent.of(0));
    }

    @Test
    void blueGreenOfTerraformsGroupIsToldTheCommandsThatKeepItsName() throws Exception {
        String generated = "web-2025011006154642240000000f";
        paper.eks.given(generated, group -> {});
        paper.eks.given("tagged", group -> group.tags(Map.of("ManagedBy", "Terraform")));
        assertOnly(request(BLUE_GREEN, "1.34", "", generated), "replank follow --context 'my prod' -- terraform apply");
        assertOnly(
                request(BLUE_GREEN, "1.34", "", "tagged"),
                "replank upgrade --to v1.34 --pool tagged --strategy platform --context 'my prod'");
        assertThat(findings(request(BLUE_GREEN, "1.34", "", "apps"))).isEmpty();
        assertThat(findings(request(PLATFORM, "1.34", ""))).isEmpty();
    }

    @Test
    void anyOtherLabelThatStopsAKubeletBlocksToo() throws Exception {
        paper.eks.given(
                "web",
                group -> group.labels(Map.of("app.kubernetes.io/name", "web", "node.kubernetes.io/tier", "web")));
        assertOnly(request(BLUE_GREEN, "1.34", "", "web"), "removeLabels=app.kubernetes.io/name --region");
    }

    @Test
    void eksOwnUpdateTakesNoVersionInBetweenAndNoOlderRelease() throws Exception {
        assertOnly(request(PLATFORM, "", "1.33.4-20250101"), "takes no group back to 1.33.4-20250101");
        assertThat(findings(request(PLATFORM, "", "1.33.10-20251209"))).isEmpty();
        assertThat(findings(request(BLUE_GREEN, "", "1.33.4-20250101"))).isEmpty();
        paper.eks.runs("1.35");
        assertOnly(request(PLATFORM, "1.34", ""), "only within its own version, 1.33");
        assertThat(findings(request(BLUE_GREEN, "1.34", "")))
                .singleElement()
                .asString()
                .endsWith("Use --to 1.35.");
    }

    @Test
    void greensThatWouldPassTheLimitsOnTagsAndGroupsAreNamed() throws Exception {
        paper.eks.given(
                "full",
                group -> group.tags(IntStream.range(0, 50)
                        .boxed()
                        .collect(Collectors.toMap(number -> "tag" + number, String::valueOf))));
        assertOnly(request(BLUE_GREEN, "1.34", "", "full"), "BLOCKER PLATFORM NodeGroupTags full");
        IntStream.range(0, 14).forEach(number -> paper.eks.given("group" + number, group -> {}));
        assertThat(findings(request(BLUE_GREEN, "1.34", "")))
                .anyMatch(finding -> finding.contains("would have 32 node groups"));
    }

    @Test
    void theLatestReleaseOfWindowsIsReadFromItsJson() throws Exception {
        paper.eks.given("windows", group -> group.amiType("WINDOWS_CORE_2022_x86_64"));
        assertThat(paper.open(request(PLATFORM, "", "latest")).available().images())
                .containsEntry("windows", "1.33-2025.11.11");
    }

    @Test
    void aLongerJumpLeavesAddOnsToEachOfItsSteps() throws Exception {
        paper.eks.runs("1.32");
        paper.eks.addOns.install("vpc-cni", "v1.17.1-eksbuild.1");
        assertThat(findings(request(BLUE_GREEN, "1.34", ""))).noneMatch(finding -> finding.contains("AddOn"));
    }

    private void assertOnly(UpgradeSpec spec, String words) throws InterruptedException {
        assertThat(findings(spec)).singleElement().asString().contains(words);
    }

    private List<String> findings(UpgradeSpec spec) throws InterruptedException {
        return paper.open(spec).inventory().findings().stream()
                .map(each -> each.severity() + " " + each.code().name() + " " + each.object() + ": " + each.message()
                        + " " + each.fix())
                .toList();
    }
}
