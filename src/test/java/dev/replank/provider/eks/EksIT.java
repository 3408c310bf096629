package dev.replank.provider.eks;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.MachineSpec.machine;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.replank.api.Strategy;
import dev.replank.provider.support.Moto;
import dev.replank.sandbox.TestSandbox;
import dev.replank.sandbox.User;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("long")
class EksIT {
    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    private final User user = new User(sandbox);

    @Test
    void statusAndPlanAskEksAndAWrongNameChangesNothing() throws Exception {
        try (var rig = new EksRig(sandbox, Strategy.BLUE_GREEN)) {
            sandbox.given(rig.start());
            rig.eks.runs("1.34");
            rig.eks.given(
                    "spare",
                    group -> group.scalingConfig(
                            sizes -> sizes.minSize(0).desiredSize(0).maxSize(1)));

            assertThat(rig.run("status").stdout()).contains("apps", "system");
            assertThat(rig.mishaps.calls()).isEmpty();
            assertThat(rig.run("status", "--available").stdout())
                    .contains(
                            "EKS, cluster prod in eu-west-1",
                            "MIN",
                            "MAX",
                            "Available for the control plane: 1.35",
                            "Latest image for apps: 1.33.5-20251209");
            assertThat(rig.run("plan", "--to", "1.34").stdout()).contains("spare", "It has no nodes");

            var wrong = rig.run("upgrade", "--to", "1.34", "--cluster-name", "other", "--yes");

            assertThat(wrong.exitCode()).isEqualTo(2);
            assertThat(wrong.stderr()).contains("cluster other in eu-west-1 is not the one");
            assertThat(rig.mishaps.calls()).allMatch(call -> call.matches("(Describe|List|Get).*"));
        }
    }

    @Test
    void aRollbackFromTheLatestImageRemovesGreenAndKeepsBlue() throws Exception {
        try (var rig = new EksRig(sandbox, Strategy.BLUE_GREEN)) {
            sandbox.given(rig.start().with(deployment("web").replicas(2).maxUnavailable(1)));
            var observer = sandbox.observeWithoutTraffic();

            var waiting = rig.run("upgrade", "--image", "latest", "--pool", "apps", "--yes");
            assertThat(waiting.exitCode())
                    .as(waiting.stdout() + waiting.stderr())
                    .isEqualTo(4);
            assertThat(user.versions()).contains("v1.33.5-eks-99d6cc0");
            var back = rig.run("rollback", "--yes");

            assertThat(back.exitCode()).as(back.stderr()).isZero();
            assertThat(observer.finish().unavailableSeconds()).isZero();
            assertThat(sandbox.machines().names()).containsExactly("ip-10-0-0-1", "ip-10-0-0-2");
            assertThat(sandbox.machines().interruptions()).isEmpty();
            assertThat(user.cordoned()).isEmpty();
            rig.assertGroupsAre(List.of("apps", "system"));
        }
    }

    @Test
    void eksOwnFailureIsShownAndAResumeTriesAgain() throws Exception {
        try (var rig = new EksRig(sandbox, Strategy.PLATFORM)) {
            sandbox.given(rig.start());
            rig.eks.updates.doom = FakeUpdates.failure("PodEvictionFailure", "Reached max retries", "ip-10-0-0-1");

            var failed = rig.run("upgrade", "--image", "latest", "--strategy", "platform", "--yes");
            assertThat(failed.exitCode()).as(failed.stdout() + failed.stderr()).isEqualTo(1);
            assertThat(failed.stderr()).contains("PodEvictionFailure", "(ip-10-0-0-1)");
            rig.eks.recommended.put("1.33", "1.33.6-20260101");
            var resumed = rig.run("resume", "--yes");

            assertThat(resumed.exitCode()).as(resumed.stderr()).isZero();
            assertThat(user.versions()).hasSize(2).containsOnly("v1.33.5-eks-99d6cc0");
        }
    }

    @Test
    void aClusterWithNoGroupGetsItsControlPlaneAndAddOnsThroughAKill() throws Exception {
        try (var rig = new EksRig(sandbox, Strategy.BLUE_GREEN)) {
            rig.startWithoutGroups();
            sandbox.given(cluster()
                    .node(machine("auto")
                            .version("v1.33.4")
                            .label("eks.amazonaws.com/compute-type", "auto")
                            .label("karpenter.sh/nodepool", "general-purpose")
                            .label("topology.kubernetes.io/region", Moto.REGION)));
            FakeAddOns addOns = rig.eks.addOns;
            addOns.installThree();
            rig.eks.insights.add("Cluster health issues", "1.34", "ERROR", "A subnet is gone.");
            assertThat(rig.run("plan", "--to", "1.34", "--addons").stderr())
                    .contains("--addons updates the add-ons of EKS");
            var plan = rig.run("plan", "--to", "1.34", "--addons", "--platform", "eks");
            assertThat(plan.stdout()).contains("6. kube-proxy from", "--accept platform-risk:cluster-health-issues");
            String[] upgrade = {
                "upgrade",
                "--to",
                "1.34",
                "--addons",
                "--platform",
                "eks",
                "--accept",
                "platform-risk:cluster-health-issues",
                "--yes"
            };
            addOns.issuesAfterUpdate.put("coredns", "starting");

            var killed = rig.begin(List.of(upgrade));
            await().atMost(Duration.ofMinutes(1)).until(() -> addOns.issues.containsKey("coredns"));
            killed.sigkill().awaitExit();
            addOns.issues.clear();
            var resumed = rig.run(upgrade);

            assertThat(resumed.exitCode())
                    .as(resumed.stdout() + resumed.stderr())
                    .isZero();
            assertThat(addOns.history()).isEqualTo(FakeAddOns.UPDATES_OF_THREE);
            assertThat(rig.eks.updates.of("")).hasSize(1);
            assertThat(rig.run(upgrade).stdout()).contains("nothing to do");

            addOns.install("adot", "v0.117.0-eksbuild.1");
            var alone = rig.run(upgrade);
            assertThat(alone.exitCode()).as(alone.stdout() + alone.stderr()).isZero();
            assertThat(addOns.versions()).containsEntry("adot", "v0.131.0-eksbuild.1");
        }
    }
}
