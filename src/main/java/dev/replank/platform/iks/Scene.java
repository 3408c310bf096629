package dev.replank.platform.iks;

import dev.replank.model.Action;
import dev.replank.model.Horizon;
import dev.replank.model.Invocation;
import dev.replank.model.Node;
import dev.replank.model.Progress;
import dev.replank.model.Request;
import dev.replank.model.Ruling;
import dev.replank.model.ShellCommand;
import dev.replank.model.Turn;
import dev.replank.model.Upgrade;
import dev.replank.model.Version;
import dev.replank.platform.cloud.CloudError;
import dev.replank.rules.Outdated;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * IBM's account of the cluster and Kubernetes', read together.
 *
 * @param nodes by their workers' ids
 */
record Scene(
        Master master,
        List<WorkerPool> pools,
        List<Worker> workers,
        Map<String, Node> nodes,
        @Nullable Upgrade upgrade,
        Invocation invocation) {
    /** The nodes are read last, so that a worker that has none here had none a moment ago. */
    static Scene read(ContainersApi api, Kube kube) throws InterruptedException {
        Master master = api.master();
        List<WorkerPool> pools = api.pools();
        List<Worker> workers = api.workers();
        Upgrade upgrade = kube.upgrade();
        Map<String, Node> nodes = new TreeMap<>();
        kube.machines().forEach(machine -> {
            String id = machine.label(Iks.WORKER_ID);
            if (!id.isEmpty()) {
                nodes.put(id, machine.node());
            }
        });
        return new Scene(master, pools, workers, nodes, upgrade, kube.invocation());
    }

    /** The command that deletes the upgrade. */
    static ShellCommand giveUp(Invocation invocation, @Nullable Upgrade upgrade) {
        return invocation.kubectl("delete", "upgrade", upgrade == null ? "NAME" : upgrade.name());
    }

    /** A command's request, such as a rollback, is recorded only after the platform has been asked about it. */
    Scene steeredBy(Request request) {
        return upgrade == null || !upgrade.isCarriedOnBy(request)
                ? this
                : new Scene(
                        master,
                        pools,
                        workers,
                        nodes,
                        new Upgrade(upgrade.meta(), request, upgrade.progress()),
                        invocation);
    }

    List<Turn> turns() {
        return upgrade == null ? List.of() : upgrade.progress().turns();
    }

    boolean rollingBack() {
        return upgrade != null
                && (upgrade.progress().rollingBack()
                        || upgrade.request().steering().rollback());
    }

    Turn turnOf(Action.Call call) {
        return turns().stream()
                .filter(turn -> turn.node().equals(call.node()))
                .findFirst()
                .orElseThrow(() -> CloudError.lasting("the upgrade has no open turn for " + call.subject()));
    }

    Optional<Worker> worker(String id) {
        return workers.stream().filter(worker -> worker.id().equals(id)).findFirst();
    }

    /** The id on the Node of this name. */
    Optional<String> workerIdOf(String node) {
        return nodes.entrySet().stream()
                .filter(each -> each.getValue().name().equals(node))
                .map(Map.Entry::getKey)
                .findFirst();
    }

    /** Whether only IBM knows that the worker is outdated, and the request leaves that to it. */
    static boolean isDue(Worker worker, Request request) {
        return request.target().equals(Request.Target.NONE) && worker.isOutdated();
    }

    /** The workers whose nodes the request has yet to bring up to date. */
    List<Worker> outdated(Request request) {
        Progress.Start start = upgrade == null ? null : upgrade.progress().start();
        Horizon horizon = start != null
                ? start.horizon()
                : Horizon.after(nodes.values().stream()
                        .sorted(Comparator.comparing((Node node) -> node.meta().created())
                                .reversed())
                        .toList());
        Outdated rule = new Outdated(request.target(), request.scope(), horizon, false);
        return workers.stream()
                .filter(worker -> {
                    Node node = nodes.get(worker.id());
                    return node != null
                            && rule.groupOf((isDue(worker, request) ? Ruling.DUE : Ruling.CURRENT).attachTo(node))
                                    != null;
                })
                .toList();
    }

    Version versionForWorkers() {
        return master.versionForWorkers(workers);
    }

    /** Throws unless a worker that is made or updated now would run what the call's turn must end with. */
    void requireVersionFor(Action.Call call) {
        boolean back = turns().stream().anyMatch(turn -> turn.node().equals(call.node()) && turn.is(Turn.Flag.BACK));
        Version wanted = back
                ? call.version()
                : upgrade == null ? null : upgrade.request().target().to();
        if (master.isBusy()) {
            throw CloudError.passing("the master is busy: " + master.status());
        }
        if (wanted != null && !wanted.withoutSuffix().isSatisfiedBy(versionForWorkers())) {
            if (master.hasFailed()) {
                throw CloudError.lasting("the master is " + master.state() + " (" + master.status()
                        + "). Finish its update with ibmcloud ks cluster master update, and resume");
            }
            throw CloudError.lasting(
                    "IBM Cloud now gives workers only " + versionForWorkers() + ", not " + wanted.withoutSuffix()
                            + ". Give this upgrade up with " + giveUp(invocation, upgrade)
                            + ", check the pools' sizes, and upgrade to "
                            + master.version().majorMinor() + ".");
        }
    }
}
