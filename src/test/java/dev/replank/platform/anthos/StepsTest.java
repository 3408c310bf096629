package dev.replank.platform.anthos;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.model.Action;
import dev.replank.model.Action.Call.Verb;
import dev.replank.model.Outcome;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class StepsTest extends WithFakeAdmin {
    private static final Duration LIMIT = Duration.ofSeconds(30);

    private final Map<String, String> notes = new ConcurrentHashMap<>();
    private final List<String> told = new CopyOnWriteArrayList<>();

    @Test
    void theControlPlaneMovesAloneAndThenOnePoolAtATime() throws Exception {
        fake.addPool("batch", List.of("192.0.2.13"));
        Files.writeString(
                fake.bmctl.file,
                BmctlStandIn.FILE
                        + "---\n{kind: NodePool, metadata: {name: batch}, spec: {nodes: [{address: 192.0.2.13}]}}\n");

        lift();
        lift();
        assertThat(fake.bmctlCalls())
                .containsExactly("check cluster", "backup cluster", "check preflight", "upgrade cluster");
        assertThat(upgraded()).containsExactly("shop");

        upgrades().roll("workers", TimeLeft.of(LIMIT));
        upgrades().roll("workers", TimeLeft.of(LIMIT));
        assertThat(upgraded()).containsExactly("shop", "workers");
        assertThat(fake.bmctlCalls()).hasSize(5);
    }

    @Test
    void aFailedPreflightPutsTheFileBackAndTheBackupIsNotRepeated() throws Exception {
        mishaps.deny("bmctl check preflight");
        assertThatThrownBy(this::lift)
                .hasMessage("bmctl check preflight exited with code 1: Error: cannot update resource clusters");
        assertThat(fake.bmctl.file).hasContent(BmctlStandIn.FILE);
        assertThat(upgrades().finishControlPlane(TimeLeft.of(LIMIT))).isFalse();

        mishaps.deny("");
        lift();
        assertThat(fake.bmctlCalls())
                .containsExactly(
                        "check cluster", "backup cluster", "check preflight", "check preflight", "upgrade cluster");
    }

    @Test
    void aControlPlaneThatStalledIsFinishedByTheSameBmctlBeforeGreenIsMade() throws Exception {
        fake.stall = "192.0.2.2 is unreachable";
        assertThatThrownBy(this::lift).hasMessage("bmctl upgrade cluster exited with code 1: 192.0.2.2 is unreachable");

        fake.bmctl.become("1.34.300-gke.1");
        assertThatThrownBy(() -> add("id")).hasMessageContaining("this upgrade is to " + FakeAdmin.NEW);

        fake.bmctl.become(FakeAdmin.NEW);
        add("id");
        assertThat(upgraded()).containsExactly("shop", "workers-green");
    }

    @Test
    void aBmctlThatWasLeftRunningIsWaitedFor() throws Exception {
        mishaps.hold("bmctl backup cluster");
        FutureTask<Boolean> orphan = new FutureTask<>(() -> {
            fake.bmctl.forShop().run("backup cluster", TimeLeft.of(LIMIT));
            return true;
        });
        new Thread(orphan).start();
        await().until(mishaps::isHolding);

        assertThatThrownBy(() -> upgrades().upgradeControlPlane(TO, TimeLeft.of(Duration.ZERO)))
                .hasMessageContaining("the bmctl that is running already to end (process ");
        assertThat(fake.bmctlCalls()).containsExactly("backup cluster");

        mishaps.release();
        lift();
        assertThat(orphan.get()).isTrue();
    }

    @Test
    void nothingRunsWhileTheClusterIsReconciling() {
        fake.conditions(fake.shop, "True", "");
        assertThatThrownBy(() -> upgrades().upgradeControlPlane(TO, TimeLeft.of(Duration.ZERO)))
                .hasMessageContaining("Reconciling=False");
        assertThat(fake.bmctlCalls()).isEmpty();
    }

    @Test
    void aWorkspaceOfAnotherNameIsGivenToBmctl() throws Exception {
        Path moved = Files.move(fake.bmctl.workspace, home.resolve("my clusters"));
        new Bmctl(fake.bmctl.environment(), new Workspace(moved), "shop", moved.resolve("hq/hq-kubeconfig"))
                .run("check cluster", TimeLeft.of(LIMIT));
        assertThat(fake.bmctlCalls()).containsExactly("check cluster");
    }

    @Test
    void greenIsACopyOfBlueThatOnlyItsOwnCallTakesUpOrRemoves() throws Exception {
        lift();
        assertThat(add("id").detail()).isEqualTo("2");
        assertThat(add("id").detail()).isEqualTo("2");
        assertThat(mishaps.calls()).containsOnlyOnce("create nodepools");
        assertThat(fake.pools.get("workers-green").at("/spec/labels"))
                .hasToString("{\"tier\":\"web\",\"colour\":\"green\"}");
        assertThat(told)
                .anyMatch(line ->
                        line.startsWith("Add NodePool workers-green") && line.contains("192.0.2.21, 192.0.2.22"));

        assertThatThrownBy(() -> add("other")).hasMessageContaining("did not make it");
        remove("other", "workers-green", "workers");
        assertThat(fake.pools).containsKey("workers-green");

        remove("id", "workers-green", "workers");
        assertThat(remove("id", "workers-green", "workers")).isEqualTo(Outcome.DONE);
        assertThat(fake.pools).containsOnlyKeys("shop", "workers");
        assertThatThrownBy(() -> remove("id", "shop", "")).hasMessageContaining("will not delete it");
    }

    @Test
    void aGreenThatStallsSaysWhyAndCanBeRemoved() throws Exception {
        lift();
        add("id");
        fake.conditions(fake.pools.get("workers-green"), "True", "192.0.2.22 failed its preflight check");

        assertThatThrownBy(() -> add("id"))
                .hasMessage("NodePool workers-green has stalled: 192.0.2.22 failed its preflight check");
        assertThat(remove("id", "workers-green", "workers")).isEqualTo(Outcome.DONE);
        assertThat(fake.pools).doesNotContainKey("workers-green");
    }

    @Test
    void aGreenThatIsStillBeingMadeIsDrainedAgainBeforeItGoes() throws Exception {
        lift();
        add("id");
        ObjectNode green = fake.pools.get("workers-green");
        fake.conditions(green, "True", "");
        int before = Collections.frequency(mishaps.calls(), "get nodepools");
        FutureTask<Outcome> removal = new FutureTask<>(() -> remove("id", "workers-green", "workers"));
        new Thread(removal).start();
        await().until(() -> Collections.frequency(mishaps.calls(), "get nodepools") > before + 1);
        fake.settle(green, FakeAdmin.NEW);

        assertThat(removal.get().result()).isEqualTo(Outcome.Result.STALE);
        assertThat(fake.pools).containsKey("workers-green");
    }

    private List<String> upgraded() {
        return fake.pools.values().stream()
                .map(NodePool::new)
                .filter(pool -> pool.runs(Release.read(FakeAdmin.NEW).orElseThrow()))
                .map(NodePool::name)
                .toList();
    }

    private void lift() throws InterruptedException {
        upgrades().upgradeControlPlane(TO, TimeLeft.of(LIMIT));
    }

    private Outcome add(String id) throws InterruptedException {
        return pools().add(
                        new Action.Call(Verb.ADD_POOL, id, "", "workers-green", "", TO, "", LIMIT, false, "workers"),
                        List.of("workers"),
                        green(FakeAdmin.SPARES));
    }

    private Outcome remove(String id, String pool, String origin) throws InterruptedException {
        return pools().remove(new Action.Call(Verb.REMOVE_POOL, id, "", pool, "", TO, "", LIMIT, false, origin));
    }

    private BmctlSteps upgrades() throws InterruptedException {
        return new BmctlSteps(
                admin,
                fleet(),
                fake.bmctl.forShop(),
                new BmctlSteps.Memory(key -> Optional.ofNullable(notes.get(key)), notes::put),
                told::add);
    }

    private PoolSteps pools() throws InterruptedException {
        return new PoolSteps(admin, fleet(), upgrades(), fake.bmctl.file, told::add);
    }
}
