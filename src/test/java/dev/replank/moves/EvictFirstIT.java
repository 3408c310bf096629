package dev.replank.moves;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.MachineSpec.machine;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static dev.replank.sandbox.WorkloadBuilder.statefulSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.sandbox.MachineSpec;
import dev.replank.sandbox.Observation;
import dev.replank.sandbox.Subprocess.Result;
import dev.replank.sandbox.TestSandbox;
import dev.replank.sandbox.User;
import dev.replank.sandbox.WorkloadBuilder;
import io.fabric8.kubernetes.api.model.IntOrString;
import io.fabric8.kubernetes.api.model.VolumeBuilder;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.apps.DeploymentStrategyBuilder;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Each reason that rules out a second copy, side by side on one node. */
class EvictFirstIT {
    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    final User user = new User(sandbox);

    @Test
    void runsNoSecondCopyWhereOneIsRuledOut() {
        var workloads = new WorkloadBuilder[] {
            pair("recreate").recreate(),
            pair("no-surge")
                    .edit(
                            Deployment.class,
                            each -> each.getSpec()
                                    .setStrategy(new DeploymentStrategyBuilder()
                                            .withNewRollingUpdate()
                                            .withMaxSurge(new IntOrString(0))
                                            .withMaxUnavailable(new IntOrString(1))
                                            .endRollingUpdate()
                                            .build())),
            pair("annotated").podAnnotation("replank.dev/move", "evict-first"),
            pair("disk")
                    .editPod(pod -> pod.setVolumes(List.of(new VolumeBuilder()
                            .withName("data")
                            .withNewPersistentVolumeClaim("data", false)
                            .build()))),
            pair("hash-service"),
            pair("hash-budget"),
            pair("hash-policy"),
            pair("adoptable"),
            pair("quota").in("rationed"),
            pair("per-zone")
                    .onePerHost()
                    .editPod(pod -> pod.getAffinity()
                            .getPodAntiAffinity()
                            .getRequiredDuringSchedulingIgnoredDuringExecution()
                            .get(0)
                            .setTopologyKey(MachineSpec.ZONE_LABEL)),
            pair("guarded"),
            statefulSet("stateful").replicas(2).on("node-1", "node-2")
        };
        sandbox.applyYaml("""
                apiVersion: v1
                kind: PersistentVolume
                metadata: {name: data}
                spec:
                  capacity: {storage: 1Gi}
                  accessModes: [ReadWriteOnce]
                  csi: {driver: disk.example.invalid, volumeHandle: data}
                ---
                apiVersion: v1
                kind: PersistentVolumeClaim
                metadata: {name: data, namespace: default}
                spec:
                  accessModes: [ReadWriteOnce]
                  resources: {requests: {storage: 1Gi}}
                """);
        sandbox.given(cluster()
                .node(machine("node-1").zone("a"))
                .node(machine("node-2").zone("b"))
                .node(machine("node-3").zone("a"))
                .with(workloads)
                .with(pair("ordinary")));
        sandbox.applyYaml("""
                apiVersion: v1
                kind: Service
                metadata: {name: this-revision, namespace: default}
                spec: {selector: {pod-template-hash: "%s"}, ports: [{port: 80}]}
                ---
                apiVersion: policy/v1
                kind: PodDisruptionBudget
                metadata: {name: this-revision, namespace: default}
                spec: {minAvailable: 1, selector: {matchLabels: {pod-template-hash: "%s"}}}
                ---
                apiVersion: networking.k8s.io/v1
                kind: NetworkPolicy
                metadata: {name: this-revision, namespace: default}
                spec: {podSelector: {matchLabels: {pod-template-hash: "%s"}}}
                ---
                apiVersion: apps/v1
                kind: ReplicaSet
                metadata: {name: adopter, namespace: default}
                spec:
                  replicas: 0
                  selector: {matchLabels: {app: adoptable}}
                  template:
                    metadata: {labels: {app: adoptable}}
                    spec: {containers: [{name: main, image: example.invalid/adopter}]}
                ---
                apiVersion: v1
                kind: ResourceQuota
                metadata: {name: two-pods, namespace: rationed}
                spec: {hard: {pods: "2"}}
                """.formatted(hashOf("hash-service"), hashOf("hash-budget"), hashOf("hash-policy")));
        new Admission(sandbox)
                .refuse(
                        "UPDATE",
                        "pods",
                        "object.metadata.name.startsWith('guarded') && object.metadata.labels != oldObject.metadata.labels",
                        "label",
                        "pods",
                        "-l",
                        "app=guarded",
                        "probe=yes",
                        "--dry-run=server");
        sandbox.awaitReady();
        var observer = sandbox.observeWithoutTraffic();

        Result result = user.drain("node-1");

        Observation seen = observer.finish();
        assertThat(result.exitCode()).as(result.stderr()).isZero();
        assertThat(sandbox.podsOn("node-1")).isEmpty();
        assertThat(workloads).extracting(WorkloadBuilder::name).allSatisfy(name -> {
            assertThat(seen.workload(name).peakPods()).as(name).isEqualTo(2);
            assertThat(seen.workload(name).lowestReady()).as(name).isEqualTo(1);
        });
        assertThat(seen.workload("ordinary").peakPods()).isEqualTo(3);
        assertThat(seen.workload("ordinary").lowestReady()).isEqualTo(2);
        assertThat(user.leftovers()).isEmpty();
    }

    @Test
    void takesOnePodAtATimeWhereThereIsNoBudget() {
        sandbox.given(cluster()
                .nodes(2)
                .with(deployment("worker").replicas(3).recreate().on("node-1")));
        var observer = sandbox.observeWithoutTraffic();

        Result result = user.drain("node-1");

        assertThat(result.exitCode()).as(result.stderr()).isZero();
        assertThat(observer.finish().workload("worker").lowestReady()).isEqualTo(2);
    }

    private static WorkloadBuilder pair(String name) {
        return deployment(name).replicas(2).withoutService().on("node-1", "node-2");
    }

    private String hashOf(String app) {
        return sandbox.pods(app).get(0).getMetadata().getLabels().get("pod-template-hash");
    }
}
