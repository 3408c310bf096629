package dev.replank.platform.iks;

import dev.replank.model.Action;
import dev.replank.model.BadInput;
import dev.replank.model.Finding;
import dev.replank.model.Node;
import dev.replank.model.Outcome;
import dev.replank.model.Request;
import dev.replank.model.Ruling;
import dev.replank.model.Version;
import dev.replank.platform.cloud.Cloud;
import dev.replank.platform.cloud.CloudError;
import dev.replank.platform.cloud.Inventory;
import dev.replank.platform.cloud.Offer;
import dev.replank.platform.cloud.Site;
import dev.replank.rules.Skew;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** One cluster of IBM Cloud Kubernetes Service. */
final class IksCluster implements Cloud {
    private final ContainersApi api;
    private final Kube kube;
    private final Request request;
    private final VpcWorkers vpc;

    IksCluster(ContainersApi api, Kube kube, Request request, Consumer<String> tell) {
        this.api = api;
        this.kube = kube;
        this.request = request;
        this.vpc = new VpcWorkers(api, kube, tell);
    }

    static Cloud at(Site site) {
        String id = ClusterId.of(
                site.overrides().cluster(), site.machines(), site.connection().whereabouts());
        return new IksCluster(new ContainersApi(id, site.environment()), Kube.of(site), site.request(), site.tell());
    }

    @Override
    public Inventory inventory() throws InterruptedException {
        Scene scene = Scene.read(api, kube).steeredBy(request);
        Master master = scene.master();
        if (scene.nodes().keySet().stream()
                .noneMatch(id -> scene.worker(id).isPresent() || id.startsWith("kube-" + master.id() + "-"))) {
            throw new BadInput("no node of this context is a worker of IBM Cloud's cluster " + master.name()
                    + ". Check the context and --cluster-name.");
        }
        if (master.type().equals("openshift")) {
            throw new BadInput("cluster " + master.name()
                    + " runs OpenShift, whose versions replank does not know. Drive its machines with --hooks.");
        }
        Foresight foresight = new Foresight(scene, request);
        foresight.checkRollback();
        List<Finding> findings = new ArrayList<>(foresight.ofPools());
        Version to = request.target().to();
        if (to != null) {
            findings.addAll(
                    Skew.lifts(request, master.version())
                            ? foresight.ofLift(to, api.versions(), api.addons())
                            : foresight.ofWorkersAlone(to));
        }
        List<Inventory.Group> groups = scene.pools().stream()
                .filter(pool -> !pool.autoscaled())
                .map(pool -> new Inventory.Group(
                        pool.name(),
                        pool.size() * pool.zones().size(),
                        pool.size() * pool.zones().size()))
                .toList();
        return new Inventory(
                "cluster " + master.name() + " in " + master.region(), rulings(scene), groups, findings, Set.of());
    }

    @Override
    public Offer offer() throws InterruptedException {
        Master master = api.master();
        Version running = master.version();
        List<String> next = api.versions().stream()
                .filter(each -> each.isNewerThan(running) && each.minor() <= running.minor() + 1)
                .map(each -> each.toString().substring(1))
                .toList();
        List<String> targets = api.workers().stream()
                .map(Worker::target)
                .filter(target -> !target.isEmpty())
                .distinct()
                .sorted(Comparator.reverseOrder())
                .toList();
        return new Offer(
                next,
                targets,
                Map.of(),
                "The master moves by one minor version a run. Workers get its minor version, at IBM's latest fix pack.");
    }

    @Override
    public Outcome call(Action.Call call) throws InterruptedException {
        switch (call.verb()) {
            case ADD_NODE -> {
                return new Outcome(Outcome.Result.DONE, vpc.add(call));
            }
            case REMOVE_NODE -> vpc.remove(call);
            case RESTORE -> vpc.restore(call);
            case UPGRADE_NODE -> new ClassicWorkers(api, kube).update(call);
            case UPGRADE_CONTROL_PLANE -> MasterUpdate.run(api, call, kube.invocation());
            default -> throw CloudError.lasting("IBM Cloud has no call to " + call.describe());
        }
        return Outcome.DONE;
    }

    private Map<String, Ruling> rulings(Scene scene) {
        Map<String, Ruling> byWorker = new HashMap<>();
        scene.workers().stream()
                .filter(worker -> Scene.isDue(worker, request))
                .forEach(worker -> byWorker.put(worker.id(), Ruling.DUE));
        for (Supply supply : Supply.all(scene, new Ledger(kube))) {
            // A fix pack that comes out in mid-upgrade does not make the spares outdated.
            supply.pool().zones().forEach(zone -> supply.spares(zone).forEach(worker -> byWorker.remove(worker.id())));
            if (!supply.wasResizedByAnother()) {
                supply.unneeded().forEach(worker -> byWorker.put(worker.id(), Ruling.SURPLUS));
            }
        }
        Map<String, Ruling> byUid = new HashMap<>();
        byWorker.forEach((id, ruling) -> {
            Node node = scene.nodes().get(id);
            if (node != null) {
                byUid.put(node.uid(), ruling);
            }
        });
        return byUid;
    }
}
