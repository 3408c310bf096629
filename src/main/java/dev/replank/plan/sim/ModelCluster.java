package dev.replank.plan.sim;

import dev.replank.api.Upgrade;
import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.cluster.ObjectMeta;
import dev.replank.cluster.Pdb;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Taint;
import dev.replank.cluster.Version;
import dev.replank.cluster.Workload;
import dev.replank.cluster.cache.Store;
import dev.replank.cluster.cache.View;
import dev.replank.engine.Action;
import dev.replank.engine.Call;
import dev.replank.engine.EvictionPrecondition;
import dev.replank.engine.Outcome;
import dev.replank.engine.Outcome.Result;
import dev.replank.engine.Signal;
import dev.replank.rules.Replicas;
import dev.replank.rules.disruption.DisruptionsAllowed;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A cluster that starts out as a snapshot, and answers actions as the API server and a platform would. */
public final class ModelCluster {
    private static final Outcome CHANGED = new Outcome(Result.STALE, "the object has changed");

    private final ModelStore modelStore;
    private final View view;
    private final Machines machines;
    private final StatefulSets statefulSets;
    private final Kubelets kubelets;
    private Version controlPlane;

    /** Each controller registers itself as a watcher of the store, which keeps it alive. */
    public ModelCluster(View snapshot, Version controlPlane, Instant now, Behaviour behaviour) {
        modelStore = new ModelStore(withoutBudgetStatus(snapshot), now, behaviour);
        view = modelStore.view();
        machines = new Machines(modelStore);
        statefulSets = new StatefulSets(modelStore);
        this.controlPlane = controlPlane;
        new ReplicaSets(modelStore);
        new Deployments(modelStore);
        new Scheduler(modelStore, new Fargate(modelStore, this::controlPlane));
        kubelets = new Kubelets(modelStore);
    }

    public ModelStore store() {
        return modelStore;
    }

    public Version controlPlane() {
        return controlPlane;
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
                .forEach(owner -> modelStore.put(owner.withReplicas(Math.max(0, owner.replicas() - 1))));
        statefulSets.retire(pod);
        modelStore.remove(pod);
    }

    /** What a live world would report: the reply's object, if it has one, and then the action's end. */
    public List<Signal> perform(Action action) {
        if (action instanceof Action.Examine examine) {
            return List.of(new Signal.Finished(examine, examine.judge(controlPlane, List.of())));
        }
        if (action instanceof Action.CreateBudget create) {
            return create(create);
        }
        if (action instanceof Call call) {
            if (call instanceof Call.UpgradeControlPlane hosted) {
                upgradeControlPlane(hosted.version(), modelStore.behaviour().boot(call));
            } else if (call instanceof Call.PrepareNode || call instanceof Call.ReplaceControlPlaneNode) {
                upgradeControlPlane(((Call.OnNode) call).version(), Duration.ZERO);
            }
            return List.of(new Signal.Finished(call, machines.call(call)));
        }
        ClusterObject target =
                action instanceof Action.Write write ? write.target() : ((Action.Reread) action).target();
        ClusterObject current = modelStore.current(target);
        Outcome outcome = Outcome.DONE;
        if (action instanceof Action.DeleteNode) {
            modelStore.remove(target);
        } else if (action instanceof Action.Write write) {
            outcome =
                    current != null && current.meta().version() == target.meta().version() ? apply(write) : CHANGED;
        }
        Signal finished = new Signal.Finished(action, outcome);
        ClusterObject after = modelStore.current(target);
        boolean repliesWithObject = outcome.is(Result.DONE) && !(action instanceof Action.Evict);
        if (after == null && !(action instanceof Action.Evict && current != null)) {
            return List.of(new Signal.Removed(target.ref(), target.uid()), finished);
        }
        return after != null && repliesWithObject ? List.of(new Signal.Changed(after), finished) : List.of(finished);
    }

    private List<Signal> create(Action.CreateBudget create) {
        Pdb asked = create.budget();
        if (view.get(asked.ref()) != null) {
            return List.of(new Signal.Finished(create, new Outcome(Result.STALE, "it exists already")));
        }
        ObjectMeta meta = modelStore
                .newMeta(asked.namespace(), asked.name())
                .withLabels(asked.labels())
                .withAnnotations(asked.meta().annotations());
        return List.of(
                new Signal.Changed(modelStore.put(asked.withoutStatus(meta))),
                new Signal.Finished(create, Outcome.DONE));
    }

    private void upgradeControlPlane(Version to, @Nullable Duration time) {
        if (time != null && to.isNewerThan(controlPlane)) {
            modelStore.clock().after(time, () -> controlPlane = to.orFirstPatch());
        }
    }

    private Outcome apply(Action.Write write) {
        if (write instanceof Action.Evict evict) {
            return remove(evict.target(), evict.precondition(), true);
        } else if (write instanceof Action.DeletePod delete) {
            return remove(delete.target(), delete.precondition(), false);
        } else if (write instanceof Action.EditNode edit) {
            Node node = edit.changed();
            modelStore.put(node.withTaints(node.taints().stream()
                    .filter(taint -> node.cordoned() || !taint.key().equals(Taint.CORDONED.key()))
                    .toList()));
        } else if (write instanceof Action.ReleasePod release) {
            modelStore.put(release.target().withMeta(release.changed()));
        } else if (write instanceof Action.HandBack back) {
            modelStore.put(back.target().withMeta(back.changed()));
        } else if (write instanceof Action.SetReady set) {
            kubelets.setReady(set.target(), set.ready());
        } else if (write instanceof Action.RenewRelease renew) {
            modelStore.put(renew.target().withMeta(renew.changed()));
        } else if (write instanceof Action.EditBudget edit) {
            modelStore.put(edit.changed());
        } else if (write instanceof Action.DeleteBudget delete) {
            modelStore.remove(delete.target());
        } else if (write instanceof Action.SaveProgress save) {
            modelStore.put(new Upgrade(save.target().meta(), save.target().spec(), save.status()));
        }
        return Outcome.DONE;
    }

    private Outcome remove(Pod pod, @Nullable EvictionPrecondition precondition, boolean byEviction) {
        if (precondition != null
                && !precondition.holdsAmong(view.podsMatching(pod.namespace(), precondition.selector()))) {
            return new Outcome(Result.STALE, "too few of its siblings are ready");
        }
        List<Pdb> budgets = byEviction && !DisruptionsAllowed.isExempt(pod) ? view.budgetsOver(pod) : List.of();
        if (budgets.size() > 1) {
            return new Outcome(Result.REFUSED, "it has more than one budget");
        }
        for (Pdb pdb : budgets) {
            if (!DisruptionsAllowed.of(view, pdb, other -> false).allowsEvictionOf(pod)) {
                return new Outcome(Result.REFUSED, pdb.ref() + " does not allow it");
            }
        }
        modelStore.terminate(pod);
        return Outcome.DONE;
    }

    /** The model works out each budget when it is asked, so a status would only go stale. */
    private static Store withoutBudgetStatus(View snapshot) {
        Store store = Store.copyOf(snapshot);
        snapshot.all(Kind.BUDGET, Pdb.class).forEach(pdb -> store.put(pdb.withoutStatus(pdb.meta())));
        return store;
    }
}
