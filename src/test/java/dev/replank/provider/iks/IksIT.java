package dev.replank.provider.iks;

import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.replank.sandbox.Subprocess;
import dev.replank.sandbox.TestSandbox;
import dev.replank.sandbox.User;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("long")
class IksIT {
    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    private final User user = new User(sandbox);

    @Test
    void twoWorkersOfOneZoneGetTheFixPackThatOnlyIbmKnowsOf() throws IOException {
        try (IksRig rig = new IksRig(sandbox, false, "us-south-1", "us-south-1")) {
            given(rig);
            rig.ibm.master = "1.33.4_1551";
            rig.ibm.fixPack = "1.33.4_1552";

            assertThat(rig.run("status", "--available").stdout())
                    .contains("cluster prod in us-south", "control plane: 1.34.3\n", "nodes: 1.33.4_1552");
            succeeds(rig.run("upgrade", "--yes"));

            assertThat(sandbox.machines().names()).containsExactly("10.240.0.3", "10.240.0.4");
            assertThat(sandbox.machines().peak()).isEqualTo(3);
            assertThat(rig.mishaps.calls()).containsOnlyOnce("replaceWorker", "removeWorker");
            assertTidy(rig);
        }
    }

    @Test
    void aRollbackTakesAwayTheSparesOfEveryZone() throws IOException {
        try (IksRig rig = new IksRig(sandbox, false, "us-south-1", "us-south-2")) {
            given(rig);
            rig.ibm.master = FakeIbm.NEW;
            rig.ibm.fixPack = FakeIbm.NEW;
            rig.mishaps.hold("resizeWorkerPool");
            try (Subprocess run = rig.begin(List.of("upgrade", "--to", "1.34", "--yes"))) {
                await().atMost(Duration.ofMinutes(1)).until(rig.mishaps::isHolding);
                run.sigkill().awaitExit();
            }
            rig.mishaps.release();
            user.dropLease();
            IksApi api = new IksApi(FakeIbm.CLUSTER, rig.environment());
            await().until(() -> !api.workers().isEmpty() && sandbox.nodes().size() == 4);

            succeeds(rig.run("rollback", "--yes"));

            assertThat(sandbox.machines().names()).containsExactly("10.240.0.1", "10.240.0.2");
            assertTidy(rig);
        }
    }

    @Test
    void aRollbackThatNeedsAnOlderWorkerIsRefusedAndTheUpgradeCanStillFinish() throws IOException {
        try (IksRig rig = new IksRig(sandbox, false, "us-south-1", "us-south-2")) {
            given(rig);
            rig.ibm.master = FakeIbm.NEW;
            rig.ibm.fixPack = FakeIbm.NEW;
            rig.mishaps.deny("removeWorker");
            assertThat(rig.run("upgrade", "--to", "1.34", "--yes").exitCode()).isEqualTo(1);
            rig.mishaps.deny("");

            var refused = rig.run("rollback", "--yes");
            assertThat(refused.exitCode()).isNotZero();
            assertThat(refused.stderr()).contains("would need a worker at v1.33.4");

            succeeds(rig.run("resume", "--yes"));
            String name = sandbox.kubectl("get", "upgrades", "-o", "jsonpath={.items[0].metadata.name}")
                    .stdout();
            var late = rig.run("rollback", name, "--yes");
            assertThat(late.exitCode()).isEqualTo(2);
            assertThat(late.stderr())
                    .contains("cannot be rolled back, as IBM Cloud", "makes the machines of pool", "ran v1.33.4");
            assertThat(user.versions()).containsOnly("v1.34.3+IKS");
            assertTidy(rig);
        }
    }

    private void given(IksRig rig) {
        sandbox.given(rig.start().with(deployment("web").replicas(2).maxUnavailable(1)));
    }

    private void assertTidy(IksRig rig) {
        rig.assertRestored();
        assertThat(sandbox.machines().interruptions()).isEmpty();
        assertThat(user.leftovers()).isEmpty();
    }

    private static void succeeds(Subprocess.Result result) {
        assertThat(result.exitCode()).as(result.stdout() + result.stderr()).isZero();
    }
}
