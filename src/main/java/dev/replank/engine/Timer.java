package dev.replank.engine;

import dev.replank.api.NodeUpgrade;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Ref;

/**
 * Measures how long one thing has been waited for. It counts only the time in which the loop watched the cluster and
 * the owner was waiting, and it keeps that count until the owner cancels it or ends. So a decision that does not come
 * to a wait delays its deadline, and never resets it.
 *
 * @param subject tells apart an owner's timers of one purpose
 */
public record Timer(Purpose purpose, Holder holder, Ref subject) {
    /** What is waited for. */
    public enum Purpose {
        RETRY,
        CALL,
        HOOK,
        WINDOW,
        PROBE,
        FAILING_GATE,
        UNANSWERED_GATE,
        QUORUM,
        CONTROL_PLANE,
        HEALTH_GATE,
        UNHEALTHY,
        HARM,
        NODE_READY,
        DAEMONS,
        STATIC_PODS,
        STEADY_STATIC_PODS,
        LATE_NODE,
        UNKNOWN_OUTCOME,
        POD_DELETION,
        DRAIN,
        JOBS,
        CONTROLLER,
        REPLACEMENT,
        RECOVERY,
        RESCHEDULING,
        SETTLE_POD,
        LOAD_BALANCERS,
        DETACH,
        DELETE_NODE,
        CANARY_START,
        SOAK,
        SOAK_FAULT,
        WITHDRAWAL,
        UNBROKEN_WITHDRAWAL,
        SECOND_COPY,
        RECREATION,
        FOLLOWED_HARM,
        ROOM,
        HOLDS,
        OTHER_TOOL,
        SCALE_IN,
        REMOVE_HOLDS,
        WHOLE_RUN,
        STOPPING
    }

    /** A timer's owner. Its timers end with it. */
    public sealed interface Holder {
        default Timer timer(Purpose purpose, Ref subject) {
            return new Timer(purpose, this, subject);
        }
    }

    /** Lasts as long as the loop. */
    public record OfRun() implements Holder {}

    /** Lasts until the upgrade starts on another node, comes to another stage or is rolled back. */
    public record OfStage(UpgradeStatus.Stage stage, int turnsStarted, boolean rollingBack) implements Holder {
        public static OfStage of(UpgradeStatus status) {
            return new OfStage(status.stage(), status.turnsStarted(), status.rollingBack());
        }
    }

    /** Lasts until the node upgrade takes another step or starts afresh. */
    public record OfStep(int number, int attempt, NodeUpgrade.Step step) implements Holder {
        public static OfStep of(NodeUpgrade nodeUpgrade) {
            return new OfStep(nodeUpgrade.number(), nodeUpgrade.successor().attempt(), nodeUpgrade.step());
        }
    }

    /** Lasts until the object has gone. */
    public record OfObject(String uid) implements Holder {}

    /** Lasts until the action is done, or its object has gone. */
    public record OfAction(Action.Key key) implements Holder {}

    public static Timer ofRun(Purpose purpose, Ref subject) {
        return new Timer(purpose, new OfRun(), subject);
    }

    public static Timer of(Purpose purpose, ClusterObject object) {
        return new Timer(purpose, new OfObject(object.uid()), object.ref());
    }

    public static Timer of(Purpose purpose, Action action) {
        return new Timer(purpose, new OfAction(action.key()), action.subject());
    }
}
