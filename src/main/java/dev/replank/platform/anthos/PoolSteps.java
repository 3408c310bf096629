package dev.replank.platform.anthos;

import dev.replank.model.Action;
import dev.replank.model.Green;
import dev.replank.model.Labels;
import dev.replank.model.Outcome;
import dev.replank.platform.cloud.CloudError;
import dev.replank.platform.cloud.Patience;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Makes and deletes NodePools. The user's file is theirs to change to match, and they are told how. */
record PoolSteps(AdminCluster admin, Fleet known, Bmctl bmctl, Consumer<String> tell) {
    /** Makes the call's pool, or attaches to the one that it made before. */
    Outcome add(Action.Call call, Collection<String> blues, Green green) throws InterruptedException {
        TimeLeft time = TimeLeft.of(call.limit());
        if (pool(call).isEmpty()) {
            bmctl.awaitOthers(time);
            admin.awaitRest(known.cluster(), time);
            create(call, blues, green);
        }
        NodePool made = Patience.until(time.get(), "NodePool " + call.pool() + " to be ready", () -> {
            NodePool now = pool(call)
                    .filter(pool -> !pool.isGoing())
                    .orElseThrow(() ->
                            CloudError.lasting("NodePool " + call.pool() + " was deleted while it was being made."));
            if (!now.wasMadeBy(call.id())) {
                throw CloudError.lasting("NodePool " + call.pool()
                        + " exists, and this upgrade did not make it. Roll back, and give --green a new name.");
            }
            tell.accept("Add NodePool " + call.pool() + " to " + bmctl.file() + ": a copy of " + call.origin()
                    + " with the addresses "
                    + String.join(", ", now.addresses())
                    + (green.labels().isEmpty()
                            ? ""
                            : ", the further labels " + String.join(", ", Labels.pairs(green.labels())))
                    + " and no " + Resource.VERSION + ".");
            if (now.isStalled()) {
                throw AdminCluster.stalled("NodePool", now);
            }
            if (!now.isReady()) {
                throw CloudError.passing(now.trouble());
            }
            return Optional.of(now);
        });
        return new Outcome(
                Outcome.Result.DONE, Integer.toString(made.addresses().size()));
    }

    Outcome remove(Action.Call call) throws InterruptedException {
        TimeLeft time = TimeLeft.of(call.limit());
        boolean undoing = !call.origin().isEmpty();
        NodePool pool = pool(call).orElse(null);
        if (pool != null && undoing && !pool.wasMadeBy(call.id())) {
            return Outcome.DONE;
        }
        if (pool != null && !pool.isGoing()) {
            ClusterResource cluster = admin.reread(known.cluster());
            if (!pool.isWorkerOf(cluster)) {
                throw CloudError.lasting("NodePool " + call.pool() + " is not a pool of ordinary workers of cluster "
                        + cluster.name() + ", so replank will not delete it.");
            }
            // The engine's look at the nodes is old after any wait. A green that cannot be made may keep the cluster
            // busy for good.
            if (isBusy(pool) || (!undoing && isBusy(cluster))) {
                Patience.until(
                        time.get(),
                        "NodePool " + call.pool() + " to report Reconciling=False",
                        () -> pool(call).filter(PoolSteps::isBusy).isPresent() ? Optional.empty() : Optional.of(true));
                if (!undoing) {
                    admin.awaitEnd(cluster, time);
                }
                return new Outcome(
                        Outcome.Result.STALE,
                        "Anthos was still at work on NodePool " + call.pool() + " or its cluster");
            }
            admin.delete(pool);
        }
        tell.accept("Remove NodePool " + call.pool() + " from " + bmctl.file()
                + " if it is there, or bmctl update cluster will make it again.");
        Patience.until(time.get(), "NodePool " + call.pool() + " to go", () -> {
            Optional<NodePool> left = pool(call);
            if (left.isPresent()) {
                throw CloudError.passing(left.get().trouble());
            }
            return Optional.of(true);
        });
        return Outcome.DONE;
    }

    private void create(Action.Call call, Collection<String> blues, Green green) throws InterruptedException {
        Fleet fleet = known.reread(admin);
        ClusterResource cluster = fleet.cluster();
        NodePool blue = fleet.pool(call.origin())
                .filter(pool -> pool.isWorkerOf(cluster))
                .orElseThrow(() -> CloudError.lasting(
                        "cluster " + cluster.name() + " has no worker NodePool " + call.origin() + " to copy."));
        if (blue.usesK8sIp()) {
            throw CloudError.lasting(
                    "NodePool " + call.origin()
                            + " gives its nodes a k8sIP, and replank knows none for green's. Roll back, and make green by hand.");
        }
        if (!cluster.running().carries(call.version())) {
            throw CloudError.lasting("a new NodePool gets the cluster's release, " + cluster.running()
                    + ", which does not carry Kubernetes " + call.version() + ".");
        }
        List<String> addresses = Spares.deal(fleet, blues, green).get(call.origin());
        if (addresses == null) {
            throw CloudError.passing("NodePool " + call.pool() + " has just appeared");
        }
        admin.create(cluster.namespace(), blue.copy(Names.checked(call.pool()), addresses, green.labels(), call.id()));
    }

    private static boolean isBusy(Resource resource) {
        return !resource.isAtRest() && !resource.isStalled();
    }

    private Optional<NodePool> pool(Action.Call call) throws InterruptedException {
        return admin.pool(known.cluster().namespace(), call.pool());
    }
}
