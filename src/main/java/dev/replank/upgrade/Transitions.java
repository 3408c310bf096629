package dev.replank.upgrade;

import static dev.replank.upgrade.Refused.Reason.ALREADY_UPGRADED;
import static dev.replank.upgrade.Refused.Reason.BLUE_GIVEN_UP;
import static dev.replank.upgrade.Refused.Reason.NOTHING_UNFINISHED;
import static dev.replank.upgrade.Refused.Reason.NOT_BEGUN;
import static dev.replank.upgrade.Refused.Reason.NOT_BLUE_GREEN;
import static dev.replank.upgrade.Refused.Reason.NOT_ON_GREEN;
import static dev.replank.upgrade.Refused.Reason.PLATFORM_UPDATE;
import static dev.replank.upgrade.Refused.Reason.ROLLING_BACK;

import dev.replank.api.BlueGreenStatus;
import dev.replank.api.HaltReason;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Kind;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.cache.View;
import dev.replank.engine.strategy.UpgradeEngine;
import dev.replank.kube.Lister;
import dev.replank.kube.client.Connection;
import dev.replank.rules.Finding;
import dev.replank.rules.LateRollback;
import dev.replank.rules.pools.BlueGreenPools;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a user may ask of a cluster's upgrade in each of its states. */
public final class Transitions {
    /** What is asked, by a command or by an edit of the Upgrade's spec. */
    public enum Request {
        START,
        RESUME,
        PAUSE,
        ROLLBACK,
        COMPLETE
    }

    /** The answer to a request. */
    public sealed interface Verdict permits Allowed, Refused {
        /** The upgrade that the answer is about; null if there is none. */
        @Nullable
        Upgrade upgrade();
    }

    /** The upgrade is the unfinished one. It is null only for a start. */
    public record Allowed(@Nullable Upgrade upgrade) implements Verdict {}

    /** The table: each state with the requests that it refuses. It allows the others. */
    @SuppressWarnings("ImmutableEnumChecker") // Map.of is immutable.
    private enum State {
        NONE(Map.of(
                Request.RESUME, NOTHING_UNFINISHED,
                Request.PAUSE, NOTHING_UNFINISHED,
                Request.ROLLBACK, ALREADY_UPGRADED,
                Request.COMPLETE, NOTHING_UNFINISHED)),
        PENDING(Map.of(Request.RESUME, NOT_BEGUN, Request.COMPLETE, NOT_BEGUN)),
        UPGRADING_NODES(Map.of(Request.COMPLETE, NOT_BLUE_GREEN)),
        PLATFORM_UPDATING(Map.of(Request.ROLLBACK, PLATFORM_UPDATE, Request.COMPLETE, NOT_BLUE_GREEN)),
        MOVING_TO_GREEN(Map.of(Request.COMPLETE, NOT_ON_GREEN)),
        ON_GREEN(Map.of()),
        GIVING_UP_BLUE(Map.of(Request.ROLLBACK, BLUE_GIVEN_UP)),
        FINISHING(Map.of(Request.ROLLBACK, ALREADY_UPGRADED, Request.COMPLETE, NOT_BLUE_GREEN)),
        GOING_BACK(Map.of(Request.COMPLETE, ROLLING_BACK));

        private final Map<Request, Refused.Reason> refusals;

        State(Map<Request, Refused.Reason> refusals) {
            this.refusals = refusals;
        }
    }

    private Transitions() {}

    /** Reads as much of the cluster as the request's verdict depends on. */
    public static View read(Connection connection, Request request) {
        Set<Kind> kinds = switch (request) {
            case START, RESUME, PAUSE -> Set.of(Kind.UPGRADE);
            case ROLLBACK, COMPLETE -> UpgradeEngine.KINDS;
        };
        return new Lister(connection).read(kinds, Set.of());
    }

    public static Verdict check(View view, Request request) {
        Upgrade unfinished = view.unfinishedUpgrade().orElse(null);
        Refused.Reason reason = (unfinished == null ? State.NONE : stateOf(view, unfinished)).refusals.get(request);
        if (reason == ALREADY_UPGRADED) {
            return refuseLateRollback(view);
        }
        if (reason != null) {
            return new Refused(reason, unfinished);
        }
        List<Finding> pinned =
                request == Request.COMPLETE ? pinnedWorkloads(view, Objects.requireNonNull(unfinished)) : List.of();
        return pinned.isEmpty() ? new Allowed(unfinished) : new Refused(Refused.Reason.PINNED, unfinished, pinned, "");
    }

    /** A cluster has one unfinished upgrade at most, and only a spec for the same job may carry that upgrade on. */
    public static Verdict checkSpec(@Nullable Upgrade unfinished, UpgradeSpec spec) {
        return unfinished == null || unfinished.isCarriedOnBy(spec)
                ? new Allowed(unfinished)
                : new Refused(Refused.Reason.OTHER_UPGRADE, unfinished);
    }

    /** What a stored Upgrade asks for by its spec. A rollback is resumed, as the engine ignores one that came too late. */
    public static Request requestOf(Upgrade upgrade) {
        UpgradeSpec.Controls controls = upgrade.spec().controls();
        if (controls.rollback() && !awaitsPlan(upgrade)) {
            return Request.RESUME;
        }
        if (!upgrade.hasBegun()) {
            return Request.START;
        }
        return controls.complete() && upgrade.status().phase() == UpgradeStatus.Phase.WAITING
                ? Request.COMPLETE
                : Request.RESUME;
    }

    /** Whether it is the rollback of a finished upgrade, and has not begun. Unlike other rollbacks, it must pass a plan. */
    public static boolean awaitsPlan(Upgrade upgrade) {
        return upgrade.spec().target().isLateRollback() && !upgrade.hasBegun();
    }

    /** A resume ends a pause and keeps a rollback, unless the rollback was asked for too late. */
    public static UpgradeSpec.Controls controlsOnResume(Upgrade upgrade) {
        UpgradeSpec.Controls was = upgrade.isIrreversible()
                ? UpgradeSpec.Controls.NONE
                : upgrade.spec().controls();
        return new UpgradeSpec.Controls(false, was.rollback(), was.rollbackImage(), false);
    }

    /** The workloads that cannot leave the pool which a blue-green upgrade, or its rollback, is emptying. */
    public static List<Finding> pinnedWorkloads(View view, Upgrade upgrade) {
        return BlueGreenPools.of(upgrade)
                .pinned(view, upgrade.status().rollingBack() ? BlueGreenPools.Side.GREEN : BlueGreenPools.Side.BLUE);
    }

    private static State stateOf(View view, Upgrade upgrade) {
        UpgradeStatus status = upgrade.status();
        if (status.isIrreversible()) {
            return State.GIVING_UP_BLUE;
        }
        if (status.phase() == UpgradeStatus.Phase.FINISHING && !status.rollingBack()) {
            return State.FINISHING;
        }
        if (upgrade.isIrreversible()) {
            return State.PLATFORM_UPDATING;
        }
        if (upgrade.spec().controls().rollback()) {
            return State.GOING_BACK;
        }
        if (status.phase() == UpgradeStatus.Phase.PENDING && !upgrade.hasBegun()) {
            return State.PENDING;
        }
        if (!upgrade.spec().isBlueGreen()) {
            return State.UPGRADING_NODES;
        }
        BlueGreenStatus blueGreen = status.stage().blueGreen();
        boolean onGreen = blueGreen != null
                && (blueGreen.step() == BlueGreenStatus.Step.WAITING
                        || BlueGreenPools.of(upgrade).nodes(view, BlueGreenPools.Side.BLUE).stream()
                                .allMatch(NodeMark.VACATED::holdsFor));
        return onGreen ? State.ON_GREEN : State.MOVING_TO_GREEN;
    }

    /** If the latest upgrade changed nodes, a user who asks to undo it must not be told that there is nothing to do. */
    private static Refused refuseLateRollback(View view) {
        return view.all(Kind.UPGRADE, Upgrade.class).stream()
                .max(LateRollback.BY_END)
                .filter(latest -> {
                    UpgradeStatus.Start start = latest.status().start();
                    return start != null
                            && !start.pools().isEmpty()
                            && !latest.status().rollingBack();
                })
                .map(latest -> new Refused(ALREADY_UPGRADED, latest))
                .orElse(new Refused(NOTHING_UNFINISHED, null));
    }

    /** Whether an operator takes the Upgrade up. One that has stopped is resumed only if something has changed since, such as its spec. */
    public static boolean wantsDriver(Upgrade upgrade, boolean changed) {
        UpgradeSpec.Controls controls = upgrade.spec().controls();
        UpgradeStatus status = upgrade.status();
        boolean asked = changed || (controls.rollback() && !status.rollingBack() && !upgrade.isIrreversible());
        // If spec.paused is unset while the run is stopping, the run's last write records that generation as observed.
        // The change then no longer shows, and only the reason tells that the cause of the halt is gone.
        return switch (status.phase()) {
            case RUNNING, FINISHING -> true;
            case PENDING -> !controls.paused();
            case HALTED -> status.reason() == HaltReason.HANDED_OVER || (asked && !controls.paused());
            case PAUSED -> !controls.paused() && (asked || status.reason() == HaltReason.PAUSE_REQUESTED);
            case WAITING ->
                !controls.paused()
                        && (asked || (controls.complete() && status.reason() == HaltReason.AWAITING_COMPLETE));
            case COMPLETE, ROLLED_BACK -> false;
        };
    }
}
