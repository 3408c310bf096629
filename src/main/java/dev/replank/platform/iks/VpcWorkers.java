package dev.replank.platform.iks;

import dev.replank.model.Action.Call;
import dev.replank.model.Node;
import dev.replank.model.Turn;
import dev.replank.platform.cloud.CloudError;
import dev.replank.platform.cloud.Patience;
import dev.replank.platform.iks.Ledger.Claim;
import dev.replank.platform.iks.Ledger.Origin;
import dev.replank.platform.iks.Ledger.Subject;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Surges a VPC pool, whose size counts per zone.
 *
 * <p>The first turn raises the size, which adds a worker in every zone. Each turn claims a spare in its own zone. A drained
 * worker is replaced if its zone needs a further spare, and else removed, so one machine boots for each that goes. After a
 * removal IBM sends no more replacements, so a zone that still needs one has the pool rebalanced. A spare
 * that no node will need is removed before it joins. No size is ever asked for that is below a zone's count, as IBM would
 * choose the workers to delete.
 *
 * <p>Every step is decided, under one lock, from a fresh {@link Supply}, so any call can be repeated.
 */
final class VpcWorkers {
    private static final String REPLACED = "replaced";

    private final ContainersApi api;
    private final Kube kube;
    private final Ledger ledger;
    private final Consumer<String> tell;

    VpcWorkers(ContainersApi api, Kube kube, Consumer<String> tell) {
        this.api = api;
        this.kube = kube;
        this.ledger = new Ledger(kube);
        this.tell = tell;
    }

    /** The name of the turn's new Node, once it has registered. */
    String add(Call call) throws InterruptedException {
        Set<List<String>> grownFrom = new HashSet<>();
        return Patience.until(
                call.limit(),
                "a new worker of pool " + call.pool() + " to join in " + call.zone()
                        + "; ibmcloud ks worker ls shows how far it is",
                () -> tryToAdd(call, grownFrom));
    }

    void remove(Call call) throws InterruptedException {
        Patience.until(call.limit(), "IBM Cloud to remove the worker of " + call.subject(), () -> {
            removeOnce(call);
            return Optional.of(true);
        });
    }

    void restore(Call call) throws InterruptedException {
        Patience.until(
                call.limit(),
                "the removed workers to be deleted, so that the pools' sizes can be set back",
                this::tryToRestore);
    }

    /** IBM may list new workers late, so the call asks for more only once for each set of workers that it sees in the zone. */
    private synchronized Optional<String> tryToAdd(Call call, Set<List<String>> grownFrom) throws InterruptedException {
        Scene scene = Scene.read(api, kube);
        Turn turn = scene.turnOf(call);
        Supply supply = supply(scene, poolOf(scene, call));
        Worker worker = supply.claimedBy(turn).orElse(null);
        if (worker == null || !supply.hasJoined(worker)) {
            if (!supply.wantsAWorker(turn)) {
                throw CloudError.lasting(
                        "no worker is added for " + call.subject() + ", as the upgrade is being rolled back");
            }
            scene.requireVersionFor(call);
        }
        removeUnneeded(supply);
        if (worker == null) {
            worker = supply.spares(call.zone()).stream().findFirst().orElse(null);
        }
        if (worker == null) {
            List<String> present = supply.staying(call.zone()).stream()
                    .map(Worker::id)
                    .sorted()
                    .toList();
            if (replacementsDue(supply, call.zone()) == 0 && !grownFrom.contains(present)) {
                grow(supply, call.zone());
                grownFrom.add(present);
            }
            return Optional.empty();
        }
        Node node = scene.nodes().get(worker.id());
        if (node == null && worker.hasFailed()) {
            api.remove(worker);
            throw CloudError.lasting("the new worker " + worker.id() + " is " + worker.state() + " (" + worker.message()
                    + "), and has been removed. A resume orders another");
        }
        ledger.put(worker, Claim.by(turn, node == null ? "" : node.name()));
        return Optional.ofNullable(node).map(Node::name);
    }

    /** A zone is below the pool's size where a worker was removed, or where IBM sent no replacement for one. */
    private void grow(Supply supply, String zone) throws InterruptedException {
        WorkerPool pool = supply.pool();
        int size = Math.max(supply.staying(zone).size() + 1, Math.max(pool.size(), supply.fullestZone()));
        if (size == pool.size()) {
            api.rebalance(pool);
            return;
        }
        Origin origin = supply.origin();
        ledger.put(pool, new Origin(origin.size(), Math.max(size, origin.raised()), origin.workers()));
        api.resize(pool, size);
    }

    private synchronized void removeOnce(Call call) throws InterruptedException {
        Scene scene = Scene.read(api, kube);
        Worker worker = subjectOf(scene, call).flatMap(scene::worker).orElse(null);
        if (worker == null) {
            return;
        }
        worker.requireNotStuck();
        if (worker.leaving()) {
            return;
        }
        if (!call.surge()) {
            scene.requireVersionFor(call);
        }
        Supply supply = supply(scene, pool(scene, worker.pool()));
        String zone = worker.zone();
        boolean needed = supply.need(zone) > supply.spares(zone).size() + replacementsDue(supply, zone);
        ledger.put(call, new Subject(worker.id(), needed ? REPLACED : "removed"));
        if (needed) {
            api.replace(worker);
        } else {
            api.remove(worker);
        }
    }

    /** With no Node to ask, the name is one that a turn was given, or the address of a worker that was there before. */
    private Optional<String> subjectOf(Scene scene, Call call) {
        Origin origin = scene.pools().stream()
                .filter(pool -> pool.name().equals(call.pool()))
                .findFirst()
                .map(pool -> ledger.origins().get(pool.id()))
                .orElse(null);
        Map<String, Claim> claims = ledger.claims();
        return Optional.ofNullable(ledger.subjects().get(call.id()))
                .map(Subject::worker)
                .or(() -> scene.workerIdOf(call.node()))
                .or(() -> scene.workers().stream()
                        .filter(worker -> {
                            Claim claim = claims.get(worker.id());
                            boolean named = claim != null
                                    ? claim.node().equals(call.node())
                                    : (origin == null || origin.workers().contains(worker.id()))
                                            && List.of(worker.address(), worker.id())
                                                    .contains(call.node());
                            return named
                                    && !worker.leaving()
                                    && worker.pool().equals(call.pool())
                                    && !scene.nodes().containsKey(worker.id());
                        })
                        .map(Worker::id)
                        .findFirst());
    }

    private synchronized Optional<Boolean> tryToRestore() throws InterruptedException {
        boolean done = true;
        for (Supply supply : Supply.all(Scene.read(api, kube), ledger)) {
            done &= restored(supply);
        }
        return done ? Optional.of(true) : Optional.empty();
    }

    private boolean restored(Supply supply) throws InterruptedException {
        WorkerPool pool = supply.pool();
        int size = supply.origin().size();
        if (supply.wasResizedByAnother()) {
            tell.accept("Pool " + pool.name() + " was resized to " + pool.size()
                    + " per zone during the upgrade, and is left so. It had " + size + ".");
            return true;
        }
        if (removeUnneeded(supply)) {
            return false;
        }
        if (!supply.unneeded().isEmpty()) {
            throw CloudError.lasting(
                    "the spare worker " + supply.unneeded().get(0).id() + " has joined, and no node needed it. Run "
                            + kube.invocation().steer("resume") + ", which drains and removes it");
        }
        if (pool.size() == size) {
            return true;
        }
        if (supply.fullestZone() > size) {
            tell.accept("Pool " + pool.name() + " is left at " + pool.size() + " per zone: at its former " + size
                    + ", IBM Cloud would delete workers that may have pods."
                    + " Drain and remove those that you do not want, then run ibmcloud ks worker-pool resize.");
            return true;
        }
        supply.leaving().forEach(Worker::requireNotStuck);
        // IBM may count a worker until it is deleted, and would then take another.
        if (!supply.leaving().isEmpty()) {
            Worker last = supply.leaving().get(0);
            throw CloudError.passing("worker " + last.id() + " is " + last.state());
        }
        api.resize(pool, size);
        return true;
    }

    /** Whether there was any. One that has joined may have pods, so it is the engine's to drain. */
    private boolean removeUnneeded(Supply supply) throws InterruptedException {
        List<Worker> idle = supply.unneeded().stream()
                .filter(worker -> !supply.hasJoined(worker))
                .toList();
        for (Worker worker : idle) {
            api.remove(worker);
        }
        return !idle.isEmpty();
    }

    /** IBM may list a replacement only once the worker before it is deleted. */
    private long replacementsDue(Supply supply, String zone) {
        Set<Subject> subjects = Set.copyOf(ledger.subjects().values());
        List<Worker> replaced = supply.leaving().stream()
                .filter(worker -> worker.zone().equals(zone) && subjects.contains(new Subject(worker.id(), REPLACED)))
                .toList();
        replaced.forEach(Worker::requireNotStuck);
        return Math.min(
                replaced.size(),
                Math.max(0, supply.pool().size() - supply.staying(zone).size()));
    }

    /** Notes the pool as it is, the first time. */
    private Supply supply(Scene scene, WorkerPool pool) {
        if (pool.autoscaled()) {
            throw CloudError.lasting("the cluster autoscaler manages pool " + pool.name() + ". "
                    + WorkerPool.howToStopAutoscaling(kube.invocation()));
        }
        Origin origin = ledger.origins().get(pool.id());
        if (origin == null) {
            origin = new Origin(
                    pool.size(),
                    pool.size(),
                    scene.workers().stream()
                            .filter(worker -> worker.poolId().equals(pool.id()))
                            .map(Worker::id)
                            .toList());
            ledger.put(pool, origin);
        }
        Supply supply = new Supply(scene, pool, origin, ledger.claims());
        if (supply.wasResizedByAnother()) {
            throw CloudError.lasting("pool " + pool.name() + " was resized to " + pool.size()
                    + " per zone by someone else, so its spare workers cannot be told from theirs."
                    + " Give this upgrade up with " + Scene.giveUp(kube.invocation(), kube.upgrade())
                    + ", and begin another");
        }
        return supply;
    }

    private static WorkerPool poolOf(Scene scene, Call call) {
        WorkerPool pool = pool(scene, call.pool());
        if (!pool.zones().contains(call.zone())) {
            throw CloudError.lasting("pool " + pool.name() + " does not span the zone of " + call.subject() + ", \""
                    + call.zone() + "\"");
        }
        return pool;
    }

    private static WorkerPool pool(Scene scene, String name) {
        return scene.pools().stream()
                .filter(pool -> pool.name().equals(name))
                .findFirst()
                .orElseThrow(() -> CloudError.lasting("IBM Cloud has no worker pool " + name + " in cluster "
                        + scene.master().name()));
    }
}
