package dev.replank.sandbox;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.daemonSet;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fabric8.kubernetes.api.model.Pod;
import java.time.Duration;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What real kubelets were seen to do. */
class KubeletsIT {
    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    @Test
    @Tag("long")
    void aReadyConditionSetFromOutsideStandsUntilTheTickWhileThePodAnswers() {
        sandbox.setTimings(Timings.QUICK.withStatusTick(Duration.ofDays(365)));
        sandbox.given(cluster().nodes(1).with(deployment("cart"), deployment("pay")));
        Pod cart = markUnready("cart");
        await().during(Duration.ofMillis(500))
                .until(() -> sandbox.pods("cart").stream().noneMatch(Pods::isServing));
        assertThat(sandbox.machines().kubelets.answers(Watch.uid(cart))).isTrue();

        sandbox.setTimings(Timings.QUICK.withStatusTick(Duration.ofSeconds(1)));

        markUnready("pay");
        await().until(() -> sandbox.pods("pay").stream().allMatch(Pods::isServing));
    }

    @Test
    void anEvictedPodStaysReadyThenTurnsUnreadyThenSucceedsAndThenGoes() {
        sandbox.setTimings(Timings.QUICK.withPodRemoval(Duration.ofMillis(500)));
        sandbox.given(cluster().nodes(1).with(deployment("cart")));
        var pod = sandbox.client().resource(sandbox.pods("cart").get(0));
        var seen = new CopyOnWriteArrayList<String>();
        try (var watch = new Watch<>(sandbox.client()
                .pods()
                .withField("metadata.name", pod.item().getMetadata().getName()))) {
            watch.listen((each, deleted) -> {
                if (each.isMarkedForDeletion()) {
                    seen.addIfAbsent(deleted ? "gone" : each.getStatus().getPhase() + " " + Pods.holds(each, "Ready"));
                }
            });
            pod.delete();
            await().until(() -> seen.contains("gone"));
        }
        assertThat(seen).containsExactly("Running true", "Running false", "Succeeded false", "gone");
    }

    @Test
    void aRestartedKubeletChangesOnlyTheVersionButBringsBackADeletedNode() {
        sandbox.given(cluster().nodes(2).with(deployment("cart").on("node-1")));
        var observer = sandbox.observe();
        sandbox.machines().restartKubelet("node-1", "v1.34.3");
        await().until(() -> new User(sandbox).versions().contains("v1.34.3"));
        assertThat(observer.finish())
                .matches(seen -> seen.peakMissingNodes() == 0 && seen.requests().failed() == 0);

        var before = sandbox.client()
                .nodes()
                .withName("node-2")
                .edit(node ->
                        node.edit().editSpec().withUnschedulable(true).endSpec().build());
        sandbox.client().resource(before).delete();
        sandbox.machines().restartKubelet("node-2", "");
        await().until(() -> sandbox.nodes().size() == 2);
        assertThat(Watch.uid(sandbox.node("node-2"))).isNotEqualTo(Watch.uid(before));
        assertThat(new User(sandbox).cordoned()).isEmpty();
    }

    @Test
    void podsAreOutOfReachBeforeKubeProxyRunsAndDaemonsOutliveTheirNode() {
        sandbox.given(cluster().nodes(1).with(daemonSet("agent")));
        String agent = Watch.uid(sandbox.pods("agent").get(0));
        assertThat(sandbox.machines().kubelets.answers(agent)).isTrue();
        sandbox.create(cluster()
                .with(daemonSet("kube-proxy").podLabel("k8s-app", "kube-proxy").startsIn(Duration.ofHours(1))));
        await().until(() -> !sandbox.machines().kubelets.answers(agent));

        sandbox.machines().vanish("node-1");
        await().during(Duration.ofMillis(500))
                .until(() -> sandbox.pods("agent").stream().anyMatch(Pods::isServing));
    }

    private Pod markUnready(String app) {
        Pod pod = sandbox.pods(app).get(0);
        pod.getStatus().getConditions().stream()
                .filter(each -> each.getType().equals("Ready"))
                .forEach(each -> each.setStatus("False"));
        return sandbox.client().resource(pod).updateStatus();
    }
}
