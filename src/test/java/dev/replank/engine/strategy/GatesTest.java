package dev.replank.engine.strategy;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.api.BlueGreenSpec;
import dev.replank.api.Capability;
import dev.replank.api.HaltReason;
import dev.replank.api.MaintenanceWindow;
import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.IntOrPercent;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.Pod;
import dev.replank.engine.Action;
import dev.replank.engine.Call;
import dev.replank.engine.GateReading;
import dev.replank.engine.Outcome;
import dev.replank.engine.RunEvent;
import dev.replank.engine.RunResult;
import dev.replank.engine.Signal;
import dev.replank.engine.Wait;
import dev.replank.engine.follow.CommandEngine;
import dev.replank.engine.follow.FollowEngine;
import dev.replank.engine.follow.FollowRequest;
import dev.replank.plan.Models;
import dev.replank.rules.Acceptance;
import dev.replank.rules.disruption.Drainer;
import dev.replank.rules.disruption.Protection;
import dev.replank.sandbox.MachineSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Every strategy passes the same gates. The model's time begins at 12:00. */
class GatesTest {
    private static final UpgradeSpec.SafetyOptions USUAL = UpgradeSpec.SafetyOptions.DEFAULT;

    private static final Signal.Gated CLEAR = new Signal.Gated(GateReading.UNGATED);
    private static final Signal.Gated SILENT = new Signal.Gated(GateReading.unknown("it takes no connection"));
    private static final Signal.Gated FAILING = new Signal.Gated(
            new GateReading(GateReading.Verdict.FAILING, "the gate errors returns 1 series", Instant.MAX));

    private final List<Instant> called = new ArrayList<>();

    @ParameterizedTest
    @EnumSource
    void aFailingProbeHoldsTheFirstCall(Strategy strategy) {
        Run run = run(strategy, USUAL, UpgradeSpec.Controls.NONE);
        run.send(new Signal.Probed("503"));
        run.after(Duration.ofMinutes(5), () -> run.send(new Signal.Probed("")));

        run.go();

        assertThat(called).isNotEmpty().allMatch(at -> !at.isBefore(Models.NOW.plus(Duration.ofMinutes(5))));
    }

    @ParameterizedTest
    @EnumSource
    void aClosedWindowHoldsTheFirstCall(Strategy strategy) {
        Run run = run(strategy, USUAL.within(MaintenanceWindow.parse("13:00-15:00")), UpgradeSpec.Controls.NONE);

        run.go();

        assertThat(called).isNotEmpty().allMatch(at -> !at.isBefore(Models.NOW.plus(Duration.ofHours(1))));
    }

    @ParameterizedTest
    @EnumSource
    void aPauseHoldsEveryCall(Strategy strategy) {
        Run run = run(strategy, USUAL, new UpgradeSpec.Controls(true, false, "", false));

        assertThat(run.go().halt().reason()).isEqualTo(HaltReason.PAUSE_REQUESTED);
        assertThat(run.upgrade().status().reason()).isEqualTo(HaltReason.PAUSE_REQUESTED);
        assertThat(called).isEmpty();
    }

    @Test
    void aProbeThatFailsOnceBlueIsDrainedHoldsItsRemoval() {
        Run run = run(Strategy.BLUE_GREEN, USUAL, UpgradeSpec.Controls.NONE);
        run.telling(event -> {
            if (event instanceof RunEvent.Changed changed
                    && changed.after() instanceof Node node
                    && NodeMark.RETIRED.holdsFor(node)) {
                run.send(new Signal.Probed("503"));
            }
        });

        assertThat(run.go().halt().message()).contains("a probe to recover");
        assertThat(run.began(Call.RemovePool.class)).isEmpty();
    }

    private Run run(Strategy strategy, UpgradeSpec.SafetyOptions safety, UpgradeSpec.Controls controls) {
        var green = strategy == Strategy.BLUE_GREEN
                ? new BlueGreenSpec(
                        "", Map.of(), IntOrPercent.of(2), false, Duration.ZERO, Duration.ofMinutes(1), List.of())
                : BlueGreenSpec.DEFAULT;
        var spec = new UpgradeSpec(
                Models.surge().target(),
                UpgradeSpec.Scope.ALL,
                new UpgradeSpec.RollingUpdate(strategy, null, null),
                UpgradeSpec.Timeouts.DEFAULT,
                List.of(),
                safety,
                green,
                controls);
        Run run = new Run(
                cluster()
                        .node(MachineSpec.machine("a-1").pool("a"))
                        .node(MachineSpec.machine("a-2").pool("a"))
                        .with(deployment("web").replicas(2)),
                spec);
        return run.offering(Capability.ADD_POOL, Capability.REMOVE_POOL, Capability.ROLL_POOL)
                .answering(action -> {
                    if (action instanceof Call) {
                        called.add(run.store.clock().now());
                    }
                    return null;
                });
    }

    @ParameterizedTest
    @EnumSource
    void noCallIsMadeBeforePrometheusHasAnswered(Strategy strategy) {
        Run run = run(strategy, USUAL, UpgradeSpec.Controls.NONE);
        run.send(SILENT);
        run.after(Duration.ofMinutes(9), () -> run.send(CLEAR));
        run.go();
        assertThat(called).isNotEmpty().allMatch(at -> !at.isBefore(Models.NOW.plus(Duration.ofMinutes(9))));
    }

    @Test
    void silenceHaltsOnlyAfterTheReadyTimeout() {
        Run run = run(Strategy.SURGE, USUAL, UpgradeSpec.Controls.NONE);
        run.send(SILENT);
        assertThat(run.go().halt().message())
                .isEqualTo("waited 10m for Prometheus to answer for the gates: it takes no connection");
        assertThat(called).isEmpty();
    }

    @Test
    void aClearAnswerThatHasGrownOldIsSilence() {
        Run run = run(Strategy.SURGE, USUAL, UpgradeSpec.Controls.NONE);
        run.send(new Signal.Gated(new GateReading(GateReading.Verdict.CLEAR, "", Models.NOW.plusSeconds(15))));
        assertThat(run.go().halt().message()).endsWith("its last answer is too old");
        assertThat(run.began(Action.ReleasePod.class)).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(names = {"SURGE", "IN_PLACE", "BLUE_GREEN"})
    void aGateThatFailsInMidDrainStopsTheMoveAndHaltsWithThePodHandedBack(Strategy strategy) {
        Run run = onFirst(Action.ReleasePod.class, run(strategy, USUAL, UpgradeSpec.Controls.NONE), FAILING);
        RunResult result = run.whereNoPodTurnsReady().go();
        assertThat(result.halt().reason()).isEqualTo(HaltReason.FAILURE);
        assertThat(run.upgrade().status().message()).isEqualTo(FAILING.reading().cause());
        assertThat(result.released()).isEmpty();
        assertThat(run.began(Action.ReleasePod.class)).hasSize(1);
        assertThat(run.began(Action.HandBack.class)).hasSize(1);
        assertThat(run.began(Action.Evict.class)).isEmpty();
    }

    @Test
    void silenceInMidDrainKeepsTheOldPodThoughItsReplacementIsReady() {
        Run run = onFirst(Action.ReleasePod.class, run(Strategy.SURGE, USUAL, UpgradeSpec.Controls.NONE), SILENT);
        run.after(Duration.ofMinutes(9), () -> {
            assertThat(run.podsOf("web")).hasSize(3).allMatch(Pod::serving);
            assertThat(run.began(Action.Evict.class)).isEmpty();
            run.send(CLEAR);
        });
        assertThat(run.go().halt()).isNull();
        assertThat(run.elapsed()).isGreaterThan(Duration.ofMinutes(9));
    }

    @Test
    void oneFailingAnswerDoesNotHalt() {
        Run run = run(Strategy.SURGE, USUAL, UpgradeSpec.Controls.NONE);
        run.send(FAILING);
        run.after(Duration.ofSeconds(2), () -> run.send(CLEAR));
        assertThat(run.go().halt()).isNull();
    }

    @Test
    void aFailingGateNeverHoldsARollback() {
        Run run = onFirst(Call.RemoveNode.class, run(Strategy.SURGE, USUAL, UpgradeSpec.Controls.NONE), FAILING);
        assertThat(run.go().halt()).isNotNull();
        run.rollBack("");
        run.send(FAILING);
        assertThat(run.go().halt()).isNull();
        assertThat(run.upgrade().status().phase()).isEqualTo(UpgradeStatus.Phase.ROLLED_BACK);
    }

    @Test
    void followRunsItsCommandOnlyOnceTheGatesAreClear() {
        Run run = run(Strategy.PLATFORM, USUAL, UpgradeSpec.Controls.NONE)
                .answering(action -> action instanceof Call ? Outcome.DONE : null);
        var request = new FollowRequest(
                "follow/test",
                UpgradeSpec.DEFAULT,
                new Protection(node -> Drainer.KUBECTL, true, true, false),
                List.of(),
                Acceptance.NONE,
                Duration.ofMinutes(1));
        run.send(SILENT);
        run.after(Duration.ofMinutes(9), () -> {
            assertThat(run.began(Call.RunCommand.class)).isEmpty();
            run.send(CLEAR);
        });
        RunResult result = run.go((view, unused) ->
                new FollowEngine(request, new CommandEngine(request, new Call.RunCommand("terraform"), view), view));
        assertThat(result.halt()).isNull();
        assertThat(run.began(Call.RunCommand.class)).hasSize(1);
        assertThat(run.elapsed()).isGreaterThanOrEqualTo(Duration.ofMinutes(9));
    }

    private static Run onFirst(Class<? extends Action> type, Run run, Signal signal) {
        AtomicBoolean sent = new AtomicBoolean();
        return run.telling(event -> {
            if (event instanceof RunEvent.Began began && type.isInstance(began.action()) && !sent.getAndSet(true)) {
                run.send(signal);
            }
        });
    }

    @ParameterizedTest
    @EnumSource
    void beforeTheWindowNothingIsMarkedAndTheWaitSaysWhenItOpens(Strategy strategy) {
        Run run = run(strategy, USUAL.within(MaintenanceWindow.parse("02:00-06:00")), UpgradeSpec.Controls.NONE);
        List<Instant> marked = new ArrayList<>();
        run.answering(action -> {
            if (action instanceof Action.EditNode) {
                marked.add(run.store.clock().now());
            }
            return null;
        });

        run.go();

        assertThat(marked.isEmpty())
                .as("only the platform marks its own nodes")
                .isEqualTo(strategy == Strategy.PLATFORM);
        assertThat(marked).allMatch(at -> !at.isBefore(Models.NOW.plus(Duration.ofHours(14))));
        assertThat(run.events.stream()
                        .filter(RunEvent.Waiting.class::isInstance)
                        .flatMap(event -> ((RunEvent.Waiting) event).waits().stream())
                        .filter(Wait::isForWindow)
                        .map(wait -> wait.reason().replaceAll(".*opens in |, at .*", ""))
                        .distinct())
                .startsWith("14h", "13h")
                .contains("2h", "1h59m")
                .endsWith("2m", "1m");
    }
}
