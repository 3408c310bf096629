package dev.replank.plan.world;

import dev.replank.model.Action;
import dev.replank.model.Budget;
import dev.replank.model.ClusterObject;
import dev.replank.model.Kind;
import dev.replank.model.Node;
import dev.replank.model.Outcome;
import dev.replank.model.Outcome.Result;
import dev.replank.model.Pod;
import dev.replank.model.Signal;
import dev.replank.model.Store;
import dev.replank.model.Taint;
import dev.replank.model.Upgrade;
import dev.replank.model.Version;
import dev.replank.model.View;
import dev.replank.model.Witness;
import dev.replank.model.Workload;
import dev.replank.rules.Allowance;
import dev.replank.rules.Replicas;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A cluster that starts out as a snapshot, and answers actions as the API server and a platform would. */
public final class ModelCluster {
    private static final Outcome CHANGED = new Outcome(Result.STALE, "the object has changed");

    private final State state;
    private final View view;
    private final Machines machines;
    private final NamedPods namedPods;
    private final ApiServer apiServer;

    /** The controllers live on as watchers of the state. */
    public ModelCluster(View snapshot, Version controlPlane, Instant now, Behaviour behaviour) {
        state = new State(withoutBudgetStatus(snapshot), now, behaviour);
        view = state.view();
        machines = new Machines(state);
        namedPods = new NamedPods(state);
        apiServer = new ApiServer(state, controlPlane);
        new ReplicaSets(state);
        new Deployments(state);
        new Scheduler(state);
        new Kubelets(state);
    }

    public State state() {
        return state;
    }

    public Version controlPlane() {
        return apiServer.version();
    }

    public Machines machines() {
        return machines;
    }

    /** Takes a pod out of the model for good, and has its controller want one fewer. */
    public void retire(Pod pod) {
        Workload controller = view.workload(pod.namespace(), pod.meta().controller());
        Stream.of(controller, view.get(Replicas.ownerOf(view, pod)))
                .filter(Workload.class::isInstance)
                .map(Workload.class::cast)
                .distinct()
                .toList()
                .forEach(owner -> state.put(owner.withReplicas(Math.max(0, owner.replicas() - 1))));
        namedPods.retire(pod);
        state.remove(pod);
    }

    /** What a live world would report: the reply's object, if it has one, and then the action's end. */
    public List<Signal> perform(Action action) {
        if (action instanceof Action.Examine examine) {
            return List.of(new Signal.Finished(examine, apiServer.examine(examine)));
        }
        if (action instanceof Action.Call call) {
            if (call.verb() == Action.Call.Verb.UPGRADE_CONTROL_PLANE
                    || call.verb() == Action.Call.Verb.PREPARE_NODE
                    || call.verb() == Action.Call.Verb.REPLACE_CONTROL_PLANE_NODE) {
                apiServer.upgrade(call);
            }
            return List.of(new Signal.Finished(call, machines.call(call)));
        }
        ClusterObject target =
                action instanceof Action.Write write ? write.target() : ((Action.Reread) action).target();
        ClusterObject current = state.current(target);
        Outcome outcome = Outcome.DONE;
        if (action instanceof Action.DeleteNode) {
            state.remove(target);
        } else if (action instanceof Action.Write write) {
            outcome =
                    current != null && current.meta().version() == target.meta().version() ? apply(write) : CHANGED;
        }
        Signal finished = new Signal.Finished(action, outcome);
        ClusterObject after = state.current(target);
        boolean repliesWithObject = outcome.is(Result.DONE) && !(action instanceof Action.Evict);
        if (after == null && !(action instanceof Action.Evict && current != null)) {
            return List.of(new Signal.Removed(target.ref(), target.uid()), finished);
        }
        return after != null && repliesWithObject ? List.of(new Signal.Changed(after), finished) : List.of(finished);
    }

    private Outcome apply(Action.Write write) {
        if (write instanceof Action.Evict evict) {
            return remove(evict.target(), evict.witness(), true);
        } else if (write instanceof Action.DeletePod delete) {
            return remove(delete.target(), delete.witness(), false);
        } else if (write instanceof Action.EditNode edit) {
            Node node = edit.changed();
            state.put(node.withTaints(node.taints().stream()
                    .filter(taint -> node.cordoned() || !taint.key().equals(Taint.CORDONED.key()))
                    .toList()));
        } else if (write instanceof Action.ReleasePod release) {
            state.put(release.target().withMeta(release.changed()));
        } else if (write instanceof Action.HandBack back) {
            state.put(back.target().withMeta(back.changed()));
        } else if (write instanceof Action.SaveProgress save) {
            state.put(new Upgrade(save.target().meta(), save.target().request(), save.progress()));
        }
        return Outcome.DONE;
    }

    private Outcome remove(Pod pod, @Nullable Witness witness, boolean byEviction) {
        if (witness != null && !witness.holdsAmong(view.podsMatching(pod.namespace(), witness.selector()))) {
            return new Outcome(Result.STALE, "too few of its siblings are ready");
        }
        List<Budget> budgets = byEviction && !Allowance.isExempt(pod) ? view.budgetsOver(pod) : List.of();
        if (budgets.size() > 1) {
            return new Outcome(Result.REFUSED, "it has more than one budget");
        }
        for (Budget budget : budgets) {
            if (!Allowance.of(view, budget, other -> false).lets(pod)) {
                return new Outcome(Result.REFUSED, budget.ref() + " does not allow it");
            }
        }
        state.terminate(pod);
        return Outcome.DONE;
    }

    /** The model works out each budget when it is asked, so a status would only go stale. */
    private static Store withoutBudgetStatus(View snapshot) {
        Store store = Store.copyOf(snapshot);
        for (Budget was : snapshot.all(Kind.BUDGET, Budget.class)) {
            store.put(new Budget(
                    was.meta(),
                    was.selector(),
                    was.minAvailable(),
                    was.maxUnavailable(),
                    was.alwaysEvictsUnhealthy(),
                    false));
        }
        return store;
    }
}
