package dev.replank.provider.eks;

import static dev.replank.provider.eks.PaperCluster.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Version;
import dev.replank.engine.Call;
import dev.replank.provider.Sessions;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Add-ons and insights. Each call is made by a new process, which has only the notes to go by. */
class EksAddOnsTest {
    private static final Duration AMPLE = Duration.ofSeconds(30);
    private PaperCluster paper;
    private FakeAddOns addOns;

    @BeforeEach
    void start() throws Exception {
        paper = new PaperCluster();
        addOns = paper.eks.addOns;
        addOns.installThree();
    }

    @AfterEach
    void stop() {
        paper.close();
    }

    @Test
    void theRunTakesTheStepsThatThePlanListsAndKeepsEachConfiguration() throws Exception {
        assertThat(findings(withAddOns("1.34")))
                .singleElement()
                .extracting(Finding::fix)
                .isEqualTo("""
                1. vpc-cni from v1.17.1-eksbuild.1 to v1.18.6-eksbuild.1
                2. vpc-cni from v1.18.6-eksbuild.1 to v1.19.2-eksbuild.1
                3. the control plane from 1.33 to 1.34
                4. vpc-cni from v1.19.2-eksbuild.1 to v1.20.4-eksbuild.2
                5. coredns from v1.12.1-eksbuild.2 to v1.12.3-eksbuild.1
                6. kube-proxy from v1.33.3-eksbuild.4 to v1.34.0-eksbuild.2""");
        assertThat(paper.mishaps.calls()).allMatch(call -> call.matches("(Describe|List).*"));

        upgrade(AMPLE);
        upgrade(AMPLE);

        assertThat(addOns.history()).isEqualTo(FakeAddOns.UPDATES_OF_THREE);
        assertThat(paper.count("UpdateAddon")).isEqualTo(5);
        assertThat(addOns.configurations()).isEqualTo(FakeAddOns.CONFIGURATIONS);
        assertThat(addOns.roles().values()).hasSize(3).containsOnly(FakeEks.ROLE);
        assertThat(paper.notes.toString()).doesNotContain(FakeAddOns.SECRET);
        assertThat(findings(withAddOns("1.34"))).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aProcessThatEndsDuringAnyUpdateDoublesNone(boolean beforeItNotedTheReply) throws Exception {
        for (int update = 0; update < 6; update++) {
            paper.stall();
            assertThatThrownBy(() -> upgrade(Duration.ZERO)).hasMessageContaining("EKS to end update");
            if (beforeItNotedTheReply) {
                paper.notes.keySet().removeIf(key -> key.startsWith(EksCheckpoints.UPDATES.prefix()));
            }
            assertThatThrownBy(() -> upgrade(Duration.ZERO)).hasMessageContaining("EKS to end update");
            paper.goOn();
        }
        upgrade(AMPLE);

        assertThat(addOns.history()).isEqualTo(FakeAddOns.UPDATES_OF_THREE);
        assertThat(List.of(paper.count("UpdateAddon"), paper.count("UpdateClusterVersion")))
                .containsExactly(5L, 1L);
    }

    @Test
    void aDegradedAddOnHoldsTheNextOneUntilItIsHealthy() throws Exception {
        addOns.issuesAfterUpdate.put("coredns", "0/2 nodes are available");
        for (int run = 0; run < 2; run++) {
            assertThatThrownBy(() -> upgrade(Duration.ZERO))
                    .hasMessageContainingAll(
                            "add-on coredns", "DEGRADED: InsufficientNumberOfReplicas: 0/2 nodes are available");
            assertThat(addOns.versions()).containsEntry("kube-proxy", "v1.33.3-eksbuild.4");
        }
        addOns.issues.clear();
        upgrade(AMPLE);

        assertThat(addOns.history()).isEqualTo(FakeAddOns.UPDATES_OF_THREE);
    }

    @Test
    void aFailureHoldsTheControlPlaneAndQuotesNoConfiguration() throws Exception {
        String quoting = "value '" + FakeAddOns.SECRET + "' of PROXY_PASSWORD is wrong";
        String masked = "value '***' of PROXY_PASSWORD is wrong";
        addOns.issues.put("vpc-cni", quoting);
        assertThat(findings(withAddOns("1.34")))
                .filteredOn(Finding::blocks)
                .singleElement()
                .matches(finding -> finding.message().contains(masked));
        addOns.issues.clear();
        addOns.refusal = quoting;
        assertThatThrownBy(() -> upgrade(AMPLE)).hasMessageContainingAll("add-on vpc-cni", masked);
        addOns.refusal = "";
        paper.eks.updates.doom = FakeUpdates.failure("ConfigurationConflict", quoting, "aws-node");
        assertThatThrownBy(() -> upgrade(AMPLE))
                .hasMessageContainingAll("add-on vpc-cni", "ConfigurationConflict: " + masked);
        assertThat(paper.count("UpdateClusterVersion")).isZero();

        upgrade(AMPLE);

        assertThat(addOns.history()).isEqualTo(FakeAddOns.UPDATES_OF_THREE);
    }

    @Test
    void addOnsCatchUpWithAControlPlaneThatHasMovedAndNoneGoesBack() throws Exception {
        paper.eks.runs("1.34");
        addOns.install("coredns", "v1.12.10-eksbuild.1");
        assertThat(findings(withAddOns("1.33")))
                .singleElement()
                .matches(finding -> finding.blocks() && finding.fix().contains("--to 1.34"));

        upgrade(AMPLE);

        assertThat(addOns.history())
                .containsExactly(
                        "vpc-cni v1.19.5-eksbuild.1 on 1.34",
                        "vpc-cni v1.20.4-eksbuild.2 on 1.34",
                        "kube-proxy v1.34.0-eksbuild.2 on 1.34");
        assertThat(paper.count("UpdateClusterVersion")).isZero();
    }

    @Test
    void anAddOnThatCannotSpanBothVersionsIsARisk() throws Exception {
        addOns.install("adot", "v0.117.0-eksbuild.1");
        addOns.install("retired", "v1.0.0-eksbuild.1");

        assertThat(findings(withAddOns("1.34")))
                .filteredOn(Finding::blocks)
                .allMatch(finding -> finding.code().acceptable())
                .extracting(Finding::message)
                .satisfiesExactly(
                        adot -> assertThat(adot).contains("no version supports both"),
                        retired -> assertThat(retired).contains("no later version"));
    }

    @Test
    void withoutTheFlagNoAddOnIsTouched() throws Exception {
        Sessions.call(
                paper.open(request(Strategy.BLUE_GREEN, "1.34", "")),
                new Call.UpgradeControlPlane("uid", AMPLE, Version.parse("1.34")));

        assertThat(paper.mishaps.calls()).contains("UpdateClusterVersion").noneMatch(call -> call.contains("Addon"));
    }

    @Test
    void theFlagNeedsAVersionAndTheControlPlane() {
        UpgradeSpec spec = withAddOns("1.34");
        assertThatThrownBy(() -> new EksProvider().validate(withAddOns("")))
                .hasMessageContaining("--addons needs --to");
        assertThatThrownBy(() -> new EksProvider()
                        .validate(spec.withNodes(spec.target(), spec.scope().withOnly(UpgradeSpec.Part.NODES))))
                .hasMessageContaining("--only nodes");
    }

    @Test
    void insightsAreFindingsAndARoleThatCannotReadThemIsOnlyWarned() throws Exception {
        addOns.install("vpc-cni", "v1.19.2-eksbuild.1");
        addOns.install("kube-proxy", "v1.34.0-eksbuild.2");
        UpgradeSpec spec = request(Strategy.BLUE_GREEN, "1.34", "");
        paper.eks.insights.add(
                "Deprecated APIs removed in Kubernetes v1.34", "1.34", "ERROR", "Deprecated API usage detected.");
        paper.eks.insights.add("Deprecated APIs removed in Kubernetes v1.35", "1.35", "ERROR", "Later.");
        paper.eks.insights.add("Cluster health issues", "1.34", "PASSING", "None.");
        paper.eks.insights.add("Kubelet version skew", "1.34", "WARNING", "Two behind.");
        paper.eks.insights.add("EKS add-on version compatibility", "1.34", "ERROR", "One is behind.");

        assertThat(findings(spec))
                .extracting(Finding::severity, finding -> finding.object().name())
                .containsExactly(
                        tuple(Finding.Severity.BLOCKER, "deprecated-apis-removed-in-kubernetes-v1.34"),
                        tuple(Finding.Severity.WARNING, "kubelet-version-skew"),
                        tuple(Finding.Severity.WARNING, "eks-add-on-version-compatibility"));
        assertThat(findings(spec).get(0).toString())
                .contains("2026-01-01", "Deprecated API usage", "/apis/old/v1beta1/things", "Update the clients.");
        paper.mishaps.deny("DescribeInsight");
        assertThat(findings(spec))
                .anyMatch(Finding::blocks)
                .anyMatch(finding -> finding.code() == FindingCode.NOT_CHECKED);
        paper.mishaps.deny("ListInsights");
        assertThat(findings(spec))
                .singleElement()
                .matches(finding -> finding.code() == FindingCode.NOT_CHECKED
                        && finding.message().contains("eks:ListInsights"));
    }

    private void upgrade(Duration limit) throws InterruptedException {
        Sessions.call(
                paper.open(withAddOns("1.34")), new Call.UpgradeControlPlane("uid", limit, Version.parse("1.34")));
    }

    private List<Finding> findings(UpgradeSpec spec) throws InterruptedException {
        return paper.open(spec).inventory().findings();
    }

    private static UpgradeSpec withAddOns(String to) {
        UpgradeSpec spec = request(Strategy.BLUE_GREEN, to, "");
        return spec.withNodes(
                new UpgradeSpec.Target(spec.target().to(), "", false, false, true, Duration.ZERO, false), spec.scope());
    }
}
