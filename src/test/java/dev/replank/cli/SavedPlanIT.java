package dev.replank.cli;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.replank.sandbox.Subprocess;
import dev.replank.sandbox.Subprocess.Result;
import dev.replank.sandbox.TestSandbox;
import dev.replank.sandbox.User;
import io.fabric8.kubernetes.api.model.AffinityBuilder;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.TolerationBuilder;
import io.fabric8.kubernetes.client.readiness.Readiness;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A plan is approved, the cluster changes, and the plan is run. */
class SavedPlanIT {
    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    final User user = new User(sandbox);

    @Test
    @Tag("long")
    void aSavedPlanRunsThroughChurnAHaltAndAKillAndDoesNoNewHarm() throws IOException {
        sandbox.given(cluster()
                .nodes(2)
                .with(
                        deployment("cart").in("shop").replicas(2).on("node-1", "node-2"),
                        deployment("db").in("shop").recreate()));
        Path file = save("plan.yaml", "--replace-all", "--accept=single-replica", "--drain-timeout=3s", "--lb-wait=0s");
        Path ofFollow = save("follow.yaml", "--drainer=kubectl", "--accept=*");
        List<String> before = nodeUids();

        String system = sandbox.client()
                .namespaces()
                .withName("kube-system")
                .require()
                .getMetadata()
                .getUid();
        Path dump = Files.writeString(
                sandbox.home().resolve("dump.json"),
                user.run("snapshot").stdout().replace(system, "another"));
        Path foreign = save("foreign.yaml", "--from=" + dump, "--to=1.34", "--accept=*");
        assertThat(List.of(upgrade(foreign), follow(foreign)))
                .allSatisfy(result -> assertEnds(result, 3, "for another cluster"));

        addLedger();
        assertThat(List.of(upgrade(file), follow(ofFollow)))
                .allSatisfy(result -> assertEnds(result, 3, "New: Deployment shop/ledger"));
        assertThat(nodeUids()).isEqualTo(before);
        assertThat(user.leftovers()).isEmpty();
        assertThat(sandbox.hooks().calls()).isEmpty();
        assertThat(sandbox.home().resolve("ran")).doesNotExist();

        removeLedger();
        sandbox.client()
                .apps()
                .deployments()
                .inNamespace("shop")
                .withName("cart")
                .scale(3);
        await().until(() -> sandbox.pods("cart").size() == 3);
        sandbox.awaitReady();
        assertEnds(follow(ofFollow), 0, "Running touch");

        // The same harm, once the run has begun, halts it, although the plan was made with --accept single-replica.
        AtomicBoolean added = new AtomicBoolean();
        sandbox.hooks().beforeReply(call -> {
            if (!added.getAndSet(true)) {
                addLedger();
            }
        });
        assertEnds(upgrade(file), 1, "Deployment shop/ledger");
        assertThat(sandbox.kubectl("get", "upgrades", "-o", "jsonpath={.items[*].spec.accept}")
                        .stdout())
                .isEqualTo("[\"single-replica:shop/db\"]");
        assertEnds(upgrade(file), 3, "New: Deployment shop/ledger");

        removeLedger();
        // Whether a pod is left to move depends on where the ledger was, but a machine is always left to remove.
        var doomed = new CompletableFuture<Subprocess>();
        sandbox.hooks().beforeReply(call -> doomed.join().sigkill());
        doomed.complete(
                sandbox.startReplank("upgrade", "--plan", file.toString(), "--yes", "--hooks", sandbox.hooksFolder()));
        assertThat(doomed.join().awaitExit().exitCode()).isEqualTo(137);
        sandbox.hooks().beforeReply(call -> {});
        user.dropLease();
        assertEnds(upgrade(file), 0, "Resuming");
        List<String> after = nodeUids();
        assertThat(after).hasSize(2).doesNotContainAnyElementsOf(before);
        assertThat(user.leftovers()).isEmpty();

        assertThat(upgrade(file).stdout()).contains("nothing to do");
        assertThat(nodeUids()).isEqualTo(after);
    }

    /** It prefers the old nodes, even to a new one that has joined. */
    private void addLedger() {
        sandbox.apply(deployment("ledger")
                .in("shop")
                .recreate()
                .editPod(pod -> pod.setAffinity(new AffinityBuilder()
                        .withNewNodeAffinity()
                        .addNewPreferredDuringSchedulingIgnoredDuringExecution()
                        .withWeight(100)
                        .withNewPreference()
                        .addNewMatchExpression()
                        .withKey("kubernetes.io/hostname")
                        .withOperator("In")
                        .withValues("node-1", "node-2")
                        .endMatchExpression()
                        .endPreference()
                        .endPreferredDuringSchedulingIgnoredDuringExecution()
                        .endNodeAffinity()
                        .build()))
                .editPod(pod -> pod.setTolerations(List.of(new TolerationBuilder()
                        .withKey("replank.dev/outdated")
                        .withOperator("Exists")
                        .build())))
                .objects()
                .toArray(HasMetadata[]::new));
        await().until(() -> sandbox.pods("ledger").stream().anyMatch(Readiness::isPodReady));
    }

    private void removeLedger() {
        sandbox.client()
                .apps()
                .deployments()
                .inNamespace("shop")
                .withName("ledger")
                .delete();
        await().until(() -> sandbox.pods("ledger").isEmpty());
    }

    private Path save(String name, String... flags) {
        Path file = sandbox.home().resolve(name);
        Result result = user.run(Stream.concat(Stream.of("plan", "--out", file.toString()), Stream.of(flags))
                .toArray(String[]::new));
        assertEnds(result, 0, "The plan is in");
        return file;
    }

    private Result upgrade(Path file) {
        return user.run("upgrade", "--plan", file.toString(), "--yes", "--hooks", sandbox.hooksFolder());
    }

    private Result follow(Path file) {
        return InProcess.replank(
                "follow",
                "--plan",
                file.toString(),
                "--yes",
                "--kubeconfig",
                sandbox.kubeconfig().toString(),
                "--",
                "touch",
                sandbox.home().resolve("ran").toString());
    }

    private List<String> nodeUids() {
        return sandbox.nodes().stream().map(node -> node.getMetadata().getUid()).toList();
    }

    private static void assertEnds(Result result, int exitCode, String words) {
        assertThat(result.exitCode()).as(result.stdout() + result.stderr()).isEqualTo(exitCode);
        assertThat(result.stderr()).contains(words);
    }

    @Test
    @Tag("long")
    void whatKarpenterWouldTakeDownOnceTheControlPlaneMovesIsNewHarm() {
        sandbox.given(cluster().nodes(2).with(deployment("mail").in("shop").on("node-2")));
        Path before = save("before.yaml", "--to=v1.35.0");
        sandbox.kubectl("label", "node", "node-2", "karpenter.sh/nodepool=spot");
        Path after = save("after.yaml", "--to=v1.35.0");

        assertEnds(check(before), 3, "New: Deployment shop/mail");
        assertThat(check(after).stderr()).doesNotContain("New:");
    }

    private Result check(Path file) {
        return user.run("upgrade", "--plan", file.toString(), "--hooks", sandbox.hooksFolder());
    }
}
