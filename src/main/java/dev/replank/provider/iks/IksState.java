package dev.replank.provider.iks;

import dev.replank.api.CreationWatermark;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.DriftStatus;
import dev.replank.cluster.Node;
import dev.replank.cluster.Version;
import dev.replank.engine.Call;
import dev.replank.kube.Machine;
import dev.replank.provider.ProviderContext;
import dev.replank.provider.ProviderError;
import dev.replank.provider.UpgradeProgress;
import dev.replank.provider.UpgradeProgress.OpenNode;
import dev.replank.provider.iks.IksCheckpoints.Subject;
import dev.replank.rules.OutdatedNodes;
import dev.replank.text.ShellCommand;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The cluster as IBM and Kubernetes describe it, read together.
 *
 * @param nodes by their workers' ids
 */
record IksState(
        Master master,
        List<WorkerPool> pools,
        List<Worker> workers,
        Map<String, Node> nodes,
        @Nullable UpgradeProgress upgrade,
        ProviderContext context) {
    /** The nodes are listed last, so that a worker that has no node here had none a moment ago. */
    static IksState read(IksApi api, ProviderContext context) throws InterruptedException {
        return withoutNodes(api, context).withNodes(context.cluster().listMachines());
    }

    static IksState withoutNodes(IksApi api, ProviderContext context) throws InterruptedException {
        Master master = api.master();
        List<WorkerPool> pools = api.pools();
        List<Worker> workers = api.workers();
        UpgradeProgress upgrade = context.cluster().progress().orElse(null);
        return new IksState(master, pools, workers, Map.of(), upgrade, context);
    }

    IksState withNodes(List<Machine> machines) {
        Map<String, Node> byWorker = new TreeMap<>();
        machines.forEach(machine -> byWorker.put(machine.label(IksProvider.WORKER_ID), machine.node()));
        byWorker.remove("");
        return new IksState(master, pools, workers, byWorker, upgrade, context);
    }

    ShellCommand deleteCommand() {
        return context.invocation().kubectl("delete", "upgrade", upgrade == null ? "NAME" : upgrade.name());
    }

    List<OpenNode> openNodes() {
        return upgrade == null ? List.of() : upgrade.nodes();
    }

    Stream<OpenNode> openNodes(String name) {
        return openNodes().stream().filter(open -> open.node().equals(name));
    }

    boolean rollingBack() {
        return upgrade != null
                && (upgrade.rollingBack() || upgrade.spec().controls().rollback());
    }

    Optional<WorkerPool> pool(String name) {
        return pools.stream().filter(pool -> pool.name().equals(name)).findFirst();
    }

    Optional<Worker> worker(String id) {
        return workers.stream().filter(worker -> worker.id().equals(id)).findFirst();
    }

    boolean hasJoined(Worker worker) {
        return nodes.containsKey(worker.id());
    }

    /** The id on the Node of this name. */
    Optional<String> workerIdOf(String node) {
        return nodes.entrySet().stream()
                .filter(each -> each.getValue().name().equals(node))
                .map(Map.Entry::getKey)
                .findFirst();
    }

    /** The id that an earlier attempt at the call noted, or else the one on the call's Node. */
    Optional<String> workerIdOf(Call.OnNode call) {
        Optional<Subject> noted = IksCheckpoints.SUBJECTS.get(context.cluster(), call.id());
        return noted.map(Subject::worker).or(() -> workerIdOf(call.node()));
    }

    /** Whether an update would give the worker another version, fix pack or operating system. */
    boolean hasUpdate(Worker worker) {
        return worker.isOutdated()
                || pool(worker.pool())
                        .filter(pool -> pool.hasOtherSystemThan(worker))
                        .isPresent();
    }

    /** Whether only IBM knows that the worker is outdated, and the spec leaves that decision to IBM. */
    boolean hasDrifted(Worker worker, UpgradeSpec spec) {
        return spec.target().equals(UpgradeSpec.Target.NONE) && hasUpdate(worker);
    }

    /** The workers whose nodes the spec has yet to bring up to date. */
    List<Worker> outdated(UpgradeSpec spec) {
        CreationWatermark watermark = upgrade == null ? null : upgrade.watermark();
        if (watermark == null) {
            Comparator<Node> oldestFirst =
                    Comparator.comparing(node -> node.meta().created());
            watermark = CreationWatermark.after(
                    nodes.values().stream().sorted(oldestFirst.reversed()).toList());
        }
        OutdatedNodes rule = new OutdatedNodes(
                spec.target(), spec.scope(), watermark, context.cluster().due(), false);
        List<Worker> outdated = new ArrayList<>();
        for (Worker worker : workers) {
            Node node = nodes.get(worker.id());
            DriftStatus drift = hasDrifted(worker, spec) ? DriftStatus.DRIFTED : DriftStatus.CURRENT;
            if (node != null && rule.groupOf(node.withDrift(drift)) != null) {
                outdated.add(worker);
            }
        }
        return outdated;
    }

    /** What a new or updated worker gets: the master's minor version, at a patch that may be ahead of the master's. */
    Version versionForWorkers() {
        Stream<Version> targets = workers.stream().map(worker -> Master.versionIn(worker.target()));
        Version running = master.version();
        return targets.filter(running::sameMinor).max(Version.OLDEST_FIRST).orElse(running);
    }

    /** Throws unless a worker that is made or updated now would run the version that the call's node must end with. */
    void requireVersionFor(Call.OnNode call) {
        boolean back = openNodes(call.node()).anyMatch(OpenNode::back);
        Version target = upgrade == null ? null : upgrade.spec().target().to();
        Version wanted = back ? call.version() : target;
        if (master.isBusy()) {
            throw ProviderError.retryable("the master is busy: " + master.status());
        }
        if (wanted != null && !wanted.withoutSuffix().isSatisfiedBy(versionForWorkers())) {
            if (master.hasFailed()) {
                throw ProviderError.terminal("the master is " + master.state() + " (" + master.status()
                        + "). Finish its update with ibmcloud ks cluster master update, and resume");
            }
            throw ProviderError.terminal("IBM Cloud now gives workers only " + versionForWorkers() + ", not "
                    + wanted.withoutSuffix() + ". Give this upgrade up with " + deleteCommand()
                    + ", check the pools' sizes, and upgrade to "
                    + master.version().majorMinor() + ".");
        }
    }
}
