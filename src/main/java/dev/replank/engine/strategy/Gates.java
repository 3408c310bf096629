package dev.replank.engine.strategy;

import dev.replank.api.HaltReason;
import dev.replank.api.MaintenanceWindow;
import dev.replank.api.NodeUpgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Ref;
import dev.replank.engine.Call;
import dev.replank.engine.DecisionBuilder;
import dev.replank.engine.Halt;
import dev.replank.engine.Timer.Purpose;
import dev.replank.engine.Wait;
import dev.replank.engine.node.DisruptionChecks;
import dev.replank.engine.node.UpgradeContext;
import dev.replank.rules.pools.BlueGreenPools;
import dev.replank.text.Durations;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;

/**
 * All that can hold a step back, for every strategy and the control plane. In order: a pause, harm that the upgrade
 * has done or a gate on metrics, the maintenance window, the probes, the step's own checks, and the user's confirmation.
 */
record Gates(UpgradeContext context, boolean harmed) {
    /** What only some steps must pass. They come after the window, so that their answers are fresh. */
    enum Check {
        /** The cluster is as healthy as it was at the start. */
        HEALTHY,
        API_SERVER_READY,
        /** A second plan finds room for every pod on the green pool as it has turned out. */
        FITS_ON_GREEN,
        /** With {@code --interactive}, the user agrees to each node. */
        CONFIRM_EACH_NODE,
        /** With {@code --interactive}, the user agrees to the first node, and so to its batch. */
        CONFIRM_BATCH
    }

    boolean awaitOpen(StrategyStep step) {
        boolean pausable = !(step instanceof StrategyStep.Continue || step instanceof StrategyStep.Done);
        if (pausable && context.spec().controls().paused()) {
            pause(HaltReason.PAUSE_REQUESTED, "paused");
            return false;
        }
        if (harmed) {
            return false;
        }
        if (step instanceof StrategyStep.Request request && context.calls().wasTried(request.call())) {
            // The call may be under way, and is followed to its end.
            return true;
        }
        if (step instanceof StrategyStep.Disruptive disruptive
                && !(awaitWindow() && DisruptionChecks.awaitProbes(context, disruptive.subject()))) {
            return false;
        }
        return step.checks().stream().allMatch(check -> awaitCheck(check, step));
    }

    /** The node upgrades of a step that has passed the gates which may open now. */
    List<NodeUpgrade> awaitConfirmed(StrategyStep.Start step) {
        return step.checks().contains(Check.CONFIRM_EACH_NODE)
                ? step.nodes().stream().takeWhile(this::awaitConfirmation).toList()
                : step.nodes();
    }

    private boolean awaitCheck(Check check, StrategyStep step) {
        ClusterHealth health = new ClusterHealth(context);
        UpgradeSpec.Timeouts timeouts = context.timeouts();
        return switch (check) {
            case HEALTHY -> health.awaitHealthy();
            case API_SERVER_READY -> health.awaitApiServer("before", null, timeouts.controlPlane()) != null;
            case FITS_ON_GREEN -> {
                String green = BlueGreenPools.of(context.upgrade()).title(BlueGreenPools.Side.GREEN);
                yield context.calls().awaitIfOffered(new Call.Replan("replan", timeouts.node(), green));
            }
            case CONFIRM_EACH_NODE, CONFIRM_BATCH ->
                ((StrategyStep.Start) step).nodes().stream().limit(1).allMatch(this::awaitConfirmation);
        };
    }

    /** A rollback is asked for when it is needed, so no window holds it. */
    static boolean isWindowClosed(UpgradeContext context) {
        MaintenanceWindow window = context.spec().safety().window();
        Instant now = context.decision().now();
        return window != null && !context.rollingBack() && window.opens(now).isAfter(now);
    }

    private boolean awaitWindow() {
        DecisionBuilder decision = context.decision();
        Ref upgrade = context.upgrade().ref();
        String reason = null;
        if (isWindowClosed(context)) {
            MaintenanceWindow window =
                    Objects.requireNonNull(context.spec().safety().window());
            Instant opens = window.opens(decision.now());
            // Each new reason is a line of output and of the journal, so the time is given in one unit, rounded up.
            Duration left = Duration.between(decision.now(), opens);
            Duration unit = Duration.ofMinutes(left.compareTo(Duration.ofHours(2)) > 0 ? 60 : 1);
            Duration whole = unit.multipliedBy(left.minusNanos(1).dividedBy(unit));
            reason = "the window " + window + ", which opens in " + Durations.format(whole.plus(unit)) + ", at "
                    + opens.atZone(window.zone()).toOffsetDateTime();
            decision.wakeAt(opens.minus(whole));
        }
        return decision.awaitNo(reason, upgrade, context.deadline(Purpose.WINDOW, upgrade, Duration.ofDays(15)));
    }

    private boolean awaitConfirmation(NodeUpgrade next) {
        Call question = new Call.Confirm(next.old().uid(), Wait.UNLIMITED, next.node());
        if (!context.calls().isPending(question)) {
            return true;
        }
        if (context.calls().hasFailed(question)) {
            pause(HaltReason.NOT_CONFIRMED, "paused before " + next.node());
        } else if (context.observations().underWay().stream().noneMatch(Call.Confirm.class::isInstance)) {
            context.decision().request(question, next.node(), question.timeout());
        }
        return false;
    }

    /** A pause lets the open node upgrades end first. */
    private void pause(HaltReason reason, String message) {
        if (context.open().isEmpty()) {
            context.decision().halt(new Halt(reason, message));
        }
    }
}
