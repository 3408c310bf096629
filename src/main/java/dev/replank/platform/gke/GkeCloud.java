package dev.replank.platform.gke;

import dev.replank.kube.Machine;
import dev.replank.model.Action;
import dev.replank.model.Outcome;
import dev.replank.model.Request;
import dev.replank.platform.PlatformRecord;
import dev.replank.platform.cloud.Cloud;
import dev.replank.platform.cloud.CloudError;
import dev.replank.platform.cloud.Inventory;
import dev.replank.platform.cloud.Offer;
import dev.replank.platform.cloud.Site;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One GKE cluster. Nothing is asked of it before it has been shown to be the kubeconfig's. */
final class GkeCloud implements Cloud {
    private final ContainerApi api;
    private final Clues clues;
    private final Request request;
    private final KubeSide kube;
    private @Nullable Cluster found;

    GkeCloud(ContainerApi api, Clues clues, Request request, KubeSide kube) {
        this.api = api;
        this.clues = clues;
        this.request = request;
        this.kube = kube;
    }

    static Cloud open(Site site) {
        return new GkeCloud(
                new ContainerApi(site.environment(), new GoogleLogin(site.environment())),
                Clues.of(site.overrides(), site.connection().whereabouts(), site.machines()),
                site.request(),
                KubeSide.of(site));
    }

    @Override
    public Inventory inventory() throws InterruptedException {
        Cluster cluster = found();
        List<Machine> machines = clues.machines();
        return new Inventory(
                cluster.address().toString(),
                Map.of(),
                cluster.pools().stream()
                        .map(pool -> pool.bounds(pool.among(machines).size()))
                        .toList(),
                Foresight.of(
                        request,
                        Versions.of(api, cluster),
                        machines,
                        kube.notes(BlueGreen.NOTE).keySet(),
                        kube.notes(PlatformRecord.PLATFORM).containsKey(""),
                        kube.invocation()),
                Set.of());
    }

    @Override
    public Offer offer() throws InterruptedException {
        return Versions.of(api, found()).offer();
    }

    @Override
    public Outcome call(Action.Call call) throws InterruptedException {
        Errand errand = new Errand(api, found().address(), call.limit(), kube.invocation());
        return switch (call.verb()) {
            case UPGRADE_CONTROL_PLANE -> new Updates(errand, kube).upgradeMaster(call.version());
            case ROLL_POOL -> new Updates(errand, kube).roll(call.pool(), call.version());
            case ADD_POOL ->
                new BlueGreen(errand, kube).add(call, request.green().labels());
            case REMOVE_POOL -> new BlueGreen(errand, kube).remove(call);
            case RESTORE -> new BlueGreen(errand, kube).restore();
            default -> throw CloudError.lasting("GKE cannot " + call.describe() + ".");
        };
    }

    /** As it was when the command began. */
    private synchronized Cluster found() throws InterruptedException {
        if (found == null) {
            found = clues.follow(api);
        }
        return found;
    }
}
