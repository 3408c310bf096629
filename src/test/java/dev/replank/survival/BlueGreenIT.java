package dev.replank.survival;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.MachineSpec.machine;
import static dev.replank.sandbox.WorkloadBuilder.daemonSet;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.sandbox.MachineSpec;
import dev.replank.sandbox.Observation;
import dev.replank.sandbox.Subprocess;
import dev.replank.sandbox.TestSandbox;
import dev.replank.sandbox.User;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Over to a green pool and back, under traffic. */
class BlueGreenIT {
    private static final String[] OVER = {
        "--to",
        "1.34",
        "--strategy",
        "blue-green",
        "--pool",
        "workers",
        "--green",
        "next",
        "--green-label",
        "blue/green=green"
    };

    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    final User user = new User(sandbox);
    final Expect expect = new Expect(user);

    @Test
    void goesOverBackOverAndCompletesWithAPinnedWorkload() {
        sandbox.setTimings(TestSandbox.GRACEFUL);
        sandbox.given(cluster()
                .nodes(2, node -> node.label("blue/green", "blue"))
                .with(
                        deployment("web").replicas(2).on("node-1", "node-2"),
                        daemonSet("agent"),
                        deployment("cart")
                                .minAvailable(1)
                                .editPod(pod -> pod.setNodeSelector(Map.of("blue/green", "blue")))));
        var observer = sandbox.observe();
        String migrate = "migrate deployment/cart -n default --node-selector blue/green=green";

        assertThat(expect.exit(4, user.upgrade(OVER))).contains("replank " + migrate, "replank complete --hooks");
        assertThat(user.cordoned()).containsExactly("node-1", "node-2");
        assertThat(user.run("status").stdout())
                .contains(
                        "is waiting",
                        "Old pool workers: 1 pod on 2 nodes. New pool next: 2 pods on 2 nodes.",
                        "Cordoned by the upgrade: node-1, node-2");
        assertThat(expect.exit(3, user.complete())).contains("Deployment default/cart is pinned to workers");
        expect.exit(0, user.run((migrate + " --yes").split(" ")));
        assertThat(user.run("status").stdout())
                .contains("is waiting for you.", "To finish:   replank complete --hooks DIR")
                .doesNotContain("pods remain", "Waiting for", "pinned");
        assertThat(user.run("rollback", "--hooks", sandbox.hooksFolder()).stdout())
                .as("before the question")
                .contains("so the rollback will then halt", "Deployment default/cart");

        assertThat(expect.exit(3, user.run("migrate", "deployment/cart", "--undo", "--yes")))
                .contains("replank rollback");
        assertThat(expect.exit(1, user.rollback())).contains("pinned", "--node-selector blue/green=blue");
        expect.exit(0, user.run("migrate", "deployment/cart", "--undo", "--yes"));
        expect.exit(0, user.rollback());
        expect.settled(2, "v1.33.4");

        expect.exit(4, user.upgrade(OVER));
        expect.exit(0, user.run((migrate + " --yes").split(" ")));
        expect.exit(0, user.complete());

        Observation seen = observer.finish();
        expect.settled(2, "v1.34.3");
        assertThat(seen.unavailableSeconds()).isZero();
        assertThat(seen.requests().sent()).isPositive();
        assertThat(seen.requests().failed()).isZero();
        assertThat(seen.moves()).hasSize(9);
        assertThat(expect.exit(0, user.upgrade(OVER))).contains("nothing to do");
    }

    @Test
    @Tag("long")
    void aKillInEachPhaseResumes() {
        sandbox.setTimings(TestSandbox.GRACEFUL);
        sandbox.given(cluster()
                .nodes(2)
                .with(
                        deployment("cart").minAvailable(1).on("node-1"),
                        deployment("web").on("node-2")));
        var observer = sandbox.observe();

        killInside("add-node", () -> user.startUpgrade(OVER));
        killAt("released on node-1", "resume");
        killAt("released on node-2", "resume");
        killAt("to stay healthy", "resume", "--soak", "1h");
        expect.exit(4, user.resume("--soak", "0"));
        killInside("remove-node", () -> user.start("complete"));
        assertThat(expect.exit(2, user.rollback())).contains("no way back");
        expect.exit(0, user.resume());

        Observation seen = observer.finish();
        expect.settled(2, "v1.34.3");
        assertThat(sandbox.machines().made()).isEqualTo(2);
        assertThat(seen.moves()).hasSize(2);
        assertThat(seen.requests().failed()).isZero();
    }

    @Test
    @Tag("long")
    void aGreenOnWhichPodsFailNeverGetsPastTheCanaryAndAKilledRollbackResumes() {
        sandbox.given(cluster()
                .nodes(2)
                .with(deployment("cart").on("node-1"), deployment("web").on("node-2")));
        var observer = sandbox.observe();

        String printed = expect.exit(
                1,
                user.upgrade(
                        "--image",
                        MachineSpec.IMAGE_PODS_NEVER_READY,
                        "--strategy",
                        "blue-green",
                        "--pool",
                        "workers",
                        "--batch",
                        "100%",
                        "--ready-timeout",
                        "2s"));

        assertThat(printed).contains("released on node-1", "handed back").doesNotContain("released on node-2");
        assertThat(user.cordoned()).doesNotContain("node-1", "node-2");
        killInside("remove-node", () -> user.start("rollback"));
        expect.exit(0, user.resume());
        expect.settled(2, "v1.33.4");
        assertThat(observer.finish().requests().failed()).isZero();
    }

    @Test
    void withNoPlatformItEmptiesBlueAndLeavesItCordoned() {
        sandbox.given(cluster()
                .nodes(1)
                .node(machine("green-1").pool("next").version("v1.34.3"))
                .with(deployment("cart").minAvailable(1).on("node-1")));

        assertThat(expect.exit(3, user.run("upgrade", "--platform", "none", "--pool", "workers", "--yes")))
                .contains("workers-green", "no nodes");
        assertThat(expect.exit(
                        0, user.run("upgrade", "--platform", "none", "--pool", "workers", "--green", "next", "--yes")))
                .contains("Pool workers is empty");

        assertThat(user.nodesOf("cart")).containsExactly("green-1");
        assertThat(user.cordoned()).containsExactly("node-1");
        assertThat(user.leftovers()).isEmpty();
        assertThat(sandbox.machines().names()).hasSize(2);
    }

    private void killInside(String hook, Supplier<Subprocess> command) {
        Kill.inside(sandbox, hook, command, () -> {});
        user.dropLease();
    }

    private void killAt(String line, String command, String... flags) {
        user.start(command, flags).awaitLine(line).sigkill();
        user.dropLease();
    }
}
