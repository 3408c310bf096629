package dev.replank.sandbox;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.daemonSet;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static dev.replank.sandbox.WorkloadBuilder.job;
import static dev.replank.sandbox.WorkloadBuilder.statefulSet;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.rbac.PolicyRuleBuilder;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ControlPlaneIT {
    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    @Test
    void machinesAndObserverOutliveTheApiServer() {
        sandbox.given(cluster().nodes(1).with(deployment("cart")));
        var observer = sandbox.observe();

        sandbox.controlPlane().killApiServer();
        assertThat(sandbox.kubectl("get", "nodes").exitCode()).isOne();
        sandbox.machines().boot(MachineSpec.machine("late"));
        sandbox.controlPlane().startApiServer();
        sandbox.awaitReady();
        assertThat(observer.soFar().requests().failed()).isZero();
        sandbox.client().resource(sandbox.pods("cart").get(0)).delete();
        sandbox.awaitReady();

        var seen = observer.finish();
        assertThat(seen.peakExtraNodes()).isOne();
        assertThat(seen.moves()).hasSize(1);
    }

    @Test
    void theRestrictedUserMayDoOnlyWhatItWasAllowed() {
        var rule = new PolicyRuleBuilder()
                .withApiGroups("")
                .withResources("nodes")
                .withVerbs("list")
                .build();
        String kubeconfig = "--kubeconfig=" + sandbox.kubeconfigAllowing(rule);

        assertThat(sandbox.kubectl(kubeconfig, "get", "nodes").exitCode()).isZero();
        assertThat(sandbox.kubectl(kubeconfig, "get", "pods").stderr()).contains("Forbidden");
    }

    @Test
    void aResetLeavesNothingOfATest() throws IOException {
        sandbox.given(cluster()
                .nodes(2)
                .with(
                        deployment("cart").in("shop").minAvailable(1),
                        statefulSet("db"),
                        daemonSet("agent"),
                        job("report")));
        sandbox.applyYaml("""
                apiVersion: coordination.k8s.io/v1
                kind: Lease
                metadata: {name: replank, namespace: kube-system, finalizers: [example.invalid/hold]}
                ---
                apiVersion: admissionregistration.k8s.io/v1
                kind: ValidatingWebhookConfiguration
                metadata: {name: refuses-deletes}
                webhooks:
                  - name: refuses.example.invalid
                    admissionReviewVersions: [v1]
                    sideEffects: None
                    clientConfig: {service: {namespace: default, name: absent}}
                    rules: [{apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [pods]}]
                """);

        sandbox.reset();

        var left = sandbox.kubectl("get", "all,nodes,pdb,leases,validatingwebhookconfigurations", "-A", "-o", "name");
        assertThat(left.stdout().lines())
                .filteredOn(name -> !name.contains("/apiserver-"))
                .containsExactly("service/kubernetes");
        assertThat(sandbox.machines().names()).isEmpty();
    }
}
