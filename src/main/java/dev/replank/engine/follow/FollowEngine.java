package dev.replank.engine.follow;

import dev.replank.api.Capability;
import dev.replank.api.HaltReason;
import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Pdb;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Ref;
import dev.replank.cluster.cache.View;
import dev.replank.engine.Action;
import dev.replank.engine.Call;
import dev.replank.engine.Deadline;
import dev.replank.engine.Decision;
import dev.replank.engine.DecisionBuilder;
import dev.replank.engine.Engine;
import dev.replank.engine.Halt;
import dev.replank.engine.Observations;
import dev.replank.engine.Outcome;
import dev.replank.engine.RunResult;
import dev.replank.engine.Timer;
import dev.replank.engine.Wait;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.disruption.Expiry;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Wraps an engine that has another tool replace nodes: by the user's command, or by a platform's own update of a pool.
 * That call is withheld until the holds are in place, and its drains are made start-first for as long as it lasts.
 *
 * <p>replank cannot halt the other tool. So after a halt it goes on following to the call's end, and only then ends with
 * that halt. Only a shutdown ends it sooner.
 */
public final class FollowEngine implements Engine {
    /** How long the removal of the holds may go without progress. */
    private static final Duration AT_SHUTDOWN = Duration.ofSeconds(4);

    private static final Duration AFTER_A_HALT = Duration.ofSeconds(30);

    private final FollowRequest request;
    private final Engine task;
    private final Follower follower;
    private final UnseenBudgets unseenBudgets = new UnseenBudgets();

    /** The call that is being followed, or that waits for the holds. */
    private @Nullable Call followed;

    public FollowEngine(FollowRequest request, Engine task, View atStart) {
        this.request = request;
        this.task = task;
        this.follower = new Follower(request, atStart);
    }

    @Override
    public Decision decide(View view, Observations seen, Instant now) {
        DecisionBuilder decision = new DecisionBuilder(view, seen, now);
        Decision ofTask = task.decide(view, seen, now);
        ofTask.actions().stream().filter(FollowEngine::drainsNodes).forEach(action -> followed = (Call) action);
        Halt halt = seen.halt();
        if (halt != null && halt.reason() == HaltReason.HANDED_OVER) {
            // The platform is draining the operator's own node. The holds stay for the next replica, which is the same
            // actor.
            return ofTask;
        }

        List<Pdb> unseen = unseenBudgets.update(decision);
        Call call = followed;
        if (call != null && (halt == null || !halt.reason().isShutdown()) && follow(decision, call, ofTask)) {
            Decision following = decision.build();
            unseenBudgets.add(following);
            return following;
        }
        followed = null;
        decision.include(ofTask, action -> false);
        return withdraw(decision, ofTask.result(), unseen);
    }

    /** Returns false once there is nothing more to follow. */
    private boolean follow(DecisionBuilder decision, Call call, Decision ofTask) {
        RunResult result = ofTask.result();
        boolean ended = decision.outcome(call.key(), Outcome.Result.DONE) != null;
        boolean running = decision.observations().isUnderWay(call.key())
                || (result == null && !(ended && call instanceof Call.RollPool));
        // Many commands return while the drain that they asked for goes on.
        boolean trailing = !running
                && ended
                && call instanceof Call.RunCommand
                && decision.observations().halt() == null;
        if (!running && !trailing) {
            return false;
        }

        DecisionBuilder own = new DecisionBuilder(decision.view(), decision.observations(), decision.now());
        Follower.State state = follower.advance(own, ofTask.actions().stream().anyMatch(FollowEngine::drainsNodes));
        if (trailing && !state.busy()) {
            return false;
        }
        boolean mayStart = state.held() && decision.observations().gates().isClearAt(decision.now());
        decision.include(ofTask, action -> drainsNodes(action) && !mayStart);
        decision.include(own.build(), action -> false);
        decision.awaitNo(
                state.held() ? null : "the temporary budgets and taints to be in place",
                Ref.PLATFORM,
                deadline(Timer.Purpose.HOLDS, request.spec().timeouts().node()));
        if (trailing) {
            Deadline deadline =
                    deadline(Timer.Purpose.DRAIN, request.spec().timeouts().drain());
            decision.restartOnProgress(deadline.timer(), Set.copyOf(request.unreplaced(decision.view())));
            decision.await(
                    deadline.waitFor(Ref.PLATFORM, request.drainers() + " to finish the drains that it has begun"));
        }
        if (decision.observations().halt() != null
                && (ended || decision.observations().isUnderWay(call.key()))) {
            decision.await(new Deadline("", Timer.of(Timer.Purpose.CALL, call), Wait.UNLIMITED)
                    .waitFor(Ref.PLATFORM, request.drainers() + " to end its update"));
            decision.warn(Finding.warning(
                    FindingCode.CANNOT_HALT,
                    Ref.PLATFORM,
                    "replank cannot stop " + request.drainers()
                            + ", and goes on holding evictions until the update ends. No held pod goes while a probe, a gate or a moved pod is failing, nor before its replacement is available.",
                    "To stop the update, use its own tool. Ctrl-C removes the holds."));
        }
        return true;
    }

    /** With a result, the run ends once nothing of its own is left in the cluster, or removing that makes no progress. */
    private Decision withdraw(DecisionBuilder decision, @Nullable RunResult result, List<Pdb> unseen) {
        List<ClusterObject> left = follower.withdraw(decision);
        left.addAll(unseen);
        if (result == null) {
            return decision.build();
        }
        Halt halt =
                decision.observations().halt() != null ? decision.observations().halt() : result.halt();
        Duration limit = halt == null
                ? request.spec().timeouts().ready()
                : halt.reason().isShutdown() ? AT_SHUTDOWN : AFTER_A_HALT;
        Timer timer = Timer.ofRun(Timer.Purpose.REMOVE_HOLDS, Ref.PLATFORM);
        decision.restartOnProgress(timer, Set.of(limit, left.size()));
        boolean writing = decision.observations().underWay().stream().anyMatch(action -> !(action instanceof Call));
        if ((!left.isEmpty() || writing) && !decision.runTimer(timer, limit)) {
            return decision.build();
        }

        Stream<Ref> tainted = decision.observations().underWay().stream()
                .filter(action -> action instanceof Action.EditNode edit && Expiry.of(edit.changed()) != null)
                .map(Action::subject);
        Stream.concat(unseen.stream().map(Pdb::ref), tainted)
                .forEach(hold -> decision.warn(Finding.warning(
                        FindingCode.LEFT_MARKED,
                        hold,
                        "A request got no answer, so a temporary budget or taint may be left.",
                        "Run: " + decision.view().invocation().replank("repair"))));
        Stream<Pod> released = left.stream().filter(Pod.class::isInstance).map(Pod.class::cast);
        Halt end = halt != null || left.isEmpty()
                ? halt
                : Halt.failure("cannot settle or remove " + left.get(0).ref());
        return decision.end(new RunResult(
                end,
                Stream.concat(result.released().stream(), released).distinct().toList()));
    }

    private static boolean drainsNodes(Action action) {
        return action instanceof Call call && call.capability() == Capability.ROLL_POOL;
    }

    private static Deadline deadline(Timer.Purpose purpose, Duration limit) {
        return new Deadline("", Timer.ofRun(purpose, Ref.PLATFORM), limit);
    }
}
