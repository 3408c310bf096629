package dev.replank.kube;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Annotations;
import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.cluster.ObjectMeta;
import dev.replank.cluster.OwnerReference;
import dev.replank.cluster.Pdb;
import dev.replank.cluster.Pod;
import dev.replank.engine.Action;
import dev.replank.engine.EvictionPrecondition;
import dev.replank.engine.Outcome;
import dev.replank.engine.Outcome.Result;
import dev.replank.engine.Signal;
import dev.replank.kube.client.ApiPaths;
import dev.replank.kube.client.ClusterError;
import dev.replank.kube.client.Connection;
import dev.replank.kube.client.Moment;
import dev.replank.kube.client.Reply;
import dev.replank.kube.codec.BudgetJson;
import dev.replank.kube.codec.Json;
import dev.replank.kube.codec.Patches;
import dev.replank.kube.codec.UpgradeJson;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Carries out actions on the API server, for any number of threads. */
public final class Writer {
    /**
     * A ReplicaSet's pods are alike, so one dry run covers all that are released within this time. Each real release is
     * checked too, in case admission has changed since.
     */
    private static final Duration DRY_RUN_TTL = Duration.ofMinutes(15);

    private static final Outcome UNDONE =
            new Outcome(Result.REFUSED, "admission undoes the change to the pod's labels, annotations or owners");

    private static final Outcome TOO_FEW_SERVING =
            new Outcome(Result.STALE, "fewer pods are serving than were counted on");

    /** When a release last passed a dry run, by the UID of the pod's controller. */
    private final Map<String, Moment> dryRuns = new ConcurrentHashMap<>();

    private final @Nullable DeletionWaiter deletions;
    private final SiblingReads siblings;
    private final Connection connection;
    private final boolean serverDryRun;

    public Writer(Connection connection) {
        this(connection, false);
    }

    /** In a server dry run every write is checked, and none is kept. */
    public Writer(Connection connection, boolean serverDryRun) {
        this(connection, serverDryRun, null, null);
    }

    /** For a caller that watches the pods and the nodes, which spares some reads. */
    public Writer(Connection connection, DeletionWaiter deletions, WatchedPods pods) {
        this(connection, false, deletions, pods);
    }

    private Writer(
            Connection connection,
            boolean serverDryRun,
            @Nullable DeletionWaiter deletions,
            @Nullable WatchedPods pods) {
        this.connection = connection;
        this.serverDryRun = serverDryRun;
        this.deletions = deletions;
        siblings = new SiblingReads(connection, pods);
    }

    /** Blocks, and returns the signals that the replies gave rise to, ending with {@link Signal.Finished}. */
    public List<Signal> perform(Action action) {
        List<Signal> signals = new ArrayList<>();
        Outcome outcome;
        try {
            outcome = attempt(action, new ActionExchange(connection, serverDryRun, signals));
        } catch (ClusterError e) {
            outcome = new Outcome(e.code() == 403 ? Result.FAILED : Result.UNANSWERED, e.reason());
        }
        signals.add(new Signal.Finished(action, outcome));
        return signals;
    }

    /** Sets or lifts the cordon as kubectl does: whatever the node's version, and with no note of who did it. */
    public Outcome cordon(Node node, boolean cordoned) {
        ObjectNode patch = Json.object();
        patch.putObject("spec").put("unschedulable", cordoned);
        try {
            Reply reply = patch(node, patch, serverDryRun);
            return reply.succeeded() ? Outcome.DONE : ActionExchange.failureOf(reply);
        } catch (ClusterError e) {
            return new Outcome(Result.UNANSWERED, e.reason());
        }
    }

    /** Whether admission would let this change to the pod's metadata through, whatever the pod's version is by now. */
    public Outcome tryPatch(Pod pod, ObjectMeta changed) {
        ObjectNode patch = atAnyVersion(Patches.pod(pod.meta(), changed));
        return outcomeOfDryRun(patch(pod, patch, true), pod, changed, ActionExchange::failureOf);
    }

    private Outcome outcomeOfDryRun(Reply dryRun, Pod pod, ObjectMeta changed, Function<Reply, Outcome> refusal) {
        if (!dryRun.succeeded()) {
            return refusal.apply(dryRun);
        }
        return hasChange(connection.read(Kind.POD, dryRun.json()).meta(), pod.meta(), changed) ? Outcome.DONE : UNDONE;
    }

    private Outcome attempt(Action action, ActionExchange exchange) {
        if (action instanceof Action.EditNode edit) {
            return update(edit.target(), Patches.node(edit.target(), edit.changed()), exchange);
        } else if (action instanceof Action.ReleasePod release) {
            return release(release.target(), release.changed(), exchange);
        } else if (action instanceof Action.HandBack back) {
            return update(back.target(), Patches.pod(back.target().meta(), back.changed()), exchange);
        } else if (action instanceof Action.SetReady set) {
            String path = ApiPaths.of(set.target()) + "/status" + query(serverDryRun);
            return exchange.updated(
                    set.target(),
                    connection.patch(
                            path,
                            Connection.Patch.STRATEGIC,
                            Patches.readiness(set.target(), set.ready(), Instant.now())));
        } else if (action instanceof Action.RenewRelease renew) {
            return update(renew.target(), Patches.pod(renew.target().meta(), renew.changed()), exchange);
        } else if (action instanceof Action.CreateBudget create) {
            Pdb budget = create.budget();
            return exchange.created(
                    Kind.BUDGET,
                    connection.post(ApiPaths.collection(Kind.BUDGET, budget.namespace()), BudgetJson.manifest(budget)));
        } else if (action instanceof Action.EditBudget edit) {
            return update(edit.target(), Patches.budget(edit.target(), edit.changed()), exchange);
        } else if (action instanceof Action.DeleteBudget delete) {
            return deleteBudget(delete.target(), exchange);
        } else if (action instanceof Action.Evict evict) {
            return removeIf(evict.target(), evict.precondition(), exchange, () -> evict(evict, exchange));
        } else if (action instanceof Action.DeletePod delete) {
            return removeIf(delete.target(), delete.precondition(), exchange, () -> deletePod(delete, exchange));
        } else if (action instanceof Action.DeleteNode delete) {
            return deleteNode(delete.target(), exchange);
        } else if (action instanceof Action.SaveProgress save) {
            return saveStatus(save.target(), save.status(), exchange);
        } else if (action instanceof Action.Reread reread) {
            return exchange.reread(reread.target());
        }
        throw new IllegalArgumentException("The API server cannot " + action.describe());
    }

    private Outcome update(ClusterObject object, ObjectNode patch, ActionExchange exchange) {
        return exchange.updated(object, patch(object, patch, serverDryRun));
    }

    private Outcome release(Pod pod, ObjectMeta changed, ActionExchange exchange) {
        ObjectNode patch = Patches.pod(pod.meta(), changed);
        String controller = Optional.ofNullable(pod.meta().controller())
                .map(OwnerReference::uid)
                .orElse(pod.uid());
        Moment passed = dryRuns.get(controller);
        if (serverDryRun || passed == null || passed.isOlderThan(DRY_RUN_TTL)) {
            Outcome tried = outcomeOfDryRun(patch(pod, patch, true), pod, changed, no -> exchange.rejected(pod, no));
            if (serverDryRun || !tried.is(Result.DONE)) {
                return tried;
            }
            dryRuns.values().removeIf(when -> when.isOlderThan(DRY_RUN_TTL));
            dryRuns.put(controller, Moment.now());
        }
        Moment sent = Moment.now();
        Reply reply = patch(pod, patch, false);
        ObjectMeta now =
                reply.succeeded() ? connection.read(Kind.POD, reply.json()).meta() : null;
        if (now == null) {
            return exchange.rejected(pod, reply);
        }
        if (hasChange(now, pod.meta(), changed)) {
            siblings.answered(sent, now.version());
            return exchange.updated(pod, reply);
        }
        // Admission changed this patch, though a sibling passed the dry run. Undo the part that was applied.
        dryRuns.remove(controller);
        // The undo must not fail because the kubelet has just written the pod's status.
        ObjectNode undo = atAnyVersion(Patches.pod(changed, pod.meta()));
        Outcome restored = update(pod, undo, exchange);
        String partial = "admission let only a part of the change through, which could not be undone: ";
        return restored.is(Result.DONE) ? UNDONE : new Outcome(Result.FAILED, partial + restored.detail());
    }

    /** Whether all that differs between before and wanted is as wanted. Admission may add what it likes. */
    private static boolean hasChange(ObjectMeta actual, ObjectMeta before, ObjectMeta wanted) {
        return Stream.<Function<ObjectMeta, Map<String, ?>>>of(
                        ObjectMeta::labels, ObjectMeta::annotations, Writer::controlByOwner)
                .allMatch(part -> hasChange(part.apply(actual), part.apply(before), part.apply(wanted)));
    }

    private static boolean hasChange(Map<String, ?> actual, Map<String, ?> before, Map<String, ?> wanted) {
        return Stream.concat(before.keySet().stream(), wanted.keySet().stream())
                .filter(key -> !Objects.equals(before.get(key), wanted.get(key)))
                .allMatch(key -> Objects.equals(actual.get(key), wanted.get(key)));
    }

    private static Map<String, Boolean> controlByOwner(ObjectMeta meta) {
        return meta.owners().stream()
                .collect(Collectors.toMap(OwnerReference::uid, OwnerReference::controller, Boolean::logicalOr));
    }

    /**
     * Removes a pod if a live read shows that enough of its siblings still serve.
     *
     * <p>Two drains could each read the other's pod as serving, and then both evict. So each first annotates the other's
     * pod, at the version that it read. That patch fails if the pod has been evicted since; otherwise it changes the
     * pod's version, and the other drain's eviction fails its precondition. The annotation itself means nothing.
     */
    private Outcome removeIf(
            Pod leaving,
            @Nullable EvictionPrecondition precondition,
            ActionExchange exchange,
            Supplier<Outcome> removal) {
        // A pod that is evicted first always gets a read of its own, as another drain may be counting on it.
        if (precondition == null || (leaving.released() && siblings.isShownByWatch(leaving, precondition))) {
            return removal.get();
        }
        // No released pod counts on another, so their evictions cannot spoil a read that they share.
        List<Pod> live = leaving.released()
                ? siblings.readTogether(leaving.namespace(), precondition)
                : siblings.read(leaving.namespace(), precondition.selector());
        if (!precondition.holdsAmong(live)) {
            exchange.observed(live);
            return TOO_FEW_SERVING;
        }
        List<Pod> annotated = new ArrayList<>();
        try {
            for (Pod sibling : live) {
                if (!precondition.contested().contains(sibling.uid()) || !sibling.serving()) {
                    continue;
                }
                // A patch that changes nothing would keep the version.
                String note = leaving.uid() + " " + sibling.meta().version();
                ObjectMeta noted = sibling.meta().withAnnotation(Annotations.WITNESS, note);
                Reply reply = patch(sibling, Patches.pod(sibling.meta(), noted), serverDryRun);
                Result result = reply.succeeded()
                        ? Result.DONE
                        : ActionExchange.failureOf(reply).result();
                // Where a role or a policy forbids the patch, the live read is the only check.
                if (result != Result.REFUSED && result != Result.FAILED) {
                    annotated.add(sibling.withMeta(noted));
                    if (result != Result.DONE) {
                        return TOO_FEW_SERVING;
                    }
                }
            }
            return removal.get();
        } finally {
            annotated.forEach(this::removeAnnotation);
        }
    }

    private void removeAnnotation(Pod pod) {
        ObjectMeta bare = pod.meta().withAnnotation(Annotations.WITNESS, null);
        try {
            patch(pod, atAnyVersion(Patches.pod(pod.meta(), bare)), serverDryRun);
        } catch (ClusterError e) {
            // The eviction's outcome stands, and nothing reads the annotation.
        }
    }

    private static ObjectNode atAnyVersion(ObjectNode patch) {
        patch.withObjectProperty("metadata").remove("resourceVersion");
        return patch;
    }

    private Outcome evict(Action.Evict evict, ActionExchange exchange) {
        Pod pod = evict.target();
        ObjectNode eviction = Json.object("policy/v1", "Eviction");
        eviction.putObject("metadata").put("namespace", pod.namespace()).put("name", pod.name());
        eviction.withObject("/metadata/annotations").put(Annotations.BY, "replank");
        eviction.set("deleteOptions", deletionAtVersion(pod, evict.grace()));
        return watched(
                pod,
                shown -> exchange.deleted(
                        pod, connection.post(ApiPaths.of(pod) + "/eviction" + query(serverDryRun), eviction), shown));
    }

    private Outcome watched(ClusterObject object, Function<BooleanSupplier, Outcome> deletion) {
        return deletions == null ? deletion.apply(() -> false) : deletions.during(object, deletion);
    }

    private Outcome deletePod(Action.DeletePod delete, ActionExchange exchange) {
        Pod pod = delete.target();
        return exchange.deleted(
                pod, connection.delete(ApiPaths.of(pod), deletionAtVersion(pod, delete.grace())), () -> false);
    }

    private Outcome deleteNode(Node node, ActionExchange exchange) {
        Outcome outcome = watched(
                node, shown -> exchange.deleted(node, connection.delete(ApiPaths.of(node), deletion(node)), shown));
        return exchange.sawGone(node) ? Outcome.DONE : outcome;
    }

    private Outcome deleteBudget(Pdb budget, ActionExchange exchange) {
        return exchange.deleted(
                budget, connection.delete(ApiPaths.of(budget), deletionAtVersion(budget, null)), () -> false);
    }

    private Outcome saveStatus(Upgrade upgrade, UpgradeStatus status, ActionExchange exchange) {
        ObjectNode patch = Patches.atVersionOf(upgrade.meta());
        patch.set("status", UpgradeJson.status(upgrade, status, Instant.now()));
        String path = ApiPaths.of(upgrade) + "/status" + query(serverDryRun);
        return exchange.updated(upgrade, connection.patch(path, Connection.Patch.MERGE, patch));
    }

    private ObjectNode deletionAtVersion(ClusterObject object, @Nullable Duration grace) {
        ObjectNode options = deletion(object);
        options.withObjectProperty("preconditions")
                .put("resourceVersion", Long.toString(object.meta().version()));
        if (grace != null) {
            // Rounded up, because 0 means something else: not to wait for the kubelet at all.
            options.put("gracePeriodSeconds", grace.plusNanos(999_999_999).toSeconds());
        }
        return options;
    }

    private ObjectNode deletion(ClusterObject object) {
        ObjectNode options = Json.object();
        options.putObject("preconditions").put("uid", object.uid());
        if (serverDryRun) {
            // The server ignores the query's options when a deletion has a body.
            options.putArray("dryRun").add("All");
        }
        return options;
    }

    private Reply patch(ClusterObject object, JsonNode patch, boolean dryRun) {
        return connection.patch(ApiPaths.of(object) + query(dryRun), Connection.Patch.STRATEGIC, patch);
    }

    private static String query(boolean dryRun) {
        return dryRun ? "?dryRun=All" : "";
    }
}
