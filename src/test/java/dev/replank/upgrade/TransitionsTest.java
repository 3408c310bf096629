package dev.replank.upgrade;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.MachineSpec.machine;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.api.BlueGreenStatus;
import dev.replank.api.CreationWatermark;
import dev.replank.api.Strategy;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.api.UpgradeStatus.Phase;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.ObjectMeta;
import dev.replank.cluster.Version;
import dev.replank.cluster.cache.Store;
import dev.replank.cluster.cache.View;
import dev.replank.plan.Models;
import dev.replank.sandbox.MachineSpec;
import dev.replank.upgrade.Transitions.Request;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TransitionsTest {
    private final Store store = Models.snapshot(cluster().nodes(1).with(deployment("web")));

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # strategy | phase       | step     | back     | resume             | rollback           | complete
            SURGE      | PENDING     |          | false    | NOT_BEGUN          | allowed            | NOT_BEGUN
            SURGE      | PENDING     |          | true     | allowed            | allowed            | ROLLING_BACK
            SURGE      | RUNNING     |          | false    | allowed            | allowed            | NOT_BLUE_GREEN
            IN_PLACE   | HALTED      |          | false    | allowed            | allowed            | NOT_BLUE_GREEN
            SURGE      | PAUSED      |          | true     | allowed            | allowed            | ROLLING_BACK
            SURGE      | FINISHING   |          | false    | allowed            | ALREADY_UPGRADED   | NOT_BLUE_GREEN
            SURGE      | FINISHING   |          | true     | allowed            | allowed            | ROLLING_BACK
            SURGE      | COMPLETE    |          | false    | NOTHING_UNFINISHED | ALREADY_UPGRADED   | NOTHING_UNFINISHED
            SURGE      | ROLLED_BACK |          | true     | NOTHING_UNFINISHED | NOTHING_UNFINISHED | NOTHING_UNFINISHED
            PLATFORM   | PENDING     |          | false    | NOT_BEGUN          | allowed            | NOT_BEGUN
            PLATFORM   | HALTED      |          | false    | allowed            | PLATFORM_UPDATE    | NOT_BLUE_GREEN
            BLUE_GREEN | HALTED      | BATCH    | false    | allowed            | allowed            | NOT_ON_GREEN
            BLUE_GREEN | WAITING     | WAITING  | false    | allowed            | allowed            | allowed
            BLUE_GREEN | HALTED      | WAITING  | true     | allowed            | allowed            | ROLLING_BACK
            BLUE_GREEN | HALTED      | REMOVING | false    | allowed            | BLUE_GIVEN_UP      | allowed
            BLUE_GREEN | RUNNING     | LEAVING  | false    | allowed            | BLUE_GIVEN_UP      | allowed
            """)
    void eachStateAllowsOrRefusesEachRequest(
            Strategy strategy,
            Phase phase,
            BlueGreenStatus.Step step,
            boolean rollingBack,
            String resume,
            String rollback,
            String complete) {
        Upgrade upgrade = upgrade(strategy, phase, step, rollingBack);
        store.put(upgrade);

        assertThat(verdicts(store))
                .containsExactly(
                        "allowed", resume, upgrade.finished() ? "NOTHING_UNFINISHED" : "allowed", rollback, complete);
    }

    @Test
    void aClusterWithNoUpgradeCanOnlyStartOne() {
        assertThat(verdicts(store))
                .startsWith("allowed")
                .filteredOn("NOTHING_UNFINISHED"::equals)
                .hasSize(4);
    }

    @Test
    void blueMayGoOnceEveryNodeIsVacatedEvenInASoak() {
        store.put(upgrade(Strategy.BLUE_GREEN, Phase.PAUSED, BlueGreenStatus.Step.BATCH_SOAK, false));
        assertThat(verdict(store, Request.COMPLETE)).isEqualTo("NOT_ON_GREEN");

        store.put(NodeMark.set(store.node("node-1"), Set.of(NodeMark.CORDON, NodeMark.VACATED)));

        assertThat(verdict(store, Request.COMPLETE)).isEqualTo("allowed");
    }

    @Test
    void aWorkloadThatIsPinnedToBlueHoldsBackOnlyComplete() {
        Store pinned = Models.snapshot(cluster()
                .nodes(1)
                .node(machine("green-1").pool("workers-green"))
                .with(deployment("cart")
                        .editPod(spec -> spec.setNodeSelector(Map.of(MachineSpec.POOL_LABEL, "workers")))));
        pinned.put(upgrade(Strategy.BLUE_GREEN, Phase.WAITING, BlueGreenStatus.Step.WAITING, false));

        assertThat(verdicts(pinned)).containsExactly("allowed", "allowed", "allowed", "allowed", "PINNED");
        assertThat(((Refused) Transitions.check(pinned, Request.COMPLETE)).findings())
                .extracting(finding -> finding.object().toString())
                .containsExactly("Deployment default/cart");
    }

    @Test
    void onlyTheSameJobInTheSameDirectionCarriesAnUpgradeOn() {
        Upgrade forward = upgrade(Strategy.SURGE, Phase.HALTED, null, false);
        Upgrade back = upgrade(Strategy.SURGE, Phase.HALTED, null, true);

        assertThat(Transitions.checkSpec(forward, forward.spec())).isEqualTo(new Transitions.Allowed(forward));
        assertThat(Transitions.checkSpec(forward, back.spec())).isEqualTo(new Transitions.Allowed(forward));
        assertThat(Transitions.checkSpec(back, forward.spec()))
                .isEqualTo(new Refused(Refused.Reason.OTHER_UPGRADE, back));
        assertThat(Transitions.checkSpec(forward, Models.inPlace()))
                .isEqualTo(new Refused(Refused.Reason.OTHER_UPGRADE, forward));
    }

    /** The operator retries a refused request every few seconds, so a stored spec must never ask for what its state refuses. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SURGE      | PENDING |          | false | false | START
            SURGE      | PENDING |          | true  | false | RESUME
            SURGE      | HALTED  |          | false | true  | RESUME
            PLATFORM   | HALTED  |          | true  | false | RESUME
            BLUE_GREEN | PENDING |          | false | true  | START
            BLUE_GREEN | RUNNING | BATCH    | false | true  | RESUME
            BLUE_GREEN | WAITING | WAITING  | false | true  | COMPLETE
            BLUE_GREEN | WAITING | WAITING  | true  | true  | RESUME
            BLUE_GREEN | HALTED  | REMOVING | true  | false | RESUME
            """)
    void aStoredSpecAsksForARequestThatItsStateAllows(
            Strategy strategy,
            Phase phase,
            BlueGreenStatus.Step step,
            boolean rollback,
            boolean complete,
            Request request) {
        Upgrade plain = upgrade(strategy, phase, step, false);
        Upgrade upgrade = new Upgrade(
                plain.meta(),
                plain.spec().withControls(new UpgradeSpec.Controls(false, rollback, "", complete)),
                plain.status());
        store.put(upgrade);

        assertThat(Transitions.requestOf(upgrade)).isEqualTo(request);
        assertThat(verdict(store, request)).isEqualTo("allowed");
        assertThat(Transitions.checkSpec(upgrade, upgrade.spec())).isInstanceOf(Transitions.Allowed.class);
    }

    private static List<String> verdicts(View view) {
        return Stream.of(Request.values())
                .map(request -> verdict(view, request))
                .toList();
    }

    private static String verdict(View view, Request request) {
        return Transitions.check(view, request) instanceof Refused refused
                ? refused.reason().name()
                : "allowed";
    }

    private static Upgrade upgrade(Strategy strategy, Phase phase, BlueGreenStatus.Step step, boolean rollingBack) {
        UpgradeSpec spec = Models.surge()
                .withRollingUpdate(new UpgradeSpec.RollingUpdate(strategy, null, null))
                .withControls(new UpgradeSpec.Controls(false, rollingBack, "", false));
        UpgradeStatus status = UpgradeStatus.NONE.withPhase(phase);
        if (phase != Phase.PENDING) {
            var workers = new UpgradeStatus.Pool("workers", 1, Version.parse("v1.33.4"), "", false, false);
            status = status.withStart(new UpgradeStatus.Start(
                    null, CreationWatermark.NONE, List.of(workers), Map.of(), Map.of(), List.of()));
            status = rollingBack ? status.withRollback() : status;
        }
        if (step != null) {
            status = status.withStage(new UpgradeStatus.Stage(null, "", new BlueGreenStatus(true, true, step, 0)));
        }
        return new Upgrade(ObjectMeta.of("", "up", "up-1", Models.NOW), spec, status);
    }
}
